//! One step of `watch`, in words.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use serde::Serialize;

use super::html;
use super::study::StudyReport;
use super::transfer::TransferExplanation;
use super::transfer::words::paragraph;
use crate::error::Result;
use crate::owl::iri::abbreviate;
use crate::project::watch::{
    AnswerChanges, Cause, FactChanges, Pairs, Step, Watched, WatchedClassifier, WatchedOntology,
    WatchedProgram, WatchedQuery, WatchedStudy,
};

/// Something watched, as a reader sees it.
pub trait Shown: Watched<Difference: Serialize + Display> {
    /// The text to start with, if that is more than what the start adds.
    fn whole(&self) -> Option<String> {
        None
    }

    /// Its HTML report, if it has one now.
    fn page(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Whether it rests on a query whose certain answers may not all be found.
    fn may_miss_answers(&self) -> bool {
        false
    }
}

impl Shown for WatchedClassifier {
    fn whole(&self) -> Option<String> {
        Some(super::classifier::text(self.explanation()) + "\n")
    }

    fn page(&self) -> Result<Option<String>> {
        Ok(Some(html::classifier(self.explanation())))
    }

    fn may_miss_answers(&self) -> bool {
        !self.explanation().complete
    }
}

impl Shown for WatchedQuery {
    fn may_miss_answers(&self) -> bool {
        !self.answers().complete
    }
}

impl Shown for WatchedOntology {}

impl Shown for WatchedProgram {}

impl Shown for WatchedStudy {
    fn whole(&self) -> Option<String> {
        let explanation = Some(explanation(self));
        Some(format!("{}\n", StudyReport { study: self.study().summary(), explanation }))
    }

    fn page(&self) -> Result<Option<String>> {
        let page = || html::study(self.study(), &self.transfers().scores(), &explanation(self));
        self.has_scores().then(page).transpose()
    }
}

fn explanation(watched: &WatchedStudy) -> TransferExplanation {
    let (training, evidence) = (Some(watched.transfers().summary()), watched.evidence().clone());
    TransferExplanation { training, evidence }
}

impl<D: Display> Display for Step<D> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let commit = self.commit;
        match &self.cause {
            Cause::Start { resumed: 0 } | Cause::Changes => write!(f, "Commit {commit}"),
            Cause::Start { resumed } => write!(f, "Resumed after commit {resumed}"),
            Cause::Files { files } => {
                write!(f, "Commit {commit}, a change to {},", files.join(", "))
            }
            Cause::Training => write!(f, "Training has caught up with commit {commit}"),
        }?;
        if let Some(error) = &self.error {
            writeln!(f, " is refused")?;
            return paragraph(f, error);
        }
        writeln!(f, " ({:.0} ms)", self.ms)?;
        self.changes.fmt(f)
    }
}

impl Display for Pairs {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let ([added, removed], Some((_, prefixes))) = (self.iris(), &self.names) else {
            return Ok(());
        };
        for (sign, pairs) in [('-', removed), ('+', added)] {
            for pair in pairs {
                let [below, above] = pair.each_ref().map(|name| abbreviate(prefixes, name));
                writeln!(f, "  {sign} {below} is a {above}")?;
            }
        }
        Ok(())
    }
}

impl Display for FactChanges {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (sign, relations) in [('-', &self.removed), ('+', &self.added)] {
            for (relation, rows) in relations {
                for row in rows.as_array().into_iter().flatten() {
                    let cells = row.as_array().into_iter().flatten().join(", ");
                    writeln!(f, "  {sign} {relation}({cells})")?;
                }
            }
        }
        Ok(())
    }
}

impl Display for AnswerChanges {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (sign, rows) in [('-', &self.removed), ('+', &self.added)] {
            for row in rows {
                let row = if row.is_empty() { "true".to_owned() } else { row.join("\t") };
                writeln!(f, "  {sign} {row}")?;
            }
        }
        Ok(())
    }
}
