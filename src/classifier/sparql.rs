//! The SPARQL queries that are unions of conjunctive queries, as rules over `triple(s, p, o)`.

use std::path::Path;

use itertools::{Itertools, iproduct};
use spargebra::algebra::{Expression, GraphPattern, PropertyPathExpression};
use spargebra::term::{NamedNodePattern, TermPattern};

use super::rows::{atom, expr, variable};
use crate::datalog::ast::{Comparison, Expr, ExprKind, Literal, Span, Test};
use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};
use crate::owl::{self, Prefixes};

const MAX_DISJUNCTS: usize = 1024;
/// The parser recurses on brackets and operators, so their number is bounded before it runs.
const MAX_PUNCTUATION: usize = 4000;
const PARSER_STACK: usize = 256 << 20;

#[derive(Clone, PartialEq, Eq)]
pub enum Operand {
    Variable(String),
    Constant(Term),
}

impl Operand {
    fn expr(&self) -> Expr {
        match self {
            Operand::Variable(name) => variable(name),
            Operand::Constant(term) => expr(ExprKind::Term(*term)),
        }
    }
}

#[derive(Clone, Default)]
pub struct Disjunct {
    pub triples: Vec<[Operand; 3]>,
    filters: Vec<(Comparison, [Operand; 2])>,
}

pub struct Sparql {
    /// None for `ASK`.
    pub selected: Option<Vec<String>>,
    pub disjuncts: Vec<Disjunct>,
}

impl Disjunct {
    pub fn binds(&self, name: &str) -> bool {
        self.triples
            .iter()
            .flatten()
            .any(|operand| matches!(operand, Operand::Variable(v) if v == name))
    }

    /// The body of its rule. Each triple joins those before it, if any can.
    pub fn body(&self) -> Vec<Literal> {
        let (mut waiting, mut placed) = (self.triples.iter().collect_vec(), Vec::new());
        while let Some(best) = waiting.iter().rev().position_max_by_key(|triple| {
            let is_variable = |operand: &&Operand| matches!(operand, Operand::Variable(_));
            let is_bound =
                |operand: &&Operand| placed.iter().any(|t: &&[Operand; 3]| t.contains(operand));
            let (bound, free): (Vec<_>, Vec<_>) =
                triple.iter().filter(is_variable).partition(is_bound);
            (!bound.is_empty(), std::cmp::Reverse(free.len()))
        }) {
            placed.push(waiting.remove(waiting.len() - 1 - best));
        }
        let triple =
            |triple: &[Operand; 3]| Literal::Atom(atom("triple", triple.iter().map(Operand::expr)));
        let mut body = placed.into_iter().map(triple).collect_vec();
        for (comparison, sides) in &self.filters {
            let ordered = sides.iter().filter(|_| *comparison != Comparison::Equal);
            body.extend(ordered.map(|side| Literal::Test {
                test: Test::Number,
                arguments: vec![side.expr()],
                holds: true,
                span: Span::default(),
            }));
            body.push(Literal::Compare(*comparison, sides[0].expr(), sides[1].expr()));
        }
        body
    }
}

fn unsupported(what: &str) -> Error {
    Error::input(format!("certain answers are not computed for {what}"))
        .help("a query may have triples, UNION, and FILTER with =, <, <=, >, >=, && and ||")
}

