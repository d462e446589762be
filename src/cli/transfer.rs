//! `surnia explain transfer`, and `surnia check` on a transfer project.

use std::path::{Path, PathBuf};

use super::options::{output_file, print};
use super::{Options, Verdict};
use crate::error::Result;
use crate::files;
use crate::owl::LeftOut;
use crate::project::transfer::{self as project, Keep, Study};
use crate::report::html;
use crate::report::qualified::Qualified;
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
    /// Also write the explanation as one self-contained page
    #[arg(long, value_name = "FILE", value_parser = output_file(), conflicts_with_all = ["sweep", "target"])]
    html: Option<PathBuf>,
    #[command(flatten)]
    study: StudyArguments,
}

/// The options of every command that runs a transfer project.
#[derive(clap::Args, Default)]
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
    /// Keep pinned inputs, trained results and commits here [default: .surnia beside the project file]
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
    pub fn keep(&self) -> Keep {
        let named = self.state.clone().map_or(Keep::BesideProject, Keep::In);
        if self.no_state { Keep::Nothing } else { named }
    }

    /// Whether any option is given that only a transfer project can use.
    pub fn has_more_than_state(&self) -> bool {
        self.paper || self.top.is_some() || !self.external.is_empty() || self.repin
    }

    pub fn to_options(&self, options: &Options) -> Result<project::Options> {
        Ok(project::Options {
            rules: options.rules()?,
            engine: options.engine,
            progress: options.progress(),
            seed: options.seed,
            paper: self.paper,
            top: self.top,
            external: self.external.clone(),
            state: self.keep(),
            repin: self.repin,
            target: None,
        })
    }
}

pub fn run(arguments: Arguments, options: &Options) -> Result<Verdict> {
    let run_options = project::Options {
        target: arguments.target.clone(),
        ..arguments.study.to_options(options)?
    };
    let project = arguments.project.clone().unwrap_or_default();
    let text = match (&arguments.entailments, &arguments.scores) {
        (Some(entailments), Some(scores)) => {
            let knowledge = Knowledge::read(entailments)?;
            let scores = Scores::read(scores, &knowledge, learning::Settings::default().omega)?;
            let settings = run_options.adjust(evidence::Settings::default());
            let report = |evidence| {
                let explanation = TransferExplanation { training: None, evidence };
                arguments.write_page(|| Ok(html::scores(&knowledge, &scores, &explanation)))?;
                Ok(explanation)
            };
            arguments.answer(&knowledge, &scores, &settings, LeftOut::default(), options, report)?
        }
        _ if arguments.sweep => {
            let (sweep, left_out) = Study::sweep(&project, run_options)?;
            options.render(&Qualified::new(sweep, left_out))?
        }
        _ => arguments.explain(&Study::open(&project, run_options)?, options)?,
    };
    print(text.as_bytes(), None).map(|()| Verdict::Done)
}

impl Arguments {
    fn explain(&self, study: &Study, options: &Options) -> Result<String> {
        let knowledge = study.knowledge();
        // A slip in a name should not cost the user the training.
        self.source.iter().try_for_each(|name| knowledge.position(name).map(drop))?;
        let transfers = study.train()?;
        let (scores, settings) = (transfers.scores(), &study.settings.evidence);
        let report = |evidence| {
            let explanation = TransferExplanation { training: Some(transfers.summary()), evidence };
            self.write_page(|| html::study(study, &scores, &explanation))?;
            Ok(StudyReport { study: study.summary(), explanation: Some(explanation) })
        };
        let text = self.answer(&knowledge, &scores, settings, study.left_out(), options, report)?;
        if let Some(folder) = &self.export {
            files::write_all(
                folder,
                [("entailments.tsv", knowledge.to_tsv()), ("scores.csv", transfers.to_csv())],
            )?;
        }
        Ok(text)
    }

    fn write_page(&self, page: impl FnOnce() -> Result<String>) -> Result<()> {
        self.html.as_deref().map_or(Ok(()), |path| print(page()?.as_bytes(), Some(path)))
    }

    /// One pair, the ranking for one target, or else the whole `report`.
    fn answer<R: serde::Serialize + std::fmt::Display>(
        &self,
        knowledge: &Knowledge,
        scores: &Scores,
        settings: &evidence::Settings,
        left_out: LeftOut,
        options: &Options,
        report: impl FnOnce(evidence::Evidence) -> Result<R>,
    ) -> Result<String> {
        match (&self.source, &self.target) {
            (Some(source), Some(target)) => {
                let pair = evidence::explain_pair(knowledge, scores, settings, source, target)?;
                options.render(&Qualified::new(pair, left_out))
            }
            (None, Some(target)) => {
                let ranking = evidence::rank_sources(knowledge, scores, target)?;
                options.render(&Qualified::new(ranking, left_out))
            }
            _ => options.render(&report(evidence::find(knowledge, scores, settings)?)?),
        }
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
