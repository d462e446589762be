//! Results as text and JSON.

pub mod classifier;
pub mod commit;
pub mod qualified;
pub mod query;
pub mod reason;
pub mod study;
pub mod transfer;
