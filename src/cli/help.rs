//! The examples in `--help`, and shell completions.

use clap::{Command, CommandFactory};
use itertools::Itertools;

use super::options::print;
use super::{Cli, Verdict};
use crate::error::Result;

/// Each example is a comment line and a command line. The first paragraph is for `surnia --help`.
const EXAMPLES: &str = include_str!("examples.txt");

/// The whole command line, with each command's examples.
pub fn command() -> Command {
    with_examples(Cli::command(), "surnia")
}

fn with_examples(command: Command, path: &str) -> Command {
    let (first_steps, rest) = EXAMPLES.split_once("\n\n").unwrap_or_default();
    let lines = if path == "surnia" { first_steps } else { rest }.lines();
    let own = lines.filter(|line| !line.is_empty()).tuples().filter(|(_, example)| {
        example.rsplit_once(path).is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with(' '))
    });
    let examples = own.map(|(comment, example)| format!("  {comment}\n  {example}")).join("\n\n");
    command.after_help(format!("Examples:\n{examples}")).mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        with_examples(inner, &path)
    })
}

pub fn completions(shell: clap_complete::Shell) -> Result<Verdict> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "surnia", &mut script);
    print(&script, None).map(|()| Verdict::Done)
}
