//! Conditions, aggregates and `latest` on actual values. Both executors call these.

use std::cmp::Ordering;
use std::collections::hash_map::{Entry, HashMap};

use regex::Regex;

use super::ast::{Aggregate, Comparison, Function, Test};
use super::clause::{Condition, Formula, Latest};
use super::functions::{Outcome, apply, describe, push_iri_safe};
use super::limits::spend;
use super::{Term, Terms, Value};

/// About what a constant costs in the dictionary, beside its text.
const CONSTANT_BYTES: usize = 48;

pub struct Evaluator {
    terms: Terms,
    patterns: HashMap<Term, Regex>,
}

impl Evaluator {
    pub fn new(terms: &Terms) -> Self {
        Evaluator { terms: terms.clone(), patterns: HashMap::new() }
    }

    /// Runs `condition` on the values of a clause's variables. A definition always holds.
    #[inline]
    pub fn holds(&mut self, condition: &Condition, values: &mut [Term]) -> Outcome<bool> {
        match condition {
            Condition::Let(variable, formula) => {
                values[*variable] = self.value(formula, values)?;
                Ok(true)
            }
            Condition::Compare(comparison, left, right) => {
                self.compare(*comparison, self.value(left, values)?, self.value(right, values)?)
            }
            Condition::Test { test: Test::Present, arguments, holds } => {
                Ok((self.value(&arguments[0], values)? != Term::MISSING) == *holds)
            }
            Condition::Test { test, arguments, holds } => {
                let first = self.value(&arguments[0], values)?;
                let last =
                    arguments.get(1).map_or(Ok(first), |second| self.value(second, values))?;
                Ok(first != Term::MISSING
                    && last != Term::MISSING
                    && self.test(*test, first, last)? == *holds)
            }
        }
    }

    #[inline(always)]
    fn value(&self, formula: &Formula, values: &[Term]) -> Outcome<Term> {
        match formula {
            Formula::Variable(variable) => Ok(values[*variable]),
            Formula::Constant(term) => Ok(*term),
            Formula::Call(function, arguments) => self.call(*function, arguments, values),
            Formula::Template(pieces) => self.template(pieces, values),
        }
    }

    fn call(&self, function: Function, arguments: &[Formula], values: &[Term]) -> Outcome<Term> {
        let mut operands = smallvec::SmallVec::<Term, 4>::new();
        for argument in arguments {
            operands.push(self.value(argument, values)?);
        }
        if operands.contains(&Term::MISSING) {
            return Ok(Term::MISSING);
        }
        // The result may be a new constant, and a text many times as long as any so far.
        let length = |term: &Term| self.terms.show(*term).len();
        let is_text = matches!(
            function,
            Function::Concat
                | Function::Substring
                | Function::Lower
                | Function::Upper
                | Function::IriSafe
        );
        spend(CONSTANT_BYTES + if is_text { operands.iter().map(length).sum() } else { 0 })?;
        apply(&self.terms, function, &operands)
    }

    fn template(&self, pieces: &[(String, Option<Formula>)], values: &[Term]) -> Outcome<Term> {
        let mut iri = String::with_capacity(128);
        for (text, value) in pieces {
            iri.push_str(text);
            match value.as_ref().map(|value| self.value(value, values)).transpose()? {
                Some(Term::MISSING) => return Ok(Term::MISSING),
                Some(term) => push_iri_safe(&mut iri, &self.terms.show(term)),
                None => {}
            }
        }
        spend(CONSTANT_BYTES + iri.len())?;
        Ok(self.terms.iri(&iri))
    }

    #[inline]
    fn compare(&self, comparison: Comparison, left: Term, right: Term) -> Outcome<bool> {
        if left == Term::MISSING || right == Term::MISSING {
            return Ok(false);
        }
        Ok(match comparison {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => self.order(left, right)?.is_lt(),
            Comparison::LessOrEqual => self.order(left, right)?.is_le(),
            Comparison::Greater => self.order(left, right)?.is_gt(),
            Comparison::GreaterOrEqual => self.order(left, right)?.is_ge(),
        })
    }

