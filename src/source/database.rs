//! A database: named tables whose columns can be read as terms.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::cells::Spelling;
use super::changes::Change;
use super::csv::{Columns, Csv, find_name};
use super::held::Held;
use super::sql::{self, Connection, DeclaredKey, Sqlite};
use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};

/// A folder of CSV files, a SQLite file or a PostgreSQL database. No table is read until a mapping
/// names it, and nothing is ever written.
pub struct Database {
    names: Vec<String>,
    files: Vec<TableFile>,
    spelling: Spelling,
    is_sql: bool,
    /// The files whose change is a change to the tables.
    stored_in: Vec<PathBuf>,
    /// The tables that have been edited and, if it `holds_all`, those that have been read.
    held: Mutex<BTreeMap<usize, Arc<Held>>>,
    holds_all: bool,
    /// For CSV files, there is one only once SQL has to read them.
    connection: Mutex<Option<Box<dyn Connection>>>,
}

/// The tables as they were before an edit.
pub struct Unedited(BTreeMap<usize, Arc<Held>>);

struct TableFile {
    /// For a SQL table, just a name for messages. Its "lines" are then its rows.
    path: PathBuf,
    /// Kept from the reading of the header to that of the rows, to decompress only once.
    opened: Mutex<Option<Csv>>,
}

impl TableFile {
    fn take(&self) -> Result<Csv> {
        self.opened.lock().take().map_or_else(|| Csv::read(&self.path), Ok)
    }
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Database({:?})", self.names)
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

fn csv_files(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut tables = Vec::new();
    for entry in folder.read_dir().map_err(|cause| Error::io(folder, cause))? {
        let path = entry.map_err(|cause| Error::io(folder, cause))?.path();
        tables.extend(table_name(&path).map(|name| (name, path)));
    }
    if tables.is_empty() {
        let help = "a table is a file NAME.csv or NAME.tsv; save each sheet of a workbook as one";
        return Err(Error::io(folder, "the folder has no CSV files").help(help));
    }
    Ok(tables)
}

impl Database {
    /// Opens a folder, a SQLite file or a `postgres://` URL.
    pub fn open(source: &Path) -> Result<Database> {
        if source.is_file() && table_name(source).is_some() {
            return Err(Error::io(source, "this is a file, not a folder of CSV files")
                .help("name the folder that holds the tables"));
        }
        let (tables, connection) = if source.is_file() || sql::is_url(source) {
            let (mut connection, shown) = sql::connect(source)?;
            let names = connection.tables().map_err(|error| error.at(Place::file(&shown)))?;
            let located = |name: String| (name.clone(), format!("{shown}#{name}").into());
            (names.into_iter().map(located).collect(), Some(connection))
        } else {
            (csv_files(source)?, None)
        };
        let stored_in = match connection {
            None => tables.iter().map(|(_, path)| path.clone()).collect(),
            Some(_) if sql::is_url(source) => Vec::new(),
            // SQLite may keep its latest transactions in a log beside the file.
            Some(_) => vec![
                source.into(),
                [source.as_os_str(), "-wal".as_ref()].join("".as_ref() as &std::ffi::OsStr).into(),
            ],
        };
        let file = |(name, path)| (name, TableFile { path, opened: Mutex::default() });
        let (names, files) = tables.into_iter().sorted().map(file).unzip();
        let (is_sql, connection) = (connection.is_some(), Mutex::new(connection));
        let (spelling, held, holds_all) = Default::default();
        Ok(Database { names, files, spelling, is_sql, stored_in, held, holds_all, connection })
    }

    pub fn with_spelling(self, spelling: Spelling) -> Database {
        Database { spelling, ..self }
    }

    /// Keeps each table as it was first read, so that edits start from what an answer was made of.
    pub fn holding(self) -> Database {
        Database { holds_all: true, ..self }
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.stored_in
    }

    /// Adds and removes the rows among `changes`, in memory only: all of them, or after an error
    /// none. Gives what [`Database::restore`] takes, unless there were no rows.
    pub fn edit<'a>(
        &mut self,
        changes: impl IntoIterator<Item = &'a Change>,
        terms: &Terms,
    ) -> Result<Option<Unedited>> {
        let mut by_table = BTreeMap::<usize, Vec<_>>::new();
        for (change, row) in changes.into_iter().filter_map(|change| Some((change, change.row()?)))
        {
            let table = find_name("table", &self.names, &row.table);
            let table = table.map_err(|error| error.at(change.place.clone()))?;
            by_table.entry(table).or_default().push((change, row));
        }
        let mut edited = Vec::new();
        for (table, rows) in by_table {
            let mut held = Held::clone(&*self.hold(table, &self.header(table)?, &[], terms)?);
            held.edit(&rows, &self.spelling, terms)?;
            edited.push((table, Arc::new(held)));
        }
        let before = (!edited.is_empty()).then(|| Unedited(self.held.get_mut().clone()));
        self.held.get_mut().extend(edited);
        Ok(before)
    }

    pub fn restore(&mut self, Unedited(tables): Unedited) {
        *self.held.get_mut() = tables;
    }

