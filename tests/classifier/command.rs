//! `surnia explain classifier`, as a user runs it.

use itertools::Itertools;

use crate::support::{Folder, counts};

const TABLES: &str = "--ontology o.ofn --data data --mapping m.dl --labels labels.csv";
const LISTS: &str = "--ontology o.ofn --positive yes --negative no";

/// Loans numbered like their accounts. A loan is bad if it is large and its account has no card.
fn bank(loans: usize) -> Folder {
    let folder = Folder::new();
    folder.ontology(["Loan NoCard", "account branch", "amount status"], "");
    let amount = |loan: usize| 1000 + loan * 7919 % 9001;
    let bad = |loan: usize| amount(loan) >= 4321 && !loan.is_multiple_of(3);
    let table = |header: &str, row: &dyn Fn(usize) -> Option<String>| {
        format!("{header}\n{}\n", (0..loans).filter_map(row).join("\n"))
    };
    let status = |loan| if bad(loan) { ["B", "D"][loan % 2] } else { "A" };
    folder
        .write("data/loans.csv", table("id,account,amount,status", &|n| Some(format!("{n},{n},{},{}", amount(n), status(n)))))
        .write("data/accounts.csv", table("id,branch", &|n| Some(format!("{n},{}", n % 2))))
        .write("data/cards.csv", table("account,kind", &|n| n.is_multiple_of(3).then(|| format!("{n},gold"))))
        .write("labels.csv", table("id,bad", &|n| Some(format!("{n},{}", u8::from(bad(n))))))
        .write(
            "m.dl",
            ".prefix loan: <https://bank.example/loan/>
             .prefix account: <https://bank.example/account/>
             Loan(<loan:{l}>), account(<loan:{l}>, <account:{a}>), amount(<loan:{l}>, n), status(<loan:{l}>, s) :-
                 loans(l, a, n, s).
             branch(<account:{a}>, <:branch{b}>) :- accounts(a, b).
             NoCard(<account:{a}>) :- accounts(a, _), !cards(a, _).",
        );
    folder
}

fn with_template(more: &str) -> String {
    format!("{TABLES} --template loan:{{id}} {more}")
}

#[test]
fn an_absence_and_an_exact_threshold_are_found_with_or_without_copied_borders() {
    let folder = bank(600);
    for (facts, copied) in [(10_000_000, true), (100_000, false)] {
        let result = folder.explain(
            &with_template(&format!(
                "--exclude status --radius 1 --max-nodes 20000 --max-border-facts {}",
                facts / if copied { 1 } else { 100 }
            )),
            &[],
        );
        assert_eq!([&result["fp"], &result["fn"], &result["atoms"]], [0, 0, 3], "{result}");
        assert!(
            result["query"].as_str().unwrap().ends_with("account(x, y), NoCard(y)"),
            "{result}"
        );
        assert_eq!(result["borders_copied"], copied);
    }
}

#[test]
fn a_query_sees_nothing_beyond_the_border() {
    let folder = bank(60);
    let query = ["--query", "account(x, y), branch(y, :branch0)"];
    let matches =
        |radius| counts(&folder.explain(&with_template(radius), &query))[..2].iter().sum::<u64>();
    assert_eq!([matches("--radius 0"), matches("--radius 1")], [0, 30]);
    folder.refuses(
        &with_template("--radius 0 --max-border-facts 0"),
        &query,
        3,
        &["beyond a border"],
    );
}

#[test]
fn the_printed_rule_scores_the_same_when_given_back() {
    let folder = bank(90);
    for options in ["--max-atoms 1", "--exclude status --max-nodes 5000"] {
        let found = folder.explain(&with_template(options), &[]);
        folder.write("found.dl", found["rule"].as_str().unwrap());
        let scored = folder.explain(&with_template("--query found.dl"), &[]);
        assert_eq!((counts(&found), &found["score"]), (counts(&scored), &scored["score"]));
        spargebra::SparqlParser::new().parse_query(found["sparql"].as_str().unwrap()).unwrap();
    }
}

