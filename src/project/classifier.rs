//! The `[classifier]` table of a project file, and its run.
