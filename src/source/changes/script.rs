//! Cutting a stream into commits. They stay text, so that they can be stored and read again.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::parse::prefix_declaration;
use crate::error::{Error, Place, Result};
use crate::files;
use crate::owl::Prefixes;

/// The text of one commit. Journals store it, so its fields are a stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// What the stream had declared before the commit.
    pub(super) prefixes: Prefixes,
    /// Each file's name, with its lines after their numbers.
    pub(super) files: Vec<(String, Vec<(usize, String)>)>,
}

impl Script {
    /// A checksum of what it says, wherever that stands.
    pub fn checksum(&self) -> u32 {
        let mut sum = crc32fast::Hasher::new();
        let prefixes = self.prefixes.iter().flat_map(|(name, iri)| [name, iri]);
        let lines = self.files.iter().flat_map(|(_, lines)| lines).map(|(_, line)| line);
        prefixes.chain(lines).flat_map(|text| [text, "\n"]).for_each(|t| sum.update(t.as_bytes()));
        sum.finalize()
    }
}

/// Yields each commit as soon as its last line has been read.
pub struct Scripts {
    lines: Box<dyn Iterator<Item = (usize, Result<String>)>>,
    path: PathBuf,
    prefixes: Prefixes,
}

impl Scripts {
    /// Reads a file, a pipe or, for `-`, standard input.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(if path == Path::new("-") {
            Self::new("standard input", std::io::stdin().lock())
        } else if path.is_file() {
            Self::new(path, std::io::Cursor::new(files::read_text(path)?))
        } else {
            Self::new(path, files::open(path)?)
        })
    }

    /// `name` is how messages refer to the stream.
    pub fn new(name: impl AsRef<Path>, reader: impl BufRead + 'static) -> Self {
        let path = name.as_ref().to_owned();
        // A reader that has failed once may fail for ever.
        let pieces = reader.split(b'\n').take_while_inclusive(std::io::Result::is_ok);
        let lines = pieces.flat_map(move |bytes| {
            let text = bytes
                .map_err(Error::input)
                .and_then(|bytes| Ok(files::decode(&path, &bytes)?.into_owned() + "\n"));
            text.map_or_else(
                |error| vec![Err(error)],
                |text| files::lines(&text).map(|line| Ok(line.trim().to_owned())).collect(),
            )
        });
        let (path, prefixes) = (name.as_ref().to_owned(), Prefixes::new());
        Scripts { lines: Box::new((1..).zip(lines)), path, prefixes }
    }
}

/// A line's first word, and whether no more than a dot and a comment follow it.
pub(super) fn first_word(line: &str) -> (&str, bool) {
    let (word, rest) = line.split_at(line.find(|c: char| !c.is_alphabetic()).unwrap_or(line.len()));
    (word, matches!(rest.split('#').next().unwrap_or("").trim(), "" | "."))
}

impl Iterator for Scripts {
    type Item = Result<Script>;

    fn next(&mut self) -> Option<Self::Item> {
        let (mut prefixes, mut lines) = (self.prefixes.clone(), Vec::new());
        let (mut fault, mut begun, mut is_due) = (None, None, false);
        for (number, line) in &mut self.lines {
            let place = || Place::line(&self.path, number);
            let line = line.unwrap_or_else(|error| {
                fault.get_or_insert(error.moved_to(place()));
                String::new()
            });
            match first_word(&line) {
                (word, true) if word == "TC" || word.eq_ignore_ascii_case("commit") => {
                    (begun, is_due) = (None, true);
                    break;
                }
                ("TX", true) => begun = Some(place()),
                ("TA", true) => {
                    (prefixes, lines) = (self.prefixes.clone(), Vec::new());
                    (fault, begun, is_due) = (None, None, false);
                }
                // A patch's headers and prefixes change no triple.
                ("H" | "PA" | "PD", _) | ("", true) => {}
                _ => {
                    let declared = prefix_declaration(&line);
                    // The end of the stream commits what is left, as it does for a patch with no `TX`.
                    is_due |= declared.is_none();
                    self.prefixes.extend(declared);
                    lines.push((number, line));
                }
            }
        }
        let cut_short = |place| Error::input("the stream ends within this transaction").at(place);
        let script = Script { prefixes, files: vec![(self.path.display().to_string(), lines)] };
        begun.map(cut_short).or(fault).map(Err).or(is_due.then_some(Ok(script)))
    }
}
