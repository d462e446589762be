//! The test for evidence that a domain key determines.
//!
//! Domains that share a key's value behave alike. If the values differ among themselves, almost
//! any fact about them passes a test that moves domains one by one. So this test deals the facts
//! out among the values, and each value's domains move together.

use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::Settings;
use super::domain_set::DomainSet;
use super::gamma::{Table, cost};
use super::matrix::Matrix;
use super::permutation::{Chance, Draw, Null, affordable, permutation};
use super::search::Candidate;

/// One key's grouping of the domains.
pub struct Clusters<'a> {
    pub key: &'a str,
    /// Its distinct values, sorted.
    values: Vec<&'a str>,
    /// Each domain's value, as a position in `values`.
    value_of: Vec<usize>,
    sizes: Vec<usize>,
    /// Each narrator's set, and whether the key determines it.
    narrators: Vec<(&'a DomainSet, bool)>,
}

/// A candidate's set, as the intersection of what the key determines and the rest.
pub struct Split {
    pub determined: DomainSet,
    rest: DomainSet,
}

impl<'a> Clusters<'a> {
    /// The keys that group the domains. One with a value for each domain would test nothing new.
    pub fn all(matrix: &Matrix<'a>, narrators: &'a [Candidate]) -> Vec<Self> {
        let keys = matrix.knowledge.keys.iter().enumerate();
        let clusters = keys.map(|(index, key)| {
            let column = || (0..matrix.domains()).map(|d| matrix.domain(d).keys[index].as_str());
            let (sizes, values): (_, Vec<_>) = column().sorted().dedup_with_count().unzip();
            let value_of = column().filter_map(|value| values.binary_search(&value).ok()).collect();
            let mut clusters = Clusters { key, values, value_of, sizes, narrators: Vec::new() };
            clusters.narrators =
                narrators.iter().map(|one| (&one.set, clusters.determines(&one.set))).collect();
            clusters
        });
        clusters.filter(|clusters| clusters.values.len() < matrix.domains()).collect()
    }

    fn determines(&self, set: &DomainSet) -> bool {
        self.values_in(set).map(|value| self.sizes[value]).sum::<usize>() == set.len()
    }

    fn values_in(&self, set: &DomainSet) -> impl Iterator<Item = usize> {
        let mut present = vec![false; self.values.len()];
        for (domain, &value) in self.value_of.iter().enumerate() {
            present[value] |= set.contains(domain);
        }
        present.into_iter().positions(|present| present)
    }

    /// The key's values among the domains of `set`.
    pub fn names(&self, set: &DomainSet) -> Vec<String> {
        self.values_in(set).map(|value| self.values[value].to_owned()).collect()
    }

    /// `None` if the key determines neither the candidate nor any of its parts.
    pub fn split(&self, candidate: &Candidate) -> Option<Split> {
        let all = DomainSet::new(self.value_of.len(), 0..self.value_of.len());
        if self.determines(&candidate.set) {
            return Some(Split { determined: candidate.set.clone(), rest: all });
        }
        let side = |wanted: bool| {
            let parts = candidate.parts.iter().map(|&part| self.narrators[part as usize]);
            let sets = parts.filter(|&(_, determined)| determined == wanted);
            sets.map(|(set, _)| set.clone()).reduce(|a, b| a.intersection(&b))
        };
        Some(Split { determined: side(true)?, rest: side(false).unwrap_or(all) })
    }

    /// The distribution of the greatest strength among those of `family` that the key bears on.
    pub fn strongest(
        &self,
        table: &Table<1>,
        chance: &Chance,
        settings: &Settings,
        family: impl Iterator<Item = &'a Candidate>,
    ) -> Null {
        let domains = self.value_of.len();
        let mut rests: HashMap<DomainSet, Vec<DomainSet>> = HashMap::new();
        let mut work = 0;
        for Split { determined, rest } in family.filter_map(|one| self.split(one)) {
            // Each permutation has its own sets, so they cannot share vector lanes.
            work += 8 * cost(determined.intersection(&rest).len(), domains);
            rests.entry(determined).or_default().push(rest);
        }
        let members = |set| DomainSet::new(self.values.len(), self.values_in(set));
        let groups = rests.iter().map(|(set, rests)| (members(set), rests)).collect_vec();
        let strongest = |number: usize| {
            let dealt = permutation(settings, Draw::Key, number, self.values.len());
            let (mut strongest, scratch) = (0.0, &mut Vec::new());
            for (values, rests) in &groups {
                let moved = self.value_of.iter().positions(|&value| values.contains(dealt[value]));
                let moved = DomainSet::new(domains, moved);
                for set in rests.iter().map(|rest| rest.intersection(&moved)) {
                    let [squared] = table.squared_gamma(&set, scratch);
                    strongest = chance.strength(squared, set.len()).max(strongest);
                }
            }
            strongest
        };
        let numbers = (0..affordable(settings, work)).into_par_iter();
        Null::new(numbers.map(strongest).collect::<Vec<_>>())
    }
}
