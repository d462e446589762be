//! `surnia watch`

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use super::options::print;
use super::transfer::StudyArguments;
use super::{Options, Verdict, project_among};
use crate::datalog::{Engine, Terms};
use crate::error::{Error, ErrorKind, Result};
use crate::owl::{LeftOut, Ontology};
use crate::project::transfer::{self as project, Study};
use crate::reason::Reasoner;
use crate::report::commit::{CommitReport, PairReport};
use crate::report::qualified::Qualified;
use crate::report::study::{StudyChanges, StudyReport};
use crate::report::transfer::{Difference, TransferExplanation};
use crate::source::ChangeStream;
use crate::transfer::evidence;

#[derive(clap::Args)]
pub struct Arguments {
    /// A project file with a [transfer] table, or ontology files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// `+ AXIOM`, `- AXIOM` and `commit` lines, or RDF Patch; `-` is standard input
    #[arg(long, value_name = "FILE", default_value = "-")]
    changes: PathBuf,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    // It is opened only after the first answer, since opening a pipe waits for its writer.
    if arguments.changes != Path::new("-") {
        arguments.changes.metadata().map_err(|cause| Error::io(&arguments.changes, cause))?;
    }
    match project_among(&arguments.files) {
        Some(project) => watch_study(project, &arguments, options)?,
        None if arguments.study != StudyArguments::default() => {
            return Err(Error::input(
                "these options are for a transfer project, not for ontology files",
            ));
        }
        None => watch_ontology(&arguments, options)?,
    }
    Ok(Verdict::Done)
}

fn report<T: Serialize + Display + Default>(
    commit: usize,
    started: Instant,
    outcome: Result<T>,
    left_out: impl FnOnce() -> LeftOut,
    options: &Options,
) -> Result<()> {
    let outcome = match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::Limit | ErrorKind::Lost) => {
            return Err(error);
        }
        other => other,
    };
    let ms = started.elapsed().as_secs_f64() * 1000.0;
    let error = outcome.as_ref().err().map(ToString::to_string);
    let report = CommitReport { commit, ms, error, changes: outcome.unwrap_or_default() };
    print(options.render(&Qualified::new(report, left_out()))?.as_bytes(), None)
}

fn watch_ontology(arguments: &Arguments, options: &Options) -> Result<()> {
    let (started, terms) = (Instant::now(), Terms::new());
    let ontology = Ontology::load(&arguments.files, &terms)?;
    let (mut reasoner, first) = Reasoner::new(&ontology).with_rules(options.rules()?).watch()?;
    let named = |pairs| PairReport::new(&pairs, &terms, ontology.prefixes());
    report(0, started, Ok(named(first)), || reasoner.left_out(), options)?;
    for (number, commit) in
        (1..).zip(ChangeStream::open(&arguments.changes, ontology.prefixes(), &terms)?)
    {
        let started = Instant::now();
        let outcome = commit.and_then(|commit| reasoner.apply(&commit)).map(named);
        report(number, started, outcome, || reasoner.left_out(), options)?;
    }
    Ok(())
}

fn watch_study(project: &Path, arguments: &Arguments, options: &Options) -> Result<()> {
    let started = Instant::now();
    let run_options =
        project::Options { engine: Engine::Live, ..arguments.study.to_options(options)? };
    let mut study = Study::open(project, run_options)?;
    let transfers = study.train()?;
    let (scores, training) = (transfers.scores(), Some(transfers.summary()));
    let explain = |study: &Study| {
        let evidence = evidence::find(&study.knowledge(), &scores, &study.settings.evidence)?;
        Ok(TransferExplanation { training: training.clone(), evidence })
    };

    let mut explanation = explain(&study)?;
    if options.json {
        let changes = StudyChanges {
            difference: Difference::between(None, &explanation),
            update: Default::default(),
        };
        report(0, started, Ok(changes), || study.left_out(), options)?;
    } else {
        let whole = StudyReport { study: study.summary(), explanation: Some(explanation.clone()) };
        print(format!("{whole}\n").as_bytes(), None)?;
    }
    for (number, commit) in (1..).zip(study.changes(&arguments.changes)?) {
        let started = Instant::now();
        let outcome = match commit.and_then(|commit| study.apply(&commit)) {
            Ok(update) => {
                let before = std::mem::replace(&mut explanation, explain(&study)?);
                Ok(StudyChanges {
                    difference: Difference::between(Some(&before), &explanation),
                    update,
                })
            }
            Err(refusal) => Err(refusal),
        };
        report(number, started, outcome, || study.left_out(), options)?;
    }
    Ok(())
}
