//! Noticing that files have changed. Asking for their times works on every file system, and
//! however an editor saves.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file's time and length, if it is there.
type Stamp = Option<(SystemTime, u64)>;

/// For each file, how it was when it was read, and at the last look.
pub struct Stamps(BTreeMap<PathBuf, (Stamp, Stamp)>);

fn stamp(path: &Path) -> Stamp {
    // A pipe cannot be read again.
    let file = path.metadata().ok().filter(|file| file.is_file() || file.is_dir())?;
    Some((file.modified().ok()?, file.len()))
}

impl Stamps {
    /// For files whose reading `began` then. One that has been written since counts as changed.
    pub fn new(files: Vec<PathBuf>, began: SystemTime) -> Self {
        let reading = began..=SystemTime::now();
        let stamps = |path: PathBuf| {
            let now = stamp(&path);
            let read = now.filter(|(time, _)| !reading.contains(time) || path.is_dir());
            (path, (read, now))
        };
        Stamps(files.into_iter().map(stamps).collect())
    }

    /// The files that differ from when they were read, unless any has changed since the last look.
    pub fn settled_changes(&mut self) -> Option<Vec<String>> {
        let (mut changed, mut is_settled) = (Vec::new(), true);
        for (path, (read, last)) in &mut self.0 {
            let now = stamp(path);
            is_settled &= std::mem::replace(last, now) == now;
            changed.extend((*read != now).then(|| path.display().to_string()));
        }
        (is_settled && !changed.is_empty()).then_some(changed)
    }
}
