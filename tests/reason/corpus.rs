//! Real ontologies, against the answers on which ELK and Konclude agree.

use itertools::Itertools;
use sha2::{Digest, Sha256};
use surnia::datalog::{Engine, Terms};
use surnia::owl::Ontology;
use surnia::reason::{Extent, Reasoner};
use surnia::report::reason::{Format, listing};

fn load(file: &str) -> Ontology {
    Ontology::load(&[crate::corpus("ontologies").join(file)], &Terms::new()).unwrap()
}

fn digest(file: &str, engine: Engine) -> String {
    let ontology = load(file);
    let all = Reasoner::new(&ontology).with_engine(engine).classify(Extent::All).unwrap();
    let tsv = listing(&all, ontology.terms(), Format::Tsv);
    let sorted = tsv.split_inclusive(|&byte| byte == b'\n').sorted().collect_vec().concat();
    Sha256::digest(sorted)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

const DIGESTS: [(&str, &str); 7] = [
    ("hpo-2025.ofn.gz", "87f3eeb832ab3a4e"),
    ("galen-el.ofn.gz", "04c65efac15f66cd"),
    ("go-2013.ofn.gz", "bd9102f2adda8cb9"),
    ("uberon.ofn.gz", "a76ab2305bc62561"),
    ("owl2bench-el-1.ofn.gz", "b481eb9994d162f1"),
    ("owl2bench-el-10.ofn.gz", "b481eb9994d162f1"),
    ("gocam-obo-merged.ofn.gz", "c0c704546de5128a"),
];

#[test]
#[ignore = "needs the corpus"]
fn the_batch_executor_gives_the_digests() {
    for (file, expected) in DIGESTS {
        assert_eq!(digest(file, Engine::Batch), expected, "{file}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_live_executor_gives_the_digests() {
    for (file, expected) in DIGESTS {
        assert_eq!(digest(file, Engine::Live), expected, "{file}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_published_files_give_the_digests_of_their_conversions() {
    assert_eq!(digest("galen-el.nt.gz", Engine::Batch), DIGESTS[1].1);
    assert_eq!(digest("uberon.obo.gz", Engine::Batch), DIGESTS[3].1);
}

#[test]
#[ignore = "needs the corpus"]
fn realization_finds_as_many_types_as_konclude() {
    for (file, expected) in [("owl2bench-el-1.ofn.gz", 17_886), ("owl2bench-el-10.ofn.gz", 250_203)]
    {
        assert_eq!(
            Reasoner::new(&load(file)).realize(Extent::All).unwrap().triples.len(),
            expected
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_direct_hierarchy_is_elks() {
    for name in ["galen-el", "uberon"] {
        let ontology = load(&format!("{name}.ofn.gz"));
        let direct = Reasoner::new(&ontology).classify(Extent::Direct).unwrap();
        let expected = load(&format!("{name}.taxonomy.gz"));
        let reduced = Reasoner::new(&expected).classify(Extent::Direct).unwrap();
        assert!(crate::lines(&ontology, &direct) == crate::lines(&expected, &reduced), "{name}");
        // ELK names one class of each node, so its own lines are among ours.
        let ours = String::from_utf8(listing(&direct, ontology.terms(), Format::Ofn)).unwrap();
        let ours: std::collections::HashSet<_> = ours.lines().collect();
        let theirs = expected
            .axioms()
            .iter()
            .map(|stated| stated.axiom.show(expected.terms(), &Default::default()));
        for line in theirs.filter(|line| line.starts_with("SubClassOf") && !line.contains("owl:")) {
            assert!(ours.contains(&*line), "{line}");
        }
    }
}
