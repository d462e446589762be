//! The rule files: the built-in ones, or a user's edited copies.

use std::path::Path;

use crate::datalog::Program;
use crate::error::{Error, Place, Result};
use crate::files;

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// A set of rule files, by name. The default is the set built into the binary.
#[derive(Clone, Debug)]
pub struct Rules {
    files: Vec<RuleFile>,
}

#[derive(Clone, Debug)]
pub struct RuleFile {
    /// The name within the set, such as `el.dl`.
    pub name: &'static str,
    /// The name to show in messages.
    pub path: String,
    pub text: String,
}

impl Default for Rules {
    fn default() -> Self {
        let file = |&(name, text): &(&'static str, &str)| RuleFile {
            name,
            path: format!("rules/{name}"),
            text: text.to_owned(),
        };
        Rules { files: BUILT_IN.iter().map(file).collect() }
    }
}

impl Rules {
    /// The built-in rules, with each file of `folder` in place of the one of the same name.
    pub fn from_folder(folder: &Path) -> Result<Self> {
        let mut rules = Rules::default();
        let mut replaced = 0;
        for entry in folder.read_dir().map_err(|cause| Error::io(folder, cause))? {
            let path = entry.map_err(|cause| Error::io(folder, cause))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !name.ends_with(".dl") || name.starts_with('.') {
                continue;
            }
            // Skipping it would leave the user believing that their edit was in force.
            let Some(file) = rules.files.iter_mut().find(|file| file.name == name) else {
                return Err(Error::input(
                    "no built-in rule file has this name, so nothing would read it",
                )
                .at(Place::file(&path))
                .suggest(&name, BUILT_IN.iter().map(|(name, _)| name)));
            };
            file.text = files::read_text(&path)?;
            file.path = path.display().to_string();
            replaced += 1;
        }
        if replaced == 0 {
            return Err(Error::io(folder, "the folder has no rule files")
                .help("`surnia rules export DIR` writes the built-in ones"));
        }
        Ok(rules)
    }

    /// The named files, parsed as one program.
    pub fn program(&self, names: &[&str]) -> Result<Program> {
        let mut program = Program::default();
        for name in names {
            let file = self.files.iter().find(|file| file.name == *name);
            let file =
                file.ok_or_else(|| Error::input(format!("there is no rule file `{name}`")))?;
            program.extend(Program::parse(&file.path, &file.text)?);
        }
        Ok(program)
    }

    /// The files that differ from the built-in ones.
    pub fn edited(&self) -> impl Iterator<Item = &RuleFile> {
        let pairs = self.files.iter().zip(BUILT_IN);
        pairs.filter(|(file, (_, built_in))| file.text != *built_in).map(|(file, _)| file)
    }

    pub fn files(&self) -> &[RuleFile] {
        &self.files
    }
}
