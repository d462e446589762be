//! A folder of DBpedia Live changesets, such as `2021/03/01/14/000012.added.nt.gz`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Script;
use crate::error::{Error, Result};
use crate::files;

/// The files of a changeset in the order that they apply, each with the sign of its triples.
const PARTS: [(&str, char); 3] =
    [(".removed.nt", '-'), (".added.nt", '+'), (".reinserted.nt", '+')];

/// The changesets that a folder holds, by their paths within it, which are in order of time.
pub struct Changesets(BTreeMap<PathBuf, [Option<PathBuf>; 3]>);

impl Changesets {
    /// Those after the changeset `last`.
    pub fn list(folder: &Path, last: Option<&Path>) -> Result<Changesets> {
        let mut found = BTreeMap::<_, [_; 3]>::new();
        let mut open = vec![PathBuf::new()];
        while let Some(within) = open.pop() {
            let unreadable = |cause| Error::io(folder.join(&within), cause);
            for entry in folder.join(&within).read_dir().map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let is_new = |path: &Path| last.is_none_or(|last| path > last);
                let path = within.join(&name);
                if entry.file_type().map_err(unreadable)?.is_dir() {
                    let may_have_new = is_new(&path) || last.is_some_and(|l| l.starts_with(&path));
                    open.extend(may_have_new.then_some(path));
                    continue;
                }
                for (part, (ending, _)) in PARTS.iter().enumerate() {
                    let stem = name.trim_end_matches(".gz").strip_suffix(ending);
                    if let Some(stem) = stem.map(|stem| within.join(stem)).filter(|s| is_new(s)) {
                        found.entry(stem).or_default()[part] = Some(entry.path());
                    }
                }
            }
        }
        Ok(Changesets(found))
    }

    /// Whether no file has been written to for this long, so that none is still arriving.
    pub fn have_rested(&self, time: Duration) -> bool {
        let age = |path: &PathBuf| path.metadata().ok()?.modified().ok()?.elapsed().ok();
        let newest = self.0.last_key_value().map(|(_, parts)| parts.iter().flatten());
        newest.into_iter().flatten().all(|path| age(path).is_none_or(|age| age >= time))
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// The changeset of this name, as one commit.
    pub fn read(&self, name: &Path) -> Result<Script> {
        let mut script = Script::default();
        for (path, (_, sign)) in self.0[name].iter().zip(PARTS) {
            let Some(path) = path else { continue };
            let text = files::read_text(path)?;
            let lines = (1..).zip(files::lines(&text).map(str::trim));
            let triples = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
            let lines = triples.map(|(number, line)| (number, format!("{sign} {line}"))).collect();
            script.files.push((path.display().to_string(), lines));
        }
        Ok(script)
    }
}
