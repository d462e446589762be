//! `surnia explain classifier`

use std::path::{Path, PathBuf};

use super::options::{output_file, print};
use super::{Options, Verdict, project_among};
use crate::error::Result;
use crate::project::ProjectFile;
use crate::project::classifier::{Settings, Sources, explain};
use crate::report::classifier as report;

#[derive(clap::Args)]
pub struct Arguments {
    /// A project file with a [classifier] table. Flags take the place of its settings
    #[arg(value_name = "PROJECT.toml")]
    project: Option<PathBuf>,
    /// An ontology file; may be repeated. With no data, its assertions are the rows
    #[arg(long, value_name = "FILE", required_unless_present = "project")]
    ontology: Vec<PathBuf>,
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    settings: Settings,
    /// Add to the JSON when each better query was found
    #[arg(long)]
    trace: bool,
    /// Also write the explanation as one self-contained page
    #[arg(long, value_name = "FILE", value_parser = output_file())]
    html: Option<PathBuf>,
}

#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct DataArguments {
    /// A folder of CSV files, a SQLite file or a postgres:// URL
    #[arg(long, value_name = "SOURCE")]
    data: Option<PathBuf>,
    /// The rules or R2RML that map the tables to the ontology; may be repeated
    #[arg(long, value_name = "FILE")]
    mapping: Vec<PathBuf>,
}

impl DataArguments {
    pub fn with(self, ontology: Vec<PathBuf>) -> Sources {
        Sources { ontology, data: self.data, mapping: self.mapping, ..Sources::default() }
    }

    /// The project among `files`, and the sources that the command line names.
    pub fn beside(self, files: &[PathBuf]) -> (Option<PathBuf>, Sources) {
        let project = project_among(files).map(Path::to_owned);
        let ontology = if project.is_some() { Vec::new() } else { files.to_vec() };
        (project, self.with(ontology))
    }
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    let Arguments { project, ontology, data, settings, trace, html } = arguments;
    let project = project.as_deref().map(ProjectFile::read).transpose()?;
    let settings = Settings { seed: options.seed, exceptions: html.is_some(), ..settings };
    let settings = settings.over(project.as_ref())?;
    let sources = data.with(ontology).or(project.as_ref());
    let explanation =
        explain(&sources, settings, &options.rules()?, options.engine, options.progress())?;
    if let Some(path) = &html {
        print(crate::report::html::classifier(&explanation).as_bytes(), Some(path))?;
    }
    let result =
        if options.json { report::json(&explanation, trace) } else { report::text(&explanation) };
    print(result.as_bytes(), None)?;
    Ok(Verdict::Done)
}

/// `surnia check` of a project. None if the project is not one for a classifier alone.
pub fn check(path: &Path, options: &Options) -> Result<Option<Verdict>> {
    let project = ProjectFile::read(path)?;
    if !project.is_for_classifier_alone() {
        return Ok(None);
    }
    // Scoring the query that matches everything makes every check, and no search.
    let settings =
        Settings { query: Some("true".into()), holdout: None, ..Settings::of(&project)? };
    let checked = explain(
        &Sources::of(&project),
        settings,
        &options.rules()?,
        options.engine,
        options.progress(),
    )?;
    print(report::check(&checked, options.json).as_bytes(), None)?;
    Ok(Some(if checked.left_out.is_empty() { Verdict::Done } else { Verdict::Unknown }))
}
