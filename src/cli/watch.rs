//! `surnia watch`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::classifier::DataArguments;
use super::options::{output_file, print};
use super::transfer::StudyArguments;
use super::{Options, Verdict, project_among};
use crate::error::{Error, Result};
use crate::files::has_extension;
use crate::project::classifier::Settings;
use crate::project::watch::{
    Cause, Feed, History, Step, Storage, Watch, WatchedClassifier, WatchedOntology, WatchedProgram,
    WatchedQuery, WatchedStudy,
};
use crate::project::{Keep, ProjectFile};
use crate::report::commit::Shown;
use crate::report::qualified::Qualified;

#[derive(clap::Args)]
pub struct Arguments {
    /// A project file, ontology files, or rule files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A file or a pipe of `+`, `-` and `commit` lines or of RDF Patch, or a folder of DBpedia Live
    /// changesets [default: `-`, standard input]
    #[arg(long, value_name = "FILE")]
    changes: Option<PathBuf>,
    /// When the changes end, go on watching the files, and the folder of changesets
    #[arg(long)]
    follow: bool,
    /// Drop the stored commits of earlier runs, and start from the files alone
    #[arg(long)]
    forget: bool,
    /// For rule files: the folder of the input facts [default: start with none]
    #[arg(short = 'F', long, value_name = "DIR")]
    facts: Option<PathBuf>,
    /// Keep this HTML report of an explanation current
    #[arg(long, value_name = "FILE", value_parser = output_file())]
    html: Option<PathBuf>,
    /// Watch the certain answers to this query
    #[arg(long, value_name = "FILE", conflicts_with_all = ["html", "classifier", "Settings"])]
    sparql: Option<PathBuf>,
    /// For a project with both explanations: watch the classifier's, not the transfer's
    #[arg(long)]
    classifier: bool,
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    study: StudyArguments,
    #[command(flatten, next_help_heading = "For a classifier")]
    settings: Option<Settings>,
}

pub fn run(mut arguments: Arguments, options: &Options) -> Result<Verdict> {
    let (files, progress) = (arguments.files.clone(), options.progress());
    let (project, sources) = arguments.data.clone().beside(&files);
    let file = project.as_deref().map(ProjectFile::read).transpose()?;
    let is_query = arguments.sparql.is_some();
    arguments.classifier |= arguments.settings.is_some()
        || (!is_query && file.is_some_and(|file| file.is_for_classifier_alone()));
    let has_data = is_query || arguments.classifier;
    let is_study = project.is_some() && !has_data;
    let is_program = files.iter().all(|file| has_extension(file, "dl")) && !has_data;
    for (is_misplaced, message) in [
        (arguments.facts.is_some() && !is_program, "`--facts` is for rule files"),
        (
            arguments.html.is_some() && !is_study && !arguments.classifier,
            "`--html` is for an explanation",
        ),
        (
            arguments.data != DataArguments::default() && !has_data,
            "`--data` and `--mapping` are for a classifier or a query",
        ),
        (
            arguments.study.has_more_than_state() && !is_study,
            "`--paper`, `--top`, `--external` and `--repin` are for a transfer project",
        ),
    ] {
        if is_misplaced {
            return Err(Error::input(message));
        }
    }
    if let Some(query) = arguments.sparql.clone() {
        arguments.watch(
            WatchedQuery::opener(query, project, sources, options.rules()?, progress),
            options,
        )
    } else if arguments.classifier {
        let (seed, exceptions) = (options.seed, arguments.html.is_some());
        let settings =
            Settings { seed, exceptions, ..arguments.settings.take().unwrap_or_default() };
        let open =
            WatchedClassifier::opener(project, sources, settings, options.rules()?, progress);
        arguments.watch(open, options)
    } else if let Some(project) = project {
        arguments
            .watch(WatchedStudy::opener(project, arguments.study.to_options(options)?), options)
    } else if is_program {
        let open = WatchedProgram::opener(files, arguments.facts.clone(), options.edits.clone());
        arguments.watch(open, options)
    } else {
        arguments.watch(WatchedOntology::opener(files, options.rules()?), options)
    }
}

impl Arguments {
    fn watch<W: Shown>(
        &self,
        open: impl FnMut(&History) -> Result<W>,
        options: &Options,
    ) -> Result<Verdict> {
        let goes_on = self.follow || (self.changes.is_none() && has_no_input());
        let feed = Feed::new(self.changes.as_deref().unwrap_or(Path::new("-")), goes_on)?;
        let report = |watched: &W, step: Step<W::Difference>| {
            // The page comes first, so that it is current by the time that the step is read.
            if let Some(path) = self.html.as_deref().filter(|_| step.error.is_none()) {
                watched.page()?.map_or(Ok(()), |page| print(page.as_bytes(), Some(path)))?;
            }
            let is_start = matches!(step.cause, Cause::Start { .. });
            let text = match (is_start && !options.json).then(|| watched.whole()).flatten() {
                Some(text) => text,
                None => options.render(
                    &Qualified::new(step, watched.left_out()).unless(watched.may_miss_answers()),
                )?,
            };
            print(text.as_bytes(), None)
        };
        let (mut watch, start) = Watch::start(&self.storage(), options.progress(), open)?;
        report(watch.watched(), start)?;
        watch.follow(feed, report).map(|()| Verdict::Done)
    }

    fn storage(&self) -> Storage {
        let folder = match (self.study.keep(), project_among(&self.files)) {
            (Keep::BesideProject, None) => None,
            (keep, project) => keep.folder(project.and_then(Path::parent).unwrap_or(Path::new(""))),
        };
        // Each thing watched has its own commits, since not every commit suits all.
        let mut watched = self.files.clone();
        watched.extend(self.sparql.clone().or(self.classifier.then(|| "classifier".into())));
        let storage = folder.map(|folder| Storage::within(&folder, &watched));
        Storage { forget: self.forget, ..storage.unwrap_or_default() }
    }
}

/// Whether standard input is a device such as /dev/null, as it is for a service.
fn has_no_input() -> bool {
    #[cfg(unix)]
    return !std::io::stdin().is_terminal()
        && std::fs::metadata("/dev/stdin")
            .is_ok_and(|input| std::os::unix::fs::FileTypeExt::is_char_device(&input.file_type()));
    #[cfg(not(unix))]
    false
}
