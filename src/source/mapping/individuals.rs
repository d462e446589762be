//! Where the values of variables come from, and so which columns become individuals.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::rows::table_of;
use super::{EntityColumns, MappedTable};
use crate::datalog::Program;
use crate::datalog::ast::{
    Aggregate, Comparison, Expr, ExprKind, Function, Literal, Piece, Rule, Span,
};
use crate::error::Result;
use crate::source::names::{Names, PredicateKind};
use crate::source::syntax::{for_each_expr, located, variable};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Iri,
    /// A constant or a computed value that is no IRI.
    Plain,
    Column {
        table: usize,
        column: usize,
    },
}

type Origins = BTreeSet<Origin>;

/// The origins of each variable of a rule.
#[derive(Clone, Default, PartialEq)]
struct Variables(BTreeMap<String, Origins>);

/// The origins of each column of each helper.
type Relations = BTreeMap<(String, usize), Origins>;

/// A column whose values stand in an individual's place with no template.
#[derive(Clone, Debug)]
pub struct PlainKey {
    pub table: usize,
    pub column: usize,
    pub variable: String,
    pub span: Span,
}

impl Variables {
    fn of(&self, expr: &Expr) -> Origins {
        match &expr.kind {
            ExprKind::Variable(name) => self.0.get(name).cloned().unwrap_or_default(),
            ExprKind::Wildcard => Origins::new(),
            ExprKind::Prefixed(..) | ExprKind::Template(_) | ExprKind::Call(Function::ToIri, _) => {
                [Origin::Iri].into()
            }
            _ => [Origin::Plain].into(),
        }
    }

    fn add(&mut self, expr: &Expr, origins: impl IntoIterator<Item = Origin>) {
        if let Some(name) = variable(expr) {
            self.0.entry(name.to_owned()).or_default().extend(origins);
        }
    }

    fn learn(&mut self, body: &[Literal], relations: &Relations, tables: &[MappedTable]) {
        for literal in body {
            match literal {
                Literal::Atom(atom) => {
                    for (position, value) in atom.values().enumerate() {
                        if let Some(table) = table_of(atom, tables) {
                            let column = position.checked_sub(1);
                            self.add(value, column.map(|column| Origin::Column { table, column }));
                        }
                        let known = relations.get(&(atom.relation.text.clone(), position));
                        self.add(value, known.into_iter().flatten().copied());
                    }
                }
                Literal::Compare(Comparison::Equal, left, right) => {
                    self.add(left, self.of(right));
                    self.add(right, self.of(left));
                }
                Literal::Aggregate { result, aggregate, value, body } => {
                    // Its own variables are local, but those from around it keep their origins.
                    let mut inner = self.clone();
                    inner.learn(body, relations, tables);
                    match (aggregate, value) {
                        (Aggregate::Min | Aggregate::Max, Some(x)) => self.add(result, inner.of(x)),
                        _ => self.add(result, [Origin::Plain]),
                    }
                }
                Literal::Latest { rank, body, .. } => {
                    self.add(&Expr::variable(&rank.text, &rank.span), [Origin::Plain]);
                    self.learn(body, relations, tables);
                }
                _ => {}
            }
        }
    }

    fn columns(&self, expr: &Expr) -> Vec<(usize, usize)> {
        let column = |origin| match origin {
            Origin::Column { table, column } => Some((table, column)),
            _ => None,
        };
        self.of(expr).into_iter().filter_map(column).collect()
    }
}

/// Follows values through joins and helpers until nothing more is learnt.
fn trace(rules: &[Rule], tables: &[MappedTable]) -> Vec<Variables> {
    let mut variables = vec![Variables::default(); rules.len()];
    let mut relations = Relations::new();
    loop {
        let before = (variables.clone(), relations.clone());
        for (rule, variables) in rules.iter().zip(&mut variables) {
            variables.learn(&rule.body, &relations, tables);
            for head in &rule.heads {
                for (position, value) in head.values().enumerate() {
                    let column = relations.entry((head.relation.text.clone(), position));
                    column.or_default().extend(variables.of(value));
                }
            }
        }
        if variables == before.0 && relations == before.1 {
            return variables;
        }
    }
}

/// Turns each plain value in an individual's place into an IRI under the default prefix.
/// Returns all the columns that become individuals, and those that do so with no template.
pub fn resolve(
    program: &mut Program,
    names: &Names,
    tables: &[MappedTable],
) -> Result<(Vec<EntityColumns>, Vec<PlainKey>)> {
    let (mut entities, mut keys) = (BTreeSet::new(), Vec::new());
    let traced = trace(&program.rules, tables);
    for (rule, variables) in program.rules.iter_mut().zip(traced) {
        for head in &mut rule.heads {
            let Some(kind) = PredicateKind::of_asserted(&head.relation.text) else { continue };
            for &position in kind.individuals() {
                name_individual(&mut head.arguments[position].value, &variables, names, &mut keys)?;
            }
        }
        for_each_expr(rule, &mut |expr| entities.extend(entity_columns(expr, &variables, names)));
    }
    Ok((entities.into_iter().collect(), keys))
}

fn name_individual(
    value: &mut Expr,
    variables: &Variables,
    names: &Names,
    keys: &mut Vec<PlainKey>,
) -> Result<()> {
    let (origins, span) = (variables.of(value), value.span.clone());
    let name = variable(value).unwrap_or("x");
    if origins.iter().all(|&origin| origin == Origin::Iri) {
        return Ok(());
    }
    if origins.contains(&Origin::Iri) {
        let message = format!("`{name}` is an IRI in one place and a plain value in another");
        return Err(span.error(message).help("build the IRI with the same template everywhere"));
    }
    let key =
        |(table, column)| PlainKey { table, column, variable: name.into(), span: span.clone() };
    keys.extend(variables.columns(value).into_iter().map(key));
    let prefix = Piece::Text(located(names.iri(":"), &span)?);
    value.kind = ExprKind::Template(vec![prefix, Piece::Value(value.clone())]);
    Ok(())
}

/// If `expr` builds an IRI, the sets of columns that supply all of its values.
fn entity_columns(expr: &Expr, variables: &Variables, names: &Names) -> Vec<EntityColumns> {
    let (mut pattern, mut sources) = (String::new(), Vec::new());
    match &expr.kind {
        ExprKind::Template(pieces) => pieces.iter().for_each(|piece| match piece {
            Piece::Text(text) => pattern.push_str(text),
            Piece::Value(value) => {
                pattern.push_str("{}");
                sources.push(variables.columns(value));
            }
        }),
        ExprKind::Call(Function::ToIri, values) => {
            pattern.push_str("{}");
            sources.extend(values.iter().map(|value| variables.columns(value)));
        }
        _ => {}
    }
    let Some((first, rest)) = sources.split_first() else { return Vec::new() };
    let pattern = names.expand(&pattern).unwrap_or(pattern);
    let entity = |&(table, column): &(usize, usize)| {
        let within = |others: &Vec<(usize, usize)>| Some(others.iter().find(|c| c.0 == table)?.1);
        let columns = std::iter::once(Some(column)).chain(rest.iter().map(within));
        Some(EntityColumns {
            table,
            columns: columns.collect::<Option<_>>()?,
            pattern: pattern.clone(),
        })
    };
    first.iter().filter_map(entity).collect_vec()
}
