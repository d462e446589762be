//! Running conditions and `latest` on the rows of a dataflow.

use super::shape::{Layout, Pair, Reshape};
use crate::datalog::Term;
use crate::datalog::clause::{Clause, Condition, Latest, Slot};
use crate::datalog::evaluate::Evaluator;
use crate::datalog::functions::Outcome;
use crate::datalog::plan::Strata;

/// A clause's variables, loaded from rows of one layout and read out in another.
pub struct Bindings {
    values: Vec<Term>,
    from: Vec<Slot>,
    to: Reshape,
    pub key_length: usize,
    evaluator: Evaluator,
}

impl Bindings {
    pub fn new(clause: &Clause, plan: &Strata, from: &Layout, to: &Layout) -> Self {
        let variables: Vec<Slot> = (0..clause.variable_count()).map(Slot::Variable).collect();
        Bindings {
            values: vec![Term::MISSING; variables.len()],
            from: from.slots().collect(),
            to: Reshape::new(&variables, to),
            key_length: to.key.len(),
            evaluator: Evaluator::new(&plan.terms),
        }
    }

    pub fn load(&mut self, key: &[Term], value: &[Term]) {
        for (slot, term) in self.from.iter().zip(key.iter().chain(value)) {
            if let Slot::Variable(variable) = slot {
                self.values[*variable] = *term;
            }
        }
    }

    pub fn passing(&mut self, conditions: &[Condition]) -> Outcome<Option<Pair>> {
        for condition in conditions {
            if !self.evaluator.holds(condition, &mut self.values)? {
                return Ok(None);
            }
        }
        Ok(self.to.apply(&[&self.values]))
    }

    /// The key and value, end to end, for each candidate that `latest` picks.
    pub fn picks(&mut self, latest: &Latest, candidates: &[&[Term]]) -> Outcome<Vec<Vec<Term>>> {
        let picked = self
            .evaluator
            .pick(latest, &mut self.values, candidates.len(), |row| candidates[row])?;
        let mut rows = Vec::new();
        for (position, candidate) in picked.into_iter().enumerate() {
            latest.bind(candidate, position, &mut self.values);
            rows.extend(self.passing(&latest.filters)?.map(|(key, value)| [key, value].concat()));
        }
        Ok(rows)
    }
}
