//! The scores, lined up with the knowledge: the domains that take part in the tests.

use itertools::Itertools;

use super::statistics::{centre, mean, pearson, regress};
use super::{Domain, Knowledge, Overview, Scores, ordered_pairs};
use crate::error::{Error, Result};

/// One measured transfer.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub source: usize,
    pub target: usize,
    pub fti: f64,
}

/// Domains are numbered among those that have a score, in the order of the knowledge.
pub struct Matrix<'a> {
    pub knowledge: &'a Knowledge,
    /// Each domain's position in the knowledge.
    pub positions: Vec<usize>,
    /// By source, then target.
    pub transfers: Vec<Transfer>,
}

impl<'a> Matrix<'a> {
    pub fn new(knowledge: &'a Knowledge, scores: &Scores) -> Result<Self> {
        knowledge.validate()?;
        let count = scores.names().len();
        let has_score = |&d: &usize| {
            (0..count).any(|other| scores.get(d, other).or(scores.get(other, d)).is_some())
        };
        let locate = |d: usize| Ok((knowledge.position(&scores.names()[d])?, d));
        let mut scored: Vec<_> = (0..count).filter(has_score).map(locate).collect::<Result<_>>()?;
        scored.sort_unstable();
        if scored.is_empty() {
            return Err(Error::input("no transfer has a score"));
        }
        if let Some((_, d)) = scored.iter().duplicates_by(|(position, _)| position).next() {
            return Err(Error::input(format!("the scores name `{}` twice", scores.names()[*d])));
        }
        let transfers = ordered_pairs(scored.len()).filter_map(|(source, target)| {
            Some(Transfer { source, target, fti: scores.get(scored[source].1, scored[target].1)? })
        });
        let positions = scored.iter().map(|&(position, _)| position).collect();
        Ok(Matrix { knowledge, positions, transfers: transfers.collect() })
    }

    pub fn domains(&self) -> usize {
        self.positions.len()
    }

    pub fn domain(&self, domain: usize) -> &'a Domain {
        &self.knowledge.domains[self.positions[domain]]
    }

    /// The number of the domain at this `position` of the knowledge, if it has scores.
    pub fn number(&self, position: usize) -> Option<usize> {
        self.positions.binary_search(&position).ok()
    }

    /// The mean FTI of the transfers that `select` accepts.
    pub fn mean_where(&self, select: impl Fn(&Transfer) -> bool) -> Option<f64> {
        mean(self.transfers.iter().filter(|transfer| select(transfer)).map(|transfer| transfer.fti))
    }

    /// For each transfer, the mean FTI of those in its `group`, which is a domain.
    pub fn group_means(&self, group: impl Fn(&Transfer) -> usize) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.domains()];
        for transfer in &self.transfers {
            let (count, sum) = &mut sums[group(transfer)];
            (*count, *sum) = (*count + 1.0, *sum + transfer.fti);
        }
        let means = self.transfers.iter().map(|transfer| sums[group(transfer)]);
        means.map(|(count, sum)| sum / count).collect()
    }

    /// The logarithm of each domain's size, if all are known.
    pub fn log_sizes(&self) -> Option<Vec<f64>> {
        (0..self.domains()).map(|d| Some((self.domain(d).size? as f64).ln_1p())).collect()
    }

    /// Whether less than half of the correlation `gamma` between FTI and the `embedding` is left
    /// once the sizes of source and target are allowed for.
    pub fn tracks_size(&self, gamma: f64, embedding: impl Fn(&Transfer) -> Option<f64>) -> bool {
        let Some(sizes) = self.log_sizes() else { return false };
        let point = |t: &Transfer| Some([embedding(t)?, t.fti, sizes[t.source], sizes[t.target]]);
        let points = self.transfers.iter().filter_map(point).collect_vec();
        let [mut evidence, mut fti, sizes @ ..] = [0, 1, 2, 3].map(|index| {
            let mut column = points.iter().map(|point| point[index]).collect_vec();
            centre(&mut column);
            column
        });
        regress(&mut evidence, &sizes, 1e-9);
        regress(&mut fti, &sizes, 1e-9);
        let partial = pearson(evidence.iter().copied().zip(fti.iter().copied()));
        partial.unwrap_or(0.0) / gamma < 0.5
    }

    pub fn overview(&self) -> Overview {
        let ftis = || self.transfers.iter().map(|transfer| transfer.fti);
        let share = |group: fn(&Transfer) -> usize| {
            let correlation = pearson(self.group_means(group).iter().copied().zip(ftis()));
            correlation.unwrap_or(0.0).powi(2)
        };
        Overview {
            domains: self.domains(),
            entailments: self.knowledge.entailments.len(),
            transfers: self.transfers.len(),
            positive: ftis().filter(|&fti| fti > 0.0).count(),
            mean_fti: mean(ftis()).unwrap_or(0.0),
            target_share: share(|transfer| transfer.target),
            source_share: share(|transfer| transfer.source),
        }
    }
}
