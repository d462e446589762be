//! A clause compiled to operations on registers, for the indexes at hand.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::growing::Growing;
use crate::datalog::ast::{Span, Test};
use crate::datalog::clause::{
    Clause, Condition, Formula, Latest, Pattern, RelationId, Slot, Step, Variable,
};
use crate::datalog::limits::Allowance;
use crate::datalog::store::{Index, Ranks};
use crate::datalog::{Table, Term};

/// A clause's variables come first in the registers, and then its constants.
pub type Register = usize;

pub struct Pipeline<'a> {
    /// The rows that drive it.
    pub scan: Lookup,
    pub operations: Vec<Operation<'a>>,
    pub head: Vec<Register>,
    /// The registers before the first row.
    pub registers: Vec<Term>,
    pub allowance: Allowance,
    pub span: &'a Span,
}

pub enum Operation<'a> {
    /// Goes on once for each matching row.
    Join(Lookup),
    /// Goes on once, if whether a row matches is as wanted.
    Exists(Lookup, bool),
    Condition(&'a Condition),
    Latest(&'a Latest, &'a Table),
}

pub struct Lookup {
    pub source: Source,
    pub width: usize,
    pub key: Vec<Register>,
    /// The positions in a row to copy to registers, and then those that must equal a register.
    pub binds: Vec<(usize, Register)>,
    pub checks: Vec<(usize, Register)>,
}

pub enum Source {
    Finished(Arc<Index>),
    /// A relation of this stratum, by its position there, in one of its orders.
    Growing {
        relation: usize,
        order: usize,
        with_recent: bool,
    },
}

/// The relations that a stratum's clauses can see.
#[derive(Clone, Copy)]
pub struct Relations<'a, 'b> {
    pub tables: &'a [Arc<Table>],
    /// The stratum's own, ascending, and their rows so far.
    pub own: &'a [RelationId],
    pub growing: &'b [Growing],
}

struct Compiler<'a, 'b> {
    relations: Relations<'a, 'b>,
    bound: BTreeSet<Variable>,
    /// Each finished index that is read, with the variables that it binds.
    read: Vec<(Arc<Index>, Vec<Variable>)>,
    registers: Vec<Term>,
}

impl<'a> Pipeline<'a> {
    /// With `skip_recent`, the second step does not see the last round's rows, because the same
    /// clause driven from its other side pairs those already.
    pub fn new(clause: &'a Clause, skip_recent: bool, relations: Relations<'a, '_>) -> Self {
        let registers = vec![Term::MISSING; clause.variable_count()];
        let mut compiler =
            Compiler { relations, bound: BTreeSet::new(), read: Vec::new(), registers };
        let scan = compiler.scan(clause);
        let mut operations = Vec::new();
        for (position, step) in clause.steps.iter().enumerate().skip(1) {
            let needed = clause.needed_from(position + 1);
            match step {
                Step::Join(pattern) => {
                    let lookup = compiler.lookup(pattern, &needed, !skip_recent);
                    let binds_nothing = lookup.binds.is_empty();
                    operations.push(if binds_nothing {
                        Operation::Exists(lookup, true)
                    } else {
                        Operation::Join(lookup)
                    });
                }
                Step::Absent(pattern) if relations.tables[pattern.relation].is_empty() => {}
                Step::Absent(pattern) => {
                    operations
                        .push(Operation::Exists(compiler.lookup(pattern, &needed, true), false));
                }
                Step::Condition(condition) if compiler.always_holds(condition) => {}
                Step::Condition(condition) => operations.push(Operation::Condition(condition)),
                Step::Latest(latest) => {
                    operations.push(Operation::Latest(
                        latest,
                        &relations.tables[latest.candidates.relation],
                    ));
                }
            }
            compiler.bound.extend(step.variables());
        }
        let mut head: Vec<Register> =
            clause.head.slots.iter().map(|slot| compiler.register(*slot)).collect();
        if head.is_empty() {
            head.push(compiler.register(Slot::Any));
        }
        Pipeline {
            scan,
            operations,
            head,
            registers: compiler.registers,
            allowance: Allowance::default(),
            span: &clause.span,
        }
    }

