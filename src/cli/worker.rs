//! `surnia worker`

use super::options::print;
use super::{Options, Verdict};
use crate::error::Result;
use crate::worker::Worker;

#[derive(clap::Args)]
pub struct Arguments {
    /// The one address to listen on. Traffic is neither authenticated nor encrypted
    #[arg(long, value_name = "HOST:PORT")]
    listen: String,
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    let worker = Worker::listen(&arguments.listen)?;
    let line = match options.json {
        true => format!("{}\n", serde_json::json!({ "listening": worker.address() })),
        false => format!("Listening on {}\n", worker.address()),
    };
    print(line.as_bytes(), None)?;
    worker.serve(options.progress())
}
