//! The `[classifier]` table of a project, and its run. Each key is also a flag.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::ProjectFile;
use crate::classifier::search::Mode;
use crate::classifier::{
    Border, Data, Explanation, Knowledge, LabelFiles, MappingFiles, Score, Study,
};
use crate::datalog::{Engine, Terms};
use crate::error::{Error, Result};
use crate::files;
use crate::owl::{Ontology, Prefixes};
use crate::progress::Progress;
use crate::rules::{Edits, Rules};
use crate::source::{Database, Spelling};

/// The ontology and the data.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub ontology: Vec<PathBuf>,
    pub data: Option<PathBuf>,
    pub mapping: Vec<PathBuf>,
    pub prefixes: Prefixes,
    pub csv: Spelling,
    pub rules: Edits,
}

impl Sources {
    pub fn of(project: &ProjectFile) -> Self {
        Sources {
            ontology: project.ontology.clone(),
            data: project.data.clone(),
            mapping: project.mapping.clone(),
            prefixes: project.prefixes.clone(),
            csv: project.csv.clone(),
            rules: project.rules.clone(),
        }
    }

    /// These sources, with those of `project` where these have none.
    pub fn or(self, project: Option<&ProjectFile>) -> Self {
        let Some(mut sources) = project.map(Sources::of) else { return self };
        sources.data = self.data.or(sources.data);
        for (files, given) in
            [(&mut sources.mapping, self.mapping), (&mut sources.ontology, self.ontology)]
        {
            if !given.is_empty() {
                *files = given;
            }
        }
        sources
    }

    /// Reads and maps them. With `all_columns`, even the cells that no rule reads are loaded.
    pub fn load(&self, all_columns: bool, rules: &Rules, engine: Engine) -> Result<Knowledge> {
        let (ontology, data) = self.open(all_columns, &Terms::new())?;
        Knowledge::new(ontology, data, &self.prefixes, &rules.over(&self.rules)?, engine)
    }

    pub(super) fn open(
        &self,
        all_columns: bool,
        terms: &Terms,
    ) -> Result<(Ontology, Option<Data>)> {
        if self.ontology.is_empty() {
            return Err(
                Error::input("there is no ontology").help("pass a project file, or `--ontology`")
            );
        }
        let data = match (&self.data, self.mapping.is_empty()) {
            (None, true) => None,
            (Some(data), false) => Some(Data {
                database: Database::open(data)?.with_spelling(self.csv.clone()),
                mapping: MappingFiles::read(&self.mapping)?,
                all_columns,
            }),
            _ => return Err(Error::input("`data` and `mapping` go together, and one is missing")),
        };
        Ok((Ontology::load(&self.ontology, terms)?, data))
    }
}

/// What to explain, and how. Whatever is not set has its default.
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The classifier's answers: a CSV file with a header, the key columns, then the label
    #[arg(long, value_name = "CSV", conflicts_with_all = ["positive", "negative"])]
    pub labels: Option<PathBuf>,
    /// How the key columns make an IRI, such as 'loan:{loan_id}'; once for each individual of a tuple
    #[arg(long, value_name = "IRI")]
    pub template: Vec<String>,
    /// The label that means yes [default: 1, true, yes or positive]
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    pub positive_label: Option<String>,
    /// The positive examples, one IRI a line
    #[arg(long, value_name = "FILE")]
    pub positive: Option<PathBuf>,
    /// The negative examples, one IRI a line
    #[arg(long, value_name = "FILE")]
    pub negative: Option<PathBuf>,
    /// How many steps from an example its border reaches [default: 2]
    #[arg(long, value_name = "N")]
    pub radius: Option<usize>,
    /// When two rows are neighbours [default: keys]
    #[arg(long, value_enum)]
    pub border: Option<Border>,
    /// `paper`, or arithmetic over z1, z2, z3, tp, fp, fn, tn, atoms and disjuncts
    /// [default: (z1 + z2) / 2 - 0.005 * atoms]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub score: Option<Score>,
    /// Which kind of error the query may not make [default: best]
    #[arg(long, value_enum)]
    pub mode: Option<Mode>,
    /// Classes and properties that the query may not use
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub exclude: Vec<String>,
    /// The most atoms in a disjunct [default: 4]
    #[arg(long, value_name = "N")]
    pub max_atoms: Option<usize>,
    /// The most disjuncts [default: 3]
    #[arg(long, value_name = "N")]
    pub max_disjuncts: Option<usize>,
    /// Stop after scoring about N queries; every run stops at the same point
    #[arg(long, value_name = "N")]
    pub max_nodes: Option<u64>,
    /// Stop searching this long after the start, with the best query so far
    #[arg(long, value_name = "SECONDS")]
    pub time_limit: Option<f64>,
    /// Copy the borders only if they come to at most N assertions [default: 1000000]
    #[arg(long, value_name = "N")]
    pub max_border_facts: Option<usize>,
    /// Keep this share of the examples from the search, and report the fit on them
    #[arg(long, value_name = "SHARE")]
    pub holdout: Option<f64>,
    /// Score this query in place of searching: 'Male(x), hasChild(x, y)', or a .dl file of rules
    #[arg(long, value_name = "QUERY")]
    pub query: Option<String>,
    /// Show the rows and axioms that make this example match
    #[arg(long, value_name = "EXAMPLE")]
    pub why: Vec<String>,
    #[arg(skip)]
    pub seed: Option<u64>,
    /// Look up the rows of the examples that the query gets wrong, as the HTML report needs.
    #[arg(skip)]
    #[serde(skip)]
    pub exceptions: bool,
}

