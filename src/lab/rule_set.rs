//! Rules to look at without running them.

use std::path::PathBuf;

use super::Subject;
use crate::datalog::{Plan, Program, Terms};
use crate::error::Result;
use crate::files::has_extension;
use crate::project::ProjectFile;
use crate::rules::{Edits, Rules};

pub enum RuleSet {
    Own(Box<Program>),
    BuiltIn(Rules),
}

impl RuleSet {
    /// A program's files. Or the built-in rules as edited by a project, by a folder, or with no
    /// `paths` by `edits` alone.
    pub fn new(paths: &[PathBuf], edits: &Edits) -> Result<RuleSet> {
        let rules = || Rules::new([edits.clone()]);
        Ok(RuleSet::BuiltIn(match paths {
            [] => rules()?,
            [project] if has_extension(project, "toml") => {
                rules()?.over(&ProjectFile::read(project)?.rules)?
            }
            [folder] if folder.is_dir() => {
                rules()?.over(&Edits { folder: Some(folder.clone()), ..Edits::default() })?
            }
            files => return Ok(RuleSet::Own(Subject::program(files, edits)?.into())),
        }))
    }

    /// The number of rules, if none has a fault.
    pub fn check(&self) -> Result<usize> {
        match self {
            RuleSet::Own(program) => {
                Plan::new(program, &Terms::new()).map(|_| program.written().count())
            }
            RuleSet::BuiltIn(rules) => rules.check(),
        }
    }

    pub fn all(self) -> Result<Program> {
        match self {
            RuleSet::Own(program) => Ok(*program),
            RuleSet::BuiltIn(rules) => rules.all(),
        }
    }

    /// The program, or the built-in one for a plain ontology, with any `relations` as its outputs.
    pub fn planned_for(self, relations: &[String]) -> Result<Program> {
        let mut program = match self {
            RuleSet::Own(program) => *program,
            RuleSet::BuiltIn(rules) => Subject::reasoner(&rules)?,
        };
        relations.iter().try_for_each(|name| program.declaration(name).map(drop))?;
        if !relations.is_empty() {
            program.select_outputs(relations.iter().map(String::as_str));
        }
        Ok(program)
    }
}
