//! A database: named tables whose columns can be read as terms.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::cells::Spelling;
use super::csv::{Columns, Csv};
use crate::datalog::Terms;
use crate::error::{Error, Result};

/// A folder of CSV files, one table each. No file is read until a mapping names it.
#[derive(Debug)]
pub struct Database {
    names: Vec<String>,
    files: Vec<TableFile>,
    spelling: Spelling,
}

#[derive(Debug)]
struct TableFile {
    path: PathBuf,
    /// Kept from the reading of the header to that of the rows, to decompress only once.
    opened: Mutex<Option<Csv>>,
}

impl TableFile {
    fn take(&self) -> Result<Csv> {
        self.opened.lock().take().map_or_else(|| Csv::read(&self.path), Ok)
    }
}

/// `flights` for `flights.csv.gz`.
fn table_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
    let lower = name.to_ascii_lowercase();
    let endings = [".csv", ".tsv", ".csv.gz", ".tsv.gz"];
    let stem = endings.iter().find_map(|ending| lower.strip_suffix(ending))?;
    Some(name[..stem.len()].to_owned())
}

impl Database {
    pub fn open(folder: &Path) -> Result<Database> {
        if folder.is_file() {
            return Err(Error::io(folder, "this is a file, not a folder of CSV files")
                .help("name the folder that holds the tables"));
        }
        let mut tables = Vec::new();
        for entry in folder.read_dir().map_err(|cause| Error::io(folder, cause))? {
            let path = entry.map_err(|cause| Error::io(folder, cause))?.path();
            tables.extend(table_name(&path).map(|name| (name, path)));
        }
        if tables.is_empty() {
            return Err(Error::io(folder, "the folder has no CSV files"));
        }
        tables.sort();
        let file = |(name, path)| (name, TableFile { path, opened: Mutex::default() });
        let (names, files) = tables.into_iter().map(file).unzip();
        Ok(Database { names, files, spelling: Spelling::default() })
    }

    pub fn with_spelling(self, spelling: Spelling) -> Database {
        Database { spelling, ..self }
    }

    /// The tables, in order. A table is known by its position here.
    pub fn table_names(&self) -> &[String] {
        &self.names
    }

    /// Where the table is stored, for messages.
    pub fn path(&self, table: usize) -> &Path {
        &self.files[table].path
    }

    /// The names of a table's columns.
    pub fn header(&self, table: usize) -> Result<Vec<String>> {
        let csv = self.files[table].take()?;
        let header = csv.header().to_vec();
        *self.files[table].opened.lock() = Some(csv);
        Ok(header)
    }

    /// The columns of a table that are at `positions` in `header`, the header it was seen to have.
    pub(super) fn columns(
        &self,
        table: usize,
        header: &[String],
        positions: &[usize],
        terms: &Terms,
    ) -> Result<Columns> {
        let csv = self.files[table].take()?;
        if csv.header() != header {
            return Err(Error::io(csv.path(), "the header has changed since the mapping was read"));
        }
        csv.columns(positions, &self.spelling, terms)
    }
}
