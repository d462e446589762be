//! `surnia rules`: run, check, inspect and compare rule files.

use std::path::{Path, PathBuf};

use super::options::print;
use super::transfer::StudyArguments;
use super::{Options, Verdict};
use crate::datalog::ast::Direction;
use crate::datalog::outline::Outline;
use crate::datalog::{Engine, Plan, Terms, fact_files};
use crate::error::{Error, Result};
use crate::files;
use crate::lab::diff::Comparison;
use crate::lab::{self, Subject};
use crate::report::lab::{self as report, Contracts, DiffReport, RuleList};
use crate::report::qualified::Qualified;
use crate::rules::Contract;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a Datalog program: NAME.facts in, NAME.csv out, tab-separated
    Run {
        /// Rule files, read as one program
        #[arg(required = true, value_name = "PROGRAM.dl")]
        files: Vec<PathBuf>,
        /// The folder of the input facts
        #[arg(short = 'F', long, value_name = "DIR", default_value = ".")]
        facts: PathBuf,
        /// The folder for the output relations; `-` prints them
        #[arg(short = 'D', long, value_name = "DIR", default_value = ".")]
        output: PathBuf,
    },
    /// Look for faults in a program or in the edited built-in rules, without running them
    Check(Files),
    /// List the rules with their names
    List(Files),
    /// Show the strata, joins and indexes
    Plan {
        #[command(flatten)]
        program: Files,
        /// Plan for this relation in place of the outputs; may be repeated
        #[arg(long, value_name = "NAME")]
        relation: Vec<String>,
        /// Print a graph for Graphviz
        #[arg(long, conflicts_with = "json")]
        dot: bool,
    },
    /// Show the time, rows and memory of each rule
    Profile(Input),
    /// Run two sets of rules on one input, and show the facts, evidence and time that differ
    Diff(Box<DiffArguments>),
    /// Prove any derived fact, rule by rule
    Why {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        question: Question,
    },
    /// Show what each built-in file is given, and must produce
    Contract,
    /// Write the built-in rule files to a folder, to edit and then use with --rules
    Export {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Files {
    /// Rule files, read as one program, or a project [default: the built-in rules, as edited]
    #[arg(value_name = "PROGRAM.dl")]
    files: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Input {
    /// Rule files (.dl), ontology files, or a project (.toml)
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The folder of a program's input facts [default: .]
    #[arg(short = 'F', long, value_name = "DIR")]
    facts: Option<PathBuf>,
}

impl Input {
    pub fn subject(&self) -> Result<Subject> {
        Subject::new(&self.files, self.facts.as_deref())
    }
}

#[derive(clap::Args)]
pub struct Question {
    /// Such as 'path("a", 3)' or 'subsumer(Heart, Organ)'; `_` matches any value
    #[arg(long)]
    fact: String,
    /// In a transfer project: the domain of the sample to reason about [default: the first]
    #[arg(long)]
    domain: Option<String>,
    /// Which of that domain's samples, counted from 0
    #[arg(long, value_name = "N", default_value_t)]
    sample: usize,
}

#[derive(clap::Args)]
pub struct DiffArguments {
    /// Two programs; or up to two folders of rules, and an ontology or a project. The first rules
    /// are the built-in ones by default, and the flags that edit rules make the second
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder of a program's input facts [default: .]
    #[arg(short = 'F', long, value_name = "DIR")]
    facts: Option<PathBuf>,
    /// Compare this relation in place of the outputs; may be repeated
    #[arg(long, value_name = "NAME")]
    relation: Vec<String>,
    /// How many added and removed facts of each relation the text names
    #[arg(long, value_name = "N", default_value_t = 20)]
    show: usize,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(command: Command, options: &Options) -> Result<Verdict> {
    let edits = &options.edits;
    let text = match command {
        Command::Run { files, facts, output } => run_program(&files, &facts, &output, options)?,
        Command::Check(Files { files }) => {
            let rules = lab::RuleSet::new(&files, edits)?.check()?;
            match options.json {
                true => format!("{}\n", serde_json::json!({ "rules": rules })),
                false => format!("No faults in {rules} rules.\n"),
            }
        }
        Command::List(Files { files }) => {
            options.render(&RuleList::new(&lab::RuleSet::new(&files, edits)?.all()?))?
        }
        Command::Plan { program, relation, dot } => {
            let program = lab::RuleSet::new(&program.files, edits)?.planned_for(&relation)?;
            let outline = Outline::new(&program, &Terms::new())?;
            if dot { report::dot(&outline) } else { options.render(&outline)? }
        }
        Command::Profile(_) if options.engine == Engine::Live => {
            return Err(Error::input("only the batch executor can tell its rules' costs apart")
                .help("`surnia bench` measures the live executor"));
        }
        Command::Profile(input) => {
            options.render(&lab::profile::profile(&input.subject()?, edits)?)?
        }
        Command::Diff(arguments) => {
            let DiffArguments { paths, facts, relation, show, study } = *arguments;
            let (edits, relations) = (edits.clone(), relation);
            let diff =
                Comparison { paths, facts, edits, relations, options: study.to_options(options)? }
                    .run()?;
            let left_out = diff.left_out.clone();
            options.render(&Qualified::new(DiffReport::new(diff, show), left_out))?
        }
        Command::Why { input, question } => return why(&input.subject()?, &question, options),
        Command::Contract => options.render(&Contracts::new(&Contract::all()?))?,
        Command::Export { folder } => return export(&folder, options),
    };
    print(text.as_bytes(), None).map(|()| Verdict::Done)
}

/// Writes the program's files, and gives what is left to print.
fn run_program(
    files: &[PathBuf],
    facts: &Path,
    output: &Path,
    options: &Options,
) -> Result<String> {
    let (program, terms) = (Subject::program(files, &options.edits)?, Terms::new());
    let plan = Plan::new(&program, &terms)?;
    if program.outputs.is_empty() {
        options.progress().note("The program has no `.output` line, so nothing is computed.");
    }
    let derived = plan.run(&fact_files::read(&program, facts, &terms)?, options.engine)?;
    if options.json {
        return Ok(format!("{}\n", fact_files::json(&program, &derived, &terms)));
    }
    let listings = fact_files::listings(&program, &derived, &terms)?;
    let (written, printed): (Vec<_>, Vec<_>) = listings
        .into_iter()
        .partition(|listing| listing.direction == Direction::Write && output != Path::new("-"));
    if !written.is_empty() {
        files::write_all(output, written.into_iter().map(|listing| (listing.file, listing.text)))?;
    }
    let titled = printed.into_iter().map(|listing| match listing.direction {
        Direction::Count => listing.text,
        _ => format!("# {}\n{}", listing.relation, listing.text),
    });
    Ok(titled.collect())
}

fn why(subject: &Subject, question: &Question, options: &Options) -> Result<Verdict> {
    let workload = subject.load(&options.edits, question.domain.as_deref(), question.sample)?;
    let proof = lab::why::why(&workload, &question.fact, options.engine)?;
    let verdict = if proof.derived { Verdict::Done } else { Verdict::Negative };
    let text = options.render(&Qualified::new(proof, workload.left_out))?;
    print(text.as_bytes(), None).map(|()| verdict)
}

/// `surnia why --fact`
pub fn why_fact(
    files: &[PathBuf],
    facts: Option<&Path>,
    fact: &str,
    options: &Options,
) -> Result<Verdict> {
    let question = Question { fact: fact.to_owned(), domain: None, sample: 0 };
    why(&Subject::new(files, facts)?, &question, options)
}

fn export(folder: &Path, options: &Options) -> Result<Verdict> {
    let rules = options.rules()?.files()?;
    let differs = |name: &str, text: &str| {
        std::fs::read(folder.join(name)).is_ok_and(|bytes| bytes != text.as_bytes())
    };
    if let Some(file) = rules.iter().find(|file| differs(file.name, &file.text)) {
        let message = "exporting would overwrite this file, which differs";
        return Err(Error::io(folder.join(file.name), message)
            .help("name another folder, or remove the file first"));
    }
    files::write_all(folder, rules.iter().map(|file| (file.name, &file.text)))?;
    let (count, folder) = (rules.len(), folder.display());
    options.progress().note(format_args!("Wrote {count} rule files to {folder}"));
    Ok(Verdict::Done)
}
