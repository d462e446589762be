//! R2RML mappings, compiled to the same rules over tables as other mappings are.
//!
//! Each logical table gets one more column for each term map that reads it, filled as its rows are
//! loaded. The rules then only have to pair those columns up, and join tables.

mod generate;
mod read;

use std::path::Path;

use itertools::Itertools;
use oxrdf::vocab::rdf;

use self::read::{LogicalTable, Object, RR, Statement, TermMap, TriplesMap, fault_in};
use super::{GeneratedColumn, KeyColumns, MappedTable, Mapping, Tables, keys};
use crate::datalog::ast::{Comparison, Expr, ExprKind, Literal, Name, Rule, Span, Test};
use crate::datalog::{Engine, Plan, Program, Term, Terms};
use crate::error::{Error, Result};
use crate::owl::{self, Prefixes};
use crate::source::csv::Columns;
use crate::source::database::Database;
use crate::source::names::PredicateKind;
use crate::source::sql::Connection;
use crate::source::syntax::{add_input, atom, test};

/// The kind of compound that stands for a blank node.
const BLANK: u8 = u8::MAX - 1;

#[derive(Clone, Debug, Default)]
pub struct R2rml {
    maps: Vec<TriplesMap>,
    pub prefixes: Prefixes,
}

/// How an RDF term is held.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// As the reasoner holds individuals, properties and values.
    Plain,
    Class,
    /// As its text in N-Quads.
    Written,
}

impl Form {
    fn term(self, rdf: &oxrdf::Term, terms: &Terms) -> Term {
        match (self, rdf) {
            (Form::Written, _) => terms.text(&rdf.to_string()),
            (Form::Plain, oxrdf::Term::NamedNode(iri)) => terms.iri(iri.as_str()),
            (Form::Class, oxrdf::Term::NamedNode(iri)) => {
                owl::class_term(terms, terms.iri(iri.as_str()))
            }
            (Form::Class, _) => Term::MISSING,
            (Form::Plain, oxrdf::Term::BlankNode(node)) => {
                terms.compound(BLANK, terms.text(node.as_str()), Term::MISSING)
            }
            (Form::Plain, oxrdf::Term::Literal(literal)) => match literal.language() {
                Some(language) => owl::literal(
                    terms,
                    &format!("{}@{language}", literal.value()),
                    owl::iri::PLAIN_LITERAL,
                ),
                None => owl::literal(terms, literal.value(), literal.datatype().as_str()),
            },
        }
    }
}

impl R2rml {
    /// Whether a mapping file is R2RML, not rules.
    pub fn is_in(path: &Path) -> Result<bool> {
        Ok(path.extension().is_none_or(|ending| ending != "dl")
            && crate::files::read_text(path)?.contains(RR))
    }

    pub fn read(paths: &[impl AsRef<Path>]) -> Result<R2rml> {
        let mut all = R2rml::default();
        for path in paths {
            let (maps, prefixes) = read::read(path.as_ref(), all.maps.len())?;
            all.maps.extend(maps);
            all.prefixes.extend(prefixes);
        }
        Ok(all)
    }

    /// Compiles the mapping and loads its tables. All graphs are taken together.
    pub fn load(&self, database: &Database, terms: &Terms) -> Result<(Mapping, Tables)> {
        self.compile(database, terms, Form::Plain)
    }

    /// The whole output dataset, as the lines of an N-Quads file in order.
    pub fn quads(&self, database: &Database, engine: Engine) -> Result<Vec<String>> {
        let terms = Terms::new();
        let (mapping, tables) = self.compile(database, &terms, Form::Written)?;
        let default = terms.text(&format!("<{RR}defaultGraph>"));
        let line = |quad: &[Term]| {
            let parts = &quad[..if quad[3] == default { 3 } else { 4 }];
            format!("{} .", parts.iter().map(|&part| terms.show(part)).join(" "))
        };
        Ok(Plan::new(&mapping.program, &terms)?
            .run(&tables.facts, engine)?
            .rows("quad")
            .map(line)
            .sorted()
            .collect())
    }

