//! A classifier explanation, as text and JSON.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::classifier::search::Stop;
use crate::classifier::{Cited, Explanation, Fit, Why};

/// How many wrong examples of each kind the text names.
const NAMED_EXAMPLES: usize = 5;

fn counts(fit: &Fit) -> Value {
    json!({
        "tp": fit.tp,
        "fp": fit.fp,
        "fn": fit.false_negatives(),
        "tn": fit.true_negatives(),
        "atoms": fit.atoms,
        "disjuncts": fit.disjuncts,
        "accuracy": fit.accuracy(),
        "balanced_accuracy": fit.balanced_accuracy(),
        "f1": fit.f1(),
    })
}

pub(super) fn with(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

/// The query and how well it does.
pub(super) fn headline(explanation: &Explanation) -> Value {
    let search = explanation.search.as_ref();
    with(
        counts(&explanation.fit),
        json!({
            "query": explanation.query,
            "sentence": explanation.sentence,
            "score": explanation.score,
            "optimal": search.is_some_and(|search| search.stop == Stop::Proved),
            "held_out": explanation.held_out.as_ref().map(counts),
            "warnings": explanation.warnings,
        }),
    )
}

/// One line of JSON. Only `trace` adds anything that depends on the clock.
pub fn json(explanation: &Explanation, trace: bool) -> String {
    let search = explanation.search.as_ref();
    let trade_off = search.iter().flat_map(|search| &search.trade_off);
    let mut result = with(
        headline(explanation),
        json!({
            "rule": explanation.rule,
            "sparql": explanation.sparql,
            "stopped": search.map(|search| search.stop),
            "nodes": search.map_or(0, |search| search.nodes),
            "trade_off": trade_off.map(|(query, fit)| with(counts(fit), json!({ "query": query }))).collect_vec(),
            "false_positives": explanation.false_positives,
            "false_negatives": explanation.false_negatives,
            "why": explanation.why,
            "borders_copied": explanation.borders_copied,
            "complete": explanation.complete,
            "left_out": explanation.left_out,
        }),
    );
    if let Some(search) = search.filter(|_| trace) {
        let steps = search.improvements.iter();
        let steps = steps
            .map(|step| with(counts(&step.fit), json!({ "seconds": step.after.as_secs_f64() })));
        result = with(
            result,
            json!({
                "ontology_read": search.read.as_secs_f64(),
                "search_began": search.began.as_secs_f64(),
                "trace": steps.collect_vec(),
            }),
        );
    }
    format!("{result}\n")
}

pub fn text(explanation: &Explanation) -> String {
    let Explanation { query, sentence, score, fit, search, .. } = explanation;
    let mut summary = vec![format!("Score {score:.3}. It {}", fidelity(fit))];
    summary
        .extend(explanation.held_out.iter().map(|fit| format!("Held out, it {}", fidelity(fit))));
    summary.extend(search.iter().map(|search| verdict(search.stop).to_owned()));
    let mut paragraphs = vec![query.clone(), sentence.clone(), summary.join("\n")];

    if let Some(search) = search.as_ref().filter(|search| search.trade_off.len() > 1) {
        let line = |(query, fit): &(String, Fit)| {
            format!("{:>5}  {:>8.3}  {query}", fit.atoms, fit.balanced_accuracy())
        };
        let lines = search.trade_off.iter().map(line).join("\n");
        paragraphs.push(format!(
            "Size against fidelity (balanced accuracy):\natoms  fidelity  query\n{lines}"
        ));
    }
    let wrong = [
        ("Wrongly matched", &explanation.false_positives),
        ("Missed", &explanation.false_negatives),
    ];
    paragraphs
        .push(wrong.into_iter().flat_map(|(title, examples)| listed(title, examples)).join("\n"));
    paragraphs.extend(explanation.why.iter().map(why));
    paragraphs.push(format!("As a rule:\n{}", indented(&explanation.rule)));
    paragraphs.push(format!("As SPARQL:\n{}", indented(&explanation.sparql)));
    paragraphs
        .push(explanation.warnings.iter().map(|warning| format!("Warning: {warning}")).join("\n"));
    paragraphs.extend(super::qualified::caveat(explanation.complete, &explanation.left_out));
    paragraphs.iter().filter(|paragraph| !paragraph.is_empty()).join("\n\n") + "\n"
}

/// How many examples there are, and the first few.
pub(super) fn listed(title: &str, examples: &[String]) -> Option<String> {
    let short = |tuple: &String| tuple.split(' ').map(crate::owl::local_name).join(" ");
    let more = if examples.len() > NAMED_EXAMPLES { ", …" } else { "" };
    let named = examples.iter().take(NAMED_EXAMPLES).map(short).join(", ");
    let named = percent_encoding::percent_decode_str(&named).decode_utf8_lossy();
    let named = named.replace(char::is_control, " ");
    (!examples.is_empty()).then(|| format!("{title} ({}): {named}{more}", examples.len()))
}

/// What was found before any search.
pub fn check(checked: &Explanation, as_json: bool) -> String {
    let Explanation { fit: Fit { positives, negatives, .. }, left_out, warnings, .. } = checked;
    let complete = left_out.is_empty();
    if as_json {
        let consistent = complete.then_some(true);
        let found = json!({ "consistent": consistent, "complete": complete, "left_out": left_out });
        let labels =
            json!({ "positives": positives, "negatives": negatives, "warnings": warnings });
        return format!("{}\n", with(found, labels));
    }
    let verdict = if complete { "Consistent" } else { "Consistency is unknown" };
    let warnings: String = warnings.iter().map(|warning| format!("Warning: {warning}\n")).collect();
    format!(
        "{verdict}. {positives} positive and {negatives} negative examples.\n{warnings}{left_out}\n"
    )
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).join("\n")
}

pub(super) fn fidelity(fit: &Fit) -> String {
    let Fit { tp, positives, fp, negatives, .. } = fit;
    let (balanced, f1) = (fit.balanced_accuracy(), fit.f1());
    format!(
        "matches {tp} of {positives} positive and {fp} of {negatives} negative examples \
         (balanced accuracy {balanced:.3}, F1 {f1:.3})."
    )
}

pub(super) fn verdict(stop: Stop) -> &'static str {
    match stop {
        Stop::Proved => "Optimal: no query within the bounds scores higher.",
        Stop::TimeLimit => "The best found within the time limit; not proved optimal.",
        Stop::NodeLimit => "The best found within the node limit; not proved optimal.",
        Stop::DefaultEffort => {
            "The best found so far; not proved optimal. `--time-limit` searches longer."
        }
        Stop::Memory => "The best found; there are too many queries to prove it optimal.",
        Stop::SampledConstants => {
            "The best found; not proved optimal, as not every constant was tried."
        }
        Stop::CostlyCycles => {
            "The best found; not proved optimal, as some cyclic queries were too costly."
        }
        Stop::OutOfReach => "The best of the queries that provably stay within the borders.",
    }
}

fn why(why: &Why) -> String {
    let Some(matched) = &why.matched else {
        return format!("The query does not match {}.", why.example);
    };
    let cite = |kind: &str, Cited { text, place }: &Cited| {
        let place = place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
        format!("\n  {kind:<5} {text}{place}")
    };
    let rows = why.rows.iter().map(|row| cite("row", row));
    let cited: String = rows.chain(why.axioms.iter().map(|axiom| cite("axiom", axiom))).collect();
    format!("{} matches as {matched}, by:{cited}", why.example)
}
