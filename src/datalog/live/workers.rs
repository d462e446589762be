//! The threads of one process. The first of the whole dataflow takes the commits and gives the
//! results; the others only do their share.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use differential_dataflow::input::InputSession;
use parking_lot::Mutex;
use timely::communication::WorkerGuards;
use timely::dataflow::operators::probe::Handle;
use timely::dataflow::operators::{Exchange, Inspect, Probe};
use timely::worker::Worker;

use super::dataflow::{self, Commit, Context};
use super::row::{Row, Tag};
use crate::cluster::{Alarm, Allocators};
use crate::datalog::Table;
use crate::error::{Error, ErrorKind, Result};

/// Tables to add to channels (1) or to take from them (−1).
pub type Batch = Vec<(Tag, Arc<Table>, isize)>;
/// The changes to outputs and faults.
pub type Report = Vec<(Row, isize)>;
pub type Commits = (Receiver<Batch>, Sender<Report>);

/// How often a waiting thread looks at the alarm.
const GLANCE: Duration = Duration::from_millis(200);
/// Most rounds of a small commit are shorter than it takes to sleep and be woken.
const SPIN: Duration = Duration::from_micros(100);

/// The threads end when the sender of the commits is dropped, or the alarm is raised.
pub fn start(
    (builders, guard): Allocators,
    context: &Context,
    alarm: &Alarm,
    commits: Option<Commits>,
) -> Result<WorkerGuards<()>> {
    let (context, alarm, commits) = (context.clone(), alarm.clone(), Mutex::new(commits));
    let config = timely::WorkerConfig::default().idle_spin(SPIN);
    let started = timely::execute::execute_from(builders, guard, config, move |worker| {
        let commits = if worker.index() == 0 { commits.lock().take() } else { None };
        let work = || work(worker, &context, &alarm, commits.as_ref());
        let stopped = |cause: Box<dyn Any + Send>| match cause.downcast::<Error>() {
            Ok(limit) => Err(*limit),
            Err(_) => Err(Error::new(ErrorKind::Lost, "a thread of the live executor has failed")),
        };
        if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(stopped) {
            alarm.raise(error);
        }
        worker.installed_dataflows().into_iter().for_each(|id| worker.drop_dataflow(id));
    });
    started.map_err(|cause| Error::input(format!("cannot start the threads: {cause}")))
}

fn work(
    worker: &mut Worker,
    context: &Context,
    alarm: &Alarm,
    commits: Option<&Commits>,
) -> Result<()> {
    context.dictionary.use_on_this_thread();
    let (mut input, probe) = (InputSession::<Commit, Row, isize>::new(), Handle::new());
    let reported = Rc::new(RefCell::new(Report::new()));
    worker.dataflow(|scope| {
        let reported = reported.clone();
        dataflow::build(input.to_collection(scope), context)
            .inner
            .exchange(|_| 0)
            .inspect(move |(row, _, change)| reported.borrow_mut().push((row.clone(), *change)))
            .probe_with(&probe);
    });
    while let Some((batches, reports)) = commits {
        alarm.check()?;
        let batch = match batches.recv_timeout(GLANCE) {
            Ok(batch) => batch,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => break,
        };
        context.guard.begin_commit();
        for (channel, table, sign) in batch {
            table.counted_rows().for_each(|row| input.update(Row::of(channel, row), sign));
        }
        let too_many =
            || Error::new(ErrorKind::Lost, "the live executor has taken its last commit");
        input.advance_to(input.time().checked_add(1).ok_or_else(too_many)?);
        input.flush();
        while probe.less_than(input.time()) {
            worker.step_or_park(Some(GLANCE));
            alarm.check()?;
        }
        _ = reports.send(reported.take());
    }
    drop(input);
    while worker.step_or_park(Some(GLANCE)) {
        alarm.check()?;
    }
    Ok(())
}
