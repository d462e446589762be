//! The keys that tie rows together, whether or not they become individuals.

use itertools::Itertools;

use super::MappedTable;
use crate::error::Result;
use crate::source::csv::find_name;
use crate::source::database::Database;

/// Columns that refer to a row. Equal names and values refer to the same row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyColumns {
    /// A position in [`super::Mapping::tables`].
    pub table: usize,
    /// Positions in the table's header.
    pub columns: Vec<usize>,
    pub name: String,
    /// Whether that row is their own.
    pub is_own: bool,
}

/// The keys that the database declares on `tables`.
pub fn declared(database: &Database, tables: &[MappedTable]) -> Result<Vec<KeyColumns>> {
    let mut keys = Vec::new();
    for (table, mapped) in tables.iter().enumerate() {
        let Some(stored) = database.table_names().iter().position(|name| *name == mapped.name)
        else {
            continue;
        };
        for key in database.keys(stored)? {
            // SQLite repeats names as the declaration spelled them, in any letter case.
            let target =
                tables.iter().position(|table| table.name.eq_ignore_ascii_case(&key.target));
            let pairs = key.target_columns.iter().zip(&key.columns);
            let (theirs, own): (Vec<_>, Vec<_>) =
                pairs.sorted_by_key(|(name, _)| name.to_lowercase()).unzip();
            let name = format!("{}({})", key.target, theirs.iter().join(",")).to_lowercase();
            let ends = [(Some(table), own, key.is_primary), (target, theirs, true)];
            keys.extend(ends.into_iter().filter_map(|(table, names, is_own)| {
                let header = &tables[table?].header;
                let columns = names.iter().map(|name| find_name("column", header, name).ok());
                Some(KeyColumns {
                    table: table?,
                    columns: columns.collect::<Option<_>>()?,
                    name: name.clone(),
                    is_own,
                })
            }));
        }
    }
    Ok(keys.into_iter().sorted().dedup().collect())
}