    /// The whole table. The columns at `positions` get the values that they would if read alone.
    fn hold(
        &self,
        table: usize,
        header: &[String],
        positions: &[usize],
        terms: &Terms,
    ) -> Result<Arc<Held>> {
        if let Some(held) = self.held.lock().get(&table) {
            return Ok(held.clone());
        }
        let mut columns = self.read(table, header, positions, &self.spelling, terms)?;
        let others = (0..header.len()).filter(|at| !positions.contains(at)).collect_vec();
        // No rule reads the others, so a doubt about their decimal mark is no reason to stop.
        let decided = Spelling { decimal: Some('.'), ..self.spelling.clone() };
        let read = |spelling| self.read(table, header, &others, spelling, terms);
        let more = read(&self.spelling).or_else(|_| read(&decided))?;
        if more.lines.len() != columns.lines.len() {
            return Err(Error::io(self.path(table), "the table changed while it was being read"));
        }
        let values = positions.iter().zip(columns.values).chain(others.iter().zip(more.values));
        columns.values = values.sorted_by_key(|(at, _)| **at).map(|(_, column)| column).collect();
        let held = Arc::new(Held { header: header.to_vec(), columns, is_edited: false });
        Ok(self.held.lock().entry(table).or_insert(held).clone())
    }

    /// The tables, in order. A table is known by its position here.
    pub fn table_names(&self) -> &[String] {
        &self.names
    }

    /// Where the table is stored, for messages.
    pub fn path(&self, table: usize) -> &Path {
        &self.files[table].path
    }

    /// Asks a SQL database about a table, whose name `ask` gets.
    fn ask<T>(
        &self,
        table: usize,
        ask: impl FnOnce(&mut dyn Connection, &str) -> Result<T>,
    ) -> Result<T> {
        ask(&mut **self.connection(), &self.names[table])
            .map_err(|error| error.at(Place::file(self.path(table))))
    }

    fn connection(&self) -> MappedMutexGuard<'_, Box<dyn Connection>> {
        MutexGuard::map(self.connection.lock(), |connection| {
            connection.as_mut().expect("SQL is in use")
        })
    }

    /// The names of a table's columns.
    pub fn header(&self, table: usize) -> Result<Vec<String>> {
        if let Some(held) = self.held.lock().get(&table) {
            return Ok(held.header.clone());
        }
        if self.is_sql {
            return self.ask(table, |sql, name| {
                sql.header(&format!("SELECT * FROM {}", sql::quoted(name)))
            });
        }
        let csv = self.files[table].take()?;
        let header = csv.header().to_vec();
        *self.files[table].opened.lock() = Some(csv);
        Ok(header)
    }

    /// The primary and foreign keys of a table. A CSV file has none.
    pub(super) fn keys(&self, table: usize) -> Result<Vec<DeclaredKey>> {
        let keys =
            if self.is_sql { self.ask(table, |sql, name| sql.keys(name))? } else { Vec::new() };
        Ok(keys.into_iter().sorted().collect())
    }

    /// The columns of a table that are at `positions` in `header`, the header it was seen to have.
    pub(super) fn columns(
        &self,
        table: usize,
        header: &[String],
        positions: &[usize],
        terms: &Terms,
    ) -> Result<Columns> {
        if self.holds_all || self.held.lock().contains_key(&table) {
            return Ok(self.hold(table, header, positions, terms)?.select(positions));
        }
        self.read(table, header, positions, &self.spelling, terms)
    }

    fn read(
        &self,
        table: usize,
        header: &[String],
        positions: &[usize],
        spelling: &Spelling,
        terms: &Terms,
    ) -> Result<Columns> {
        if self.is_sql {
            let names = positions.iter().map(|&position| sql::quoted(&header[position]));
            let selected = names.pad_using(1, |_| "1".to_owned()).join(", ");
            return self.ask(table, |sql, name| {
                let mut read = Columns::with_width(positions.len());
                sql.for_each_row(
                    &format!("SELECT {selected} FROM {}", sql::quoted(name)),
                    &mut |cells| {
                        read.push(
                            cells.iter().map(|cell| {
                                cell.as_ref().map_or(Term::MISSING, |c| c.value(terms))
                            }),
                        );
                        Ok(())
                    },
                )?;
                Ok(read)
            });
        }
        let csv = self.files[table].take()?;
        if csv.header() != header {
            return Err(Error::io(csv.path(), "the header has changed since the mapping was read"));
        }
        csv.columns(positions, spelling, terms)
    }

    /// A connection that can run `queries`. The CSV files that they mention are copied into SQLite.
    pub(super) fn sql(
        &self,
        queries: &[&str],
        terms: &Terms,
    ) -> Result<MappedMutexGuard<'_, Box<dyn Connection>>> {
        if self.is_sql && self.held.lock().values().any(|table| table.is_edited) {
            return Err(Error::input(
                "R2RML runs its SQL in the database, which cannot see this row",
            )
            .help("make the change in the database itself"));
        }
        if !self.is_sql {
            let (mut copy, queries) = (Sqlite::in_memory()?, queries.join(" ").to_lowercase());
            for table in self.names.iter().positions(|name| queries.contains(&name.to_lowercase()))
            {
                let header = self.header(table)?;
                let columns =
                    self.columns(table, &header, &(0..header.len()).collect_vec(), terms)?;
                let added = copy.add_table(&self.names[table], &header, &columns.values, terms);
                added.map_err(|error| error.at(Place::file(self.path(table))))?;
            }
            *self.connection.lock() = Some(Box::new(copy));
        }
        Ok(self.connection())
    }
}

impl Columns {
    pub(super) fn with_width(width: usize) -> Columns {
        Columns { lines: Vec::new(), values: vec![Vec::new(); width], notes: Vec::new() }
    }

    /// Adds a row, whose number from 1 stands for its line.
    pub(super) fn push(&mut self, row: impl Iterator<Item = Term>) {
        self.values.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        self.lines.push(self.lines.len() as u32 + 1);
    }
}
