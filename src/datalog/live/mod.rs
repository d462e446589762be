//! The live executor: the plan as a differential dataflow, which takes insertions and deletions.

mod bindings;
mod clause;
mod dataflow;
mod operators;
mod shape;

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};

use differential_dataflow::consolidation::consolidate;
use parking_lot::Mutex;
use timely::communication::WorkerGuards;

use super::clause::RelationId;
use super::limits::Guard;
use super::plan::Strata;
use super::{Changes, Facts, Plan, Table};
use crate::error::{Error, Result};
use dataflow::Reported;

/// Tables to add to input relations (1) or to take from them (−1).
type Batch = Arc<Vec<(RelationId, Arc<Table>, isize)>>;

/// A running program, whose outputs follow the changes to its inputs.
///
/// Inputs are counted: a fact that was added twice holds until it has been removed twice.
pub struct Live {
    plan: Arc<Strata>,
    /// Before the threads, so that it is dropped first: closing a channel stops its worker.
    workers: Vec<(Sender<Batch>, Receiver<Reported>)>,
    _threads: WorkerGuards<()>,
    /// The changes to the outputs that no commit has returned yet.
    unreported: Reported,
    /// How many bindings each failing condition fails for.
    faults: BTreeMap<dataflow::Fault, isize>,
    /// The limit that ended it.
    stopped: Arc<OnceLock<Error>>,
}

impl Live {
    /// Starts one worker for each thread of rayon's pool. The first commit also reports what follows
    /// from the program alone.
    pub fn start(plan: &Plan) -> Live {
        let threads = crate::datalog::threads();
        let (workers, ends): (Vec<_>, Vec<_>) = (0..threads)
            .map(|_| {
                let ((send_batch, batches), (send_report, reports)) = (channel(), channel());
                ((send_batch, reports), Mutex::new(Some((batches, send_report))))
            })
            .unzip();
        let stopped = Arc::default();
        let (strata, stop) = (plan.0.clone(), Arc::clone(&stopped));
        let started = timely::execute(timely::Config::process(threads), move |worker| {
            let (batches, reports) =
                ends[worker.index()].lock().take().expect("one worker for each channel");
            dataflow::serve(worker, &strata, &batches, &reports, &Guard::new(&stop));
        });
        Live {
            plan: plan.0.clone(),
            workers,
            _threads: started.expect("the system starts a few threads"),
            unreported: Reported::default(),
            faults: BTreeMap::new(),
            stopped,
        }
    }

    /// Applies the changes, and gives the changes to the outputs. If a rule fails on the new facts,
    /// as by dividing by zero, the commit is undone. After a limit, every commit fails.
    pub fn commit(&mut self, added: &Facts, removed: &Facts) -> Result<Changes> {
        let mut batch = Vec::new();
        for (facts, sign) in [(added, 1), (removed, -1)] {
            batch.extend(self.plan.inputs(facts)?.into_iter().map(|(id, table)| (id, table, sign)));
        }
        self.step(Arc::new(batch.clone()))?;
        if let Some((fault, _)) = self.faults.first_key_value() {
            let error = fault.error(&self.plan);
            self.step(Arc::new(
                batch.into_iter().map(|(id, table, sign)| (id, table, -sign)).collect(),
            ))?;
            return Err(error);
        }

        let mut updates = std::mem::take(&mut self.unreported.outputs);
        consolidate(&mut updates);
        let mut changes = Changes::default();
        for updates in updates.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let relation = &self.plan.relations[updates[0].0.0];
            let [added, removed] = [&mut changes.added, &mut changes.removed]
                .map(|facts| facts.table_mut(&relation.name, relation.arity));
            for ((_, row), change) in updates {
                if *change > 0 { added.push(row) } else { removed.push(row) }
            }
        }
        Ok(changes)
    }

    fn step(&mut self, batch: Batch) -> Result<()> {
        let stopped = || Error::input("a worker of the live executor has stopped");
        for (batches, _) in &self.workers {
            batches.send(batch.clone()).map_err(|_| stopped())?;
        }
        for (_, reports) in &self.workers {
            let mut report = reports.recv().map_err(|_| stopped())?;
            self.unreported.outputs.append(&mut report.outputs);
            for (fault, change) in report.faults {
                *self.faults.entry(fault).or_default() += change;
            }
        }
        self.faults.retain(|_, count| *count != 0);
        self.stopped.get().cloned().map_or(Ok(()), Err)
    }
}
