//! The examples on which a query and the classifier disagree, with their rows.

use itertools::Itertools;

use super::borders::Borders;
use super::rows::Rows;
use super::wording::Wording;
use crate::datalog::Term;
use crate::error::Result;
use crate::owl;

/// How many exceptions of each kind are described, and how many rows of each.
const MAX_EXCEPTIONS: usize = 25;
const MAX_ROWS: usize = 12;

#[derive(Clone, Debug)]
pub struct Exception {
    pub name: String,
    /// Whether the classifier says yes, so that the query misses it.
    pub is_positive: bool,
    /// The first of the rows that hold it, and how many there are in all.
    pub rows: Vec<ShownRow>,
    pub row_count: usize,
}

#[derive(Clone, Debug)]
pub struct ShownRow {
    pub table: String,
    /// Each column that was loaded, with its value. A missing value is empty.
    pub cells: Vec<(String, String)>,
    pub place: Option<String>,
}

/// Describes the first few of the `wrong` examples, which all have one label.
pub(super) fn describe<'a>(
    wrong: impl Iterator<Item = &'a [Term]>,
    is_positive: bool,
    (borders, rows, wording): (&Borders, &Rows, Wording),
) -> Result<Vec<Exception>> {
    let tuples = wrong.take(MAX_EXCEPTIONS).collect_vec();
    let name = |term: Term| match term {
        Term::MISSING => String::new(),
        _ => wording.vocabulary.name_in_words(owl::class_iri(wording.terms, term).unwrap_or(term)),
    };
    let show = |row: usize| {
        let (table, cells, place) = rows.describe(row);
        // An assertion of the ontology has neither a table nor column names.
        let cells = cells.iter().zip(["Subject", "Class or property", "Value"].iter().cycle());
        let cells =
            cells.map(|(&(column, cell), part)| (column.unwrap_or(part).into(), name(cell)));
        ShownRow {
            table: if place.is_some() { table } else { "assertions" }.to_owned(),
            cells: cells.collect(),
            place: place.map(|place| place.short()),
        }
    };
    let exception = |(tuple, own): (&&[Term], Vec<usize>)| Exception {
        name: tuple.iter().map(|&individual| name(individual)).join(", "),
        is_positive,
        row_count: own.len(),
        rows: own.into_iter().sorted().take(MAX_ROWS).map(show).collect(),
    };
    Ok(tuples.iter().zip(borders.within(0, &tuples)?).map(exception).collect())
}
