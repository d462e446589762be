//! Tables, mappings, alignments and constraints.

mod bank;
mod external;
mod flights;
mod mappings;
mod samples;
mod support;
mod tables;