    fn compile(&self, database: &Database, terms: &Terms, form: Form) -> Result<(Mapping, Tables)> {
        let queries = self.maps.iter().map(|map| map.table.query.as_str()).collect_vec();
        let mut connection = database.sql(&queries, terms)?;
        let mut compiler = Compiler {
            maps: &self.maps,
            terms,
            form,
            tables: Vec::new(),
            joins: Vec::new(),
            rules: Vec::new(),
        };
        for map in &self.maps {
            compiler
                .add_table(map, &mut **connection)
                .map_err(|error| fault_in(&map.name, &map.place, error))?;
        }
        for map in &self.maps {
            let added =
                map.statements.iter().try_for_each(|statement| compiler.add_rules(map, statement));
            added.map_err(|error| fault_in(&map.name, &map.place, error))?;
        }
        let mut tables = Tables::default();
        let mut mapping = compiler.mapping(database);
        for (table, mapped) in compiler.tables.iter().zip(&mapping.tables) {
            let rows = table.rows(&mut **connection, terms);
            let rows = rows
                .map_err(|error| fault_in(&table.first_map.name, &table.first_map.place, error))?;
            tables.add(&mapped.relation, format!("{} row", mapped.name).into(), rows);
        }
        drop(connection);
        mapping.keys.extend(keys::declared(database, &mapping.tables)?);
        Ok((mapping, tables))
    }
}

/// A logical table, with the columns that term maps add to it.
struct Extended<'a> {
    first_map: &'a TriplesMap,
    header: Vec<String>,
    is_case_sensitive: bool,
    added: Vec<Added<'a>>,
}

#[derive(PartialEq)]
struct Added<'a> {
    map: &'a TermMap,
    form: Form,
    base: Option<&'a str>,
    /// The positions of the map's columns.
    parts: Vec<usize>,
    is_individual: bool,
}

fn undelimited(identifier: &str) -> Option<String> {
    Some(identifier.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""))
}

impl Extended<'_> {
    /// The position of the column that a SQL identifier names.
    fn column(&self, identifier: &str) -> Result<usize> {
        let is_view = self.first_map.table.name.is_none();
        let spellings = match undelimited(identifier) {
            Some(exact) => vec![exact],
            None => {
                let as_written = is_view.then(|| identifier.to_owned());
                as_written
                    .into_iter()
                    .chain([identifier.to_lowercase(), identifier.to_uppercase()])
                    .collect()
            }
        };
        let is_named = |column: &String, name: &String| {
            column == name || (!self.is_case_sensitive && column.eq_ignore_ascii_case(name))
        };
        let found = spellings
            .iter()
            .find_map(|name| self.header.iter().position(|column| is_named(column, name)));
        found.ok_or_else(|| {
            let columns =
                self.header.iter().map(|column| crate::source::sql::quoted(column)).join(", ");
            Error::input(format!("there is no column {identifier}; the columns are {columns}"))
        })
    }

    fn rows(&self, connection: &mut dyn Connection, terms: &Terms) -> Result<Columns> {
        let mut rows = Columns::with_width(self.header.len() + self.added.len());
        connection.for_each_row(&self.first_map.table.query, &mut |cells| {
            let generate = |added: &Added| {
                let parts: Option<Vec<_>> =
                    added.parts.iter().map(|&part| cells[part].as_ref()).collect();
                let term = parts.map(|parts| added.map.generate(&parts, added.base)).transpose()?;
                Ok(term.map_or(Term::MISSING, |term| added.form.term(&term, terms)))
            };
            let generated: Vec<Term> = self.added.iter().map(generate).collect::<Result<_>>()?;
            let values = cells
                .iter()
                .map(|cell| cell.as_ref().map_or(Term::MISSING, |cell| cell.value(terms)));
            rows.push(values.chain(generated));
            Ok(())
        })?;
        Ok(rows)
    }
}

/// A rule, with the tables that it reads. Their widths are known only once all rules are.
struct Draft {
    rule: Rule,
    tables: Vec<usize>,
    /// The child's and the parent's columns that must be equal.
    join: Vec<[usize; 2]>,
}

