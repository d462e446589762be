//! One worker: builds the dataflow stratum by stratum, and then serves commits.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use differential_dataflow::input::InputSession;
use differential_dataflow::operators::iterate::VecVariable;
use timely::dataflow::operators::probe::Handle;
use timely::order::Product;
use timely::worker::Worker;

use super::Batch;
use super::clause::Builder;
use super::operators::Rows;
use super::shape::{Pair, Row};
use crate::datalog::clause::{RelationId, Step};
use crate::datalog::limits::Guard;
use crate::datalog::plan::Strata;
use crate::error::Error;

/// What a worker saw during one commit.
#[derive(Default)]
pub struct Reported {
    pub outputs: Vec<((RelationId, Row), isize)>,
    pub faults: Vec<(Fault, isize)>,
}

/// A value that could not be computed. Faults are counted like facts, because a binding that exists
/// only in passing must not fail a commit.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub stratum: usize,
    /// The clause within the stratum, or none for its aggregate.
    pub clause: Option<usize>,
    pub cause: Box<str>,
}

impl Fault {
    pub fn error(&self, plan: &Strata) -> Error {
        let stratum = &plan.strata[self.stratum];
        let of_clause = self.clause.map(|clause| &stratum.clauses[clause].span);
        let span = of_clause.or(stratum.reduction.as_ref().map(|reduction| &reduction.span));
        span.cloned().unwrap_or_default().fault(&self.cause)
    }
}

pub fn serve(
    worker: &mut Worker,
    plan: &Arc<Strata>,
    batches: &Receiver<Batch>,
    reports: &Sender<Reported>,
    guard: &Rc<Guard>,
) {
    let reported = Rc::new(RefCell::new(Reported::default()));
    let probe = Handle::new();
    let mut inputs: Vec<Option<InputSession<u64, Pair, isize>>> = (0..plan.relations.len())
        .map(|id| {
            (plan.relations[id].is_input || !plan.written[id].is_empty()).then(InputSession::new)
        })
        .collect();
    worker.dataflow::<u64, _, _>(|scope| {
        let mut builder = Builder::new(scope, plan, &reported, &probe, guard);
        for (id, input) in inputs.iter_mut().enumerate() {
            builder.given.extend(input.as_mut().map(|input| (id, input.to_collection(scope))));
        }
        (0..plan.strata.len()).for_each(|stratum| build_stratum(&mut builder, stratum));
        for id in (0..plan.relations.len()).filter(|&id| plan.relations[id].is_output) {
            let reported = reported.clone();
            let report = move |((row, _), _, change): &(Pair, u64, isize)| {
                reported.borrow_mut().outputs.push(((id, row.clone()), *change));
            };
            builder.relation(id).inspect(report).probe_with(&probe);
        }
    });

    let (index, peers) = (worker.index(), worker.peers());
    let mut written =
        Some(plan.written.iter().enumerate().map(|(id, table)| (id, table.clone(), 1)));
    for (time, batch) in (1..).zip(batches) {
        for (id, table, sign) in batch.iter().cloned().chain(written.take().into_iter().flatten()) {
            if let Some(input) = &mut inputs[id] {
                for row in table.counted_rows().skip(index).step_by(peers) {
                    input.update((Row::from_slice(row), Row::new()), sign);
                }
            }
        }
        for input in inputs.iter_mut().flatten() {
            input.advance_to(time);
            input.flush();
        }
        guard.begin_commit();
        worker.step_or_park_while(None, || {
            guard.begin_step();
            probe.less_than(&time)
        });
        if reports.send(reported.take()).is_err() {
            break;
        }
    }
}

fn build_stratum(outer: &mut Builder<u64>, number: usize) {
    let (plan, scope) = (outer.plan.clone(), outer.scope);
    let stratum = &plan.strata[number];
    if !stratum.is_recursive {
        return outer.define(number);
    }
    let steps = stratum.clauses.iter().flat_map(|clause| &clause.steps);
    let read = steps.filter_map(Step::pattern).map(|pattern| pattern.relation);
    let read: std::collections::BTreeSet<RelationId> =
        read.filter(|id| !stratum.relations.contains(id)).collect();
    let read: Vec<(RelationId, Rows<u64>)> =
        read.into_iter().map(|id| (id, outer.relation(id))).collect();
    scope.iterative::<u64, _, _>(|inner| {
        // Leaving the loop waits for all within it, so its own probe is never read.
        let mut builder = Builder::new(inner, &plan, &outer.reported, &Handle::new(), &outer.guard);
        builder.relations.extend(read.into_iter().map(|(id, rows)| (id, rows.enter(inner))));
        let mut variables = Vec::new();
        for &id in &stratum.relations {
            builder.given.extend(outer.given.remove(&id).map(|rows| (id, rows.enter(inner))));
            let (variable, rows) = VecVariable::new(inner, Product::new(0, 1));
            builder.relations.insert(id, rows);
            variables.push((id, variable));
        }
        let derived = builder.derive(number);
        for ((id, variable), rows) in variables.into_iter().zip(derived) {
            variable.set(rows.clone());
            outer.relations.insert(id, rows.leave(scope).probe_with(&outer.probe));
        }
    });
}
