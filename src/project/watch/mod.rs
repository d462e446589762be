//! Keeping an answer current as commits arrive and files change, and keeping the commits safe.

mod classifier;
mod feed;
mod journal;
mod knowledge;
mod ontology;
mod program;
mod query;
mod stamps;
mod study;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

pub use classifier::{ClassifierChanges, WatchedClassifier};
pub use feed::Feed;
pub use journal::{History, Storage};
pub use ontology::{Pairs, WatchedOntology};
pub use program::{FactChanges, WatchedProgram};
pub use query::{AnswerChanges, WatchedQuery};
pub use study::{StudyChanges, WatchedStudy};

use crate::datalog::Terms;
use crate::error::{ErrorKind, Result};
use crate::owl::{LeftOut, Prefixes};
use crate::progress::Progress;
use crate::source::{Change, Script, Scripts};
use journal::{Journal, Mark};
use stamps::Stamps;

/// How often the files are looked at. A change counts once they have rested that long.
const POLL: Duration = Duration::from_millis(100);

/// An answer that can follow changes.
pub trait Watched: Sized {
    /// What a commit changed. The default is nothing.
    type Difference: Default;

    /// The prefixes and the terms to read changes with.
    fn names(&self) -> (&Prefixes, &Terms);

    /// Applies all of `commit` or, after an error, none of it.
    fn apply(&mut self, commit: &[Change]) -> Result<Self::Difference>;

    /// How its answer differs from that of `before`. With none, everything is added.
    fn since(&self, before: Option<&Self>) -> Self::Difference;

    /// The files that it was read from.
    fn files(&self) -> Vec<PathBuf>;

    /// The axioms that are not used in full, as things stand.
    fn left_out(&self) -> LeftOut;

    /// Does the slow work that commits have put off, if there is any.
    fn catch_up(&mut self) -> Result<Option<Self::Difference>> {
        Ok(None)
    }
}

/// One change to the answer. A refused commit has an `error`, and no changes.
#[derive(Clone, Debug, Serialize)]
pub struct Step<D> {
    /// 0 for the start.
    pub commit: usize,
    /// The time to bring the answer up to date.
    pub ms: f64,
    #[serde(flatten)]
    pub cause: Cause,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub changes: D,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "cause", rename_all = "lowercase")]
pub enum Cause {
    /// The first answer, which includes the stored commits up to number `resumed`.
    Start {
        resumed: usize,
    },
    Changes,
    Files {
        files: Vec<String>,
    },
    /// Training has caught up with the commits so far.
    Training,
}

type Opener<'a, W> = Box<dyn FnMut(&History) -> Result<W> + 'a>;

/// Something [`Watched`], with the journal of its commits.
pub struct Watch<'a, W> {
    watched: W,
    open: Opener<'a, W>,
    journal: Journal,
    stamps: Stamps,
    commit: usize,
    progress: Progress,
}

impl<'a, W: Watched> Watch<'a, W> {
    /// Gives the first answer. `open` reads the files and applies the history to them, now and
    /// whenever they change.
    pub fn start(
        storage: &Storage,
        progress: Progress,
        mut open: impl FnMut(&History) -> Result<W> + 'a,
    ) -> Result<(Self, Step<W::Difference>)> {
        let (started, now) = (Instant::now(), SystemTime::now());
        let mut journal = Journal::open(storage, progress)?;
        let history = journal.history()?;
        if history.last_commit() > 0 {
            let (last, path) = (history.last_commit(), journal.path().display());
            progress.note(format_args!("Resuming after commit {last}, from {path}"));
        }
        let watched = open(&history)?;
        let step = Step {
            changes: watched.since(None),
            commit: 0,
            ms: milliseconds(started),
            cause: Cause::Start { resumed: history.last_commit() },
            error: None,
        };
        let (stamps, commit) = (Stamps::new(watched.files(), now), history.last_commit());
        Ok((Watch { watched, open: Box::new(open), journal, stamps, commit, progress }, step))
    }

    pub fn watched(&self) -> &W {
        &self.watched
    }

