//! The classifier's answers: which tuples of individuals it said yes to, and which no.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::datalog::{Term, Terms, Value};
use crate::error::{Error, Place, Result};
use crate::files;
use crate::owl::{self, Prefixes};
use crate::source::{Csv, Spelling};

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

/// Labelled tuples in order of name, the positive ones first.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub tuples: Vec<Vec<Term>>,
    pub positives: usize,
    /// The keys that name no individual, and where each is written.
    pub unmatched: Vec<(String, Place)>,
}

/// The individuals that a key may name, by IRI and by local name, without percent-encoding.
pub struct Directory<'a> {
    terms: &'a Terms,
    prefixes: &'a Prefixes,
    by_iri: FxHashMap<Cow<'a, str>, Vec<Term>>,
    by_local_name: std::cell::OnceCell<FxHashMap<Cow<'a, str>, Vec<Term>>>,
}

fn decoded(text: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy()
}

impl<'a> Directory<'a> {
    pub fn new(individuals: FxHashSet<Term>, prefixes: &'a Prefixes, terms: &'a Terms) -> Self {
        let mut by_iri: FxHashMap<_, Vec<Term>> = FxHashMap::default();
        for individual in individuals {
            if let Value::Iri(iri) = terms.value(individual) {
                by_iri.entry(decoded(iri)).or_default().push(individual);
            }
        }
        Directory { terms, prefixes, by_iri, by_local_name: Default::default() }
    }

    fn expand(&self, name: &str) -> String {
        let name = name.strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name);
        let prefixed = name.split_once(':').filter(|(_, local)| !local.starts_with("//"));
        let expanded = prefixed.and_then(|(prefix, local)| {
            Some(format!("{}{local}", owl::iri::namespace(self.prefixes, prefix)?))
        });
        expanded.unwrap_or_else(|| name.to_owned())
    }

    /// The individual with this IRI, prefixed name or local name.
    pub fn find(&self, key: &str) -> Result<Option<Term>> {
        let by_local_name = || {
            let mut index: FxHashMap<_, Vec<Term>> = FxHashMap::default();
            for &individual in self.by_iri.values().flatten() {
                if let Value::Iri(iri) = self.terms.value(individual) {
                    index.entry(decoded(owl::local_name(iri))).or_default().push(individual);
                }
            }
            index
        };
        let found = self.by_iri.get(&*decoded(&self.expand(key)));
        self.only(key, found.or_else(|| self.by_local_name.get_or_init(by_local_name).get(key)))
    }

    fn only(&self, key: &str, found: Option<&Vec<Term>>) -> Result<Option<Term>> {
        let found = found.map_or(&[][..], Vec::as_slice);
        found.iter().copied().at_most_one().map_err(|rivals| {
            let rivals = rivals.map(|rival| self.terms.show(rival)).sorted().collect_vec();
            let namespace = rivals[0].strip_suffix(owl::local_name(&rivals[0])).unwrap_or_default();
            Error::input(format!(
                "the key `{key}` is ambiguous: it could be <{}>",
                rivals.join("> or <")
            ))
            .help(format!(
                "say which with a template, such as `--template '{namespace}{{COLUMN}}'`"
            ))
        })
    }
}

/// An IRI with columns in it: texts and, between them, positions among the key columns.
struct Template {
    texts: Vec<String>,
    columns: Vec<usize>,
}

impl Template {
    fn new(text: &str, csv: &Csv, directory: &Directory) -> Result<Template> {
        static COLUMN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{([^{}]*)\}").expect("the pattern is valid"));
        let text = directory.expand(text);
        let columns = COLUMN.captures_iter(&text).map(|column| csv.column(&column[1]));
        let columns: Vec<usize> = columns.collect::<Result<_>>()?;
        if columns.is_empty() {
            return Err(Error::input(format!("the template `{text}` names no column"))
                .help(format!("put one in braces, such as `{{{}}}`", csv.header()[0])));
        }
        Ok(Template {
            texts: COLUMN.split(&text).map(|text| decoded(text).into()).collect(),
            columns,
        })
    }
}

#[derive(Default)]
struct Reader {
    /// Each tuple's label, and the line that gave it.
    seen: FxHashMap<Vec<Term>, (bool, usize)>,
    unmatched: Vec<(String, Place)>,
}