    /// A number and a text have no order that anyone intends: it means dirty data or a wrong column.
    fn order(&self, left: Term, right: Term) -> Outcome<Ordering> {
        let is_number =
            |term: Term| term.slot().is_none() || self.terms.value(term).number().is_some();
        if is_number(left) != is_number(right) {
            let [left, right] = [left, right].map(|term| describe(&self.terms, term));
            return Err(format!("cannot compare {left} with {right}").into());
        }
        Ok(self.terms.compare(left, right))
    }

    fn test(&mut self, test: Test, first: Term, last: Term) -> Outcome<bool> {
        let (terms, value) = (&self.terms, self.terms.value(first));
        Ok(match test {
            Test::Present => true,
            Test::Number => value.number().is_some(),
            Test::Integer => matches!(value, Value::Integer(_)),
            Test::Text => matches!(value, Value::Text(_)),
            Test::Iri => matches!(value, Value::Iri(_)),
            Test::Contains => terms.show(last).contains(&*terms.show(first)),
            Test::Match => {
                let pattern = match self.patterns.entry(first) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(
                        Regex::new(&format!("^(?:{})$", terms.show(first))).map_err(|cause| {
                            format!("{} is no regular expression: {cause}", describe(terms, first))
                        })?,
                    ),
                };
                pattern.is_match(&terms.show(last))
            }
        })
    }

    /// Aggregates the values of a group, which has at least one.
    pub fn aggregate(&self, aggregate: Aggregate, mut group: Vec<Term>) -> Outcome<Term> {
        let terms = &self.terms;
        let count = terms.integer(group.len() as i64);
        if aggregate == Aggregate::Count {
            return Ok(count);
        }
        // In the order of value, so that a sum of floats rounds the same way in every run.
        group.sort_unstable_by(|a, b| terms.compare(*a, *b));
        let (least, greatest) = (group[0], group[group.len() - 1]);
        self.order(least, greatest)?;
        match aggregate {
            Aggregate::Min => Ok(least),
            Aggregate::Max => Ok(greatest),
            Aggregate::Mean => {
                apply(terms, Function::Divide, &[apply(terms, Function::Add, &group)?, count])
            }
            _ => apply(terms, Function::Add, &group),
        }
    }

    /// The candidates that `latest` picks for `values`, latest first. `candidate` gives each of the
    /// group's `count` rows without its key, ascending by value.
    pub fn pick<'a>(
        &mut self,
        latest: &Latest,
        values: &mut [Term],
        count: usize,
        candidate: impl Fn(usize) -> &'a [Term],
    ) -> Outcome<Vec<&'a [Term]>> {
        let mut end = count;
        if let Some((comparison, formula)) = latest.bound.as_ref().filter(|_| count > 0) {
            let bound = self.value(formula, values)?;
            // If both ends can be compared with the bound, then so can all between.
            for edge in [0, count - 1] {
                self.compare(*comparison, candidate(edge)[0], bound)?;
            }
            let within = |row| self.compare(*comparison, candidate(row)[0], bound).unwrap_or(false);
            end = super::store::runs::gallop(0, count, within);
        }
        let mut picked = Vec::new();
        'candidates: for row in (0..end).rev().map(candidate) {
            if picked.len() == latest.limit {
                break;
            }
            latest.bind(row, picked.len(), values);
            for filter in &latest.filters {
                if !self.holds(filter, values)? {
                    continue 'candidates;
                }
            }
            picked.push(row);
        }
        Ok(picked)
    }
}

impl Latest {
    /// Gives the variables the values of the candidate that was picked at `position`.
    pub fn bind(&self, candidate: &[Term], position: usize, values: &mut [Term]) {
        for (variable, term) in self.candidates.variables().skip(self.keys).zip(candidate) {
            values[variable] = *term;
        }
        values[self.rank] = Term::index(position + 1);
    }
}
