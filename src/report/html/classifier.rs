//! The page of a classifier explanation.

use itertools::Itertools;
use maud::{Html, html};

use super::chart::{self, Line};
use super::page::{
    self, Tone, badge, capitalised, count, counted, page, percent, section, table, tiles,
};
use crate::classifier::search::Stop;
use crate::classifier::{Cited, Exception, Explanation, Fit, SearchSummary, Why};
use crate::report::classifier::verdict;

/// The page for an explanation. It shows the exceptions' rows if the study asked for them.
pub fn classifier(explanation: &Explanation) -> String {
    let Explanation { fit, held_out, search, why, .. } = explanation;
    let examples = held_out.iter().chain([fit]).map(|fit| fit.positives + fit.negatives).sum();
    let examples = counted(examples, "answer");
    let curve = search.as_ref().filter(|search| search.trade_off.len() > 1);
    page(
        "Why does the classifier say yes?",
        &format!(
            "One short description, in the words of your ontology, of {examples} that the classifier gave."
        ),
        [
            section("findings", "In short", in_short(explanation)),
            section("agreement", "Where the two agree", agreement(explanation)),
            curve.and_then(|search| section("curve", "Shorter descriptions", trade_off(search))),
            section("exceptions", "The exceptions", exceptions(explanation)),
            (!why.is_empty())
                .then(|| section("why", "Why an example fits", matches(why)))
                .flatten(),
            section("query", "The query", forms(explanation)),
            section("left-out", "What was left out", left_out(explanation)),
        ],
    )
}

/// The alternatives of a sentence such as `Yes when A; or when B.`
fn alternatives(sentence: &str) -> Vec<&str> {
    let sentence = sentence.strip_prefix("Yes when ").unwrap_or(sentence);
    sentence.strip_suffix('.').unwrap_or(sentence).split("; or when ").collect()
}

fn in_short(explanation: &Explanation) -> Html {
    let Explanation { sentence, fit, held_out, search, warnings, .. } = explanation;
    let judged = held_out.as_ref().unwrap_or(fit);
    let (tone, quality) = match judged.balanced_accuracy() {
        1.0.. => (Tone::Sure, "Fits every answer"),
        0.9.. => (Tone::Sure, "Fits closely"),
        0.7.. => (Tone::Doubtful, "Fits in part"),
        _ => (Tone::Doubtful, "Fits poorly"),
    };
    let of = |part, whole, what: &str| {
        (percent(part as f64 / usize::max(whole, 1) as f64), format!("of {} {what}", count(whole)))
    };
    let mut figures = vec![
        of(fit.tp, fit.positives, "yes answers fit the description"),
        of(fit.true_negatives(), fit.negatives, "no answers rightly do not"),
        (
            percent(fit.balanced_accuracy()),
            "is its fidelity, the mean of the two: 50% is guessing".into(),
        ),
    ];
    figures.extend(held_out.iter().map(|fit| {
        (
            percent(fit.balanced_accuracy()),
            format!(
                "on {} kept from the search",
                counted(fit.positives + fit.negatives, "example")
            ),
        )
    }));
    html! {
        article.finding.answer {
            p { "The classifier " @if fit.balanced_accuracy() < 1.0 { "tends to say" } @else { "says" } " yes to an example " i { "x" } " when" }
            @for (at, alternative) in alternatives(sentence).into_iter().enumerate() {
                @if at > 0 { p { "or when" } }
                p.lead { b { (alternative) } }
            }
        }
        (tiles(figures))
        h3 { "How sure is this?" }
        ul.plain {
            li {
                (badge(tone, quality))
                "The description and the classifier disagree on " (count(judged.fp + judged.false_negatives())) " of "
                (counted(judged.positives + judged.negatives, "example")) @if held_out.is_some() { " that the search never saw" } "."
            }
            @if let Some(SearchSummary { stop, .. }) = search {
                li {
                    @if *stop == Stop::Proved { (badge(Tone::Sure, "The best")) } @else { (badge(Tone::Doubtful, "May not be the best")) }
                    @for (at, part) in verdict(*stop).split('`').enumerate() {
                        @if at % 2 == 1 { code { (part) } } @else { (part) }
                    }
                }
                @if held_out.is_none() {
                    li {
                        (badge(Tone::Doubtful, "Not checked on new examples"))
                        "It was chosen to fit these examples, and may fit others less well. " code { "--holdout 0.25" } " measures that."
                    }
                }
            }
        }
        p.note { "This describes what the classifier answers. It does not show how it decides, or that it is right." }
        @for warning in warnings { p.warning { (capitalised(warning)) } }
        @if !explanation.complete { p.warning { "Something " a href="#left-out" { "was left out" } ", so more examples may fit than are counted." } }
    }
}