impl Sparql {
    /// Reads the text of the file `path`. It may use `prefixes` without declaring them.
    pub fn parse(path: &Path, text: &str, prefixes: &Prefixes, terms: &Terms) -> Result<Sparql> {
        if text.chars().filter(|character| "({[|&!+-*^".contains(*character)).count()
            > MAX_PUNCTUATION
        {
            return Err(Error::io(
                path,
                format!("a query may have up to {MAX_PUNCTUATION} brackets and operators"),
            ));
        }
        let read = || {
            let mut parser = spargebra::SparqlParser::new();
            for (prefix, namespace) in prefixes {
                parser = parser.clone().with_prefix(prefix, namespace).unwrap_or(parser);
            }
            let query =
                parser.parse_query(text).map_err(|fault| syntax_error(path, &fault.to_string()))?;
            Reader { terms, steps: 0 }.query(&query)
        };
        let parsed = std::thread::scope(|scope| {
            let reading =
                std::thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, read);
            let reading = reading.map_err(|cause| Error::io(path, cause))?;
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        parsed.map_err(|error| error.at(Place::file(path)))
    }
}

/// The parser's message starts with `error at LINE:COLUMN`.
fn syntax_error(path: &Path, message: &str) -> Error {
    let line =
        message.strip_prefix("error at ").and_then(|rest| rest.split(':').next()?.parse().ok());
    let place = line.map_or_else(|| Place::file(path), |line| Place::line(path, line));
    Error::input(format!("this is not SPARQL: {}", message.chars().take(200).collect::<String>()))
        .at(place)
}

struct Reader<'a> {
    terms: &'a Terms,
    /// How many variables were made up for the middles of paths.
    steps: usize,
}

fn both(left: Vec<Disjunct>, right: Vec<Disjunct>) -> Result<Vec<Disjunct>> {
    if left.len() * right.len() > MAX_DISJUNCTS {
        return Err(Error::input(format!(
            "the query comes to more than {MAX_DISJUNCTS} disjuncts"
        )));
    }
    let join = |(a, b): (&Disjunct, &Disjunct)| Disjunct {
        triples: [&a.triples[..], &b.triples].concat(),
        filters: [&a.filters[..], &b.filters].concat(),
    };
    Ok(iproduct!(&left, &right).map(join).collect())
}

fn of_triples(triples: Vec<[Operand; 3]>) -> Vec<Disjunct> {
    vec![Disjunct { triples, filters: Vec::new() }]
}

