//! A bad program gets a message with its place and cause.

use rand::prelude::*;
use surnia::datalog::{Program, Terms, Worlds};

use crate::random::Random;
use crate::{derived, plan};

const DECLARATIONS: &str =
    ".decl edge, path(x: number, y: number) .decl name(s: symbol) .decl cell(v: any) .output path";

#[test]
fn each_fault_is_named_at_its_place() {
    for (rule, expected) in [
        ("path(x, y) :- edge(x, y)", "2:25: expected `,` or `.`, found the end"),
        (
            "path(x, y) :- egde(x, y).",
            "2:15: the relation `egde` is not declared (did you mean `edge`?)",
        ),
        (
            "path(x, y) :- edge(x).",
            "2:15: `edge` has 2 columns, not 1 (it is declared as `edge(x: number, y: number)`)",
        ),
        ("path(x, z) :- edge(x, y).", "2:9: nothing gives the variable `z` a value"),
        ("path(x, y) :- edge(x, y), !edge(y, z).", "2:36: nothing gives the variable `z` a value"),
        ("path(x, x) :- name(x).", "2:6: this is a symbol, where a number is needed"),
        ("path(1, 2.5).", "2:9: this is a float, where a number is needed"),
        ("path(x, y) :- edge(x, y), !path(y, x).", "2:1: this rule negates or aggregates"),
        ("path(1, n) :- n = count : { path(_, _) }.", "2:1: this rule negates or aggregates"),
        ("name(\"open).", "2:6: the text has no closing quote"),
        ("name(dbo:x).", "2:6: the prefix `dbo:` is not declared"),
        (".comp Graph {}", "2:2: the directive `.comp` is not supported"),
        (".decl u(x: unsigned)", "2:12: the type `unsigned` is not declared, or not supported"),
        (".type P = [a: number]", "2:11: a record type is not supported"),
        (".type T = A {x: number} | B {}", "2:13: an algebraic data type is not supported"),
        (".type A = B .type B = A", "2:11: the type `B` is not declared"),
        (".decl q(x: any, y: any) eqrel", "2:25: the qualifier `eqrel` is not supported"),
        (".decl q(x: any) choice-domain x", "2:17: the qualifier `choice-domain` is not"),
        (".input edge(IO=sqlite)", "2:13: the parameter `IO=sqlite` is not supported"),
        (".output path(filename=\"../p\")", "2:14: an output's `filename` cannot name a folder"),
        (".plan 1: (2, 1)", "2:2: the directive `.plan` is not supported"),
        ("#include \"a.dl\"", "2:1: preprocessor lines are not supported"),
        ("path(1 band 3, 1).", "2:8: the operator `band` is not supported"),
        ("path(bnot 3, 1).", "2:6: the operator `bnot` is not supported"),
        ("path(1u, 1).", "2:6: an unsigned number is not supported"),
        ("path($, 1).", "2:6: `$`, as a counter or a constructor, is not supported"),
        ("path(@f(1), 1).", "2:6: a user-defined functor is not supported"),
        ("cell([1, 2]).", "2:6: a record is not supported"),
        ("path(1, ord(s)) :- name(s).", "2:9: the function `ord` is not supported"),
        ("path(1, 1) :- !(edge(1, 1), edge(2, 2)).", "2:16: `!` before a bracket is not supported"),
        ("path(x, y) <= path(x, _) :- y > 1.", "2:12: subsumption rules are not supported"),
        ("path(x, n) :- n = min y : edge(x, y).", "2:32: `x` is bound only within an aggregate"),
        ("cell(\"n/a\"). path(1, 1) :- cell(v), v > 15.", "2:14: cannot compare \"n/a\" with 15"),
        ("cell(\"n/a\"). path(1, v + 1) :- cell(v).", "2:14: \"n/a\" is not a number"),
        ("path(1, time(\"1/2/2013\")).", "2:1: \"1/2/2013\" is not clearly a date"),
    ] {
        let message = derived(&format!("{DECLARATIONS}\n{rule}")).unwrap_err();
        assert!(message.starts_with(&format!("test.dl:{expected}")), "{rule}\n{message}");
    }
}

#[test]
fn worlds_refuse_negation_of_what_they_change() {
    let text = format!(
        "{DECLARATIONS} .input edge, name\npath(x, y) :- edge(x, y), !edge(y, x), !name(_)."
    );
    let program = Program::parse("test.dl", &text).unwrap();
    let error = Worlds::new(&program, &Terms::new(), &[&["name"]]).unwrap_err();
    assert!(error.to_string().starts_with("test.dl:2:1: this rule runs in worlds"), "{error}");
}

#[test]
fn deep_or_explosive_rules_are_refused() {
    for rule in [
        format!("path(1, {}1).", "(".repeat(100_000)),
        format!("path(1, 1{}).", "+1".repeat(100_000)),
        format!("path(1, {}1).", "-".repeat(100_000)),
        format!("path(1, 1) :- {}edge(1, 1).", "(".repeat(100_000)),
        format!("path(1, 1) :- {}edge(1, 1).", "(edge(1, 1); edge(2, 2)), ".repeat(50)),
        format!("path(1, 1) :- {}", "edge(count : { ".repeat(1000)),
        format!("path(1, 1) :- {}1 = 1{}.", "abs(count : { ".repeat(30), " }) = 1".repeat(30)),
    ] {
        let error = plan(&format!("{DECLARATIONS}\n{rule}")).unwrap_err();
        assert!(error.message().contains("limit"), "{}: {error}", &rule[..40]);
    }
}

#[test]
fn damaged_programs_are_planned_or_refused_with_a_place() {
    let mut refused = 0;
    for seed in 0..1500 {
        let mut random = Random::new(seed, false);
        let mut text: Vec<char> = random.to_string().chars().collect();
        let at = random.rng.random_range(0..text.len());
        text[at] = "()_,.:!<={}v0 é\"?".chars().choose(&mut random.rng).unwrap();
        if let Err(error) = plan(&String::from_iter(text)) {
            assert!(error.place().is_some_and(|place| place.line.is_some()), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 1000);
}
