//! `watch` on a plain ontology, against a fresh classification after every commit.

use std::collections::BTreeSet;
use std::io::Cursor;

use itertools::Itertools;
use rand::prelude::*;
use surnia::datalog::{Term, Terms};
use surnia::owl::Ontology;
use surnia::reason::{Extent, Reasoner};
use surnia::source::ChangeStream;

use crate::surnia;

fn document(axioms: &str) -> String {
    format!("Prefix(:=<urn:x:>)\nOntology(\n{axioms}\n)")
}

fn class(rng: &mut impl RngExt, depth: usize) -> String {
    let [x, r] = [2, 3].map(|bound| rng.random_range(0..bound));
    let kind = rng.random_range(0..if depth == 0 { 12 } else { 29 });
    let mut part = || class(rng, depth - 1);
    match kind {
        0 | 1 => format!("ObjectOneOf(:i{x})"),
        2..12 => format!(":C{}", kind % 6),
        12..16 => format!("ObjectIntersectionOf({} {})", part(), part()),
        16..23 => format!("ObjectSomeValuesFrom(:r{r} {})", part()),
        23 => format!("ObjectHasSelf(:r{r})"),
        24 => format!("ObjectHasValue(:r{r} :i{x})"),
        25 => format!("DataHasValue(:d{x} \"{r}\"^^xsd:integer)"),
        26 => format!("DataSomeValuesFrom(:d{x} xsd:integer)"),
        27 => format!("ObjectUnionOf({} {})", part(), part()),
        _ => "owl:Thing".to_owned(),
    }
}

/// Any kind of axiom in OWL 2 EL, and a few outside it.
fn axiom(rng: &mut impl RngExt) -> String {
    let [x, y, r, s, t, d] = [4, 4, 3, 3, 3, 2].map(|bound| rng.random_range(0..bound));
    let (kind, [a, b, c]) = (rng.random_range(0..48), [0, 1, 2].map(|depth| class(rng, depth)));
    match kind {
        0 => format!("DisjointClasses({a} {b})"),
        1 => format!("DisjointClasses({a} {b} {c})"),
        2 => format!("SubObjectPropertyOf(ObjectPropertyChain(:r{r} :r{s}) :r{t})"),
        3 => format!("SubObjectPropertyOf(:r{r} :r{s})"),
        4 => format!("EquivalentObjectProperties(:r{r} :r{s})"),
        5 => format!("TransitiveObjectProperty(:r{r})"),
        6 => format!("ReflexiveObjectProperty(:r{r})"),
        7 => format!("ObjectPropertyDomain(:r{r} {b})"),
        8 => format!("ObjectPropertyRange(:r{r} {b})"),
        9 => format!("SubDataPropertyOf(:d{d} :d{})", 1 - d),
        10 => "EquivalentDataProperties(:d0 :d1)".to_owned(),
        11 => format!("DataPropertyDomain(:d{d} {b})"),
        12 => format!("DataPropertyRange(:d{d} xsd:{})", ["integer", "decimal", "string"][r]),
        13 => format!("FunctionalDataProperty(:d{d})"),
        14 => format!("HasKey(:C{x} (:r{r}) ())"),
        15 => format!("HasKey(:C{x} () (:d{d}))"),
        16 => format!("SameIndividual(:i{x} :i{y})"),
        17 => format!("DifferentIndividuals(:i{x} :i{y})"),
        18 => format!("NegativeObjectPropertyAssertion(:r{r} :i{x} :i{y})"),
        19 => format!("NegativeDataPropertyAssertion(:d{d} :i{x} \"{r}\"^^xsd:integer)"),
        20 => format!("Declaration(Class(:D{x}))"),
        21 => format!("Declaration(NamedIndividual(:j{x}))"),
        22 => format!("InverseObjectProperties(:r{r} :r{s})"),
        23 | 24 => format!("DataPropertyAssertion(:d{d} :i{x} \"{r}\"^^xsd:integer)"),
        25..28 => format!("ObjectPropertyAssertion(:r{r} :i{x} :i{y})"),
        28..31 => format!("ClassAssertion({b} :i{x})"),
        31..34 => format!("EquivalentClasses(:C{x} {b})"),
        34..41 => format!("SubClassOf({a} {c})"),
        _ => format!("SubClassOf({b} {c})"),
    }
}

