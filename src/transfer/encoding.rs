//! Samples as vectors: a bag of entailments (Definition 5), and then the numbers.
//!
//! One encoding serves all domains. It is chosen and scaled on their training samples alone.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::closer::Observations;
use super::learning::Rows;
use super::settings;
use super::tally::{Entailment, Samples, Tally};
use crate::datalog::{Term, Terms};
use crate::owl;

/// An input must be present in this share of the training samples.
const MIN_SHARE: f64 = 0.01;
/// Numbers are cut off this many deviations from their mean, so one wild reading cannot dominate.
const CLIP: f64 = 5.0;

/// One domain's closed samples, without external knowledge.
#[derive(Clone, Copy)]
pub struct Closed<'a> {
    pub tally: &'a Tally,
    pub seen: &'a Observations,
    /// The samples before this position are for training.
    pub training: usize,
}

/// One input of the network. Names are whole IRIs, so that it can be stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Input {
    Class {
        subject: String,
        class: String,
    },
    Link {
        subject: String,
        property: String,
        object: String,
    },
    /// Several values count as their mean, and no value as the mean of the training samples.
    Number {
        subject: String,
        property: String,
        mean: f64,
        deviation: f64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Bit(Entailment),
    Number(Term, Term),
}

impl Closed<'_> {
    /// The training samples, spread evenly over their period if there are more than `max_rows`.
    pub fn training_rows(&self, max_rows: usize) -> Samples {
        let all = &self.seen.known[..self.first_test()];
        let kept = all.len().min(max_rows);
        (0..kept).map(|row| all[row * all.len() / kept]).collect()
    }

    pub fn test_rows(&self) -> &[u32] {
        &self.seen.known[self.first_test()..]
    }

    pub fn is_positive(&self, sample: u32) -> bool {
        self.seen.positive.binary_search(&sample).is_ok()
    }

    fn first_test(&self) -> usize {
        self.seen.known.partition_point(|&sample| (sample as usize) < self.training)
    }

    /// The value for each of `rows`, which ascend, if it has one.
    fn column(&self, source: Source, rows: &[u32]) -> Vec<Option<f64>> {
        match source {
            Source::Bit(entailment) => {
                let having = self.tally.entailed.get(&entailment).map_or(&[][..], Vec::as_slice);
                rows.iter().map(|row| Some(f64::from(having.binary_search(row).is_ok()))).collect()
            }
            Source::Number(subject, property) => {
                let all =
                    self.seen.numbers.get(&(subject, property)).map_or(&[][..], Vec::as_slice);
                let mut totals = vec![(0.0, 0.0); rows.last().map_or(0, |last| *last as usize + 1)];
                // In the order of value, so that a sum rounds the same way in every run.
                for (value, samples) in all.iter().sorted_by(|a, b| a.0.total_cmp(&b.0)) {
                    for sample in samples.iter() {
                        totals
                            .get_mut(sample)
                            .into_iter()
                            .for_each(|(sum, count)| (*sum, *count) = (*sum + value, *count + 1.0));
                    }
                }
                let totals = rows.iter().map(|&row| totals[row as usize]);
                totals.map(|(sum, count)| (count > 0.0).then(|| sum / count)).collect()
            }
        }
    }
}

/// Chooses the inputs that tell most about the label within domains, and orders them by name, so
/// that what is said of one individual lies side by side for the convolution.
pub fn choose(domains: &[Closed], limits: settings::Features, terms: &Terms) -> Vec<Input> {
    let rows = domains.iter().map(|domain| domain.training_rows(limits.max_rows)).collect_vec();
    let labels = domains
        .iter()
        .zip(&rows)
        .map(|(domain, rows)| rows.iter().map(|&row| domain.is_positive(row)).collect_vec())
        .collect_vec();
    let mut candidates = Vec::new();
    for source in common_sources(domains) {
        let columns = domains
            .iter()
            .zip(&rows)
            .map(|(domain, rows)| domain.column(source, rows))
            .collect_vec();
        let mut input = Input::unscaled(source, terms);
        if let Input::Number { mean, deviation, .. } = &mut input {
            let values = columns.iter().flatten().flatten();
            let count = values.clone().count() as f64;
            *mean = values.clone().sum::<f64>() / count;
            *deviation = (values.map(|value| (value - *mean).powi(2)).sum::<f64>() / count).sqrt();
        }
        let scaled = columns
            .iter()
            .map(|column| column.iter().map(|value| input.scale(*value)).collect_vec())
            .collect_vec();
        if let Some(relevance) = relevance(&scaled, &labels) {
            let bits = scaled.iter().flatten().map(|value| value.to_bits()).collect_vec();
            candidates.push((
                relevance,
                std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, bits),
                input,
            ));
        }
    }
    candidates.sort_by_cached_key(|(.., input)| input.order());
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let distinct =
        candidates.into_iter().unique_by(|(_, values, _)| *values).take(limits.max_inputs);
    distinct.map(|(.., input)| input).sorted_by_cached_key(Input::order).collect()
}

