//! `surnia watch`

use std::path::PathBuf;
use std::time::Instant;

use super::options::print;
use super::transfer::StudyArguments;
use super::{Options, Verdict};
use crate::datalog::Engine;
use crate::error::Result;
use crate::project::transfer::{self as project, Study, Update};
use crate::report::study::{CommitReport, StudyReport};
use crate::report::transfer::{Difference, TransferExplanation};
use crate::transfer::evidence;

#[derive(clap::Args)]
pub struct Arguments {
    /// A project file with a [transfer] table
    #[arg(value_name = "PROJECT.toml")]
    project: PathBuf,
    /// `+ AXIOM`, `- AXIOM` and `commit` lines, or RDF Patch; `-` is standard input
    #[arg(long, value_name = "FILE", default_value = "-")]
    changes: PathBuf,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    let mut started = Instant::now();
    if arguments.changes.as_os_str() != "-" {
        arguments
            .changes
            .metadata()
            .map_err(|cause| crate::Error::io(&arguments.changes, cause))?;
    }
    let engine = Engine::Live;
    let mut study = Study::open(
        &arguments.project,
        project::Options { engine, ..arguments.study.to_options(options)? },
    )?;
    let transfers = study.train()?;
    let (scores, training) = (transfers.scores(), Some(transfers.summary()));
    let explain = |study: &Study| {
        let evidence = evidence::find(&study.knowledge(), &scores, &study.settings.evidence)?;
        Ok(TransferExplanation { training: training.clone(), evidence })
    };
    let report =
        |commit, started: Instant, study: &Study, outcome: Result<(Difference, Update)>| {
            let error = outcome.as_ref().err().map(ToString::to_string);
            let ((difference, update), left_out) = (outcome.unwrap_or_default(), study.left_out());
            let ms = started.elapsed().as_secs_f64() * 1000.0;
            let report = CommitReport {
                commit,
                ms,
                error,
                difference,
                update,
                complete: left_out.is_empty(),
                left_out,
            };
            print(options.render(&report)?.as_bytes(), None)
        };

    let mut explanation = explain(&study)?;
    if options.json {
        report(
            0,
            started,
            &study,
            Ok((Difference::between(None, &explanation), Update::default())),
        )?;
    } else {
        print(
            StudyReport { study: study.summary(), explanation: Some(explanation.clone()) }
                .to_string()
                .as_bytes(),
            None,
        )?;
    }
    for (number, commit) in (1..).zip(study.changes(&arguments.changes)?) {
        started = Instant::now();
        let outcome = match commit.and_then(|commit| study.apply(&commit)) {
            Ok(update) => {
                let before = std::mem::replace(&mut explanation, explain(&study)?);
                Ok((Difference::between(Some(&before), &explanation), update))
            }
            Err(refusal) => Err(refusal),
        };
        report(number, started, &study, outcome)?;
    }
    Ok(Verdict::Done)
}