/// The lines of a commit, and the axioms after it.
fn commit(rng: &mut impl RngExt, axioms: &BTreeSet<String>) -> (String, BTreeSet<String>) {
    let old = axioms.iter().cloned().sample(rng, axioms.len() / 8);
    let new = [axiom(rng), axiom(rng)];
    let lines =
        old.iter().map(|a| format!("- {a}\n")).chain(new.iter().map(|a| format!("+ {a}\n")));
    (lines.collect(), axioms.iter().filter(|a| !old.contains(a)).chain(&new).cloned().collect())
}

/// The pairs of a fresh run, and how much it leaves out.
fn fresh(axioms: &BTreeSet<String>, terms: &Terms) -> surnia::Result<(BTreeSet<[Term; 2]>, usize)> {
    let ontology = Ontology::parse("fresh", &document(&axioms.iter().join("\n")), terms)?;
    let reasoner = Reasoner::new(&ontology);
    let listings = [reasoner.classify(Extent::All)?, reasoner.realize(Extent::All)?];
    let triples = listings.iter().flat_map(|listing| &listing.triples);
    Ok((triples.map(|triple| [triple[0], triple[2]]).collect(), listings[0].left_out.count()))
}

/// A consistent ontology, and commits that follow it, of which some may be refused.
pub fn random_history(seed: u64, commits: usize) -> (String, String) {
    let (mut rng, terms) = (rand::rngs::ChaCha8Rng::seed_from_u64(seed), Terms::new());
    let base = [
        "SubClassOf(:A :B)",
        "SubClassOf(:B :C0)",
        "ClassAssertion(:A :a)",
        "ClassAssertion(:B :b)",
    ];
    let mut axioms = BTreeSet::from(base.map(str::to_owned));
    let (ontology, mut changes) = (document(&axioms.iter().join("\n")), String::new());
    for _ in 0..commits {
        let (lines, next) = commit(&mut rng, &axioms);
        changes += &format!("{lines}commit\n");
        if fresh(&next, &terms).is_ok() {
            axioms = next;
        }
    }
    (ontology, changes)
}

#[test]
fn after_each_commit_the_pairs_equal_a_fresh_run() {
    let (mut changed, mut refused, mut kinds) = (0, 0, BTreeSet::new());
    for seed in 0..3 {
        let (mut rng, terms) = (rand::rngs::ChaCha8Rng::seed_from_u64(seed), Terms::new());
        let empty = Ontology::parse("empty", &document(""), &terms).unwrap();
        let (mut watched, _) = Reasoner::new(&empty).watch().unwrap();
        let (mut axioms, mut pairs) = (BTreeSet::<String>::new(), BTreeSet::new());
        for _ in 0..250 {
            let (lines, next) = commit(&mut rng, &axioms);
            let mut commits =
                ChangeStream::new("test", Cursor::new(lines), empty.prefixes(), &terms);
            match (watched.apply(&commits.next().unwrap().unwrap()), fresh(&next, &terms)) {
                (Ok(changes), Ok((expected, left_out))) => {
                    let found = [changes.added, changes.removed]
                        .map(|pairs| pairs.into_iter().sorted().collect_vec());
                    let wanted = [&expected - &pairs, &pairs - &expected].map(Vec::from_iter);
                    assert_eq!(found, wanted, "{next:#?}");
                    assert_eq!(watched.left_out().count(), left_out, "{next:#?}");
                    changed += usize::from(expected != pairs);
                    let withdrawn = axioms.difference(&next);
                    kinds.extend(
                        withdrawn.filter_map(|axiom| Some(axiom.split_once('(')?.0.to_owned())),
                    );
                    (axioms, pairs) = (next, expected);
                }
                (Err(_), Err(_)) => refused += 1,
                (live, fresh) => panic!("live {live:?}, but fresh {fresh:?}: {next:#?}"),
            }
        }
    }
    assert!(changed > 250 && refused > 10, "{changed} {refused}");
    assert_eq!(kinds.len(), 24, "each kind must have come and gone: {kinds:?}");
}

