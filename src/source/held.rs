//! A table in memory, to which rows can be added and from which they can be removed.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::cells::{Spelling, cell_among};
use super::changes::{Change, Row};
use super::csv::{Columns, find_name};
use crate::datalog::{Term, Terms};
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub(super) struct Held {
    pub header: Vec<String>,
    /// All of them.
    pub columns: Columns,
    pub is_edited: bool,
}

/// The rows so far, by the hash of their values in some columns.
#[derive(Default)]
struct Lookup {
    rows: FxHashMap<u64, SmallVec<u32, 2>>,
    count: usize,
}

impl Held {
    pub fn select(&self, positions: &[usize]) -> Columns {
        let Columns { lines, values, notes } = &self.columns;
        let values = positions.iter().map(|&position| values[position].clone()).collect();
        Columns { lines: lines.clone(), values, notes: notes.clone() }
    }

    /// Makes the changes in order. A new row counts as a further line of the file.
    pub fn edit(
        &mut self,
        changes: &[(&Change, &Row)],
        spelling: &Spelling,
        terms: &Terms,
    ) -> Result<()> {
        let holds_numbers = |column: &Vec<Term>| {
            let mut values = column.iter().filter(|value| **value != Term::MISSING).peekable();
            values.peek().is_some() && values.all(|value| terms.value(*value).number().is_some())
        };
        let numeric = self.columns.values.iter().map(holds_numbers).collect_vec();
        let mut line = self.columns.lines.iter().max().copied().unwrap_or(1);
        let mut is_removed = vec![false; self.columns.lines.len()];
        let mut lookups = FxHashMap::<Vec<usize>, Lookup>::default();
        for (change, row) in changes {
            let here = |error: Error| error.at(change.place.clone());
            let positions = self.positions(row).map_err(here)?;
            let value = |(&at, cell): (&usize, &String)| {
                cell_among(cell.trim(), numeric[at], spelling, terms).ok_or_else(|| {
                    change.refusal(format!("`{cell}` is no number, but `{}` is", self.header[at]))
                })
            };
            let values: Vec<Term> = positions.iter().zip(&row.cells).map(value).try_collect()?;
            if change.is_added {
                for (at, column) in self.columns.values.iter_mut().enumerate() {
                    let given = positions.iter().position(|position| *position == at);
                    column.push(given.map_or(Term::MISSING, |given| values[given]));
                }
                line += 1;
                self.columns.lines.push(line);
                is_removed.push(false);
            } else {
                let lookup = lookups.entry(positions.clone()).or_default();
                let found = self.find(lookup, &positions, &values, &is_removed).map_err(here)?;
                is_removed[found] = true;
            }
        }
        // The last row fills each gap, so that the others keep their numbers and their facts.
        for row in is_removed.iter().positions(|is| *is).rev() {
            self.columns.lines.swap_remove(row);
            self.columns.values.iter_mut().for_each(|column| _ = column.swap_remove(row));
        }
        self.is_edited = true;
        Ok(())
    }

    fn positions(&self, Row { table, columns, cells }: &Row) -> Result<Vec<usize>> {
        if columns.is_empty() && cells.len() != self.header.len() {
            let (width, given) = (self.header.len(), cells.len());
            return Err(Error::input(format!("`{table}` has {width} columns, not {given}"))
                .help(format!("give them all, or name some: `{table}({}: ...)`", self.header[0])));
        }
        let named = columns.iter().map(|name| find_name("column", &self.header, name));
        let named: Vec<usize> = named.try_collect()?;
        match named.iter().duplicates().next() {
            Some(&twice) => Err(Error::input(format!("`{}` is given twice", self.header[twice]))),
            None if named.is_empty() => Ok((0..cells.len()).collect()),
            None => Ok(named),
        }
    }

    /// A row that has these values, unless rows that differ from each other do.
    fn find(
        &self,
        lookup: &mut Lookup,
        positions: &[usize],
        values: &[Term],
        is_removed: &[bool],
    ) -> Result<usize> {
        let columns = &self.columns.values;
        let key = |row: usize| positions.iter().map(move |&position| columns[position][row]);
        let mut buffer = Vec::new();
        for row in std::mem::replace(&mut lookup.count, is_removed.len())..is_removed.len() {
            buffer.splice(.., key(row));
            lookup.rows.entry(FxBuildHasher.hash_one(&buffer[..])).or_default().push(row as u32);
        }
        let rows = lookup.rows.get(&FxBuildHasher.hash_one(values)).into_iter().flatten();
        let rows = rows.map(|&row| row as usize);
        let rows = rows.filter(|&row| !is_removed[row] && key(row).eq(values.iter().copied()));
        match rows.collect_vec()[..] {
            [] => Err(Error::input("the table has no such row to remove")),
            ref all @ [.., last] => {
                match all.iter().all(|&row| columns.iter().all(|cells| cells[row] == cells[last])) {
                    true => Ok(last),
                    false => Err(Error::input(format!("{} rows have these cells", all.len()))
                        .help("name enough columns to tell them apart")),
                }
            }
        }
    }
}
