//! The commands. They read options, call the library and print; they hold no logic.

mod bench;
mod classifier;
mod help;
mod init;
#[cfg(unix)]
mod interrupt;
mod map;
mod options;
mod query;
mod reason;
mod rules;
mod transfer;
mod watch;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{FromArgMatches, Parser, Subcommand};

use crate::error::{ErrorKind, Result};
pub use help::command;
use options::Options;

/// Explains machine learning in the words of an ontology.
#[derive(Parser)]
#[command(name = "surnia", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Explain a classifier, or the transfer of a model between domains
    #[command(subcommand)]
    Explain(Explain),
    /// Keep an answer current as axioms, rows, labels and files change
    Watch(Box<watch::Arguments>),
    /// Start a project: a working example, or a draft for a database
    Init(init::Arguments),
    /// Print the certain answers to a SPARQL query
    Query(query::Arguments),
    /// Print what an R2RML mapping makes of a database, as N-Quads
    Map(map::Arguments),
    #[command(flatten)]
    Reason(reason::Command),
    /// Run, check, profile and compare Datalog rules
    #[command(subcommand)]
    Rules(rules::Command),
    /// Measure loading, reasoning, updates and memory, by executor and thread count
    Bench(bench::Arguments),
    /// Print the script that makes a shell complete these commands
    Completions { shell: clap_complete::Shell },
    /// Lend this machine to commands that name it with --workers
    Worker(worker::Arguments),
}

#[derive(Subcommand)]
enum Explain {
    /// Find the query over the ontology that best describes a classifier's positive answers
    Classifier(Box<classifier::Arguments>),
    /// Find the facts that go with a model transferring well or badly between domains
    Transfer(Box<transfer::Arguments>),
}

/// How a command ended. The numbers are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Done = 0,
    /// Inconsistent, or not entailed.
    Negative = 1,
    BadInput = 2,
    /// No answer within a limit, or an unknown verdict.
    Unknown = 3,
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|fault| fault.exit());
    #[cfg(unix)]
    interrupt::end_cleanly();
    let verdict = run(cli).unwrap_or_else(|error| {
        crate::progress::Progress::shown().note(error.render());
        match error.kind() {
            ErrorKind::Inconsistent => Verdict::Negative,
            ErrorKind::BadInput => Verdict::BadInput,
            ErrorKind::Limit | ErrorKind::Lost => Verdict::Unknown,
        }
    });
    ExitCode::from(verdict as u8)
}

fn run(Cli { command, mut options }: Cli) -> Result<Verdict> {
    options.start_threads()?;
    options.limits.apply();
    options.join_workers()?;
    match command {
        Command::Explain(Explain::Classifier(arguments)) => classifier::run(*arguments, &options),
        Command::Explain(Explain::Transfer(arguments)) => transfer::run(*arguments, &options),
        Command::Watch(arguments) => watch::run(*arguments, &options),
        Command::Completions { shell } => help::completions(shell),
        Command::Init(arguments) => init::run(arguments, &options),
        Command::Map(arguments) => map::run(arguments, &options),
        Command::Query(arguments) => query::run(arguments, &options),
        Command::Worker(arguments) => worker::run(arguments, &options),
        Command::Bench(arguments) => bench::run(arguments, &options),
        Command::Reason(reason::Command::Why { files, fact: Some(fact), facts, .. }) => {
            rules::why_fact(&files.files, facts.as_deref(), &fact, &options)
        }
        Command::Rules(command) => rules::run(command, &options),
        Command::Reason(reason::Command::Check(reason::Files { ref files }))
            if let Some(project) = project_among(files) =>
        {
            classifier::check(project, &options)?
                .map_or_else(|| transfer::check(project, &options), Ok)
        }
        Command::Reason(command) => reason::run(command, &options),
    }
}

/// The project file, if that is what a command was given in place of ontology files.
fn project_among(files: &[PathBuf]) -> Option<&Path> {
    let [file] = files else { return None };
    crate::files::has_extension(file, "toml").then_some(file)
}
