//! The rows that borders are made of, and the rules that turn them into assertions.

use std::ops::Range;

use itertools::Itertools;

use super::theory::{ASSERTIONS, Theory};
use crate::datalog::ast::{Atom, Expr, ExprKind, Function, Literal, Name, Piece, Rule, Span};
use crate::datalog::{Facts, Plan, Program, Term};
use crate::error::{Place, Result};
use crate::source::{Mapping, Tables};

/// Where the keys that are no individuals get their names.
pub const KEY_NAMESPACE: &str = "urn:surnia:key:";

/// The rows of all tables are numbered in one sequence.
pub struct Rows {
    /// From the tables to assertions. Each table's first column is the row's number within it.
    pub program: Program,
    pub facts: Facts,
    pub tables: Vec<RowTable>,
    /// The assertions that are in every border: the ontology's own, if there is a mapping.
    pub background: Facts,
    mapped: Option<(Mapping, Tables)>,
}

/// A value, with the name of its column if it has one.
pub type Cell<'a> = (Option<&'a str>, Term);

pub struct RowTable {
    pub relation: String,
    pub rows: Range<usize>,
}

pub(super) fn expr(kind: ExprKind) -> Expr {
    Expr::new(kind, &Span::default())
}

pub(super) fn variable(name: impl ToString) -> Expr {
    expr(ExprKind::Variable(name.to_string()))
}

pub(super) fn name(text: &str) -> Name {
    Name::new(text, &Span::default())
}

pub(super) fn atom(relation: &str, values: impl IntoIterator<Item = Expr>) -> Atom {
    Atom::new(name(relation), values)
}

pub(super) fn rule(heads: Vec<Atom>, body: impl IntoIterator<Item = Atom>) -> Rule {
    Rule { heads, body: body.into_iter().map(Literal::Atom).collect(), span: Span::default() }
}

pub(super) fn add_input(program: &mut Program, relation: &str, arity: usize) {
    program.declare(name(relation), arity);
    program.inputs.push(name(relation));
}

impl RowTable {
    /// The number among all rows of the one that has the number `row` in this table.
    pub(super) fn overall(&self, row: Expr) -> Expr {
        expr(ExprKind::Call(
            Function::Add,
            vec![row, expr(ExprKind::Integer(self.rows.start as i64))],
        ))
    }
}

impl Rows {
    /// The rows of a database.
    pub fn mapped(theory: &Theory, mapping: Mapping, loaded: Tables) -> Rows {
        let mut rows = Rows {
            program: mapping.program.clone(),
            facts: loaded.facts.clone(),
            tables: Vec::new(),
            background: theory.assertions.clone(),
            mapped: None,
        };
        for (position, table) in mapping.tables.iter().enumerate() {
            rows.add_table(&table.relation, loaded.rows(position));
        }
        Rows { mapped: Some((mapping, loaded)), ..rows }
    }

    /// The ontology's own assertions, each as a row.
    pub fn asserted(theory: &Theory) -> Rows {
        let (program, facts, tables, background) = Default::default();
        let mut rows = Rows { program, facts, tables, background, mapped: None };
        for (relation, arity) in ASSERTIONS {
            let table = format!("table.{relation}");
            let numbered = rows.facts.table_mut(&table, arity + 1);
            let mut count = 0;
            for assertion in theory.assertions.rows(relation) {
                numbered.push(&[&[Term::index(count)], assertion].concat());
                count += 1;
            }
            rows.add_table(&table, count);
            add_input(&mut rows.program, &table, arity + 1);
            rows.program.declare(name(relation), arity);
            rows.program.outputs.push(name(relation));
            let head = atom(relation, (1..=arity).map(column));
            rows.program.rules.push(rule(vec![head], [atom(&table, (0..=arity).map(column))]));
        }
        rows
    }

    fn add_table(&mut self, relation: &str, rows: usize) {
        let rows = self.count()..self.count() + rows;
        self.tables.push(RowTable { relation: relation.to_owned(), rows });
    }

    pub fn count(&self) -> usize {
        self.tables.last().map_or(0, |table| table.rows.end)
    }

    /// The position of a row's table, and the row's number there.
    pub fn locate(&self, row: usize) -> (usize, usize) {
        let table = self.tables.partition_point(|table| table.rows.end <= row);
        (table, row - self.tables[table].rows.start)
    }

    /// What the user should know about how the cells were read.
    pub fn notes(&self) -> &[String] {
        self.mapped.as_ref().map_or(&[], |(_, tables)| &tables.notes)
    }

    /// A row's table, its cells with their column names, and where it is stored.
    pub fn describe(&self, row: usize) -> (&str, Vec<Cell<'_>>, Option<Place>) {
        let (table, row) = self.locate(row);
        let found =
            self.facts.with_prefix(&self.tables[table].relation, &[Term::index(row)]).next();
        let cells = found.map_or(&[][..], |cells| &cells[1..]).iter().copied();
        let Some((mapping, loaded)) = &self.mapped else {
            return (ASSERTIONS[table].0, cells.map(|cell| (None, cell)).collect(), None);
        };
        let mapped = &mapping.tables[table];
        let columns =
            mapped.loaded.iter().map_while(|&at| Some(Some(mapped.header.get(at)?.as_str())));
        (&mapped.name, columns.zip(cells).collect(), Some(loaded.place(table, row)))
    }

