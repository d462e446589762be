//! Several processes: the command that the user runs, and workers that need no files.
//!
//! The command listens on nothing. For each job it dials every worker, and sends all that the job needs.
//! Nothing is authenticated or encrypted.

mod link;
mod listener;
mod mesh;

use std::sync::OnceLock;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
pub(crate) use link::Link;
pub(crate) use listener::{Job, Listener};
pub(crate) use mesh::{Alarm, Allocators, Mesh};

/// The addresses of running workers, each `HOST:PORT`.
#[derive(Clone, Debug)]
pub struct Cluster {
    workers: Vec<String>,
}

static INSTALLED: OnceLock<Cluster> = OnceLock::new();

/// The first message on a link.
#[derive(Serialize, Deserialize)]
enum Opening {
    /// Be process `process` of a dataflow. The command is process 0, and `workers` are the rest.
    Dataflow {
        job: u64,
        process: usize,
        workers: Vec<String>,
    },
    /// This link joins two workers of a dataflow.
    Peer(listener::Meeting),
    Training,
}

impl Cluster {
    pub fn new(workers: Vec<String>) -> Result<Cluster> {
        let has_port = |address: &&String| {
            let parts = address.rsplit_once(':');
            parts.is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok())
        };
        if let Some(address) = workers.iter().find(|address| !has_port(address)) {
            return Err(Error::input(format!("`{address}` is not the address of a worker"))
                .help("write HOST:PORT, such as 10.0.0.2:7001"));
        }
        match workers.iter().duplicates().next() {
            Some(address) => Err(Error::input(format!("the worker `{address}` is listed twice"))),
            None => Ok(Cluster { workers }),
        }
    }

    /// Makes this process share its dataflows and its training with these workers from now on.
    pub fn install(self) -> Result<()> {
        INSTALLED.set(self).map_err(|_| Error::input("this process already has a cluster"))
    }

    pub(crate) fn installed() -> Option<&'static Cluster> {
        INSTALLED.get()
    }

    /// Links every two processes.
    pub(crate) fn mesh(&self) -> Result<Mesh> {
        let job = rand::random();
        let links: Vec<Link> =
            self.workers.iter().map(|address| Link::dial(address)).try_collect()?;
        for (process, link) in (1..).zip(&links) {
            link.send(&Opening::Dataflow { job, process, workers: self.workers.clone() })?;
        }
        // The last first: it dials the others, and so knows why it cannot reach one.
        links.iter().rev().try_for_each(Link::outcome::<()>)?;
        Ok(Mesh::new([None].into_iter().chain(links.into_iter().map(Some)).collect()))
    }

    /// A link to each worker, which awaits training.
    pub(crate) fn trainers(&self) -> Result<Vec<Link>> {
        let open = |link: Link| link.send(&Opening::Training).map(|()| link);
        self.workers.iter().map(|address| Link::dial(address).and_then(open)).collect()
    }
}
