//! Table atoms: their columns, their row numbers and their missing values.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{KeyColumns, MappedTable, RowAtom};
use crate::datalog::Program;
use crate::datalog::ast::{Atom, Expr, ExprKind, Literal, Name, Rule, Test};
use crate::error::Result;
use crate::source::cells::plain_value;
use crate::source::csv::find_name;
use crate::source::database::Database;
use crate::source::helpers::Helpers;
use crate::source::names::Names;
use crate::source::syntax::{self, atoms_mut, for_each_expr, inner_body, variable, wildcard};

/// The position among `tables` of the one that `atom` reads.
pub fn table_of(atom: &Atom, tables: &[MappedTable]) -> Option<usize> {
    tables.iter().position(|table| table.relation == atom.relation.text)
}

/// Gives each table atom an argument for the row's number and one for every column.
pub fn resolve_tables(
    program: &mut Program,
    names: &Names,
    helpers: &Helpers,
    database: &Database,
) -> Result<Vec<MappedTable>> {
    let mut tables: Vec<MappedTable> = Vec::new();
    let read = program.rules.iter_mut().flat_map(|rule| atoms_mut(&mut rule.body));
    for atom in read.filter(|atom| !helpers.has(atom)) {
        let Name { text, span } = &atom.relation;
        let found = find_name("table", database.table_names(), text).map_err(|error| {
            if names.has_predicate(text) {
                return error.help("a body reads tables and helpers, not the ontology");
            }
            error.suggest(text, helpers.names().chain(database.table_names()))
        });
        let found = syntax::located(found, span)?;
        let name = &database.table_names()[found];
        let table = tables.iter().position(|table| table.name == *name).unwrap_or(tables.len());
        if table == tables.len() {
            let (relation, header) = (format!("table.{name}"), database.header(found)?);
            tables.push(MappedTable { name: name.clone(), relation, header, loaded: Vec::new() });
        }
        let mut values = syntax::in_column_order(atom, &tables[table].header)?;
        for value in &mut values {
            if let ExprKind::Text(text) = &value.kind {
                value.kind = ExprKind::Term(plain_value(text, names.terms()));
            }
        }
        values.insert(0, wildcard(span));
        *atom = syntax::atom(&tables[table].relation, span, values);
    }
    Ok(tables)
}

/// Makes missing values behave as SQL's NULL does, and names the rows that each rule joins.
pub fn drop_missing_values(program: &mut Program, tables: &[MappedTable]) {
    let mut added = Vec::new();
    for rule in &mut program.rules {
        let (mut optional, mut uses) = (BTreeSet::new(), BTreeMap::new());
        for_each_expr(rule, &mut |expr| {
            if let ExprKind::Optional(name) = &expr.kind {
                optional.insert(name.clone());
                expr.kind = ExprKind::Variable(name.clone());
            }
            if let Some(name) = variable(expr) {
                *uses.entry(name.to_owned()).or_default() += 1;
            }
        });
        let mut guards = Guards { tables, optional, uses, rows: 0, added: &mut added };
        guards.guard(&mut rule.body, BTreeSet::new());
    }
    for rule in added {
        program.declare(rule.heads[0].relation.clone(), rule.heads[0].arguments.len());
        program.rules.push(rule);
    }
}

struct Guards<'a> {
    tables: &'a [MappedTable],
    /// The variables marked `x?` anywhere in the rule.
    optional: BTreeSet<String>,
    uses: BTreeMap<String, usize>,
    rows: usize,
    added: &'a mut Vec<Rule>,
}

