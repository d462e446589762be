//! `surnia map`

use std::path::PathBuf;

use super::options::print;
use super::{Options, Verdict};
use crate::error::Result;
use crate::source::{Database, R2rml};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of CSV files, a SQLite file or a postgres:// URL
    #[arg(long, value_name = "SOURCE")]
    data: PathBuf,
    /// An R2RML file; may be repeated
    #[arg(long, value_name = "FILE", required = true)]
    mapping: Vec<PathBuf>,
    /// Write to this file in place of standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(Arguments { data, mapping, out }: Arguments, options: &Options) -> Result<Verdict> {
    let quads = R2rml::read(&mapping)?.quads(&Database::open(&data)?, options.engine)?;
    let result = match options.json {
        true => format!("{}\n", serde_json::json!({ "quads": quads })),
        false => quads.into_iter().map(|quad| quad + "\n").collect(),
    };
    print(result.as_bytes(), out.as_deref())?;
    Ok(Verdict::Done)
}
