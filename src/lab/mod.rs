//! Experiments with rules: what they cost, what an edit changes, and why a fact is derived.
//!
//! Each takes a [`Subject`]: a program with its facts, an ontology, or a project.

pub mod bench;
pub mod diff;
pub mod profile;
mod rule_set;
mod subject;
pub mod why;

pub use rule_set::RuleSet;
pub use subject::{Subject, Workload};

/// The result of `work`, and the seconds that it took.
fn timed<T>(work: impl FnOnce() -> crate::Result<T>) -> crate::Result<(T, f64)> {
    let started = std::time::Instant::now();
    work().map(|result| (result, started.elapsed().as_secs_f64()))
}
