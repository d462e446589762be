//! From cells to values. A column is read as a whole, so that `007` stays a code and `1e3` a number.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};

/// These are missing in any column.
const MISSING: [&str; 10] = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "\\N"];

/// These, in any letter case, are missing only among numbers. Elsewhere they may be real values.
const MISSING_NUMBER: [&str; 16] = [
    "na", "n/a", "n.a.", "nan", "null", "none", "nil", "?", "-", "--", "–", ".", "#DIV/0!",
    "#VALUE!", "#NUM!", "#REF!",
];

/// How many of a column's distinct cells are searched for two spellings of one value.
const MAX_CATEGORIES: usize = 10_000;

/// How a user's files spell their values, where the defaults do not suit.
#[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spelling {
    /// The cells that have no value, beside the empty one.
    pub missing: Option<Vec<String>>,
    /// The decimal mark, `.` or `,`.
    pub decimal: Option<char>,
    /// How dates are written, such as `%d/%m/%Y`. A cell that fits is read as ISO 8601.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dates: Option<String>,
}

impl Spelling {
    /// Whether `cell` has no value, whatever its column holds.
    pub fn is_missing(&self, cell: &str) -> bool {
        match &self.missing {
            Some(spellings) => cell.is_empty() || spellings.iter().any(|missing| missing == cell),
            None => MISSING.contains(&cell),
        }
    }

    fn date(&self, cell: &str) -> Option<String> {
        let written = jiff::fmt::strtime::parse(self.dates.as_ref()?, cell).ok()?;
        Some(match (written.offset(), written.hour()) {
            (Some(_), _) => written.to_timestamp().ok()?.to_string(),
            (None, Some(_)) => written.to_datetime().ok()?.to_string(),
            (None, None) => written.to_date().ok()?.to_string(),
        })
    }

    fn is_missing_number(&self, cell: &str) -> bool {
        let usual = || MISSING_NUMBER.iter().any(|missing| missing.eq_ignore_ascii_case(cell));
        self.is_missing(cell) || (self.missing.is_none() && usual())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    /// Reads a number whose decimal mark is `mark`, with or without thousands separators.
    fn parse(cell: &str, mark: char) -> Option<Number> {
        let (sign, digits) = match cell.strip_prefix(['-', '−']) {
            Some(digits) => ("-", digits),
            None => ("", cell.strip_prefix('+').unwrap_or(cell)),
        };
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
            return None;
        }
        let (whole, rest) = digits.split_at(digits.find([mark, 'e', 'E']).unwrap_or(digits.len()));
        let separators = ['.', ',', '\'', '’', ' ', '\u{a0}', '\u{202f}'];
        let groups = whole.split(separators).collect_vec();
        let grouped = (1..=3).contains(&groups[0].len())
            && groups[1..].iter().all(|group| group.len() == 3)
            && whole.matches(separators).all_equal();
        let whole = groups.concat();
        // Leading zeros, and integers too long to hold exactly, mark a code.
        let is_code = whole.len() > 1 && whole.starts_with('0');
        if is_code || !whole.bytes().all(|b| b.is_ascii_digit()) || (groups.len() > 1 && !grouped) {
            return None;
        }
        let plain = format!("{sign}{whole}{}", rest.replace(mark, "."));
        if rest.is_empty() {
            return plain.parse().ok().map(Number::Integer);
        }
        plain.parse().ok().filter(|x: &f64| x.is_finite()).map(Number::Float)
    }

    /// The number that would be printed exactly as `cell`.
    fn canonical(cell: &str) -> Option<Number> {
        Number::parse(cell, '.').filter(|number| match number {
            Number::Integer(n) => n.to_string() == cell,
            Number::Float(x) => x.to_string() == cell,
        })
    }

    fn term(self, terms: &Terms) -> Term {
        match self {
            Number::Integer(n) => terms.integer(n),
            Number::Float(x) => terms.float(x),
        }
    }
}

/// The value of a text that has no type: a number if it prints exactly so, or else the text.
/// That is how the key `7` joins with `7` wherever it stands, while `007` stays apart.
pub fn plain_value(text: &str, terms: &Terms) -> Term {
    Number::canonical(text).map_or_else(|| terms.text(text), |number| number.term(terms))
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err()
}

/// `text`, behind an apostrophe if a spreadsheet would run it as a formula.
pub fn to_cell(text: &str) -> String {
    format!("{}{text}", if is_formula(text) { "'" } else { "" })
}

/// The inverse of [`to_cell`].
pub fn from_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| is_formula(text)).unwrap_or(cell)
}

/// The value of one more cell in a column of numbers, if it is one, or in any other column.
pub(super) fn cell_among(
    cell: &str,
    numbers: bool,
    spelling: &Spelling,
    terms: &Terms,
) -> Option<Term> {
    match numbers {
        true if spelling.is_missing_number(cell) => Some(Term::MISSING),
        true => Number::parse(cell, spelling.decimal.unwrap_or('.')).map(|n| n.term(terms)),
        false if spelling.is_missing(cell) => Some(Term::MISSING),
        false => Some(plain_value(cell, terms)),
    }
}

/// A column being read. Each distinct cell is kept, and later parsed, once.
pub(super) struct Column<'a> {
    name: &'a str,
    codes: FxHashMap<Box<str>, u32>,
    /// By code: the trimmed cell and the first line that has it.
    distinct: Vec<(Box<str>, usize)>,
    rows: Vec<u32>,
}

/// The decimal marks under which every cell of a column is a number or missing.
enum Reading {
    Text,
    /// Both marks give the same numbers.
    Either,
    Only(char),
    /// The marks disagree on the cell with this code, as they do on `1.234`.
    Ambiguous(usize),
}

