//! A `watch --json` that is running, to send commits to and read steps from.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

pub struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    /// The arguments are the words of `line`.
    pub fn start(folder: &Path, line: &str) -> Running {
        let mut command = Command::new(env!("CARGO_BIN_EXE_surnia"));
        command.current_dir(folder).args(["watch", "--json", "--quiet"]).args(line.split(' '));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (out, (send, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || out.lines().try_for_each(|line| send.send(line.ok()?).ok()));
        Running { child, lines }
    }

    pub fn send(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn step(&self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(Duration::from_secs(120)).unwrap()).unwrap()
    }

    /// Kills it as `kill -9` does, and gives the steps that it had printed whole.
    pub fn kill(mut self) -> Vec<Value> {
        self.child.kill().unwrap();
        self.lines.iter().flat_map(|line| serde_json::from_str(&line)).collect()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The steps of a whole run.
pub fn steps(out: &str) -> Vec<Value> {
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
