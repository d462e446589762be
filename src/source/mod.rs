//! Tables and external knowledge bases, turned into facts by rules.
//!
//! One rule language has three uses. A [`Mapping`] reads tables, an [`Alignment`] reads RDF, and
//! [`Constraints`] read the ontology's own predicates. Each compiles to plain Datalog.

mod alignment;
mod cells;
mod changes;
mod constraints;
mod csv;
mod database;
mod draft;
mod endpoint;
mod held;
mod helpers;
mod mapping;
mod names;
mod node;
mod scopes;
mod sql;
mod syntax;

use std::path::Path;

pub use self::csv::{Columns, Csv, fold_name};
pub use alignment::Alignment;
pub use cells::{Spelling, from_cell, plain_value, to_cell};
pub use changes::{Change, ChangeStream, Changesets, Row, Script, Scripts, Statement, net_axioms};
pub use constraints::Constraints;
pub use database::{Database, Unedited};
pub use draft::Draft;
pub use endpoint::Endpoint;
pub use mapping::{
    EntityColumns, GeneratedColumn, KeyColumns, MappedTable, Mapping, MappingOptions, R2rml,
    RowAtom, Samples, Tables,
};
pub use names::{Names, Pattern, PredicateKind};
pub use node::node_term;
pub use sql::is_url;

use crate::datalog::Program;
use crate::error::Result;
use crate::files;

/// Parses rule files into one program.
pub fn read_rules(paths: &[impl AsRef<Path>]) -> Result<Program> {
    let mut program = Program::default();
    for path in paths.iter().map(AsRef::as_ref) {
        program.extend(Program::parse(&path.display().to_string(), &files::read_text(path)?)?);
    }
    Ok(program)
}
