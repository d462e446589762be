//! A process that lends its cores and memory to commands that are run elsewhere.

use std::net::SocketAddr;

use crate::cluster::{Job, Listener};
use crate::error::Result;
use crate::progress::Progress;
use crate::{datalog, transfer};

/// Serves any number of commands, one after another or at once. It reads and writes no files.
pub struct Worker {
    listener: Listener,
    address: SocketAddr,
}

impl Worker {
    /// Listens on `address` alone. Whoever can reach it can give the worker work.
    pub fn listen(address: &str) -> Result<Worker> {
        Listener::bind(address).map(|(listener, address)| Worker { listener, address })
    }

    /// With the port that the system chose, if it was given as 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Notes how each job ends. One that fails does not affect the others.
    pub fn serve(&self, progress: Progress) -> ! {
        self.listener.serve(|job| {
            let outcome = job.and_then(|job| match job {
                Job::Dataflow(mesh) => datalog::take_part(mesh)
                    .map(|facts| format!("A dataflow has ended; {facts} of its facts were here")),
                Job::Training(link) => transfer::learning::take_part(&link)
                    .map(|count| format!("Training has ended; {count} of its transfers were here")),
            });
            progress.note(outcome.unwrap_or_else(|error| format!("A job has failed: {error}")));
        })
    }
}
