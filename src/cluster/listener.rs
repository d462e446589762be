//! A worker's side: takes connections, and finds the job that each belongs to.

use std::collections::HashMap;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};

use super::link::PATIENCE;
use super::{Link, Mesh, Opening};
use crate::error::{Error, ErrorKind, Result};

pub enum Job {
    Dataflow(Mesh),
    Training(Link),
}

/// Two workers of one dataflow. The later one dials the earlier.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Meeting {
    job: u64,
    earlier: usize,
    later: usize,
}

pub struct Listener {
    socket: TcpListener,
    /// The links from other workers that their job has not taken yet.
    arrived: Mutex<HashMap<Meeting, Link>>,
    changed: Condvar,
}

impl Listener {
    /// Also gives the address, with the port that the system chose in place of 0.
    pub fn bind(address: &str) -> Result<(Listener, SocketAddr)> {
        let bound =
            TcpListener::bind(address).and_then(|socket| Ok((socket.local_addr()?, socket)));
        let (address, socket) =
            bound.map_err(|cause| Error::input(format!("cannot listen on {address}: {cause}")))?;
        Ok((Listener { socket, arrived: Mutex::default(), changed: Condvar::new() }, address))
    }

    /// Gives `work` each job, or why a connection brought none, on a thread of its own.
    pub fn serve(&self, work: impl Fn(Result<Job>) + Sync) -> ! {
        let work = &work;
        std::thread::scope(|threads| {
            loop {
                match self.socket.accept() {
                    Ok((socket, from)) => {
                        threads.spawn(move || self.open(socket, from).transpose().map(work));
                    }
                    Err(cause) => {
                        work(Err(Error::input(format!("cannot take a connection: {cause}"))));
                        std::thread::sleep(PATIENCE / 15);
                    }
                }
            }
        })
    }

    fn open(&self, socket: TcpStream, from: SocketAddr) -> Result<Option<Job>> {
        let link = Link::greet(socket, format!("the process at {from}"))?;
        match link.receive()? {
            Opening::Training => Ok(Some(Job::Training(link))),
            Opening::Dataflow { job, process, workers } => {
                let peers = self.meet(job, process, &workers);
                link.answer(peers.as_ref().map(|_| ()).map_err(Error::clone))?;
                Ok(Some(Job::Dataflow(Mesh::new([Some(link)].into_iter().chain(peers?).collect()))))
            }
            Opening::Peer(meeting) => {
                let mut arrived = self.arrived.lock();
                arrived.insert(meeting, link);
                self.changed.notify_all();
                self.changed.wait_while_for(
                    &mut arrived,
                    |all| all.contains_key(&meeting),
                    2 * PATIENCE,
                );
                arrived.remove(&meeting);
                Ok(None)
            }
        }
    }

    /// A link to each of the `workers`, and none in the place of this `process`.
    fn meet(&self, job: u64, process: usize, workers: &[String]) -> Result<Vec<Option<Link>>> {
        // A later worker that cannot reach this one says why before this one gives up.
        let deadline = Instant::now() + 2 * PATIENCE;
        let link = |(other, address): (usize, &String)| {
            let meeting = Meeting { job, earlier: process.min(other), later: process.max(other) };
            if other == process {
                return Ok(None);
            } else if other < process {
                let link = Link::dial(address)?;
                return link.send(&Opening::Peer(meeting)).map(|()| Some(link));
            }
            let mut arrived = self.arrived.lock();
            self.changed.wait_while_until(
                &mut arrived,
                |all| !all.contains_key(&meeting),
                deadline,
            );
            self.changed.notify_all();
            let link = arrived.remove(&meeting).map(|link| link.named(address));
            link.map(Some).ok_or_else(|| {
                Error::new(
                    ErrorKind::Lost,
                    format!("the worker at {address} did not reach this one"),
                )
            })
        };
        (1..).zip(workers).map(link).collect()
    }
}
