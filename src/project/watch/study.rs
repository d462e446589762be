//! Watching a transfer explanation. Training comes after a commit is acknowledged, so FTI may be behind.

use std::collections::BTreeSet;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::{History, Watched};
use crate::datalog::{Engine, Terms};
use crate::error::{Error, Result};
use crate::owl::{LeftOut, Prefixes};
use crate::project::Keep;
use crate::project::transfer::{Options, Study, Update};
use crate::source::Change;
use crate::transfer::evidence::{self, Difference, Evidence};
use crate::transfer::learning::Transfers;

pub struct WatchedStudy {
    study: Study,
    transfers: Transfers,
    evidence: Evidence,
    /// The domains whose samples have changed since the training.
    behind: BTreeSet<String>,
}

/// What one commit changed in a watched study.
#[derive(Default, Serialize)]
pub struct StudyChanges {
    #[serde(flatten)]
    pub difference: Difference,
    #[serde(flatten)]
    pub update: Update,
    /// The domains whose row and column of FTI are still those of earlier samples.
    pub fti_behind: Vec<String>,
    /// How many transfers were trained for this step.
    pub trained: usize,
}

impl WatchedStudy {
    /// What opens the `project` for a [`Watch`](super::Watch).
    pub fn opener(project: PathBuf, options: Options) -> impl FnMut(&History) -> Result<Self> {
        let mut options = Options { engine: Engine::Live, ..options };
        let mut scratch = None;
        move |history| {
            // Without any state, every change to a row would train every transfer again.
            if let Keep::Nothing = options.state {
                let folder = tempfile::tempdir().map_err(Error::input)?;
                options.state = Keep::In(scratch.insert(folder).path().to_owned());
            }
            let mut study = Study::open(&project, options.clone())?;
            options.repin = false;
            let (prefixes, terms) = study.change_names();
            let (prefixes, terms) = (prefixes.clone(), terms.clone());
            history.replay((&prefixes, &terms), |commit| study.apply(commit))?;
            let transfers = study.train()?;
            let evidence = find(&study, &transfers)?;
            Ok(WatchedStudy { study, transfers, evidence, behind: BTreeSet::new() })
        }
    }

    pub fn study(&self) -> &Study {
        &self.study
    }

    pub fn transfers(&self) -> &Transfers {
        &self.transfers
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// Whether the transfers that were trained are between the domains that the study has now.
    pub fn has_scores(&self) -> bool {
        let names = self.study.data().iter().map(|domain| &domain.name);
        names.sorted().eq(self.transfers.scores().names().iter().sorted())
    }

    fn explain_again(&mut self) -> Result<StudyChanges> {
        let fti_behind = self.behind.iter().cloned().collect();
        let mut changes = StudyChanges { fti_behind, ..StudyChanges::default() };
        if self.has_scores() {
            let before = std::mem::replace(&mut self.evidence, find(&self.study, &self.transfers)?);
            changes.difference = Difference::between(Some(&before), &self.evidence);
        }
        Ok(changes)
    }
}

fn find(study: &Study, transfers: &Transfers) -> Result<Evidence> {
    evidence::find(&study.knowledge(), &transfers.scores(), &study.settings.evidence)
}

impl Watched for WatchedStudy {
    type Difference = StudyChanges;

    fn names(&self) -> (&Prefixes, &Terms) {
        self.study.change_names()
    }

    fn apply(&mut self, commit: &[Change]) -> Result<StudyChanges> {
        let update = self.study.apply(commit)?;
        self.behind.extend(update.domains_changed.iter().cloned());
        Ok(StudyChanges { update, ..self.explain_again()? })
    }

    fn since(&self, before: Option<&Self>) -> StudyChanges {
        let decisions = |before: &Self| self.study.decisions_since(&before.study.imports());
        StudyChanges {
            difference: Difference::between(before.map(Self::evidence), &self.evidence),
            update: Update {
                decisions: before.map(decisions).unwrap_or_default(),
                samples_closed: self.study.known_samples(),
                ..Update::default()
            },
            fti_behind: Vec::new(),
            trained: self.transfers.trained,
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        self.study.files()
    }

    fn left_out(&self) -> LeftOut {
        self.study.left_out()
    }

    fn catch_up(&mut self) -> Result<Option<StudyChanges>> {
        if self.behind.is_empty() {
            return Ok(None);
        }
        self.transfers = self.study.train()?;
        self.behind.clear();
        Ok(Some(StudyChanges { trained: self.transfers.trained, ..self.explain_again()? }))
    }
}
