//! Names in IRI order, and the direct part of a transitive relation on them.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use crate::datalog::{Term, Terms};
use crate::owl::class_iri;

/// Numbers classes or IRIs in the order of their IRIs.
pub struct Order {
    pub iris: Vec<Term>,
    by_slot: Vec<u32>,
}

impl Order {
    /// `names` may repeat.
    pub fn new(terms: &Terms, names: impl Iterator<Item = Term>) -> Self {
        let mut seen = FixedBitSet::with_capacity(terms.slots());
        let mut entries: Vec<_> = names
            .filter_map(|name| Some((name, name.slot().filter(|&slot| !seen.put(slot))?)))
            .map(|(name, slot)| (class_iri(terms, name).unwrap_or(name), slot))
            .map(|(iri, slot)| (terms.show(iri), iri, slot))
            .collect();
        entries.par_sort_by(|a, b| a.0.cmp(&b.0));
        let mut by_slot = vec![u32::MAX; seen.len()];
        (0..).zip(&entries).for_each(|(number, &(_, _, slot))| by_slot[slot] = number);
        Order { iris: entries.into_iter().map(|(_, iri, _)| iri).collect(), by_slot }
    }

    pub fn number(&self, name: Term) -> Option<u32> {
        self.by_slot.get(name.slot()?).copied().filter(|&number| number != u32::MAX)
    }

    /// For each of these names, the names of `targets` that `pairs` relate it to, in order.
    pub fn group(&self, targets: &Order, pairs: impl Iterator<Item = [Term; 2]>) -> Vec<Vec<u32>> {
        let mut groups = vec![Vec::new(); self.iris.len()];
        for (from, to) in pairs.filter_map(|[from, to]| self.number(from).zip(targets.number(to))) {
            groups[from as usize].push(to);
        }
        groups.par_iter_mut().for_each(|group| {
            group.sort_unstable();
            group.dedup();
        });
        groups
    }
}

/// For each class, all the others that subsume it, in order.
pub struct Hierarchy(pub Vec<Vec<u32>>);

impl Hierarchy {
    pub fn is_under(&self, class: u32, other: u32) -> bool {
        self.0[class as usize].binary_search(&other).is_ok()
    }

    /// Keeps of each set of classes those with none of the others strictly under them. Each set must
    /// hold all that is over its members. With `own`, set `i` is what is over class `i`, and the
    /// classes equivalent to it stay too.
    pub fn lowest(&self, sets: &[Vec<u32>], own: bool) -> Vec<Vec<u32>> {
        let height = |class: u32| self.0[class as usize].len();
        let lowest = |covered: &mut Vec<usize>, (index, set): (usize, &Vec<u32>)| {
            let mut candidates = set.clone();
            // A class has more over it than anything strictly over it has, and as much as its equals.
            candidates.sort_unstable_by_key(|&class| std::cmp::Reverse(height(class)));
            candidates.retain(|&class| {
                let is_lowest = covered[class as usize] != index;
                if is_lowest && !(own && height(class) == set.len()) {
                    let over =
                        self.0[class as usize].iter().filter(|&&over| height(over) < height(class));
                    over.for_each(|&over| covered[over as usize] = index);
                }
                is_lowest
            });
            candidates.sort_unstable();
            candidates
        };
        let sets = sets.par_iter().enumerate().with_min_len(1 << 12);
        sets.map_init(|| vec![usize::MAX; self.0.len()], lowest).collect()
    }
}
