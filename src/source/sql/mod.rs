//! SQL databases, opened read-only.

mod postgres;
mod sqlite;
mod tls;

use std::path::Path;

use oxrdf::NamedNodeRef;
use oxrdf::vocab::xsd;

pub(super) use self::sqlite::Sqlite;
use super::cells::plain_value;
use crate::datalog::{Term, Terms};
use crate::error::Result;

/// A value that is not NULL, in the natural RDF form that R2RML defines for its SQL type.
#[derive(Clone, Debug)]
pub struct Cell {
    pub text: String,
    pub datatype: NamedNodeRef<'static>,
}

impl Cell {
    fn new(text: impl Into<String>, datatype: NamedNodeRef<'static>) -> Cell {
        Cell { text: text.into(), datatype }
    }

    fn double(number: f64) -> Cell {
        let text = format!("{number:E}").replace("inf", "INF");
        let canonical = if text.contains('.') { text } else { text.replace('E', ".0E") };
        Cell::new(canonical, xsd::DOUBLE)
    }

    /// The value as rules see it, which is how they would see it in a CSV file.
    pub fn value(&self, terms: &Terms) -> Term {
        let is_fraction = [xsd::DOUBLE, xsd::DECIMAL].contains(&self.datatype);
        // A long whole number is a key, which a float would round.
        let is_long = self.text.len() > 15 && !self.text.contains(['.', 'E']);
        match self.text.parse() {
            Ok(number) if is_fraction && !is_long => terms.float(number),
            _ => plain_value(self.text.trim(), terms),
        }
    }
}

/// The columns of a table that identify a row of `target`. A primary key has its own table there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeclaredKey {
    pub is_primary: bool,
    pub columns: Vec<String>,
    pub target: String,
    pub target_columns: Vec<String>,
}

pub type Visitor<'a> = dyn FnMut(&[Option<Cell>]) -> Result<()> + 'a;

/// Errors carry the database's own message, and no place.
pub trait Connection: Send {
    /// The tables and views.
    fn tables(&mut self) -> Result<Vec<String>>;

    fn keys(&mut self, table: &str) -> Result<Vec<DeclaredKey>>;

    /// The columns of a query. Anything but a single query is refused.
    fn header(&mut self, query: &str) -> Result<Vec<String>>;

    /// Runs a query that [`Connection::header`] accepts.
    fn for_each_row(&mut self, query: &str, visit: &mut Visitor) -> Result<()>;

    /// Whether `"name"` and `"Name"` are different columns.
    fn is_case_sensitive(&self) -> bool;
}

/// Whether `source` is a database's address, not a path.
pub fn is_url(source: &Path) -> bool {
    let source = source.to_string_lossy();
    source.starts_with("postgres://") || source.starts_with("postgresql://")
}

/// Connects to a URL or opens a SQLite file. Also returns its name for messages, with no password.
pub fn connect(source: &Path) -> Result<(Box<dyn Connection>, String)> {
    if is_url(source) {
        let (connection, name) = postgres::Postgres::connect(&source.to_string_lossy())?;
        return Ok((Box::new(connection), name));
    }
    Ok((Box::new(Sqlite::open(source)?), source.display().to_string()))
}

pub fn quoted(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

fn hex(bytes: &[u8]) -> Cell {
    Cell::new(bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>(), xsd::HEX_BINARY)
}

fn no_query() -> crate::Error {
    crate::Error::input("this SQL is no query")
}
