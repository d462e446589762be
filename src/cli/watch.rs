//! `surnia watch`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::options::print;
use super::transfer::StudyArguments;
use super::{Options, Verdict, project_among};
use crate::error::{Error, Result};
use crate::project::Keep;
use crate::project::watch::{
    Cause, Feed, History, Step, Storage, Watch, WatchedOntology, WatchedProgram, WatchedStudy,
};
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
    /// For a project: keep this HTML report current
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    let files = arguments.files.clone();
    let is_rules = |file: &PathBuf| file.extension().is_some_and(|e| e.eq_ignore_ascii_case("dl"));
    let is_program = files.iter().all(is_rules);
    if arguments.facts.is_some() && !is_program {
        return Err(Error::input("`--facts` is for rule files"));
    }
    if arguments.html.is_some() && project_among(&files).is_none() {
        return Err(Error::input("`--html` is for a project file"));
    }
    if let Some(project) = project_among(&files) {
        let open = WatchedStudy::opener(project.to_owned(), arguments.study.to_options(options)?);
        return arguments.watch(open, options);
    }
    arguments.study.refuse_all_but_state()?;
    if is_program {
        arguments.watch(WatchedProgram::opener(files, arguments.facts.clone()), options)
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
                None => options.render(&Qualified::new(step, watched.left_out()))?,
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
        let storage = folder.map(|folder| Storage::within(&folder, &self.files));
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
