//! `surnia explain classifier`

use super::{Options, Verdict};
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments, _: &Options) -> Result<Verdict> {
    Err(Error::input("this command is not built yet"))
}
