//! A small made-up study: will a shop's order be late? Each shop is a domain.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use rand::prelude::*;
use surnia::project::transfer::{Keep, Options, Study};

pub const SHOPS: usize = 6;
pub const DAYS: usize = 120;

const PROJECT: &str = r#"data = "tables"
ontology = "shops.ofn"
mapping = "shops.dl"

[prefixes]
kb = "https://example.org/kb/"

[transfer]
sample = "sample"
domain = ["shop"]
time = "day"
target = "Late(order)"
outcome = ["wait(order, _)"]
split = { test_from = 80 }
domains = { min_cases = 3 }
learning = { seeds = 1, epochs = 2 }
evidence = { permutations = 199 }

[external.kb]
from = ["kb.nt"]
alignment = "kb.dl"
follow = ["within"]
match = [{ class = "Shop", key = ["code", "kb:code"] }]
"#;

const ONTOLOGY: &str = r#"Prefix(:=<https://example.org/shops#>)
Prefix(xsd:=<http://www.w3.org/2001/XMLSchema#>)
Ontology(
Declaration(Class(:Shop)) Declaration(Class(:Courier)) Declaration(Class(:Coast))
Declaration(ObjectProperty(:sentBy)) Declaration(DataProperty(:code))
SubClassOf(DataSomeValuesFrom(:wait DatatypeRestriction(xsd:integer xsd:minExclusive "5"^^xsd:integer)) :Late)
SubClassOf(DataSomeValuesFrom(:weight DatatypeRestriction(xsd:integer xsd:minInclusive "10"^^xsd:integer)) :Heavy)
SubClassOf(ObjectSomeValuesFrom(:within :Coast) :Coastal)
SubClassOf(ObjectSomeValuesFrom(:soldBy :Coastal) :FromCoast)
TransitiveObjectProperty(:within)
)
"#;

const MAPPING: &str = r#".decl sample(id: any, shop: any, day: any)
Shop(s), code(s, s) :- orders(shop: s).
Courier(c) :- orders(courier: c).
sample(id, s, day) :- orders(id: id, shop: s, day: day).
soldBy(:order, s), sentBy(:order, c), weight(:order, w), wait(:order, t) :-
    sample(id: id), orders(id: id, shop: s, courier: c, weight: w, wait: t?).
"#;

const ALIGNMENT: &str = ".prefix kb: <https://example.org/kb/>
within(x, y) :- kb:in(x, y).
Coast(x) :- kb:Shore(x).
";

pub struct Order {
    pub shop: usize,
    pub courier: usize,
    pub weight: usize,
    /// Unknown for an order that was cancelled.
    pub wait: Option<usize>,
}

pub struct Shops {
    folder: tempfile::TempDir,
    pub orders: Vec<Order>,
}

/// An N-Triples line, from names in the knowledge base. `a` is `rdf:type`.
pub fn triple(subject: &str, predicate: &str, object: &str) -> String {
    let node = |name: &str| match name {
        "a" => "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>".to_owned(),
        _ if name.starts_with('"') => name.to_owned(),
        _ => format!("<https://example.org/kb/{name}>"),
    };
    format!("{} .", [subject, predicate, object].map(node).join(" "))
}

/// Shops 0 to 2 are in a town on the shore, and the others inland.
pub fn knowledge_base() -> BTreeSet<String> {
    let shop = |n: usize| {
        let (entity, town) = (format!("store{n}"), if n < 3 { "port" } else { "hill" });
        [triple(&entity, "code", &format!("\"s{n}\"")), triple(&entity, "in", town)]
    };
    (0..SHOPS)
        .flat_map(shop)
        .chain([triple("port", "in", "bay"), triple("bay", "a", "Shore")])
        .collect()
}

impl Shops {
    pub fn new() -> Self {
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(7);
        let mut table = "id,shop,day,courier,weight,wait\n".to_owned();
        let mut orders = Vec::new();
        for id in 0..SHOPS * DAYS {
            let (shop, day) = (id / DAYS, id % DAYS);
            // Each shop has a usual courier, and the later shops sell heavier goods.
            let courier = if rng.random_bool(0.7) { shop % 3 } else { rng.random_range(0..5) };
            let weight = rng.random_range(0..14) + shop;
            let wait = rng.random_bool(0.95).then(|| weight / 4 + rng.random_range(0..7));
            let cell = wait.map_or("NA".to_owned(), |wait| wait.to_string());
            writeln!(table, "o{id},s{shop},{day},c{courier},{weight},{cell}").unwrap();
            orders.push(Order { shop, courier, weight, wait });
        }
        let shops = Shops { folder: tempfile::tempdir().unwrap(), orders };
        std::fs::create_dir(shops.file("tables")).unwrap();
        shops.write("tables/orders.csv", &table);
        shops.write("shops.toml", PROJECT);
        shops.write("shops.ofn", ONTOLOGY);
        shops.write("shops.dl", MAPPING);
        shops.write("kb.dl", ALIGNMENT);
        shops.write_triples(&knowledge_base());
        shops
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.file(name), text).unwrap();
    }

    pub fn write_triples(&self, triples: &BTreeSet<String>) {
        self.write("kb.nt", &triples.iter().map(|line| line.clone() + "\n").collect::<String>());
    }

    pub fn open(&self, options: Options) -> Study {
        Study::open(&self.file("shops.toml"), Options { state: Keep::Nothing, ..options }).unwrap()
    }
}

/// Each pair of a domain and an entailment of its closure.
pub fn closures(study: &Study) -> BTreeSet<String> {
    study.knowledge().to_tsv().lines().map(str::to_owned).collect()
}