impl Reader<'_> {
    fn query(&mut self, query: &spargebra::Query) -> Result<Sparql> {
        let (mut pattern, is_select) = match query {
            spargebra::Query::Select { pattern, dataset: None, .. } => (pattern, true),
            spargebra::Query::Ask { pattern, dataset: None, .. } => (pattern, false),
            _ => return Err(unsupported("CONSTRUCT, DESCRIBE or FROM")),
        };
        while let GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } = pattern {
            pattern = inner;
        }
        let mut selected = Vec::new();
        if let GraphPattern::Project { inner, variables } = pattern {
            (pattern, selected) =
                (inner, variables.iter().map(|v| v.as_str().to_owned()).collect());
        }
        let (selected, disjuncts) = (is_select.then_some(selected), self.pattern(pattern)?);
        match selected.iter().flatten().find(|name| !disjuncts.iter().all(|part| part.binds(name)))
        {
            Some(name) => {
                Err(Error::input(format!("`?{name}` must be in a triple of each disjunct")))
            }
            None => Ok(Sparql { selected, disjuncts }),
        }
    }

    fn pattern(&mut self, pattern: &GraphPattern) -> Result<Vec<Disjunct>> {
        match pattern {
            GraphPattern::Bgp { patterns } => Ok(of_triples(
                patterns
                    .iter()
                    .map(|triple| {
                        let predicate = match &triple.predicate {
                            NamedNodePattern::NamedNode(iri) => TermPattern::from(iri.clone()),
                            NamedNodePattern::Variable(name) => name.clone().into(),
                        };
                        [&triple.subject, &predicate, &triple.object].map(|term| self.operand(term))
                    })
                    .collect(),
            )),
            GraphPattern::Path { subject, path, object } => {
                self.path(self.operand(subject), path, self.operand(object))
            }
            GraphPattern::Join { left, right } => both(self.pattern(left)?, self.pattern(right)?),
            GraphPattern::Union { left, right } => {
                Ok([self.pattern(left)?, self.pattern(right)?].concat())
            }
            GraphPattern::Filter { expr, inner } => {
                let mut disjuncts = both(self.pattern(inner)?, self.filter(expr)?)?;
                // A comparison with a variable that is not bound within its group fails.
                disjuncts.retain(|part| {
                    let mut sides = part.filters.iter().flat_map(|(_, sides)| sides);
                    sides.all(|side| !matches!(side, Operand::Variable(name) if !part.binds(name)))
                });
                Ok(disjuncts)
            }
            GraphPattern::LeftJoin { .. } => Err(unsupported("OPTIONAL")),
            GraphPattern::Minus { .. } => Err(unsupported("MINUS")),
            GraphPattern::OrderBy { .. } | GraphPattern::Slice { .. } => {
                Err(unsupported("ORDER BY, LIMIT or OFFSET"))
            }
            _ => Err(unsupported("BIND, VALUES, aggregates, subqueries, graphs or services")),
        }
    }

    fn path(
        &mut self,
        from: Operand,
        path: &PropertyPathExpression,
        to: Operand,
    ) -> Result<Vec<Disjunct>> {
        match path {
            PropertyPathExpression::NamedNode(iri) => {
                Ok(of_triples(vec![[from, Operand::Constant(self.terms.iri(iri.as_str())), to]]))
            }
            PropertyPathExpression::Reverse(path) => self.path(to, path, from),
            PropertyPathExpression::Sequence(first, second) => {
                self.steps += 1;
                let middle = Operand::Variable(format!("step'{}", self.steps));
                both(self.path(from, first, middle.clone())?, self.path(middle, second, to)?)
            }
            PropertyPathExpression::Alternative(first, second) => {
                Ok([self.path(from.clone(), first, to.clone())?, self.path(from, second, to)?]
                    .concat())
            }
            _ => Err(unsupported("paths with *, +, ? or !")),
        }
    }

    fn filter(&self, filter: &Expression) -> Result<Vec<Disjunct>> {
        let (comparison, left, right) = match filter {
            Expression::And(left, right) => return both(self.filter(left)?, self.filter(right)?),
            Expression::Or(left, right) => {
                return Ok([self.filter(left)?, self.filter(right)?].concat());
            }
            Expression::Equal(left, right) => (Comparison::Equal, left, right),
            Expression::Less(left, right) => (Comparison::Less, left, right),
            Expression::LessOrEqual(left, right) => (Comparison::LessOrEqual, left, right),
            Expression::Greater(left, right) => (Comparison::Greater, left, right),
            Expression::GreaterOrEqual(left, right) => (Comparison::GreaterOrEqual, left, right),
            _ => return Err(unsupported("this FILTER")),
        };
        let sides = [self.side(left)?, self.side(right)?];
        let is_no_number =
            |side: &Operand| matches!(side, Operand::Constant(c) if self.number(*c).is_none());
        if comparison != Comparison::Equal && sides.iter().any(is_no_number) {
            return Err(unsupported("the order of anything but numbers"));
        }
        Ok(vec![Disjunct { triples: Vec::new(), filters: vec![(comparison, sides)] }])
    }

    fn number(&self, constant: Term) -> Option<f64> {
        self.terms.value(constant).number()
    }

    fn side(&self, side: &Expression) -> Result<Operand> {
        match side {
            Expression::Variable(name) => Ok(self.operand(&name.clone().into())),
            Expression::NamedNode(iri) => Ok(self.operand(&iri.clone().into())),
            Expression::Literal(literal) => Ok(self.operand(&literal.clone().into())),
            Expression::UnaryMinus(inner)
                if let Operand::Constant(constant) = self.side(inner)?
                    && let Some(number) = self.number(constant) =>
            {
                Ok(Operand::Constant(self.terms.float(-number)))
            }
            _ => Err(unsupported("arithmetic or functions")),
        }
    }

    fn operand(&self, term: &TermPattern) -> Operand {
        match term {
            TermPattern::Variable(name) => Operand::Variable(name.as_str().to_owned()),
            TermPattern::BlankNode(node) => Operand::Variable(node.to_string()),
            TermPattern::NamedNode(iri) => Operand::Constant(self.terms.iri(iri.as_str())),
            TermPattern::Literal(literal) => {
                Operand::Constant(owl::rdf_literal(self.terms, literal))
            }
        }
    }
}
