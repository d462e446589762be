//! Where changes come from: the watched files, changesets, and facts for rule programs.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use itertools::Itertools;
use rand::prelude::*;
use serde_json::{Value, json};

use crate::running::{Running, steps};
use crate::watch::toggle;
use crate::{edit, surnia};

const ONTOLOGY: &str = "Prefix(:=<urn:x:>) Ontology(SubClassOf(:A :B) SubClassOf(:B :C))";

fn pairs(step: &Value) -> String {
    format!("{} {}", step["added"], step["removed"]).replace("urn:x:", "").replace('"', "")
}

#[test]
fn an_edited_file_is_a_commit_and_a_broken_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("o.ofn");
    std::fs::write(&file, ONTOLOGY).unwrap();
    let mut running = Running::start(folder.path(), "o.ofn");
    running.step();
    running.send("+ ClassAssertion(:A :a)\n- SubClassOf(:B :C)\ncommit\n");
    assert_eq!(pairs(&running.step()), "[[a,A],[a,B]] [[A,C],[B,C]]");

    edit(&file, "SubClassOf(:A :B)", "SubClassOf(:A :D");
    assert!(running.step()["error"].as_str().unwrap().starts_with("o.ofn:1:"));
    running.send("+ ClassAssertion(:A :b)\ncommit\n");
    assert_eq!(pairs(&running.step()), "[[b,A],[b,B]] []");

    // The file now lacks what a commit withdrew, and the rest of that commit still holds.
    edit(&file, ":D SubClassOf(:B :C)", ":D)");
    let step = running.step();
    assert_eq!(pairs(&step), "[[A,D],[a,D],[b,D]] [[A,B],[a,B],[b,B]]");
    assert_eq!((&step["commit"], &step["files"]), (&json!(4), &json!(["o.ofn"])));
}

fn write_changeset(folder: &Path, name: &str, members: &[&str]) {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    writeln!(file, "# started").unwrap();
    for member in members {
        let is_a = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";
        writeln!(file, "<urn:x:{member}> {is_a} <urn:x:C> .").unwrap();
    }
    std::fs::write(path, file.finish().unwrap()).unwrap();
}

#[test]
fn changesets_apply_in_order_and_once() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, live) = (folder.path(), &folder.path().join("live"));
    std::fs::write(folder.join("o.ofn"), ONTOLOGY).unwrap();
    std::fs::create_dir(live).unwrap();
    surnia(folder, "watch o.ofn --changes live", "").refused(&["no changesets"]);
    write_changeset(live, "2021/03/01/23/000009.added.nt.gz", &["a", "b"]);
    write_changeset(live, "2021/03/02/00/000000.added.nt.gz", &["b", "c"]);
    write_changeset(live, "2021/03/02/00/000000.removed.nt.gz", &["a", "b"]);
    write_changeset(live, "2021/03/02/00/000001.added.nt.gz", &["not> a triple"]);
    let out = surnia(folder, "watch o.ofn --json --state s --changes live", "").success();
    let [_, first, second, third] = &steps(&out)[..] else { panic!("{out}") };
    assert_eq!([first, second].map(pairs), ["[[a,C],[b,C]] []", "[[c,C]] [[a,C]]"]);
    assert!(third["error"].as_str().unwrap().contains("000001.added.nt.gz:2: "), "{third}");

    write_changeset(live, "2021/03/02/00/000001.added.nt.gz", &["d"]);
    let running = Running::start(folder, "o.ofn --state s --changes live --follow");
    assert_eq!(running.step()["resumed"], 2);
    assert_eq!(pairs(&running.step()), "[[d,C]] []");
    write_changeset(live, "2021/04/01/00/000000.removed.nt.gz", &["b"]);
    assert_eq!(pairs(&running.step()), "[] [[b,C]]");
}

const PROGRAM: &str = ".decl edge(a: number, b: number) .input edge
.decl name(a: number, text: symbol) .input name
.decl path(a: number, b: number) .decl reach(text: symbol, n: number) .decl apart(a: number)
path(a, b) :- edge(a, b). path(a, c) :- path(a, b), edge(b, c).
reach(text, n) :- name(a, text), n = count : { path(a, _) }.
apart(a) :- name(a, _), !path(0, a).
.output path, reach, apart";

fn facts(relations: &Value) -> BTreeSet<String> {
    let rows = |(name, rows): (&String, &Value)| {
        rows.as_array().unwrap().iter().map(|row| format!("{name}{row}")).collect_vec()
    };
    relations.as_object().unwrap().iter().flat_map(rows).collect()
}

#[test]
fn a_watched_program_equals_a_fresh_run_after_each_commit() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("p.dl", PROGRAM);
    let texts = ["plain", "with, comma", "\"quoted\" (x): y", "007"];
    let names =
        (0..4).map(|a| (format!("name({a}, {}).", json!(texts[a])), format!("{a}\t{}", texts[a])));
    let edges = (0..6)
        .cartesian_product(0..6)
        .map(|(a, b)| (format!("edge({a}, {b})"), format!("{a}\t{b}")));
    let all = names.chain(edges).collect_vec();
    let pool = all.iter().map(|(fact, _)| fact.clone()).collect_vec();

    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(1);
    let mut running = Running::start(folder.path(), "p.dl");
    let (mut held, mut answer) = (BTreeSet::new(), facts(&running.step()["added"]));
    for commit in 0..60 {
        running.send(&(toggle(&mut held, &pool, 1 + commit % 3, &mut rng) + "commit\n"));
        let step = running.step();
        answer = &(&answer - &facts(&step["removed"])) | &facts(&step["added"]);
        for relation in ["name", "edge"] {
            let rows =
                all.iter().filter(|(fact, _)| held.contains(fact) && fact.starts_with(relation));
            write(&format!("{relation}.facts"), &rows.map(|(_, line)| line).join("\n"));
        }
        let fresh = surnia(folder.path(), "rules run p.dl --json", "").json();
        assert_eq!(answer, facts(&fresh), "commit {commit}: {step}");
    }
    assert!(answer.len() > 10);

    let refused = "+ path(1, 2)\ncommit\n+ edge(1)\ncommit\n+ edge(1, x)\ncommit\n- edge(9, 9)";
    let out = surnia(folder.path(), "watch p.dl -F . --json", refused).success();
    assert_eq!(facts(&steps(&out)[0]["added"]), answer);
    let causes = ["no input relation", "2 columns, not 1", "a whole number", "no such fact"];
    assert!(
        steps(&out)[1..]
            .iter()
            .zip_eq(causes)
            .all(|(step, cause)| step.to_string().contains(cause)),
        "{out}"
    );
}
