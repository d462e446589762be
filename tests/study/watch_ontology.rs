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

fn class(rng: &mut impl Rng, depth: usize) -> String {
    match rng.random_range(0..if depth == 0 { 6 } else { 12 }) {
        0 => format!("ObjectOneOf(:i{})", rng.random_range(0..2)),
        1..6 => format!(":C{}", rng.random_range(0..6)),
        6..8 => {
            format!("ObjectIntersectionOf({} {})", class(rng, depth - 1), class(rng, depth - 1))
        }
        _ => {
            format!("ObjectSomeValuesFrom(:r{} {})", rng.random_range(0..2), class(rng, depth - 1))
        }
    }
}

fn axiom(rng: &mut impl Rng) -> String {
    let [x, y, r, s] = [3, 3, 2, 2].map(|bound| rng.random_range(0..bound));
    match rng.random_range(0..16) {
        0 => format!("DisjointClasses({} {})", class(rng, 0), class(rng, 1)),
        1 => format!("SubObjectPropertyOf(ObjectPropertyChain(:r{r} :r{s}) :r{r})"),
        2 => format!("ObjectPropertyAssertion(:r{r} :i{x} :i{y})"),
        3 | 4 => format!("ClassAssertion({} :i{x})", class(rng, 1)),
        5 => format!("EquivalentClasses(:C{x} {})", class(rng, 1)),
        _ => format!("SubClassOf({} {})", class(rng, 1), class(rng, 2)),
    }
}

#[test]
fn after_each_commit_the_pairs_equal_a_fresh_run() {
    let (mut changed, mut refused) = (0, 0);
    for seed in 0..4 {
        let (mut rng, terms) = (rand_chacha::ChaCha8Rng::seed_from_u64(seed), Terms::new());
        let fresh = |axioms: &BTreeSet<String>| -> surnia::Result<BTreeSet<[Term; 2]>> {
            let ontology = Ontology::parse("fresh", &document(&axioms.iter().join("\n")), &terms)?;
            let reasoner = Reasoner::new(&ontology);
            let listings = [reasoner.classify(Extent::All)?, reasoner.realize(Extent::All)?];
            Ok(listings
                .iter()
                .flat_map(|listing| &listing.triples)
                .map(|triple| [triple[0], triple[2]])
                .collect())
        };
        let empty = Ontology::parse("empty", &document(""), &terms).unwrap();
        let (mut watched, _) = Reasoner::new(&empty).watch().unwrap();
        let (mut axioms, mut pairs) = (BTreeSet::<String>::new(), BTreeSet::new());
        for _ in 0..60 {
            let old = axioms.iter().cloned().choose_multiple(&mut rng, axioms.len() / 6);
            let new = [axiom(&mut rng), axiom(&mut rng)];
            let lines = old
                .iter()
                .map(|a| format!("- {a}\n"))
                .chain(new.iter().map(|a| format!("+ {a}\n")))
                .join("");
            let next: BTreeSet<String> =
                axioms.iter().filter(|a| !old.contains(a)).chain(&new).cloned().collect();
            let commit = ChangeStream::new("test", Cursor::new(lines), empty.prefixes(), &terms)
                .next()
                .unwrap();
            match (watched.apply(&commit.unwrap()), fresh(&next)) {
                (Ok(changes), Ok(expected)) => {
                    assert_eq!(BTreeSet::from_iter(changes.added), &expected - &pairs, "{next:#?}");
                    assert_eq!(
                        BTreeSet::from_iter(changes.removed),
                        &pairs - &expected,
                        "{next:#?}"
                    );
                    changed += usize::from(expected != pairs);
                    (axioms, pairs) = (next, expected);
                }
                (Err(_), Err(_)) => refused += 1,
                (live, fresh) => panic!("live {live:?}, but fresh {fresh:?}: {next:#?}"),
            }
        }
    }
    assert!(changed > 80 && refused > 0, "{changed} {refused}");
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
