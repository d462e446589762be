//! Replacing rule files, adding rules, and switching rules off.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{BUILT_IN, RuleFile, Rules, built_in_name};
use crate::datalog::Program;
use crate::datalog::ast::WrittenRule;
use crate::error::{Error, Place, Result};
use crate::files;

/// Changes to the built-in rules: the flags, or the `[rules]` table of a project.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edits {
    /// Use the rule files in DIR in place of the built-in ones of the same names
    #[arg(id = "rules", long, global = true, value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Add these rules to el.dl, or to another built-in file as in roots.dl=FILE; may be repeated
    #[arg(id = "add_rules", long = "add-rules", global = true, value_name = "FILE")]
    pub add: Vec<String>,
    /// Switch off the rules of this name; may be repeated
    #[arg(long = "without-rule", global = true, value_name = "NAME", value_delimiter = ',')]
    pub without: Vec<String>,
    /// Where the names to switch off are written.
    #[arg(skip)]
    #[serde(skip)]
    pub place: Option<Place>,
}

impl Edits {
    /// The same edits, with their paths taken as relative to `folder`.
    pub fn within(mut self, folder: &Path) -> Self {
        self.folder = self.folder.map(|rules| folder.join(rules));
        for added in &mut self.add {
            let (target, path) = target_and_path(added);
            *added = format!("{target}={}", folder.join(path).display());
        }
        self
    }

    /// Adds to a user's own program and switches off its rules, as for the built-in ones.
    pub fn apply_to(&self, program: &mut Program) -> Result<()> {
        if self.folder.is_some() {
            return Err(Error::input(
                "`--rules` replaces built-in files, which a program of your own does not use",
            ));
        }
        for path in &self.add {
            let added = Program::parse(path, &files::read_text(Path::new(path))?)?;
            let replaced = labels(&added);
            program
                .rules
                .retain(|rule| rule.span.rule().is_none_or(|r| !replaced.contains(&r.name)));
            program.extend(added);
        }
        program.switch_off(&self.without)
    }
}

/// The names that are given with `@`.
fn labels(program: &Program) -> Vec<&str> {
    program.written().filter(|rule| rule.is_labelled).map(|rule| rule.name).collect()
}

fn target_and_path(added: &str) -> (&str, &Path) {
    let named = added.split_once('=').filter(|(target, _)| target.ends_with(".dl"));
    let (target, path) = named.unwrap_or(("el.dl", added));
    (target, Path::new(path))
}

impl Rules {
    /// The built-in rules after each of `edits` in turn, checked against their contracts.
    pub fn new(edits: impl IntoIterator<Item = Edits>) -> Result<Self> {
        let edits = edits.into_iter().dedup().collect_vec();
        let mut rules = Rules::default();
        for folder in edits.iter().flat_map(|edits| &edits.folder) {
            rules.replace_from(folder)?;
        }
        for added in edits.iter().flat_map(|edits| &edits.add) {
            let (target, path) = target_and_path(added);
            let (name, text) = (built_in_name(target)?, files::read_text(path)?);
            rules.add(RuleFile {
                name,
                path: path.display().to_string(),
                text,
                is_built_in: false,
            })?;
        }
        let before = rules.clone();
        for Edits { without, place, .. } in &edits {
            for name in without {
                match before.named(name) {
                    Ok((file, name)) => rules.blank(file, |rule| rule.name == name)?,
                    Err(error) => {
                        rules.unknown = Some(place.iter().cloned().fold(error, Error::at))
                    }
                }
            }
        }
        for name in rules.edited().map(|file| file.name).unique() {
            rules.check_contract(name)?;
        }
        Ok(Rules { edits, ..rules })
    }

    fn replace_from(&mut self, folder: &Path) -> Result<()> {
        let mut replaced = 0;
        for entry in folder.read_dir().map_err(|cause| Error::io(folder, cause))? {
            let path = entry.map_err(|cause| Error::io(folder, cause))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !name.ends_with(".dl") || name.starts_with('.') {
                continue;
            }
            // Skipping it would leave the user believing that their edit was in force.
            let Some(file) = self.files.iter_mut().find(|file| file.name == name) else {
                return Err(Error::input(
                    "no built-in rule file has this name, so nothing would read it",
                )
                .at(Place::file(&path))
                .help("keep rules of your own elsewhere, and name them with `--add-rules`")
                .suggest(&name, BUILT_IN.iter().map(|(name, _)| name)));
            };
            file.text = files::read_text(&path)?;
            (file.path, file.is_built_in) = (path.display().to_string(), false);
            replaced += 1;
        }
        if replaced == 0 {
            return Err(Error::io(folder, "the folder has no rule files")
                .help("`surnia rules export DIR` writes the built-in ones"));
        }
        Ok(())
    }

    /// An added rule with `@name` takes the place of the rules that had that name.
    fn add(&mut self, file: RuleFile) -> Result<()> {
        let program = file.parse()?;
        let names = labels(&program);
        self.blank(file.name, |rule| names.contains(&rule.name))?;
        self.files.push(file);
        Ok(())
    }

    /// The file and the rule name that `name` or `file.dl:name` means.
    fn named<'a>(&self, given: &'a str) -> Result<(&'static str, &'a str)> {
        let (within, name) = match given.split_once(".dl:") {
            Some((file, name)) => (Some(built_in_name(&format!("{file}.dl"))?), name),
            None => (None, given),
        };
        let mut known = Vec::new();
        for file in self.files.iter().filter(|file| within.is_none_or(|name| name == file.name)) {
            known.extend(file.parse()?.written().map(|rule| (file.name, rule.name.to_owned())));
        }
        let found = known.iter().filter(|(_, known)| known == name).map(|(file, _)| *file);
        match found.unique().collect_vec()[..] {
            [] => Err(Program::unknown_rule(name, known.iter().map(|(_, name)| name))),
            [file] => Ok((file, name)),
            ref files => Err(Error::input(format!("several files have rules named `{name}`"))
                .help(format!(
                    "write {}",
                    files.iter().map(|file| format!("`{file}:{name}`")).join(" or ")
                ))),
        }
    }

    /// Overwrites rules with spaces, so that every other rule keeps its line and column.
    fn blank(&mut self, name: &str, is_off: impl Fn(&WrittenRule) -> bool) -> Result<()> {
        for file in self.files.iter_mut().filter(|file| file.name == name) {
            let program = file.parse()?;
            for WrittenRule { extent, .. } in program.written().filter(&is_off) {
                let keep = |byte: u8| if b"\r\n".contains(&byte) { char::from(byte) } else { ' ' };
                let blank: String = file.text[extent.clone()].bytes().map(keep).collect();
                file.text.replace_range(extent, &blank);
            }
        }
        Ok(())
    }
}
