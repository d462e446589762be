//! General factors: how much of the knowledge changes from a source to a target.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::matrix::{Matrix, Transfer};
use super::permutation::{Draw, Null, affordable, permutation};
use super::statistics::{mean, pearson};
use super::{Correlation, Entailment, Factor, Knowledge, Reading, Settings, Test};

/// A part of the knowledge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Both,
    Local,
    External,
}

/// The domain change rates of Definition 11.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rate {
    /// The share of the target's entailments that the source lacks.
    New,
    /// The share of the source's entailments that the target lacks.
    Obs,
    /// The share of all their entailments that both have.
    Inv,
}

impl Rate {
    pub const ALL: [Rate; 3] = [Rate::New, Rate::Obs, Rate::Inv];
}

/// How many entailments each two domains share, from which the rates follow.
pub struct Rates {
    domains: usize,
    shared: Vec<usize>,
}

impl Rates {
    pub fn new(knowledge: &Knowledge, part: Part) -> Self {
        let domains = knowledge.domains.len();
        let holders =
            knowledge.entailments.iter().map(|Entailment { domains, imported_in, .. }| {
                let is_in_part = |domain: &&usize| {
                    part == Part::Both || imported_in.contains(domain) == (part == Part::External)
                };
                domains.iter().filter(is_in_part).collect_vec()
            });
        let mut shared = vec![0; domains * domains];
        for (holders, count) in holders.counts() {
            let holders = holders.into_iter().sorted().dedup().collect_vec();
            for (&a, &b) in itertools::iproduct!(&holders, &holders) {
                shared[a * domains + b] += count;
            }
        }
        Rates { domains, shared }
    }

    /// The rate between two domains of the knowledge; `None` if it would divide by zero.
    pub fn get(&self, rate: Rate, source: usize, target: usize) -> Option<f64> {
        let shared = |a: usize, b: usize| self.shared[a * self.domains + b];
        let (both, source, target) =
            (shared(source, target), shared(source, source), shared(target, target));
        let (part, whole) = match rate {
            Rate::New => (target - both, target),
            Rate::Obs => (source - both, source),
            Rate::Inv => (both, source + target - both),
        };
        (whole > 0).then(|| part as f64 / whole as f64)
    }
}

/// One factor's value for each source and target of the matrix.
struct Embedding {
    name: Rate,
    part: Part,
    values: Vec<Vec<Option<f64>>>,
}

impl Embedding {
    fn of(&self, transfer: &Transfer) -> Option<f64> {
        self.values[transfer.source][transfer.target]
    }

    /// γ when the scores of domain `d` go to the domain `labels[d]`.
    fn gamma(&self, matrix: &Matrix, labels: &[usize]) -> Option<f64> {
        let point = |t: &Transfer| Some((self.values[labels[t.source]][labels[t.target]]?, t.fti));
        pearson(matrix.transfers.iter().filter_map(point))
    }

    /// Splits the covariance with FTI into what lies between targets and what lies within them.
    fn reading(&self, matrix: &Matrix, target_means: &[f64]) -> Option<Reading> {
        let points = matrix.transfers.iter().zip(target_means);
        let points = points.filter_map(|(t, &mean)| Some((self.of(t)?, t.fti, mean))).collect_vec();
        let centre = mean(points.iter().map(|point| point.0))?;
        let whole: f64 = points.iter().map(|(x, fti, _)| (x - centre) * fti).sum();
        let between: f64 = points.iter().map(|(x, _, mean)| (x - centre) * mean).sum();
        Reading::new(between, whole)
    }
}

/// The factors whose γ is defined, tested as one family. The parts of the knowledge are
/// measured apart only if it has both.
pub(super) fn factors(matrix: &Matrix, settings: &Settings) -> Vec<Factor> {
    let any = |has: fn(&Entailment) -> bool| matrix.knowledge.entailments.iter().any(has);
    let has_both = any(|one| !one.imported_in.is_empty())
        && any(|one| one.imported_in.len() < one.domains.len());
    let parts = match has_both {
        true => &[Part::Both, Part::Local, Part::External][..],
        false => &[Part::Both],
    };
    let identity = (0..matrix.domains()).collect_vec();
    let embeddings = parts.iter().flat_map(|&part| {
        let rates = Rates::new(matrix.knowledge, part);
        Rate::ALL.map(|name| {
            let row =
                |&s: &usize| matrix.positions.iter().map(|&t| rates.get(name, s, t)).collect();
            Embedding { name, part, values: matrix.positions.iter().map(row).collect() }
        })
    });
    let observed =
        embeddings.filter_map(|one| Some((one.gamma(matrix, &identity)?, one))).collect_vec();

    let squared_gammas = |number: usize| {
        let labels = permutation(settings, Draw::Factors, number, matrix.domains());
        let gammas = observed.iter().map(|(_, embedding)| embedding.gamma(matrix, &labels));
        gammas.map(|gamma| gamma.map_or(f64::NAN, |gamma| gamma * gamma)).collect_vec()
    };
    let count = affordable(settings, 20 * observed.len() * matrix.transfers.len());
    let draws: Vec<_> = (0..count).into_par_iter().map(squared_gammas).collect();
    let null = |factor: usize| Null::new(draws.iter().map(|draw| draw[factor]));
    let nulls = (0..observed.len()).map(null).collect_vec();
    let weights = nulls.iter().map(Null::weight).collect_vec();
    let strongest = Null::new(draws.iter().map(|draw| {
        draw.iter().zip(&weights).map(|(squared, weight)| squared * weight).fold(0.0, f64::max)
    }));

    let target_means = matrix.group_means(|transfer| transfer.target);
    let factor = |(&(gamma, ref embedding), null): (&(f64, Embedding), &Null)| {
        let values = matrix.transfers.iter().filter_map(|t| embedding.of(t)).collect_vec();
        let p_family = (settings.test == Test::Permutation)
            .then(|| strongest.p(gamma * gamma * null.weight()));
        let p = null.p(gamma * gamma);
        Factor {
            name: embedding.name,
            part: embedding.part,
            correlation: Correlation::new(settings, gamma, values.len(), p, p_family),
            mean: mean(values).unwrap_or(0.0),
            reading: embedding.reading(matrix, &target_means),
            tracks_size: gamma.abs() >= settings.epsilon
                && matrix.tracks_size(gamma, |transfer| embedding.of(transfer)),
        }
    };
    observed.iter().zip(&nulls).map(factor).collect()
}
