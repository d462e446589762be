//! The project file, and one-shot and live runs of it.

pub mod classifier;
mod file;
pub mod starter;
pub mod transfer;

pub use file::ProjectFile;
