//! A Datalog engine: parse, check, plan, and run on either executor. It knows nothing of OWL.

pub mod ast;
mod batch;
mod clause;
mod evaluate;
pub mod fact_files;
mod functions;
mod limits;
pub mod lineage;
mod live;
mod lower;
mod maintained;
pub mod outline;
mod parse;
mod plan;
pub mod profile;
mod proof;
mod siblings;
mod store;
mod term;
mod world_set;
mod worlds;

pub use ast::Program;
pub use functions::{describe, push_iri_safe, seconds};
pub use limits::{Limits, memory_in_use};
pub use live::Live;
pub(crate) use live::take_part;
pub use maintained::Maintained;
pub use plan::Plan;
pub use proof::{Inference, prove};
pub use siblings::{Family, Siblings};
pub use store::{Changes, Facts, Table};
pub use term::{PAIR, Term, Terms, Value};
pub use world_set::WorldSet;
pub use worlds::Worlds;

/// Which executor runs a plan. Both give the same facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// Computes the result once, as fast as it can.
    #[default]
    Batch,
    /// Builds a dataflow that can take changes.
    Live,
}

/// The threads that a run may use. A caller that is on rayon's pool has split the work itself.
fn threads() -> usize {
    if rayon::current_thread_index().is_some() { 1 } else { rayon::current_num_threads() }
}
