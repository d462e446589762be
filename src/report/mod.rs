//! Results as text and JSON.

pub mod classifier;
pub mod reason;
pub mod transfer;
