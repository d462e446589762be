//! A transfer study as a whole, and each commit of a watched one.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::transfer::TransferExplanation;
use super::transfer::words::{bullet, counted, paragraph};
use crate::project::transfer::{
    Audit, DomainSummary, LaterRows, ShownSample, Summary, Sweep, SweepRow,
};
use crate::project::watch::StudyChanges;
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
        let Summary {
            target,
            domains,
            dropped,
            inputs,
            imports,
            complete,
            left_out,
            audit,
            imported,
        } = &self.study;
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
        if !imported.is_empty() {
            writeln!(f, "\nImported facts")?;
            list(
                f,
                imported.iter().map(|(x, facts)| format!("For <{x}>: {}", facts.join(", "))),
                named,
            )?;
        }
        audit.iter().try_for_each(|audit| audit.fmt(f))?;
        self.explanation.iter().try_for_each(|explanation| write!(f, "\n{explanation}"))
    }
}

impl Display for Audit {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let ShownSample { id, assertions, outcome, rows } = &self.sample;
        writeln!(f, "\nOne sample")?;
        paragraph(f, format!("{id} has these assertions: {}.", assertions.join(", ")))?;
        paragraph(f, format!("Hidden from its features: {}.", outcome.join(", ")))?;
        paragraph(f, format!("They rest on {}:", counted(rows.len(), "row")))?;
        list(f, rows.iter().cloned(), 5 * NAMED)?;
        writeln!(f, "\nRows from a sample's future")?;
        if self.later_rows.is_empty() {
            return paragraph(
                f,
                "No feature rests on a row that is dated after its sample's prediction.",
            );
        }
        paragraph(
            f,
            "Features rest on these rows, though they are dated after the prediction. That is a leak, unless they were known sooner.",
        )?;
        self.later_rows.iter().try_for_each(|LaterRows { table, column, rows, by, row, sample }| {
            let rows = counted(*rows, "row");
            bullet(f, format!("{rows} of `{table}`, by `{column}`. The worst is {row}, later by {by} than {sample}."))
        })
    }
}

impl Display for Sweep {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "Means over the domains\n")?;
        writeln!(
            f,
            "Setting     σ  κ     τ  Class roots  Role roots  Individuals  Imported facts"
        )?;
        for SweepRow {
            name,
            setting,
            class_entailments,
            role_entailments,
            individuals,
            imported_facts,
        } in &self.rows
        {
            let (sigma, kappa) = (setting.sigma, setting.kappa);
            let tau = setting.tau.map_or("auto".to_owned(), |tau| format!("{tau:.2}"));
            writeln!(
                f,
                "{name:<7}  {sigma:.2}  {kappa}  {tau}  {class_entailments:>11.1}  {role_entailments:>10.1}  {individuals:>11.1}  {imported_facts:>14.1}"
            )?;
        }
        Ok(())
    }
}

impl Display for StudyChanges {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.update.samples_closed > 0 || self.trained == 0 {
            let samples = counted(self.update.samples_closed, "sample");
            paragraph(f, format!("Closed {samples} again."))?;
        }
        if self.trained > 0 {
            paragraph(f, format!("Trained {}.", counted(self.trained, "transfer")))?;
        }
        list(f, self.update.decisions.iter().map(ToString::to_string), NAMED)?;
        if !self.fti_behind.is_empty() {
            let domains = self.fti_behind.join(", ");
            paragraph(f, format!("FTI is behind for {domains}, until training catches up."))?;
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