    /// A position in the driving rows, and the terms that can stand there if the first lookup is to succeed.
    pub fn sieve(&self) -> Option<(usize, &Ranks)> {
        let (Operation::Join(lookup) | Operation::Exists(lookup, true)) =
            self.operations.first()?
        else {
            return None;
        };
        let Source::Finished(index) = &lookup.source else { return None };
        let (position, _) =
            self.scan.binds.iter().find(|(_, register)| lookup.key.first() == Some(register))?;
        Some((*position, index.ranks()?))
    }
}

impl Compiler<'_, '_> {
    /// A test for a missing value is idle if the value comes from rows that have none.
    fn always_holds(&self, condition: &Condition) -> bool {
        let Condition::Test { test: Test::Present, arguments, holds: true } = condition else {
            return false;
        };
        let Formula::Variable(variable) = &arguments[0] else { return false };
        self.read.iter().any(|(index, bound)| bound.contains(variable) && index.is_complete())
    }

    fn register(&mut self, slot: Slot) -> Register {
        self.registers.push(match slot {
            Slot::Variable(variable) => return variable,
            Slot::Constant(term) => term,
            Slot::Any => Term::MISSING,
        });
        self.registers.len() - 1
    }

    fn scan(&mut self, clause: &Clause) -> Lookup {
        let pattern = clause.steps[0].pattern().expect("a clause starts with a join");
        let needed = clause.needed_from(1);
        let scan = match self.relations.own.binary_search(&pattern.relation) {
            Err(_) => self.lookup(pattern, &needed, true),
            Ok(relation) => {
                // Rows in the order of the next join's key turn its searches into a merge.
                let next = clause.steps.get(1).and_then(Step::pattern);
                let next = next.filter(|next| self.relations.own.contains(&next.relation));
                let key = pattern.key(&next.into_iter().flat_map(Pattern::variables).collect());
                let growing = &self.relations.growing[relation];
                let order = growing.order_for(&key).unwrap_or(0);
                let source = Source::Growing { relation, order, with_recent: true };
                self.read(source, pattern, &growing.orders[order], 0, &needed)
            }
        };
        self.bound.extend(pattern.variables());
        scan
    }

    fn lookup(
        &mut self,
        pattern: &Pattern,
        needed: &BTreeSet<Variable>,
        with_recent: bool,
    ) -> Lookup {
        let key = pattern.key(&self.bound);
        match self.relations.own.binary_search(&pattern.relation) {
            Ok(relation) => {
                let growing = &self.relations.growing[relation];
                let order = growing.order_for(&key).expect("every key was asked for");
                let source = Source::Growing { relation, order, with_recent };
                self.read(source, pattern, &growing.orders[order], key.len(), needed)
            }
            Err(_) => {
                let index = self.relations.tables[pattern.relation].index(&key);
                if !key.is_empty() {
                    index.ranks();
                }
                let new = pattern.variables().filter(|variable| !self.bound.contains(variable));
                self.read.push((index.clone(), new.collect()));
                self.read(Source::Finished(index.clone()), pattern, &index.order, key.len(), needed)
            }
        }
    }

    /// Reads rows whose columns are in `order`, and whose first `known` columns are the key.
    fn read(
        &mut self,
        source: Source,
        pattern: &Pattern,
        order: &[usize],
        known: usize,
        needed: &BTreeSet<Variable>,
    ) -> Lookup {
        let slots: Vec<Slot> = order.iter().map(|&column| pattern.slots[column]).collect();
        let key = slots[..known].iter().map(|slot| self.register(*slot)).collect();
        let mut lookup = Lookup {
            source,
            width: order.len().max(1),
            key,
            binds: Vec::new(),
            checks: Vec::new(),
        };
        for (position, &slot) in slots.iter().enumerate().skip(known) {
            match slot {
                Slot::Any => {}
                Slot::Variable(variable) if !slots[..position].contains(&slot) => {
                    if needed.contains(&variable) || slots[position + 1..].contains(&slot) {
                        lookup.binds.push((position, variable));
                    }
                }
                _ => lookup.checks.push((position, self.register(slot))),
            }
        }
        lookup
    }
}