fn confusion(title: &str, fit: &Fit) -> Html {
    let cell = |number: usize, agrees: bool| html! { td.agree[agrees].disagree[!agrees && number > 0] { (count(number)) } };
    html! {
        table.confusion {
            caption { (title) }
            tr { td {} th scope="col" { "Fits the description" } th scope="col" { "Does not fit" } }
            tr { th scope="row" { "The classifier says yes" } (cell(fit.tp, true)) (cell(fit.false_negatives(), false)) }
            tr { th scope="row" { "The classifier says no" } (cell(fit.fp, false)) (cell(fit.true_negatives(), true)) }
        }
    }
}

fn agreement(Explanation { fit, held_out, .. }: &Explanation) -> Html {
    html! {
        div.columns {
            (confusion(if held_out.is_some() { "The examples that the search saw" } else { "All the examples" }, fit))
            @if let Some(fit) = held_out { (confusion("The examples kept from it", fit)) }
        }
    }
}

fn trade_off(SearchSummary { trade_off, sentences, .. }: &SearchSummary) -> Html {
    let fits = || trade_off.iter().map(|(_, fit)| fit);
    let (least, most) = fits().map(|fit| fit.atoms).minmax().into_option().unwrap_or_default();
    let points = fits().map(|fit| (fit.atoms - least, fit.balanced_accuracy())).collect();
    let columns = (least..=most).map(count).collect_vec();
    let line = Line { name: "Fidelity".to_owned(), points };
    html! {
        p { "A longer description can follow the classifier more closely. This is the best that was seen of each size." }
        div.columns {
            div { (chart::lines(&[line], &columns, ["Conditions", "Fidelity"], 0.5, percent)) }
            (table(&["Size", "Fidelity", "Yes when"], html! {
                @for (fit, sentence) in fits().zip(sentences) {
                    tr { td.number { (fit.atoms) } td.number { (percent(fit.balanced_accuracy())) } td { (alternatives(sentence).join("; or ")) } }
                }
            }))
        }
    }
}

fn rows(Exception { name, rows, row_count, .. }: &Exception, is_open: bool) -> Html {
    let tables = rows.chunk_by(|a, b| a.table == b.table && a.cells.len() == b.cells.len());
    html! {
        details.proof open[is_open] {
            summary { (name) }
            @for rows in tables {
                @let columns = rows[0].cells.iter().map(|(column, _)| &**column);
                (table(&[&*rows[0].table].into_iter().chain(columns).collect_vec(), html! {
                    @for row in rows {
                        tr { td.source { (row.place.as_deref().unwrap_or_default()) } @for (_, cell) in &row.cells { td { (cell) } } }
                    }
                }))
            }
            @if rows.is_empty() { p { "No row mentions it." } }
            @if *row_count > rows.len() { p { "And " (counted(row_count - rows.len(), "more row")) "." } }
        }
    }
}

fn exceptions(explanation: &Explanation) -> Html {
    let kinds = [
        (false, "The classifier says no, though they fit", explanation.false_positives.len()),
        (
            true,
            "The classifier says yes, though they do not fit",
            explanation.false_negatives.len(),
        ),
    ];
    html! {
        @if kinds.iter().all(|(.., all)| *all == 0) { p { "There are none." } }
        @else { p { "Here the classifier goes by something else. Each is shown with the rows that mention it." } }
        @for (is_positive, title, all) in kinds.into_iter().filter(|(.., all)| *all > 0) {
            @let shown = explanation.exceptions.iter().filter(|one| one.is_positive == is_positive).collect_vec();
            h3 { (title) small { (counted(all, "example")) } }
            div.long { @for (at, one) in shown.iter().enumerate() { (rows(one, at == 0)) } }
            @if all > shown.len() { p.note { (count(shown.len())) " are shown. " code { "--json" } " names them all." } }
        }
    }
}

fn matches(all: &[Why]) -> Html {
    html! {
        @for Why { example, matched, rows, axioms } in all {
            h3 { (example) }
            @if let Some(matched) = matched {
                p { "It fits as " code { (matched) } "." }
                (table(&["Because", "According to"], html! {
                    @for Cited { text, place } in rows.iter().chain(axioms) {
                        tr { td { code { (text) } } td.source { (place.as_deref().unwrap_or_default()) } }
                    }
                }))
            } @else { p { "It does not fit the description." } }
        }
    }
}

fn forms(Explanation { query, rule, sparql, score, .. }: &Explanation) -> Html {
    html! {
        pre { (query) }
        p.note { "Its score, which weighs fit against length, is " (format!("{score:.3}")) "." }
        details { summary { "As a rule" } pre { (rule) } }
        details { summary { "As SPARQL" } pre { (sparql) } }
    }
}

fn left_out(Explanation { left_out, complete, search, .. }: &Explanation) -> Html {
    html! {
        ul {
            (page::left_out(left_out))
            @if left_out.is_empty() && let Some(caveat) = crate::report::qualified::caveat(*complete, left_out) { li { (caveat) } }
            @if search.is_some() {
                li { "Only what the ontology and the mapping can say was tried, and only from the rows near each example." }
            }
        }
    }
}