#[test]
fn a_node_limit_is_repeatable_and_a_time_limit_keeps_the_best_so_far() {
    let folder = bank(300);
    let run = |more: &str| folder.explain(&with_template(&format!("--exclude status {more}")), &[]);
    let first = run("--max-nodes 200 --threads 1");
    assert_eq!((&first["optimal"], &first["stopped"]), (&false.into(), &"node-limit".into()));
    assert_eq!(first, run("--max-nodes 200 --threads 3"));
    let hurried = run("--time-limit 0");
    assert_eq!(hurried["stopped"], "time-limit");
    assert!(hurried["balanced_accuracy"].as_f64().unwrap() > 0.7);
}

#[test]
fn held_out_examples_are_counted_apart_and_wrong_ones_are_named() {
    let result = bank(100)
        .explain(&with_template("--exclude status,account --holdout 0.2 --max-atoms 1"), &[]);
    let (seen, unseen) = (counts(&result), counts(&result["held_out"]));
    assert_eq!([seen.iter().sum::<u64>(), unseen.iter().sum()], [80, 20]);
    assert!(seen[1] > 0);
    assert_eq!(result["false_positives"].as_array().unwrap().len() as u64, seen[1] + unseen[1]);
    assert_eq!(result["false_negatives"].as_array().unwrap().len() as u64, seen[2] + unseen[2]);
}

#[test]
fn leaks_empty_mappings_and_unknown_keys_are_warned_of() {
    let folder = bank(60);
    let append = |file: &str, more: &str| {
        folder.write(file, std::fs::read_to_string(folder.path(file)).unwrap() + more);
    };
    append("labels.csv", "777,1\n");
    append("m.dl", "\nGold(<account:{a}>) :- cards(a, \"golden\").");
    folder.ontology(["Loan NoCard Gold", "account branch", "amount status"], "");
    let warnings = folder.explain(&with_template("--max-atoms 1"), &[])["warnings"].to_string();
    for part in ["`777` (labels.csv:62)", "nothing for `Gold` (m.dl:7", "`status` alone gives"] {
        assert!(warnings.contains(part), "{part} in {warnings}");
    }
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let folder = bank(12);
    folder.refuses(TABLES, &[], 2, &["labels.csv:2", "ambiguous", "--template"]);
    for (options, more, part) in [
        ("--exclude amonut", "--seed=0", "did you mean `amount`"),
        ("--max-atoms 0", "--seed=0", "from 1 to"),
        ("--holdout 1", "--seed=0", "between 0 and 1"),
        ("--time-limit nan", "--seed=0", "seconds"),
        ("--score", "z1 +", "the score ends"),
        ("--score", "z4", "no variable `z4`"),
        ("--query", "Loan(y)", "linked to an answer variable"),
        ("--query", "Lone(x)", "did you mean `Loan`"),
    ] {
        folder.refuses(&with_template(options), &[more], 2, &[part]);
    }
    for (labels, parts) in [
        ("id,bad\n1,1\n2,maybe\n", ["labels.csv:3", "`maybe`"]),
        ("id,bad\n1,1\n2,0\n1,0\n", ["labels.csv:4", "at labels.csv:2"]),
        ("id,bad\n1,1\n2,\n", ["labels.csv:3", "missing"]),
        ("id,bad\n1,1\n2,1\n", ["labels.csv", "no negative"]),
        ("id,bad\n98,1\n99,0\n", ["labels.csv:2", "names no individual"]),
    ] {
        folder.write("labels.csv", labels).refuses(&with_template(""), &[], 2, &parts);
    }
    folder.write("m.dl", "").refuses(TABLES, &[], 2, &["m.dl", "no rule"]);
    folder.write("p.toml", "ontology = [\"o.ofn\"]\n[classifier]\nradios = 1\n");
    folder.refuses("p.toml", &[], 2, &["p.toml:3", "radios"]);
}

