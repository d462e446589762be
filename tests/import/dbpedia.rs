//! The flights' carriers and airports, against the bundled base and real DBpedia.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use surnia::datalog::{Engine, Plan, Terms};
use surnia::owl::{self, Ontology};
use surnia::progress::Progress;
use surnia::rules::Rules;
use surnia::source::{self, Database, Mapping, MappingOptions, Names};
use surnia::transfer::import::{Asking, Imported, Importer, Settings};

/// The right entities, model-labelled from the carriers' names.
const CARRIERS: &str = "9E Endeavor_Air AA American_Airlines AS Alaska_Airlines B6 JetBlue
    DL Delta_Air_Lines EV ExpressJet F9 Frontier_Airlines FL AirTran_Airways HA Hawaiian_Airlines
    MQ Envoy_Air OO SkyWest_Airlines UA United_Airlines US US_Airways VX Virgin_America
    WN Southwest_Airlines YV Mesa_Airlines";

/// The same for each airport whose code more than one entity has.
const CONTESTED: &str = "ABQ Albuquerque_International_Sunport
    AUS Austin–Bergstrom_International_Airport BDL Bradley_International_Airport
    BHM Birmingham–Shuttlesworth_International_Airport BNA Nashville_International_Airport
    BTV Burlington_International_Airport CHS Charleston_International_Airport
    CLT Charlotte_Douglas_International_Airport CRW Yeager_Airport
    DSM Des_Moines_International_Airport HNL Honolulu_International_Airport
    ILM Wilmington_International_Airport MEM Memphis_International_Airport
    MHT Manchester–Boston_Regional_Airport MKE General_Mitchell_International_Airport
    MSN Dane_County_Regional_Airport PHX Phoenix_Sky_Harbor_International_Airport
    PIT Pittsburgh_International_Airport PSP Palm_Springs_International_Airport
    SAV Savannah/Hilton_Head_International_Airport SDF Louisville_International_Airport
    SJC San_Jose_International_Airport SLC Salt_Lake_City_International_Airport
    TUL Tulsa_International_Airport TYS McGhee_Tyson_Airport";

/// Imports for every carrier and airport of the flights, from the study's base or from `files`.
pub fn import(files: Option<Vec<PathBuf>>, terms: &Terms) -> Imported {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("datasets/flights");
    let project: toml::Table =
        toml::from_str(&std::fs::read_to_string(folder.join("transfer.toml")).unwrap()).unwrap();
    let mut settings: Settings = project["external"]["dbpedia"].clone().try_into().unwrap();
    settings.resolve(&folder);
    settings.cache = None;
    settings.from = files.unwrap_or(settings.from);
    let ontology = Ontology::load(&[folder.join("flights.ofn")], terms).unwrap();
    let prefixes = project["prefixes"].clone().try_into().unwrap();
    let names = Names::new(ontology.vocabulary(), &prefixes, terms);
    let rules = source::read_rules(&[folder.join("flights.dl")]).unwrap();
    let database = Database::open(&folder.join("tables")).unwrap();
    let options = MappingOptions { sample: Some("sample".into()), all_columns: false };
    let mut mapping = Mapping::compile(&rules, &names, &database, &options).unwrap();
    mapping.program.select_outputs(["has_type", "has_link", "has_value"]);
    let tables = mapping.load(&database).unwrap().facts;
    let mut base = Plan::new(&mapping.program, terms).unwrap().run(&tables, Engine::Batch).unwrap();
    let roots: Vec<_> = base.rows("has_type").map(|row| row[0]).collect();
    base.merge(ontology.facts());
    let (rules, progress) = (Rules::default(), Progress::shown());
    let importer = Importer::new(
        &settings,
        Asking { names: &names, rules: &rules, base: &base, roots: &roots },
        Engine::Batch,
        progress,
    );
    importer.unwrap().imported().clone()
}

pub fn corpus(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../shared/corpus/dbpedia/{name}.nt.gz"))
}

fn check_rates(imported: &Imported) {
    let words: Vec<_> = CARRIERS.split_whitespace().chain(CONTESTED.split_whitespace()).collect();
    let right: BTreeMap<_, _> = words.chunks(2).map(|pair| (pair[0], pair[1])).collect();
    let (mut carriers, mut airports) = ([0, 0], [0, 0]);
    for decision in &imported.decisions {
        let counts =
            if decision.individual.contains("/carrier/") { &mut carriers } else { &mut airports };
        counts[1] += 1;
        let Some(entity) = &decision.entity else {
            eprintln!("{decision}");
            continue;
        };
        counts[0] += 1;
        match right.get(owl::local_name(&decision.individual)) {
            Some(right) => assert_eq!(*entity, format!("http://dbpedia.org/resource/{right}")),
            None => assert_eq!(decision.candidates.len(), 1, "{decision}"),
        }
    }
    eprintln!("matched: {carriers:?} carriers, {airports:?} airports");
    assert!(carriers[0] >= 15 && carriers[1] == 16);
    assert!(airports[0] * 100 >= airports[1] * 95 && airports[1] == 107);
}

#[test]
fn the_bundled_base_places_the_airports() {
    let terms = Terms::new();
    let imported = import(None, &terms);
    assert!(imported.facts.len() >= 100, "{}", imported.summary());
    let iri = |name: &str| terms.iri(&format!("https://example.org/{name}"));
    let link =
        ["airportsdata/Los_Angeles,_California", "flights#partOf", "airportsdata/California"];
    assert!(imported.facts[&iri("airport/LAX")].contains("has_link", &link.map(iri)));
}

#[test]
#[ignore = "needs the corpus"]
fn flight_core_matches_the_right_entities() {
    let terms = Terms::new();
    let imported = import(Some(vec![corpus("flight-core")]), &terms);
    check_rates(&imported);
    let iri = |name: &str| terms.iri(&format!("https://example.org/{name}"));
    let hub = ["carrier/DL", "flights#hasHub", "airport/ATL"].map(iri);
    assert!(imported.facts[&hub[0]].contains("has_link", &hub));
}

#[test]
#[ignore = "needs the corpus"]
fn the_whole_class_tables_match_the_right_entities() {
    let files = ["airlines", "airports", "places", "homonyms", "wide"];
    let files = files.map(|name| corpus(&format!("t2k-{name}")));
    check_rates(&import(Some(files.into()), &Terms::new()));
}
