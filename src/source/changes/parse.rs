//! From the lines of a commit to its axioms, triples and rows.

use std::sync::LazyLock;

use itertools::Itertools;
use oxrdfio::{RdfFormat, RdfParser};
use regex::Regex;

use super::script::first_word;
use super::{Change, Row, Script, Statement};
use crate::datalog::Terms;
use crate::error::{Error, Place, Result};
use crate::owl::{Axiom, Kind, Prefixes};

const QUOTED: &str = r#""(?:[^"\\]|\\.)*""#;

impl Script {
    /// Its changes, where `prefixes` hold unless the stream has declared others.
    pub fn parse(&self, prefixes: &Prefixes, terms: &Terms) -> Result<Vec<Change>> {
        let mut prefixes = std::borrow::Cow::Borrowed(prefixes);
        if !self.prefixes.is_empty() {
            prefixes.to_mut().extend(self.prefixes.clone());
        }
        let mut changes = Vec::new();
        for (file, lines) in &self.files {
            let file = Place::file(file);
            for (number, line) in lines {
                if let Some((name, iri)) = prefix_declaration(line) {
                    prefixes.to_mut().insert(name, iri);
                    continue;
                }
                let place = Place { line: Some(*number), ..file.clone() };
                match change(line, &prefixes, terms) {
                    Ok((is_added, Some(statement))) => {
                        changes.push(Change { is_added, statement, place })
                    }
                    Ok((_, None)) => {}
                    Err(error) => return Err(error.moved_to(place)),
                }
            }
        }
        Ok(changes)
    }
}

pub(super) fn prefix_declaration(line: &str) -> Option<(String, String)> {
    let inner = line.strip_prefix("Prefix")?.trim().strip_prefix('(')?.strip_suffix(')')?;
    let (name, iri) = inner.split_once('=')?;
    let iri = iri.trim().strip_prefix('<')?.strip_suffix('>')?;
    Some((name.trim().strip_suffix(':')?.to_owned(), iri.to_owned()))
}

/// Whether the line adds, and what. An annotation says nothing logical, and is no statement.
fn change(line: &str, prefixes: &Prefixes, terms: &Terms) -> Result<(bool, Option<Statement>)> {
    let Some(text) = line.strip_prefix(['+', '-']).map(str::trim_start) else {
        return match first_word(line).0 {
            sign @ ("A" | "D") => Ok((sign == "A", Some(triple(&line[1..], terms)?))),
            "Prefix" => Err(Error::input("expected `Prefix(name:=<iri>)`")),
            _ => Err(Error::input(
                "expected `+ AXIOM`, `- AXIOM`, `commit`, or a row of an RDF Patch",
            )),
        };
    };
    let name = text.split('(').next().unwrap_or(text).trim();
    let statement = if text.starts_with('<') || text.starts_with("_:") {
        Some(triple(text, terms)?)
    } else {
        match Axiom::parse(text, prefixes, terms) {
            Err(_) if Kind::from_name(name).is_none() && name != text => Some(row(text)?),
            axiom => axiom?.map(Statement::Axiom),
        }
    };
    Ok((line.starts_with('+'), statement))
}

fn triple(text: &str, terms: &Terms) -> Result<Statement> {
    let quads: Result<Vec<_>, _> =
        RdfParser::from_format(RdfFormat::NQuads).lenient().for_slice(text).collect();
    let quad = quads.map_err(|cause| Error::input(format!("the triple is malformed: {cause}")))?;
    let quad = quad
        .into_iter()
        .exactly_one()
        .map_err(|_| Error::input("expected one triple on the line"))?;
    let term = |node| crate::source::node_term(terms, node, "the changes");
    Ok(Statement::Triple([quad.subject.into(), quad.predicate.into(), quad.object].map(term)))
}

/// `table(cell, ...)` or `table(column: cell, ...)`. Any of the three may be in quotes.
fn row(text: &str) -> Result<Statement> {
    static ROW: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let name = format!(r"{QUOTED}|[\w.-]+");
        let whole = format!(r"^({name})\s*\((.*)\)\s*\.?$");
        let cell = format!(r#"^\s*(?:({name}):\s+)?({QUOTED}|[^,"]*?)\s*(,|$)"#);
        [whole, cell].map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
    });
    let malformed = || {
        Error::input("expected an axiom, `table(cell, ...)` or `table(column: cell, ...)`")
            .help("put a cell that holds a comma in double quotes, with \\\" for a quote")
    };
    let unquoted = |text: &str| match text.starts_with('"') {
        true => serde_json::from_str(text).map_err(|_| malformed()),
        false => Ok(text.to_owned()),
    };
    let (_, [table, mut rest]) = ROW[0].captures(text).ok_or_else(malformed)?.extract();
    let mut row = Row { table: unquoted(table)?, columns: Vec::new(), cells: Vec::new() };
    let mut has_more = !rest.trim().is_empty();
    while has_more {
        let cell = ROW[1].captures(rest).ok_or_else(malformed)?;
        row.columns.extend(cell.get(1).map(|name| unquoted(name.as_str())).transpose()?);
        row.cells.push(unquoted(&cell[2])?);
        (has_more, rest) = (&cell[3] == ",", &rest[cell[0].len()..]);
    }
    if !row.columns.is_empty() && row.columns.len() != row.cells.len() {
        return Err(Error::input("name the column of every cell, or of none"));
    }
    Ok(Statement::Row(row))
}
