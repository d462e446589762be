//! The bundled flights study: no feature sees the future, and the whole study runs.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use surnia::datalog::seconds;
use surnia::project::transfer::{Keep, Options, Study};

use crate::{edit, surnia};

fn dataset() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("datasets/flights")
}

type Rows = Vec<Vec<String>>;

/// The header, and the rows for LaGuardia from mid-September to mid-October.
fn month_at_laguardia(table: &str) -> (String, Rows) {
    let text = surnia::files::read_text(&dataset().join(format!("tables/{table}.csv.gz"))).unwrap();
    let in_month =
        |line: &&str| ("2013-09-15".."2013-10-15").contains(&line.rsplit(',').next().unwrap());
    let rows = text.lines().filter(|line| line.contains("LGA")).filter(in_month);
    (
        text.lines().next().unwrap().to_owned(),
        rows.map(|line| line.split(',').map(str::to_owned).collect()).collect(),
    )
}

fn open(tables: [(&str, &str, &Rows); 2]) -> Study {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    fs::create_dir(file("tables")).unwrap();
    for name in [
        "flights.ofn",
        "flights.dl",
        "tables/airlines.csv",
        "tables/airports.csv",
        "tables/planes.csv",
    ] {
        fs::copy(dataset().join(name), file(name)).unwrap();
    }
    for (table, header, rows) in tables {
        fs::write(
            file(&format!("tables/{table}.csv")),
            format!("{header}\n{}", rows.iter().map(|row| row.join(",")).join("\n")),
        )
        .unwrap();
    }
    let project = fs::read_to_string(dataset().join("transfer.toml")).unwrap();
    fs::write(file("transfer.toml"), project.split("[external").next().unwrap()).unwrap();
    edit(file("transfer.toml"), "largest = 20", "largest = 3, min_cases = 1");
    Study::open(&file("transfer.toml"), Options { state: Keep::Nothing, ..Options::default() })
        .unwrap()
}

#[test]
fn a_test_sample_s_features_ignore_its_outcome_and_all_later_rows() {
    let ((flights_header, flights), (weather_header, weather)) =
        (month_at_laguardia("flights"), month_at_laguardia("weather"));
    let study = |flights, weather| {
        open([("flights", &flights_header, flights), ("weather", &weather_header, weather)])
    };
    let original = study(&flights, &weather);
    let due = |row: &[String]| seconds(&row[18]).unwrap() + 60 * row[17].parse::<i64>().unwrap();
    let delay = |row: &[String]| row[5].parse::<i64>().ok();

    let mut flipped = 0;
    for now in ["2013-10-03T14:20", "2013-10-08T21:00"].map(|time| seconds(time).unwrap()) {
        // Every flight that had not left by now leaves much later, and the weather to come is a storm.
        let (mut other_flights, mut other_weather) = (flights.clone(), weather.clone());
        for row in &mut other_flights {
            if let Some(late) = delay(row).filter(|late| due(row) + 60 * late > now) {
                row[5] = if late > 15 && due(row) > now { 0 } else { late + 100 }.to_string();
            }
        }
        for row in other_weather.iter_mut().filter(|row| seconds(&row[14]).unwrap() + 3600 > now) {
            (row[5], row[9], row[11], row[13]) = ("20".into(), "45".into(), "1".into(), "0".into());
        }
        let changed = open([
            ("flights", &flights_header, &other_flights),
            ("weather", &weather_header, &other_weather),
        ]);

        for (before, after) in original.data().iter().zip_eq(changed.data()) {
            assert_eq!(before.train, after.train);
            let on_route = flights
                .iter()
                .filter(|row| [9, 12, 13].map(|at| &row[at]).iter().join("-") == before.name);
            let asked = on_route.filter(|row| delay(row).is_some()).map(|row| due(row) - 3600);
            let by_now =
                asked.filter(|time| (seconds("2013-10-01").unwrap()..=now).contains(time)).count();
            let pairs = before.test.iter().zip_eq(after.test.iter()).collect_vec();
            let (past, future) = pairs.split_at(by_now);
            assert!(past.iter().all(|(a, b)| a.0 == b.0), "{} has seen the future", before.name);
            assert!(
                future.iter().any(|(a, b)| a.0 != b.0),
                "the change must matter to later samples"
            );
            flipped += past.iter().filter(|(a, b)| a.1 != b.1).count();
        }
    }
    assert!(flipped >= 3, "the outcomes of some of those samples must have changed");
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_whole_study_runs_with_real_dbpedia() {
    let command = "explain transfer datasets/flights/transfer.toml --no-state --json \
                   --external ../shared/corpus/dbpedia/flight-core.nt.gz";
    let result = surnia(Path::new(env!("CARGO_MANIFEST_DIR")), command, "").json();
    assert_eq!(result["domains"].as_array().unwrap().len(), 20);
    let decisions = result["imports"]["dbpedia"].as_array().unwrap();
    assert!(
        decisions.len() > 20 && decisions.iter().all(|decision| decision["outcome"] == "matched")
    );
    assert!(result["imports"].to_string().contains("Delta_Air_Lines"));
    // Delays can be told an hour ahead only so well. Much better would mean a leak.
    assert!((0.6..0.75).contains(&result["training"]["local"].as_f64().unwrap()));
}
