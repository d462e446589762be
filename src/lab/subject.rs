//! What an experiment runs on, and the one program with its facts that stands for it.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::datalog::{Engine, Facts, Program, Term, Terms, describe, fact_files};
use crate::error::{Error, Result};
use crate::files::has_extension;
use crate::owl::{self, Axiom, LeftOut, Ontology, Vocabulary};
use crate::project::ProjectFile;
use crate::project::classifier::Sources;
use crate::project::transfer::{Keep, Options, Study};
use crate::rules::{Edits, Rules};
use crate::source;

/// The files that reason over a plain ontology, and what is asked of them.
const ONTOLOGY_RULES: [&str; 3] = ["el.dl", "completeness.dl", "taxonomy.dl"];
const ONTOLOGY_OUTPUTS: [&str; 3] = ["subclass", "instance", "inconsistent"];

#[derive(Clone, Debug)]
pub enum Subject {
    /// Rule files, and the folder of their facts.
    Program(Vec<PathBuf>, PathBuf),
    Ontology(Vec<PathBuf>),
    Classifier(ProjectFile),
    Transfer(ProjectFile),
}

/// One program and its input.
pub struct Workload {
    pub program: Program,
    pub facts: Facts,
    pub terms: Terms,
    /// For all but a plain program.
    pub vocabulary: Option<Vocabulary>,
    /// For a plain ontology: the axioms that `facts` come from.
    pub axioms: Vec<Axiom>,
    pub left_out: LeftOut,
}

impl Subject {
    /// `.dl` files are a program, a `.toml` file is a project, and any others are an ontology.
    pub fn new(files: &[PathBuf], facts: Option<&Path>) -> Result<Subject> {
        let count = |extension| files.iter().filter(|file| has_extension(file, extension)).count();
        match (count("dl"), count("toml"), facts) {
            (1.., 0, _) if count("dl") == files.len() => {
                Ok(Subject::Program(files.to_vec(), facts.unwrap_or(Path::new(".")).to_owned()))
            }
            (0, _, Some(_)) => {
                Err(Error::input("`-F` goes with a program, whose files end in .dl"))
            }
            (0, 0, _) => Ok(Subject::Ontology(files.to_vec())),
            (0, 1, _) if files.len() == 1 => {
                let project = ProjectFile::read(&files[0])?;
                let is_transfer = project.is_for_transfer();
                Ok(if is_transfer { Subject::Transfer } else { Subject::Classifier }(project))
            }
            _ => Err(Error::input("give rule files, or ontology files, or one project file")
                .help("to run an ontology with other rules, use `--rules` or `--add-rules`")),
        }
    }

    /// The files of a user's own program, with `edits` made to it.
    pub fn program(files: &[PathBuf], edits: &Edits) -> Result<Program> {
        let mut program = source::read_rules(files)?;
        edits.apply_to(&mut program)?;
        Ok(program)
    }

    /// The program that a plain ontology is run with.
    pub fn reasoner(rules: &Rules) -> Result<Program> {
        let mut program = rules.program(&ONTOLOGY_RULES)?;
        program.select_outputs(ONTOLOGY_OUTPUTS);
        Ok(program)
    }

    /// For a transfer project the input is one sample: by default the first of the first domain.
    pub fn load(&self, edits: &Edits, domain: Option<&str>, sample: usize) -> Result<Workload> {
        let rules = || Rules::new([edits.clone()]);
        if !matches!(self, Subject::Transfer(_)) && (domain.is_some() || sample > 0) {
            return Err(Error::input("only a transfer project has domains and samples"));
        }
        match self {
            Subject::Program(files, folder) => {
                let (program, terms) = (Subject::program(files, edits)?, Terms::new());
                // A fault in the rules should not wait for the facts.
                crate::datalog::Plan::new(&program, &terms)?;
                let facts = fact_files::read(&program, folder, &terms)?;
                Ok(Workload::new(program, facts, &terms, None, LeftOut::default()))
            }
            Subject::Ontology(files) => {
                let program = Subject::reasoner(&rules()?)?;
                let ontology = Ontology::load(files, &Terms::new())?;
                let axioms = ontology.axioms().iter().map(|stated| stated.axiom.clone()).collect();
                let (facts, left_out) = (ontology.facts().clone(), ontology.left_out().clone());
                let vocabulary = Some(ontology.vocabulary());
                let workload =
                    Workload::new(program, facts, ontology.terms(), vocabulary, left_out);
                Ok(Workload { axioms, ..workload })
            }
            Subject::Classifier(project) => {
                let knowledge = Sources::of(project).load(false, &rules()?, Engine::Batch)?;
                let (files, facts) = knowledge.rules_and_facts();
                let program = Subject::model(&rules()?.over(&project.rules)?, files)?;
                let (names, left_out) = (knowledge.wording(), knowledge.left_out().clone());
                Ok(Workload::new(program, facts, names.terms, Some(names.vocabulary), left_out))
            }
            Subject::Transfer(project) => {
                let options =
                    Options { rules: rules()?, state: Keep::Nothing, ..Options::default() };
                let study = Study::open(project.path(), options)?;
                let facts = study.sample_facts(domain, sample)?;
                let mut program = rules()?.over(&project.rules)?.program(&["el.dl"])?;
                program.select_outputs(["instance", "related", "inconsistent"]);
                let (terms, vocabulary) = study.words();
                Ok(Workload::new(program, facts, terms, Some(vocabulary), study.left_out()))
            }
        }
    }

    /// The program for the model that a classifier's queries are matched on.
    pub(super) fn model(rules: &Rules, files: &[&str]) -> Result<Program> {
        let mut program = rules.program(files)?;
        program.select_outputs(["member", "edge", "promise", "value", "inconsistent"]);
        Ok(program)
    }
}

impl Workload {
    pub(super) fn new(
        program: Program,
        facts: Facts,
        terms: &Terms,
        vocabulary: Option<&Vocabulary>,
        left_out: LeftOut,
    ) -> Self {
        let (terms, vocabulary) = (terms.clone(), vocabulary.cloned());
        Workload { program, facts, terms, vocabulary, axioms: Vec::new(), left_out }
    }

    pub fn show(&self, term: Term) -> String {
        match &self.vocabulary {
            Some(vocabulary) => owl::show_derived(&self.terms, vocabulary, term),
            None => describe(&self.terms, term),
        }
    }

    pub fn fact(&self, relation: &str, row: &[Term]) -> String {
        format!("{relation}({})", row.iter().map(|&term| self.show(term)).format(", "))
    }
}
