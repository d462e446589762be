//! The commits that were accepted, on disk before they are acknowledged.
//!
//! After the header, each line is the CRC-32 of a record, a space, and the record in JSON. Lines are
//! only appended, each flushed before the next, so a crash can damage no line but the last.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::datalog::Terms;
use crate::error::{Error, Place, Result};
use crate::owl::Prefixes;
use crate::progress::Progress;
use crate::source::{Change, Script};
use crate::transfer::learning::content_key;

const TITLE: &str = "surnia journal, format ";
const FORMAT: u32 = 1;
const FORGET: &str = "`--forget` starts from the files alone";

/// Where the commits are kept. The default is nowhere beyond this run.
#[derive(Clone, Debug, Default)]
pub struct Storage {
    pub journal: Option<PathBuf>,
    /// Drop the commits that the journal holds.
    pub forget: bool,
}

impl Storage {
    /// The journal in `folder` of a watch on files of these names.
    pub fn within(folder: &Path, watched: &[impl AsRef<Path>]) -> Self {
        let names = watched.iter().filter_map(|path| path.as_ref().file_name()).sorted();
        let key = content_key(&names.map(|name| name.as_encoded_bytes()).collect_vec());
        Storage { journal: Some(folder.join(format!("commits-{key}.journal"))), forget: false }
    }
}

/// Tells a commit of a file or a folder from the others, so that reading it again applies it once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    /// Counts the files and folders that have been read, each in turn.
    pub source: usize,
    pub id: String,
}

/// The commits that were accepted from the last file or folder.
#[derive(Default)]
pub struct Applied {
    pub source: usize,
    pub ids: HashSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    commit: usize,
    mark: Option<Mark>,
    script: Script,
}

pub struct Journal {
    /// Locked until it is closed, however the process ends.
    file: File,
    path: PathBuf,
    is_durable: bool,
    applied: Applied,
    progress: Progress,
}

/// The commits so far.
pub struct History {
    records: Vec<Record>,
    progress: Progress,
}

impl Journal {
    pub fn open(storage: &Storage, progress: Progress) -> Result<Journal> {
        let path = storage.journal.clone().unwrap_or_else(std::env::temp_dir);
        let open = || {
            let Some(folder) = storage.journal.as_ref().and_then(|path| path.parent()) else {
                return tempfile::tempfile();
            };
            std::fs::create_dir_all(folder)?;
            let file = File::options().read(true).append(true).create(true).open(&path)?;
            #[cfg(unix)]
            File::open(Path::new(".").join(folder))?.sync_all()?;
            Ok(file)
        };
        let elsewhere = "name another folder with `--state DIR`, or keep none with `--no-state`";
        let file = open().map_err(|cause| {
            Error::io(&path, format!("commits cannot be kept here: {cause}")).help(elsewhere)
        })?;
        file.try_lock().map_err(|cause| match cause {
            TryLockError::WouldBlock => {
                Error::io(&path, "another `watch` is using this journal").help(elsewhere)
            }
            TryLockError::Error(cause) => Error::io(&path, cause),
        })?;
        if storage.forget {
            file.set_len(0).map_err(|cause| Error::io(&path, cause))?;
        }
        let is_durable = storage.journal.is_some();
        Ok(Journal { file, path, is_durable, applied: Applied::default(), progress })
    }

