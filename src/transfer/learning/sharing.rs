//! The rows of the matrix, shared out among the processes of a cluster. Each takes the next row when
//! it has a thread free, so a faster machine does more.

use parking_lot::Mutex;
use rayon::prelude::*;

use super::study::{Task, Trainer};
use super::{DomainData, Settings};
use crate::cluster::{Cluster, Link};
use crate::error::Result;
use crate::progress::Progress;

/// Completes the `tasks`, here and on the installed cluster, and gives each to `done`.
pub fn complete(
    trainer: &Trainer,
    tasks: Vec<Task>,
    done: impl Fn(Task, Done) -> Result<()> + Sync,
) -> Result<()> {
    let cluster = Cluster::installed().filter(|_| !tasks.is_empty());
    let links = cluster.map_or(Ok(Vec::new()), Cluster::trainers)?;
    let open = Mutex::new(tasks);
    let next = || open.lock().pop();
    let hand_out = |link: &Link, most: usize| -> Result<usize> {
        let mut tasks = std::iter::from_fn(next).take(most);
        tasks.try_fold(0, |sent, task| link.send(&Some(task)).map(|()| sent + 1))
    };
    let mut busy = Vec::new();
    for link in &links {
        link.send(&(trainer.domains, trainer.settings))?;
        busy.push(hand_out(link, link.receive()?)?);
    }
    let follow = |link: &Link, mut busy: usize| {
        while busy > 0 {
            done(link.outcome()?, Done::Elsewhere)?;
            busy = busy - 1 + hand_out(link, 1)?;
        }
        link.send(&None::<Task>)
    };
    // After a failure the others finish only what they have begun.
    let stop = |outcome: Result<()>| outcome.inspect_err(|_| open.lock().clear());
    std::thread::scope(|threads| {
        let (follow, stop) = (&follow, &stop);
        let workers = links.iter().zip(busy);
        let workers = Vec::from_iter(
            workers.map(|(link, busy)| threads.spawn(move || stop(follow(link, busy)))),
        );
        let here = std::iter::from_fn(next).par_bridge();
        stop(here.try_for_each(|task| done(trainer.complete(task)?, Done::Here)))?;
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().expect("following a link does not panic"))
    })
}

#[derive(PartialEq)]
pub enum Done {
    Here,
    Elsewhere,
}

/// A worker's side. It returns with the number of transfers that it trained.
pub fn take_part(command: &Link) -> Result<usize> {
    let (domains, settings): (Vec<DomainData>, Settings) = command.receive()?;
    let trainer = &Trainer::new(&domains, &settings, Progress::default())?;
    command.send(&rayon::current_num_threads())?;
    rayon::in_place_scope(|threads| {
        let mut trained = 0;
        while let Some(task) = command.receive::<Option<Task>>()? {
            trained += task.missing.len();
            // If the answer cannot be sent, the next read fails too.
            threads.spawn(move |_| _ = command.answer(trainer.complete(task)));
        }
        Ok(trained)
    })
}
