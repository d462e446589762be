//! What chance alone gives: the same evidence, with the domains' scores dealt out at random.

use std::array::from_fn;

use pulp::{Arch, Simd, WithSimd};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Settings;
use super::domain_set::DomainSet;
use super::gamma::{Table, cost};
use super::matrix::Matrix;
use super::statistics::mean;

const LANES: usize = 16;

/// The additions that one test may spend before it makes do with fewer permutations.
const WORK: usize = 4_000_000_000;

/// The tests draw separate permutations.
#[derive(Clone, Copy)]
pub enum Draw {
    Sizes,
    Family,
    Factors,
    Key,
}

/// The permutation of `0..len` with this `number`, whichever thread asks for it.
pub fn permutation(settings: &Settings, draw: Draw, number: usize, len: usize) -> Vec<usize> {
    let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
    random.set_stream((draw as u64) << 32 | number as u64);
    let mut order: Vec<_> = (0..len).collect();
    order.shuffle(&mut random);
    order
}

/// How many permutations to draw at this `cost` each. Fewer make p coarser, but no less valid.
pub fn affordable(settings: &Settings, cost: usize) -> usize {
    let fewest = (10.0 / settings.alpha) as usize - 1;
    (WORK / cost.max(1)).max(fewest).min(settings.permutations)
}

/// The values that a statistic took under permutation.
pub struct Null(Vec<f64>);

impl Null {
    /// Leaves out NaN, which stands for an undefined value.
    pub fn new(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.into_iter().filter(|value| !value.is_nan()).collect();
        values.sort_unstable_by(f64::total_cmp);
        Null(values)
    }

    /// The chance of a value as high as `observed`. The observation counts as one permutation,
    /// so this is never 0, and a tie that rounding has split still counts.
    pub fn p(&self, observed: f64) -> f64 {
        let below = self.0.partition_point(|&value| value < observed * (1.0 - 1e-9) - 1e-20);
        (1 + self.0.len() - below) as f64 / (1 + self.0.len()) as f64
    }

    /// What gives this statistic a mean of 1, when multiplied by it.
    pub fn weight(&self) -> f64 {
        mean(self.0.iter().copied()).filter(|&mean| mean > 1e-20).map_or(1.0, f64::recip)
    }
}

/// The distribution of γ² for a random set of domains, by the size of the set.
pub struct Chance {
    nulls: Vec<Null>,
    weights: Vec<f64>,
}

impl Chance {
    pub fn new(matrix: &Matrix, settings: &Settings) -> Self {
        let domains = matrix.domains();
        let sets: Vec<_> = (0..=domains).map(|size| DomainSet::new(domains, 0..size)).collect();
        let count = affordable(settings, (0..=domains).map(|size| cost(size, domains)).sum());
        let blocks = for_each_table(matrix, settings, Draw::Sizes, count, |table| {
            let scratch = &mut Vec::new();
            sets.iter().map(|set| table.squared_gamma(set, scratch)).collect::<Vec<_>>()
        });
        let null = |size: usize| Null::new(blocks.iter().flat_map(|block| block[size]).take(count));
        let nulls: Vec<_> = (0..=domains).map(null).collect();
        Chance { weights: nulls.iter().map(Null::weight).collect(), nulls }
    }

    /// The p-value of one set's γ, taken alone.
    pub fn p(&self, gamma: f64, size: usize) -> f64 {
        self.nulls[size].p(gamma * gamma)
    }

    /// γ² on a scale where sets of all sizes compare: chance gives 1 on average.
    #[inline(always)]
    pub fn strength(&self, squared_gamma: f64, size: usize) -> f64 {
        squared_gamma * self.weights[size]
    }

    /// The distribution of the greatest strength in a `family` of sets: Westfall and Young's max-T.
    pub fn strongest(&self, matrix: &Matrix, settings: &Settings, family: &[&DomainSet]) -> Null {
        let cost = family.iter().map(|set| cost(set.len(), matrix.domains())).sum();
        let count = affordable(settings, cost);
        let blocks = for_each_table(matrix, settings, Draw::Family, count, |table| {
            Arch::new().dispatch(Strongest { chance: self, table, family })
        });
        Null::new(blocks.into_iter().flatten().take(count))
    }
}

fn for_each_table<T: Send>(
    matrix: &Matrix,
    settings: &Settings,
    draw: Draw,
    permutations: usize,
    work: impl Fn(&Table<LANES>) -> T + Sync,
) -> Vec<T> {
    let block = |block: usize| {
        let labels = |lane| permutation(settings, draw, block * LANES + lane, matrix.domains());
        work(&Table::new(matrix, &from_fn(labels)))
    };
    (0..permutations.div_ceil(LANES)).into_par_iter().map(block).collect()
}

struct Strongest<'a> {
    chance: &'a Chance,
    table: &'a Table<LANES>,
    family: &'a [&'a DomainSet],
}

impl WithSimd for Strongest<'_> {
    type Output = [f64; LANES];

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let (mut strongest, mut scratch) = ([0.0; LANES], Vec::new());
        for set in self.family {
            let (squared, size) = (self.table.squared_gamma(set, &mut scratch), set.len());
            for (strongest, squared) in strongest.iter_mut().zip(squared) {
                *strongest = self.chance.strength(squared, size).max(*strongest);
            }
        }
        strongest
    }
}
