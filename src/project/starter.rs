//! The files of a new project: a working example, or a draft for a database.

use std::path::Path;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::files;
use crate::source::{Database, Draft, is_url};

pub const PROJECT_FILE: &str = "classifier.toml";

/// Names within the project's folder, and contents.
pub struct Starter(Vec<(&'static str, String)>);

macro_rules! students {
    ($($name:expr),+) => {
        vec![$(($name, include_str!(concat!("../../datasets/students/", $name)).to_owned())),+]
    };
}

impl Starter {
    /// The classifier paper's example.
    pub fn example() -> Starter {
        Starter(students![
            "classifier.toml",
            "labels.csv",
            "students.dl",
            "students.ofn",
            "tables/ENR.csv",
            "tables/LOC.csv",
            "tables/STUD.csv"
        ])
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
        let paths = self.0.iter().map(|(name, _)| folder.join(name)).collect_vec();
        if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
            return Err(Error::io(taken, "the file exists already").help("name a new folder"));
        }
        for (path, (_, contents)) in paths.iter().zip(&self.0) {
            let parent = path.parent().unwrap_or(folder);
            std::fs::create_dir_all(parent).map_err(|cause| Error::io(parent, cause))?;
            files::write_whole(path, contents.as_bytes())?;
        }
        Ok(self.0.iter().map(|(name, _)| *name).collect())
    }
}
