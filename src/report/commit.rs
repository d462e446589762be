//! One commit of `watch`, whatever is watched.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::transfer::words::paragraph;
use crate::datalog::{Term, Terms};
use crate::owl::Prefixes;
use crate::owl::iri::abbreviate;
use crate::reason::PairChanges;

/// Commit 0 is the start. A refused commit has an `error`, and no changes.
#[derive(Serialize)]
pub struct CommitReport<T> {
    pub commit: usize,
    /// The time to bring the answer up to date.
    pub ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub changes: T,
}

impl<T: Display> Display for CommitReport<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(error) = &self.error {
            writeln!(f, "Commit {} is refused", self.commit)?;
            return paragraph(f, error);
        }
        writeln!(f, "Commit {} ({:.0} ms)", self.commit, self.ms)?;
        self.changes.fmt(f)
    }
}

/// The pairs of a class and a superclass, or of an individual and a class, that came and went.
#[derive(Default, Serialize)]
pub struct PairReport<'a> {
    added: Vec<[std::borrow::Cow<'a, str>; 2]>,
    removed: Vec<[std::borrow::Cow<'a, str>; 2]>,
    #[serde(skip)]
    prefixes: Prefixes,
}

impl<'a> PairReport<'a> {
    pub fn new(pairs: &PairChanges, terms: &'a Terms, prefixes: &Prefixes) -> Self {
        let names = |pairs: &[[Term; 2]]| {
            pairs.iter().map(|pair| pair.map(|name| terms.show(name))).collect()
        };
        PairReport {
            added: names(&pairs.added),
            removed: names(&pairs.removed),
            prefixes: prefixes.clone(),
        }
    }
}

impl Display for PairReport<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (sign, pairs) in [('-', &self.removed), ('+', &self.added)] {
            for pair in pairs {
                let [below, above] = pair.each_ref().map(|name| abbreviate(&self.prefixes, name));
                writeln!(f, "  {sign} {below} is a {above}")?;
            }
        }
        Ok(())
    }
}
