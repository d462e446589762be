//! Relations as files, in Soufflé's form: one fact a line, with tabs between the columns.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::ast::{Declaration, Direction, FileForm, Type};
use super::store::runs;
use super::{Facts, Program, Table, Term, Terms, Value};
use crate::error::{Error, Place, Result};
use crate::files;

/// Reads each input relation of `program` from its file in `folder`: `NAME.facts` by default.
pub fn read(program: &Program, folder: &Path, terms: &Terms) -> Result<Facts> {
    let mut facts = Facts::default();
    for (name, form) in forms(program, Direction::Read) {
        let declared = program.declaration(name)?;
        let path = input_path(folder, name, form);
        if !path.exists() {
            return Err(Error::io(path, format!("there is no such file for the input `{name}`"))
                .help("name the folder of the facts with `-F`"));
        }
        read_into(facts.table_mut(name, declared.columns.len()), &path, declared, form, terms)?;
    }
    Ok(facts)
}

/// The files that [`read`] reads.
pub fn paths(program: &Program, folder: &Path) -> Vec<PathBuf> {
    forms(program, Direction::Read).map(|(name, form)| input_path(folder, name, form)).collect()
}

/// One fact of the input `relation`.
pub fn fact(
    program: &Program,
    relation: &str,
    cells: &[String],
    terms: &Terms,
) -> Result<Vec<Term>> {
    let inputs = || forms(program, Direction::Read).map(|(name, _)| name);
    if !inputs().any(|name| name == relation) {
        let unknown = Error::input(format!("`{relation}` is no input relation"));
        return Err(unknown.suggest(relation, inputs()));
    }
    let columns = &program.declaration(relation)?.columns;
    if cells.len() != columns.len() {
        let (width, given) = (columns.len(), cells.len());
        return Err(Error::input(format!("`{relation}` has {width} columns, not {given}")));
    }
    let values = cells.iter().zip(columns).map(|(cell, column)| value(cell, column, terms));
    values.try_collect().map_err(Error::input)
}

fn input_path(folder: &Path, name: &str, form: &FileForm) -> PathBuf {
    folder.join(form.file.clone().unwrap_or_else(|| format!("{name}.facts")))
}

fn forms(program: &Program, direction: Direction) -> impl Iterator<Item = &(String, FileForm)> {
    program.forms.iter().filter(move |(_, form)| form.direction == direction).unique()
}

fn read_into(
    table: &mut Table,
    path: &Path,
    Declaration { name, columns }: &Declaration,
    form: &FileForm,
    terms: &Terms,
) -> Result<()> {
    let text = files::read_text(path)?;
    // In a relation of one column, spaces may be a value.
    let is_blank = |line: &str| line.trim_matches(|c| c == ' ' && columns.len() != 1).is_empty();
    let lines = (1..).zip(files::lines(&text)).filter(|(_, line)| !is_blank(line));
    let (mut cells, mut row) = (Vec::new(), Vec::new());
    for (number, line) in lines.skip(form.has_header.into()) {
        let fault = |message: String| Error::input(message).at(Place::line(path, number));
        cells.clear();
        match &form.delimiter {
            _ if line == "()" && columns.is_empty() => {}
            None => cells.extend(line.split('\t')),
            Some(delimiter) => cells.extend(line.split(delimiter)),
        }
        if cells.len() != columns.len() {
            let (name, wanted, found) = (&name.text, columns.len(), cells.len());
            let delimiter = form.delimiter.as_ref().map_or("tabs".into(), |d| format!("{d:?}"));
            return Err(fault(format!("`{name}` has {wanted} columns, but this line has {found}"))
                .help(format!("columns are separated by {delimiter}, and nothing is quoted")));
        }
        row.clear();
        for (cell, column) in cells.iter().zip(columns) {
            row.push(value(cell, column, terms).map_err(fault)?);
        }
        table.push(&row);
    }
    Ok(())
}

