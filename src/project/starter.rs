//! The files of a new project: a working example, or a draft for a database.

use std::path::Path;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::files;
use crate::source::{Database, Draft, is_url};

pub const PROJECT_FILE: &str = "classifier.toml";

/// Names within the project's folder, and contents.
pub struct Starter(Vec<(&'static str, String)>);

/// The files of a folder of `datasets/`, to be written under `$to`.
macro_rules! embedded {
    ($from:literal => $to:literal: $($name:literal)+) => {
        [$((concat!($to, $name), include_str!(concat!("../../datasets/", $from, $name)))),+]
    };
}

impl Starter {
    /// The classifier paper's example, and in `cafes/` a made-up one of both explanations.
    pub fn example() -> Starter {
        let students = embedded!("students/" => "":
            "classifier.toml" "labels.csv" "students.dl" "students.ofn"
            "tables/ENR.csv" "tables/LOC.csv" "tables/STUD.csv");
        let cafes = embedded!("cafes/" => "cafes/":
            "README.md" "cafes.dl" "cafes.ofn" "changes.txt" "classifier.dl" "classifier.toml"
            "gazetteer.dl" "gazetteer.ttl" "predictions.csv" "tables/cafes.csv" "tables/days.csv"
            "transfer.dl" "transfer.toml");
        Starter(students.iter().chain(&cafes).map(|&(name, text)| (name, text.into())).collect())
    }

    /// An ontology and a mapping for the tables of `data`, other than `skipped`.
    pub fn for_database(data: &Path, skipped: &[String]) -> Result<Starter> {
        let Draft { ontology, mapping, templates } = Draft::new(&Database::open(data)?, skipped)?;
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let data = match is_url(data) {
            true => "# Pass the URL with --data. It is not kept here, as it may hold a password."
                .to_owned(),
            false => {
                let path = std::path::absolute(data).map_err(|cause| Error::io(data, cause))?;
                format!("data = {}", quoted(&path.to_string_lossy()))
            }
        };
        let templates =
            templates.iter().map(|text| format!("# template = [{}]", quoted(text))).join("\n");
        let project = format!(
            "{data}\nontology = [\"ontology.ofn\"]\nmapping = [\"mapping.dl\"]\n\n[classifier]\n\
             # The classifier's answers: a header, the key columns, then the label.\n\
             labels = \"labels.csv\"\n\
             # Keep the template of the table whose rows are labelled.\n{templates}\n"
        );
        Ok(Starter(vec![
            (PROJECT_FILE, project),
            ("ontology.ofn", ontology),
            ("mapping.dl", mapping),
        ]))
    }

    /// Writes the files, unless one of them exists. Returns their names.
    pub fn write(&self, folder: &Path) -> Result<Vec<&'static str>> {
        let mut paths = self.0.iter().map(|(name, _)| folder.join(name));
        if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
            return Err(Error::io(taken, "the file exists already").help("name a new folder"));
        }
        files::write_all(folder, self.0.iter().map(|(name, contents)| (name, contents)))?;
        Ok(self.0.iter().map(|(name, _)| *name).collect())
    }
}
