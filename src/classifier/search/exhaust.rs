//! The exhaustive search: grow every conjunctive query by size, then combine them.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::combine::Pool;
use super::{Search, Stop};
use crate::classifier::query::{Atom, Conjunction, Query};
use crate::classifier::score::Fit;

const MAX_BYTES: usize = 600 << 20;
/// The backtracking steps that a cyclic query may take for each example.
const PATIENCE: u64 = 1000;

pub struct Exhaustive {
    /// The queries still to grow, shortest first, each with a bound on its children.
    waiting: VecDeque<(Conjunction, Fit)>,
    seen: FxHashSet<Vec<Atom>>,
    pool: Pool,
    bytes: usize,
    /// What there is to say once everything has been tried.
    verdict: Stop,
}

impl Exhaustive {
    pub fn new(search: &Search) -> Self {
        let (examples, record) = (search.space.examples, &search.record);
        let everything = Conjunction::everything(examples.arity);
        let mut pool = Pool::default();
        if !record.likes_short {
            let fit = record.fit(examples.split(&examples.all()), 0, 1);
            pool.add(&fit, &examples.all(), false, || everything.clone());
        }
        let waiting = [(everything, record.fit((examples.positives, 0), 1, 1))].into();
        Exhaustive { waiting, seen: FxHashSet::default(), pool, bytes: 0, verdict: Stop::Proved }
    }

    /// Does about `work` more work. Returns why it has ended, if it has.
    pub fn advance(&mut self, search: &mut Search, work: u64) -> Option<Stop> {
        let until = search.budget.work.saturating_add(work);
        while !self.waiting.is_empty() {
            if self.bytes + self.pool.bytes > MAX_BYTES {
                return Some(Stop::Memory);
            }
            if search.budget.work >= until || search.budget.spent().is_some() {
                return None;
            }
            let (query, bound) = self.waiting.pop_front()?;
            if search.record.has_use_for(&bound) {
                self.grow(search, &query);
            }
        }
        if search.space.goal.max_disjuncts > 1 {
            search.combine(&mut self.pool, until).ok()?;
        }
        // Whatever was passed over, nothing beats a perfect query of one atom.
        let ideal = search.record.fit((search.space.examples.positives, 0), 1, 1);
        Some(match self.verdict {
            _ if !search.record.is_open_to(&ideal) => Stop::Proved,
            Stop::Proved if !search.space.patterns.complete => Stop::SampledConstants,
            verdict => verdict,
        })
    }

    fn grow(&mut self, Search { space, record, budget }: &mut Search, parent: &Conjunction) {
        let (atoms, monotone) = (parent.atoms.len() + 1, record.monotone);
        let mut keys = 0;
        let growth = space.grow(parent, &space.examples.all(), PATIENCE, |child| {
            let query = || parent.with(child.atom);
            let fit = record.fit((child.tp, child.fp), atoms, 1);
            record.offer(fit, || Query { disjuncts: vec![query()] });
            // Another atom can only help by shutting out a negative example.
            let bound = Fit { fp: 0, atoms: atoms + 1, ..fit };
            let grows = atoms < space.goal.max_atoms
                && (child.fp > 0 || !monotone)
                && record.has_use_for(&bound);
            if grows || !record.likes_short {
                keys += 1;
                if !self.seen.insert(query().key()) {
                    return;
                }
                self.bytes += 2 * (atoms + 2) * size_of::<Atom>();
            }
            if grows {
                self.waiting.push_back((query(), bound));
            }
            if space.goal.max_disjuncts > 1 && record.has_use_for(&fit) {
                self.pool.add(&fit, child.coverage, record.likes_short, query);
            }
        });
        budget.charge(growth);
        budget.work += 800 * keys + 100 * growth.children;
        if growth.out_of_reach {
            self.verdict = Stop::OutOfReach;
        } else if growth.gave_up {
            self.verdict = Stop::CostlyCycles;
        }
    }
}
