//! ELK's test suite, and the EL cases of the W3C's.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use surnia::datalog::Terms;
use surnia::error::ErrorKind;
use surnia::owl::{Axiom, Entity, Kind, Ontology};
use surnia::reason::{Answer, Answers, Extent, Reasoner};

use crate::{corpus, lines};

/// The cases that do not pass, each with its reason.
const EXCEPTIONS: &[(&str, &str)] =
    &[("Plus_and_Minus_Zero_are_Distinct", "numbers are compared by value, so -0.0 is 0.0")];

fn assert_only_exceptions(failures: Vec<String>) {
    let is_excepted = |failure: &String| EXCEPTIONS.iter().any(|(name, _)| failure.contains(name));
    assert_eq!(failures.into_iter().filter(|failure| !is_excepted(failure)).join("\n"), "");
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).sorted();
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn axioms(ontology: &Ontology) -> Vec<Axiom> {
    ontology
        .axioms()
        .iter()
        .map(|stated| stated.axiom.clone())
        .filter(|axiom| !axiom.is_declaration())
        .collect()
}

fn is_inconsistent(ontology: &Ontology) -> bool {
    Reasoner::new(ontology).check().is_err_and(|error| error.kind() == ErrorKind::Inconsistent)
}

fn elk_case(path: &Path, kind: &str) -> surnia::Result<bool> {
    let ontology = Ontology::load(&[path.with_extension("owl")], &Terms::new())?;
    let expected = Ontology::load_beside(&[path], &ontology)?;
    let (ours, theirs) = (Reasoner::new(&ontology), Reasoner::new(&expected));
    if is_inconsistent(&ontology) {
        let says_so = std::fs::read_to_string(path).unwrap().contains("# inconsistent");
        return Ok(kind == "entailed"
            || axioms(&expected).is_empty()
            || says_so
            || is_inconsistent(&expected));
    }
    let Answers { answers, .. } = ours.entails(&axioms(&expected))?;
    let agree = |ours, theirs| lines(&ontology, &ours) == lines(&expected, &theirs);
    Ok(match kind {
        "notentailed" => !answers.contains(&Answer::Entailed),
        _ if answers.iter().any(|&answer| answer != Answer::Entailed) => false,
        "taxonomy" => agree(ours.classify(Extent::All)?, theirs.classify(Extent::All)?),
        "instancetaxonomy" => agree(ours.realize(Extent::Direct)?, theirs.realize(Extent::Direct)?),
        "propertytaxonomy" => {
            let roles = ontology.vocabulary().entities(Entity::ObjectProperty);
            let pairs = roles.iter().copied().permutations(2);
            let inclusions =
                pairs.map(|pair| Axiom::new(Kind::SubObjectPropertyOf, &pair)).collect_vec();
            let entailed = |answers: Answers| {
                answers.answers.iter().map(|&a| a == Answer::Entailed).collect_vec()
            };
            entailed(ours.entails(&inclusions)?) == entailed(theirs.entails(&inclusions)?)
        }
        _ => true,
    })
}

/// Of a class query, this tests that the expected axioms are entailed: there is no such command.
#[test]
#[ignore = "needs the corpus"]
fn the_elk_suite_passes() {
    let cases = files(&corpus("suites/elk"));
    let cases = cases.iter().filter_map(|path| Some((path, path.extension()?.to_str()?)));
    let cases = cases.filter(|(_, kind)| !["owl", "txt"].contains(kind)).collect_vec();
    assert_eq!(cases.len(), 138);
    let failures = cases.into_iter().filter_map(|(path, kind)| match elk_case(path, kind) {
        Ok(true) => None,
        outcome => Some(format!("{}: {outcome:?}", path.display())),
    });
    assert_only_exceptions(failures.collect());
}

fn w3c_case(folder: &Path, kinds: &str, syntax: &str) -> surnia::Result<bool> {
    let file =
        |name: &str| Some(folder.join(name).with_extension(syntax)).filter(|path| path.exists());
    let Some(premise) = file("premise") else { return Ok(true) };
    let ontology = Ontology::load(
        &[Some(premise), file("import0")].into_iter().flatten().collect_vec(),
        &Terms::new(),
    )?;
    if kinds.contains("InconsistencyTest") {
        return Ok(is_inconsistent(&ontology));
    }
    let reasoner = Reasoner::new(&ontology);
    let mut passes = reasoner.check()?.is_empty();
    for (name, expected) in
        [("conclusion", Answer::Entailed), ("nonconclusion", Answer::NotEntailed)]
    {
        if let Some(path) = file(name) {
            let questions = Ontology::load_beside(&[path], &ontology)?;
            passes &= questions.unread().is_none()
                && reasoner.entails(&axioms(&questions))?.overall() == expected;
        }
    }
    Ok(passes)
}

#[test]
#[ignore = "needs the corpus"]
fn the_approved_w3c_cases_pass() {
    let suite = corpus("suites/w3c-owl2");
    let manifest = std::fs::read_to_string(suite.join("manifest.tsv")).unwrap();
    let rows = manifest.lines().map(|line| line.split('\t').collect_vec());
    let approved =
        rows.filter(|row| row[2] == "Approved" && row[4].contains("DIRECT")).collect_vec();
    assert_eq!(approved.len(), 65);
    let failures =
        approved.iter().cartesian_product(["ofn", "rdf"]).filter_map(
            |(row, syntax)| match w3c_case(&suite.join(row[0]), row[3], syntax) {
                Ok(true) => None,
                outcome => Some(format!("{} ({syntax}): {outcome:?}", row[0])),
            },
        );
    assert_only_exceptions(failures.collect());
}
