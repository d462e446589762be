//! The project file: the parts that every kind of project shares.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny, IntoDeserializer};
use toml::de::DeTable;

use crate::error::{Error, Place, Result};
use crate::files;
use crate::rules::Edits;
use crate::source::{Spelling, is_url};
use crate::transfer::{import, settings};

/// A project file. Its paths have been made relative to the working folder.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProjectFile {
    /// A folder of tables, a SQLite file or a `postgres://` URL.
    pub data: Option<PathBuf>,
    #[serde(default, deserialize_with = "one_or_more")]
    pub ontology: Vec<PathBuf>,
    #[serde(default, deserialize_with = "one_or_more")]
    pub mapping: Vec<PathBuf>,
    #[serde(default)]
    pub prefixes: BTreeMap<String, String>,
    #[serde(default)]
    pub csv: Spelling,
    #[serde(default)]
    pub rules: Edits,
    // These are read through `section`, by the job that knows them.
    classifier: Option<IgnoredAny>,
    transfer: Option<IgnoredAny>,
    #[serde(rename = "external")]
    _external: Option<IgnoredAny>,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    text: String,
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a file name, or a list of file names")]
    enum Paths {
        One(PathBuf),
        More(Vec<PathBuf>),
    }
    Ok(match Paths::deserialize(from)? {
        Paths::One(path) => vec![path],
        Paths::More(paths) => paths,
    })
}

impl ProjectFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path)?;
        let file: ProjectFile =
            toml::from_str(&text).map_err(|cause| located(path, &text, &cause))?;
        let mut file = ProjectFile { path: path.to_owned(), text, ..file };
        file.check_keys()?;
        let folder = file.folder().to_owned();
        let data = file.data.iter_mut().filter(|data| !is_url(data));
        for path in data.chain(&mut file.ontology).chain(&mut file.mapping) {
            *path = folder.join(&*path);
        }
        let place = Some(file.place(&["rules", "without"]));
        file.rules = Edits { place, ..file.rules }.within(&folder);
        Ok(file)
    }

    /// Refuses a slip in a key, even in a table that the command at hand has no use for.
    fn check_keys(&self) -> Result<()> {
        let faults = [
            self.section::<super::classifier::Settings>("classifier").err(),
            self.section::<settings::Settings>("transfer").err(),
            self.section::<BTreeMap<String, import::Settings>>("external").err(),
        ];
        faults
            .into_iter()
            .flatten()
            .find(|fault| fault.message().starts_with("unknown field"))
            .map_or(Ok(()), Err)?;
        match self.prefixes.iter().find(|(_, namespace)| !namespace.contains(':')) {
            Some((prefix, _)) => {
                Err(Error::input(format!("the prefix `{prefix}` stands for no IRI"))
                    .at(self.place(&["prefixes", prefix]))
                    .help("if it is no prefix, move it above the first table"))
            }
            None => Ok(()),
        }
    }

    pub fn is_for_transfer(&self) -> bool {
        self.transfer.is_some()
    }

    pub fn is_for_classifier_alone(&self) -> bool {
        self.classifier.is_some() && !self.is_for_transfer()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that the file's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// A path as written in the file, made relative to the working folder.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder().join(path)
    }

    /// The table `[name]`, if the file has one.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let read = || {
            let section = DeTable::parse(&self.text)?.into_inner().remove(name);
            section.map(|section| T::deserialize(section.into_deserializer())).transpose()
        };
        read().map_err(|cause| located(&self.path, &self.text, &cause))
    }

    /// Where the value of a nested key is written, or else the nearest table around it.
    pub fn place(&self, keys: &[&str]) -> Place {
        let Ok(root) = DeTable::parse(&self.text) else { return Place::file(&self.path) };
        let (mut table, mut offset) = (Some(root.get_ref()), None);
        for value in keys.iter().map_while(|key| {
            let value = table?.get(*key)?;
            table = value.get_ref().as_table();
            Some(value)
        }) {
            offset = Some(value.span().start);
        }
        offset.map_or_else(|| Place::file(&self.path), |at| Place::at(&self.path, &self.text, at))
    }
}

fn located(path: &Path, text: &str, cause: &toml::de::Error) -> Error {
    let place =
        cause.span().map_or_else(|| Place::file(path), |span| Place::at(path, text, span.start));
    let error = Error::input(cause.message()).at(place);
    // serde writes: unknown field `sedes`, expected one of `seeds`, ...
    let mut quoted = cause.message().split('`').skip(1).step_by(2);
    match quoted.next().filter(|_| cause.message().starts_with("unknown")) {
        Some(unknown) => error.suggest(unknown, quoted),
        None => error,
    }
}
