//! What differs between two sets of rules.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::count;
use crate::classifier::Explanation;
use crate::lab::diff::{Diff, Explanations, RelationDiff};
use crate::transfer::evidence::Difference;

#[derive(Serialize)]
pub struct DiffReport {
    /// Whether any fact, any evidence or the query differs.
    differs: bool,
    relations: Vec<RelationDiff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Difference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Sides<Query>>,
    seconds: Sides<f64>,
    /// How many facts of each sort the text names. The JSON has them all.
    #[serde(skip)]
    shown: usize,
}

#[derive(Serialize)]
struct Sides<T> {
    before: T,
    after: T,
}

impl<T> From<[T; 2]> for Sides<T> {
    fn from([before, after]: [T; 2]) -> Self {
        Sides { before, after }
    }
}

#[derive(PartialEq, Serialize)]
struct Query {
    query: String,
    score: f64,
}

impl DiffReport {
    pub fn new(Diff { relations, seconds, explanations, .. }: Diff, shown: usize) -> Self {
        let (mut evidence, mut explanation) = (None, None::<Sides<Query>>);
        match explanations {
            Some(Explanations::Transfer(sides)) => {
                let [before, after] = *sides;
                evidence = Some(Difference::between(Some(&before), &after));
            }
            Some(Explanations::Classifier(sides)) => {
                let query = |Explanation { query, score, .. }| Query { query, score };
                explanation = Some(sides.map(query).into());
            }
            None => {}
        }
        let differs = relations.iter().any(|r| !r.added.is_empty() || !r.removed.is_empty())
            || evidence.as_ref().is_some_and(|evidence| !evidence.is_empty())
            || explanation.as_ref().is_some_and(|sides| sides.before != sides.after);
        DiffReport { differs, relations, evidence, explanation, seconds: seconds.into(), shown }
    }
}

impl Display for DiffReport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "Facts")?;
        for RelationDiff { relation, before, after, added, removed } in &self.relations {
            let [before, after, more, fewer] =
                [*before, *after, added.len(), removed.len()].map(count);
            match added.is_empty() && removed.is_empty() {
                true => writeln!(f, "  {relation}: the same {before}")?,
                false => writeln!(
                    f,
                    "  {relation}: {before} before, {after} after; {fewer} removed, {more} added"
                )?,
            }
            for (sign, facts) in [('-', removed), ('+', added)] {
                facts
                    .iter()
                    .take(self.shown)
                    .try_for_each(|fact| writeln!(f, "    {sign} {fact}"))?;
                if facts.len() > self.shown {
                    writeln!(f, "    {sign} and {} more", count(facts.len() - self.shown))?;
                }
            }
        }
        if let Some(evidence) = &self.evidence {
            write!(f, "\nEvidence\n{evidence}")?;
        }
        if let Some(Sides { before, after }) = &self.explanation {
            writeln!(f, "\nExplanation")?;
            for (side, Query { query, score }) in [("before", before), ("after ", after)] {
                writeln!(f, "  {side}  score {score:.3}  {query}")?;
            }
        }
        let Sides { before, after } = self.seconds;
        writeln!(
            f,
            "\nTime\n  {before:.3} s before, {after:.3} s after: {:.2} times as long",
            after / before
        )
    }
}
