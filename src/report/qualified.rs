//! A result, with the account of what was left out of the ontology behind it.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::transfer::words::bullet;
use crate::owl::LeftOut;

#[derive(Serialize)]
pub struct Qualified<T> {
    #[serde(flatten)]
    result: T,
    complete: bool,
    left_out: LeftOut,
}

impl<T> Qualified<T> {
    pub fn new(result: T, left_out: LeftOut) -> Self {
        Qualified { result, complete: left_out.is_empty(), left_out }
    }

    /// Marks it incomplete if a query `may_miss_answers`, even with nothing left out.
    pub fn unless(self, may_miss_answers: bool) -> Self {
        Qualified { complete: self.complete && !may_miss_answers, ..self }
    }
}

impl<T: Display> Display for Qualified<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.result.fmt(f)?;
        caveat(self.complete, &self.left_out).map_or(Ok(()), |caveat| bullet(f, caveat))
    }
}

/// Why some answers may be missing, if they may.
pub fn caveat(complete: bool, left_out: &LeftOut) -> Option<String> {
    let beyond_trees =
        "Answers may be missing: the query is no tree, and the ontology has chains or equality.";
    (!complete)
        .then(|| if left_out.is_empty() { beyond_trees.into() } else { left_out.to_string() })
}
