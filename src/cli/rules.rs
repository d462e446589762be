//! `surnia rules`: run, check and export rule files.

use std::path::PathBuf;

use super::options::print;
use super::{Options, Verdict};
use crate::datalog::{Plan, Terms, fact_files};
use crate::error::{Error, Result};
use crate::{files, source};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a Datalog program: NAME.facts in, NAME.csv out, tab-separated
    Run {
        #[command(flatten)]
        program: Files,
        /// The folder of the input facts
        #[arg(short = 'F', long, value_name = "DIR", default_value = ".")]
        facts: PathBuf,
        /// The folder for the output relations; `-` prints them
        #[arg(short = 'D', long, value_name = "DIR", default_value = ".")]
        output: PathBuf,
    },
    /// Look for faults in a program, without running it
    Check(Files),
    /// Write the built-in rule files to a folder, to edit and then use with --rules
    Export {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Files {
    /// Rule files, read as one program
    #[arg(required = true, value_name = "PROGRAM.dl")]
    files: Vec<PathBuf>,
}

pub fn run(command: Command, options: &Options) -> Result<Verdict> {
    let terms = Terms::new();
    match command {
        Command::Run { program, facts, output } => {
            let program = source::read_rules(&program.files)?;
            let plan = Plan::new(&program, &terms)?;
            let derived = plan.run(&fact_files::read(&program, &facts, &terms)?, options.engine)?;
            let listings = fact_files::listings(&program, &derived, &terms)?;
            if options.json {
                print(
                    format!("{}\n", fact_files::json(&program, &derived, &terms)).as_bytes(),
                    None,
                )?;
            } else if output.as_os_str() == "-" {
                let titled = listings.iter().map(|(name, rows)| format!("# {name}\n{rows}"));
                print(titled.collect::<String>().as_bytes(), None)?;
            } else {
                files::write_all(
                    &output,
                    listings.into_iter().map(|(name, rows)| (format!("{name}.csv"), rows)),
                )?;
            }
        }
        Command::Check(program) => {
            let program = source::read_rules(&program.files)?;
            Plan::new(&program, &terms)?;
            let rules = program.rules.len();
            let text = if options.json {
                format!("{}\n", serde_json::json!({ "rules": rules }))
            } else {
                format!("No faults in {rules} rules.\n")
            };
            print(text.as_bytes(), None)?;
        }
        Command::Export { folder } => {
            let rules = options.rules()?.files()?;
            let differs = |name: &str, text: &str| {
                std::fs::read(folder.join(name)).is_ok_and(|bytes| bytes != text.as_bytes())
            };
            if let Some(file) = rules.iter().find(|file| differs(file.name, &file.text)) {
                return Err(Error::io(
                    folder.join(file.name),
                    "exporting would overwrite this file, which differs",
                )
                .help("name another folder, or remove the file first"));
            }
            files::write_all(&folder, rules.iter().map(|file| (file.name, &file.text)))?;
            options.progress().note(format_args!(
                "Wrote {} rule files to {}",
                rules.len(),
                folder.display()
            ));
        }
    }
    Ok(Verdict::Done)
}