#[test]
fn what_nominals_add_to_a_class_comes_and_goes() {
    let folder = tempfile::tempdir().unwrap();
    let axioms = "SubClassOf(:A ObjectSomeValuesFrom(:r ObjectIntersectionOf(:B ObjectOneOf(:o))))
        SubClassOf(ObjectSomeValuesFrom(:s :B) :B) SubClassOf(:A :C)";
    std::fs::write(folder.path().join("o.ofn"), document(axioms)).unwrap();
    let (link, clash) = ("SubClassOf(:A ObjectHasValue(:s :o))", "DisjointClasses(:B :C)");
    let changes = [("+", link), ("+", clash), ("-", clash), ("-", link)];
    let changes = changes.map(|(sign, axiom)| format!("{sign} {axiom}\ncommit\n")).concat();
    let out = surnia(folder.path(), "watch o.ofn --json", &changes).success();
    let pairs = out.lines().skip(1).map(|line| {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        let pairs = format!("{} {}", line["added"], line["removed"]).replace('"', "");
        pairs.replace("urn:x:", "").replace("http://www.w3.org/2002/07/owl#", "")
    });
    let expected =
        ["[[A,B]] []", "[[A,Nothing]] [[A,B],[A,C]]", "[[A,B],[A,C]] [[A,Nothing]]", "[] [[A,B]]"];
    assert_eq!(pairs.collect_vec(), expected);
}

#[test]
fn removals_leave_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let axioms = "SubClassOf(:A :B) SubClassOf(:A :C) SubClassOf(:P :Q) SubClassOf(:Q :P) ClassAssertion(:P :p)";
    std::fs::write(folder.path().join("o.ofn"), document(axioms)).unwrap();
    let definition = "EquivalentClasses(:X ObjectIntersectionOf(:B :C))";
    let changes = format!(
        "+ {definition}\ncommit\n- {definition}\ncommit\n+ {definition}\ncommit\n\
         + DisjointClasses(:P :Q)\ncommit\n\
         D <urn:x:p> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <urn:x:P> .\n"
    );
    let out = surnia(folder.path(), "watch o.ofn --json", &changes).success().replace("urn:x:", "");
    let lines = out
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
        .collect_vec();
    let pairs = |commit: usize| {
        format!("{} {}", lines[commit]["added"], lines[commit]["removed"]).replace('"', "")
    };
    assert_eq!(pairs(0), "[[A,B],[A,C],[P,Q],[Q,P],[p,P],[p,Q]] []");
    let defined = "[[A,X],[X,B],[X,C]]";
    assert_eq!(
        [1, 2, 3].map(pairs),
        [format!("{defined} []"), format!("[] {defined}"), format!("{defined} []")]
    );
    assert!(lines[4]["error"].as_str().unwrap().contains("DisjointClasses(:P :Q)"), "{out}");
    // The cycle between P and Q must not keep p in either.
    assert_eq!([4, 5].map(pairs), ["[] []", "[] [[p,P],[p,Q]]"]);
}

#[test]
fn an_axiom_is_named_as_left_out_while_it_is_there() {
    let folder = tempfile::tempdir().unwrap();
    let [all, union] = ["ObjectAllValuesFrom(:r :B)", "ObjectUnionOf(:B :C)"]
        .map(|class| format!("SubClassOf(:A {class})"));
    std::fs::write(folder.path().join("o.ofn"), document(&all)).unwrap();
    let out = surnia(folder.path(), "watch o.ofn --json", &format!("- {all}\ncommit\n+ {union}\n"))
        .success();
    let [start, without, with] = out.lines().collect_array().unwrap();
    assert!(start.contains(&all) && without.contains(r#""complete":true"#), "{out}");
    assert!(with.contains(&union) && !with.contains(&all), "{out}");
}
