//! A transfer study as a whole, and each commit of a watched one.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::transfer::words::{bullet, counted, paragraph};
use super::transfer::{Difference, TransferExplanation};
use crate::owl::LeftOut;
use crate::project::transfer::{DomainSummary, Summary, Update};
use crate::transfer::import::{Decision, Outcome};

/// How many items of a long list the text names.
const NAMED: usize = 8;

#[derive(Serialize)]
pub struct StudyReport {
    /// None before training. The text then lists all that went into the study.
    #[serde(flatten)]
    pub explanation: Option<TransferExplanation>,
    #[serde(flatten)]
    pub study: Summary,
}

impl Display for StudyReport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Summary { target, domains, dropped, inputs, imports, complete, left_out } = &self.study;
        let named = if self.explanation.is_some() { NAMED } else { usize::MAX };
        let total = |count: fn(&DomainSummary) -> usize| domains.iter().map(count).sum::<usize>();
        let (samples, unknown) = (total(|domain| domain.samples), total(|domain| domain.unknown));
        writeln!(f, "The study")?;
        paragraph(
            f,
            format!(
                "The models predict {target} from {}, in {} domains. It holds in {} of {samples} samples. Left out for having no known outcome: {}.",
                counted(inputs.len(), "input"),
                domains.len(),
                total(|domain| domain.positive),
                counted(unknown, "sample"),
            ),
        )?;
        if !dropped.is_empty() {
            paragraph(
                f,
                format!(
                    "Left out for having too few cases of a class: {}.",
                    counted(dropped.len(), "domain")
                ),
            )?;
            list(
                f,
                dropped.iter().map(|domain| format!("{}: {}", domain.name, domain.reason)),
                named,
            )?;
        }
        if self.explanation.is_none() {
            paragraph(f, format!("Inputs: {}.", inputs.join(", ")))?;
            paragraph(f, "Domains:")?;
            list(f, domains.iter().map(domain), named)?;
        }
        for (name, decisions) in imports {
            let is_matched = |decision: &&Decision| decision.outcome == Outcome::Matched;
            let (matched, all) = (
                decisions.iter().filter(is_matched).count(),
                counted(decisions.len(), "individual"),
            );
            paragraph(
                f,
                format!(
                    "The knowledge base `{name}` has a match for {matched} of the {all} looked up."
                ),
            )?;
            let is_notable = |d: &&Decision| {
                self.explanation.is_none()
                    || !is_matched(d)
                    || d.candidates.iter().any(|c| c.rejection.is_some())
            };
            list(f, decisions.iter().filter(is_notable).map(ToString::to_string), named)?;
        }
        if !complete {
            bullet(f, left_out.to_string())?;
        }
        self.explanation.iter().try_for_each(|explanation| write!(f, "\n{explanation}"))
    }
}

/// One commit of `watch`. Commit 0 is the start.
#[derive(Serialize)]
pub struct CommitReport {
    pub commit: usize,
    /// The time to bring the explanation up to date.
    pub ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub difference: Difference,
    #[serde(flatten)]
    pub update: Update,
    pub complete: bool,
    pub left_out: LeftOut,
}

impl Display for CommitReport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(error) = &self.error {
            writeln!(f, "\nCommit {} is refused", self.commit)?;
            return paragraph(f, error);
        }
        let samples = counted(self.update.samples_closed, "sample");
        writeln!(f, "\nCommit {} ({:.0} ms, {samples} closed again)", self.commit, self.ms)?;
        list(f, self.update.decisions.iter().map(ToString::to_string), NAMED)?;
        if !self.complete {
            bullet(f, self.left_out.to_string())?;
        }
        self.difference.fmt(f)
    }
}

fn list(f: &mut Formatter, mut items: impl Iterator<Item = String>, named: usize) -> fmt::Result {
    items.by_ref().take(named).try_for_each(|item| bullet(f, item))?;
    match items.count() {
        0 => Ok(()),
        more => bullet(f, format!("and {more} more")),
    }
}

fn domain(domain: &DomainSummary) -> String {
    let DomainSummary {
        name,
        samples,
        positive,
        training_rows,
        test_rows,
        root_individuals,
        imported_facts,
        ..
    } = domain;
    format!(
        "{name}: {positive} of {samples} positive, {training_rows} training rows, {test_rows} test rows, {root_individuals} roots, {imported_facts} facts imported"
    )
}
