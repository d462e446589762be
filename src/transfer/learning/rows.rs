//! Encoded samples.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Labelled rows of one width.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub(super) width: usize,
    pub(super) values: Vec<f32>,
    pub(super) labels: Vec<bool>,
}

impl Rows {
    pub fn new(width: usize) -> Self {
        Rows { width, values: Vec::new(), labels: Vec::new() }
    }

    /// # Panics
    /// If `row` has another width.
    pub fn push(&mut self, row: &[f32], label: bool) {
        assert_eq!(row.len(), self.width, "a row must have the width of its table");
        self.values.extend_from_slice(row);
        self.labels.push(label);
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    pub fn positives(&self) -> usize {
        self.labels.iter().filter(|&&label| label).count()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[f32], bool)> {
        let row = |(index, &label)| (&self.values[index * self.width..][..self.width], label);
        self.labels.iter().enumerate().map(row)
    }
}

/// One domain's samples, encoded and scaled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DomainData {
    pub name: String,
    pub train: Rows,
    pub test: Rows,
}

/// Checks that models can be trained and scored on all the `domains`, and returns their width.
pub(super) fn common_width(domains: &[DomainData]) -> Result<usize> {
    let [first, _, ..] = domains else {
        return Err(Error::input(format!("transfer needs two domains, not {}", domains.len())));
    };
    if let Some(name) = domains.iter().map(|domain| &domain.name).duplicates().next() {
        return Err(Error::input(format!("two domains are named `{name}`")));
    }
    let width = first.train.width;
    for domain in domains {
        for (part, rows) in [("training", &domain.train), ("test", &domain.test)] {
            let fault = if rows.width == 0 {
                "have no features".into()
            } else if rows.width != width {
                format!("have {} features, where others have {width}", rows.width)
            } else if rows.labels.iter().all_equal() {
                format!(
                    "need both classes, but {} of {} are positive",
                    rows.positives(),
                    rows.len()
                )
            } else if !rows.values.iter().all(|value| value.is_finite()) {
                "hold a value that is not a finite number".into()
            } else {
                continue;
            };
            return Err(Error::input(format!("the {part} samples of `{}` {fault}", domain.name)));
        }
    }
    Ok(width)
}

/// The area under the ROC curve: the chance that a positive outscores a negative, a tie counting
/// half. `None` without both classes, or if a score is not finite.
pub fn auc(scores: &[f32], labels: &[bool]) -> Option<f64> {
    let mut ranked: Vec<_> = scores.iter().zip(labels).map(|(&s, &label)| (s, label)).collect();
    ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let tied_positives = tied.iter().filter(|(_, label)| *label).count() as f64;
        let tied_negatives = tied.len() as f64 - tied_positives;
        wins += tied_positives * (negatives + tied_negatives / 2.0);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    let pairs = positives * negatives;
    (pairs > 0.0 && scores.iter().all(|score| score.is_finite())).then(|| wins / pairs)
}