impl<'a> Column<'a> {
    pub fn new(name: &'a str) -> Self {
        Column { name, codes: FxHashMap::default(), distinct: Vec::new(), rows: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, cell: &str, line: usize) {
        let code = self.codes.get(cell).copied().unwrap_or_else(|| {
            let code = self.distinct.len() as u32;
            self.distinct.push((cell.trim().into(), line));
            self.codes.insert(cell.into(), code);
            code
        });
        self.rows.push(code);
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.distinct.iter().map(|(cell, _)| &**cell)
    }

    fn reading(&self, spelling: &Spelling) -> Reading {
        let fits = |mark| {
            let mut given =
                self.cells().filter(|cell| !spelling.is_missing_number(cell)).peekable();
            spelling.decimal.is_none_or(|decimal| decimal == mark)
                && given.peek().is_some()
                && given.all(|cell| Number::parse(cell, mark).is_some())
        };
        let differs = |cell| Number::parse(cell, '.') != Number::parse(cell, ',');
        match (fits('.'), fits(',')) {
            (false, false) => Reading::Text,
            (true, false) => Reading::Only('.'),
            (false, true) => Reading::Only(','),
            (true, true) => {
                self.cells().position(differs).map_or(Reading::Either, Reading::Ambiguous)
            }
        }
    }

    /// The column's values: numbers with the decimal mark `mark`, or with none, texts.
    fn values(&self, mark: Option<char>, spelling: &Spelling, terms: &Terms) -> Vec<Term> {
        let value = |cell| match mark {
            _ if spelling.is_missing(cell) => Term::MISSING,
            Some(mark) => Number::parse(cell, mark).map_or(Term::MISSING, |n| n.term(terms)),
            None => plain_value(spelling.date(cell).as_deref().unwrap_or(cell), terms),
        };
        let by_code = self.cells().map(value).collect_vec();
        self.rows.iter().map(|&code| by_code[code as usize]).collect()
    }

    /// In a column of categories, the codes of two cells that differ only in letter case, in
    /// Unicode form, or by a full stop at the end.
    fn twins(&self) -> Option<[usize; 2]> {
        let mut seen = FxHashMap::default();
        self.cells().take(MAX_CATEGORIES).enumerate().find_map(|(code, cell)| {
            let folded = cell.trim_end_matches('.').nfkc().flat_map(char::to_lowercase);
            let (first, other) = *seen.entry(String::from_iter(folded)).or_insert((code, cell));
            (other != cell && !cell.is_empty() && !other.is_empty()).then_some([first, code])
        })
    }

    /// In a text column that looks meant to hold amounts, the code of a cell that is no number.
    fn stray(&self, spelling: &Spelling) -> Option<usize> {
        let is_number = |cell| ['.', ','].iter().any(|&mark| Number::parse(cell, mark).is_some());
        let is_amount = |cell: &'_ str| {
            let bare = cell.replace(['$', '€', '£', '¥', '%', '(', ')'], "");
            ['.', ',']
                .iter()
                .any(|&mark| Number::parse(bare.trim().trim_end_matches('-'), mark).is_some())
        };
        let is_code = |cell: &str| cell.bytes().all(|b| b.is_ascii_digit());
        let amounts = self.cells().filter(|cell| is_amount(cell)).count();
        let is_stray =
            |cell| !(is_number(cell) || is_code(cell) || spelling.is_missing_number(cell));
        self.cells().position(is_stray).filter(|_| amounts * 2 > self.distinct.len())
    }
}

/// The values of the columns of one file, and notes on any that were hard to read.
pub(super) fn type_columns(
    path: &Path,
    delimiter: u8,
    columns: Vec<Column>,
    spelling: &Spelling,
    terms: &Terms,
) -> Result<(Vec<Vec<Term>>, Vec<String>)> {
    if let Some(mark) = spelling.decimal.filter(|mark| !['.', ','].contains(mark)) {
        return Err(Error::input(format!("`decimal` is `{mark}`, but must be `.` or `,`")));
    }
    let readings = columns.iter().map(|column| column.reading(spelling)).collect_vec();
    let shown = |mark| readings.iter().any(|r| matches!(r, Reading::Only(only) if *only == mark));
    let (mut values, mut notes) = (Vec::new(), Vec::new());
    for (column, reading) in columns.iter().zip(&readings) {
        let about = |code: usize| {
            let (cell, line) = &column.distinct[code];
            (format!("`{cell}` in the column `{}`", column.name), Place::line(path, *line))
        };
        let mark = match *reading {
            Reading::Text => {
                if let Some([first, second]) = column.twins() {
                    let (first, (second, place)) = (&column.distinct[first].0, about(second));
                    notes.push(format!(
                        "{place}: {second} looks like `{first}`, but is another value"
                    ));
                }
                if let Some((cell, place)) = column.stray(spelling).map(about) {
                    notes.push(format!("{place}: {cell} is no number, so the column is text"));
                }
                None
            }
            Reading::Either => Some('.'),
            Reading::Only(mark) => Some(mark),
            Reading::Ambiguous(_) if shown('.') != shown(',') => {
                Some(if shown('.') { '.' } else { ',' })
            }
            // Otherwise the delimiter shows the locale: semicolons go with decimal commas.
            Reading::Ambiguous(code) => match (delimiter, column.distinct[code].0.contains(',')) {
                (b';', true) => Some(','),
                (b',', _) | (b'\t' | b'|', false) => Some('.'),
                _ => {
                    let (cell, place) = about(code);
                    return Err(Error::input(format!("{cell} may be a decimal or thousands"))
                        .at(place)
                        .help("set `decimal` to \".\" or \",\" under [csv] in the project file"));
                }
            },
        };
        values.push(column.values(mark, spelling, terms));
    }
    Ok((values, notes))
}
