//! The options that every command takes, and where its result goes.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::cluster::Cluster;
use crate::datalog::{Engine, Limits};
use crate::error::{Error, Result};
use crate::files;
use crate::progress::Progress;
use crate::rules::{Edits, Rules};

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Options {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub edits: Edits,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Which executor runs the rules; `watch` always uses live
    #[arg(long, global = true, value_enum, default_value_t)]
    pub engine: Engine,
    /// Share the live executor and training with `surnia worker`s at these addresses
    #[arg(long, global = true, value_name = "HOST:PORT,...", value_delimiter = ',')]
    workers: Vec<String>,
    /// The seed of everything random [default: the project's, or 0]
    #[arg(long, global = true)]
    pub seed: Option<u64>,
    /// Print no progress or notes
    #[arg(long, short, global = true)]
    quiet: bool,
    #[command(flatten)]
    pub limits: Limits,
}

impl Options {
    pub fn rules(&self) -> Result<Rules> {
        Rules::new([self.edits.clone()])
    }

    /// A result as text, or with `--json` as one line of JSON.
    pub fn render(&self, result: &(impl serde::Serialize + std::fmt::Display)) -> Result<String> {
        if !self.json {
            return Ok(result.to_string());
        }
        serde_json::to_string(result).map(|line| line + "\n").map_err(Error::input)
    }

    pub fn progress(&self) -> Progress {
        if self.quiet { Progress::default() } else { Progress::shown() }
    }

    /// Only the live executor runs in several processes, so workers imply it.
    pub fn join_workers(&mut self) -> Result<()> {
        if self.workers.is_empty() {
            return Ok(());
        }
        self.engine = Engine::Live;
        Cluster::new(self.workers.clone())?.install()
    }

    /// Sizes rayon's pool, from which both executors take their thread count.
    pub fn start_threads(&self) -> Result<()> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .build_global()
            .map_err(|cause| Error::input(format!("cannot start the threads: {cause}")))
    }
}

/// Refuses at once a file that could not be written, so that a slip does not cost a whole run.
pub fn output_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.parent() {
        _ if path.is_dir() => Err("this is a folder, not a file".to_owned()),
        Some(folder) if folder != Path::new("") && !folder.is_dir() => {
            Err(format!("there is no folder {}", folder.display()))
        }
        _ => Ok(path),
    })
}

/// Writes a finished result to the file `out`, or to standard output.
pub fn print(result: &[u8], out: Option<&Path>) -> Result<()> {
    if let Some(path) = out {
        return files::write_whole(path, result);
    }
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(result).and_then(|()| stdout.flush()) {
        // The reader has seen enough, as with `| head`.
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        written => written.map_err(|cause| Error::io("standard output", cause)),
    }
}
