//! How the evidence changed.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Claim, Correlation, Evidence};

/// The difference between two explanations, over the evidence that each confirms or lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Difference {
    pub added: Vec<Claim>,
    pub removed: Vec<Claim>,
    /// Evidence whose verdict changed, or its γ to three decimals.
    pub changed: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub after: Claim,
    pub before: Correlation,
}

impl Difference {
    /// With nothing `before`, everything is added.
    pub fn between(before: Option<&Evidence>, after: &Evidence) -> Self {
        let before = before.map_or(&[][..], |before| &before.claims);
        let mut unmatched: BTreeMap<_, _> = before.iter().map(|old| (&old.kind, old)).collect();
        let shown = |of: &Correlation| (of.confirmed, (of.gamma * 1000.0).round());
        let mut difference = Difference::default();
        for claim in &after.claims {
            match unmatched.remove(&claim.kind) {
                None => difference.added.push(claim.clone()),
                Some(old) if shown(&old.correlation) == shown(&claim.correlation) => {}
                Some(old) => {
                    difference
                        .changed
                        .push(Change { after: claim.clone(), before: old.correlation });
                }
            }
        }
        difference.removed =
            before.iter().filter(|old| unmatched.contains_key(&old.kind)).cloned().collect();
        difference
    }

    pub fn is_empty(&self) -> bool {
        *self == Difference::default()
    }
}
