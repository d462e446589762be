//! The live executor: the plan as a differential dataflow, which takes insertions and deletions.

mod agenda;
mod circuit;
mod compile;
mod dataflow;
mod distinct;
mod guard;
mod indexes;
mod join;
mod latest;
mod machine;
mod remote;
mod row;
mod wire;
mod workers;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use differential_dataflow::consolidation::consolidate;
use itertools::Itertools;
use timely::CommunicationConfig;
use timely::communication::WorkerGuards;

use super::plan::Strata;
use super::{Changes, Facts, Plan};
use crate::cluster::{Alarm, Cluster};
use crate::error::{Error, Result};
use circuit::FAULTS;
use dataflow::Context;
pub(crate) use remote::take_part;
use wire::Dictionary;
use workers::{Batch, Report};

/// A running program, whose outputs follow the changes to its inputs.
///
/// Inputs are counted: a fact that was added twice holds until it has been removed twice.
pub struct Live {
    plan: Arc<Strata>,
    running: Result<Running>,
    /// The changes to the outputs that no commit has returned yet, and the faults that hold.
    unreported: Report,
    /// The facts that are written in the program, until the first commit takes them.
    written: Batch,
}

struct Running {
    /// Before the threads, so that it is dropped first: that is what ends them.
    batches: Sender<Batch>,
    reports: Receiver<Report>,
    context: Context,
    alarm: Alarm,
    _threads: WorkerGuards<()>,
}

impl Live {
    /// Starts one worker for each thread of rayon's pool, here and in each process of the
    /// [installed](Cluster::install) cluster. The first commit also reports what follows from the
    /// program alone.
    pub fn start(plan: &Plan) -> Live {
        // A caller that is on rayon's pool has split the work itself.
        Live::start_on(
            plan,
            Cluster::installed().filter(|_| rayon::current_thread_index().is_none()),
        )
    }

    /// As [`Live::start`], on this cluster or in this process alone. If a process cannot be reached,
    /// or is lost later, every commit from then on fails and says so.
    pub fn start_on(plan: &Plan, cluster: Option<&Cluster>) -> Live {
        let written = plan.0.written.iter().enumerate();
        Live {
            plan: plan.0.clone(),
            running: Running::start(plan, cluster),
            unreported: Report::new(),
            written: written.map(|(id, table)| (compile::channel(id), table.clone(), 1)).collect(),
        }
    }

    /// Applies the changes, and gives the changes to the outputs. If a rule fails on the new facts,
    /// as by dividing by zero, the commit is undone. After a limit, every commit fails.
    pub fn commit(&mut self, added: &Facts, removed: &Facts) -> Result<Changes> {
        let mut batch = Batch::new();
        for (facts, sign) in [(added, 1), (removed, -1)] {
            let tables = self.plan.inputs(facts)?.into_iter();
            batch.extend(tables.map(|(id, table)| (compile::channel(id), table, sign)));
        }
        self.step(batch.clone())?;
        if let Some(error) = self.first_fault() {
            self.step(batch.into_iter().map(|(tag, table, sign)| (tag, table, -sign)).collect())?;
            return Err(error);
        }

        let mut changes = Changes::default();
        let updates = std::mem::take(&mut self.unreported);
        for updates in updates.chunk_by(|(a, _), (b, _)| a.tag() == b.tag()) {
            let relation = &self.plan.relations[compile::relation(updates[0].0.tag())];
            let [added, removed] = [&mut changes.added, &mut changes.removed]
                .map(|facts| facts.table_mut(&relation.name, relation.arity));
            for (row, change) in updates {
                let row = &row.columns()[..relation.arity];
                if *change > 0 { added.push(row) } else { removed.push(row) }
            }
        }
        Ok(changes)
    }

    /// How many facts of any relation this process holds. In a cluster, the others hold the rest.
    pub fn facts_held(&self) -> usize {
        self.running.as_ref().map_or(0, |running| running.context.facts_held())
    }

    fn step(&mut self, mut batch: Batch) -> Result<()> {
        let running = self.running.as_ref().map_err(Error::clone)?;
        batch.append(&mut self.written);
        // The channels close only after the alarm has been raised.
        _ = running.batches.send(batch);
        let report = running.reports.recv();
        running.alarm.check()?;
        let mut report = report.map_err(Error::input)?;
        report.append(&mut self.unreported);
        consolidate(&mut report);
        self.unreported = report;
        Ok(())
    }

    fn first_fault(&self) -> Option<Error> {
        let faults = self.unreported.iter().take_while(|(row, _)| row.tag() == FAULTS);
        let terms = &self.plan.terms;
        let first = faults.map(|(row, _)| row.columns()).min_by(|a, b| terms.compare_rows(a, b))?;
        let (origin, cause) = first.iter().next_tuple()?;
        let place = self.running.as_ref().ok()?.context.guard.place(origin.as_index()?);
        Some(place.error(terms.show(*cause)))
    }
}

impl Running {
    fn start(plan: &Plan, cluster: Option<&Cluster>) -> Result<Running> {
        let (circuit, guard) = compile::compile(&plan.0);
        let (threads, alarm) = (crate::datalog::threads(), Alarm::default());
        let (allocators, dictionary) = match cluster {
            Some(cluster) => remote::share(cluster, &circuit, plan.terms(), threads, &alarm)?,
            None => {
                let allocators = CommunicationConfig::Process(threads).try_build();
                (allocators.map_err(Error::input)?, Dictionary::local(plan.terms()))
            }
        };
        let context = Context::new(circuit, dictionary, guard);
        let ((batches, to_take), (to_give, reports)) = (channel(), channel());
        let threads = workers::start(allocators, &context, &alarm, Some((to_take, to_give)))?;
        Ok(Running { batches, reports, context, alarm, _threads: threads })
    }
}