fn value(cell: &str, (name, kind): &(String, Type), terms: &Terms) -> Result<Term, String> {
    let wanted = if *kind == Type::Number { "a whole number" } else { "a number" };
    parse(cell, *kind, terms).ok_or_else(|| format!("`{name}` must be {wanted}, not {cell:?}"))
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

/// A relation in the order of its values. Each value is compared and shown once, not once a row.
struct Ordered {
    values: Vec<Term>,
    /// The rows, as positions in `values`.
    ranks: Vec<Term>,
    arity: usize,
    rows: usize,
}

impl Ordered {
    fn new(facts: &Facts, relation: &str, terms: &Terms) -> Self {
        let (rows, arity) = facts.table(relation).map_or((0, 0), |t| (t.len(), t.arity()));
        let cells = facts.table(relation).map_or(&[][..], |t| &t.sorted().rows[..rows * arity]);
        let (mut numbers, mut values) = (FxHashMap::default(), Vec::new());
        let number = |&term: &Term| {
            *numbers.entry(term).or_insert_with(|| {
                values.push((term, values.len()));
                Term::index(values.len() - 1)
            })
        };
        let mut ranks: Vec<Term> = cells.iter().map(number).collect();
        values.sort_unstable_by(|a, b| terms.compare(a.0, b.0));
        let mut rank_of = vec![Term::ZERO; values.len()];
        values.iter().enumerate().for_each(|(rank, &(_, at))| rank_of[at] = Term::index(rank));
        ranks.iter_mut().for_each(|cell| *cell = rank_of[cell.bits() as usize]);
        let values = values.into_iter().map(|(term, _)| term).collect();
        Ordered { values, ranks: runs::sort(ranks, arity.max(1)), arity, rows }
    }

    /// Each row, as the entries of `shown` for its values.
    fn rows<'a, T>(&'a self, shown: &'a [T]) -> impl Iterator<Item = impl Iterator<Item = &'a T>> {
        let row = |row: usize| self.ranks[row * self.arity..][..self.arity].iter();
        (0..self.rows).map(move |at| row(at).map(|rank| &shown[rank.bits() as usize]))
    }
}

/// One output of a program, as text.
pub struct Listing<'a> {
    pub relation: &'a str,
    pub direction: Direction,
    pub file: String,
    pub text: String,
}

/// What each `.output` and `.printsize` line of `program` asks for.
pub fn listings<'a>(
    program: &'a Program,
    facts: &Facts,
    terms: &Terms,
) -> Result<Vec<Listing<'a>>> {
    let directions = [Direction::Write, Direction::Print, Direction::Count];
    let listing = |(relation, form): &'a (String, FileForm)| {
        if !relation.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Err(Error::input(format!(
                "the output relation `{relation}` needs a plain name, since it names a file"
            )));
        }
        let text = match form.direction {
            Direction::Count => format!("{relation}\t{}\n", facts.len(relation)),
            _ => lines(program.declaration(relation)?, form, facts, terms)?,
        };
        let file = form.file.clone().unwrap_or_else(|| format!("{relation}.csv"));
        Ok(Listing { relation, direction: form.direction, file, text })
    };
    let all: Vec<_> =
        directions.into_iter().flat_map(|to| forms(program, to)).map(listing).try_collect()?;
    let written = all.iter().filter(|listing| listing.direction == Direction::Write);
    match written.map(|listing| &listing.file).duplicates().next() {
        Some(file) => Err(Error::input(format!("two outputs would be written to {file}"))),
        None => Ok(all),
    }
}

fn lines(declared: &Declaration, form: &FileForm, facts: &Facts, terms: &Terms) -> Result<String> {
    let (name, delimiter) = (&declared.name.text, form.delimiter.as_deref().unwrap_or("\t"));
    let ordered = Ordered::new(facts, name, terms);
    let shown = ordered.values.iter().map(|term| terms.show(*term)).collect_vec();
    if let Some(cell) = shown.iter().find(|c| c.contains(['\n', '\r']) || c.contains(delimiter)) {
        let message =
            format!("`{name}` holds {cell:?}, which its file could not tell from two cells");
        return Err(Error::input(message).help("use `--json`"));
    }
    let shown = shown.into_iter().map(|cell| cell.into_owned() + delimiter).collect_vec();
    let mut text = String::new();
    if form.has_header {
        text = declared.columns.iter().map(|(column, _)| column).join(delimiter) + "\n";
    }
    for row in ordered.rows(&shown) {
        row.for_each(|cell| text.push_str(cell));
        match ordered.arity {
            0 => text.push_str("()"),
            _ => text.truncate(text.len() - delimiter.len()),
        }
        text.push('\n');
    }
    Ok(text)
}

/// The output relations as an object of arrays of rows.
pub fn json(program: &Program, facts: &Facts, terms: &Terms) -> serde_json::Value {
    let cell = |term: &Term| match terms.value(*term) {
        Value::Integer(n) => serde_json::Value::from(n),
        Value::Float(x) => x.into(),
        _ => terms.show(*term).into(),
    };
    let rows = |name| {
        let ordered = Ordered::new(facts, name, terms);
        let shown = ordered.values.iter().map(cell).collect_vec();
        let rows: serde_json::Value =
            ordered.rows(&shown).map(|row| row.cloned().collect_vec()).collect();
        (name, rows)
    };
    program.outputs.iter().map(|name| name.text.as_str()).unique().map(rows).collect()
}
