//! What the constructs of the rule language mean.

use itertools::Itertools;
use surnia::datalog::{Engine, Facts, Live, Term};

use crate::{derived, listing, plan};

#[track_caller]
fn assert_derives(program: &str, expected: &str) {
    assert_eq!(derived(program).as_deref(), Ok(expected), "{program}");
}

#[test]
fn wildcards_under_negation() {
    assert_derives(
        r#".decl t, r(x: symbol) .decl u, v(x: symbol, n: number) .output r
           t("a"). t("b"). t("c"). u("a", 1). v("b", 2).
           r(x) :- t(x), !u(x, _), !v(x, _)."#,
        "r(c)",
    );
}

#[test]
fn chained_equalities_in_every_order() {
    for body in ["b(x)", "x = y", "y = 3"].into_iter().permutations(3) {
        assert_derives(
            &format!(".decl b, r(x: number) .output r b(3). b(4). r(x) :- {}.", body.join(", ")),
            "r(3)",
        );
    }
}

#[test]
fn aggregates_of_nothing() {
    assert_derives(
        ".decl e, n, s, least(x: number) .output n, s, least
         n(c) :- c = count : { e(_) }. s(sum x : e(x)). least(m) :- m = min x : { e(x) }.",
        "n(0) s(0)",
    );
}

#[test]
fn aggregates_count_each_binding() {
    assert_derives(
        ".decl e(x: number, y: number) .decl r(n: number, s: number, m: float) .output r
         e(1, 5). e(2, 5). e(3, 6).
         r(n, s, m) :- n = count : { e(_, 5) }, s = sum y : { e(_, y) }, m = mean x : { e(x, 5) }.",
        "r(2, 16, 1.5)",
    );
}

#[test]
fn a_float_sum_does_not_depend_on_order() {
    let sum = |values: Vec<&str>| {
        let facts = values.iter().map(|value| format!("e({value}).")).join(" ");
        derived(&format!(".decl e, s(x: float) .output s {facts} s(sum x : e(x))."))
    };
    assert!(
        ["0.1", "0.2", "0.3", "1e15"]
            .into_iter()
            .permutations(4)
            .map(sum)
            .map(Result::unwrap)
            .all_equal()
    );
}

#[test]
fn numbers_compare_by_value() {
    assert_derives(
        ".decl a, b, both, small(x: float) .output both, small
         a(3.0). a(-2.5). a(5000000000). b(3). b(5e9).
         both(x) :- a(x), b(x). small(x) :- a(x), x < 3.5.",
        "both(3) both(5000000000) small(-2.5) small(3)",
    );
}

#[test]
fn division_drops_the_remainder_only_for_declared_integers() {
    assert_derives(
        ".decl i, q(x: number) .decl a, r(x: any) .decl f, g(x: float) .output q, r, g
         i(7). a(7). f(7.0).
         q(x / 2) :- i(x). q(9 / 5). r(x / 2) :- a(x). r(9 / 5). g(x / 2) :- f(x).",
        "g(3.5) q(1) q(3) r(1.8) r(3.5)",
    );
}

#[test]
fn disjunctions_heads_and_nullary_relations() {
    assert_derives(
        ".decl e, a, b(x: number) .decl on, off() .output a, b, on, off
         e(1). e(2). e(3). on() :- e(3). off() :- !on().
         a(x), b(-x ^ 2) :- e(x), (x = 1 ; (x + 1) * 2 = 8), on().",
        "a(1) a(3) b(-1) b(-9) on()",
    );
}

#[test]
fn programs_as_they_are_written_for_souffle() {
    assert_derives(
        r#".decl age(?who:Person, ?years:Years) btree
           .decl oldest(?who:Person) inline .output oldest()
           .decl size, mask(n:Count) .output size,mask
           .type Person = Child | Adult .type Child .type Adult <: symbol
           .number_type Years .type Count = Years
           age("Ann",46).age("Bo",10).
           oldest(?p):-?m=max ?y:{age(_,?y)},age(?p,?m),true.
           oldest("nobody") :- false.
           size(count : age(_, _)). size(2 * sum y:age(_,y) + 1).
           mask(0xff - 0b101)."#,
        "mask(250) oldest(Ann) size(113) size(2)",
    );
}

#[test]
fn a_label_names_only_the_rule_right_after_it() {
    let text = "@one a(1).\n@two\na(2) :- a(1) ; a(3).\n@gone\n// a(3).\na(4).\n@x @y a(5). @z .output a @end";
    let program = surnia::datalog::Program::parse("test.dl", text).unwrap();
    assert_eq!(program.written().map(|rule| rule.name).collect_vec(), ["one", "two", "a", "y"]);
}

#[test]
fn texts_iris_and_times() {
    assert_derives(
        r#".prefix : <https://example.org/> .decl r(x: any) .output r
           r(<:item/{x}>) :- x = "a b/ü". r(:plain).
           r(cat(upper("a"), substr("hello", 1, 3), strlen("né"))).
           r(time("2013-01-01T10:00:00Z") - time("2013-01-01 05:00-04:00")). r(weekday(time("2013-10-01"))).
           r("matched") :- match("\d+", "12"), !match("\d", "12"), contains("ell", "hello")."#,
        "r(2) r(3600) r(Aell2) r(https://example.org/item/a%20b%2Fü) r(https://example.org/plain) r(matched)",
    );
}

#[test]
fn a_missing_value_costs_only_the_heads_that_use_it() {
    let plan = plan(
        ".decl row(id: any, x: any) .decl id, twice, low(x: any) .input row .output id, twice, low
         id(i), twice(2 * x) :- row(i, x). low(i) :- row(i, x), x != 5.",
    )
    .unwrap();
    let mut input = Facts::default();
    input.insert("row", &[Term::index(1), Term::MISSING]);
    input.insert("row", &[Term::index(2), Term::index(4)]);
    for engine in [Engine::Batch, Engine::Live] {
        let found = listing(&plan.run(&input, engine).unwrap(), plan.terms());
        assert_eq!(found.iter().join(" "), "id(1) id(2) low(2) twice(8)");
    }
}

#[test]
fn live_inputs_are_counted_and_a_failed_commit_is_undone() {
    let plan = plan(".decl e, r(x: number) .input e .output r r(6 / x) :- e(x).").unwrap();
    let of = |values: &[usize]| {
        let mut facts = Facts::default();
        values.iter().for_each(|value| facts.insert("e", &[Term::index(*value)]));
        facts
    };
    let mut live = Live::start(&plan);
    let mut commit = |added, removed| {
        let changes = live.commit(&of(added), &of(removed)).map_err(|error| error.to_string())?;
        Ok([changes.added, changes.removed]
            .map(|facts| listing(&facts, plan.terms()).iter().join(" "))
            .join("|"))
    };
    assert_eq!(commit(&[2, 2], &[]), Ok("r(3)|".to_owned()));
    assert_eq!(commit(&[0, 3], &[]), Err("test.dl:1:42: division by zero".to_owned()));
    assert_eq!(commit(&[1], &[2]), Ok("r(6)|".to_owned()));
    assert_eq!(commit(&[], &[2]), Ok("|r(3)".to_owned()));
}
