//! The classifier's answers as they are written, before their keys are looked up.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::datalog::Terms;
use crate::error::{Error, Place, Result};
use crate::files;
use crate::owl::{self, Prefixes};
use crate::source::{Change, Csv, Row, Spelling, fold_name};

const YES: [&str; 8] = ["1", "+1", "true", "t", "yes", "y", "pos", "positive"];
const NO: [&str; 8] = ["0", "-1", "false", "f", "no", "n", "neg", "negative"];

/// Where the labels are.
#[derive(Clone, Debug)]
pub enum LabelFiles {
    /// A table with a header: the key columns, then the label.
    Table {
        path: PathBuf,
        /// One for each individual of a tuple, such as `loan:{loan_id}`.
        templates: Vec<String>,
        /// The label that means yes, if it is none of the usual ones.
        positive: Option<String>,
        spelling: Spelling,
    },
    /// One tuple of IRIs a line.
    Lists { positive: PathBuf, negative: PathBuf },
}

impl LabelFiles {
    /// The files of the positive and of the negative examples.
    pub fn paths(&self) -> [&PathBuf; 2] {
        match self {
            LabelFiles::Table { path, .. } => [path, path],
            LabelFiles::Lists { positive, negative } => [positive, negative],
        }
    }
}

#[derive(Clone, Debug)]
pub struct LabelSheet {
    pub(super) files: LabelFiles,
    /// Of the table, if there is one.
    header: Vec<String>,
    /// The label's column. The others are the keys.
    label: usize,
    pub(super) templates: Vec<Template>,
    pub(super) entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub keys: Vec<String>,
    pub label: bool,
    pub place: Place,
}

/// An IRI with columns in it: texts and, between them, positions among the key columns.
#[derive(Clone, Debug)]
pub(super) struct Template {
    pub texts: Vec<String>,
    pub columns: Vec<usize>,
}

impl Template {
    fn new(text: &str, csv: &Csv) -> Result<Template> {
        static COLUMN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{([^{}]*)\}").expect("the pattern is valid"));
        let text = unbracketed(text);
        let columns = COLUMN.captures_iter(text).map(|column| csv.column(&column[1]));
        let columns: Vec<usize> = columns.collect::<Result<_>>()?;
        if columns.is_empty() {
            return Err(Error::input(format!("the template `{text}` must name key columns"))
                .help(format!("put one in braces, such as `{{{}}}`", csv.header()[0])));
        }
        Ok(Template { texts: COLUMN.split(text).map(str::to_owned).collect(), columns })
    }
}

fn unbracketed(name: &str) -> &str {
    name.strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name)
}

/// The IRI that a key stands for, unless it is only a local name.
pub(super) fn expand(key: &str, prefixes: &Prefixes) -> String {
    let name = unbracketed(key);
    let prefixed = name.split_once(':').filter(|(_, local)| !local.starts_with("//"));
    let expanded = prefixed.and_then(|(prefix, local)| {
        Some(format!("{}{local}", owl::iri::namespace(prefixes, prefix)?))
    });
    expanded.unwrap_or_else(|| name.to_owned())
}

impl LabelSheet {
    pub fn read(files: &LabelFiles, terms: &Terms) -> Result<LabelSheet> {
        let (header, label, templates, entries) = Default::default();
        let mut sheet = LabelSheet { files: files.clone(), header, label, templates, entries };
        match files {
            LabelFiles::Table { path, templates, spelling, .. } => {
                sheet.read_table(path, templates, spelling, terms)?;
            }
            LabelFiles::Lists { positive, negative } => {
                sheet.read_list(positive, true)?;
                sheet.read_list(negative, false)?;
            }
        }
        Ok(sheet)
    }

    fn positive_label(&self) -> Option<&str> {
        match &self.files {
            LabelFiles::Table { positive, .. } => positive.as_deref(),
            LabelFiles::Lists { .. } => None,
        }
    }

    fn read_table(
        &mut self,
        path: &Path,
        templates: &[String],
        spelling: &Spelling,
        terms: &Terms,
    ) -> Result<()> {
        let (csv, file) = (Csv::read(path)?, Place::file(path));
        self.header = csv.header().to_vec();
        let [_, .., last] = &self.header[..] else {
            return Err(Error::io(
                path,
                "the labels need a header, key columns, and then the label",
            ));
        };
        if self.positive_label().is_none() && ["0", "1", "-1", "+1"].contains(&last.as_str()) {
            return Err(Error::input("the first row is an example, not a header")
                .at(Place::line(path, 1))
                .help("add a header, such as `id,label`"));
        }
        self.templates = templates.iter().map(|text| Template::new(text, &csv)).try_collect()?;
        let is_key = |column: &usize| self.templates.iter().any(|one| one.columns.contains(column));
        self.label = (0..self.header.len()).rfind(|column| !is_key(column)).ok_or_else(|| {
            Error::io(path, "the templates use every column, so none is left for the label")
        })?;
        let keys = self.templates.iter_mut().flat_map(|template| &mut template.columns);
        keys.for_each(|column| *column -= usize::from(*column > self.label));
        let columns = csv.columns(&(0..self.header.len()).collect_vec(), spelling, terms)?;
        for (row, &line) in columns.lines.iter().enumerate() {
            let cells = columns.values.iter().map(|column| terms.show(column[row]).into_owned());
            let place = Place { line: Some(line as usize), ..file.clone() };
            self.entries.push(self.entry(cells.collect(), place)?);
        }
        Ok(())
    }

