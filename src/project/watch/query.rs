//! Watching the certain answers to a query.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;

use super::knowledge::{LiveKnowledge, Shared};
use super::{History, Watched};
use crate::classifier::Answers;
use crate::datalog::Terms;
use crate::error::Result;
use crate::files;
use crate::owl::{LeftOut, Prefixes};
use crate::progress::Progress;
use crate::project::ProjectFile;
use crate::project::classifier::Sources;
use crate::rules::Rules;
use crate::source::Change;

pub struct WatchedQuery {
    knowledge: LiveKnowledge,
    path: PathBuf,
    text: String,
    answers: Answers,
}

/// The rows that came and went. An `ASK` has no variables, and one empty row while it holds.
#[derive(Default, Serialize)]
pub struct AnswerChanges {
    pub variables: Vec<String>,
    pub added: Vec<Vec<String>>,
    pub removed: Vec<Vec<String>>,
}

impl WatchedQuery {
    /// What opens the SPARQL query at `path` for a [`Watch`](super::Watch). Where `sources` are
    /// silent, the `project` speaks.
    pub fn opener(
        path: PathBuf,
        project: Option<PathBuf>,
        sources: Sources,
        rules: Rules,
        progress: Progress,
    ) -> impl FnMut(&History) -> Result<Self> {
        let shared = Shared::new();
        move |history| {
            let text = files::read_text(&path)?;
            let file = project.as_deref().map(ProjectFile::read).transpose()?;
            let mut knowledge =
                LiveKnowledge::open(&sources.clone().or(file.as_ref()), false, &rules, &shared)?;
            knowledge.files.extend(project.iter().chain([&path]).cloned());
            let prefixes = knowledge.prefixes.clone();
            let (answers, _) = history.replay((&prefixes, &shared.terms), |commit| {
                knowledge.ask_after(commit.iter(), |known| known.answer(&path, &text))
            })?;
            knowledge.notes().iter().chain(&answers.warnings).for_each(|note| progress.note(note));
            Ok(WatchedQuery { knowledge, path: path.clone(), text, answers })
        }
    }

    pub fn answers(&self) -> &Answers {
        &self.answers
    }

    fn changes_from(&self, before: &[Vec<String>]) -> AnswerChanges {
        let now = &self.answers.rows[..];
        let [added, removed] = [(now, before), (before, now)].map(|(one, other)| {
            let other: HashSet<_> = other.iter().collect();
            one.iter().filter(|row| !other.contains(row)).cloned().collect()
        });
        AnswerChanges {
            variables: self.answers.variables.clone().unwrap_or_default(),
            added,
            removed,
        }
    }
}

impl Watched for WatchedQuery {
    type Difference = AnswerChanges;

    fn names(&self) -> (&Prefixes, &Terms) {
        (&self.knowledge.prefixes, &self.knowledge.terms)
    }

    fn apply(&mut self, commit: &[Change]) -> Result<AnswerChanges> {
        let WatchedQuery { knowledge, path, text, .. } = self;
        let (answers, _) = knowledge.ask_after(commit.iter(), |known| known.answer(path, text))?;
        let before = std::mem::replace(&mut self.answers, answers);
        Ok(self.changes_from(&before.rows))
    }

    fn since(&self, before: Option<&Self>) -> AnswerChanges {
        self.changes_from(before.map_or(&[], |before| &before.answers.rows))
    }

    fn files(&self) -> Vec<PathBuf> {
        self.knowledge.files.clone()
    }

    fn left_out(&self) -> LeftOut {
        self.answers.left_out.clone()
    }
}
