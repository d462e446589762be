//! `rules plan`, `profile`, `diff`, `why`, `list` and `contract`, and `bench`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::{edit, surnia};

const PROGRAM: &str = "\
.decl edge, path(x: symbol, y: symbol) .input edge
.decl reach(x: symbol, n: number) .output path, reach
@start path(x, y) :- edge(x, y).
@step path(x, z) :- path(x, y), edge(y, z).
reach(x, n) :- edge(x, _), !edge(_, x), n = count : { path(x, _) }.
";
const ONTOLOGY: &str = "Prefix(:=<urn:x:>) Ontology(SubClassOf(:A ObjectSomeValuesFrom(:r :B))
    SubClassOf(:B :C) SubClassOf(ObjectSomeValuesFrom(:r :C) :D) ClassAssertion(:A :a))";

/// A diamond with a tail: `a` reaches `d` in two ways.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let edges = "a\tb\na\tc\nb\td\nc\td\nd\te\n";
    for (name, text) in [("p.dl", PROGRAM), ("edge.facts", edges), ("o.ofn", ONTOLOGY)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn students() -> String {
    format!("{}/datasets/students", env!("CARGO_MANIFEST_DIR"))
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}

#[test]
fn a_plan_has_strata_joins_and_indexes() {
    let folder = folder();
    let run = |line| surnia(folder.path(), line, "").success();
    assert_has(
        &run("rules plan p.dl"),
        &[
            ", recursive: path",
            "by step (p.dl:4:7)\n    scan new  path(x, y)\n    join      edge(y, z) on y\n",
            "aggregate count of reach#",
            "  edge by (x), (y)\n",
        ],
    );
    assert_has(
        &run("rules plan p.dl --dot"),
        &["subgraph cluster_1", r#""edge" -> "path" [label="step on y"];"#, "style=dashed"],
    );
    assert!(!run("rules plan p.dl --relation path").contains("reach"));
    assert_has(&run("rules plan"), &["by existential_left (rules/el.dl:"]);
}

#[test]
fn a_profile_counts_rows_and_new_facts() {
    let folder = folder();
    let profile = surnia(folder.path(), "rules profile p.dl --json", "").json();
    let of = |name: &str| {
        let rule = profile["rules"].as_array().unwrap().iter().find(|rule| rule["rule"] == name);
        ["rows", "facts", "bytes"].map(|key| rule.unwrap()[key].as_u64().unwrap())
    };
    assert_eq!([of("start"), of("step")], [[5, 5, 40], [5, 4, 32]]);
    assert_eq!(of("reach")[1], 1);
    assert_has(&surnia(folder.path(), "rules profile o.ofn", "").success(), &["existential_left"]);
    let project = surnia(Path::new(&students()), "rules profile classifier.toml", "").success();
    assert_has(&project, &["students.dl:", "rules/borders.dl:"]);
}

#[test]
fn a_diff_lists_the_facts_that_come_and_go() {
    let folder = folder();
    let diff = |line: &str| surnia(folder.path(), &format!("rules diff {line} --json"), "").json();
    fs::write(folder.path().join("q.dl"), PROGRAM.replace("@step", "//")).unwrap();
    for line in ["p.dl q.dl", "p.dl --without-rule step --engine live"] {
        let relations = &diff(line)["relations"];
        assert_eq!(column(relations, "before"), [9, 1]);
        assert_eq!(column(relations, "added"), [json!([]), json!([r#"reach("a", 2)"#])]);
        assert_eq!(relations[0]["removed"][0], r#"path("a", "d")"#);
    }
    assert_eq!(diff("p.dl p.dl")["differs"], false);
    surnia(folder.path(), "rules diff p.dl", "").refused(&["nothing to compare"]);

    surnia(folder.path(), "rules export mine", "").success();
    edit(folder.path().join("mine/el.dl"), "@existential_left\n", "// ");
    for line in ["mine o.ofn", "o.ofn --rules mine", "o.ofn --without-rule existential_left"] {
        let removed = column(&diff(line)["relations"], "removed");
        assert_eq!(removed[..2], [json!(["subclass(A, D)"]), json!(["instance(a, D)"])]);
    }
}

#[test]
fn a_diff_of_a_classifier_has_both_queries() {
    let line = "rules diff classifier.toml --without-rule subclass_of --json";
    let diff = surnia(Path::new(&students()), line, "").json();
    assert_eq!(diff["explanation"]["before"]["query"], "ScientificStudent(x)");
    assert_ne!(diff["explanation"]["after"]["query"], "ScientificStudent(x)");
    assert!(diff["relations"][0]["removed"].to_string().contains("ScientificStudent"));
}

#[test]
fn any_derived_fact_has_a_why() {
    let folder = folder();
    let why = |line: &str| surnia(folder.path(), line, "");
    let proof = &why(r#"rules why p.dl --fact path(a,"e") --json"#).json()["proof"];
    assert_eq!(column(proof, "rule").iter().filter(|rule| *rule == "step").count(), 2);
    assert_eq!(column(proof, "fact").last().unwrap(), r#"path("a", "e")"#);
    assert_has(
        &why("why p.dl --fact reach(_,4)").success(),
        &[
            r#"reach("a", 4)  by reach (p.dl:5:1) from 1 with no edge(_, "a") over all path("a", _)"#,
        ],
    );
    let missing = why("rules why p.dl --fact path(e,a)");
    assert_eq!((missing.code, &*missing.out), (Some(1), "path(e,a) is not derived.\n"));
    why("rules why p.dl --fact pth(a,b)").refused(&["did you mean `path`"]);
    why("rules why p.dl --fact path(a)").refused(&["path(x: symbol, y: symbol)"]);
    for fact in ["propagates(B,r,_)", "propagates(:B,<urn:x:r>,_)"] {
        let text = why(&format!("why o.ofn --fact {fact}")).success();
        assert_has(&text, &["told(B, C)  given", "by propagation (rules/el.dl:"]);
    }
}

#[test]
fn the_built_in_rules_are_listed_checked_and_documented() {
    let folder = folder();
    let run = |line| surnia(folder.path(), line, "");
    assert_eq!(
        column(&run("rules list p.dl --json").json()["rules"], "rule"),
        ["start", "step", "reach"]
    );
    let listed = run("rules list --json").json()["rules"].as_array().unwrap().len();
    assert_eq!(run("rules check --json").json()["rules"], listed);
    run("rules export mine").success();
    edit(folder.path().join("mine/el.dl"), "joins(", "meets(");
    run("rules check mine").refused(&["canonical.dl", "`joins` is not declared"]);

    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/rule-files.md");
    let page = fs::read_to_string(page).unwrap();
    for file in run("rules contract --json").json()["files"].as_array().unwrap() {
        let names = |key: &str| {
            let declared = file[key].as_array().unwrap().iter().map(|d| d.as_str().unwrap());
            Vec::from_iter(declared.map(|d| format!("`{}`", d.split('(').next().unwrap())))
                .join(", ")
        };
        let start = format!("| `{}` |", file["file"].as_str().unwrap());
        let row = page.lines().find(|line| line.starts_with(&start)).unwrap_or(&start);
        let wanted = format!("| {} | {} |", names("given"), names("produces"));
        assert!(row.ends_with(&wanted), "docs/rule-files.md: {start} … {wanted}");
    }
}

#[test]
fn bench_measures_each_executor_and_thread_count() {
    let folder = folder();
    let bench = |line: &str| {
        surnia(folder.path(), &format!("bench {line} --updates 6 --json"), "").json()["runs"].take()
    };
    let runs = bench("p.dl --thread-counts 1,3");
    assert_eq!(column(&runs, "engine"), ["batch", "batch", "live", "live"]);
    assert_eq!(column(&runs, "threads"), [1, 3, 1, 3]);
    assert_eq!([column(&runs, "facts"), column(&runs, "updates")], [[10; 4], [6; 4]]);
    let figure = |key: &str| runs[2][key].as_f64().unwrap();
    assert!(
        0.0 < figure("update_median_ms") && figure("update_median_ms") <= figure("update_p99_ms")
    );
    assert!(figure("peak_memory_bytes") > 1e6);
    assert!((figure("facts_per_second") * figure("reasoning_seconds") - 10.0).abs() < 1e-6);

    assert_eq!(column(&bench("o.ofn --threads 1"), "facts"), [4, 4]);
    let project = format!("{}/classifier.toml --engine batch --threads 2", students());
    assert_eq!(column(&bench(&project), "threads"), [2]);
    surnia(folder.path(), "bench none.ofn", "").refused(&["none.ofn"]);
}
