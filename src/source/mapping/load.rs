//! Loading the columns that a mapping reads.

use std::path::PathBuf;

use rayon::prelude::*;

use super::individuals::PlainKey;
use super::{MappedTable, Mapping};
use crate::datalog::{Facts, Term, Value};
use crate::error::{Place, Result};
use crate::source::csv::{Columns, find_name};
use crate::source::database::Database;

/// The rows of the tables that a mapping names.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// The inputs of [`Mapping::program`].
    pub facts: Facts,
    /// What the user should know about how the cells were read.
    pub notes: Vec<String>,
    lines: Vec<(PathBuf, Vec<u32>)>,
}

impl Tables {
    pub(super) fn add(&mut self, relation: &str, path: PathBuf, columns: Columns) {
        let relation = self.facts.table_mut(relation, columns.values.len() + 1);
        let mut values = Vec::new();
        for row in 0..columns.lines.len() {
            values.clear();
            values.push(Term::index(row));
            values.extend(columns.values.iter().map(|column| column[row]));
            relation.push(&values);
        }
        self.notes.extend(columns.notes);
        self.lines.push((path, columns.lines));
    }

    /// How many rows the table has. `table` is a position in [`Mapping::tables`].
    pub fn rows(&self, table: usize) -> usize {
        self.lines[table].1.len()
    }

    /// The file and the line of a row.
    pub fn place(&self, table: usize, row: usize) -> Place {
        let (path, lines) = &self.lines[table];
        Place::line(path, lines[row] as usize)
    }
}

impl Mapping {
    /// Reads the tables that the mapping names.
    pub fn load(&self, database: &Database) -> Result<Tables> {
        let read = |table: &MappedTable| {
            let found = find_name("table", database.table_names(), &table.name)?;
            let columns = database.columns(found, &table.header, &table.loaded, &self.terms)?;
            Ok((database.path(found).to_owned(), columns))
        };
        // Collected in two steps, so that the first fault is reported whichever thread meets it.
        let read: Vec<Result<_>> = self.tables.par_iter().map(read).collect();
        let (paths, read): (Vec<_>, Vec<_>) = read.into_iter().collect::<Result<_>>()?;
        self.check_plain_keys(&read)?;
        let mut tables = Tables::default();
        for ((table, path), columns) in self.tables.iter().zip(paths).zip(read) {
            tables.add(&table.relation, path, columns);
        }
        Ok(tables)
    }

    /// Loan 5 is not account 5, so only one table may name its individuals by bare integers.
    fn check_plain_keys(&self, read: &[Columns]) -> Result<()> {
        let holds_integers = |key: &&PlainKey| {
            let position = self.tables[key.table].loaded.partition_point(|&c| c < key.column);
            let values = read[key.table].values[position].iter();
            let mut values = values.filter(|&&value| value != Term::MISSING).peekable();
            values.peek().is_some()
                && values.all(|&value| matches!(self.terms.value(value), Value::Integer(_)))
        };
        let mut keys = self.plain_keys.iter().filter(holds_integers);
        let Some(first) = keys.next() else { return Ok(()) };
        let Some(second) = keys.find(|key| key.table != first.table) else { return Ok(()) };
        let [one, other] = [first, second].map(|key| {
            let table = &self.tables[key.table];
            format!("{}.{}", table.name, table.header[key.column])
        });
        let message = format!(
            "plain integers from both `{one}` and `{other}` name individuals, \
             so equal numbers would be taken for the same thing"
        );
        let template = format!("<:{}{{{}}}>", self.tables[second.table].name, second.variable);
        let help = format!("give each kind of thing its own template, such as `{template}`");
        Err(second.span.error(message).help(help))
    }
}
