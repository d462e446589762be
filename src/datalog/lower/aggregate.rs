//! Aggregates and `latest`: each gets a relation of its own, which the rule then looks up.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::body::{Body, unbound};
use super::formula::Kind;
use super::{Lowering, variables};
use crate::datalog::Term;
use crate::datalog::ast::{Aggregate, Comparison, Expr, Literal, Name, Test};
use crate::datalog::clause::{
    Clause, Condition, Formula, Latest, Pattern, Reduction, Slot, Step, Variable,
};
use crate::error::Result;

impl Body {
    /// An empty body for what stands between braces. It shares the variables `group`.
    fn inner(
        &self,
        lowering: &Lowering,
        group: &BTreeSet<String>,
        body: &[Literal],
    ) -> Result<Body> {
        let mut inner = Body::new(&self.span);
        inner.outer = group.clone();
        inner.kinds = self.kinds.clone();
        inner.kinds.retain(|name, _| group.contains(name));
        inner.prepare(lowering, &[], body)?;
        Ok(inner)
    }

    pub fn aggregate(
        &mut self,
        lowering: &mut Lowering,
        literal: Literal,
        group: BTreeSet<String>,
    ) -> Result<()> {
        let Literal::Aggregate { result, aggregate, value, body } = literal else {
            unreachable!("the caller matched an aggregate")
        };
        let keys: Vec<Variable> = group.iter().map(|name| self.bound[name]).collect();
        let mut inner = self.inner(lowering, &group, &body)?;
        if !group.is_subset(&variables::self_bound(&body)) {
            // As in `count : { e(y), y < x }`: only the rule knows which x to count for.
            let groups = self.clone().store(lowering, keys.clone());
            inner.steps.push(Step::Join(groups));
            inner.bound.extend(group.iter().cloned().zip(keys.iter().copied()));
        }
        inner.schedule(lowering, &body)?;

        let inner_keys: Vec<Variable> = group.iter().map(|name| inner.bound[name]).collect();
        let mut columns = inner_keys.clone();
        if !matches!(aggregate, Aggregate::Min | Aggregate::Max) {
            columns.extend(inner.variables().into_iter().filter(|v| !inner_keys.contains(v)));
        }
        let mut kind = Kind::Whole;
        if let Some(value) = &value {
            let (formula, of_value) = inner.formula(lowering, value, Kind::Any)?;
            kind = if aggregate == Aggregate::Mean { Kind::Float } else { of_value };
            let variable = lowering.fresh();
            let arguments = vec![Formula::Variable(variable)];
            inner.push(lowering, Step::Condition(Condition::Let(variable, formula)));
            inner.push(
                lowering,
                Step::Condition(Condition::Test { test: Test::Present, arguments, holds: true }),
            );
            columns.push(variable);
        }
        let input = inner.store(lowering, columns).relation;

        let name = format!("#result {}", lowering.variables);
        let (before, outcome) =
            (self.bound.values().copied().collect_vec(), self.bind(lowering, &name));
        let results = lowering.clauses.intermediate(keys.iter().copied().chain([outcome]));
        let (output, span) = (results.relation, result.span.clone());
        lowering.clauses.reductions.push(Reduction {
            input,
            output,
            keys: keys.len(),
            aggregate,
            span,
        });
        if matches!(aggregate, Aggregate::Count | Aggregate::Sum) {
            self.join_or_zero(lowering, results, before, outcome);
        } else {
            self.steps.push(Step::Join(results));
        }
        self.kinds.insert(name.clone(), kind);
        let outcome = Expr::variable(name, &result.span);
        self.waiting.insert(0, Literal::Compare(Comparison::Equal, result, outcome));
        Ok(())
    }

    /// Looks `outcome` up in `results`, where a group with no rows is absent but counts as 0.
    fn join_or_zero(
        &mut self,
        lowering: &mut Lowering,
        results: Pattern,
        before: Vec<Variable>,
        outcome: Variable,
    ) {
        // Unnamed variables are carried too, in case this body is itself being counted.
        let before: Vec<Variable> = before.into_iter().chain(self.variables()).unique().collect();
        let so_far = self.store(lowering, before.clone());
        self.steps.push(Step::Join(results.clone()));
        let head = self.store(lowering, before.into_iter().chain([outcome]).collect());
        let mut no_rows = results;
        no_rows.slots.pop();
        no_rows.slots.push(Slot::Any);
        let zero = Condition::Let(outcome, Formula::Constant(Term::index(0)));
        let steps = vec![Step::Join(so_far), Step::Absent(no_rows), Step::Condition(zero)];
        lowering.clauses.clauses.push(Clause { head, steps, span: self.span.clone() });
    }

