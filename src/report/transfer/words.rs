//! The sentences for each piece of evidence, and their layout.

use std::fmt::{self, Formatter};

use itertools::Itertools;

use crate::transfer::evidence::{
    Correlation, Factor, Finding, KeyCheck, Origin, Part, Rate, Reading, Settings, Test,
};
use crate::transfer::learning::Summary;

const WIDTH: usize = 100;

/// How many of a long list are named.
const NAMED: usize = 4;

pub const SIZE_WARNING: &str = "It may only reflect how much data the domains have.";

pub fn paragraph(f: &mut Formatter, text: impl AsRef<str>) -> fmt::Result {
    wrap(f, text.as_ref(), "  ", "  ")
}

/// Each line of `text` after the first starts a new, indented line.
pub fn bullet(f: &mut Formatter, text: impl AsRef<str>) -> fmt::Result {
    let leads = std::iter::once("  - ").chain(std::iter::repeat("    "));
    text.as_ref().lines().zip(leads).try_for_each(|(line, lead)| wrap(f, line, lead, "    "))
}

fn wrap(f: &mut Formatter, text: &str, first: &str, rest: &str) -> fmt::Result {
    let (mut gap, mut column) = (first, 0);
    // Splitting at control characters too keeps users' text from steering the terminal.
    for word in text.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty()) {
        let len = word.chars().count();
        if column > 0 && column + 1 + len > WIDTH {
            writeln!(f)?;
            (gap, column) = (rest, 0);
        }
        write!(f, "{gap}{word}")?;
        (gap, column) = (" ", column + gap.len() + len);
    }
    writeln!(f)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn some_of(items: &[String]) -> String {
    let named = items.iter().take(NAMED).join(", ");
    match items.len().saturating_sub(NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

pub fn legend(settings: &Settings) -> String {
    let Settings { epsilon, alpha, .. } = settings;
    let test = match settings.test {
        Test::Permutation => format!(
            "p is how often shuffling the domains gives a link as strong. \"Confirmed\" needs γ at \
             least {epsilon} from 0, and p at most {alpha} after adjusting for how many were tried."
        ),
        Test::Paper => format!(
            "\"Confirmed\" here needs γ at least {epsilon} from 0, and the paper's p at most \
             {alpha}. That test treats transfers as independent, which they are not, so it also \
             passes many meaningless facts. The other p comes from shuffling the domains."
        ),
    };
    format!(
        "γ, from -1 to +1, is how closely the evidence goes with the gain. {test} A link does not \
         prove a cause."
    )
}

pub fn numbers(correlation: &Correlation) -> String {
    let p = |p: f64| if p < 0.001 { "p<0.001".into() } else { format!("p={p:.3}") };
    let decisive = match correlation.p_family {
        Some(p_family) => format!("adjusted {}", p(p_family)),
        None => format!("the paper's {}", p(correlation.p_paper)),
    };
    format!("(γ={:+.2}, {}, {decisive})", correlation.gamma, p(correlation.p))
}

pub fn factor(rate: Rate, part: Part) -> String {
    let facts = match part {
        Part::Both => "facts",
        Part::Local => "local facts",
        Part::External => "imported facts",
    };
    match rate {
        Rate::New => format!("the share of the target's {facts} that are new"),
        Rate::Obs => format!("the share of the source's {facts} that no longer hold"),
        Rate::Inv => format!("the share of {facts} that the two have in common"),
    }
}

/// Facts that hold together, in words.
pub fn facts(phrases: &[String]) -> String {
    phrases.iter().map(|phrase| format!("\"{phrase}\"")).join(" and ")
}

pub fn better(correlation: &Correlation) -> &'static str {
    if correlation.gamma > 0.0 { "better" } else { "worse" }
}

/// The finding of a confirmed factor.
pub fn factor_link(rate: Rate, part: Part, correlation: &Correlation) -> String {
    let (better, name) = (better(correlation), factor(rate, part));
    format!("Transfer works {better} as {name} grows {}.", numbers(correlation))
}

/// The finding of a confirmed narrator or context.
pub fn sharing_link(phrases: &[String], correlation: &Correlation) -> String {
    let (better, facts) = (better(correlation), facts(phrases));
    format!(
        "Transfer works {better} when source and target share {facts} {}.",
        numbers(correlation)
    )
}

/// By the Spearman-Brown formula, this is where under half of the mean's variance is signal.
pub fn is_mostly_noise(summary: &Summary) -> bool {
    summary.seed_correlation.is_some_and(|r| r * (summary.seeds as f64 + 1.0) < 1.0)
}

pub fn factor_reading(found: &Factor) -> &'static str {
    match found.reading {
        None => "",
        Some(Reading::Target) => {
            "This mostly tells targets apart, and says little about which source to pick."
        }
        Some(Reading::Sharing) => {
            "This holds among the sources of one target, so it can guide the choice."
        }
        Some(Reading::Mixed) => {
            "This holds partly between targets, and partly among one target's sources."
        }
    }
}

