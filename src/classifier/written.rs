//! Reading a query that the user wrote, as rules or as just a body.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::query::{Atom, Conjunction, Query, Role, Test, Variable};
use super::wording::answer_names;
use crate::datalog::ast::{self, Comparison, Expr, ExprKind, Function, Literal, Piece, Rule};
use crate::datalog::{Facts, Program, Term, Terms, Value};
use crate::error::{Error, Result};
use crate::source::{Names, PredicateKind};

/// The most atoms in a disjunct. Matching takes time exponential in this.
pub const MAX_ATOMS: usize = 16;

pub struct QueryReader<'a> {
    pub names: &'a Names<'a>,
    pub terms: &'a Terms,
    pub arity: usize,
    /// To tell which literal a quoted text stands for.
    pub assertions: &'a Facts,
}

impl QueryReader<'_> {
    /// `file` names the text in messages.
    pub fn read(&self, file: &str, text: &str) -> Result<Query> {
        let is_body = !text.contains(":-") && !text.trim_end().ends_with('.');
        let head = format!("positive({})", answer_names(self.arity).join(", "));
        let rules = match text.trim() {
            "true" => format!("{head}."),
            body if is_body => format!("{head} :- {body}."),
            _ => text.to_owned(),
        };
        let program = Program::parse(file, &rules)?;
        if let Some(prefix) = program.prefixes.keys().next() {
            return Err(Error::io(file, format!("a query cannot declare the prefix `{prefix}:`"))
                .help("use the ontology's prefixes, or full IRIs"));
        }
        let disjuncts = program.rules.iter().map(|rule| self.conjunction(rule));
        let query = Query { disjuncts: disjuncts.collect::<Result<_>>()? };
        if query.disjuncts.is_empty() {
            return Err(Error::io(file, "the query has no rule"));
        }
        Ok(query)
    }

    fn conjunction(&self, rule: &Rule) -> Result<Conjunction> {
        let answers = rule.heads[0].values().filter_map(name_of);
        let mut variables: BTreeMap<&str, Variable> = answers.zip(0..).collect();
        if [variables.len(), rule.heads[0].arguments.len()] != [self.arity; 2]
            || rule.heads.len() > 1
        {
            let message = format!(
                "the head must have {} different variable(s), as the labels do",
                self.arity
            );
            return Err(rule.span.error(message));
        }
        let (mut query, mut count) = (Conjunction::everything(self.arity), self.arity);
        let mut values: BTreeMap<&str, usize> = BTreeMap::new();
        for literal in &rule.body {
            let written = match literal {
                Literal::Atom(written) => written,
                Literal::Compare(..) => continue,
                _ => {
                    return Err(rule
                        .span
                        .error("a query has only atoms and comparisons with numbers"));
                }
            };
            let span = &written.relation.span;
            let (kind, predicate) = located(self.names.predicate(&written.relation.text), span)?;
            let mut variable = |expr| {
                let fresh = count;
                let variable = match (name_of(expr), &Expr::clone(expr).kind) {
                    (Some(name), _) => *variables.entry(name).or_insert(fresh),
                    (None, ExprKind::Wildcard) => fresh,
                    _ => return None,
                };
                count += usize::from(variable == fresh);
                Some(variable)
            };
            let needs_variable = || span.error("this atom needs a variable for its subject");
            let arguments: Vec<&Expr> = written.values().collect();
            query.atoms.push(match (kind, &arguments[..]) {
                (PredicateKind::Class, &[x]) => {
                    Atom::Test(variable(x).ok_or_else(needs_variable)?, Test::Class(predicate))
                }
                (PredicateKind::Link, &[x, y]) => match (variable(x), variable(y)) {
                    (Some(x), Some(y)) => Atom::Link(x, predicate, y),
                    (Some(x), None) => {
                        Atom::Test(x, Test::LinkedTo(Role::forward(predicate), self.individual(y)?))
                    }
                    (None, Some(y)) => Atom::Test(
                        y,
                        Test::LinkedTo(Role::forward(predicate).reversed(), self.individual(x)?),
                    ),
                    (None, None) => return Err(needs_variable()),
                },
                (PredicateKind::Value, &[x, value]) => {
                    if name_of(value)
                        .is_some_and(|name| values.insert(name, query.atoms.len()).is_some())
                    {
                        return Err(value
                            .span
                            .error("a value can be compared with constants only"));
                    }
                    let test = match value.kind {
                        ExprKind::Variable(_) | ExprKind::Wildcard => Test::HasValue(predicate),
                        _ => Test::Equals(predicate, self.literal(predicate, value)?),
                    };
                    Atom::Test(variable(x).ok_or_else(needs_variable)?, test)
                }
                _ => return Err(span.error("a class takes one argument, and a property two")),
            });
        }
        if let Some(name) = values.keys().find(|name| variables.contains_key(*name)) {
            return Err(rule.span.error(format!("`{name}` is both an individual and a value")));
        }
        for literal in &rule.body {
            if let Literal::Compare(comparison, left, right) = literal {
                self.compare(&mut query, &values, *comparison, left, right)?;
            }
        }
        check_shape(&query).map_err(|fault| rule.span.error(fault))?;
        Ok(query)
    }

    fn compare(
        &self,
        query: &mut Conjunction,
        values: &BTreeMap<&str, usize>,
        comparison: Comparison,
        left: &Expr,
        right: &Expr,
    ) -> Result<()> {
        let flipped = name_of(left).is_none();
        let (value, limit) = if flipped { (right, left) } else { (left, right) };
        let atom = name_of(value).and_then(|name| values.get(name)).map(|&at| &mut query.atoms[at]);
        let fault =
            || value.span.error("a value may have one lower and one upper limit, each a number");
        let (Some(Atom::Test(_, test)), Some(limit)) = (atom, self.number(limit)) else {
            return Err(fault());
        };
        let (mut low, mut high) = match *test {
            Test::Within(_, low, high) => (low, high),
            _ => (Bound::Unbounded, Bound::Unbounded),
        };
        let (bound, is_lower) = match comparison {
            Comparison::Greater => (Bound::Excluded(limit), true),
            Comparison::GreaterOrEqual => (Bound::Included(limit), true),
            Comparison::Less => (Bound::Excluded(limit), false),
            Comparison::LessOrEqual => (Bound::Included(limit), false),
            Comparison::Equal | Comparison::NotEqual => return Err(fault()),
        };
        if std::mem::replace(if is_lower != flipped { &mut low } else { &mut high }, bound)
            != Bound::Unbounded
        {
            return Err(fault());
        }
        *test = Test::Within(test.predicate(), low, high);
        Ok(())
    }

    fn number(&self, expr: &Expr) -> Option<Term> {
        match &expr.kind {
            ExprKind::Integer(n) => Some(self.terms.integer(*n)),
            ExprKind::Float(x) => Some(self.terms.float(*x)),
            ExprKind::Call(Function::Negate, inner) => {
                Some(self.terms.float(-self.terms.value(self.number(&inner[0])?).number()?))
            }
            _ => None,
        }
    }

    /// A number or a text. A text also stands for a boolean or a date that is spelled so.
    fn literal(&self, property: Term, expr: &Expr) -> Result<Term> {
        let ExprKind::Text(text) = &expr.kind else {
            return self
                .number(expr)
                .ok_or_else(|| expr.span.error("a value is a number or a quoted text"));
        };
        let text = self.terms.text(text);
        let is_spelled = |value| matches!(self.terms.value(value), Value::Compound(_, first, _) if first == text);
        let typed = self.assertions.rows("has_value").filter(|row| is_spelled(row[2]));
        let closest = typed.min_by(|a, b| {
            (a[1] != property).cmp(&(b[1] != property)).then(self.terms.compare(a[2], b[2]))
        });
        let is_plain = self.assertions.rows("has_value").any(|row| row[1..] == [property, text]);
        Ok(closest.filter(|_| !is_plain).map_or(text, |row| row[2]))
    }

    fn individual(&self, expr: &Expr) -> Result<Term> {
        let name = match &expr.kind {
            ExprKind::Prefixed(prefix, local) => format!("{prefix}:{local}"),
            ExprKind::Template(pieces) if let [Piece::Text(iri)] = &pieces[..] => {
                format!("<{iri}>")
            }
            _ => return Err(expr.span.error("an individual is written `prefix:name` or `<iri>`")),
        };
        Ok(self.terms.iri(&located(self.names.iri(&name), &expr.span)?))
    }
}

fn name_of(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Variable(name) => Some(name),
        _ => None,
    }
}

fn located<T>(result: Result<T>, span: &ast::Span) -> Result<T> {
    result.map_err(|error| span.place().into_iter().fold(error, Error::at))
}

fn check_shape(query: &Conjunction) -> Result<(), String> {
    if query.atoms.len() > MAX_ATOMS {
        return Err(format!("a disjunct may have up to {MAX_ATOMS} atoms"));
    }
    let mut linked: Vec<bool> =
        (0..query.variables()).map(|variable| variable < query.arity).collect();
    for [from, to] in
        query.atoms.iter().cycle().take(query.atoms.len().pow(2)).map(|atom| atom.ends())
    {
        let either = linked[from] || linked[to];
        (linked[from], linked[to]) = (either, either);
    }
    match linked.contains(&false) {
        true => Err("each variable must be linked to an answer variable, such as `x`; \
                     a named individual is written `:name`"
            .to_owned()),
        false => Ok(()),
    }
}
