//! Reads a user's own transfer results.

use std::path::Path;

use hashbrown::HashMap;
use itertools::Itertools;

use super::{Aucs, Knowledge, Scores};
use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};
use crate::source::{Csv, Spelling, from_cell};

/// Larger scores would overflow the sums of squares.
const MAX_SCORE: f64 = 1e100;

impl Scores {
    /// Reads a CSV file with the columns `source,target,fti`, or else with
    /// `source,target,local,hard,soft`, which `omega` weighs. The domains must be in `knowledge`.
    ///
    /// A pair with no row, or with an empty score, is missing. A domain's score for itself is
    /// ignored.
    pub fn read(path: &Path, knowledge: &Knowledge, omega: [f64; 2]) -> Result<Scores> {
        let csv = Csv::read(path)?;
        let columns = |names: &[&str]| -> Result<Vec<_>> {
            let hint = "the columns are `source,target,fti` or `source,target,local,hard,soft`";
            names.iter().map(|name| csv.column(name).map_err(|error| error.help(hint))).collect()
        };
        let ends = columns(&["source", "target"])?;
        let measures = match columns(&["fti"]) {
            Err(_) if csv.column("local").is_ok() => columns(&["local", "hard", "soft"])?,
            fti => fti?,
        };
        let numbers = numbers(&csv, &measures)?;

        let names = || knowledge.domains.iter().map(|domain| domain.name.as_str());
        let positions: HashMap<_, _> = names().zip(0..).collect();
        let (mut found, mut row) = (HashMap::new(), 0);
        csv.for_each_row(|line, cells| {
            let here = |error: Error| error.at(Place::line(path, line));
            let (source, target) = (from_cell(cells[ends[0]]), from_cell(cells[ends[1]]));
            let locate =
                |name| positions.get(name).map_or_else(|| knowledge.position(name), |&p| Ok(p));
            let pair = (locate(source).map_err(here)?, locate(target).map_err(here)?);
            let fti = match numbers.iter().map(|column| column[row]).collect_vec()[..] {
                [fti] => fti,
                [Some(local), Some(hard), Some(soft)] => {
                    Some(Aucs { local, hard, soft }.fti(omega))
                }
                _ => None,
            };
            row += 1;
            match found.insert(pair, (line, fti)) {
                None => Ok(()),
                Some((first, _)) => Err(here(Error::input(format!(
                    "the transfer from `{source}` to `{target}` is already on line {first}"
                )))
                .help("give one row for each pair, with the mean of repeated runs")),
            }
        })?;
        if found.iter().all(|((source, target), (_, fti))| source == target || fti.is_none()) {
            return Err(Error::io(path, "the file has no score between two domains"));
        }
        Ok(Scores::from_fn(names().map_into().collect(), |source, target| {
            found.get(&(source, target))?.1
        }))
    }
}

/// The `columns` of the file, which must hold numbers or nothing.
fn numbers(csv: &Csv, columns: &[usize]) -> Result<Vec<Vec<Option<f64>>>> {
    let terms = Terms::new();
    let table = csv.columns(columns, &Spelling::default(), &terms)?;
    let number = |term: Term| terms.value(term).number().filter(|x| x.abs() <= MAX_SCORE);
    for (values, &column) in table.values.iter().zip(columns) {
        let faults = values.iter().zip(&table.lines);
        let faults = faults.filter(|&(&term, _)| term != Term::MISSING && number(term).is_none());
        // One bad cell turns its whole column into text, so blame a cell that looks like no number.
        let innocent = |text: &str| text.replace(',', ".").parse().is_ok_and(f64::is_finite);
        let faults = faults.map(|(&term, &line)| (terms.show(term), line));
        if let Some((cell, line)) = faults.min_by_key(|(cell, _)| innocent(cell)) {
            let name = &csv.header()[column];
            return Err(Error::input(format!("`{cell}` in the column `{name}` is not a score"))
                .at(Place::line(csv.path(), line as usize))
                .help("write a plain number, or leave the cell empty"));
        }
    }
    let column = |values: &Vec<Term>| values.iter().map(|&term| number(term)).collect();
    Ok(table.values.iter().map(column).collect())
}
