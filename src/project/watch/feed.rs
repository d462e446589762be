//! Where commits come from. They are read on a thread of their own, since a pipe may keep it waiting.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use itertools::Itertools;

use super::journal::{Applied, Mark};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::source::{Changesets, Script, Scripts};

/// How long the newest changeset of a growing folder must lie unchanged, to count as whole.
const REST: Duration = Duration::from_secs(2);
/// How many commits are read ahead.
const AHEAD: usize = 16;

/// A file, a pipe, `-` for standard input, or a folder of changesets.
pub struct Feed {
    path: PathBuf,
    /// Whether to go on watching, the folder too, once the changes have ended.
    pub goes_on: bool,
}

/// A commit, or the reason to refuse it. The outer error ends the run.
type Item = Result<(Result<Script>, Option<Mark>)>;

struct Reader {
    send: SyncSender<Item>,
    applied: Applied,
    progress: Progress,
}

impl Feed {
    pub fn new(path: &Path, goes_on: bool) -> Result<Feed> {
        // It is opened only after the first answer, since opening a pipe waits for its writer.
        if path != Path::new("-") {
            path.metadata().map_err(|cause| Error::io(path, cause))?;
        }
        if path.is_dir() && !goes_on && Changesets::list(path, None)?.names().next().is_none() {
            return Err(Error::io(path, "the folder has no changesets")
                .help("they are named like 000001.added.nt.gz; `--follow` waits for some"));
        }
        Ok(Feed { path: path.to_owned(), goes_on })
    }

    pub(super) fn start(self, applied: Applied, progress: Progress) -> Receiver<Item> {
        let (send, commits) = sync_channel(AHEAD);
        std::thread::spawn(move || {
            let mut reader = Reader { send, applied, progress };
            let read = match self.path.canonicalize() {
                Ok(folder) if folder.is_dir() => reader.folder(&self, &folder),
                // Standard input and `<(command)` may have names too, but give other text each time.
                Ok(file) if file.is_file() && self.path != Path::new("-") => {
                    reader.file(&self.path, &file)
                }
                _ => Scripts::open(&self.path).map(|scripts| {
                    _ = scripts
                        .map(|script| Ok((script, None)))
                        .try_for_each(|commit| reader.send.send(commit).ok());
                }),
            };
            _ = read.map_err(|error| reader.send.send(Err(error)));
        });
        commits
    }
}

impl Reader {
    fn file(&mut self, path: &Path, whole_path: &Path) -> Result<()> {
        let mut repeats = HashMap::<Option<u32>, usize>::new();
        let identify = |script: Result<Script>| {
            let sum = script.as_ref().ok().map(Script::checksum);
            let repeat = repeats.entry(sum).and_modify(|count| *count += 1).or_default();
            (format!("{} {:08x} {repeat}", whole_path.display(), sum.unwrap_or(0)), script)
        };
        let commits = Scripts::open(path)?.map(identify).collect_vec();
        self.resume(path, commits.iter().map(|(id, _)| id.clone()));
        _ = commits.into_iter().try_for_each(|(id, script)| self.offer(id, || script));
        Ok(())
    }

    fn folder(&mut self, Feed { path, goes_on }: &Feed, whole_path: &Path) -> Result<()> {
        let id = |name: &Path| whole_path.join(name).display().to_string();
        self.resume(path, Changesets::list(path, None)?.names().map(id));
        let mut last = None;
        loop {
            let changesets = Changesets::list(path, last.as_deref())?;
            let unfinished = usize::from(*goes_on && !changesets.have_rested(REST));
            for name in changesets.names().dropping_back(unfinished) {
                if self.offer(id(name), || changesets.read(name)).is_none() {
                    return Ok(());
                }
                last = Some(name.to_owned());
            }
            if !goes_on {
                return Ok(());
            }
            std::thread::sleep(REST / 4);
        }
    }

    /// Goes on with the last source if it has any of these commits, and else begins a new one.
    fn resume(&mut self, path: &Path, ids: impl Iterator<Item = String>) {
        match ids.filter(|id| self.applied.ids.contains(id)).count() {
            0 => self.applied = Applied { source: self.applied.source + 1, ..Applied::default() },
            count => self.progress.note(format_args!(
                "{}: the journal holds {count} of its commits already, and they are not applied \
                 again; `--forget` starts from the files alone",
                path.display()
            )),
        }
    }

    /// None if nobody is listening any more.
    fn offer(&self, id: String, read: impl FnOnce() -> Result<Script>) -> Option<()> {
        if self.applied.ids.contains(&id) {
            return Some(());
        }
        self.send.send(Ok((read(), Some(Mark { source: self.applied.source, id })))).ok()
    }
}
