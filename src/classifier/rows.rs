//! The rows that borders are made of, and the rules that turn them into assertions.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::memory::Step;
use super::numbering::Numbering;
use super::theory::{ASSERTIONS, Theory};
use crate::datalog::ast::{Atom, Expr, ExprKind, Function, Literal, Name, Piece, Rule, Span};
use crate::datalog::{Facts, Program, Table, Term};
use crate::error::{Place, Result};
use crate::source::{Mapping, Tables};

/// Where the keys that are no individuals get their names.
pub const KEY_NAMESPACE: &str = "urn:surnia:key:";

/// A row is known by its position among those of all tables. Rules know it by a number instead,
/// which is the same unless the run is live.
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
    rows: Range<usize>,
    /// The overall numbers that its rows may have.
    numbers: Range<usize>,
    numbering: Option<Arc<Numbering>>,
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
            vec![row, expr(ExprKind::Integer(self.numbers.start as i64))],
        ))
    }
}

/// Whether the order of rows can matter to `body`, as it does when `latest` breaks a tie.
fn heeds_order(body: &[Literal]) -> bool {
    body.iter().any(|literal| match literal {
        Literal::Aggregate { body, .. } => heeds_order(body),
        other => matches!(other, Literal::Latest { .. }),
    })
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
        let in_order = mapping.program.rules.iter().any(|rule| heeds_order(&rule.body));
        for (position, table) in mapping.tables.iter().enumerate() {
            rows.add_table(theory, &table.relation, loaded.rows(position), in_order);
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
            let (mut count, mut row) = (0, [Term::MISSING; 4]);
            for assertion in theory.assertions.rows(relation) {
                row[0] = Term::index(count);
                row[1..=arity].copy_from_slice(assertion);
                numbered.push(&row[..=arity]);
                count += 1;
            }
            rows.add_table(theory, &table, count, false);
            add_input(&mut rows.program, &table, arity + 1);
            rows.program.declare(name(relation), arity);
            rows.program.outputs.push(name(relation));
            let head = atom(relation, (1..=arity).map(column));
            rows.program.rules.push(rule(vec![head], [atom(&table, (0..=arity).map(column))]));
        }
        rows
    }

    fn add_table(&mut self, theory: &Theory, relation: &str, count: usize, in_order: bool) {
        let table = self.facts.table(relation).cloned().unwrap_or_else(|| Table::new(1).into());
        let numbering = theory.memory.number_rows(relation, &table, in_order);
        numbering.iter().for_each(|numbering| self.facts.set(relation, numbering.table.clone()));
        let first = self.tables.last().map_or(0, |table| table.numbers.end);
        let room = numbering.as_ref().map_or(count, |numbering| numbering.positions.len());
        let (rows, numbers) = (self.count()..self.count() + count, first..first + room);
        self.tables.push(RowTable { relation: relation.to_owned(), rows, numbers, numbering });
    }

    pub fn count(&self) -> usize {
        self.tables.last().map_or(0, |table| table.rows.end)
    }

    /// The position of a row's table, and the row's number there.
    pub fn locate(&self, row: usize) -> (usize, Term) {
        let position = self.tables.partition_point(|table| table.rows.end <= row);
        let RowTable { rows, numbering, .. } = &self.tables[position];
        let row = row - rows.start;
        (position, Term::index(numbering.as_ref().map_or(row, |by| by.numbers[row] as usize)))
    }

    /// The row that has this overall number.
    pub fn numbered(&self, number: Term) -> Option<usize> {
        let number = number.as_index()?;
        let position = self.tables.partition_point(|table| table.numbers.end <= number);
        let RowTable { rows, numbers, numbering, .. } = self.tables.get(position)?;
        let number = number - numbers.start;
        Some(
            rows.start
                + numbering
                    .as_ref()
                    .map_or(Some(number), |by| Some(by.positions[number]? as usize))?,
        )
    }

    /// Whether each border has all the assertions that any chain of links leads to from its tuple.
    /// False if the rows are a database's.
    pub fn are_whole(&self, tuples: &[&[Term]], borders: &[Vec<usize>]) -> bool {
        if self.mapped.is_some() {
            return false;
        }
        let mut individuals = FxHashMap::default();
        let mut subjects = vec![0; self.count()];
        let mut islands = UnionFind::new(2 * self.count());
        for (table, (relation, arity)) in self.tables.iter().zip(ASSERTIONS) {
            for row in self.facts.rows(&table.relation) {
                let mut index = |individual| {
                    let next = individuals.len();
                    *individuals.entry(individual).or_insert(next)
                };
                let subject = index(row[1]);
                if matches!(relation, "has_link" | "same") {
                    islands.union(subject, index(row[arity]));
                }
                let number = row[0].as_index().map(|number| table.numbers.start + number);
                let position = number.and_then(|number| self.numbered(Term::index(number)));
                subjects[position.expect("each row is numbered")] = subject;
            }
        }
        let islands = islands.into_labeling();
        let sizes =
            subjects.iter().map(|&subject| islands[subject]).counts_with_hasher(FxBuildHasher);
        tuples.iter().zip(borders).all(|(tuple, border)| {
            tuple.iter().filter_map(|x| individuals.get(x)).all(|&x| {
                let within = border.iter().filter(|&&row| islands[subjects[row]] == islands[x]);
                within.count() == sizes[&islands[x]]
            })
        })
    }

    /// What the user should know about how the cells were read.
    pub fn notes(&self) -> &[String] {
        self.mapped.as_ref().map_or(&[], |(_, tables)| &tables.notes)
    }

    /// A row's table, its cells with their column names, and where it is stored.
    pub fn describe(&self, row: usize) -> (&str, Vec<Cell<'_>>, Option<Place>) {
        let (table, number) = self.locate(row);
        let found = self.facts.with_prefix(&self.tables[table].relation, &[number]).next();
        let cells = found.map_or(&[][..], |cells| &cells[1..]).iter().copied();
        let Some((mapping, loaded)) = &self.mapped else {
            return (ASSERTIONS[table].0, cells.map(|cell| (None, cell)).collect(), None);
        };
        let mapped = &mapping.tables[table];
        let columns =
            mapped.loaded.iter().map_while(|&at| Some(Some(mapped.header.get(at)?.as_str())));
        (
            &mapped.name,
            columns.zip(cells).collect(),
            Some(loaded.place(table, row - self.tables[table].rows.start)),
        )
    }

    /// The assertions of all the rows, with the background.
    pub fn assertions(&self, theory: &Theory) -> Result<Facts> {
        if self.mapped.is_none() {
            return Ok(theory.assertions.clone());
        }
        let mut facts = theory.run(Step::Mapping, &self.program, self.facts.clone())?;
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
