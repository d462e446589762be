//! What only a project's page has: proofs, import decisions, and the samples left out.

use itertools::Itertools;
use maud::{Html, html};

use super::page::{self, Tone, badge, capitalised, count, counted, table};
use crate::project::transfer::{Grounds, Premise, Summary};
use crate::transfer::import::{Candidate, Decision, Outcome};

/// How many decisions of one knowledge base are listed, those that need attention first.
const MAX_DECISIONS: usize = 500;

pub fn proofs(all: &[Grounds]) -> Html {
    html! {
        p { "Each fact is traced here in one sample, with just what it rests on." }
        @for (at, Grounds { phrase, domain, support: [having, samples], premises, steps, .. }) in all.iter().enumerate() {
            details.proof open[at == 0] {
                summary { "Why " q { (phrase) } " in " (domain) }
                div id={ "why" (at) } {
                    p { "It holds in " (count(*having)) " of that domain's " (counted(*samples, "sample")) "." }
                    @if premises.is_empty() {
                        p { "Its proof needs facts about something that the sample does not lead to, and is not shown." }
                    } @else {
                        (table(&["Because", "According to"], html! {
                            @for Premise { sentence, source } in premises { tr { td { (sentence) } td.source { (source) } } }
                        }))
                        p { "So " @for step in steps { (step) "; so " } b { (phrase) } "." }
                    }
                }
            }
        }
    }
}

pub fn imports(summary: &Summary, name: impl Fn(&str) -> String) -> Html {
    let entity = |iri: &str| html! { span title=(iri) { (name(iri)) } };
    let row = |decision: &Decision| {
        let open = decision.candidates.iter().filter(|one| one.rejection.is_none());
        html! {
            tr {
                td { (entity(&decision.individual)) }
                td {
                    @match (&decision.entity, decision.outcome) {
                        (Some(matched), _) => { (badge(Tone::Sure, "Matched")) (entity(matched)) }
                        (None, Outcome::Tied) => {
                            (badge(Tone::Doubtful, "Tied")) "Nothing was imported. It could be "
                            @for (at, one) in open.take(2).enumerate() { @if at > 0 { " or " } (entity(&one.entity)) }
                        }
                        (None, _) => { (badge(Tone::Neutral, "No match")) }
                    }
                    @if decision.pinned { " (set in the project file)" }
                }
                td {
                    @for Candidate { entity: iri, rejection, .. } in &decision.candidates {
                        @if let Some(rejection) = rejection {
                            div { (entity(iri)) ": " span title=(rejection.facts.join(" and ")) { (rejection.reason) } }
                            @if !rejection.proof.is_empty() { ul { @for line in &rejection.proof { li { (line) } } } }
                        }
                    }
                }
            }
        }
    };
    let is_plain = |decision: &&Decision| {
        decision.outcome == Outcome::Matched
            && decision.candidates.iter().all(|c| c.rejection.is_none())
    };
    let list = |decisions: &[&Decision]| {
        html! {
            (table(&["Looked up", "Decision", "Candidates that were rejected"], html! {
                @for decision in decisions.iter().take(MAX_DECISIONS) { (row(decision)) }
            }))
            @if decisions.len() > MAX_DECISIONS { p { "And " (count(decisions.len() - MAX_DECISIONS)) " more." } }
        }
    };
    html! {
        @for (base, decisions) in &summary.imports {
            @let (plain, notable): (Vec<_>, Vec<_>) = decisions.iter().partition(is_plain);
            @let matched = decisions.iter().filter(|one| one.outcome == Outcome::Matched).count();
            p {
                "The knowledge base " b { (base) } " has a match for " (count(matched)) " of the "
                (counted(decisions.len(), "thing")) " looked up. A candidate that contradicts what is known is rejected."
            }
            @if !notable.is_empty() {
                details open[notable.len() <= 12] {
                    summary { "Worth a look: rejections, ties and misses (" (count(notable.len())) ")" } (list(&notable))
                }
            }
            @if !plain.is_empty() { details { summary { "Plain matches (" (count(plain.len())) ")" } (list(&plain)) } }
        }
    }
}

/// Items of the list of what was left out.
pub fn left_out(summary: &Summary) -> Html {
    let unknown: usize = summary.domains.iter().map(|domain| domain.unknown).sum();
    let dropped = summary.dropped.iter().map(|one| format!("{} ({})", one.name, one.reason));
    html! {
        (page::left_out(&summary.left_out))
        @if unknown > 0 { li { (capitalised(&counted(unknown, "sample"))) " had no known outcome." } }
        @if !summary.dropped.is_empty() {
            li { (counted(summary.dropped.len(), "domain")) " had too few cases to learn from or to test on: " (dropped.format("; ").to_string()) "." }
        }
    }
}
