//! Runs the parts of a circuit on single rows.

use super::circuit::{FAULTS, Filter, Load, Origin, Shape};
use super::guard::Guard;
use super::row::Row;
use crate::datalog::clause::Slot;
use crate::datalog::evaluate::Evaluator;
use crate::datalog::{Term, Terms};

pub struct Machine {
    pub terms: Terms,
    pub evaluator: Evaluator,
    /// The variables, and a spare one last.
    pub values: Vec<Term>,
    pub guard: Guard,
    rows: usize,
}

impl Machine {
    pub fn new(terms: &Terms, registers: usize, guard: &Guard) -> Machine {
        let (values, guard) = (vec![Term::MISSING; registers + 1], guard.clone());
        Machine { terms: terms.clone(), evaluator: Evaluator::new(terms), values, guard, rows: 0 }
    }

    /// The row that reports a value which could not be computed.
    #[cold]
    pub fn fault(&self, origin: Origin, cause: &str) -> Row {
        self.guard.stop_at_limit(origin, cause);
        Row::of(FAULTS, &[Term::index(origin), self.terms.text(cause)])
    }

    /// Whether the row matches.
    #[inline(always)]
    pub fn load(&mut self, load: &Load, row: &Row) -> bool {
        let columns = row.columns();
        load.binds.iter().for_each(|&(column, variable)| self.values[variable] = columns[column]);
        load.checks.iter().all(|(column, slot)| columns[*column] == self.value(slot))
    }

    /// Whether the variables pass, or the fault.
    #[inline(always)]
    pub fn passes(&mut self, filter: &Filter) -> Result<bool, Row> {
        self.rows += 1;
        if self.rows.is_multiple_of(Guard::ROWS_BETWEEN_CHECKS) {
            self.guard.check_rows(filter.origin);
        }
        for condition in &filter.conditions {
            match self.evaluator.holds(condition, &mut self.values) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(cause) => return Err(self.fault(filter.origin, &cause)),
            }
        }
        Ok(true)
    }

    #[inline(always)]
    pub fn make(&self, shape: &Shape) -> Row {
        Row::new(shape.tag, shape.slots.iter().map(|slot| self.value(slot)))
    }

    /// The head if the variables pass, or a fault.
    #[inline(always)]
    pub fn derive(&mut self, filter: &Filter, head: &Shape) -> Option<Row> {
        self.passes(filter).map_or_else(Some, |passes| passes.then(|| self.make(head)))
    }

    #[inline(always)]
    fn value(&self, slot: &Slot) -> Term {
        match *slot {
            Slot::Variable(variable) => self.values[variable],
            Slot::Constant(term) => term,
            Slot::Any => Term::MISSING,
        }
    }
}
