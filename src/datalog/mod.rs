//! A Datalog engine: parse, check, plan, and run on either executor. It knows nothing of OWL.

pub mod ast;
mod parse;
mod term;

pub use ast::Program;
pub use term::{Term, Terms, Value};

/// Which executor runs a plan. Both give the same facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// Computes the result once, as fast as it can.
    #[default]
    Batch,
    /// Builds a dataflow that can take changes.
    Live,
}
