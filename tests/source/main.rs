//! Tables, mappings, alignments and constraints.

mod external;
mod mappings;
mod samples;
mod support;
mod tables;
