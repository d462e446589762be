//! Which input facts some derived facts rest on, through joins, aggregates and `latest`.
//!
//! Each rule is turned around, to lead from a fact of its head to the facts of its body. What is
//! traced carries a tag and a rank, and a fact keeps only the least rank of each tag. So a fact
//! that thousands of others rest on is still traced once.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use super::ast::{Aggregate, Atom, Expr, ExprKind, Literal, Name, Rule, Span};
use super::lower::variables;
use super::{Engine, Facts, Plan, Program, Terms, plan};
use crate::error::Result;

/// For each input relation, the rows that the `goals` rest on.
///
/// Each row of the goals and of the result ends in a tag and a numeric rank. Of a relation in
/// `numbered`, only the first column is given, since the others may be missing.
pub fn trace(
    program: &Program,
    terms: &Terms,
    inputs: &Facts,
    goals: &Facts,
    numbered: &[&str],
) -> Result<Facts> {
    let recursive = plan::recursive_relations(program, terms)?;
    let arities = program.declarations.iter().map(|declared| {
        let name = declared.name.text.as_str();
        (name, if numbered.contains(&name) { 1 } else { declared.columns.len() })
    });
    let mut tracer = Tracer { program: program.clone(), arities: arities.collect(), made: 0 };
    tracer.program.outputs.clear();
    let mut facts = inputs.clone();
    for (relation, arity) in tracer.arities.clone() {
        tracer.declare(relation, arity, recursive.contains(relation));
        goals
            .table(relation)
            .into_iter()
            .for_each(|table| facts.set(&used(relation).text, table.clone()));
    }
    for rule in &program.rules {
        for head in &rule.heads {
            let traced = tracer.traced(least(&head.relation.text), head);
            let body = rule.body.iter().cloned().chain([Literal::Atom(traced)]).collect_vec();
            tracer.turn_around(body, 0..rule.body.len(), &rule.span);
        }
    }
    tracer.program.outputs = program.inputs.iter().map(|input| least(&input.text)).collect();
    let mut traced = Plan::new(&tracer.program, terms)?.run(&facts, Engine::Batch)?;
    let mut found = Facts::default();
    for input in &program.inputs {
        traced
            .remove(&least(&input.text).text)
            .into_iter()
            .for_each(|table| found.set(&input.text, table));
    }
    Ok(found)
}

fn used(relation: &str) -> Name {
    Name::new(format!("used {relation}"), &Span::default())
}

fn least(relation: &str) -> Name {
    Name::new(format!("least {relation}"), &Span::default())
}

/// No user can write a name with a space.
fn variable(name: impl std::fmt::Display) -> Expr {
    Expr::variable(format!("traced {name}"), &Span::default())
}

fn tagged(relation: Name, values: impl IntoIterator<Item = Expr>, rank: &str) -> Atom {
    Atom::new(relation, values.into_iter().chain([variable("tag"), variable(rank)]))
}

struct Tracer<'a> {
    program: Program,
    /// How many columns of each relation are traced.
    arities: BTreeMap<&'a str, usize>,
    made: usize,
}

impl Tracer<'_> {
    fn declare(&mut self, relation: &str, arity: usize, is_recursive: bool) {
        [used, least].iter().for_each(|name| self.program.declare(name(relation), arity + 2));
        self.program.inputs.push(used(relation));
        let atom = |name, rank| tagged(name, (0..arity).map(variable), rank);
        let any = Literal::Atom(atom(used(relation), "any"));
        // An aggregate cannot be part of a cycle, so there every rank is passed on.
        let (rank, body) = if is_recursive {
            ("any", vec![any])
        } else {
            let (value, body) =
                (Some(variable("each")), vec![Literal::Atom(atom(used(relation), "each"))]);
            (
                "rank",
                vec![
                    any,
                    Literal::Aggregate {
                        result: variable("rank"),
                        aggregate: Aggregate::Min,
                        value,
                        body,
                    },
                ],
            )
        };
        self.program.rules.push(Rule {
            heads: vec![atom(least(relation), rank)],
            body,
            span: Span::default(),
        });
    }

    fn traced(&self, relation: Name, atom: &Atom) -> Atom {
        let arity = self.arities.get(atom.relation.text.as_str()).copied().unwrap_or(0);
        tagged(relation, atom.values().take(arity).cloned(), "rank")
    }

    /// Adds the rule that marks as used the atoms that `body` matches. `written` are the positions
    /// of the literals that come from the program.
    fn turn_around(&mut self, mut body: Vec<Literal>, written: Range<usize>, span: &Span) {
        let visible: BTreeSet<String> =
            body.iter().flat_map(variables::visible).map(|name| name.text).collect();
        let mut heads = Vec::new();
        for literal in &mut body[written] {
            let shared = variables::mentioned(literal)
                .into_iter()
                .map(|name| name.text)
                .filter(|name| visible.contains(name));
            let shared = shared.unique().map(|name| Expr::variable(name, span)).collect_vec();
            match literal {
                Literal::Atom(atom) => {
                    for argument in atom
                        .arguments
                        .iter_mut()
                        .filter(|a| matches!(a.value.kind, ExprKind::Wildcard))
                    {
                        argument.value = variable(format_args!("wildcard {}", self.next()));
                    }
                    heads.push(self.traced(used(&atom.relation.text), atom));
                }
                // The inner body is matched again, for the bindings that the rule used.
                Literal::Aggregate { body: inner, .. } | Literal::Latest { body: inner, .. } => {
                    let bindings = used(&self.next().to_string());
                    self.program.declare(bindings.clone(), shared.len() + 2);
                    let bindings = tagged(bindings, shared, "rank");
                    let again =
                        [Literal::Atom(bindings.clone())].into_iter().chain(inner.iter().cloned());
                    self.turn_around(again.collect(), 1..1 + inner.len(), span);
                    heads.push(bindings);
                }
                _ => {}
            }
        }
        self.program.rules.push(Rule { heads, body, span: span.clone() });
    }

    fn next(&mut self) -> usize {
        self.made += 1;
        self.made
    }
}