    /// The assertions of all the rows, with the background.
    pub fn assertions(&self, theory: &Theory) -> Result<Facts> {
        if self.mapped.is_none() {
            return Ok(theory.assertions.clone());
        }
        let mut facts = Plan::new(&self.program, &theory.terms)?.run(&self.facts, theory.engine)?;
        facts.merge(&self.background);
        Ok(facts)
    }

    /// Rules from the tables to the inputs of `rules/neighbours.dl`.
    pub(super) fn add_neighbour_rules(&self, program: &mut Program, with_cells: bool) {
        for (position, table) in self.tables.iter().enumerate() {
            let Layout { width, cells, entities } = match &self.mapped {
                Some((mapping, _)) => Layout::of_table(mapping, position),
                None => Layout::of_assertions(ASSERTIONS[position]),
            };
            let row = || table.overall(column(0));
            let mut heads = Vec::new();
            for Entity { name, parts, identifies } in entities {
                heads.push(atom("entity", [row(), name.clone()]));
                heads.extend(identifies.then(|| atom("identifies", [name.clone(), row()])));
                let parts = parts.into_iter().filter(|_| with_cells);
                heads.extend(parts.map(|part| atom("spelled", [name.clone(), part])));
            }
            heads.extend(cells.filter(|_| with_cells).map(|at| atom("cell", [row(), column(at)])));
            add_input(program, &table.relation, width + 1);
            if !heads.is_empty() {
                program.rules.push(rule(heads, [atom(&table.relation, (0..=width).map(column))]));
            }
        }
    }
}

fn column(position: usize) -> Expr {
    variable(format_args!("c{position}"))
}

/// What the columns of a table's relation hold. Column 0 is the row's number.
struct Layout {
    width: usize,
    cells: Range<usize>,
    entities: Vec<Entity>,
}

/// An individual or a key that a row holds.
struct Entity {
    name: Expr,
    /// The cells that its name is made from.
    parts: Vec<Expr>,
    identifies: bool,
}

impl Layout {
    /// An assertion's class or property is like the name of its table, so it is no cell.
    fn of_assertions((relation, width): (&str, usize)) -> Layout {
        let object = matches!(relation, "has_link" | "same").then_some(width);
        let entity = |at| Entity { name: column(at), parts: Vec::new(), identifies: at == 1 };
        let cells = if relation == "has_value" { width..width + 1 } else { 0..0 };
        Layout { width, cells, entities: [1].into_iter().chain(object).map(entity).collect() }
    }

    fn of_table(mapping: &Mapping, table: usize) -> Layout {
        let (header, loaded) = (&mapping.tables[table].header, &mapping.tables[table].loaded);
        let cells = |columns: &[usize]| -> Option<Vec<Expr>> {
            columns.iter().map(|at| Some(column(loaded.binary_search(at).ok()? + 1))).collect()
        };
        let keys = mapping.keys.iter().filter(|key| key.table == table);
        let own_keys = keys.clone().filter(|key| key.is_own).map(|key| &key.columns).collect_vec();
        let identifies = |columns: &[usize]| match own_keys.is_empty() {
            true => columns.contains(&0),
            false => own_keys.iter().any(|key| key.iter().all(|part| columns.contains(part))),
        };
        let filled = |pattern: &str, parts: Vec<Expr>| {
            let texts = pattern.split("{}").map(|text| Piece::Text(text.to_owned()));
            expr(match pattern {
                "{}" => ExprKind::Call(Function::ToIri, parts),
                _ => ExprKind::Template(
                    texts.interleave(parts.into_iter().map(Piece::Value)).collect(),
                ),
            })
        };
        let templated =
            mapping.entities.iter().filter(|entity| entity.table == table).map(|entity| {
                let (parts, identifies) = (cells(&entity.columns)?, identifies(&entity.columns));
                Some(Entity { name: filled(&entity.pattern, parts.clone()), parts, identifies })
            });
        let generated =
            mapping.generated.iter().filter(|added| added.table == table).map(|added| {
                let (name, identifies) = (cells(&[added.column])?.pop()?, identifies(&added.parts));
                Some(Entity { name, parts: cells(&added.parts)?, identifies })
            });
        let keyed = keys.map(|key| {
            let kind = key.name.replace('{', "%7B");
            let pattern = format!("{KEY_NAMESPACE}{kind}{}", "/{}".repeat(key.columns.len()));
            let name = filled(&pattern, cells(&key.columns)?);
            Some(Entity { name, parts: Vec::new(), identifies: key.is_own })
        });
        Layout {
            width: loaded.len(),
            cells: 1..loaded.partition_point(|&at| at < header.len()) + 1,
            entities: templated.chain(generated).chain(keyed).flatten().collect(),
        }
    }
}
