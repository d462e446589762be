//! Results as text, JSON and HTML.

pub mod classifier;
mod classifier_changes;
pub mod commit;
pub mod html;
pub mod lab;
pub mod qualified;
pub mod query;
pub mod reason;
pub mod study;
pub mod transfer;