    /// From a whole row.
    fn entry(&self, mut keys: Vec<String>, place: Place) -> Result<Entry> {
        let column = self.header.get(self.label).map_or("label", String::as_str);
        let cell = keys.remove(if self.header.is_empty() { keys.len() - 1 } else { self.label });
        let label = read_label(&cell, column, self.positive_label());
        Ok(Entry { keys, label: label.map_err(|error| error.at(place.clone()))?, place })
    }

    fn read_list(&mut self, path: &Path, label: bool) -> Result<()> {
        let (text, file) = (files::read_text(path)?, Place::file(path));
        for (line, text) in (1..).zip(text.lines().map(str::trim)) {
            if !text.is_empty() && !text.starts_with('#') {
                let keys = text.split_whitespace().map(str::to_owned).collect();
                self.entries.push(Entry {
                    keys,
                    label,
                    place: Place { line: Some(line), ..file.clone() },
                });
            }
        }
        Ok(())
    }

    /// Whether a change is to the labels: `positive(KEYS)`, `negative(KEYS)` or `labels(KEYS, LABEL)`.
    pub fn takes(change: &Change) -> bool {
        change.row().is_some_and(|row| ["positive", "negative", "labels"].contains(&&*row.table))
    }

    /// The labels after the changes that it [takes](LabelSheet::takes).
    pub fn edited(&self, changes: &[Change], prefixes: &Prefixes) -> Result<LabelSheet> {
        let changes = changes.iter().filter(|change| Self::takes(change));
        // Without templates, one individual can be written in full or by its local name.
        let full = |entry: &Entry| entry.keys.iter().map(|key| expand(key, prefixes)).collect_vec();
        let short = |entry: &Entry| match self.templates.is_empty() {
            true => full(entry).iter().map(|key| owl::local_name(key).to_owned()).collect(),
            false => entry.keys.clone(),
        };
        let mut entries = self.entries.iter().cloned().map(Some).collect_vec();
        let mut namesakes = FxHashMap::<_, Vec<usize>>::default();
        for (position, entry) in self.entries.iter().enumerate() {
            namesakes.entry(short(entry)).or_default().push(position);
        }
        for (change, row) in changes.filter_map(|change| Some((change, change.row()?))) {
            let given = self.entry_of(change, row)?;
            let namesakes = namesakes.entry(short(&given)).or_default();
            if change.is_added {
                namesakes.push(entries.len());
                entries.push(Some(given));
                continue;
            }
            let is_meant = |entry: &Entry| {
                let mut keys = full(entry).into_iter().zip(full(&given));
                entry.label == given.label
                    && keys.all(|(a, b)| {
                        a == b || owl::local_name(&a) == b || a == owl::local_name(&b)
                    })
            };
            let removed =
                namesakes.iter().filter_map(|&at| entries[at].take_if(|old| is_meant(old)));
            let names = removed.map(|entry| full(&entry)).collect_vec();
            if names.is_empty() {
                return Err(change.refusal("there is no such label to remove"));
            }
            if !names.iter().filter(|name| **name != short(&given)).all_equal() {
                return Err(change.refusal("several examples have this name").help("give its IRI"));
            }
        }
        let (files, header, templates) =
            (self.files.clone(), self.header.clone(), self.templates.clone());
        let entries = entries.into_iter().flatten().collect();
        Ok(LabelSheet { files, header, label: self.label, templates, entries })
    }

    fn entry_of(&self, change: &Change, Row { table, columns, cells }: &Row) -> Result<Entry> {
        let has_label = table == "labels";
        let given = (0..).zip(&self.header).filter(|(at, _)| has_label || *at != self.label);
        let header = &given.map(|(_, name)| name.clone()).collect_vec()[..];
        let mut cells = cells.iter().map(|cell| cell.trim().to_owned()).collect_vec();
        if !columns.is_empty() {
            let cell = |name: &String| {
                let position =
                    columns.iter().position(|column| fold_name(column) == fold_name(name));
                Some(cells[position?].clone())
            };
            let named = header.iter().map(cell).collect::<Option<Vec<_>>>();
            cells = named.filter(|named| named.len() == columns.len()).unwrap_or_default();
        }
        if cells.len() <= usize::from(has_label)
            || (!header.is_empty() && cells.len() != header.len())
        {
            return Err(change.refusal(match header {
                [] => "expected `positive(KEY, ...)` or `negative(KEY, ...)`".to_owned(),
                _ => format!("expected `{table}({})`", header.join(", ")),
            }));
        }
        match has_label {
            true => self.entry(cells, change.place.clone()),
            false => {
                Ok(Entry { keys: cells, label: table == "positive", place: change.place.clone() })
            }
        }
    }
}

fn read_label(cell: &str, column: &str, positive: Option<&str>) -> Result<bool> {
    let among = |words: [&str; 8]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    match positive {
        _ if cell.is_empty() => {
            Err(Error::input(format!("the label in the column `{column}` is missing")))
        }
        Some(positive) => Ok(cell.to_lowercase() == positive.trim().to_lowercase()
            || positive.parse().is_ok_and(|number: f64| cell.parse() == Ok(number))),
        None if among(YES) || among(NO) => Ok(among(YES)),
        None => Err(Error::input(format!(
            "the label `{cell}` is neither yes nor no, in the column `{column}`"
        ))
        .help(
            "end each row with 1 or 0, or name the label that means yes with `--positive-label`",
        )),
    }
}
