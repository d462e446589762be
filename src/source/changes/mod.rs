//! Changes, in commits: `+` and `-` lines, RDF Patch, or a folder of changesets.

mod changesets;
mod parse;
mod script;

use std::io::BufRead;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

pub use changesets::Changesets;
pub use script::{Script, Scripts};

use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};
use crate::owl::{Axiom, Kind, Prefixes};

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
    Row(Row),
}

/// A row of a table or of a relation, as it was written.
#[derive(Clone, Debug)]
pub struct Row {
    pub table: String,
    /// The column of each cell, or none at all if the cells are in the table's order.
    pub columns: Vec<String>,
    pub cells: Vec<String>,
}

impl Change {
    /// The error that refuses this change.
    pub fn refusal(&self, message: impl std::fmt::Display) -> Error {
        Error::input(message).at(self.place.clone())
    }

    pub fn row(&self) -> Option<&Row> {
        if let Statement::Row(row) = &self.statement { Some(row) } else { None }
    }

    fn axiom(&self, terms: &Terms) -> Result<Axiom> {
        match &self.statement {
            Statement::Axiom(axiom) => Ok(axiom.clone()),
            Statement::Triple(triple) => Axiom::of_triple(*triple, terms).ok_or_else(|| {
                self.refusal("this triple is no axiom by itself; write it in functional syntax")
            }),
            Statement::Row(Row { table, .. }) => Err(self
                .refusal(format!("`{table}` is no kind of axiom, and there are no tables"))
                .suggest(table, Kind::ALL.iter().map(|kind| kind.name()))),
        }
    }
}

/// The axioms that `changes` really add or withdraw, in order, each with whether it then holds.
pub fn net_axioms<'a>(
    changes: impl IntoIterator<Item = &'a Change>,
    terms: &Terms,
    holds: impl Fn(&Axiom) -> bool,
) -> Result<Vec<(Axiom, bool)>> {
    let mut last = FxHashMap::<Axiom, (usize, bool)>::default();
    for (position, change) in changes.into_iter().enumerate() {
        let axiom = change.axiom(terms)?;
        if !change.is_added && !last.get(&axiom).map_or_else(|| holds(&axiom), |(_, is)| *is) {
            return Err(change.refusal("the ontology has no such axiom to withdraw"));
        }
        last.insert(axiom, (position, change.is_added));
    }
    let changed = last.into_iter().filter(|(axiom, (_, is))| *is != holds(axiom));
    Ok(changed.sorted_by_key(|(_, last)| *last).map(|(axiom, (_, is))| (axiom, is)).collect())
}

/// Yields each commit as soon as its last line has been read. A commit with a bad line is an error,
/// and the stream goes on after it.
pub struct ChangeStream {
    scripts: Scripts,
    prefixes: Prefixes,
    terms: Terms,
}

impl ChangeStream {
    /// Reads a file, a pipe or, for `-`, standard input.
    pub fn open(path: &Path, prefixes: &Prefixes, terms: &Terms) -> Result<Self> {
        Ok(Self::of(Scripts::open(path)?, prefixes, terms))
    }

    /// `name` is how messages refer to the stream.
    pub fn new(
        name: impl AsRef<Path>,
        reader: impl BufRead + 'static,
        prefixes: &Prefixes,
        terms: &Terms,
    ) -> Self {
        Self::of(Scripts::new(name, reader), prefixes, terms)
    }

    fn of(scripts: Scripts, prefixes: &Prefixes, terms: &Terms) -> Self {
        ChangeStream { scripts, prefixes: prefixes.clone(), terms: terms.clone() }
    }
}

impl Iterator for ChangeStream {
    type Item = Result<Vec<Change>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.scripts.next()?.and_then(|script| script.parse(&self.prefixes, &self.terms)))
    }
}
