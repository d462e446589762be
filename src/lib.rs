#![doc = include_str!("../docs/library.md")]

// Each module imports only the modules above it.
pub mod error;

#[doc(hidden)]
pub mod files;

pub mod progress;

pub mod cluster;

pub mod datalog;

pub mod rules;

pub mod owl;

pub mod source;

pub mod reason;

pub mod classifier;

pub mod transfer;

pub mod worker;

pub mod project;

pub mod lab;

pub mod report;

#[doc(hidden)]
pub mod cli;

pub use error::{Error, Result};

/// The examples in these pages are compiled and run as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/rules.md")]
#[doc = include_str!("../docs/transfer.md")]
struct Manual;
