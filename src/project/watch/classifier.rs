//! Watching a classifier's explanation.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::knowledge::{LiveKnowledge, Shared};
use super::{History, Watched};
use crate::classifier::{Border, Explanation, LabelSheet, Study, Work};
use crate::datalog::Terms;
use crate::error::Result;
use crate::owl::{LeftOut, Prefixes};
use crate::progress::Progress;
use crate::project::ProjectFile;
use crate::project::classifier::{Settings, Sources};
use crate::rules::Rules;
use crate::source::Change;

pub struct WatchedClassifier {
    inputs: Inputs,
    explanation: Arc<Explanation>,
    work: Work,
}

struct Inputs {
    knowledge: LiveKnowledge,
    labels: LabelSheet,
    study: Study,
}

/// The explanation before and after a commit. A refused commit has neither.
#[derive(Default)]
pub struct ClassifierChanges {
    pub before: Option<Arc<Explanation>>,
    pub after: Option<Arc<Explanation>>,
    pub work: Work,
}

impl Inputs {
    fn explain_after(&mut self, commit: &[Change]) -> Result<(Explanation, Work)> {
        let labels = commit.iter().any(LabelSheet::takes);
        let labels =
            labels.then(|| self.labels.edited(commit, &self.knowledge.prefixes)).transpose()?;
        self.study.limits.started = Instant::now();
        let others = commit.iter().filter(|change| !LabelSheet::takes(change));
        let explained = self.knowledge.ask_after(others, |knowledge| {
            self.study.run_on(
                labels.as_ref().unwrap_or(&self.labels),
                knowledge,
                Progress::default(),
            )
        })?;
        labels.into_iter().for_each(|labels| self.labels = labels);
        Ok(explained)
    }
}

impl WatchedClassifier {
    /// What opens an explanation for a [`Watch`](super::Watch). Where `sources` and `settings` are
    /// silent, the `project` speaks.
    pub fn opener(
        project: Option<PathBuf>,
        sources: Sources,
        settings: Settings,
        rules: Rules,
        progress: Progress,
    ) -> impl FnMut(&History) -> Result<Self> {
        let shared = Shared::new();
        move |history| {
            let file = project.as_deref().map(ProjectFile::read).transpose()?;
            let (sources, settings) =
                (sources.clone().or(file.as_ref()), settings.clone().over(file.as_ref())?);
            let query = settings.query_file();
            let study = settings.study(&sources.csv)?;
            let mut knowledge =
                LiveKnowledge::open(&sources, study.border == Border::Shared, &rules, &shared)?;
            knowledge
                .files
                .extend(study.labels.paths().into_iter().chain(&project).chain(&query).cloned());
            let labels = LabelSheet::read(&study.labels, &shared.terms)?;
            let prefixes = knowledge.prefixes.clone();
            let mut inputs = Inputs { knowledge, labels, study };
            let (explanation, work) = history
                .replay((&prefixes, &shared.terms), |commit| inputs.explain_after(commit))?;
            inputs.knowledge.notes().iter().for_each(|note| progress.note(note));
            Ok(WatchedClassifier { inputs, explanation: explanation.into(), work })
        }
    }

    pub fn explanation(&self) -> &Explanation {
        &self.explanation
    }

    fn changes_from(&self, before: Option<Arc<Explanation>>) -> ClassifierChanges {
        ClassifierChanges { before, after: Some(self.explanation.clone()), work: self.work }
    }
}

impl Watched for WatchedClassifier {
    type Difference = ClassifierChanges;

    fn names(&self) -> (&Prefixes, &Terms) {
        (&self.inputs.knowledge.prefixes, &self.inputs.knowledge.terms)
    }

    fn apply(&mut self, commit: &[Change]) -> Result<ClassifierChanges> {
        let (explanation, work) = self.inputs.explain_after(commit)?;
        let before = std::mem::replace(&mut self.explanation, explanation.into());
        self.work = work;
        Ok(self.changes_from(Some(before)))
    }

    fn since(&self, before: Option<&Self>) -> ClassifierChanges {
        self.changes_from(before.map(|before| before.explanation.clone()))
    }

    fn files(&self) -> Vec<PathBuf> {
        self.inputs.knowledge.files.clone()
    }

    fn left_out(&self) -> LeftOut {
        self.explanation.left_out.clone()
    }
}
