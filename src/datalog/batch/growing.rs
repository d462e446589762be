//! A relation while its stratum runs.

use crate::datalog::Term;
use crate::datalog::store::{covers, runs};

/// The same rows in one or more column orders, the natural one first.
pub struct Growing {
    pub width: usize,
    pub orders: Vec<Vec<usize>>,
    /// For each order, the rows in shards by their first column, so that threads merge apart.
    pub shards: Vec<Vec<Shard>>,
    /// Whether a round's rows are taken for new without looking.
    pub trusts_rounds: bool,
}

/// No row is in two runs of a shard, unless the relation trusts its rounds.
#[derive(Clone, Default)]
pub struct Shard {
    /// The rows that every clause has been run on.
    pub stable: Vec<Vec<Term>>,
    /// The rows that the last round found.
    pub recent: Vec<Term>,
}

#[inline(always)]
pub fn shard_of(first: Term, shards: usize) -> usize {
    // Neighbouring terms stay together, which keeps sorted output nearly sorted.
    let hash = (first.bits() >> 3).wrapping_mul(0x9e37_79b9);
    ((u64::from(hash) * shards as u64) >> 32) as usize
}

impl Growing {
    /// An empty relation that can be looked up by each of `keys`.
    pub fn new(arity: usize, mut keys: Vec<Vec<usize>>, shards: usize) -> Self {
        let mut orders = vec![(0..arity).collect::<Vec<_>>()];
        // A key that contains a shorter one shares its order.
        keys.sort_by_key(Vec::len);
        for key in keys {
            if orders.iter().any(|order| order.len() >= key.len() && covers(order, &key)) {
                continue;
            }
            match orders.iter_mut().skip(1).find(|order| order.iter().all(|c| key.contains(c))) {
                Some(order) => complete(order, key),
                None => orders.push(key),
            }
        }
        orders.iter_mut().for_each(|order| complete(order, 0..arity));
        let shards = vec![vec![Shard::default(); shards]; orders.len()];
        Growing { width: arity.max(1), orders, shards, trusts_rounds: false }
    }

    /// Which order serves lookups by `key`, if any does.
    pub fn order_for(&self, key: &[usize]) -> Option<usize> {
        self.orders.iter().position(|order| covers(order, key))
    }

    pub fn recent_rows(&self) -> usize {
        self.shards[0].iter().map(|shard| shard.recent.len()).sum::<usize>() / self.width
    }

    pub fn has_stable_rows(&self) -> bool {
        self.shards[0].iter().any(|shard| !shard.stable.is_empty())
    }

    /// How many rows of `runs` are neither known nor among those `found` before, shard by shard.
    pub fn count_new(&self, runs: &[Vec<Vec<Term>>], found: &[Vec<Vec<Term>>]) -> usize {
        let shards = itertools::izip!(&self.shards[0], runs, found);
        let new = shards.map(|(shard, runs, found)| {
            let mut run = runs::merge_all(runs.clone(), self.width, false);
            for known in shard.stable.iter().chain([&shard.recent]).chain(found) {
                runs::subtract(&mut run, known, self.width);
            }
            run.len() / self.width
        });
        new.sum()
    }

    /// Ends a round. `found` holds, for each shard, the runs that the clauses produced.
    pub fn advance(&mut self, found: Vec<Vec<Vec<Term>>>, parallel: bool) {
        let (width, trusts_rounds) = (self.width, self.trusts_rounds);
        let (natural, others) = self.shards.split_first_mut().expect("the natural order is there");
        super::stratum::each(
            natural.iter_mut().zip(found).collect(),
            parallel,
            |(shard, found)| {
                shard.settle(width);
                shard.recent = runs::merge_all(found, width, false);
                for known in shard.stable.iter().filter(|_| !trusts_rounds) {
                    runs::subtract(&mut shard.recent, known, width);
                }
            },
        );
        let orders = others.iter_mut().zip(&self.orders[1..]);
        let shards = orders
            .flat_map(|(shards, order)| shards.iter_mut().enumerate().map(move |s| (order, s)));
        super::stratum::each(shards.collect(), parallel, |(order, (number, shard))| {
            shard.settle(width);
            let mut rows = Vec::new();
            for row in natural.iter().flat_map(|shard| shard.recent.chunks_exact(width)) {
                if shard_of(row[order[0]], natural.len()) == number {
                    rows.extend(order.iter().map(|&column| row[column]));
                }
            }
            shard.recent = runs::sort(rows, width);
        });
    }

    /// All the rows, as one run.
    pub fn finish(mut self, parallel: bool) -> Vec<Term> {
        self.shards.truncate(1);
        let shards = self.shards.into_iter().flatten();
        let all = shards.flat_map(|shard| shard.stable.into_iter().chain([shard.recent]));
        runs::merge_all(all.filter(|run| !run.is_empty()).collect(), self.width, parallel)
    }
}

impl Shard {
    fn settle(&mut self, width: usize) {
        runs::stack(&mut self.stable, std::mem::take(&mut self.recent), width);
    }
}

/// Appends the `columns` that `order` lacks.
fn complete(order: &mut Vec<usize>, columns: impl IntoIterator<Item = usize>) {
    for column in columns {
        if !order.contains(&column) {
            order.push(column);
        }
    }
}