    /// Reads the commits, and cuts off a last line that was not written whole.
    pub fn history(&mut self) -> Result<History> {
        let failed = |cause| Error::io(&self.path, cause);
        let header = format!("{TITLE}{FORMAT}\n");
        let (mut records, mut line, mut whole) = (Vec::new(), Vec::new(), 0);
        let mut reader = BufReader::new(&self.file);
        reader.rewind().map_err(failed)?;
        reader.read_until(b'\n', &mut line).map_err(failed)?;
        if !header.as_bytes().starts_with(&line) {
            let message = match String::from_utf8_lossy(&line).strip_prefix(TITLE) {
                Some(later) => format!("format {} needs a later release of Surnia", later.trim()),
                None => "this is no journal of Surnia's".to_owned(),
            };
            return Err(Error::io(&self.path, message).help(FORGET));
        }
        let has_header = line == header.as_bytes();
        while has_header && !line.is_empty() {
            whole += line.len() as u64;
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(failed)?;
            match read_record(&line) {
                Some(record) => records.push(record),
                None if reader.fill_buf().map_err(failed)?.is_empty() => break,
                None => {
                    let place = Place::line(&self.path, records.len() + 2);
                    return Err(Error::input("this stored commit is damaged")
                        .at(place)
                        .help(format!("delete the line to go on without it, or {FORGET}")));
                }
            }
        }
        if has_header && !line.is_empty() {
            let path = self.path.display();
            self.progress.note(format_args!("{path}: dropped a last commit that was half written"));
        }
        self.file.set_len(whole).map_err(failed)?;
        if !has_header {
            self.write(header.as_bytes()).map_err(|cause| Error::io(&self.path, cause))?;
        }
        for Mark { source, id } in records.iter().flat_map(|record| &record.mark) {
            if self.applied.source != *source {
                self.applied = Applied { source: *source, ids: HashSet::new() };
            }
            self.applied.ids.insert(id.clone());
        }
        Ok(History { records, progress: self.progress })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn take_applied(&mut self) -> Applied {
        std::mem::take(&mut self.applied)
    }

    pub fn append(&mut self, commit: usize, script: Script, mark: Option<Mark>) -> Result<()> {
        let json = serde_json::to_string(&Record { commit, mark, script }).map_err(Error::input)?;
        let line = format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes()));
        self.write(line.as_bytes()).map_err(|cause| {
            Error::io(&self.path, format!("commit {commit} could not be stored: {cause}"))
                .help("the commits before it are safe; make room, start again and send it again")
        })
    }

    fn write(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        let length = self.file.seek(std::io::SeekFrom::End(0))?;
        let flush = |file: &File| if self.is_durable { file.sync_data() } else { Ok(()) };
        let written = self.file.write_all(bytes).and_then(|()| flush(&self.file));
        written.or_else(|cause| self.file.set_len(length).and(Err(cause)))
    }
}

fn read_record(line: &[u8]) -> Option<Record> {
    let (sum, json) = std::str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    let is_intact = u32::from_str_radix(sum, 16).ok()? == crc32fast::hash(json.as_bytes());
    serde_json::from_str(json).ok().filter(|_| is_intact)
}

impl History {
    pub fn last_commit(&self) -> usize {
        self.records.last().map_or(0, |record| record.commit)
    }

    /// Gives `apply` all the commits as one. The files may have changed since, so a change that is
    /// now refused, such as removing what is gone already, is named and passed over.
    pub fn replay<T>(
        &self,
        (prefixes, terms): (&Prefixes, &Terms),
        mut apply: impl FnMut(&[Change]) -> Result<T>,
    ) -> Result<T> {
        let unfit = |error: Error| {
            let message = format!("the commits so far do not fit the files: {error}");
            Error::new(error.kind(), message).help(FORGET)
        };
        let mut changes = Vec::new();
        for Record { commit, script, .. } in &self.records {
            for mut change in script.parse(prefixes, terms).map_err(unfit)? {
                change.place.file = format!("commit {commit}, from {}", change.place.file).into();
                changes.push(change);
            }
        }
        loop {
            let error = match apply(&changes) {
                Err(error) if !changes.is_empty() => error,
                outcome => return outcome,
            };
            match changes.iter().position(|change| error.place() == Some(&change.place)) {
                Some(refused) => drop(changes.remove(refused)),
                None => return Err(unfit(error)),
            }
            self.progress.note(format_args!("Passed over {error}"));
        }
    }
}