struct Compiler<'a> {
    maps: &'a [TriplesMap],
    terms: &'a Terms,
    form: Form,
    tables: Vec<Extended<'a>>,
    joins: Vec<KeyColumns>,
    rules: Vec<Draft>,
}

/// The variable for a column of a rule's first or second table.
fn cell(side: usize, column: usize) -> Expr {
    Expr::variable(format!("t{side}c{column}"), &Span::default())
}

impl<'a> Compiler<'a> {
    fn position(&self, table: &LogicalTable) -> Option<usize> {
        self.tables.iter().position(|known| known.first_map.table == *table)
    }

    fn add_table(
        &mut self,
        first_map: &'a TriplesMap,
        connection: &mut dyn Connection,
    ) -> Result<()> {
        if self.position(&first_map.table).is_none() {
            let header = connection.header(&first_map.table.query)?;
            if let Some(twice) = header.iter().duplicates().next() {
                return Err(Error::input(format!("the query has two columns called `{twice}`")));
            }
            let is_case_sensitive = connection.is_case_sensitive();
            self.tables.push(Extended { first_map, header, is_case_sensitive, added: Vec::new() });
        }
        self.value(first_map, &first_map.subject, self.form, 0).map(drop)
    }

    fn table_of(&self, owner: &TriplesMap) -> usize {
        self.position(&owner.table).expect("tables are added first")
    }

    /// What stands in a rule for the terms of `map`, which reads the table of `owner`.
    fn value(
        &mut self,
        owner: &'a TriplesMap,
        map: &'a TermMap,
        form: Form,
        side: usize,
    ) -> Result<Expr> {
        if let TermMap::Constant(constant) = map {
            return Ok(self.constant(constant, form));
        }
        let position = self.table_of(owner);
        let table = &mut self.tables[position];
        let parts = map.columns().iter().map(|column| table.column(column)).try_collect()?;
        let is_individual = form == Form::Plain && !map.is_literal();
        let added = Added { map, form, base: owner.base.as_deref(), parts, is_individual };
        let known =
            table.added.iter().position(|known| *known == added).unwrap_or(table.added.len());
        table.added.extend((known == table.added.len()).then_some(added));
        Ok(cell(side, table.header.len() + known))
    }

    fn constant(&self, constant: &oxrdf::Term, form: Form) -> Expr {
        Expr::new(ExprKind::Term(form.term(constant, self.terms)), &Span::default())
    }

    fn add_rules(&mut self, map: &'a TriplesMap, statement: &'a Statement) -> Result<()> {
        let (mut tables, mut join) = (vec![self.table_of(map)], Vec::new());
        let (owner, object) = match &statement.object {
            Object::Term(object) => (map, object),
            Object::Parent(parent, conditions) => {
                let parent = &self.maps[*parent];
                if conditions.is_empty() && parent.table.query != map.table.query {
                    return Err(Error::input("a parent with another table needs a join condition"));
                }
                tables.extend((!conditions.is_empty()).then(|| self.table_of(parent)));
                for [own, theirs] in conditions {
                    join.push([
                        self.tables[tables[0]].column(own)?,
                        self.tables[tables[1]].column(theirs)?,
                    ]);
                }
                (parent, &parent.subject)
            }
        };
        for (side, &table) in tables.iter().enumerate().filter(|_| !join.is_empty()) {
            let name = format!("{}{:?}", tables[1], join.iter().map(|pair| pair[1]).collect_vec());
            let columns = join.iter().map(|pair| pair[side]).collect();
            self.joins.push(KeyColumns { table, columns, name, is_own: side == 1 });
        }
        let (form, side, span) = (self.form, tables.len() - 1, &Span::default());
        let subject = self.value(map, &map.subject, form, 0)?;
        let predicate = self.value(map, &statement.predicate, form, 0)?;
        let is_a = oxrdf::Term::from(rdf::TYPE);
        let guard = |comparison| {
            Literal::Compare(comparison, predicate.clone(), self.constant(&is_a, form))
        };
        let [is_type, is_no_type] = [Comparison::Equal, Comparison::NotEqual].map(guard);
        let mut rules = Vec::new();
        if form == Form::Written {
            let rest = [
                self.value(owner, object, form, side)?,
                self.value(map, &statement.graph, form, 0)?,
            ];
            rules.push((atom("quad", span, [subject, predicate].into_iter().chain(rest)), None));
        } else {
            let constant = if let TermMap::Constant(constant) = &statement.predicate {
                Some(constant)
            } else {
                None
            };
            if constant.is_none_or(|constant| *constant == is_a) && !object.is_literal() {
                let values = [subject.clone(), self.value(owner, object, Form::Class, side)?];
                rules.push((
                    atom(PredicateKind::Class.asserted(), span, values),
                    constant.is_none().then_some(is_type),
                ));
            }
            if constant != Some(&is_a) {
                let kind =
                    if object.is_literal() { PredicateKind::Value } else { PredicateKind::Link };
                let values = [subject, predicate, self.value(owner, object, form, side)?];
                rules.push((
                    atom(kind.asserted(), span, values),
                    constant.is_none().then_some(is_no_type),
                ));
            }
        }
        self.rules.extend(rules.into_iter().map(|(head, guard)| Draft {
            rule: Rule { heads: vec![head], body: guard.into_iter().collect(), span: span.clone() },
            tables: tables.clone(),
            join: join.clone(),
        }));
        Ok(())
    }

