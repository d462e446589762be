//! `surnia bench`. Each measurement is a process of its own, since a process has one pool of threads
//! and one peak of memory.

use std::process::{Command, Stdio};
use std::time::Duration;

use clap::parser::ValueSource;
use itertools::Itertools;

use super::options::print;
use super::rules::Input;
use super::{Options, Verdict};
use crate::datalog::Engine;
use crate::error::{Error, Result};
use crate::lab::bench::{Measurement, Trial};
use crate::report::lab::Benchmark;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The thread counts to compare [default: that of --threads, or 1 and one for each core]
    #[arg(long, value_name = "N,N", value_delimiter = ',', conflicts_with = "threads", value_parser = clap::value_parser!(u16).range(1..=1024))]
    thread_counts: Vec<u16>,
    /// How many updates to time
    #[arg(long, value_name = "N", default_value_t = 200)]
    updates: usize,
    /// Start no update after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    update_seconds: u32,
    /// Makes this process one measurement
    #[arg(long, hide = true)]
    trial: Option<Engine>,
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    let subject = arguments.input.subject()?;
    if let Some(engine) = arguments.trial {
        let update_time = Duration::from_secs(arguments.update_seconds.into());
        let (updates, seed) = (arguments.updates, options.seed.unwrap_or(0));
        let measured =
            Trial { engine, updates, update_time, seed }.measure(&subject, &options.edits)?;
        let line = serde_json::to_vec(&measured).map_err(Error::input)?;
        return print(&line, None).map(|()| Verdict::Done);
    }

    let matches = <super::Cli as clap::CommandFactory>::command().get_matches();
    let is_given = |flag| matches.value_source(flag) == Some(ValueSource::CommandLine);
    let engines =
        if is_given("engine") { vec![options.engine] } else { vec![Engine::Batch, Engine::Live] };
    let all = rayon::current_num_threads() as u16;
    let counts = match arguments.thread_counts {
        counts if !counts.is_empty() => counts,
        _ if is_given("threads") => vec![all],
        _ => vec![1, all],
    };
    let trials = engines.into_iter().cartesian_product(counts.into_iter().unique()).collect_vec();
    let (stage, mut runs) = (options.progress().stage("Measuring", trials.len()), Vec::new());
    for (engine, threads) in trials {
        let failed =
            |cause: &dyn std::fmt::Display| Error::input(format!("a measurement failed: {cause}"));
        let done = Command::new(std::env::current_exe().map_err(|cause| failed(&cause))?)
            .args(std::env::args_os().skip(1))
            .args(["--trial", &format!("{engine:?}").to_lowercase()])
            .env("RAYON_NUM_THREADS", threads.to_string())
            .stderr(Stdio::inherit())
            .output()
            .map_err(|cause| failed(&cause))?;
        let verdicts = [Verdict::Negative, Verdict::BadInput, Verdict::Unknown];
        // It has said why.
        if let Some(verdict) = verdicts.into_iter().find(|v| done.status.code() == Some(*v as i32))
        {
            return Ok(verdict);
        }
        runs.push(
            serde_json::from_slice::<Measurement>(&done.stdout)
                .map_err(|_| failed(&done.status))?,
        );
        stage.advance(1);
    }
    stage.finish(format_args!("{} runs", runs.len()));
    print(options.render(&Benchmark { runs })?.as_bytes(), None).map(|()| Verdict::Done)
}
