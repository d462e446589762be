//! The evidence of a transfer study in plain sentences, each with how sure it is.

use itertools::Itertools;
use maud::{Html, html};

use super::page::{Tone, badge, count, counted, percent, signed};
use crate::report::transfer::words;
use crate::transfer::evidence::{Correlation, Evidence, Factor, Finding, Knowledge, Part};

/// How many narrators, and how many contexts, are described in full.
const MAX_DESCRIBED: usize = 50;

pub fn described(findings: &[Finding]) -> &[Finding] {
    &findings[..findings.len().min(MAX_DESCRIBED)]
}

/// Facts that hold together.
pub fn facts(phrases: &[String]) -> Html {
    html! { @for (at, phrase) in phrases.iter().enumerate() { @if at > 0 { " and " } q { (phrase) } } }
}

pub fn standing(correlation: &Correlation) -> Html {
    match correlation {
        Correlation { confirmed: false, .. } => badge(Tone::Neutral, "Unconfirmed"),
        Correlation { p_family: None, .. } => badge(Tone::Doubtful, "Passes the paper's test"),
        _ => badge(Tone::Sure, "Confirmed"),
    }
}

/// How strong a link is, and how often chance does as well.
fn sureness(correlation: &Correlation, evidence: &Evidence) -> String {
    let &Correlation { gamma, p, p_family, .. } = correlation;
    let strength = match gamma.abs() {
        weak if weak < evidence.settings.epsilon => "too weak to count",
        ..0.3 => "weak",
        ..0.5 => "moderate",
        _ => "strong",
    };
    let chance = match p_family {
        Some(p) => {
            format!("something of this kind looks as strong in {} of the shuffles", percent(p))
        }
        None => format!(
            "it looks as strong in {} of the shuffles, which does not allow for how much was tried",
            percent(p)
        ),
    };
    format!(
        "The link is {strength} ({}). When the domains are shuffled, {chance}.",
        signed(gamma, 2)
    )
}

fn factor(found: &Factor, evidence: &Evidence) -> Html {
    let Factor { name, part, correlation, .. } = found;
    html! {
        article.finding {
            h4 {
                (standing(correlation))
                "Transfer works " (words::better(correlation)) " as " (words::factor(*name, *part)) " grows."
            }
            p {
                (sureness(correlation, evidence)) " " (words::factor_reading(found))
                @if found.tracks_size { " " (words::SIZE_WARNING) }
            }
        }
    }
}

fn finding(found: &Finding, evidence: &Evidence, knowledge: &Knowledge, proved: &[&str]) -> Html {
    let Finding { correlation, phrases, fti_shared, fti_unshared, domains, .. } = found;
    let phrase_of = |text: &String| {
        let known = knowledge.entailments.iter().find(|entailment| entailment.text == *text);
        known.map_or(text, |entailment| &entailment.phrase).clone()
    };
    let failed =
        found.keys.iter().filter(|check| !check.passed).map(|check| &check.key).join(" or ");
    let alike = found.alike.iter().take(8).map(phrase_of).collect_vec();
    html! {
        article.finding {
            h4 {
                @if correlation.confirmed {
                    (standing(correlation))
                    "Transfer works " (words::better(correlation)) " when source and target share " (facts(phrases)) "."
                } @else if !failed.is_empty() {
                    (badge(Tone::Doubtful, "Reason unconfirmed"))
                    "The domains where " (facts(phrases)) " differ from the rest: transfer among them works "
                    (words::better(correlation)) "."
                } @else {
                    (standing(correlation)) "Sharing " (facts(phrases))
                }
            }
            p {
                "From one of the " (counted(domains.len(), "domain")) " like this, the gain is " (signed(*fti_shared, 4))
                " if the target is like this too, and " (signed(*fti_unshared, 4)) " if not. "
                (sureness(correlation, evidence))
                @if correlation.confirmed { " " (words::sharing_reading(found)) }
                @if !failed.is_empty() { " But other facts about " (failed) " could explain it as well." }
                @if let Some(part) = &found.carried_by { " It is no stronger than " q { (phrase_of(part)) } " alone." }
                @if found.tracks_size { " " (words::SIZE_WARNING) }
            }
            details {
                summary { "Where it holds, and the figures" }
                dl {
                    dt { "Domains" } dd { (domains.join(", ")) }
                    @if !alike.is_empty() {
                        dt { "Cannot be told apart from" }
                        dd {
                            @for (at, phrase) in alike.iter().enumerate() { @if at > 0 { ", " } q { (phrase) } }
                            @if found.alike.len() > alike.len() { " and " (count(found.alike.len() - alike.len())) " more" }
                        }
                    }
                    dt { "As logic" }
                    dd {
                        @for text in &found.entailments {
                            code { (text) } " "
                            @if let Some(at) = proved.iter().position(|known| known == text) {
                                a href={ "#why" (at) } { "why it holds" } " "
                            }
                        }
                    }
                    dt { "Statistics" } dd { (words::numbers(correlation).trim_matches(['(', ')'])) }
                }
            }
        }
    }
}

/// How many pieces of evidence were tested, and how many of them are confirmed.
pub fn totals(evidence: &Evidence) -> [usize; 2] {
    let factors = || evidence.factors.iter().chain(&evidence.factors_by_part);
    let counts = [evidence.narrator_count, evidence.context_count];
    [
        factors().count() + counts.iter().map(|count| count.tested).sum::<usize>(),
        factors().filter(|one| one.correlation.confirmed).count()
            + counts.iter().map(|count| count.confirmed).sum::<usize>(),
    ]
}

/// The confirmed evidence, and then the strongest of the rest. `proved` are the entailments that
/// the page has proofs of, in order.
pub fn all(evidence: &Evidence, knowledge: &Knowledge, proved: &[&str]) -> Html {
    let factors = evidence.factors.iter().chain(&evidence.factors_by_part);
    let factors = factors.filter(|one| one.correlation.confirmed).collect_vec();
    // The charts show what a part of the knowledge repeats of the whole.
    let is_echo = |one: &Factor| {
        let whole = |other: &&Factor| other.part == Part::Both && other.name == one.name;
        one.part != Part::Both && factors.iter().any(whole)
    };
    let listed = described(&evidence.narrators).iter().chain(described(&evidence.contexts));
    let (confirmed, rest): (Vec<_>, Vec<_>) = listed.partition(|one| one.correlation.confirmed);
    let (lesser, confirmed): (Vec<_>, Vec<_>) =
        confirmed.iter().partition(|one| one.carried_by.is_some());
    let (groups, rest): (Vec<_>, Vec<_>) = rest.iter().partition(|one| !one.keys.is_empty());
    let cards = |all: &[&Finding]| html! { @for one in all { (finding(one, evidence, knowledge, proved)) } };
    let (shown, [_, all_confirmed]) =
        (factors.len() + confirmed.len() + lesser.len(), totals(evidence));
    html! {
        @if shown > 0 {
            h3 { @if shown < all_confirmed { "The strongest findings" } @else { "The findings" } }
            (cards(&confirmed))
            @for one in factors.iter().filter(|one| !is_echo(one)) { (factor(one, evidence)) }
        }
        @if !lesser.is_empty() {
            details { summary { "Combinations that add nothing to one of their facts (" (lesser.len()) ")" } (cards(&lesser)) }
        }
        @if !groups.is_empty() {
            h3 { "Groups that differ, for reasons that are unconfirmed" }
            (cards(&groups))
        }
        @if !rest.is_empty() {
            details {
                summary { "The strongest of what is unconfirmed (" (rest.len()) "). These may well be chance" }
                (cards(&rest))
            }
        }
    }
}
