//! Changes to external knowledge, through the library and the command.

use std::collections::BTreeSet;
use std::io::Cursor;

use itertools::Itertools;
use rand::prelude::*;
use serde_json::Value;
use surnia::datalog::Engine;
use surnia::project::transfer::{Options, Study, Update};
use surnia::transfer::evidence::{Part, Rate, Rates};

use crate::shops::{Shops, closures, knowledge_base, triple};
use crate::{edit, surnia};

pub fn apply(study: &mut Study, lines: &str) -> surnia::Result<Update> {
    let commit = study.changes_from("test", Cursor::new(lines.to_owned())).next().unwrap()?;
    study.apply(&commit)
}

pub fn watched(shops: &Shops) -> Study {
    shops.open(Options { engine: Engine::Live, ..Options::default() })
}

/// Adds each of `count` items of `pool` that `held` lacks, and removes each that it has.
pub fn toggle(
    held: &mut BTreeSet<String>,
    pool: &[String],
    count: usize,
    rng: &mut impl RngExt,
) -> String {
    let line = |item: &String| match held.remove(item) {
        true => format!("- {item}\n"),
        false => format!("+ {}\n", held.replace(item.clone()).as_ref().unwrap_or(item)),
    };
    pool.sample(rng, count).map(line).collect()
}

#[test]
fn after_each_commit_the_closures_equal_a_fresh_run() {
    let (shops, fresh) = (Shops::new(), Shops::new());
    for project in [&shops, &fresh] {
        edit(project.file("shops.toml"), "[transfer]", "[transfer]\nmin_support = 0.1");
    }
    let ontology = std::fs::read_to_string(shops.file("shops.ofn")).unwrap();
    let more = [
        triple("hill", "in", "bay"),
        triple("hill", "a", "Shore"),
        triple("store0", "in", "hill"),
        triple("twin", "code", "\"s4\""),
    ];
    let triple_pool = knowledge_base().into_iter().chain(more).collect_vec();
    let axiom_pool = [
        "ClassAssertion(:Fast :c3)",
        "ClassAssertion(:Fast :c4)",
        "ClassAssertion(:Fast :depot)",
        "ObjectPropertyAssertion(:uses :c4 :depot)",
        "ObjectPropertyAssertion(:uses :depot :c0)",
        "ObjectPropertyRange(:uses :Hired)",
        "SubClassOf(ObjectSomeValuesFrom(:sentBy :Fast) :Express)",
        "SubClassOf(ObjectSomeValuesFrom(:uses :Fast) :Fast)",
        "SubObjectPropertyOf(ObjectPropertyChain(:sentBy :uses) :passes)",
        "SameIndividual(:c3 :c4)",
    ]
    .map(str::to_owned);

    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(3);
    let (mut triples, mut axioms) = (knowledge_base(), BTreeSet::new());
    let mut study = watched(&shops);
    let mut seen = BTreeSet::new();
    for commit in 0..30 {
        let lines = toggle(&mut triples, &triple_pool, commit % 3, &mut rng)
            + &toggle(&mut axioms, &axiom_pool, 2, &mut rng);
        apply(&mut study, &lines).unwrap();
        // The fresh run has the axioms in its ontology, so it closes every sample with them.
        fresh.write(
            "shops.ofn",
            &ontology.replace("\n)", &format!("\n{}\n)", axioms.iter().join("\n"))),
        );
        fresh.write_triples(&triples);
        assert_eq!(
            closures(&study),
            closures(&fresh.open(Options::default())),
            "commit {commit}: {lines}"
        );
        seen.insert(closures(&study));
    }
    assert!(seen.len() > 15, "too few commits changed anything: {}", seen.len());
}

#[test]
fn only_the_samples_that_reach_a_change_are_closed_again() {
    let shops = Shops::new();
    let mut study = watched(&shops);
    let known = || shops.orders.iter().filter(|order| order.wait.is_some());
    let mut closed = |lines: &str| apply(&mut study, lines).unwrap().samples_closed;
    assert_eq!(
        closed("+ ClassAssertion(:NewClass :c4)"),
        known().filter(|order| order.courier == 4).count()
    );
    assert_eq!(
        closed("+ ObjectPropertyAssertion(kb:in kb:store5 kb:port)"),
        known().filter(|order| order.shop == 5).count()
    );
    assert_eq!(closed("+ ObjectPropertyAssertion(kb:in kb:elsewhere kb:port)"), 0);
}

#[test]
fn an_import_leaves_the_local_rates_alone() {
    let shops = Shops::new();
    let mut study = watched(&shops);
    let rates = |study: &Study, part| {
        let rates = Rates::new(&study.knowledge(), part);
        (1..6).map(|target| rates.get(Rate::Inv, 0, target)).collect_vec()
    };
    let before = [Part::Local, Part::External].map(|part| rates(&study, part));
    // Shop 0 now reaches the courier that shops 1 and 4 have by themselves.
    apply(&mut study, "+ ObjectPropertyAssertion(:uses :s0 :c1)").unwrap();
    assert!(closures(&study).contains("s0\tCourier(c1)"));
    assert_eq!(rates(&study, Part::Local), before[0]);
    assert_ne!(rates(&study, Part::External), before[1]);
}

#[test]
fn a_refused_commit_changes_nothing() {
    let shops = Shops::new();
    let mut study = watched(&shops);
    let before = closures(&study);
    // One triple is new and one is there already: undoing must tell them apart.
    let triples =
        format!("+ {}\n+ {}\n", triple("hill", "a", "Shore"), triple("bay", "a", "Shore"));
    for (lines, cause) in [
        ("+ DisjointClasses(:Heavy :FromCoast)", "contradicts the ontology"),
        ("+ DisjointClasses(:Shop :Coastal)", "contradict the ontology"),
        ("- SubClassOf(:Shop :Coast)", "test:3: the ontology has no such axiom"),
        ("+ SubClassOf(:Shop", "test:3: "),
    ] {
        let error = apply(&mut study, &format!("{triples}{lines}")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(apply(&mut study, "commit").unwrap().samples_closed, 0);
        assert_eq!(closures(&study), before);
    }
}

#[test]
fn the_command_prints_a_line_for_each_commit() {
    let shops = Shops::new();
    let shore = triple("bay", "a", "Shore");
    let changes = format!(
        "# a comment\r- ClassAssertion(kb:Shore kb:bay)\r\ncommit\r\nnonsense\ncommit\n\
         TX .\nA {shore}\nTA .\nTX .\nTC .\nH id <urn:1> .\nTX .\nA {shore}\nTC .\nTX .\nD {shore}\n"
    );
    let out =
        surnia(shops.folder(), "watch shops.toml --json --top 0 --changes -", &changes).success();
    let lines: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        lines.iter().map(|line| line["commit"].as_u64().unwrap()).collect_vec(),
        [0, 1, 2, 3, 4, 5]
    );
    assert!(lines.iter().all(|line| line["ms"].is_number()));
    let has =
        |commit: usize, key: &str| lines[commit][key].to_string().contains("FromCoast(order)");
    assert!(has(0, "added") && has(1, "removed") && !has(3, "added") && has(4, "added"), "{out}");
    assert!(lines[2]["error"].as_str().unwrap().starts_with("standard input:4: expected"));
    assert!(lines[5]["error"].as_str().unwrap().contains("ends within this transaction"));

    let text =
        surnia(shops.folder(), "watch shops.toml --forget", "- ClassAssertion(kb:Shore kb:bay)")
            .success();
    assert!(text.contains("How well transfer works") && text.contains("Commit 1 ("), "{text}");
}
