//! What is known of each domain, and the file of `domain<TAB>entailment` lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use crate::error::{Error, Place, Result};
use crate::files;
use crate::source::{from_cell, to_cell};

/// The most domains in one study. Several tables hold a cell for each pair.
const MAX_DOMAINS: usize = 1_000;

/// The domains, and their closures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Knowledge {
    /// The names of the keys that identify a domain, if it has any.
    pub keys: Vec<String>,
    pub domains: Vec<Domain>,
    /// The most readable first: of several names for the same evidence, the earliest is shown.
    pub entailments: Vec<Entailment>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Domain {
    pub name: String,
    /// Its value for each of [`Knowledge::keys`].
    pub keys: Vec<String>,
    /// How many samples it has.
    pub size: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entailment {
    /// As logic: `locatedIn(des, California)`.
    pub text: String,
    /// As a clause: "des is located in California".
    pub phrase: String,
    pub origin: Option<Origin>,
    /// The positions in [`Knowledge::domains`] of those that have it.
    pub domains: Vec<usize>,
    /// Those of them that have it only through external knowledge.
    pub imported_in: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Asserted,
    Inferred,
    /// It holds only with external knowledge.
    Imported,
}

impl Knowledge {
    /// Reads `domain<TAB>entailment` lines. Their order does not matter, nor do repeats.
    pub fn read(path: &Path) -> Result<Knowledge> {
        let text = files::read_text(path)?;
        let mut holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut names = BTreeSet::new();
        let cells_of = |line: &str| {
            let cells = line.trim_end().split('\t').map(unquote);
            cells.map(|cell| from_cell(&cell).to_owned()).collect_vec()
        };
        // Whatever has no tab, above a header, is a title.
        let first = files::lines(&text).map(cells_of).find_position(|cells| cells.len() > 1);
        let title =
            first.filter(|(_, cells)| is_header(&cells[0], &cells[1])).map_or(0, |(at, _)| at);
        for (line, content) in (1..).zip(files::lines(&text)).skip(title) {
            let cells = cells_of(content);
            match &cells[..] {
                [blank] if blank.is_empty() || blank.starts_with('#') => {}
                [domain, entailment] if is_header(domain, entailment) => {}
                [domain, entailment] if !domain.is_empty() && !entailment.is_empty() => {
                    names.insert(domain.clone());
                    let by_length = (entailment.len(), entailment.clone());
                    holders.entry(by_length).or_default().push(domain.clone());
                }
                _ => {
                    let found = match cells.len() {
                        1 => "no tab between two cells".into(),
                        2 => "an empty cell".into(),
                        count => format!("{count} cells"),
                    };
                    return Err(Error::input(format!("the line has {found}"))
                        .at(Place::line(path, line))
                        .help("write a domain, a tab, and one of its entailments"));
                }
            }
        }
        if names.is_empty() {
            return Err(Error::io(path, "the file holds no entailments"));
        }
        let names = names.into_iter().collect_vec();
        let entailments = holders.into_iter().map(|((_, text), holders)| {
            let domains = holders.iter().filter_map(|name| names.binary_search(name).ok());
            let domains = domains.sorted().dedup().collect();
            Entailment {
                phrase: text.clone(),
                text,
                origin: None,
                domains,
                imported_in: Vec::new(),
            }
        });
        let entailments = entailments.collect();
        let domains = names.into_iter().map(|name| Domain { name, ..Domain::default() }).collect();
        let knowledge = Knowledge { keys: Vec::new(), domains, entailments };
        knowledge.validate().map_err(|error| error.at(Place::file(path)))?;
        Ok(knowledge)
    }

    /// The lines that [`Knowledge::read`] takes. A tab or a line break in a name becomes a space.
    pub fn to_tsv(&self) -> String {
        let cell = |text: &str| match to_cell(text.replace(['\t', '\r', '\n'], " ").trim()) {
            text if unquote(&text) == text.trim() => text,
            text => format!("\"{}\"", text.replace('"', "\"\"")),
        };
        let lines = self.entailments.iter().flat_map(|entailment| {
            entailment.domains.iter().map(move |&domain| (domain, &entailment.text))
        });
        let line = |(domain, text): (usize, &String)| {
            format!("{}\t{}\n", cell(&self.domains[domain].name), cell(text))
        };
        lines.sorted().map(line).collect()
    }

    /// The position of the domain `name`.
    pub fn position(&self, name: &str) -> Result<usize> {
        let names = || self.domains.iter().map(|domain| &domain.name);
        names().position(|known| known == name).ok_or_else(|| {
            Error::input(format!("no domain named `{name}` has entailments"))
                .help(format!("the domains include `{}`", names().take(3).join("`, `")))
                .suggest(name, names())
        })
    }

    pub(super) fn validate(&self) -> Result<()> {
        let count = self.domains.len();
        let outside = |entailment: &&Entailment| entailment.domains.iter().any(|&d| d >= count);
        let fault = if count > MAX_DOMAINS {
            format!("there are {count} domains; the limit is {MAX_DOMAINS}")
        } else if let Some(name) = self.domains.iter().map(|d| &d.name).duplicates().next() {
            format!("two domains are named `{name}`")
        } else if let Some(domain) = self.domains.iter().find(|d| d.keys.len() != self.keys.len()) {
            format!("the domain `{}` does not have one value for each key", domain.name)
        } else if let Some(entailment) = self.entailments.iter().find(outside) {
            format!("`{}` is given to a domain that does not exist", entailment.text)
        } else {
            return Ok(());
        };
        Err(Error::input(fault))
    }
}

fn is_header(first: &str, second: &str) -> bool {
    first.eq_ignore_ascii_case("domain") && second.eq_ignore_ascii_case("entailment")
}

/// Trims a cell, and undoes a spreadsheet's quoting. Any other quote is part of the text.
fn unquote(cell: &str) -> String {
    let cell = cell.trim();
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.replace("\"\"", "").contains('"') => {
            inner.trim().replace("\"\"", "\"")
        }
        _ => cell.to_owned(),
    }
}
