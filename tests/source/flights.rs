//! The flights example, against a direct reading of its tables.

use std::collections::BTreeMap;
use std::path::Path;

use surnia::datalog::{Engine, Facts, Plan, Term, Terms};
use surnia::owl::{self, Ontology};
use surnia::source::{self, Csv, Database, Mapping, MappingOptions, Names};

type Row = BTreeMap<String, String>;

/// The given columns of a table, as they are written.
fn table(path: &Path, columns: &[&str]) -> Vec<Row> {
    let (csv, mut rows) = (Csv::read(path).unwrap(), Vec::new());
    let positions: Vec<_> = columns.iter().map(|name| csv.column(name).unwrap()).collect();
    let each = |_, cells: &[&str]| {
        let named = columns.iter().zip(&positions);
        rows.push(named.map(|(&name, &at)| (name.to_owned(), cells[at].to_owned())).collect());
        Ok(())
    };
    csv.for_each_row(each).unwrap();
    rows
}

fn hour(row: &Row) -> i64 {
    row["time_hour"].parse::<jiff::Timestamp>().unwrap().as_second()
}

#[test]
fn a_sample_holds_only_what_was_known_an_hour_before() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("datasets/flights");
    let terms = Terms::new();
    let ontology = Ontology::load(&[folder.join("flights.ofn")], &terms).unwrap();
    assert!(ontology.left_out().is_empty(), "{}", ontology.left_out());
    let names = Names::new(ontology.vocabulary(), &Default::default(), &terms);
    let rules = source::read_rules(&[folder.join("flights.dl")]).unwrap();
    let database = Database::open(&folder.join("tables")).unwrap();
    let options = MappingOptions { sample: Some("sample".into()), all_columns: false };
    let mapping = Mapping::compile(&rules, &names, &database, &options).unwrap();
    let run = |program, facts: &Facts| {
        Plan::new(program, &terms).unwrap().run(facts, Engine::Batch).unwrap()
    };
    let tables = mapping.load(&database).unwrap();
    assert_eq!(tables.notes, [""; 0]);
    let mut base = run(&mapping.program, &tables.facts);
    assert_eq!(base.len("sample"), 336_776);

    let columns = ["carrier", "flight", "origin", "time_hour", "minute", "dep_delay"];
    let flights = table(&folder.join("tables/flights.csv.gz"), &columns);
    let weather = table(&folder.join("tables/weather.csv.gz"), &["origin", "time_hour", "temp"]);
    let due = |row: &Row| hour(row) + 60 * row["minute"].parse::<i64>().unwrap();
    let id = |row: &Row| {
        let time = row["time_hour"].replace(':', "%3A");
        format!("https://example.org/flight/{}{}-{time}", row["carrier"], row["flight"])
    };
    let mut left: Vec<_> = (flights.iter())
        .filter_map(|row| Some((row, row["dep_delay"].parse::<i64>().ok()?)))
        .map(|(row, late)| (due(row) + 60 * late, id(row), &row["origin"], late))
        .collect();
    left.sort();
    let cancelled = flights.iter().find(|row| row["dep_delay"] == "NA");
    let chosen: Vec<_> = flights.iter().skip(900).step_by(9_973).chain(cancelled).collect();
    let all = base.clone();
    base.remove("sample");
    for row in &chosen {
        base.insert("sample", all.with_prefix("sample", &[terms.iri(&id(row))]).next().unwrap());
    }
    let samples = run(&mapping.samples.as_ref().unwrap().program, &base);

    for row in chosen {
        let (sample, now) = (terms.iri(&id(row)), due(row) - 3600);
        let name = |term: Term| owl::local_name(&terms.show(term)).to_owned();
        let values: BTreeMap<_, _> = (samples.with_prefix("has_value", &[sample]))
            .map(|fact| (name(fact[2]) + " " + &name(fact[1]), terms.value(fact[3]).number()))
            .collect();
        let value = |key: &str| values.get(key).copied().flatten();
        assert_eq!(value("delay d"), row["dep_delay"].parse().ok());

        let before = left.iter().rev().filter(|other| other.0 <= now && *other.2 == row["origin"]);
        let delays: Vec<_> = before.take(24).map(|other| other.3 as f64).collect();
        for (k, &late) in delays.iter().take(8).enumerate() {
            assert_eq!(value(&format!("delay recent{}", k + 1)), Some(late));
        }
        let mean = delays.iter().sum::<f64>() / delays.len() as f64;
        assert!((value("airportDelay d").unwrap() - mean).abs() < 1e-9);

        let known =
            weather.iter().filter(|w| w["origin"] == row["origin"] && hour(w) + 3600 <= now);
        let report = known.max_by_key(|w| hour(w)).filter(|w| now - hour(w) <= 7 * 3600);
        assert_eq!(value("temperature wea"), report.and_then(|w| w["temp"].parse().ok()));
    }
}
