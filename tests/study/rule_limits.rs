//! A program that never ends or fills memory stops at a limit, on either executor.

use std::fs;

use crate::{Run, surnia};

const COUNTER: &str = ".decl n, seed(x: number) .output n seed(0). n(x) :- seed(x).\n";

#[track_caller]
fn assert_stopped(run: Run, words: &[&str]) {
    assert_eq!((run.code, run.out.as_str()), (Some(3), ""), "{words:?}: {}", run.err);
    assert!(words.iter().all(|word| run.err.contains(word)), "{words:?}: {}", run.err);
}

fn on_both(program: &str, flags: &str) -> [Run; 2] {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("p.dl"), program).unwrap();
    ["batch", "live"].map(|engine| {
        surnia(folder.path(), &format!("rules run p.dl -D - --engine {engine} {flags}"), "")
    })
}

#[test]
fn a_counter_stops_at_the_rounds_and_a_bounded_one_ends() {
    for run in on_both(&format!("{COUNTER}@step n(x + 1) :- n(x)."), "--max-rounds 300") {
        assert_stopped(run, &["`step`", "p.dl:2:7", "300 rounds", "--max-rounds"]);
    }
    for run in on_both(&format!("{COUNTER}n(x + 1) :- n(x), x < 250."), "--max-rounds 300") {
        assert_eq!(run.success().lines().count(), 252);
    }
}

#[test]
fn a_recursion_that_computes_nothing_has_no_limit_on_rounds() {
    let edges: String = (0..50).map(|x| format!("e({x}, {}).", x + 1)).collect();
    let program = format!("{COUNTER} .decl e(x: number, y: number) {edges} n(y) :- n(x), e(x, y).");
    for run in on_both(&program, "--max-rounds 5") {
        assert_eq!(run.success().lines().count(), 52);
    }
}

#[test]
fn slow_growth_stops_at_the_time() {
    let program = format!("{COUNTER}n(1).\n@add n(x + y) :- n(x), n(y).");
    for run in on_both(&program, "--max-seconds 0.2") {
        assert_stopped(run, &["`add`", "0.2 seconds", "--max-seconds"]);
    }
}

#[test]
fn long_texts_and_large_products_stop_at_the_memory() {
    let product = format!(
        "{COUNTER} n(x + 1) :- n(x), x < 220. .decl all(a: number, b: number, c: number)
         .output all @fill all(a, b, c) :- n(a), n(b), n(c)."
    );
    let texts = r#".decl s(x: symbol) .output s s("ab"). @fill s(cat(x, x, x, x)) :- s(x)."#;
    for run in [&product, texts].into_iter().flat_map(|text| on_both(text, "--max-memory 100M")) {
        assert_stopped(run, &["`fill`", "100.00 MiB", "--max-memory"]);
    }
}

#[test]
fn an_added_rule_that_never_ends_stops_the_reasoner() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    write("o.ofn", "Prefix(:=<urn:x:>) Ontology(SubClassOf(:A :B))");
    write("more.dl", "@deeper subsumer(x, pair(c, c)) :- subsumer(x, c).");
    for command in ["classify", "classify --engine live", "watch"] {
        let line = format!("{command} o.ofn --add-rules more.dl --max-rounds 100");
        assert_stopped(surnia(folder.path(), &line, ""), &["`deeper`", "more.dl:1:9"]);
    }
}
