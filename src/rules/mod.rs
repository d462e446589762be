//! The rule files: the built-in ones, or what a user has made of them.

mod contract;
mod edits;

use std::path::{Path, PathBuf};

use crate::datalog::Program;
use crate::error::{Error, Result};
pub use contract::Contract;
pub use edits::Edits;

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// A set of rule files, by name. The default is the set built into the binary.
#[derive(Clone, Debug)]
pub struct Rules {
    /// One for each built-in file, and then the added ones.
    files: Vec<RuleFile>,
    edits: Vec<Edits>,
    /// A name to switch off that no rule has. It waits, since a project may yet bring that rule.
    unknown: Option<Error>,
    ignores_projects: bool,
}

#[derive(Clone, Debug)]
pub struct RuleFile {
    /// The built-in file that it is, or is added to, such as `el.dl`.
    pub name: &'static str,
    /// The name to show in messages.
    pub path: String,
    pub text: String,
    is_built_in: bool,
}

impl Default for Rules {
    fn default() -> Self {
        let file = |&(name, text): &(&'static str, &str)| RuleFile {
            name,
            path: format!("rules/{name}"),
            text: text.to_owned(),
            is_built_in: true,
        };
        Rules {
            files: BUILT_IN.iter().map(file).collect(),
            edits: Vec::new(),
            unknown: None,
            ignores_projects: false,
        }
    }
}

impl RuleFile {
    fn parse(&self) -> Result<Program> {
        Program::parse(&self.path, &self.text)
    }
}

impl Rules {
    /// The built-in rules, with each file of `folder` in place of the one of the same name.
    pub fn from_folder(folder: &Path) -> Result<Self> {
        Rules::new([Edits { folder: Some(folder.to_owned()), ..Edits::default() }])
    }

    /// These rules for a project with `edits` of its own. Where they differ, these rules' edits win.
    pub fn over(&self, edits: &Edits) -> Result<Self> {
        if self.ignores_projects {
            return Ok(self.clone());
        }
        Rules::new([edits].into_iter().chain(&self.edits).cloned())
    }

    /// These rules, whatever a project says: the baseline to compare its edits with.
    pub fn ignoring_projects(self) -> Self {
        Rules { ignores_projects: true, ..self }
    }

    /// Every file as one program, to read and not to run.
    pub fn all(&self) -> Result<Program> {
        self.program(&BUILT_IN.iter().map(|(name, _)| *name).collect::<Vec<_>>())
    }

    /// These rules as their files are now.
    pub fn reread(&self) -> Result<Self> {
        Ok(Rules { ignores_projects: self.ignores_projects, ..Rules::new(self.edits.clone())? })
    }

    /// The user's files among them.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().filter(|file| !file.is_built_in).map(|file| (&file.path).into()).collect()
    }

    /// The named files, with what was added to them, parsed as one program.
    pub fn program(&self, names: &[&str]) -> Result<Program> {
        self.unknown.clone().map_or(Ok(()), Err)?;
        let mut program = Program::default();
        for name in names {
            let name = built_in_name(name)?;
            for file in self.files.iter().filter(|file| file.name == name) {
                program.extend(file.parse()?);
            }
        }
        Ok(program)
    }

    /// The files that differ from the built-in ones, and the added ones.
    pub fn edited(&self) -> impl Iterator<Item = &RuleFile> {
        self.files.iter().filter(|file| !BUILT_IN.contains(&(file.name, &file.text)))
    }

    /// One file for each built-in one, with whatever was added to it at its end.
    pub fn files(&self) -> Result<Vec<RuleFile>> {
        self.unknown.clone().map_or(Ok(()), Err)?;
        let (own, added) = self.files.split_at(BUILT_IN.len());
        let mut files = own.to_vec();
        for file in &mut files {
            for more in added.iter().filter(|more| more.name == file.name) {
                file.text.extend(["\n", &more.text]);
            }
        }
        Ok(files)
    }
}

fn built_in_name(name: &str) -> Result<&'static str> {
    let names = BUILT_IN.iter().map(|(name, _)| *name);
    names.clone().find(|known| *known == name).ok_or_else(|| {
        Error::input(format!("no built-in rule file has the name `{name}`")).suggest(name, names)
    })
}
