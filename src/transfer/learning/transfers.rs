//! The matrix of transfers, and its summary.

use serde::Serialize;

use crate::transfer::evidence::statistics::{mean, pearson, variance};
use crate::transfer::evidence::{Aucs, Scores, ordered_pairs, scores_csv};

/// What [`train`](super::train) measured. Domains are numbered in the order they were given.
#[derive(Clone, Debug)]
pub struct Transfers {
    pub(super) names: Vec<String>,
    pub(super) omega: [f64; 2],
    /// By seed, source and target.
    pub(super) aucs: Vec<Aucs>,
    pub(super) logistic: Vec<Option<f64>>,
    /// How many transfers were not in the store.
    pub trained: usize,
}

/// How well the models do, and how far one run can be trusted. Scores are means of test AUCs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    pub seeds: usize,
    pub local: f64,
    pub hard: f64,
    pub soft: f64,
    pub logistic: Option<f64>,
    pub fsi: f64,
    pub fgi: f64,
    /// The standard error of one transfer's FTI, after averaging the seeds.
    pub fti_noise: Option<f64>,
    /// The mean correlation between two seeds' FTI.
    pub seed_correlation: Option<f64>,
    pub domains: Vec<DomainSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DomainSummary {
    pub name: String,
    pub local: f64,
    /// The standard deviation of `local` across seeds.
    pub local_noise: Option<f64>,
    pub logistic: Option<f64>,
    pub fti_as_source: f64,
    pub fti_as_target: f64,
}

impl Transfers {
    /// One transfer's results, for each seed.
    pub fn by_seed(&self, source: usize, target: usize) -> impl Iterator<Item = Aucs> {
        let count = self.names.len();
        self.aucs.chunks(count * count).map(move |run| run[source * count + target])
    }

    /// One transfer's results, averaged over the seeds.
    pub fn aucs(&self, source: usize, target: usize) -> Aucs {
        average(|| self.by_seed(source, target))
    }

    /// How many transfers were trained, and not found in the store.
    pub fn trained(&self) -> usize {
        self.trained
    }

    pub fn scores(&self) -> Scores {
        Scores::from_fn(self.names.clone(), |source, target| Some(self.fti(source, target)))
    }

    /// The columns `source,target,local,hard,soft`, as [`Scores::read`] takes them.
    pub fn to_csv(&self) -> String {
        scores_csv(&self.names, ["local", "hard", "soft"], |source, target| {
            let Aucs { local, hard, soft } = self.aucs(source, target);
            Some([local, hard, soft])
        })
    }

    pub fn summary(&self) -> Summary {
        let count = self.names.len();
        let seeds = self.aucs.len() / (count * count);
        let all = average(|| ordered_pairs(count).map(|(s, t)| self.aucs(s, t)));
        let ftis: Vec<Vec<f64>> = ordered_pairs(count)
            .map(|(s, t)| self.by_seed(s, t).map(|aucs| aucs.fti(self.omega)).collect())
            .collect();
        let correlations = ordered_pairs(seeds)
            .filter(|(a, b)| a < b)
            .filter_map(|(a, b)| pearson(ftis.iter().map(|fti| (fti[a], fti[b]))));
        let spread = mean(ftis.iter().filter_map(|fti| variance(fti)));
        Summary {
            seeds,
            local: all.local,
            hard: all.hard,
            soft: all.soft,
            logistic: self.logistic.iter().copied().collect::<Option<Vec<_>>>().and_then(mean),
            fsi: all.fsi(),
            fgi: all.fgi(),
            fti_noise: spread.map(|spread| (spread / seeds as f64).sqrt()),
            seed_correlation: mean(correlations),
            domains: (0..count).map(|domain| self.domain_summary(domain)).collect(),
        }
    }

    fn domain_summary(&self, domain: usize) -> DomainSummary {
        let others = || (0..self.names.len()).filter(|&other| other != domain);
        let local: Vec<_> = self.by_seed(domain, domain).map(|aucs| aucs.local).collect();
        DomainSummary {
            name: self.names[domain].clone(),
            local: self.aucs(domain, domain).local,
            local_noise: variance(&local).map(f64::sqrt),
            logistic: self.logistic[domain],
            fti_as_source: average(|| others().map(|t| self.aucs(domain, t))).fti(self.omega),
            fti_as_target: average(|| others().map(|s| self.aucs(s, domain))).fti(self.omega),
        }
    }

    fn fti(&self, source: usize, target: usize) -> f64 {
        self.aucs(source, target).fti(self.omega)
    }
}

fn average<I: Iterator<Item = Aucs>>(all: impl Fn() -> I) -> Aucs {
    let of = |part: fn(Aucs) -> f64| mean(all().map(part)).unwrap_or(f64::NAN);
    Aucs { local: of(|aucs| aucs.local), hard: of(|aucs| aucs.hard), soft: of(|aucs| aucs.soft) }
}
