//! `surnia explain classifier`

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::options::{output_file, print};
use super::{Options, Verdict};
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

#[derive(clap::Args)]
pub struct DataArguments {
    /// A folder of CSV files, a SQLite file or a postgres:// URL
    #[arg(long, value_name = "SOURCE")]
    data: Option<PathBuf>,
    /// The rules or R2RML that map the tables to the ontology; may be repeated
    #[arg(long, value_name = "FILE")]
    mapping: Vec<PathBuf>,
}

impl DataArguments {
    /// `sources`, with whatever the flags name in place of its own.
    pub fn over(self, mut sources: Sources, ontology: Vec<PathBuf>) -> Sources {
        sources.data = self.data.or(sources.data);
        for (files, given) in
            [(&mut sources.mapping, self.mapping), (&mut sources.ontology, ontology)]
        {
            if !given.is_empty() {
                *files = given;
            }
        }
        sources
    }
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    let Arguments { project, ontology, data, settings, trace, html } = arguments;
    let (sources, defaults) = match project.as_deref().map(ProjectFile::read).transpose()? {
        Some(project) => (Sources::of(&project), Settings::of(&project)?),
        None => Default::default(),
    };
    let settings =
        Settings { seed: options.seed, exceptions: html.is_some(), ..settings }.or(defaults);
    let sources = data.over(sources, ontology);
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
    let has = |table| project.section::<IgnoredAny>(table).map(|section| section.is_some());
    if !has("classifier")? || has("transfer")? {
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
