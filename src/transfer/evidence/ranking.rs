//! Which source to transfer from, judged without any result on the target itself.
//!
//! A source's advantage over the target's other sources is predicted from the three change rates
//! and the source's size, by ridge regression, plus its record with other targets.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::matrix::{Matrix, Transfer};
use super::statistics::{centre, mean, regress, variance};
use super::{Knowledge, Part, Rate, Rates, Scores};
use crate::error::{Error, Result};

/// The three rates nearly determine one another, so their fit needs a penalty.
const RIDGE: f64 = 0.01;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ranking {
    pub target: String,
    /// The most promising first.
    pub sources: Vec<RankedSource>,
    pub validation: Option<Validation>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RankedSource {
    pub source: String,
    /// Its expected FTI, less that of the average source.
    pub advantage: f64,
    /// The part of `advantage` that is its record with other targets.
    pub record: f64,
    /// The share of the two domains' entailments that both have.
    pub shared: Option<f64>,
    /// The FTI, if this transfer has been tried. The ranking does not use it.
    pub fti: Option<f64>,
}

/// How the first-ranked source did, with each target left out in turn. Scores are mean FTIs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Validation {
    pub targets: usize,
    pub ranked_first: f64,
    /// The best source, in hindsight.
    pub best: f64,
    pub average: Comparison,
    /// `None` if the sizes of the domains are not known.
    pub largest: Option<Comparison>,
}

/// The first-ranked source against another way to choose.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The mean FTI of that other way.
    pub fti: f64,
    /// The targets for which the ranking did better, and worse.
    pub wins: usize,
    pub losses: usize,
    /// The standard error of the mean difference, over targets.
    pub error: f64,
}

/// Ranks the scored domains as sources for `target`, which needs entailments but no scores.
pub fn rank_sources(knowledge: &Knowledge, scores: &Scores, target: &str) -> Result<Ranking> {
    let position = knowledge.position(target)?;
    let ranker = Ranker::new(knowledge, scores)?;
    let Some(sources) = ranker.rank(position) else {
        return Err(Error::input(format!(
            "there are too few scores to rank sources for `{target}`"
        ))
        .help("some other target needs scores from two other sources"));
    };
    let sources = sources.into_iter().map(|(_, ranked)| ranked).collect();
    Ok(Ranking { target: target.into(), sources, validation: ranker.validate() })
}

/// Tries [`rank_sources`] on each scored target. `None` if fewer than two can be ranked for.
pub fn validate_ranking(knowledge: &Knowledge, scores: &Scores) -> Result<Option<Validation>> {
    Ok(Ranker::new(knowledge, scores)?.validate())
}

struct Ranker<'a> {
    matrix: Matrix<'a>,
    rates: Rates,
    log_sizes: Option<Vec<f64>>,
    by_target: Vec<Vec<Transfer>>,
}

impl<'a> Ranker<'a> {
    fn new(knowledge: &'a Knowledge, scores: &Scores) -> Result<Self> {
        let matrix = Matrix::new(knowledge, scores)?;
        let mut by_target = vec![Vec::new(); matrix.domains()];
        matrix.transfers.iter().for_each(|&transfer| by_target[transfer.target].push(transfer));
        let rates = Rates::new(knowledge, Part::Both);
        Ok(Ranker { rates, log_sizes: matrix.log_sizes(), by_target, matrix })
    }

    /// The predictors of some `sources` for the domain at `position`, each a centred column.
    fn predictors(&self, sources: &[usize], position: usize) -> [Vec<f64>; 4] {
        let row = |&source: &usize| {
            let rate = |rate| self.rates.get(rate, self.matrix.positions[source], position);
            let [new, obs, inv] = Rate::ALL.map(|name| rate(name).unwrap_or(0.0));
            [new, obs, inv, self.log_sizes.as_ref().map_or(0.0, |sizes| sizes[source])]
        };
        let rows = sources.iter().map(row).collect_vec();
        std::array::from_fn(|index| {
            let mut column = rows.iter().map(|row| row[index]).collect_vec();
            centre(&mut column);
            column
        })
    }

