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
    let starter =
        data.map_or_else(|| Ok(Starter::example()), |data| Starter::for_database(&data, &skip))?;
    let (files, project) =
        (starter.write(&folder)?, folder.join(PROJECT_FILE).display().to_string());
    let result = match options.json {
        true => format!("{}\n", serde_json::json!({ "project": project, "files": files })),
        false => {
            format!("Wrote {}.\nNext: surnia explain classifier {project}\n", files.join(", "))
        }
    };
    print(result.as_bytes(), None)?;
    Ok(Verdict::Done)
}
