//! Clauses as dataflow operators, within one scope.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use differential_dataflow::collection;
use differential_dataflow::lattice::Lattice;
use timely::dataflow::Scope;
use timely::dataflow::operators::probe::Handle;
use timely::progress::Timestamp;

use super::bindings::Bindings;
use super::dataflow::{Fault, Reported};
use super::operators::{Indexed, Rows, distinct, join, map, reduce, reshape, update};
use super::shape::{Layout, Pair, Reshape, Row};
use crate::datalog::Term;
use crate::datalog::clause::{
    Clause, Condition, Latest, Pattern, Reduction, RelationId, Slot, Step, Variable,
};
use crate::datalog::evaluate::Evaluator;
use crate::datalog::functions::Outcome;
use crate::datalog::limits::{Guard, Tap};
use crate::datalog::plan::Strata;

/// A stratum, and a clause within it.
type Origin = (usize, Option<usize>);

/// The first column of a value says what the rest is, where one collection holds two kinds.
const CANDIDATE: Term = Term::ZERO;
const RESULT: Term = Term::ZERO;
const REQUEST: Term = Term::MISSING;
const FAULT: Term = Term::MISSING;

pub struct Builder<'s, T: Timestamp + Lattice> {
    pub scope: Scope<'s, T>,
    pub plan: Arc<Strata>,
    pub reported: Rc<RefCell<Reported>>,
    pub probe: Handle<T>,
    pub guard: Rc<Guard>,
    /// The facts that come from outside the rules, with repeats.
    pub given: BTreeMap<RelationId, Rows<'s, T>>,
    pub relations: BTreeMap<RelationId, Rows<'s, T>>,
    /// By relation and key columns. Every clause of the scope shares them.
    indexes: BTreeMap<(RelationId, Vec<usize>), Indexed<'s, T>>,
}

impl<'s, T: Timestamp + Lattice> Builder<'s, T> {
    pub fn new(
        scope: Scope<'s, T>,
        plan: &Arc<Strata>,
        reported: &Rc<RefCell<Reported>>,
        probe: &Handle<T>,
        guard: &Rc<Guard>,
    ) -> Self {
        Builder {
            scope,
            plan: plan.clone(),
            reported: reported.clone(),
            probe: probe.clone(),
            guard: guard.clone(),
            given: BTreeMap::new(),
            relations: BTreeMap::new(),
            indexes: BTreeMap::new(),
        }
    }