pub fn confirmed_factor(found: &Factor) -> String {
    let finding = factor_link(found.name, found.part, &found.correlation);
    let size = if found.tracks_size { SIZE_WARNING } else { "" };
    [&*finding, factor_reading(found), size].iter().filter(|line| !line.is_empty()).join("\n")
}

pub fn sharing_reading(found: &Finding) -> &'static str {
    match (found.reading, found.correlation.gamma > 0.0) {
        (None, _) => "",
        (Some(Reading::Sharing), true) => "Sharing this is what helps.",
        (Some(Reading::Sharing), false) => "Sharing this is what hurts.",
        (Some(Reading::Target), true) => "Targets like this gain more from any source.",
        (Some(Reading::Target), false) => "Targets like this gain less from any source.",
        (Some(Reading::Mixed), _) => "Part of that comes with the target, and part from sharing.",
    }
}

pub fn confirmed_finding(found: &Finding) -> String {
    let Finding { fti_shared, fti_unshared, correlation, .. } = found;
    if let Some(strongest) =
        found.entailments.iter().position(|text| Some(text) == found.carried_by.as_ref())
    {
        let (all, one) = (facts(&found.phrases), facts(&found.phrases[strongest..=strongest]));
        return format!("{all} {}: no stronger than {one} alone.", numbers(correlation));
    }
    let (finding, reading) = (sharing_link(&found.phrases, correlation), sharing_reading(found));
    let gains = format!(
        "The gain is then {fti_shared:+.4}, against {fti_unshared:+.4} when only the source is \
         like this. {reading}"
    );
    let size = found.tracks_size.then(|| SIZE_WARNING.into());
    [Some(finding), Some(gains), size, Some(basis(found)), alike(found)].iter().flatten().join("\n")
}

/// Evidence that passed the test over domains, but not the one over a key's values.
pub fn key_difference(found: &Finding) -> String {
    let failed = || found.keys.iter().filter(|check| !check.passed);
    let evidence = format!("{} {}", facts(&found.phrases), numbers(&found.correlation));
    let difference = match failed().find(|check| check.whole) {
        Some(KeyCheck { key, values, .. }) => format!(
            "The domains where {key} is {} differ from the rest: transfer among them works {}. \
             They share {evidence}, but another fact about them could explain it as well.",
            some_of(values),
            better(&found.correlation),
        ),
        None => format!(
            "The {} domains with {evidence} differ from the rest: transfer among them works {}. \
             But meaningless facts about {} do as well in such a combination.",
            found.domains.len(),
            better(&found.correlation),
            failed().map(|check| &check.key).format(" or "),
        ),
    };
    [Some(difference), alike(found)].iter().flatten().join("\n")
}

pub fn unconfirmed_finding(found: &Finding) -> String {
    let size = if found.tracks_size { "; may only reflect their size" } else { "" };
    let (facts, numbers) = (facts(&found.phrases), numbers(&found.correlation));
    format!("{facts}, in {} domains {numbers}{size}", found.domains.len())
}

/// The logic behind the words, and where it holds.
fn basis(found: &Finding) -> String {
    let entailments = found.entailments.iter().zip(&found.origins).map(|(text, origin)| {
        let origin = match origin {
            Some(Origin::Asserted) => " [asserted]",
            Some(Origin::Inferred) => " [inferred]",
            Some(Origin::Imported) => " [imported]",
            None => "",
        };
        format!("{text}{origin}")
    });
    format!("{}: in {}.", entailments.format(" ∧ "), some_of(&found.domains))
}

fn alike(found: &Finding) -> Option<String> {
    (!found.alike.is_empty())
        .then(|| format!("Cannot be told apart from {}.", some_of(&found.alike)))
}
