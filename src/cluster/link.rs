//! A connection that carries whole messages, and notices when its other end is gone.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, ErrorKind as Io, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind, Result};

/// How long a process may take to arrive, and how long it may be silent.
pub const PATIENCE: Duration = Duration::from_secs(15);
/// Each end sends an empty message this often, however busy it is.
const PULSE: Duration = Duration::from_secs(1);
/// Raise this whenever a message changes, or workers would compute anything differently.
const PROTOCOL: u32 = 1;

#[derive(Clone)]
pub struct Link {
    /// The other process, as messages name it.
    peer: Arc<str>,
    ends: Arc<Ends>,
}

struct Ends {
    reader: Mutex<BufReader<TcpStream>>,
    writer: Mutex<TcpStream>,
}

impl Link {
    /// Waits for a worker that is still starting.
    pub fn dial(address: &str) -> Result<Link> {
        let deadline = Instant::now() + PATIENCE;
        let attempt = || {
            let mut outcome = Err(Io::NotFound.into());
            for address in address.to_socket_addrs()? {
                outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE / 3));
            }
            outcome
        };
        loop {
            match attempt() {
                Ok(socket) => return Link::greet(socket, worker_at(address)),
                Err(_) if Instant::now() < deadline => std::thread::sleep(PULSE / 10),
                Err(cause) => {
                    let seconds = PATIENCE.as_secs();
                    let message = format!("no worker came at {address} in {seconds} s: {cause}");
                    return Err(Error::new(ErrorKind::Lost, message)
                        .help(format!("start `surnia worker --listen {address}` there")));
                }
            }
        }
    }

    /// Both ends first send a line with their version, whose form must never change.
    pub fn greet(socket: TcpStream, peer: String) -> Result<Link> {
        let version = env!("CARGO_PKG_VERSION");
        let own = format!("surnia {version}, protocol {PROTOCOL}, {} bits\n", usize::BITS);
        let exchange = || {
            socket.set_nodelay(true)?;
            socket.set_read_timeout(Some(PATIENCE))?;
            socket.set_write_timeout(Some(PATIENCE))?;
            (&socket).write_all(own.as_bytes())?;
            let (mut reader, mut line) = (BufReader::new(socket.try_clone()?), Vec::new());
            reader.by_ref().take(100).read_until(b'\n', &mut line)?;
            Ok((reader, String::from_utf8_lossy(&line).into_owned()))
        };
        let (reader, theirs) = exchange().map_err(|cause| lost(&peer, cause))?;
        if !theirs.starts_with("surnia ") {
            return Err(Error::input(format!("{peer} does not answer as Surnia does")));
        } else if theirs != own {
            let [theirs, own] = [&theirs, &own].map(|line| line.trim_end().escape_debug());
            return Err(Error::input(format!("{peer} runs {theirs}, but this is {own}"))
                .help("install one version on every machine"));
        }
        let ends = Arc::new(Ends { reader: reader.into(), writer: socket.into() });
        let pulse = Arc::downgrade(&ends);
        std::thread::spawn(move || {
            while Weak::upgrade(&pulse).is_some_and(|ends| ends.write(&[]).is_ok()) {
                std::thread::sleep(PULSE);
            }
        });
        Ok(Link { peer: peer.into(), ends })
    }

    /// Names the other end by the address that it listens on.
    pub(super) fn named(self, address: &str) -> Link {
        Link { peer: worker_at(address).into(), ..self }
    }

    pub fn peer(&self) -> &str {
        &self.peer
    }

    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        self.send_bytes(&postcard::to_vec(message).map_err(Error::input)?)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> Result<T> {
        postcard::from_bytes(&self.receive_bytes()?).map_err(|cause| self.garbled(cause))
    }

    /// Sends a result for [`Link::outcome`].
    pub fn answer(&self, outcome: Result<impl Serialize>) -> Result<()> {
        self.send(&outcome.map_err(|error| (error.kind() == ErrorKind::Lost, error.to_string())))
    }

    pub fn outcome<T: DeserializeOwned>(&self) -> Result<T> {
        self.receive::<Result<T, (bool, String)>>()?.map_err(|(is_lost, message)| {
            let kind = if is_lost { ErrorKind::Lost } else { ErrorKind::BadInput };
            Error::new(kind, format!("{} reports: {message}", self.peer()))
        })
    }

    pub(super) fn send_bytes(&self, bytes: &[u8]) -> Result<()> {
        self.ends.write(bytes).map_err(|cause| lost(self.peer(), cause))
    }

    /// The next message that is not empty.
    pub(super) fn receive_bytes(&self) -> Result<Vec<u8>> {
        let mut reader = self.ends.reader.lock();
        let mut read = || loop {
            let (mut length, mut bytes) = ([0; 8], Vec::new());
            reader.read_exact(&mut length)?;
            let length = u64::from_le_bytes(length);
            // Memory grows with what really arrives, not with what the length claims.
            if (reader.by_ref().take(length).read_to_end(&mut bytes)? as u64) < length {
                return Err(Io::UnexpectedEof.into());
            } else if length > 0 {
                return Ok(bytes);
            }
        };
        read().map_err(|cause| lost(self.peer(), cause))
    }

    pub(super) fn garbled(&self, cause: impl Display) -> Error {
        Error::new(ErrorKind::Lost, format!("{} sent what cannot be read: {cause}", self.peer()))
    }
}

impl Ends {
    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let frame = [&(bytes.len() as u64).to_le_bytes(), bytes].concat();
        let mut writer = self.writer.lock();
        // Part of a frame may have gone, and then nothing must follow it.
        writer.write_all(&frame).inspect_err(|_| _ = writer.shutdown(Shutdown::Write))
    }
}

fn worker_at(address: &str) -> String {
    format!("the worker at {address}")
}

fn lost(peer: &str, cause: io::Error) -> Error {
    let cause = match cause.kind() {
        Io::WouldBlock | Io::TimedOut => format!("it was silent for {} s", PATIENCE.as_secs()),
        Io::UnexpectedEof => "it closed the connection".to_owned(),
        _ => cause.to_string(),
    };
    Error::new(ErrorKind::Lost, format!("lost {peer}: {cause}"))
}
