//! Tables, mappings, alignments and constraints.

mod external;
mod flights;
mod mappings;
mod samples;
mod support;
mod tables;
