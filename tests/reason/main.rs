//! Reading ontologies and reasoning with them.

mod cases;
mod commands;
mod corpus;
mod proofs;
mod random;
mod suites;
mod syntaxes;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use surnia::datalog::Terms;
use surnia::owl::{Ontology, local_name};
use surnia::reason::{Answer, Listing, Reasoner, Topic};

/// An ontology of these axioms, in functional syntax with a default prefix.
fn ontology(axioms: &str) -> Ontology {
    let text = format!("Prefix(:=<http://example.org/>)\nOntology(\n{axioms}\n)");
    Ontology::parse("test.ofn", &text, &Terms::new()).unwrap()
}

fn ask(ontology: &Ontology, axiom: &str) -> Answer {
    Reasoner::new(ontology).entails(&[ontology.parse_axiom(axiom).unwrap()]).unwrap().overall()
}

/// A listing as lines of local names, such as `A B` or `a r b`.
fn lines(ontology: &Ontology, listing: &Listing) -> BTreeSet<String> {
    let line = |triple: &[_; 3]| {
        let [s, p, o] = triple.map(|name| local_name(&ontology.terms().show(name)).to_owned());
        if listing.topic == Topic::Relations { format!("{s} {p} {o}") } else { format!("{s} {o}") }
    };
    listing.triples.iter().map(line).collect()
}

fn set<const N: usize>(lines: [&str; N]) -> BTreeSet<String> {
    lines.map(str::to_owned).into()
}

fn corpus(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus").join(path)
}
