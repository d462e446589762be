//! A transfer explanation, as text and JSON.
//!
//! Only confirmed evidence is worded as a finding. The rest is listed as unconfirmed, by its
//! numbers alone.

mod answers;
mod difference;
pub(super) mod words;

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use serde::Serialize;

use words::{bullet, counted, paragraph, percent};

use crate::transfer::evidence::{Count, Evidence, Finding, Overview};
use crate::transfer::learning::Summary;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TransferExplanation {
    /// `None` if the user supplied the scores.
    pub training: Option<Summary>,
    #[serde(flatten)]
    pub evidence: Evidence,
}

impl Display for TransferExplanation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let evidence = &self.evidence;
        writeln!(f, "How well transfer works")?;
        overview(f, &evidence.overview)?;
        self.training.iter().try_for_each(|summary| training(f, summary))?;

        writeln!(f, "\nOverall likeness of source and target (general factors)")?;
        factors(f, evidence)?;
        writeln!(f, "\nSingle facts (particular narrators)")?;
        findings(f, &evidence.narrators, evidence.narrator_count, "distinct fact")?;
        if evidence.settings.max_context > 1 {
            writeln!(f, "\nCombinations of facts (core contexts)")?;
            findings(f, &evidence.contexts, evidence.context_count, "combination")?;
        }
        if !evidence.exhaustive {
            let cause = if evidence.settings.early_stop { "stops early" } else { "has a budget" };
            paragraph(
                f,
                format!("All pairs were tried, but not all longer ones: the search {cause}."),
            )?;
        }
        writeln!(f, "\nHow to read this")?;
        paragraph(f, words::legend(&evidence.settings))
    }
}

fn overview(f: &mut Formatter, overview: &Overview) -> fmt::Result {
    let Overview { domains, positive, mean_fti, .. } = overview;
    paragraph(
        f,
        format!(
            "Starting from another domain's model helped in {positive} of {} between {domains} \
             domains. The mean gain over training alone (FTI) is {mean_fti:+.4}. The target alone \
             accounts for {} of the differences in gain, and the source alone for {}.",
            counted(overview.transfers, "transfer"),
            percent(overview.target_share),
            percent(overview.source_share),
        ),
    )
}

fn training(f: &mut Formatter, summary: &Summary) -> fmt::Result {
    let Summary { seeds, local, hard, soft, .. } = summary;
    let logistic = summary.logistic.map(|auc| format!(" Logistic regression scores {auc:.3}."));
    paragraph(
        f,
        format!(
            "On a scale where 0.5 is guessing and 1 is perfect (AUC), the network scores \
             {local:.3} alone, {hard:.3} with a source's layers kept fixed, and {soft:.3} with \
             them trained further.{}",
            logistic.unwrap_or_default()
        ),
    )?;
    let Some(noise) = summary.fti_noise else {
        return paragraph(f, "Each model was trained once, so the noise of training is unknown.");
    };
    let agreement = summary.seed_correlation.map(|r| format!(", and two runs correlate at {r:.2}"));
    paragraph(
        f,
        format!(
            "Each gain is the mean of {seeds} runs. Chance in training moves it by about \
             {noise:.4}{}.",
            agreement.unwrap_or_default()
        ),
    )?;
    if words::is_mostly_noise(summary) {
        paragraph(
            f,
            "So most of the differences between transfers are noise, which can hide real \
             evidence. More `seeds` would reduce it.",
        )?;
    }
    Ok(())
}

fn factors(f: &mut Formatter, evidence: &Evidence) -> fmt::Result {
    let all = evidence.factors.iter().chain(&evidence.factors_by_part);
    let (confirmed, rest): (Vec<_>, Vec<_>) = all.partition(|one| one.correlation.confirmed);
    match (&confirmed[..], &rest[..]) {
        ([], []) => return paragraph(f, "Nothing varies enough to be tested."),
        ([], _) => paragraph(f, "None is confirmed.")?,
        _ => confirmed.iter().try_for_each(|factor| bullet(f, words::confirmed_factor(factor)))?,
    }
    if !rest.is_empty() {
        paragraph(f, "Unconfirmed:")?;
    }
    rest.iter().try_for_each(|factor| {
        let name = words::factor(factor.name, factor.part);
        bullet(f, format!("{name} {}", words::numbers(&factor.correlation)))
    })
}

fn findings(f: &mut Formatter, listed: &[Finding], count: Count, noun: &str) -> fmt::Result {
    let tested = counted(count.tested, noun);
    match count {
        Count { tested: 0, .. } => return paragraph(f, "There are none to test."),
        Count { confirmed: 0, .. } => paragraph(f, format!("Tested {tested}; none is confirmed."))?,
        Count { confirmed, .. } => {
            let shown = listed.iter().filter(|finding| finding.correlation.confirmed).count();
            let end = if shown < confirmed { ". The strongest:" } else { ":" };
            paragraph(f, format!("Tested {tested}, and confirmed {confirmed}{end}"))?;
        }
    }
    let standing = |finding: &&Finding| (finding.correlation.confirmed, finding.keys.is_empty());
    for (standing, mut group) in &listed.iter().chunk_by(standing) {
        match standing {
            (true, _) => group.try_for_each(|one| bullet(f, words::confirmed_finding(one)))?,
            (false, false) => {
                paragraph(f, "Groups that differ, for reasons that are unconfirmed:")?;
                group.try_for_each(|one| bullet(f, words::key_difference(one)))?;
            }
            (false, true) => {
                paragraph(f, "The strongest of the unconfirmed:")?;
                group.try_for_each(|one| bullet(f, words::unconfirmed_finding(one)))?;
            }
        }
    }
    Ok(())
}
