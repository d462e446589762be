//! Timely's cluster mode on our links.
//!
//! Timely panics when a socket fails, and waits for ever on one that is silent. So it is shown only
//! whole messages and an orderly end, and a failure raises an alarm that the workers look at.

use std::any::Any;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::sync::{Arc, OnceLock};

use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};
use timely::communication::networking::MessageHeader;

use super::Link;
use crate::error::{Error, ErrorKind, Result};

/// The first failure of a dataflow. Once there is one, its workers stop.
#[derive(Clone, Default)]
pub struct Alarm(Arc<OnceLock<Error>>);

impl Alarm {
    pub fn raise(&self, error: Error) {
        _ = self.0.set(error);
    }

    pub fn check(&self) -> Result<()> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }
}

/// A link to each process of a dataflow, and none in this one's place.
pub struct Mesh(Vec<Option<Link>>);

/// Timely's means of communication for each thread, and what must outlive the threads.
pub type Allocators = (Vec<AllocatorBuilder>, Box<dyn Any + Send>);

impl Mesh {
    pub(super) fn new(links: Vec<Option<Link>>) -> Mesh {
        Mesh(links)
    }

    /// In the order of the processes, so a worker's first is to the command.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.0.iter().flatten()
    }

    pub fn allocators(self, threads: usize, alarm: &Alarm) -> Result<Allocators> {
        let process = self.0.iter().position(Option::is_none);
        let process =
            process.ok_or_else(|| Error::input("this process has no place in its job"))?;
        let sockets = self.0.into_iter().map(|link| Some(Socket::new(link?, alarm))).collect();
        let hooks = Hooks::default();
        let within = ProcessBuilder::new_typed_vector(threads, hooks.refill.clone(), None);
        let (builders, guard) =
            initialize_networking_from_sockets(within, sockets, process, threads, hooks)
                .map_err(|cause| Error::input(format!("cannot start the threads: {cause}")))?;
        Ok((builders.into_iter().map(AllocatorBuilder::Tcp).collect(), Box::new(guard)))
    }
}

/// The last byte of a message says what the rest is: timely's bytes, or the end and any failure.
const DATA: u8 = 0;
const END: u8 = 1;
/// What timely takes for an orderly end: a header of zeros.
const FAREWELL: [u8; 48] = [0; 48];

struct Socket {
    link: Link,
    alarm: Alarm,
    received: Vec<u8>,
    /// How much of that timely has read, and where the last whole message ends.
    read: usize,
    whole: usize,
    has_ended: bool,
}

impl Socket {
    fn new(link: Link, alarm: &Alarm) -> Socket {
        let alarm = alarm.clone();
        Socket { link, alarm, received: Vec::new(), read: 0, whole: 0, has_ended: false }
    }

    fn receive(&mut self) -> Result<()> {
        let mut bytes = self.link.receive_bytes()?;
        match bytes.pop() {
            Some(DATA) => self.received.append(&mut bytes),
            Some(END) if bytes.is_empty() => self.has_ended = true,
            Some(END) => {
                let (peer, message) = (self.link.peer(), String::from_utf8_lossy(&bytes));
                return Err(Error::new(ErrorKind::Lost, format!("{peer} reports: {message}")));
            }
            _ => return Err(self.link.garbled("a message of no known kind")),
        }
        // The farewell is held back until the end, which may tell of a failure.
        while let Some(header) =
            MessageHeader::try_read(&self.received[self.whole..]).filter(|header| header.length > 0)
        {
            self.whole += header.required_bytes();
        }
        Ok(())
    }

    fn send(&self, bytes: &[u8], kind: u8) {
        if let Err(error) = self.link.send_bytes(&[bytes, &[kind]].concat()) {
            self.alarm.raise(error);
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.read == self.whole && !self.has_ended {
            self.received.drain(..self.read);
            (self.read, self.whole) = (0, 0);
            if let Err(error) = self.receive() {
                self.alarm.raise(error);
                self.has_ended = true;
            }
            if self.has_ended {
                (self.received, self.whole) = (FAREWELL.into(), FAREWELL.len());
            }
        }
        let count = (&self.received[self.read..self.whole]).read(buffer)?;
        self.read += count;
        Ok(count)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(bytes, DATA);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Socket {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Socket::new(self.link.clone(), &self.alarm))
    }

    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        let failure = self.alarm.check().err().map(|error| error.to_string());
        self.send(failure.unwrap_or_default().as_bytes(), END);
        Ok(())
    }
}
