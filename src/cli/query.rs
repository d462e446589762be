//! `surnia query`

use std::path::PathBuf;

use super::classifier::DataArguments;
use super::options::print;
use super::{Options, Verdict};
use crate::error::Result;
use crate::files;
use crate::project::ProjectFile;
use crate::report::query as report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The ontology's files, or a project file
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The query: SELECT or ASK, with triples, UNION and FILTER
    #[arg(long, value_name = "FILE")]
    sparql: PathBuf,
    #[command(flatten)]
    data: DataArguments,
}

pub fn run(Arguments { files, sparql, data }: Arguments, options: &Options) -> Result<Verdict> {
    let text = files::read_text(&sparql)?;
    let (project, sources) = data.beside(&files);
    let sources = sources.or(project.as_deref().map(ProjectFile::read).transpose()?.as_ref());
    let knowledge = sources.load(false, &options.rules()?, options.engine)?;
    let answers = knowledge.answer(&sparql, &text)?;
    knowledge
        .notes()
        .iter()
        .chain(&answers.warnings)
        .for_each(|note| options.progress().note(note));
    // SPARQL's TSV has no place for a remark, so this one is made even with `--quiet`.
    crate::report::qualified::caveat(answers.complete, &answers.left_out)
        .into_iter()
        .for_each(|caveat| crate::progress::Progress::shown().note(caveat));
    print(
        if options.json { report::json(&answers) } else { report::tsv(&answers) }.as_bytes(),
        None,
    )?;
    Ok(match (&answers.variables, answers.rows.is_empty(), answers.complete) {
        (None, true, true) => Verdict::Negative,
        (None, true, false) => Verdict::Unknown,
        _ => Verdict::Done,
    })
}