fn is_rule_file(query: &str) -> bool {
    query.ends_with(".dl")
}

impl Settings {
    /// The project's settings, with paths relative to the working directory.
    pub fn of(project: &ProjectFile) -> Result<Self> {
        let mut settings: Settings = project.section("classifier")?.unwrap_or_default();
        for path in [&mut settings.labels, &mut settings.positive, &mut settings.negative] {
            *path = path.as_deref().map(|path| project.resolve(path));
        }
        if let Some(file) = settings.query.as_mut().filter(|query| is_rule_file(query)) {
            *file = project.resolve(Path::new(file)).display().to_string();
        }
        Ok(settings)
    }

    /// These settings, with those of `project` where these have none.
    pub fn over(self, project: Option<&ProjectFile>) -> Result<Settings> {
        Ok(self.or(project.map(Settings::of).transpose()?.unwrap_or_default()))
    }

    /// The file of the query to score, if it is in one.
    pub(super) fn query_file(&self) -> Option<PathBuf> {
        self.query.as_ref().filter(|query| is_rule_file(query)).map(PathBuf::from)
    }

    /// These settings, with those of `other` where these have none.
    pub fn or(self, mut other: Settings) -> Settings {
        if self.labels.is_some() {
            (other.positive, other.negative) = (None, None);
        } else if self.positive.is_some() || self.negative.is_some() {
            (other.labels, other.template, other.positive_label) = Default::default();
        }
        let either = |first: Vec<String>, second| if first.is_empty() { second } else { first };
        Settings {
            labels: self.labels.or(other.labels),
            template: either(self.template, other.template),
            positive_label: self.positive_label.or(other.positive_label),
            positive: self.positive.or(other.positive),
            negative: self.negative.or(other.negative),
            radius: self.radius.or(other.radius),
            border: self.border.or(other.border),
            score: self.score.or(other.score),
            mode: self.mode.or(other.mode),
            exclude: [other.exclude, self.exclude].concat(),
            max_atoms: self.max_atoms.or(other.max_atoms),
            max_disjuncts: self.max_disjuncts.or(other.max_disjuncts),
            max_nodes: self.max_nodes.or(other.max_nodes),
            time_limit: self.time_limit.or(other.time_limit),
            max_border_facts: self.max_border_facts.or(other.max_border_facts),
            holdout: self.holdout.or(other.holdout),
            query: self.query.or(other.query),
            why: either(self.why, other.why),
            seed: self.seed.or(other.seed),
            exceptions: self.exceptions || other.exceptions,
        }
    }

    /// The study that these settings describe. Its time limit counts from now.
    pub fn study(self, spelling: &Spelling) -> Result<Study> {
        let reads_table = !self.template.is_empty() || self.positive_label.is_some();
        let mut study = Study::new(match (self.labels, self.positive, self.negative) {
            (Some(path), None, None) => LabelFiles::Table {
                path,
                templates: self.template,
                positive: self.positive_label,
                spelling: spelling.clone(),
            },
            (None, Some(_), Some(_)) if reads_table => {
                return Err(Error::input("`template` and `positive-label` apply to `labels` only"));
            }
            (None, Some(positive), Some(negative)) => LabelFiles::Lists { positive, negative },
            _ => {
                return Err(Error::input(
                    "give either `labels`, or both `positive` and `negative`",
                ));
            }
        });
        study.border = self.border.unwrap_or(study.border);
        study.radius = self.radius.unwrap_or(study.radius);
        study.max_border_facts = self.max_border_facts.unwrap_or(study.max_border_facts);
        study.goal.score = self.score.unwrap_or(study.goal.score);
        study.goal.mode = self.mode.unwrap_or(study.goal.mode);
        study.goal.max_atoms = self.max_atoms.unwrap_or(study.goal.max_atoms);
        study.goal.max_disjuncts = self.max_disjuncts.unwrap_or(study.goal.max_disjuncts);
        let time = self.time_limit.map(Duration::try_from_secs_f64).transpose();
        study.limits.time =
            time.map_err(|_| Error::input("`time-limit` must be a number of seconds"))?;
        (study.limits.nodes, study.limits.started) = (self.max_nodes, Instant::now());
        (study.exclude, study.holdout, study.why) = (self.exclude, self.holdout, self.why);
        study.exceptions = self.exceptions;
        study.seed = self.seed.unwrap_or(study.seed);
        study.query = match self.query {
            Some(file) if is_rule_file(&file) => {
                Some((file.clone(), files::read_text(Path::new(&file))?))
            }
            text => text.map(|text| ("query".to_owned(), text)),
        };
        study.check()?;
        Ok(study)
    }
}

/// Explains the labels that `settings` names.
pub fn explain(
    sources: &Sources,
    settings: Settings,
    rules: &Rules,
    engine: Engine,
    progress: Progress,
) -> Result<Explanation> {
    let study = settings.study(&sources.csv)?;
    let stage = progress.stage("load", 1);
    let knowledge = sources.load(study.border == Border::Shared, rules, engine)?;
    stage.finish("read and mapped");
    knowledge.notes().iter().for_each(|note| progress.note(note));
    study.run(&knowledge, progress)
}
