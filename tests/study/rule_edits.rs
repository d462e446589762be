//! Replacing, adding and switching off the built-in rules, and their contracts.

use std::fs;
use std::path::Path;

use crate::{edit, surnia};

const ONTOLOGY: &str = "Prefix(:=<urn:x:>) Ontology(SubClassOf(:A :B) SubClassOf(:A :C)
    SubClassOf(ObjectIntersectionOf(:B :C) :D))";
/// Unsound: either conjunct is enough.
const EITHER: &str = "subsumer(x, e) :- subsumer(x, c), conjunct(c, _, e).";

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("o.ofn"), ONTOLOGY).unwrap();
    folder
}

fn pairs(folder: &Path, flags: &str) -> String {
    let listed = surnia(folder, &format!("classify o.ofn --all --format tsv{flags}"), "").success();
    listed.replace("urn:x:", "").replace('\t', "").replace('\n', " ")
}

#[test]
fn rules_are_switched_off_added_and_replaced_by_name() {
    let folder = folder();
    let folder = folder.path();
    assert_eq!(pairs(folder, ""), "AB AC AD ");
    assert_eq!(pairs(folder, " --without-rule conjunction"), "AB AC ");
    fs::write(folder.join("more.dl"), EITHER).unwrap();
    assert_eq!(pairs(folder, " --add-rules more.dl"), "AB AC AD BD CD ");
    fs::write(folder.join("none.dl"), "@conjunction subsumer(x, x) :- asked(x).").unwrap();
    assert_eq!(pairs(folder, " --add-rules none.dl"), "AB AC ");
    fs::write(folder.join("self.dl"), "subclass(c, c) :- ordinary(c), !implies(c, _).").unwrap();
    surnia(
        folder,
        "rules export out --without-rule conjunction --add-rules taxonomy.dl=self.dl",
        "",
    )
    .success();
    assert!(fs::read_to_string(folder.join("out/taxonomy.dl")).unwrap().ends_with("(c, _)."));
    fs::remove_file(folder.join("out/taxonomy.dl")).unwrap();
    assert_eq!(pairs(folder, " --rules out"), "AB AC ");

    let refused =
        |flags, words| surnia(folder, &format!("classify o.ofn {flags}"), "").refused(words);
    refused("--without-rule conjuntion", &["did you mean `conjunction`"]);
    refused("--without-rule holds", &["`el.dl:holds` or `neighbours.dl:holds`"]);
    refused("--add-rules root.dl=more.dl", &["did you mean `roots.dl`"]);
}

#[test]
fn a_project_has_edits_of_its_own_and_flags_go_on_top() {
    let folder = folder();
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("p")).unwrap();
    write("p/o.ofn", &ONTOLOGY.replace("Ontology(", "Ontology(ClassAssertion(:B :b) "));
    write("p/more.dl", &format!("@either {EITHER}"));
    write("p/p.toml", "ontology = 'o.ofn'\n[rules]\nadd = ['more.dl']\nwithout = ['top']\n");
    write("q.rq", "SELECT ?x { ?x a <urn:x:D> }");
    let run = |flags| surnia(folder.path(), &format!("query p/p.toml --sparql q.rq{flags}"), "");
    assert_eq!(run("").success(), "?x\n<urn:x:b>\n");
    assert_eq!(run(" --without-rule either").success(), "?x\n");
    edit(folder.path().join("p/p.toml"), "'top'", "'tops'");
    run("").refused(&["p.toml:4", "no rule has the name `tops`"]);
}

#[test]
fn an_edited_file_must_keep_its_contract() {
    let folder = folder();
    let folder = folder.path();
    for (number, (from, to, words)) in [
        (".input key, key_part", ".input key", "el.dl must have `.input key_part`"),
        (".output instance, ", ".output ", "el.dl must have `.output instance`"),
        (".decl told(c: symbol, ", ".decl told(", "as `told(c: symbol, d: symbol)`"),
        (".decl told(c: symbol,", ".decl told(c: number,", "as `told(c: symbol, d: symbol)`"),
        ("subsumer", "over", "must have `.decl subsumer(x: symbol, c: symbol)`"),
        (".input key,", ".input role, key,", "nothing gives el.dl the input `role`"),
    ]
    .into_iter()
    .enumerate()
    {
        surnia(folder, &format!("rules export {number}"), "").success();
        edit(folder.join(format!("{number}/el.dl")), from, to);
        surnia(folder, &format!("classify o.ofn --rules {number}"), "").refused(&["el.dl", words]);
    }
}
