//! A stream of changes, in commits: `+ AXIOM`, `- AXIOM` and `commit` lines, or RDF Patch.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use oxrdfio::{RdfFormat, RdfParser};

use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};
use crate::files;
use crate::owl::{Axiom, Prefixes};

#[derive(Clone, Debug)]
pub struct Change {
    /// Whether the statement arrives, or is withdrawn.
    pub is_added: bool,
    pub statement: Statement,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Axiom(Axiom),
    Triple([Term; 3]),
}

/// Yields each commit as soon as its last line has been read. A commit with a bad line is an error,
/// and the stream goes on after it.
pub struct ChangeStream {
    lines: std::iter::Zip<std::ops::RangeFrom<usize>, Box<dyn Iterator<Item = Result<String>>>>,
    path: PathBuf,
    prefixes: Prefixes,
    terms: Terms,
}

enum Line {
    Change(bool, Statement),
    Begin,
    Commit,
    Abort,
    Nothing,
}

impl ChangeStream {
    /// Reads a file, a pipe or, for `-`, standard input.
    pub fn open(path: &Path, prefixes: &Prefixes, terms: &Terms) -> Result<Self> {
        Ok(if path == Path::new("-") {
            Self::new("standard input", std::io::stdin().lock(), prefixes, terms)
        } else if path.is_file() {
            Self::new(path, std::io::Cursor::new(files::read_text(path)?), prefixes, terms)
        } else {
            Self::new(path, files::open(path)?, prefixes, terms)
        })
    }

    /// `name` is how messages refer to the stream.
    pub fn new(
        name: impl AsRef<Path>,
        reader: impl BufRead + 'static,
        prefixes: &Prefixes,
        terms: &Terms,
    ) -> Self {
        let path = name.as_ref().to_owned();
        // A reader that has failed once may fail for ever.
        let pieces = reader.split(b'\n').take_while_inclusive(std::io::Result::is_ok);
        let lines = pieces.flat_map(move |bytes| {
            let text = bytes
                .map_err(Error::input)
                .and_then(|bytes| Ok(files::decode(&path, &bytes)?.into_owned() + "\n"));
            text.map_or_else(
                |error| vec![Err(error)],
                |text| files::lines(&text).map(|line| Ok(line.to_owned())).collect(),
            )
        });
        ChangeStream {
            lines: (1..).zip(Box::new(lines) as Box<dyn Iterator<Item = _>>),
            path: name.as_ref().to_owned(),
            prefixes: prefixes.clone(),
            terms: terms.clone(),
        }
    }

    fn parse(&mut self, line: &str) -> Result<Line> {
        if let Some(statement) = line.strip_prefix(['+', '-']).map(str::trim_start) {
            let statement = match statement.starts_with(['<', '_']) {
                true => Some(triple(statement, &self.terms)?),
                false => {
                    Axiom::parse(statement, &self.prefixes, &self.terms)?.map(Statement::Axiom)
                }
            };
            return Ok(statement.map_or(Line::Nothing, |statement| {
                Line::Change(line.starts_with('+'), statement)
            }));
        }
        let (word, rest) =
            line.split_at(line.find(|c: char| !c.is_alphabetic()).unwrap_or(line.len()));
        let is_alone = matches!(rest.split('#').next().unwrap_or("").trim(), "" | ".");
        Ok(match word {
            "A" | "D" => Line::Change(word == "A", triple(rest, &self.terms)?),
            "TX" if is_alone => Line::Begin,
            "TC" if is_alone => Line::Commit,
            "TA" if is_alone => Line::Abort,
            // A patch's headers and prefixes change no triple.
            "H" | "PA" | "PD" => Line::Nothing,
            "" if is_alone => Line::Nothing,
            "Prefix" => {
                let inner = rest.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
                let parts =
                    inner.and_then(|inner| inner.split_once('=')).and_then(|(prefix, iri)| {
                        Some((
                            prefix.trim().strip_suffix(':')?,
                            iri.trim().strip_prefix('<')?.strip_suffix('>')?,
                        ))
                    });
                let (prefix, iri) =
                    parts.ok_or_else(|| Error::input("expected `Prefix(name:=<iri>)`"))?;
                self.prefixes.insert(prefix.to_owned(), iri.to_owned());
                Line::Nothing
            }
            _ if is_alone && word.eq_ignore_ascii_case("commit") => Line::Commit,
            _ => {
                return Err(Error::input(
                    "expected `+ AXIOM`, `- AXIOM`, `commit`, or a row of an RDF Patch",
                ));
            }
        })
    }
}

fn triple(text: &str, terms: &Terms) -> Result<Statement> {
    let quads: Result<Vec<_>, _> =
        RdfParser::from_format(RdfFormat::NQuads).lenient().for_slice(text).collect();
    let quad = quads.map_err(|cause| Error::input(format!("the triple is malformed: {cause}")))?;
    let quad = quad
        .into_iter()
        .exactly_one()
        .map_err(|_| Error::input("expected one triple on the line"))?;
    let term = |node| super::node_term(terms, node, "the changes");
    Ok(Statement::Triple([quad.subject.into(), quad.predicate.into(), quad.object].map(term)))
}

impl Iterator for ChangeStream {
    type Item = Result<Vec<Change>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut commit = Ok(Vec::new());
        let mut begun = None;
        while let Some((number, line)) = self.lines.next() {
            let place = Place::line(&self.path, number);
            match (line.and_then(|line| self.parse(line.trim())), &mut commit) {
                (Ok(Line::Commit), _) => return Some(commit),
                (Ok(Line::Begin), _) => begun = Some(place),
                (Ok(Line::Abort), _) => (commit, begun) = (Ok(Vec::new()), None),
                (Ok(Line::Change(is_added, statement)), Ok(changes)) => {
                    changes.push(Change { is_added, statement, place })
                }
                (Err(error), Ok(_)) => commit = Err(error.moved_to(place)),
                _ => {}
            }
        }
        match begun {
            Some(place) => {
                Some(Err(Error::input("the stream ends within this transaction").at(place)))
            }
            // The end of the stream commits what is left, as it does for a patch with no `TX`.
            None => Some(commit).filter(|commit| !commit.as_ref().is_ok_and(Vec::is_empty)),
        }
    }
}