impl Guards<'_> {
    /// `read` holds the variables that a table atom around this body already binds.
    fn guard(&mut self, body: &mut Vec<Literal>, mut read: BTreeSet<String>) {
        for mut literal in std::mem::take(body) {
            let mut guards = Vec::new();
            match &mut literal {
                Literal::Atom(atom) if table_of(atom, self.tables).is_some() => {
                    for value in atom.values() {
                        // Even an optional value must be present to join: NULL equals nothing.
                        if let Some(name) = variable(value)
                            && !(read.insert(name.to_owned()) && self.optional.contains(name))
                        {
                            guards.push(syntax::test(Test::Present, true, value));
                        }
                    }
                    // With its own variable, each of two equal rows counts in an aggregate.
                    self.rows += 1;
                    let row = format!("row'{}", self.rows);
                    atom.arguments[0].value = Expr::variable(row, &atom.relation.span);
                }
                Literal::Not(atom) if table_of(atom, self.tables).is_some() => self.negate(atom),
                _ => {}
            }
            body.push(literal);
            body.extend(guards);
        }
        for inner in body.iter_mut().filter_map(inner_body) {
            self.guard(inner, read.clone());
        }
    }

    /// `!t(x?, y)`, with `y` nowhere else, denies a row whose `x` is equal and whose `y` has a
    /// value. A new relation holds the rows with values, and the negation reads that.
    fn negate(&mut self, atom: &mut Atom) {
        let is_local = |value: &Expr| variable(value).is_some_and(|name| self.uses[name] == 1);
        let is_optional = |value: &Expr| variable(value).is_some_and(|v| self.optional.contains(v));
        if !atom.values().any(|value| is_local(value) || is_optional(value)) {
            return;
        }
        let span = atom.relation.span.clone();
        let (mut row, mut guards) = (atom.clone(), Vec::new());
        let (mut columns, mut asked) = (Vec::new(), Vec::new());
        for (position, value) in row.arguments.iter_mut().map(|a| &mut a.value).enumerate() {
            if !matches!(value.kind, ExprKind::Wildcard) {
                asked.push(if is_local(value) { wildcard(&span) } else { value.clone() });
                *value = Expr::variable(format!("c{position}"), &span);
                guards.push(syntax::test(Test::Present, true, value));
                columns.push(value.clone());
            }
        }
        let present = format!("present.{}", self.added.len());
        *atom = syntax::atom(&present, &span, asked);
        let body = std::iter::once(Literal::Atom(row)).chain(guards).collect();
        self.added.push(Rule { heads: vec![syntax::atom(&present, &span, columns)], body, span });
    }
}

/// Declares the tables as inputs, without the columns that are no key and that no rule reads.
pub fn declare_tables(
    program: &mut Program,
    tables: &mut [MappedTable],
    keys: &[KeyColumns],
    all_columns: bool,
) {
    for (position, table) in tables.iter_mut().enumerate() {
        let atoms = program.rules.iter_mut().flat_map(|rule| atoms_mut(&mut rule.body));
        let atoms = atoms.filter(|atom| atom.relation.text == table.relation).collect_vec();
        let is_read = |column: &usize| {
            let mut values = atoms.iter().map(|atom| &atom.arguments[column + 1].value);
            let is_key =
                keys.iter().any(|key| key.table == position && key.columns.contains(column));
            all_columns || is_key || values.any(|value| !matches!(value.kind, ExprKind::Wildcard))
        };
        table.loaded = (0..table.header.len()).filter(is_read).collect();
        for atom in atoms {
            let kept = std::iter::once(0).chain(table.loaded.iter().map(|column| column + 1));
            atom.arguments = kept.map(|position| atom.arguments[position].clone()).collect();
        }
        syntax::add_input(program, &table.relation, table.loaded.len() + 1);
    }
}

pub fn row_atoms(rule: &Rule, tables: &[MappedTable]) -> Vec<RowAtom> {
    let row_atom = |literal: &Literal| {
        let Literal::Atom(atom) = literal else { return None };
        let table = table_of(atom, tables)?;
        Some(RowAtom { table, variable: variable(atom.values().next()?)?.to_owned() })
    };
    rule.body.iter().filter_map(row_atom).collect()
}
