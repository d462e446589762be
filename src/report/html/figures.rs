//! Charts of the three kinds of evidence, after the transfer paper's Figures 3 to 5.

use std::collections::HashSet;

use itertools::Itertools;
use maud::{Html, html};

use super::chart::{self, Bar, Line};
use super::findings::facts;
use super::page::{capitalised, count, counted, signed};
use crate::report::transfer::words;
use crate::transfer::evidence::{
    Evidence, Factor, Finding, Kind, Knowledge, Origin, Spread, TOP_PERCENTAGES,
};

/// How many narrators or contexts a chart has a bar for.
const MAX_BARS: usize = 12;

pub fn all(evidence: &Evidence, knowledge: &Knowledge) -> Html {
    let (narrators, contexts): (Vec<_>, Vec<_>) =
        evidence.spread.iter().partition(|one| one.size == 1);
    html! {
        p {
            "A bar shows how closely something goes with the gain, from −1 to +1. Solid bars are confirmed, and pale "
            "ones are not. Inside the grey band, a link is too weak to count."
        }
        figure #factors {
            h3 { "Overall likeness of source and target" small { "general factors" } }
            (factors(evidence))
        }
        figure #narrators {
            h3 { "Single facts" small { "particular narrators" } }
            @if let [spread] = narrators[..] {
                (examples(&evidence.narrators, evidence))
                div.columns {
                    div {
                        h4 { "Of " (counted(spread.tested, "distinct fact")) }
                        (chart::shares(&[
                            share("confirmed: better", spread.confirmed[0], spread.tested, true),
                            share("confirmed: worse", spread.confirmed[1], spread.tested, true),
                            share("pass the paper's laxer test", spread.valid_in_paper, spread.tested, false),
                        ]))
                    }
                    (origins(evidence, knowledge))
                }
            } @else { p { "No fact holds in some domains but not in all, so there is none to test." } }
        }
        @if !contexts.is_empty() {
            figure #contexts {
                h3 { "Combinations of facts" small { "core contexts" } }
                (examples(&evidence.contexts, evidence))
                (by_size(&contexts))
            }
        }
    }
}

fn share(label: &str, part: usize, whole: usize, is_solid: bool) -> Bar {
    let value = part as f64 / whole.max(1) as f64;
    Bar { label: html! { (count(part)) " " (label) }, value, is_solid }
}

fn factors(evidence: &Evidence) -> Html {
    let bar = |Factor { name, part, correlation, .. }: &Factor| Bar {
        label: html! { (capitalised(&words::factor(*name, *part))) },
        value: correlation.gamma,
        is_solid: correlation.confirmed,
    };
    let all = evidence.factors.iter().chain(&evidence.factors_by_part);
    match &all.sorted_by_key(|one| (one.name, one.part)).map(bar).collect_vec()[..] {
        [] => html! { p { "Nothing varies enough to be tested." } },
        bars => chart::correlations(bars, evidence.settings.epsilon),
    }
}

fn examples(listed: &[Finding], evidence: &Evidence) -> Html {
    let bar = |Finding { phrases, correlation, .. }: &Finding| Bar {
        label: facts(phrases),
        value: correlation.gamma,
        is_solid: correlation.confirmed,
    };
    let bars = listed.iter().take(MAX_BARS).map(bar).sorted_by(|a, b| b.value.total_cmp(&a.value));
    chart::correlations(bars.as_slice(), evidence.settings.epsilon)
}

/// Where the confirmed facts come from or, if there are none, all that tell domains apart.
fn origins(evidence: &Evidence, knowledge: &Knowledge) -> Html {
    let confirmed = evidence.claims.iter().filter_map(|claim| match &claim.kind {
        Kind::Narrator { entailments } if claim.correlation.confirmed => entailments.first(),
        _ => None,
    });
    let confirmed: HashSet<_> = confirmed.collect();
    let chosen = knowledge.entailments.iter().filter(|one| match confirmed.is_empty() {
        true => (2..knowledge.domains.len()).contains(&one.domains.len()),
        false => confirmed.contains(&one.text),
    });
    let origins = chosen.filter_map(|one| one.origin).collect_vec();
    let kinds = [
        (Origin::Asserted, "Stated in the data"),
        (Origin::Inferred, "Inferred by the ontology"),
        (Origin::Imported, "Imported, or inferred from imports"),
    ];
    let bars = kinds.map(|(origin, label)| {
        let count = origins.iter().filter(|&&other| other == origin).count();
        Bar { label: html! { (label) }, ..share(label, count, origins.len(), true) }
    });
    html! {
        @if !origins.is_empty() {
            div {
                h4 { "Where the " @if confirmed.is_empty() { "tested" } @else { "confirmed" } " facts come from" }
                (chart::shares(&bars))
            }
        }
    }
}

fn by_size(spreads: &[&Spread]) -> Html {
    let columns = TOP_PERCENTAGES.map(|percentage| format!("{percentage}%"));
    let chart = |title, means: fn(&Spread) -> &Vec<f64>| {
        let line = |spread: &&Spread| Line {
            name: counted(spread.size, "fact"),
            points: means(spread).iter().copied().enumerate().collect(),
        };
        let lines = spreads.iter().map(line).collect_vec();
        chart::lines(&lines, &columns, ["Share of the combinations", title], 0.0, |y| signed(y, 2))
    };
    let bars =
        spreads.iter().flat_map(|Spread { size, tested, confirmed, valid_in_paper, .. }| {
            let all = format!("of {} with {size} facts", count(*tested));
            [
                share(&format!("{all} confirmed"), confirmed.iter().sum(), *tested, true),
                share(&format!("{all} pass the paper's test"), *valid_in_paper, *tested, false),
            ]
        });
    html! {
        div.columns {
            div { (chart("Mean link of the highest", |spread| &spread.highest)) }
            div { (chart("Mean link of the lowest", |spread| &spread.lowest)) }
        }
        p.note { "Among many combinations some look strong by chance alone, so the height of a line confirms nothing." }
        h4 { "How many hold up" }
        (chart::shares(&bars.collect_vec()))
    }
}
