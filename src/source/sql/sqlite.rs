//! SQLite files, and CSV tables copied into memory so that SQL can read them.

use std::path::Path;

use itertools::Itertools;
use oxrdf::vocab::xsd;
use rusqlite::config::DbConfig;
use rusqlite::types::{Value as SqlValue, ValueRef};
use rusqlite::{OpenFlags, params_from_iter};

use super::{Cell, Connection, DeclaredKey, Visitor, hex, no_query, quoted};
use crate::datalog::{Term, Terms, Value};
use crate::error::{Error, Result};

pub struct Sqlite(rusqlite::Connection);

fn fault(cause: rusqlite::Error) -> Error {
    Error::input(cause)
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Sqlite> {
        let opened = rusqlite::Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
        let checked = opened.map_err(fault).and_then(Sqlite::new).and_then(|mut sqlite| {
            // All tables are then read as they were at one moment.
            sqlite.0.execute_batch("BEGIN").map_err(fault)?;
            sqlite.tables().map(|_| sqlite)
        });
        checked.map_err(|error| {
            Error::io(path, format!("cannot read this as a SQLite database: {}", error.message()))
                .help("the data is a folder of CSV files, a SQLite file or a postgres:// URL")
        })
    }

    pub fn in_memory() -> Result<Sqlite> {
        Sqlite::new(rusqlite::Connection::open_in_memory().map_err(fault)?)
    }

    fn new(connection: rusqlite::Connection) -> Result<Sqlite> {
        // Otherwise a misspelt "column" would be taken for a string.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false).map_err(fault)?;
        Ok(Sqlite(connection))
    }

    /// Adds a table, given column by column.
    pub fn add_table(
        &mut self,
        name: &str,
        header: &[String],
        columns: &[Vec<Term>],
        terms: &Terms,
    ) -> Result<()> {
        let value = |term| match terms.value(term) {
            Value::Missing => SqlValue::Null,
            Value::Integer(n) => SqlValue::Integer(n),
            Value::Float(x) => SqlValue::Real(x),
            _ => SqlValue::Text(terms.show(term).into_owned()),
        };
        // With a type, a column compares equal to a number written as a string, as in other databases.
        let declare = |(name, values): (&String, &Vec<Term>)| {
            let is_text = values.iter().any(|&term| matches!(terms.value(term), Value::Text(_)));
            format!("{} {}", quoted(name), if is_text { "TEXT" } else { "NUMERIC" })
        };
        let (name, declared) = (quoted(name), header.iter().zip(columns).map(declare).join(", "));
        let mut add = || {
            let transaction = self.0.transaction()?;
            transaction.execute(&format!("CREATE TABLE {name} ({declared})"), [])?;
            let marks = vec!["?"; header.len()].join(", ");
            let mut insert =
                transaction.prepare(&format!("INSERT INTO {name} VALUES ({marks})"))?;
            for row in 0..columns.first().map_or(0, Vec::len) {
                insert
                    .execute(params_from_iter(columns.iter().map(|column| value(column[row]))))?;
            }
            drop(insert);
            transaction.commit()
        };
        add().map_err(fault)
    }

    fn select<T>(
        &self,
        query: &str,
        of: &[&str],
        read: fn(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.0.prepare(query).map_err(fault)?;
        statement.query_map(params_from_iter(of), read).and_then(Iterator::collect).map_err(fault)
    }

    fn primary_key(&self, table: &str) -> Result<Vec<String>> {
        self.select(
            "SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk",
            &[table],
            |row| row.get(0),
        )
    }
}

impl Connection for Sqlite {
    fn tables(&mut self) -> Result<Vec<String>> {
        let query = r"SELECT name FROM sqlite_schema
                      WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'";
        self.select(query, &[], |row| row.get(0))
    }

    fn keys(&mut self, table: &str) -> Result<Vec<DeclaredKey>> {
        let columns = self.primary_key(table)?;
        let target_columns = columns.clone();
        let mut keys =
            vec![DeclaredKey { is_primary: true, columns, target: table.into(), target_columns }];
        let query =
            r#"SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq"#;
        let parts: Vec<(i64, String, String, Option<String>)> =
            self.select(query, &[table], |row| row.try_into())?;
        for parts in parts.chunk_by(|a, b| a.0 == b.0) {
            let named: Option<Vec<String>> = parts.iter().map(|part| part.3.clone()).collect();
            keys.push(DeclaredKey {
                is_primary: false,
                columns: parts.iter().map(|part| part.2.clone()).collect(),
                target_columns: named.map_or_else(|| self.primary_key(&parts[0].1), Ok)?,
                target: parts[0].1.clone(),
            });
        }
        keys.retain(|key| !key.columns.is_empty() && key.columns.len() == key.target_columns.len());
        Ok(keys)
    }

    fn header(&mut self, query: &str) -> Result<Vec<String>> {
        let statement = self.0.prepare(query).map_err(fault)?;
        if !statement.readonly() || statement.column_count() == 0 {
            return Err(no_query());
        }
        Ok(statement.column_names().map(str::to_owned).collect())
    }

    fn for_each_row(&mut self, query: &str, visit: &mut Visitor) -> Result<()> {
        let mut statement = self.0.prepare(query).map_err(fault)?;
        let width = statement.column_count();
        let mut rows = statement.query([]).map_err(fault)?;
        while let Some(row) = rows.next().map_err(fault)? {
            let cell = |column| {
                Ok(match row.get_ref(column).map_err(fault)? {
                    ValueRef::Null => None,
                    ValueRef::Integer(n) => Some(Cell::new(n.to_string(), xsd::INTEGER)),
                    ValueRef::Real(x) => Some(Cell::double(x)),
                    ValueRef::Text(text) => {
                        let text = str::from_utf8(text)
                            .map_err(|_| Error::input("a text is not valid UTF-8"))?;
                        Some(Cell::new(text, xsd::STRING))
                    }
                    ValueRef::Blob(bytes) => Some(hex(bytes)),
                })
            };
            visit(&(0..width).map(cell).collect::<Result<Vec<_>>>()?)?;
        }
        Ok(())
    }

    fn is_case_sensitive(&self) -> bool {
        false
    }
}
