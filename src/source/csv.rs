//! CSV files as people save them: the delimiter, the header and the rows.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::cells::{Column, Spelling, type_columns};
use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};
use crate::files;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// How many records are read to find the delimiter and the header.
const SNIFFED_RECORDS: usize = 50;

/// What spreadsheets write in the first cell of a row of totals.
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// A CSV file whose header has been found. Cells are trimmed, and empty rows are skipped.
#[derive(Debug)]
pub struct Csv {
    path: PathBuf,
    text: String,
    delimiter: u8,
    header: Vec<String>,
    header_line: usize,
}

/// Some columns of a table, as terms.
#[derive(Clone, Debug)]
pub struct Columns {
    /// The line on which each row starts.
    pub lines: Vec<u32>,
    /// For each column asked for, its value in each row.
    pub values: Vec<Vec<Term>>,
    /// What the user should know about how the cells were read.
    pub notes: Vec<String>,
}

/// A record near the top of the file.
struct Sniffed {
    line: usize,
    cells: Vec<String>,
}

impl Sniffed {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

impl Csv {
    /// Reads a file, gzipped or not, and finds its delimiter and header.
    pub fn read(path: &Path) -> Result<Csv> {
        let text = files::read_text(path)?;
        if let Some(offset) = memchr::memchr(0, text.as_bytes()) {
            let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1;
            return Err(Error::input("the file has NUL bytes, so it is not UTF-8 text")
                .at(Place::line(path, line))
                .help("save it as CSV in UTF-8"));
        }
        let mut csv =
            Csv { path: path.to_owned(), text, delimiter: b',', header: vec![], header_line: 0 };
        // Reversed, so that a tie goes to the commoner delimiter.
        let (delimiter, top) = (DELIMITERS.into_iter().rev())
            .map(|delimiter| (delimiter, csv.sniff(delimiter)))
            .max_by_key(|(_, top)| fit(top))
            .unwrap_or_default();
        let Some(header) = find_header(&top) else {
            return Err(Error::io(path, "the file is empty: it needs at least a header"));
        };
        csv.delimiter = delimiter;
        csv.header_line = header.line;
        csv.header = header.cells.clone();
        while csv.header.pop_if(|name| name.is_empty()).is_some() {}
        if csv.header.iter().all(|name| name.parse::<f64>().is_ok_and(f64::is_finite)) {
            return Err(csv.error(header.line, "the first row holds numbers, not column names"))
                .map_err(|error| error.help("add a header"));
        }
        Ok(csv)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The position of the column `name`, in any letter case.
    pub fn column(&self, name: &str) -> Result<usize> {
        find_name("column", &self.header, name)
            .map_err(|error| error.at(Place::line(&self.path, self.header_line)))
    }

    /// Calls `visit` with the line and the cells of each row. There is one cell for each column.
    pub fn for_each_row(&self, mut visit: impl FnMut(usize, &[&str]) -> Result<()>) -> Result<()> {
        self.for_each_record(|line, record| {
            visit(line, &record.iter().take(self.header.len()).map(str::trim).collect_vec())
        })
    }

    /// Reads the columns at `positions` as numbers, texts and missing values.
    pub fn columns(
        &self,
        positions: &[usize],
        spelling: &Spelling,
        terms: &Terms,
    ) -> Result<Columns> {
        let mut columns = positions.iter().map(|&at| Column::new(&self.header[at])).collect_vec();
        let mut lines = Vec::new();
        self.for_each_record(|line, record| {
            lines.push(line as u32);
            for (column, &at) in columns.iter_mut().zip(positions) {
                column.push(&record[at], line);
            }
            Ok(())
        })?;
        let (values, notes) = type_columns(&self.path, self.delimiter, columns, spelling, terms)?;
        Ok(Columns { lines, values, notes })
    }

    fn error(&self, line: usize, message: impl std::fmt::Display) -> Error {
        Error::input(message).at(Place::line(&self.path, line))
    }

    /// Visits the records below the header, once each is known to have the header's width.
    fn for_each_record(
        &self,
        mut visit: impl FnMut(usize, &csv::StringRecord) -> Result<()>,
    ) -> Result<()> {
        let width = self.header.len();
        let mut records = Records::new(&self.text, self.delimiter);
        let mut total = None;
        while let Some(line) = records.advance() {
            let record = &records.record;
            if records.has_open_quote() && line >= self.header_line {
                return Err(self.error(line, "a quote opens in this row and is never closed"));
            }
            // Files that were joined end to end repeat their header.
            let repeats = || width > 1 && record.iter().map(str::trim).eq(&self.header);
            let is_rule = || width > 1 && record.iter().all(|cell| is_dashes(cell.trim()));
            if line <= self.header_line || repeats() || is_rule() {
                continue;
            }
            if record.len() < width || record.iter().skip(width).any(|cell| !cell.trim().is_empty())
            {
                let (cells, header) = (record.len(), self.header_line);
                let message = format!(
                    "the row has {cells} cells, but the header on line {header} has {width}"
                );
                return Err(self.error(line, message).help(if cells < width {
                    "complete the row, or remove it if it is a note"
                } else {
                    "put quotes around a cell that holds the delimiter"
                }));
            }
            let is_total = TOTALS.iter().any(|word| word.eq_ignore_ascii_case(record[0].trim()));
            total = (is_total && width > 1).then_some(line);
            visit(line, record)?;
        }
        total.map_or(Ok(()), |line| {
            let error = self.error(line, "the last row looks like a total of the others");
            Err(error.help("remove it, or move it up if it is a row like any other"))
        })
    }

    fn sniff(&self, delimiter: u8) -> Vec<Sniffed> {
        let mut records = Records::new(&self.text, delimiter);
        let next = || {
            let line = records.advance()?;
            let cells = records.record.iter().map(|cell| cell.trim().to_owned()).collect();
            Some(Sniffed { line, cells })
        };
        std::iter::from_fn(next).take(SNIFFED_RECORDS).collect()
    }
}

/// Whether a cell has nothing but dashes, as in a line ruled under the header.
fn is_dashes(cell: &str) -> bool {
    cell.bytes().all(|byte| byte == b'-')
}

/// Lower-case letters and digits only, so that `Air Lines` equals `airlines`.
pub fn fold_name(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// The position of `name` among `known`: as written, or else ignoring case and punctuation.
pub(super) fn find_name(what: &str, known: &[String], name: &str) -> Result<usize> {
    let mut found = known.iter().positions(|other| other == name).collect_vec();
    if found.is_empty() {
        found.extend(known.iter().positions(|other| fold_name(other) == fold_name(name)));
    }
    match found[..] {
        [position] => Ok(position),
        [] => Err(Error::input(format!("there is no {what} `{name}`"))
            .help(format!("the {what}s are {}", known.iter().take(40).join(", ")))
            .suggest(name, known)),
        _ => Err(Error::input(format!("more than one {what} is called `{name}`"))),
    }
}

/// The commonest width among `records`, and how many have it.
fn usual_width(records: &[Sniffed]) -> (usize, usize) {
    let counts = records.iter().map(|record| record.cells.len()).counts();
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or_default()
}

/// How well a delimiter fits: it splits many records alike, and starts doing so early.
fn fit(records: &[Sniffed]) -> (bool, usize, usize) {
    let (width, count) = usual_width(records);
    // In a file of one column, a delimiter within the cells does not split the name above them.
    let named = find_header(records).is_some_and(|header| header.cells.len() > 1);
    if width > 1 && named { (true, count, width) } else { (false, 0, usize::from(width == 1)) }
}

/// The first record that is no title, note or `sep=;` line.
fn find_header(records: &[Sniffed]) -> Option<&Sniffed> {
    let (width, _) = usual_width(records);
    let is_preamble = |(record, next): &(&Sniffed, &Sniffed)| {
        let first = &record.cells[0];
        let lone = record.filled() == 1 && !first.is_empty();
        let set_apart = next.line > record.line + 1 || first.starts_with('#');
        let is_short = record.filled() < next.filled().min(width) || next.cells[0].starts_with('#');
        (width > 1 && lone) || (set_apart && is_short && record.filled() < width)
    };
    let skipped = records.iter().tuple_windows().take_while(is_preamble).count();
    // A row of data below a lone name is no header: the file has one column.
    let is_name = |cell: &String| cell.parse::<f64>().is_err();
    let header = records.get(skipped).filter(|header| header.cells.iter().any(is_name));
    header.or(records.first())
}

/// The records of a text that have something in them, with the lines on which they start.
struct Records<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    record: csv::StringRecord,
    /// Where the current record starts. The reader's own count includes the blank lines before it.
    start: usize,
    line: usize,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, delimiter: u8) -> Self {
        let text = text.as_bytes();
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        let record = csv::StringRecord::new();
        Records { text, reader: builder.from_reader(text), record, start: 0, line: 1 }
    }

    fn advance(&mut self) -> Option<usize> {
        loop {
            let from = self.reader.position().byte() as usize;
            // Valid UTF-8 in memory, of any width, cannot fail to parse.
            self.reader.read_record(&mut self.record).ok().filter(|&more| more)?;
            let start = from + self.text[from..].iter().take_while(|b| b"\r\n".contains(b)).count();
            self.line += memchr::memchr_iter(b'\n', &self.text[self.start..start]).count();
            self.start = start;
            if self.record.iter().any(|cell| !cell.trim().is_empty()) {
                return Some(self.line);
            }
        }
    }

    /// Whether a stray quote has made the current record swallow the lines after it.
    fn has_open_quote(&self) -> bool {
        let raw = &self.text[self.start..self.reader.position().byte() as usize];
        memchr::memchr(b'\n', self.record.as_slice().as_bytes()).is_some()
            && memchr::memchr_iter(b'"', raw).count() % 2 == 1
    }
}
