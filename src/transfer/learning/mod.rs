//! The CNN, and the matrix of transfers between domains.
//!
//! Each model is trained on one thread from its own seed, so no result depends on the number of
//! threads or on which other domains are in the study.

mod baseline;
mod kernels;
mod layer;
mod network;
mod rows;
mod settings;
mod sharing;
mod store;
mod study;
mod transfers;

pub use rows::{DomainData, Rows, auc};
pub use settings::Settings;
pub(crate) use sharing::take_part;
pub(crate) use store::key as content_key;
pub use study::train;
pub use transfers::{DomainSummary, Summary, Transfers};

pub use super::evidence::Aucs;