impl Labels {
    pub fn read(files: &LabelFiles, directory: &Directory) -> Result<Labels> {
        let mut reader = Reader::default();
        let [yes_file, no_file] = match files {
            LabelFiles::Table { path, templates, positive, spelling } => {
                reader.table(path, templates, positive.as_deref(), spelling, directory)?;
                [path, path]
            }
            LabelFiles::Lists { positive, negative } => {
                reader.list(positive, true, directory)?;
                reader.list(negative, false, directory)?;
                [positive, negative]
            }
        };
        let Reader { seen, unmatched } = reader;
        let positives = seen.values().filter(|(label, _)| *label).count();
        for (count, kind, file) in
            [(positives, "positive", yes_file), (seen.len() - positives, "negative", no_file)]
        {
            match (count, unmatched.first()) {
                (1.., _) => {}
                (0, None) => return Err(Error::io(file, format!("there is no {kind} example"))),
                (0, Some((key, place))) => {
                    let message = format!("no {kind} example is left: `{key}` names no individual");
                    return Err(Error::input(message).at(place.clone()).help(
                        "a key is an individual's IRI or local name, unless a template builds the IRI",
                    ));
                }
            }
        }
        let ordered = seen.into_iter().sorted_unstable_by(|(a, (yes_a, _)), (b, (yes_b, _))| {
            yes_b.cmp(yes_a).then_with(|| directory.terms.compare_rows(a, b))
        });
        Ok(Labels { tuples: ordered.map(|(tuple, _)| tuple).collect(), positives, unmatched })
    }

    pub fn arity(&self) -> usize {
        self.tuples.first().map_or(1, Vec::len)
    }
}

impl Reader {
    fn table(
        &mut self,
        path: &Path,
        templates: &[String],
        positive: Option<&str>,
        spelling: &Spelling,
        directory: &Directory,
    ) -> Result<()> {
        let (csv, terms) = (Csv::read(path)?, directory.terms);
        let width = csv.header().len();
        if width < 2 {
            return Err(Error::io(
                path,
                "the labels need a header, key columns, and then the label",
            ));
        }
        if positive.is_none() && ["0", "1", "-1", "+1"].contains(&csv.header()[width - 1].as_str())
        {
            return Err(Error::input("the first row is an example, not a header")
                .at(Place::line(path, 1))
                .help("add a header, such as `id,label`"));
        }
        let templates = templates.iter().map(|text| Template::new(text, &csv, directory));
        let templates: Vec<Template> = templates.collect::<Result<_>>()?;
        let is_key = |column: &usize| templates.iter().any(|one| one.columns.contains(column));
        let last = (0..width).rfind(|column| !is_key(column)).unwrap_or(width - 1);
        let columns = csv.columns(&(0..width).collect_vec(), spelling, terms)?;
        for (row, &line) in columns.lines.iter().enumerate() {
            let cell = |column: usize| terms.show(columns.values[column][row]);
            let at_line = |error: Error| error.at(Place::line(path, line as usize));
            let label = read_label(&cell(last), &csv.header()[last], positive).map_err(at_line)?;
            let templated = templates.iter().map(|Template { texts, columns }| {
                let cells = columns.iter().map(|&column| cell(column));
                let iri: String = texts.iter().map(Cow::from).interleave(cells).collect();
                directory.only(&iri, directory.by_iri.get(iri.as_str()))
            });
            let plain = (0..width - 1).filter(|_| templates.is_empty());
            let tuple = templated.chain(plain.map(|column| directory.find(&cell(column))));
            let key = || (0..width).filter(|&column| column != last).map(cell).join(", ");
            self.add(tuple.collect(), label, key, path, line as usize)?;
        }
        Ok(())
    }

    fn list(&mut self, path: &Path, label: bool, directory: &Directory) -> Result<()> {
        let text = files::read_text(path)?;
        for (line, text) in (1..).zip(text.lines().map(str::trim)) {
            if !text.is_empty() && !text.starts_with('#') {
                let tuple = text.split_whitespace().map(|key| directory.find(key)).collect();
                self.add(tuple, label, || text.to_owned(), path, line)?;
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        tuple: Result<Option<Vec<Term>>>,
        label: bool,
        key: impl Fn() -> String,
        path: &Path,
        line: usize,
    ) -> Result<()> {
        let place = || Place::line(path, line);
        let Some(tuple) = tuple.map_err(|error| error.at(place()))? else {
            self.unmatched.push((key(), place()));
            return Ok(());
        };
        if let Some(other) = self.seen.keys().next().filter(|other| other.len() != tuple.len()) {
            let (here, before) = (tuple.len(), other.len());
            let message =
                format!("this example has {here} individuals, but earlier ones have {before}");
            return Err(Error::input(message).at(place()));
        }
        match self.seen.entry(tuple) {
            Entry::Occupied(earlier) if earlier.get().0 != label => {
                let (kind, line) = (if label { "negative" } else { "positive" }, earlier.get().1);
                let message = format!("`{}` was already labelled {kind}, on line {line}", key());
                Err(Error::input(message).at(place()))
            }
            entry => {
                entry.or_insert((label, line));
                Ok(())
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
