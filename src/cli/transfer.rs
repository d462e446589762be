//! `surnia explain transfer`, and `surnia check` on a transfer project.

use std::path::{Path, PathBuf};

use super::options::print;
use super::{Options, Verdict};
use crate::error::Result;
use crate::files;
use crate::project::transfer::{self as project, Keep, Study};
use crate::report::study::StudyReport;
use crate::report::transfer::TransferExplanation;
use crate::transfer::evidence::{self, Knowledge, Scores};
use crate::transfer::learning;

#[derive(clap::Args)]
pub struct Arguments {
    /// A project file with a [transfer] table
    #[arg(value_name = "PROJECT.toml", required_unless_present = "entailments")]
    project: Option<PathBuf>,
    /// In place of a project: each domain's entailments, as `domain<TAB>entailment` lines
    #[arg(long, value_name = "TSV", requires = "scores", conflicts_with_all = ["project", "external", "state", "repin"])]
    entailments: Option<PathBuf>,
    /// Your own transfer results: columns source,target,fti or source,target,local,hard,soft
    #[arg(long, value_name = "CSV", requires = "entailments")]
    scores: Option<PathBuf>,
    /// With --target: explain this one transfer
    #[arg(long, value_name = "DOMAIN", requires = "target")]
    source: Option<String>,
    /// Rank the sources for this domain
    #[arg(long, value_name = "DOMAIN")]
    target: Option<String>,
    /// Train nothing, and show what each of the paper's settings of σ, κ and τ would import
    #[arg(long, conflicts_with_all = ["entailments", "target", "export"])]
    sweep: bool,
    /// Also write entailments.tsv and scores.csv to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "entailments")]
    export: Option<PathBuf>,
    #[command(flatten)]
    study: StudyArguments,
}

/// The options of every command that runs a transfer project.
#[derive(clap::Args, Default, PartialEq)]
pub struct StudyArguments {
    /// Make the paper's choices where the defaults differ, except those that leak
    #[arg(long)]
    paper: bool,
    /// How many narrators and contexts to list; 0 lists every narrator
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Import from this RDF file in place of the project's knowledge base; may be repeated
    #[arg(long, value_name = "FILE")]
    external: Vec<PathBuf>,
    /// Keep pinned inputs and trained results here [default: .surnia beside the project file]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// Neither read nor write any state
    #[arg(long, conflicts_with = "state")]
    no_state: bool,
    /// Choose the network's inputs again from today's data
    #[arg(long)]
    repin: bool,
}

impl StudyArguments {
    pub fn to_options(&self, options: &Options) -> Result<project::Options> {
        Ok(project::Options {
            rules: options.rules()?,
            engine: options.engine,
            progress: options.progress(),
            seed: options.seed,
            paper: self.paper,
            top: self.top,
            external: self.external.clone(),
            state: if self.no_state {
                Keep::Nothing
            } else {
                self.state.clone().map_or(Keep::BesideProject, Keep::In)
            },
            repin: self.repin,
            target: None,
        })
    }
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    let run_options = arguments.study.to_options(options)?;
    if let (Some(entailments), Some(scores)) = (&arguments.entailments, &arguments.scores) {
        let knowledge = Knowledge::read(entailments)?;
        let scores = Scores::read(scores, &knowledge, learning::Settings::default().omega)?;
        let settings = run_options.adjust(evidence::Settings::default());
        return arguments.answer(&knowledge, &scores, &settings, options, |evidence| {
            TransferExplanation { training: None, evidence }
        });
    }
    let project = arguments.project.clone().unwrap_or_default();
    if arguments.sweep {
        let sweep = Study::sweep(&project, run_options)?;
        return print(options.render(&sweep)?.as_bytes(), None).map(|()| Verdict::Done);
    }
    let study = Study::open(
        &project,
        project::Options { target: arguments.target.clone(), ..run_options },
    )?;
    let knowledge = study.knowledge();
    // A slip in a name should not cost the user the training.
    for name in arguments.source.iter().chain(&arguments.target) {
        knowledge.position(name)?;
    }
    let transfers = study.train()?;
    if let Some(folder) = &arguments.export {
        files::write_all(
            folder,
            [("entailments.tsv", knowledge.to_tsv()), ("scores.csv", transfers.to_csv())],
        )?;
    }
    let summary = study.summary();
    if arguments.target.is_some() && !summary.complete {
        options.progress().note(&summary.left_out);
    }
    arguments.answer(
        &knowledge,
        &transfers.scores(),
        &study.settings.evidence,
        options,
        |evidence| StudyReport {
            study: summary,
            explanation: Some(TransferExplanation {
                training: Some(transfers.summary()),
                evidence,
            }),
        },
    )
}

impl Arguments {
    fn answer<R: serde::Serialize + std::fmt::Display>(
        &self,
        knowledge: &Knowledge,
        scores: &Scores,
        settings: &evidence::Settings,
        options: &Options,
        report: impl FnOnce(evidence::Evidence) -> R,
    ) -> Result<Verdict> {
        let text = match (&self.source, &self.target) {
            (Some(source), Some(target)) => options
                .render(&evidence::explain_pair(knowledge, scores, settings, source, target)?),
            (None, Some(target)) => {
                options.render(&evidence::rank_sources(knowledge, scores, target)?)
            }
            _ => options.render(&report(evidence::find(knowledge, scores, settings)?)),
        };
        print(text?.as_bytes(), None).map(|()| Verdict::Done)
    }
}

/// Runs a project up to its training, and prints what would go into it.
pub fn check(project: &Path, options: &Options) -> Result<Verdict> {
    let run_options =
        StudyArguments { no_state: true, ..StudyArguments::default() }.to_options(options)?;
    let study = Study::open_audited(project, run_options)?.summary();
    let verdict = if study.complete { Verdict::Done } else { Verdict::Unknown };
    print(options.render(&StudyReport { study, explanation: None })?.as_bytes(), None)
        .map(|()| verdict)
}
