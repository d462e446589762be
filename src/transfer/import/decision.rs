//! What an import gave, and the account of how each individual was matched.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use crate::datalog::{Facts, Term};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    /// For each matched individual, its `has_type`, `has_link` and `has_value` facts. In them,
    /// every matched entity goes by the name of its individual.
    pub facts: BTreeMap<Term, Facts>,
    /// In the order of the individuals' IRIs.
    pub decisions: Vec<Decision>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decision {
    pub individual: String,
    pub outcome: Outcome,
    /// The entity that was matched.
    pub entity: Option<String>,
    /// Whether the project names the entity, or says that there is none.
    pub pinned: bool,
    /// Best first. Those below the match or the tie were not checked.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Matched,
    /// The best candidates that pass cannot be told apart, so none is taken.
    Tied,
    /// There is no candidate, or all are rejected.
    Unmatched,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    pub entity: String,
    /// The entity's name that is closest to the individual's.
    pub name: Option<String>,
    /// The similarity of the names, from 0 to 1, plus a bonus for being of the matched class.
    pub score: f64,
    pub rejection: Option<Rejection>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rejection {
    pub reason: String,
    /// Facts from the candidate that bring the fault about, none of which can be spared.
    pub facts: Vec<String>,
    /// In a study's summary: the axioms and facts that lead to the fault, and the steps between.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proof: Vec<String>,
}

impl Rejection {
    pub(super) fn because(reason: impl Into<String>) -> Self {
        Rejection { reason: reason.into(), facts: Vec::new(), proof: Vec::new() }
    }
}

impl Imported {
    /// The counts, such as "14 matched, 1 tied".
    pub fn summary(&self) -> String {
        let count = |outcome| self.decisions.iter().filter(|d| d.outcome == outcome).count();
        let candidates = self.decisions.iter().flat_map(|decision| &decision.candidates);
        let rejected = candidates.filter(|c| c.rejection.is_some()).count();
        let others = [
            (count(Outcome::Tied), "tied"),
            (count(Outcome::Unmatched), "unmatched"),
            (rejected, if rejected == 1 { "candidate rejected" } else { "candidates rejected" }),
        ];
        let others = others.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!(", {n} {what}"));
        format!("{} matched{}", count(Outcome::Matched), others.format(""))
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}> ", self.individual)?;
        let open = self.candidates.iter().filter(|candidate| candidate.rejection.is_none());
        match (&self.entity, self.outcome) {
            (Some(entity), _) => write!(f, "is <{entity}>")?,
            (None, Outcome::Tied) => {
                let rivals = open.take(2).map(|candidate| &candidate.entity).format("> or <");
                write!(f, "could be <{rivals}>: pin one")?;
            }
            (None, _) => f.write_str("has no match")?,
        }
        f.write_str(if self.pinned { " (pinned)" } else { "" })?;
        for Candidate { entity, rejection, .. } in &self.candidates {
            let Some(Rejection { reason, facts, proof }) = rejection else { continue };
            write!(f, "; <{entity}> is rejected: {reason}")?;
            if !facts.is_empty() {
                write!(f, ", given {}", facts.join(" and "))?;
            }
            if !proof.is_empty() {
                write!(f, " [{}]", proof.join("; "))?;
            }
        }
        Ok(())
    }
}
