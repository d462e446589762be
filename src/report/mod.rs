//! Results as text, JSON and HTML.

pub mod classifier;
pub mod commit;
pub mod html;
pub mod lab;
pub mod qualified;
pub mod query;
pub mod reason;
pub mod study;
pub mod transfer;
