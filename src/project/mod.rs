//! The project file, and one-shot and live runs of it.
