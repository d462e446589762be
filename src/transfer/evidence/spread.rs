//! All the tested evidence in outline: how γ is spread, and what bears on each source.

use itertools::Itertools;

use super::statistics::mean;
use super::{Correlation, Settings};

/// The percentages of the evidence over which [`Spread`] averages γ.
pub const TOP_PERCENTAGES: [usize; 6] = [1, 2, 5, 10, 20, 50];

/// The evidence that takes `size` entailments to name, as in the paper's Figures 4 and 5.
#[derive(Clone, Debug, PartialEq)]
pub struct Spread {
    pub size: usize,
    pub tested: usize,
    /// How many are confirmed, with γ above zero and below it.
    pub confirmed: [usize; 2],
    /// How many the paper's test would confirm.
    pub valid_in_paper: usize,
    /// For each of [`TOP_PERCENTAGES`], the mean of the highest γ, and of the lowest.
    pub highest: Vec<f64>,
    pub lowest: Vec<f64>,
}

/// Evidence that is among the strongest that some domain has.
#[derive(Clone, Debug, PartialEq)]
pub struct Bearing {
    pub phrases: Vec<String>,
    pub correlation: Correlation,
    /// The positions in the knowledge of the domains that have it.
    pub domains: Vec<usize>,
}

impl Spread {
    /// One for each size among the `tested`, the shortest first.
    pub(super) fn by_size<'a>(
        tested: impl Iterator<Item = (usize, &'a Correlation)>,
        settings: &Settings,
    ) -> Vec<Spread> {
        let spread = |(size, all): (usize, Vec<&Correlation>)| {
            let gammas = all.iter().map(|one| one.gamma).sorted_unstable_by(f64::total_cmp);
            let top = |gammas: &mut dyn Iterator<Item = f64>, percentage: usize| {
                mean(gammas.take((all.len() * percentage).div_ceil(100))).unwrap_or(0.0)
            };
            let gammas = gammas.collect_vec();
            let count =
                |is: &dyn Fn(&Correlation) -> bool| all.iter().filter(|one| is(one)).count();
            Spread {
                size,
                tested: all.len(),
                confirmed: [1.0, -1.0].map(|sign| count(&|c| c.confirmed && c.gamma * sign > 0.0)),
                valid_in_paper: count(&|one| settings.confirms(one.gamma, one.p_paper)),
                highest: TOP_PERCENTAGES.map(|k| top(&mut gammas.iter().rev().copied(), k)).into(),
                lowest: TOP_PERCENTAGES.map(|k| top(&mut gammas.iter().copied(), k)).into(),
            }
        };
        tested.into_group_map().into_iter().sorted_by_key(|(size, _)| *size).map(spread).collect()
    }
}