    fn mapping(&mut self, database: &Database) -> Mapping {
        let (mut program, span) = (Program::default(), &Span::default());
        let (mut tables, mut generated) = (Vec::new(), Vec::new());
        for (position, table) in self.tables.iter().enumerate() {
            let written = table
                .first_map
                .table
                .name
                .as_ref()
                .map(|name| undelimited(name).unwrap_or(name.clone()));
            let is_stored = |name: &&String| {
                written.as_ref().is_some_and(|written| written.eq_ignore_ascii_case(name))
            };
            let name = database
                .table_names()
                .iter()
                .find(is_stored)
                .unwrap_or(&table.first_map.name)
                .clone();
            let (relation, width) =
                (format!("table.{position}"), table.header.len() + table.added.len());
            add_input(&mut program, &relation, width + 1);
            tables.push(MappedTable {
                name,
                relation,
                header: table.header.clone(),
                loaded: (0..width).collect(),
            });
            let individuals =
                (table.header.len()..).zip(&table.added).filter(|(_, added)| added.is_individual);
            generated.extend(individuals.map(|(column, added)| GeneratedColumn {
                table: position,
                column,
                parts: added.parts.clone(),
            }));
        }
        for Draft { mut rule, tables: read, join } in self.rules.drain(..) {
            let atoms = read.iter().enumerate().map(|(side, &table)| {
                let value = |column| match join.iter().find(|pair| side == 1 && pair[1] == column) {
                    Some(pair) => cell(0, pair[0]),
                    None => cell(side, column),
                };
                let row = Expr::variable(format!("row{side}"), span);
                let values = [row]
                    .into_iter()
                    .chain(tables[table].loaded.iter().map(|&column| value(column)));
                Literal::Atom(atom(&tables[table].relation, span, values))
            });
            let mut body = atoms.collect_vec();
            // NULL equals nothing, and two conditions may be on one column of the parent.
            body.splice(1..1, join.iter().map(|pair| test(Test::Present, true, &cell(0, pair[0]))));
            let twins = join.iter().array_combinations().filter(|[a, b]| a[1] == b[1]);
            body.extend(
                twins.map(|[a, b]| {
                    Literal::Compare(Comparison::Equal, cell(0, a[0]), cell(0, b[0]))
                }),
            );
            rule.body.splice(0..0, body);
            program.rules.push(rule);
        }
        let outputs = match self.form {
            Form::Written => vec![("quad", 4)],
            _ => PredicateKind::ALL.map(|kind| (kind.asserted(), kind.arity() + 1)).to_vec(),
        };
        outputs
            .iter()
            .for_each(|&(relation, arity)| program.declare(Name::new(relation, span), arity));
        program.select_outputs(outputs.iter().map(|output| output.0));
        let keys = self.joins.drain(..).sorted().dedup().collect();
        Mapping { keys, generated, ..Mapping::plain(program, tables, self.terms) }
    }
}