    /// The distinct rows of a relation.
    pub fn relation(&mut self, id: RelationId) -> Rows<'s, T> {
        if !self.relations.contains_key(&id) {
            let rows = distinct(collection::concatenate(self.scope, self.given.remove(&id)));
            self.relations.insert(id, rows);
        }
        self.relations[&id].clone()
    }

    /// Defines the relation of a stratum that is not recursive.
    pub fn define(&mut self, stratum: usize) {
        let derived = self.derive(stratum);
        self.relations.extend(self.plan.strata[stratum].relations.iter().copied().zip(derived));
    }

    /// For each relation of the stratum: what is given, and what its clauses derive.
    pub fn derive(&mut self, number: usize) -> Vec<Rows<'s, T>> {
        let plan = self.plan.clone();
        let stratum = &plan.strata[number];
        if let Some(reduction) = &stratum.reduction {
            return vec![self.reduction(reduction, (number, None))];
        }
        let mut derived = Vec::new();
        for &id in &stratum.relations {
            let mut parts: Vec<_> = self.given.remove(&id).into_iter().collect();
            for (position, clause) in stratum.clauses.iter().enumerate() {
                if clause.head.relation == id {
                    parts.push(self.clause(clause, (number, Some(position))));
                }
            }
            derived.push(distinct(collection::concatenate(self.scope, parts)));
        }
        derived
    }

    fn clause(&mut self, clause: &Clause, origin: Origin) -> Rows<'s, T> {
        let first = clause.steps[0].pattern().expect("a clause starts with a join");
        let mut layout = layout_before(clause, 1);
        let mut shared = self.shared_index(first, clause.steps.get(1), &mut layout);
        let mut rows = match shared {
            Some(_) => self.relation(first.relation),
            None => reshape(self.relation(first.relation), &first.slots, &layout),
        };
        let mut at = 1;
        while at < clause.steps.len() {
            let conditions: Vec<Condition> = clause.steps[at..]
                .iter()
                .map_while(
                    |step| if let Step::Condition(c) = step { Some(c.clone()) } else { None },
                )
                .collect();
            let next = at + conditions.len().max(1);
            let wanted = layout_before(clause, next);
            let bindings = || Bindings::new(clause, &self.plan, &layout, &wanted);
            let tap = self.guard.tap(clause, self.plan.strata[origin.0].is_recursive);
            rows = match &clause.steps[at] {
                Step::Condition(_) => self.conditions(rows, conditions, bindings(), origin, tap),
                Step::Latest(latest) => self.latest(rows, latest, bindings(), origin),
                Step::Join(pattern) => {
                    let left = shared.take().unwrap_or_else(|| rows.arrange_by_key());
                    let key = pattern.key(&bound_before(clause, at));
                    let rest = (0..pattern.slots.len()).filter(|column| !key.contains(column));
                    let from: Vec<Slot> =
                        layout.slots().chain(rest.map(|column| pattern.slots[column])).collect();
                    join(left, self.index(pattern.relation, key), Reshape::new(&from, &wanted), tap)
                }
                Step::Absent(pattern) => {
                    let from: Vec<Slot> = layout.slots().collect();
                    let present =
                        self.keys(pattern.relation, pattern.key(&bound_before(clause, at)));
                    let refuted = join(
                        rows.clone().arrange_by_key(),
                        present,
                        Reshape::new(&from, &wanted),
                        tap,
                    );
                    reshape(rows, &from, &wanted).concat(refuted.negate())
                }
            };
            (layout, at) = (wanted, next);
        }
        rows
    }

    /// The relation's own index, if the first join can read that in place of a copy.
    fn shared_index(
        &mut self,
        first: &Pattern,
        second: Option<&Step>,
        layout: &mut Layout,
    ) -> Option<Indexed<'s, T>> {
        let is_constant = |slot: &Slot| matches!(slot, Slot::Constant(_));
        if !matches!(second, Some(Step::Join(_))) || first.slots.iter().any(is_constant) {
            return None;
        }
        let column = |slot: &Slot| first.slots.iter().position(|other| other == slot);
        let key: Vec<usize> = layout.key.iter().map(column).collect::<Option<_>>()?;
        let rest = (0..first.slots.len()).filter(|column| !key.contains(column));
        layout.value = rest.map(|column| first.slots[column]).collect();
        Some(self.index(first.relation, key))
    }

    /// The relation with the columns `key` as its key, and the others as its value.
    fn keyed(&mut self, id: RelationId, key: &[usize], with_values: bool) -> Rows<'s, T> {
        let columns = 0..self.plan.relations[id].arity;
        let value = columns.clone().filter(|column| with_values && !key.contains(column));
        let layout = Layout {
            key: key.iter().copied().map(Slot::Variable).collect(),
            value: value.map(Slot::Variable).collect(),
        };
        reshape(self.relation(id), &columns.map(Slot::Variable).collect::<Vec<_>>(), &layout)
    }

    fn index(&mut self, id: RelationId, key: Vec<usize>) -> Indexed<'s, T> {
        if let Some(index) = self.indexes.get(&(id, key.clone())) {
            return index.clone();
        }
        let index = self.keyed(id, &key, true).arrange_by_key();
        self.indexes.entry((id, key)).or_insert(index).clone()
    }

    /// Each value of the columns `key`, once.
    fn keys(&mut self, id: RelationId, key: Vec<usize>) -> Indexed<'s, T> {
        if key.len() == self.plan.relations[id].arity {
            return self.index(id, key);
        }
        distinct(self.keyed(id, &key, false)).arrange_by_key()
    }

    fn conditions(
        &self,
        rows: Rows<'s, T>,
        conditions: Vec<Condition>,
        mut bindings: Bindings,
        origin: Origin,
        tap: Tap,
    ) -> Rows<'s, T> {
        self.try_map(rows, origin, move |(key, value)| {
            if !tap.admits() {
                return Ok(None);
            }
            bindings.load(&key, &value);
            bindings.passing(&conditions)
        })
    }

    /// Groups requests with their candidates. A change to a group answers all its requests again.
    fn latest(
        &mut self,
        rows: Rows<'s, T>,
        latest: &Latest,
        mut bindings: Bindings,
        origin: Origin,
    ) -> Rows<'s, T> {
        let candidates =
            self.keyed(latest.candidates.relation, &(0..latest.keys).collect::<Vec<_>>(), true);
        let both = map(candidates, |(key, value)| Some((key, tagged(CANDIDATE, &value))))
            .concat(map(rows, |(key, value)| Some((key, tagged(REQUEST, &value)))));
        let (latest, terms, key_length) =
            (latest.clone(), self.plan.terms.clone(), bindings.key_length);
        let answers = reduce(
            both,
            Box::new(move |key, group, output| {
                let (candidates, requests) =
                    group.split_at(group.partition_point(|(row, _)| row[0] == CANDIDATE));
                let mut candidates: Vec<&[Term]> =
                    candidates.iter().map(|(row, _)| &row[1..]).collect();
                candidates.sort_by(|a, b| terms.compare_rows(a, b));
                for (request, count) in requests {
                    bindings.load(key, &request[1..]);
                    match bindings.picks(&latest, &candidates) {
                        Ok(rows) => {
                            output.extend(rows.iter().map(|row| (tagged(RESULT, row), *count)))
                        }
                        Err(cause) => output.push((tagged(FAULT, &[terms.text(&cause)]), *count)),
                    }
                }
            }),
        );
        self.results(answers, origin, move |_, row| {
            (row[..key_length].into(), row[key_length..].into())
        })
    }

    fn reduction(&mut self, reduction: &Reduction, origin: Origin) -> Rows<'s, T> {
        let groups = self.keyed(reduction.input, &(0..reduction.keys).collect::<Vec<_>>(), true);
        let (terms, aggregate) = (self.plan.terms.clone(), reduction.aggregate);
        let evaluator = Evaluator::new(&terms);
        let results = reduce(
            groups,
            Box::new(move |_, group, output| {
                let values =
                    group.iter().map(|(row, _)| row.last().copied().unwrap_or_default()).collect();
                output.push(match evaluator.aggregate(aggregate, values) {
                    Ok(result) => (tagged(RESULT, &[result]), 1),
                    Err(cause) => (tagged(FAULT, &[terms.text(&cause)]), 1),
                });
            }),
        );
        self.results(results, origin, |key, result| ([key, result].concat().into(), Row::new()))
    }

    /// Reports the faults among the outcomes of a reduction, and makes pairs of the rest.
    fn results(
        &self,
        outcomes: Rows<'s, T>,
        origin: Origin,
        pair: impl Fn(&[Term], &[Term]) -> Pair + 'static,
    ) -> Rows<'s, T> {
        let terms = self.plan.terms.clone();
        self.try_map(outcomes, origin, move |(key, outcome)| match outcome[0] {
            FAULT => Err(terms.show(outcome[1]).into()),
            _ => Ok(Some(pair(&key, &outcome[1..]))),
        })
    }

    fn try_map(
        &self,
        rows: Rows<'s, T>,
        (stratum, clause): Origin,
        logic: impl FnMut(Pair) -> Outcome<Option<Pair>> + 'static,
    ) -> Rows<'s, T> {
        let reported = self.reported.clone();
        let mut logic: Box<dyn FnMut(Pair) -> Outcome<Option<Pair>>> = Box::new(logic);
        let mapped = update(
            rows,
            Box::new(move |pair, change| {
                logic(pair).unwrap_or_else(|cause| {
                    reported.borrow_mut().faults.push((Fault { stratum, clause, cause }, change));
                    None
                })
            }),
        );
        mapped.probe_with(&self.probe)
    }
}

fn bound_before(clause: &Clause, step: usize) -> BTreeSet<Variable> {
    clause.steps[..step].iter().flat_map(Step::variables).collect()
}

/// The layout that a step, or the head after the last step, needs its rows in.
fn layout_before(clause: &Clause, at: usize) -> Layout {
    let Some(step) = clause.steps.get(at) else {
        return Layout { key: clause.head.slots.clone(), value: Vec::new() };
    };
    let bound = bound_before(clause, at);
    let key: Vec<Slot> =
        step.pattern().iter().flat_map(|p| p.key(&bound).into_iter().map(|c| p.slots[c])).collect();
    let carried = clause.needed_from(at).into_iter().filter(|variable| bound.contains(variable));
    let value = carried.map(Slot::Variable).filter(|slot| !key.contains(slot)).collect();
    Layout { key, value }
}

fn tagged(tag: Term, row: &[Term]) -> Row {
    std::iter::once(tag).chain(row.iter().copied()).collect()
}