#[test]
fn what_was_left_out_is_said_in_every_format_and_inconsistency_is_a_verdict() {
    let folder = Folder::new();
    let facts = "ClassAssertion(:A :a) ClassAssertion(:B :b)";
    folder
        .ontology(["A B", "r", ""], &format!("{facts} SubClassOf(:A ObjectAllValuesFrom(:r :B))"));
    folder.write("yes", "a").write("no", "b");
    let result = folder.explain(LISTS, &[]);
    assert_eq!((&result["query"], &result["complete"]), (&"A(x)".into(), &false.into()));
    assert_eq!(result["left_out"][0]["cause"], "ObjectAllValuesFrom");
    assert!(
        folder
            .run(&format!("explain classifier {LISTS}"), &[])
            .1
            .contains("1 × ObjectAllValuesFrom")
    );

    folder.ontology(
        ["A B", "", ""],
        &format!("{facts} DisjointClasses(:A :B) ClassAssertion(:B :a)"),
    );
    folder.refuses(LISTS, &[], 1, &["inconsistent", "t#a"]);
}

#[test]
fn a_witness_is_not_shared_between_individuals() {
    let folder = Folder::new();
    let axioms =
        "SubClassOf(:A ObjectSomeValuesFrom(:r :B)) ClassAssertion(:A :a) ClassAssertion(:A :b)
                  ObjectPropertyAssertion(:r :c :e) ObjectPropertyAssertion(:r :d :e)";
    folder.ontology(["A B", "r", ""], axioms).write("yes", "a a\nc d").write("no", "a b\na c");
    let result = folder.explain(LISTS, &[]);
    assert_eq!(result["query"], "r(x1, y), r(x2, y)");
    assert_eq!(counts(&result), [2, 0, 0, 2]);
}

#[test]
fn a_chain_reaches_through_witnesses() {
    let folder = Folder::new();
    let axioms =
        "SubClassOf(:A ObjectSomeValuesFrom(:r :B)) SubClassOf(:B ObjectSomeValuesFrom(:s :C))
                  SubObjectPropertyOf(ObjectPropertyChain(:r :s) :t)
                  ClassAssertion(:A :a) ObjectPropertyAssertion(:r :c :b) ClassAssertion(:B :b)";
    folder.ontology(["A B C", "r s t", ""], axioms).write("yes", "a\nc").write("no", "b");
    let tree = folder.explain(LISTS, &["--query", "t(x, y), C(y)"]);
    assert_eq!((counts(&tree), &tree["complete"]), ([2, 0, 0, 1], &true.into()));
    assert_eq!(folder.explain(LISTS, &["--query", "t(x, z), r(x, y), s(y, z)"])["complete"], false);
}

#[test]
fn a_recursive_mapping_is_confined_to_each_border() {
    let folder = Folder::new();
    folder.ontology(["", "above", ""], "").write("labels.csv", "who,label\na,yes\nd,no\n");
    folder.write("data/boss.csv", "who,boss\na,b\nb,c\nc,d\n").write(
        "m.dl",
        "up(x, y) :- boss(x, y). up(x, z) :- up(x, y), boss(y, z). above(y, x) :- up(x, y).",
    );
    let query = ["--query", "above(:d, x)"];
    let matches =
        |radius| folder.explain(&format!("{TABLES} --radius {radius}"), &query)["tp"].clone();
    assert_eq!([matches(1), matches(2)], [0, 1]);
    folder.refuses(&format!("{TABLES} --max-border-facts 0"), &query, 3, &["beyond a border"]);
}

#[test]
fn an_example_counts_even_if_nothing_is_asserted_of_it() {
    let folder = Folder::new();
    folder.ontology(["Mathematician Known", "", ""], "SubClassOf(owl:Thing :Known)");
    folder
        .write("data/takes.csv", "who,subject\na,Math\nb,Arts\n")
        .write("labels.csv", "who,label\na,1\nb,0\n");
    folder.write("m.dl", r#"Mathematician(x) :- takes(x, "Math")."#);
    for facts in ["100", "0"] {
        let options = format!("{TABLES} --max-border-facts {facts}");
        assert_eq!(counts(&folder.explain(&options, &[])), [1, 0, 0, 1]);
        assert_eq!(counts(&folder.explain(&options, &["--query", "Known(x)"])), [1, 1, 0, 0]);
    }
}
