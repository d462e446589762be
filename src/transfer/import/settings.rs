//! An `[external.NAME]` table of a project file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::source::Endpoint;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// RDF files, gzipped or not, and URLs of SPARQL endpoints.
    pub from: Vec<PathBuf>,
    /// The folder that keeps the endpoints' answers.
    #[serde(default = "default_cache")]
    pub cache: Option<PathBuf>,
    /// Rules from the base's vocabulary to the ontology's.
    pub alignment: PathBuf,
    /// Denial rules.
    pub constraints: Option<PathBuf>,
    /// The object properties to import beyond a matched entity's own links.
    #[serde(default)]
    pub follow: Vec<String>,
    #[serde(default, rename = "match")]
    pub matches: Vec<Match>,
    /// For an individual, the entity that it is. An empty text means none.
    #[serde(default)]
    pub pins: BTreeMap<String, String>,
}

/// How the members of a class are found. Each pair is a data property of the ontology, and then
/// a property of the knowledge base.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Match {
    pub class: String,
    /// Properties on which a candidate must agree. With none, candidates are found by name.
    pub key: Option<[String; 2]>,
    /// Properties whose similarity ranks the candidates.
    pub name: Option<[String; 2]>,
    /// The least similarity of names, from 0 to 1. The default is 0.1 with a key, and 0.7 without.
    pub min_similarity: Option<f64>,
}

fn default_cache() -> Option<PathBuf> {
    Some(".surnia/sparql".into())
}

impl Settings {
    /// Takes the paths as relative to `folder`.
    pub fn resolve(&mut self, folder: &Path) {
        let files = self.from.iter_mut().filter(|source| Endpoint::url(source).is_none());
        let paths =
            files.chain([&mut self.alignment]).chain(&mut self.constraints).chain(&mut self.cache);
        paths.for_each(|path| *path = folder.join(&path));
    }
}