fn common_sources(domains: &[Closed]) -> FxHashSet<Source> {
    let mut counts = FxHashMap::<Source, usize>::default();
    for domain in domains {
        let is_training = |sample: &u32| (*sample as usize) < domain.training;
        for (entailment, samples) in &domain.tally.entailed {
            *counts.entry(Source::Bit(*entailment)).or_default() +=
                samples.partition_point(is_training);
        }
        for (&(subject, property), values) in &domain.seen.numbers {
            *counts.entry(Source::Number(subject, property)).or_default() += values
                .iter()
                .flat_map(|(_, all)| all.iter())
                .filter(|s| *s < domain.training)
                .count();
        }
    }
    let least = MIN_SHARE * domains.iter().map(Closed::first_test).sum::<usize>() as f64;
    counts
        .into_iter()
        .filter(|(_, count)| *count as f64 >= least)
        .map(|(source, _)| source)
        .collect()
}

/// The size of the correlation with the label within domains, unless no domain has any variation.
fn relevance(columns: &[Vec<f32>], labels: &[Vec<bool>]) -> Option<f64> {
    let (mut covariance, mut variance) = (0.0, 0.0);
    for (column, labels) in
        columns.iter().zip(labels).filter(|(column, _)| !column.iter().all_equal())
    {
        let mean = column.iter().map(|value| f64::from(*value)).sum::<f64>() / column.len() as f64;
        for (value, label) in column.iter().zip(labels) {
            let offset = f64::from(*value) - mean;
            covariance += offset * f64::from(*label);
            variance += offset * offset;
        }
    }
    (variance > 0.0).then(|| covariance.abs() / f64::sqrt(variance))
}

/// The `samples` of `domain` as labelled vectors.
pub fn encode(inputs: &[Input], domain: Closed, samples: &[u32], terms: &Terms) -> Rows {
    let columns =
        inputs.iter().map(|input| domain.column(input.source(terms), samples)).collect_vec();
    let mut rows = Rows::new(inputs.len());
    for (at, &sample) in samples.iter().enumerate() {
        let row = inputs.iter().zip(&columns).map(|(input, column)| input.scale(column[at]));
        rows.push(&row.collect_vec(), domain.is_positive(sample));
    }
    rows
}

impl Input {
    fn unscaled(source: Source, terms: &Terms) -> Input {
        let name = |term| terms.show(owl::class_iri(terms, term).unwrap_or(term)).into_owned();
        match source {
            Source::Bit(Entailment { subject, predicate, object: None }) => {
                Input::Class { subject: name(subject), class: name(predicate) }
            }
            Source::Bit(Entailment { subject, predicate, object: Some(object) }) => Input::Link {
                subject: name(subject),
                property: name(predicate),
                object: name(object),
            },
            Source::Number(subject, property) => Input::Number {
                subject: name(subject),
                property: name(property),
                mean: 0.0,
                deviation: 1.0,
            },
        }
    }

    fn source(&self, terms: &Terms) -> Source {
        let (subject, predicate, object) = self.names();
        let (subject, predicate, object) =
            (terms.iri(subject), terms.iri(predicate), object.map(|iri| terms.iri(iri)));
        match self {
            Input::Class { .. } => Source::Bit(Entailment {
                subject,
                predicate: owl::class_term(terms, predicate),
                object,
            }),
            Input::Link { .. } => Source::Bit(Entailment { subject, predicate, object }),
            Input::Number { .. } => Source::Number(subject, predicate),
        }
    }

    fn names(&self) -> (&str, &str, Option<&str>) {
        match self {
            Input::Class { subject, class } => (subject, class, None),
            Input::Link { subject, property, object } => (subject, property, Some(object)),
            Input::Number { subject, property, .. } => (subject, property, None),
        }
    }

    fn scale(&self, value: Option<f64>) -> f32 {
        match (self, value) {
            (Input::Number { mean, deviation, .. }, Some(value)) if *deviation > 0.0 => {
                ((value - mean) / deviation).clamp(-CLIP, CLIP) as f32
            }
            (Input::Number { .. }, _) | (_, None) => 0.0,
            (_, Some(bit)) => bit as f32,
        }
    }

    /// Entailments before numbers, and `recent2` before `recent10`.
    fn order(&self) -> impl Ord + use<> {
        let (subject, predicate, object) = self.names();
        let stem = subject.trim_end_matches(|c: char| c.is_ascii_digit());
        let names = [subject, predicate, object.unwrap_or("")].map(str::to_owned);
        (matches!(self, Input::Number { .. }), stem.to_owned(), subject.len(), names)
    }
}

/// With local names, as in `delay(recent1, _)`.
impl std::fmt::Display for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (subject, predicate, object) = self.names();
        let object =
            object.map(owl::local_name).or(matches!(self, Input::Number { .. }).then_some("_"));
        let arguments = [owl::local_name(subject)].into_iter().chain(object).join(", ");
        write!(f, "{}({arguments})", owl::local_name(predicate))
    }
}
