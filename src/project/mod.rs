//! The project file, and one-shot and live runs of it.

pub mod classifier;
mod file;
mod keep;
pub mod starter;
pub mod transfer;
pub mod watch;

pub use file::ProjectFile;
pub use keep::Keep;
