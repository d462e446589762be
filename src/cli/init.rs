//! `surnia init`

use std::path::PathBuf;

use super::options::print;
use super::{Options, Verdict};
use crate::error::Result;
use crate::project::starter::{PROJECT_FILE, Starter};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the project
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Draft it from a folder of CSV files, a SQLite file or a postgres:// URL
    #[arg(long, value_name = "SOURCE")]
    data: Option<PathBuf>,
    /// Tables to leave out of the draft, such as one that holds the labels
    #[arg(long, value_name = "TABLE", value_delimiter = ',', requires = "data")]
    skip: Vec<String>,
}

pub fn run(Arguments { folder, data, skip }: Arguments, options: &Options) -> Result<Verdict> {
    let starter = match &data {
        Some(data) => Starter::for_database(data, &skip)?,
        None => Starter::example(),
    };
    let files = starter.write(&folder)?;
    let path = |name: &str| folder.join(name).display().to_string();
    let project = path(PROJECT_FILE);
    let result = match data {
        _ if options.json => {
            format!("{}\n", serde_json::json!({ "project": project, "files": files }))
        }
        Some(_) => format!(
            "Wrote {}.\nAdd your model's answers as {}, and keep one `template` in the project file.\n\
             Next: surnia explain classifier {project}\n",
            files.join(", "),
            path("labels.csv"),
        ),
        None => format!(
            "Wrote {} files. The classifier paper's example:\n  surnia explain classifier {project}\n\
             Both explanations, on made-up data:\n  \
             surnia explain classifier {} --html classifier.html\n  \
             surnia explain transfer {} --html transfer.html\n",
            files.len(),
            path("cafes/classifier.toml"),
            path("cafes/transfer.toml"),
        ),
    };
    print(result.as_bytes(), None)?;
    Ok(Verdict::Done)
}