    /// The predictors' coefficients and each source's record, from the transfers that do not
    /// touch the domain `left_out`.
    fn fit(&self, left_out: Option<usize>) -> Option<(Vec<f64>, Vec<f64>)> {
        let (mut all_sources, mut gains) = (Vec::new(), Vec::new());
        let mut columns: [Vec<f64>; 4] = Default::default();
        for (target, transfers) in self.by_target.iter().enumerate() {
            let kept = transfers.iter().filter(|transfer| Some(transfer.source) != left_out);
            let (sources, mut fti): (Vec<_>, Vec<_>) = kept.map(|t| (t.source, t.fti)).unzip();
            if Some(target) != left_out && sources.len() > 1 {
                centre(&mut fti);
                gains.extend(fti);
                let predictors = self.predictors(&sources, self.matrix.positions[target]);
                columns.iter_mut().zip(predictors).for_each(|(column, more)| column.extend(more));
                all_sources.extend(sources);
            }
        }
        if gains.is_empty() {
            return None;
        }
        let coefficients = regress(&mut gains, &columns, RIDGE);
        let mut residuals = vec![Vec::new(); self.matrix.domains()];
        all_sources.iter().zip(gains).for_each(|(&source, gain)| residuals[source].push(gain));
        Some((coefficients, shrunken_means(&residuals)))
    }

    /// The sources for the domain at `position` of the knowledge, best first, with their numbers.
    fn rank(&self, position: usize) -> Option<Vec<(usize, RankedSource)>> {
        let target = self.matrix.number(position);
        let (coefficients, records) = self.fit(target)?;
        let sources = (0..self.matrix.domains()).filter(|&s| Some(s) != target).collect_vec();
        let predictors = self.predictors(&sources, position);
        let mut measured = vec![None; self.matrix.domains()];
        for transfer in target.iter().flat_map(|&target| &self.by_target[target]) {
            measured[transfer.source] = Some(transfer.fti);
        }
        let ranked = sources.iter().enumerate().map(|(row, &source)| {
            let fitted: f64 = predictors.iter().zip(&coefficients).map(|(x, b)| x[row] * b).sum();
            let ranked = RankedSource {
                source: self.matrix.domain(source).name.clone(),
                advantage: fitted + records[source],
                record: records[source],
                shared: self.rates.get(Rate::Inv, self.matrix.positions[source], position),
                fti: measured[source],
            };
            (source, ranked)
        });
        Some(ranked.sorted_by(|a, b| b.1.advantage.total_cmp(&a.1.advantage)).collect())
    }

    fn validate(&self) -> Option<Validation> {
        let outcomes = self.matrix.positions.par_iter().filter_map(|&position| {
            let ranked = self.rank(position)?.into_iter();
            let tried = ranked.filter_map(|(source, one)| Some((source, one.fti?))).collect_vec();
            let [(_, first), _, ..] = tried[..] else { return None };
            // Sources of equal size count as a draw by lot.
            let largest =
                tried.iter().max_set_by_key(|(source, _)| self.matrix.domain(*source).size);
            let ftis = || tried.iter().map(|&(_, fti)| fti);
            let largest = mean(largest.iter().map(|&&(_, fti)| fti))?;
            Some([first, ftis().fold(first, f64::max), mean(ftis())?, largest])
        });
        let outcomes: Vec<[f64; 4]> = outcomes.collect();
        let overall = |choice: usize| mean(outcomes.iter().map(|outcome| outcome[choice]));
        let compare = |choice: usize| {
            let gains = outcomes.iter().map(|outcome| outcome[0] - outcome[choice]).collect_vec();
            Some(Comparison {
                fti: overall(choice)?,
                wins: gains.iter().filter(|&&gain| gain > 0.0).count(),
                losses: gains.iter().filter(|&&gain| gain < 0.0).count(),
                error: (variance(&gains)? / gains.len() as f64).sqrt(),
            })
        };
        Some(Validation {
            targets: outcomes.len(),
            ranked_first: overall(0)?,
            best: overall(1)?,
            average: compare(2)?,
            largest: self.log_sizes.as_ref().and_then(|_| compare(3)),
        })
    }
}

/// Each group's mean, drawn toward zero by the share of it that is likely to be noise.
fn shrunken_means(groups: &[Vec<f64>]) -> Vec<f64> {
    let noise = mean(groups.iter().filter_map(|group| variance(group))).unwrap_or(0.0);
    let estimate =
        |group: &Vec<f64>| Some((mean(group.iter().copied())?, noise / group.len() as f64));
    let signal = mean(groups.iter().filter_map(estimate).map(|(mean, noise)| mean * mean - noise));
    let shrink = |group| {
        let (signal, (mean, noise)) = (signal.filter(|&signal| signal > 0.0)?, estimate(group)?);
        Some(mean * signal / (signal + noise))
    };
    groups.iter().map(|group| shrink(group).unwrap_or(0.0)).collect()
}
