//! Rules that fire within each sample.

use surnia::source::MappingOptions;

use crate::support::{School, assert_says};

const EXAMS: &str = "id,who,day,mark\n1,Ann,1,5\n2,Ann,2,7\n3,Ann,3,NA\n4,Bo,3,2\n";

const SAMPLE: &str = "
    .decl sample(id: any, who: any, now: any)
    sample(i, w, t) :- exam(i, w, t, _).
    Student(w) :- exam(who: w).";

/// The assertions of the base, and those of the samples.
fn run(rules: &str) -> surnia::Result<(Vec<String>, Vec<String>)> {
    let school = School::new(&[("exam", EXAMS)]);
    let options = MappingOptions { sample: Some("sample".into()), all_columns: false };
    let (mapping, tables) = school.load(rules, &options)?;
    let mut base = school.run(&mapping.program, &tables.facts);
    let samples = mapping.samples.unwrap();
    assert_eq!(samples.columns, ["id", "who", "now"]);
    let each = school.run(&samples.program, &base);
    samples.program.inputs.iter().for_each(|input| drop(base.remove(&input.text)));
    Ok((school.show(&base), school.show(&each)))
}

#[test]
fn a_rule_that_reads_the_sample_fires_in_its_world() {
    let (base, each) =
        run(&format!("{SAMPLE} mark(:e, m) :- sample(id: i), exam(i, _, _, m).")).unwrap();
    assert_eq!(base, [":Ann :Student", ":Bo :Student"]);
    assert_eq!(each, ["1 :e :mark 5", "2 :e :mark 7", "4 :e :mark 2"]);
}

#[test]
fn helpers_negation_and_aggregates_stay_within_one_sample() {
    let rules = "
        earlier(m) :- sample(who: w, now: t), exam(_, w, d, m), d < t.
        Idle(:e) :- !earlier(_).
        courses(:e, n) :- earlier(_), n = sum m : { earlier(m) }.";
    let (_, each) = run(&format!("{SAMPLE}{rules}")).unwrap();
    assert_eq!(each, ["1 :e :Idle", "2 :e :courses 5", "3 :e :courses 12", "4 :e :Idle"]);
}

#[test]
fn latest_ranks_the_rows_before_each_sample() {
    let rules = "mark(<:last{k}>, m) :-
        sample(who: w, now: t), k = latest 2 by (d, i) : { exam(i, w, d, m), d < t }.";
    let (_, each) = run(&format!("{SAMPLE}{rules}")).unwrap();
    assert_eq!(each, ["2 :last1 :mark 5", "3 :last1 :mark 7", "3 :last2 :mark 5"]);
}

#[test]
fn the_sample_relation_is_declared_and_not_recursive() {
    let fault = |rules: &str| run(rules).unwrap_err().to_string();
    assert_says(&fault("sample(i) :- exam(id: i)."), &["`.decl sample("]);
    assert_says(&fault(&format!("{SAMPLE} sample(i, w, 0) :- sample(i, w, _).")), &["itself"]);
}