    pub fn latest(
        &mut self,
        lowering: &mut Lowering,
        rank: &Name,
        limit: usize,
        order: &[Name],
        body: &[Literal],
    ) -> Result<()> {
        let own = variables::self_bound(body);
        let group: BTreeSet<String> =
            own.iter().filter(|name| self.bound.contains_key(*name)).cloned().collect();
        let (about_outer, about_own): (Vec<Literal>, Vec<Literal>) =
            body.iter().cloned().partition(|literal| {
                let is_outer =
                    |name: &Name| self.bound.contains_key(&name.text) && !own.contains(&name.text);
                variables::mentioned(literal).iter().any(is_outer)
            });
        let mut inner = self.inner(lowering, &group, &about_own)?;
        inner.schedule(lowering, &about_own)?;
        for name in order {
            if !inner.bound.contains_key(&name.text) {
                return Err(unbound(&name.text, &name.span));
            }
            if group.contains(&name.text) {
                let message =
                    format!("`{}` has its value before `latest`, so it orders nothing", name.text);
                return Err(name.span.error(message));
            }
            let arguments = vec![Formula::Variable(inner.bound[&name.text])];
            inner.push(
                lowering,
                Step::Condition(Condition::Test { test: Test::Present, arguments, holds: true }),
            );
        }
        let named = inner.bound.keys().filter(|name| !name.starts_with('#'));
        let names: Vec<String> = group
            .iter()
            .chain(order.iter().map(|name| &name.text))
            .chain(named)
            .unique()
            .cloned()
            .collect();
        let columns = names.iter().map(|name| inner.bound[name]).collect();
        let relation = inner.store(lowering, columns).relation;

        let outer: BTreeSet<String> = self.bound.keys().cloned().collect();
        let slots = names.iter().map(|name| Slot::Variable(self.bind(lowering, name))).collect();
        self.kinds.extend(inner.kinds);
        let mut latest = Latest {
            candidates: Pattern { relation, slots },
            keys: group.len(),
            bound: None,
            filters: Vec::new(),
            limit,
            rank: lowering.fresh(),
        };
        for literal in about_outer {
            match bound_on(&literal, &order[0].text, &outer) {
                Some((at_most @ (Comparison::Less | Comparison::LessOrEqual), value))
                    if latest.bound.is_none() =>
                {
                    latest.bound = Some((at_most, self.formula(lowering, value, Kind::Any)?.0));
                }
                // What is too old comes last anyway, so it can be dropped after the ranking.
                Some((Comparison::Greater | Comparison::GreaterOrEqual, _)) => {
                    self.waiting.push(literal)
                }
                _ => latest.filters.push(self.condition(lowering, &literal)?),
            }
        }
        let name = format!("#rank {}", latest.rank);
        self.bound.insert(name.clone(), latest.rank);
        self.kinds.insert(name.clone(), Kind::Whole);
        if rank.text != "_" {
            let [rank, found] = [&rank.text, &name].map(|name| Expr::variable(name, &rank.span));
            self.waiting.push(Literal::Compare(Comparison::Equal, rank, found));
        }
        self.push(lowering, Step::Latest(latest));
        Ok(())
    }
}

/// If `literal` compares `variable` with a value of `outer` variables: that, as `variable < value`.
fn bound_on<'a>(
    literal: &'a Literal,
    variable: &str,
    outer: &BTreeSet<String>,
) -> Option<(Comparison, &'a Expr)> {
    let Literal::Compare(comparison, left, right) = literal else { return None };
    let mirrored = match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        symmetric => *symmetric,
    };
    [(*comparison, left, right), (mirrored, right, left)].into_iter().find_map(
        |(comparison, side, value)| {
            let is_outer =
                variables::of_exprs([value]).iter().all(|name| outer.contains(&name.text));
            (variables::plain(side) == Some(variable) && is_outer).then_some((comparison, value))
        },
    )
}
