//! Relations as files, in Soufflé's form: one fact a line, with tabs between the columns.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use super::ast::{Name, Type};
use super::{Facts, Program, Term, Terms, Value};
use crate::error::{Error, Place, Result};
use crate::files;

/// Reads `NAME.facts` from `folder` for each input relation of `program`.
pub fn read(program: &Program, folder: &Path, terms: &Terms) -> Result<Facts> {
    let mut facts = Facts::default();
    let is_input = |name: &Name| program.inputs.iter().any(|input| input.text == name.text);
    for declared in
        program.declarations.iter().filter(|d| is_input(&d.name)).unique_by(|d| &d.name.text)
    {
        let (path, columns) =
            (folder.join(format!("{}.facts", declared.name.text)), &declared.columns);
        let text = files::read_text(&path)?;
        let table = facts.table_mut(&declared.name.text, columns.len());
        let mut row = Vec::new();
        // In a relation of one column, spaces may be a value.
        let is_blank =
            |line: &str| line.trim_matches(|c| c == ' ' && columns.len() != 1).is_empty();
        for (number, line) in (1..).zip(files::lines(&text)).filter(|(_, line)| !is_blank(line)) {
            let fault = |message: String| Error::input(message).at(Place::line(&path, number));
            let cells =
                if line == "()" && columns.is_empty() { 0 } else { line.split('\t').count() };
            if cells != columns.len() {
                let message = format!(
                    "`{}` has {} columns, but this line has {cells}",
                    declared.name.text,
                    columns.len()
                );
                return Err(fault(message).help("columns are separated by tabs"));
            }
            row.clear();
            for (cell, (name, kind)) in line.split('\t').zip(columns) {
                let wanted = if *kind == Type::Number { "a whole number" } else { "a number" };
                row.push(
                    parse(cell, *kind, terms)
                        .ok_or_else(|| fault(format!("`{name}` must be {wanted}, not {cell:?}")))?,
                );
            }
            table.push(&row);
        }
    }
    Ok(facts)
}

fn parse(cell: &str, kind: Type, terms: &Terms) -> Option<Term> {
    let whole = || cell.trim().parse().ok().map(|n| terms.integer(n));
    let number = || {
        whole().or_else(|| {
            cell.trim().parse().ok().filter(|x: &f64| x.is_finite()).map(|x| terms.float(x))
        })
    };
    match kind {
        Type::Number => whole(),
        Type::Float => number(),
        Type::Symbol => Some(terms.text(cell)),
        // A code such as `007` stays a text.
        Type::Any => {
            number().filter(|term| terms.show(*term) == cell).or_else(|| Some(terms.text(cell)))
        }
    }
}

/// Each output relation's rows, in the order of their values.
fn outputs<'a>(
    program: &'a Program,
    facts: &'a Facts,
    terms: &Terms,
) -> impl Iterator<Item = (&'a str, Vec<&'a [Term]>)> {
    program.outputs.iter().map(|name| name.text.as_str()).unique().map(|name| {
        let mut rows = facts.rows(name).collect_vec();
        rows.par_sort_by(|a, b| terms.compare_rows(a, b));
        (name, rows)
    })
}

/// Each output relation, with the text of its file.
pub fn listings<'a>(
    program: &'a Program,
    facts: &'a Facts,
    terms: &Terms,
) -> Result<Vec<(&'a str, String)>> {
    let listing = |(name, rows): (&'a str, Vec<&[Term]>)| {
        if !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Err(Error::input(format!(
                "the output relation `{name}` needs a plain name, since it names a file"
            )));
        }
        let mut text = String::new();
        for row in rows {
            for (column, cell) in row.iter().map(|term| terms.show(*term)).enumerate() {
                if cell.contains(['\t', '\n', '\r']) {
                    return Err(Error::input(format!(
                        "`{name}` holds {cell:?}, which a tab-separated file cannot"
                    ))
                    .help("use `--json`"));
                }
                text.push_str(if column == 0 { "" } else { "\t" });
                text.push_str(&cell);
            }
            text.push_str(if row.is_empty() { "()\n" } else { "\n" });
        }
        Ok((name, text))
    };
    outputs(program, facts, terms).map(listing).collect()
}

/// The output relations as an object of arrays of rows.
pub fn json(program: &Program, facts: &Facts, terms: &Terms) -> serde_json::Value {
    let cell = |term: &Term| match terms.value(*term) {
        Value::Integer(n) => serde_json::Value::from(n),
        Value::Float(x) => x.into(),
        _ => terms.show(*term).into(),
    };
    let rows = |rows: Vec<&[Term]>| {
        rows.into_iter()
            .map(|row| row.iter().map(cell).collect_vec())
            .collect::<serde_json::Value>()
    };
    outputs(program, facts, terms).map(|(name, all)| (name, rows(all))).collect()
}
