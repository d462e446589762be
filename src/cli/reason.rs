//! The reasoning commands.

use super::{Options, Verdict};
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _: &Options) -> Result<Verdict> {
    match command {}
}
