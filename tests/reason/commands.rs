//! The commands: what they print, and their exit codes.

use std::fs;

use serde_json::Value;

/// Runs a command on an ontology of these axioms, in a folder that also has `files`.
fn run(arguments: &[&str], axioms: &str, files: &[(&str, &str)]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("o.ofn"), format!("Prefix(:=<urn:x:>)\nOntology(\n{axioms}\n)"))
        .unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_surnia"));
    let output = command.current_dir(&folder).args(arguments).arg("o.ofn").output().unwrap();
    assert_eq!(
        folder.path().read_dir().unwrap().count(),
        files.len() + 1,
        "a file was left behind"
    );
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

const CHAIN: &str = "SubClassOf(:A :B)\nSubClassOf(:B :C)";

#[test]
fn listings_are_direct_unless_all_is_asked() {
    assert_eq!(
        run(&["classify", "--format", "tsv"], CHAIN, &[]).1,
        "urn:x:A\turn:x:B\nurn:x:B\turn:x:C\n"
    );
    assert_eq!(run(&["classify", "--format", "tsv", "--all"], CHAIN, &[]).1.lines().count(), 3);
    let linked = "ObjectPropertyAssertion(:r :a :b)";
    assert_eq!(
        run(&["realize", "--properties", "--format", "tsv"], linked, &[]).1,
        "urn:x:a\turn:x:r\turn:x:b\n"
    );
}

#[test]
fn exit_codes_tell_the_verdict() {
    let partial = format!("{CHAIN} SymmetricObjectProperty(:r)");
    let entails =
        |axioms, question| run(&["entails", "--axioms", "q"], axioms, &[("q", question)]).0;
    assert_eq!(entails(CHAIN, "SubClassOf(:A :C)"), 0);
    assert_eq!(entails(CHAIN, "SubClassOf(:C :A)"), 1);
    assert_eq!(entails(CHAIN, "SubClassOf(:C"), 2);
    assert_eq!(entails(&partial, "SubClassOf(:C :A)"), 3);
    assert_eq!(
        [CHAIN, "ClassAssertion(owl:Nothing :a)", "Nonsense", &partial].map(|o| run(
            &["check"],
            o,
            &[]
        )
        .0),
        [0, 1, 2, 3]
    );
}

#[test]
fn every_format_says_what_was_left_out() {
    let partial = "SubClassOf(:A ObjectAllValuesFrom(:r :B))";
    for format in ["ofn", "ttl", "tsv"] {
        let (code, out, err) = run(&["classify", "--format", format], partial, &[]);
        assert!(
            code == 0
                && err.contains("o.ofn:3")
                && (format == "tsv" || out.contains("ObjectAllValuesFrom"))
        );
    }
    let json: Value = serde_json::from_str(&run(&["classify", "--json"], partial, &[]).1).unwrap();
    assert_eq!(json["complete"], false);
}

#[test]
fn an_inconsistent_ontology_gives_the_reason_and_no_file() {
    let (code, out, err) = run(&["classify", "-o", "out"], "ClassAssertion(owl:Nothing :a)", &[]);
    assert!(code == 1 && out.is_empty() && err.contains("ClassAssertion(owl:Nothing :a)"), "{err}");
}

#[test]
fn why_shows_labels_places_and_steps() {
    let labelled = format!("{CHAIN}\nAnnotationAssertion(rdfs:label :B \"bee\")");
    let expected = "SubClassOf(:A :C) is entailed.

Justification:
  [1] SubClassOf(:A 'bee')  (o.ofn:3)
  [2] SubClassOf('bee' :C)  (o.ofn:4)

Proof:
  1. SubClassOf(:A 'bee')  from [1]
  2. SubClassOf(:A :C)  from 1, [2]
";
    assert_eq!(run(&["why", "--axiom", "SubClassOf(:A :C)"], &labelled, &[]).1, expected);
}

#[test]
fn an_edited_rule_changes_the_answer() {
    let rules = include_str!("../../rules/el.dl");
    let edited = rules.replace("implies(c, d) :- told(c, d).", "implies(d, c) :- told(c, d).");
    let out = run(&["classify", "--format", "tsv", "--rules", "."], CHAIN, &[("el.dl", &edited)]).1;
    assert_eq!(out, "urn:x:B\turn:x:A\nurn:x:C\turn:x:B\n");
}
