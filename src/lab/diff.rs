//! Two sets of rules on the same input.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::{Subject, Workload, timed};
use crate::classifier::Explanation;
use crate::datalog::{Changes, Facts, Plan, Program, Terms, fact_files};
use crate::error::{Error, Result};
use crate::owl::LeftOut;
use crate::project::ProjectFile;
use crate::project::classifier::{Settings, Sources, explain};
use crate::project::transfer::{Options, Study};
use crate::rules::{Edits, Rules};
use crate::transfer::evidence::{self, Evidence, Knowledge};

/// What to compare. Each pair is before and after.
pub struct Comparison {
    /// Rule folders, and then the subject. Or one program, or two.
    pub paths: Vec<PathBuf>,
    pub facts: Option<PathBuf>,
    /// What makes the second set of rules differ, beside a folder or a project's own edits.
    pub edits: Edits,
    /// The relations to compare in place of the outputs.
    pub relations: Vec<String>,
    /// Its rules are not used.
    pub options: Options,
}

pub struct Diff {
    pub relations: Vec<RelationDiff>,
    /// The time to reason, without training or search.
    pub seconds: [f64; 2],
    pub explanations: Option<Explanations>,
    pub left_out: LeftOut,
}

#[derive(Debug, Serialize)]
pub struct RelationDiff {
    pub relation: String,
    /// How many facts it has.
    pub before: usize,
    pub after: usize,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

pub enum Explanations {
    Transfer(Box<[Evidence; 2]>),
    Classifier(Box<[Explanation; 2]>),
}

/// `work` on each side. An error says which side it is from.
fn both<T, R>(sides: [T; 2], mut work: impl FnMut(T) -> Result<R>) -> Result<[R; 2]> {
    let [before, after] = sides;
    let from = |side| move |error: Error| error.within(format_args!("with the {side} rules"));
    Ok([work(before).map_err(from("first"))?, work(after).map_err(from("second"))?])
}

impl Comparison {
    pub fn run(&self) -> Result<Diff> {
        let (folders, files): (Vec<_>, Vec<_>) =
            self.paths.iter().cloned().partition(|p| p.is_dir());
        if files.is_empty() {
            return Err(Error::input(
                "there is no ontology, project or program to run the rules on",
            ));
        }
        match Subject::new(&files, self.facts.as_deref())? {
            Subject::Program(files, facts) if folders.is_empty() => self.programs(&files, &facts),
            Subject::Program(..) => Err(Error::io(&folders[0], "name the facts' folder with `-F`")),
            subject @ Subject::Ontology(_) => {
                let rules = self.rules(&folders, &Edits::default())?;
                let mut programs = both(rules.each_ref(), Subject::reasoner)?;
                for program in &mut programs {
                    program.select_outputs(["subclass", "instance", "related", "inconsistent"]);
                }
                self.facts(programs, &subject.load(&Edits::default(), None, 0)?)
            }
            Subject::Classifier(project) => {
                self.classifier(&project, self.rules(&folders, &project.rules)?)
            }
            Subject::Transfer(project) => {
                self.transfer(&project, self.rules(&folders, &project.rules)?)
            }
        }
    }

    /// The first set is the built-in one unless two folders are named.
    fn rules(&self, folders: &[PathBuf], of_project: &Edits) -> Result<[Rules; 2]> {
        let (before, after) = match folders.iter().chain(&self.edits.folder).collect_vec()[..] {
            [] => (None, None),
            [after] => (None, Some(after.clone())),
            [before, after] => (Some(before.clone()), Some(after.clone())),
            _ => return Err(Error::input("name at most two folders of rules")),
        };
        let before = [Edits { folder: before, ..Edits::default() }];
        let after = [of_project.clone(), Edits { folder: after, ..self.edits.clone() }];
        if before
            .iter()
            .chain(&after)
            .all(|edits| Edits { place: None, ..edits.clone() } == Edits::default())
        {
            return Err(nothing_to_compare());
        }
        Ok([Rules::new(before)?, Rules::new(after)?].map(Rules::ignoring_projects))
    }

    fn programs(&self, files: &[PathBuf], folder: &Path) -> Result<Diff> {
        let (before, after) = match files {
            _ if self.edits != Edits::default() => (files, files),
            [_, _] => files.split_at(1),
            _ => return Err(nothing_to_compare()),
        };
        let programs =
            [Subject::program(before, &Edits::default())?, Subject::program(after, &self.edits)?];
        let (terms, mut facts) = (Terms::new(), Facts::default());
        for program in &programs {
            Plan::new(program, &terms)?;
            let read = fact_files::read(program, folder, &terms)?;
            for (name, table) in read.tables() {
                if facts.table(name).is_some_and(|known| **known != *table) {
                    return Err(Error::input(format!(
                        "the two programs read `{name}` differently"
                    )));
                }
                facts.set(name, table.clone());
            }
        }
        let workload = Workload::new(Program::default(), facts, &terms, None, LeftOut::default());
        self.facts(programs, &workload)
    }