    /// Applies the commits of `text`. Each is on disk once its step is returned. A bad commit gives
    /// a step with an `error`. After any other failure, start again.
    pub fn commit(&mut self, text: &str) -> Result<Vec<Step<W::Difference>>> {
        let scripts = Scripts::new("the changes", std::io::Cursor::new(text.to_owned()));
        scripts.map(|script| self.take(script, None)).collect()
    }

    /// Reads the files again if they have changed, and have not since the last call.
    pub fn reread(&mut self) -> Result<Option<Step<W::Difference>>> {
        let Some(changed) = self.stamps.settled_changes() else { return Ok(None) };
        let (started, now) = (Instant::now(), SystemTime::now());
        let outcome = (self.open)(&self.journal.history()?).map(|watched| {
            let before = std::mem::replace(&mut self.watched, watched);
            self.watched.since(Some(&before))
        });
        let mut files = self.watched.files();
        if let Err(error) = &outcome {
            // The remedy may be a file that is new to the project.
            let folders = files.iter().filter_map(|file| file.parent());
            let folders: Vec<_> = folders.map(|folder| Path::new(".").join(folder)).collect();
            files.extend(folders);
            files.extend(error.place().map(|place| PathBuf::from(&*place.file)));
        }
        self.stamps = Stamps::new(files, now);
        self.commit += 1;
        self.step(started, Cause::Files { files: changed }, outcome).map(Some)
    }

    /// Trains what the commits so far have left behind, if anything.
    pub fn catch_up(&mut self) -> Result<Option<Step<W::Difference>>> {
        let started = Instant::now();
        let changes = self.watched.catch_up()?;
        changes.map(|changes| self.step(started, Cause::Training, Ok(changes))).transpose()
    }

    /// Follows `feed` and the files until the feed is over, and tells `report` of each step.
    pub fn follow(
        &mut self,
        feed: Feed,
        mut report: impl FnMut(&W, Step<W::Difference>) -> Result<()>,
    ) -> Result<()> {
        let goes_on = feed.goes_on;
        let commits = feed.start(self.journal.take_applied(), self.progress);
        let mut polled = Instant::now();
        loop {
            let mut next = commits.try_recv();
            if next.is_err() {
                // Training waits for a pause, so that a burst of rows is trained on once.
                self.catch_up()?.map_or(Ok(()), |step| report(&self.watched, step))?;
                next = commits.recv_timeout(POLL).map_err(|pause| match pause {
                    RecvTimeoutError::Timeout => TryRecvError::Empty,
                    RecvTimeoutError::Disconnected => TryRecvError::Disconnected,
                });
            }
            match next {
                Ok(commit) => {
                    let (script, mark) = commit?;
                    let step = self.take(script, mark)?;
                    report(&self.watched, step)?;
                }
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) if goes_on => std::thread::sleep(POLL),
                Err(TryRecvError::Disconnected) => return Ok(()),
            }
            if polled.elapsed() >= POLL {
                self.reread()?.map_or(Ok(()), |step| report(&self.watched, step))?;
                polled = Instant::now();
            }
        }
    }

    fn take(&mut self, script: Result<Script>, mark: Option<Mark>) -> Result<Step<W::Difference>> {
        let started = Instant::now();
        self.commit += 1;
        let outcome = script.clone().and_then(|script| {
            let (prefixes, terms) = self.watched.names();
            self.watched.apply(&script.parse(prefixes, terms)?)
        });
        let step = self.step(started, Cause::Changes, outcome)?;
        if step.error.is_none() {
            self.journal.append(self.commit, script?, mark)?;
        }
        Ok(step)
    }

    fn step(
        &self,
        started: Instant,
        cause: Cause,
        outcome: Result<W::Difference>,
    ) -> Result<Step<W::Difference>> {
        let (changes, error) = match outcome {
            Ok(changes) => (changes, None),
            Err(error) if is_refusal(error.kind()) => (Default::default(), Some(error.to_string())),
            Err(error) => return Err(error),
        };
        Ok(Step { commit: self.commit, ms: milliseconds(started), cause, error, changes })
    }
}

/// Whether the run can go on. A dataflow cannot, past a limit or without one of its processes.
fn is_refusal(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::BadInput | ErrorKind::Inconsistent)
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}
