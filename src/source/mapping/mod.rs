//! GAV mappings: rules from tables to the ontology's classes and properties.

mod individuals;
mod keys;
mod load;
mod r2rml;
mod rows;
mod samples;

pub use keys::KeyColumns;
pub use load::Tables;
pub use r2rml::R2rml;
pub use samples::Samples;

use super::database::Database;
use super::helpers::Helpers;
use super::names::Names;
use crate::datalog::{Program, Terms};
use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub struct MappingOptions {
    /// The relation whose rows are samples. A rule that reads it fires within each sample.
    pub sample: Option<String>,
    /// Loads every column of the tables that the mapping names, not only those that it reads.
    pub all_columns: bool,
}

/// A mapping, compiled to plain Datalog.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// Reads the tables and outputs `has_type`, `has_link` and `has_value`. If there are samples,
    /// it also outputs all that their program reads.
    pub program: Program,
    pub tables: Vec<MappedTable>,
    /// For each rule of `program`, the rows that it joins: its positive, top-level table atoms.
    pub row_atoms: Vec<Vec<RowAtom>>,
    pub entities: Vec<EntityColumns>,
    pub keys: Vec<KeyColumns>,
    pub generated: Vec<GeneratedColumn>,
    pub samples: Option<Samples>,
    plain_keys: Vec<individuals::PlainKey>,
    terms: Terms,
}

/// A table that a mapping names.
#[derive(Clone, Debug)]
pub struct MappedTable {
    pub name: String,
    /// The input relation: the row's number, and then the `loaded` columns.
    pub relation: String,
    pub header: Vec<String>,
    /// Positions in `header`, ascending.
    pub loaded: Vec<usize>,
}

/// A table atom of a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowAtom {
    /// A position in [`Mapping::tables`].
    pub table: usize,
    /// The variable that holds the row's number.
    pub variable: String,
}

/// Columns whose values name an individual. Equal patterns and values give the same individual.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntityColumns {
    /// A position in [`Mapping::tables`].
    pub table: usize,
    /// Positions in the table's header, one for each `{}` of the pattern.
    pub columns: Vec<usize>,
    /// The IRI, such as `https://example.org/airport/{}`.
    pub pattern: String,
}

/// A column that R2RML adds after those of the header, and that holds individuals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneratedColumn {
    /// A position in [`Mapping::tables`].
    pub table: usize,
    pub column: usize,
    /// The columns that their names are made from.
    pub parts: Vec<usize>,
}

impl Mapping {
    /// A mapping about whose columns nothing more is known.
    fn plain(program: Program, tables: Vec<MappedTable>, terms: &Terms) -> Mapping {
        let row_atoms = program.rules.iter().map(|rule| rows::row_atoms(rule, &tables)).collect();
        let (entities, keys, generated, samples, plain_keys) = Default::default();
        let terms = terms.clone();
        Mapping {
            program,
            tables,
            row_atoms,
            entities,
            keys,
            generated,
            samples,
            plain_keys,
            terms,
        }
    }

    /// Resolves the rules of `source` against the ontology's names and the tables' headers.
    pub fn compile(
        source: &Program,
        names: &Names,
        database: &Database,
        options: &MappingOptions,
    ) -> Result<Mapping> {
        let names = &names.with_prefixes(&source.prefixes);
        let mut program = Program { prefixes: names.prefixes().clone(), ..source.clone() };
        if let Some(sample) = &options.sample {
            samples::check_declared(source, sample)?;
        }
        let helpers = Helpers::resolve(&mut program, names, options.sample.as_deref())?;
        let mut tables = rows::resolve_tables(&mut program, names, &helpers, database)?;
        helpers.assert_other_heads(&mut program, names)?;
        rows::drop_missing_values(&mut program, &tables);
        let (entities, plain_keys) = individuals::resolve(&mut program, names, &tables)?;
        let keys = keys::declared(database, &tables)?;
        rows::declare_tables(&mut program, &mut tables, &keys, options.all_columns);
        let split = |sample| samples::split(&mut program, sample, &helpers);
        let samples = options.sample.as_deref().map(split).transpose()?;
        let plain = Mapping::plain(program, tables, names.terms());
        Ok(Mapping { entities, keys, samples, plain_keys, ..plain })
    }
}