    fn facts(&self, programs: [Program; 2], input: &Workload) -> Result<Diff> {
        let outputs = programs.iter().flat_map(|program| &program.outputs);
        let names = match self.relations.is_empty() {
            true => outputs.map(|name| name.text.clone()).unique().collect_vec(),
            false => self.relations.clone(),
        };
        for name in &names {
            programs[0].declaration(name).or_else(|_| programs[1].declaration(name))?;
        }
        let [(before, first), (after, second)] = both(programs, |mut program| {
            let own = names.iter().filter(|name| program.declaration(name).is_ok());
            program.select_outputs(own.map(String::as_str).collect_vec());
            // Or the second run would find its indexes built.
            let facts = input.facts.unindexed();
            timed(|| Plan::new(&program, &input.terms)?.run(&facts, self.options.engine))
        })?;
        let compare = |name: &String| {
            let arities =
                [&before, &after].map(|facts| facts.table(name).map(|table| table.arity()));
            let only = |facts: &Facts| {
                let mut only = Facts::default();
                facts.table(name).into_iter().for_each(|table| only.set(name, table.clone()));
                only
            };
            let Changes { added, removed } = match arities {
                [Some(a), Some(b)] if a != b => {
                    Changes { added: only(&after), removed: only(&before) }
                }
                _ => Changes::between(&only(&before), &only(&after)),
            };
            let [added, removed] = [added, removed].map(|facts| {
                let rows = facts.rows(name).sorted_by(|a, b| input.terms.compare_rows(a, b));
                rows.map(|row| input.fact(name, row)).collect()
            });
            let (before, after) = (before.len(name), after.len(name));
            RelationDiff { relation: name.clone(), before, after, added, removed }
        };
        let (relations, left_out) = (names.iter().map(compare).collect(), input.left_out.clone());
        Ok(Diff { relations, seconds: [first, second], explanations: None, left_out })
    }

    fn classifier(&self, project: &ProjectFile, rules: [Rules; 2]) -> Result<Diff> {
        let (sources, Options { engine, progress, seed, .. }) =
            (Sources::of(project), &self.options);
        let knowledge = sources.load(false, &rules[0], *engine)?;
        let ((files, facts), names) = (knowledge.rules_and_facts(), knowledge.wording());
        let programs = both(rules.each_ref(), |rules| Subject::model(rules, files))?;
        let (vocabulary, left_out) = (Some(names.vocabulary), knowledge.left_out().clone());
        let input = Workload::new(Program::default(), facts, names.terms, vocabulary, left_out);
        let diff = self.facts(programs, &input)?;
        let settings = Settings { seed: *seed, ..Settings::of(project)? };
        let explained =
            both(rules, |rules| explain(&sources, settings.clone(), &rules, *engine, *progress))?;
        Ok(Diff { explanations: Some(Explanations::Classifier(explained.into())), ..diff })
    }

    fn transfer(&self, project: &ProjectFile, rules: [Rules; 2]) -> Result<Diff> {
        if !self.relations.is_empty() {
            return Err(Error::input(
                "a transfer project keeps only its domains' entailments, so `--relation` has nothing to choose",
            ));
        }
        let mut left_out = LeftOut::default();
        let [before, after] = both(rules, |rules| {
            let options = Options { rules, ..self.options.clone() };
            let (study, seconds) = timed(|| Study::open(project.path(), options))?;
            let (knowledge, scores) = (study.knowledge(), study.train()?.scores());
            let evidence = evidence::find(&knowledge, &scores, &study.settings.evidence)?;
            left_out = study.left_out();
            Ok((entailments(&knowledge), seconds, evidence))
        })?;
        let relation = RelationDiff {
            relation: "entailments".to_owned(),
            before: before.0.len(),
            after: after.0.len(),
            added: after.0.difference(&before.0).cloned().collect(),
            removed: before.0.difference(&after.0).cloned().collect(),
        };
        let explanations = Some(Explanations::Transfer([before.2, after.2].into()));
        Ok(Diff { relations: vec![relation], seconds: [before.1, after.1], explanations, left_out })
    }
}

fn entailments(knowledge: &Knowledge) -> BTreeSet<String> {
    let held = knowledge.entailments.iter().flat_map(|entailment| {
        let domains = entailment.domains.iter().map(|&at| &knowledge.domains[at].name);
        domains.map(|domain| format!("{} in {domain}", entailment.text))
    });
    held.collect()
}

fn nothing_to_compare() -> Error {
    Error::input("there is only one set of rules, so nothing to compare")
        .help("name two programs or a folder of rules, or use `--add-rules` or `--without-rule`")
}
