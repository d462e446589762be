//! Good queries early: beam search for one disjunct at a time, given the others.

use std::hash::BuildHasher;
use std::ops::Bound;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::combine::Pool;
use super::grow::Growth;
use super::{FIRST_WIDTH, Search};
use crate::classifier::matching::Matcher;
use crate::classifier::model::Coverage;
use crate::classifier::query::{Atom, Conjunction, Query, Test};
use crate::classifier::score::Fit;

/// The backtracking steps that a cyclic query may take for each example.
const PATIENCE: u64 = 50;
/// How many queries grow between two looks at the budget. Fixed, so threads change no result.
const BATCH: usize = 8;
/// The beam keeps the best queries by recall less each of these multiples of the false alarm rate.
const CAUTION: [f64; 3] = [0.5, 1.0, 4.0];
/// How often the disjuncts of the best query are each sought again, at one width.
const MAX_ROUNDS: usize = 4;
/// The most that the disjuncts kept for combining may take.
const MAX_POOL_BYTES: usize = 64 << 20;

/// A child of a query in the beam, and the fit of the union that it would complete.
#[derive(Clone, Copy)]
struct Candidate {
    parent: usize,
    atom: Atom,
    fit: Fit,
    coverage_hash: u64,
}

fn merit(fit: &Fit, caution: f64) -> f64 {
    fit.recall() + caution * fit.specificity()
}

impl Search<'_> {
    /// Improves the record with beams of this width.
    pub(super) fn improve(&mut self, width: usize) {
        let (most, start) = (self.space.goal.max_disjuncts, self.budget.work);
        let (mut pool, mut tried) = (Pool::default(), FxHashSet::default());
        // A broad first disjunct can hide a union of narrow ones, so those are tried too.
        let mut narrow = Vec::new();
        while narrow.len() < most && tried.insert(narrow.clone()) {
            narrow.extend(self.complete(&narrow, width, &mut pool));
        }
        for _ in 0..MAX_ROUNDS {
            let Some(best) = self.record.best.clone() else { break };
            let disjuncts = best.query.disjuncts;
            let kept = disjuncts.iter().cloned().combinations(disjuncts.len() - 1);
            for others in
                (disjuncts.len() < most).then(|| disjuncts.clone()).into_iter().chain(kept)
            {
                if tried.insert(others.clone()) {
                    self.complete(&others, width, &mut pool);
                }
            }
        }
        if most > 1 {
            let until = self.budget.work + (self.budget.work - start) / 2;
            // Only the exhaustive search needs to know whether all unions were seen.
            let _ = self.combine(&mut pool, until);
        }
        self.tune_thresholds();
    }

    /// The examples that none of `disjuncts` matches, and the fit of their union.
    fn remainder(&mut self, disjuncts: &[Conjunction]) -> (Coverage, Fit) {
        let examples = self.space.examples;
        let mut open = examples.all();
        for disjunct in disjuncts {
            let mut matcher = Matcher::new(self.space.model, disjunct, 0);
            let matched = matcher.coverage(examples, &open);
            open.difference_with(&matched.expect("the steps are not limited"));
            self.budget.work += matcher.work;
        }
        let (all, left) = (examples.split(&examples.all()), examples.split(&open));
        let atoms = disjuncts.iter().map(|disjunct| disjunct.atoms.len()).sum();
        (open, self.record.fit((all.0 - left.0, all.1 - left.1), atoms, disjuncts.len()))
    }

    /// Offers `others` with one more disjunct. Returns a disjunct that makes few false alarms.
    fn complete(
        &mut self,
        others: &[Conjunction],
        width: usize,
        pool: &mut Pool,
    ) -> Option<Conjunction> {
        let space = self.space;
        let (open, base) = self.remainder(others);
        // Cycles cost the most to match, so the first beam leaves them to later ones. Between the
        // individuals of a tuple, though, a link is the first thing to try.
        let patience = if width == FIRST_WIDTH && space.examples.arity == 1 { 0 } else { PATIENCE };
        let mut beam = vec![Conjunction::everything(space.examples.arity)];
        let mut narrowest = (merit(&base, CAUTION[2]), None);
        for atoms in 1..=space.goal.max_atoms {
            let mut candidates = Vec::new();
            for (batch, parents) in beam.chunks(BATCH).enumerate() {
                if self.budget.spent().is_some() {
                    return None;
                }
                let grow = |(offset, parent)| {
                    let mut children = Vec::new();
                    if atoms > 1 && self.budget.out_of_time() {
                        return (children, Growth::default());
                    }
                    let growth = space.grow(parent, &open, patience, |child| {
                        let counts = (base.tp + child.tp, base.fp + child.fp);
                        children.push(Candidate {
                            parent: batch * BATCH + offset,
                            atom: child.atom,
                            fit: self.record.fit(counts, base.atoms + atoms, base.disjuncts + 1),
                            coverage_hash: FxBuildHasher.hash_one(child.coverage.as_slice()),
                        });
                    });
                    (children, growth)
                };
                let grown: Vec<_> = parents.par_iter().enumerate().map(grow).collect();
                for (children, growth) in grown {
                    self.budget.charge(growth);
                    self.budget.work += 200 * growth.children;
                    for child in &children {
                        let query = || beam[child.parent].with(child.atom);
                        let union = || Query { disjuncts: [others, &[query()]].concat() };
                        self.record.offer(child.fit, union);
                        if merit(&child.fit, CAUTION[2]) > narrowest.0 {
                            narrowest = (merit(&child.fit, CAUTION[2]), Some(query()));
                        }
                    }
                    candidates.extend(children);
                }
            }
            let chosen = self.choose(&beam, &candidates, width, atoms < space.goal.max_atoms);
            self.add_to_pool(&chosen, pool);
            let worth_growing = |fit: &Fit| {
                let bound = Fit { fp: base.fp, atoms: fit.atoms + 1, ..*fit };
                let last = fit.disjuncts == space.goal.max_disjuncts;
                let tp = if last { fit.tp } else { fit.positives };
                fit.fp > base.fp && self.record.is_open_to(&Fit { tp, ..bound })
            };
            beam = chosen.into_iter().filter(|(_, fit)| worth_growing(fit)).map(|c| c.0).collect();
        }
        narrowest.1
    }

    /// The candidates that make up the next beam.
    fn choose(
        &self,
        beam: &[Conjunction],
        candidates: &[Candidate],
        width: usize,
        will_grow: bool,
    ) -> Vec<(Conjunction, Fit)> {
        // A link to a new variable pays off only later, so such queries compete among themselves.
        let variables = beam.iter().map(Conjunction::variables).collect_vec();
        let (opening, closed): (Vec<&Candidate>, Vec<_>) = candidates
            .iter()
            .partition(|child| child.atom.ends().contains(&variables[child.parent]));
        let closed = closed.into_iter().unique_by(|child| child.coverage_hash).collect_vec();
        let best = |among: &[&Candidate], count: usize, merit: &dyn Fn(&Fit) -> f64| {
            let ranked = among.iter().map(|child| merit(&child.fit)).enumerate();
            let top = ranked.k_smallest_by(count, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            top.map(|(position, _)| *among[position]).collect_vec()
        };
        let mut chosen = best(&closed, width, &|fit| self.space.goal.score.of(fit));
        for caution in CAUTION {
            chosen.extend(best(&closed, width, &|fit| merit(fit, caution)));
        }
        if will_grow {
            let is_bare =
                |query: &Conjunction| query.atoms.iter().all(|a| matches!(a, Atom::Link(..)));
            let (bare, mixed): (Vec<_>, Vec<_>) =
                opening.into_iter().partition(|child| is_bare(&beam[child.parent]));
            chosen.extend(best(&bare, 4 * width, &|fit| merit(fit, CAUTION[0])));
            chosen.extend(best(&mixed, 2 * width, &|fit| merit(fit, CAUTION[0])));
        }
        let queries =
            chosen.into_iter().map(|child| (beam[child.parent].with(child.atom), child.fit));
        queries.unique_by(|(query, _)| query.key()).collect()
    }

    fn add_to_pool(&mut self, chosen: &[(Conjunction, Fit)], pool: &mut Pool) {
        let (space, all) = (self.space, self.space.examples.all());
        for (query, _) in chosen.iter().filter(|_| space.goal.max_disjuncts > 1) {
            if pool.bytes > MAX_POOL_BYTES || self.budget.spent().is_some() {
                return;
            }
            let mut growth = Growth::default();
            if let Some(coverage) = space.cover(query, &all, PATIENCE, &mut growth) {
                let fit = self.record.fit(space.examples.split(&coverage), query.atoms.len(), 1);
                pool.add(&fit, &coverage, true, || query.clone());
            }
            self.budget.charge(growth);
        }
    }

    /// Moves each threshold of the best query over all of its property's values, in halving steps.
    pub(super) fn tune_thresholds(&mut self) {
        let Some(best) = self.record.best.clone().filter(|_| !self.space.patterns.complete) else {
            return;
        };
        for (disjunct, conjunction) in best.query.disjuncts.iter().enumerate() {
            (0..conjunction.atoms.len()).for_each(|atom| self.tune(disjunct, atom));
        }
    }

    fn tune(&mut self, disjunct: usize, atom: usize) {
        let Some(best) = self.record.best.clone() else { return };
        let (space, mut query) = (self.space, best.query);
        let Atom::Test(variable, Test::Within(property, low, high)) =
            query.disjuncts[disjunct].atoms[atom]
        else {
            return;
        };
        let numbers =
            space.model.numbers(property).iter().map(|value| value.0).dedup().collect_vec();
        let is_limit = |&number: &_| [low, high].contains(&Bound::Included(number));
        let Some(mut position) = numbers.iter().position(is_limit) else { return };
        let mut others = query.disjuncts.clone();
        others.remove(disjunct);
        let (open, base) = self.remainder(&others);
        let has_constant = query.disjuncts[disjunct].atoms.iter().any(|atom| atom.has_constant());
        let mut stride = numbers.len().div_ceil(16);
        while stride > 0 && !self.budget.out_of_time() {
            let (from, mut growth) = (position, Growth::default());
            for next in [from.saturating_sub(stride), (from + stride).min(numbers.len() - 1)] {
                let [low, high] = [low, high].map(|bound| bound.map(|_| numbers[next]));
                let moved = &mut query.disjuncts[disjunct];
                moved.atoms[atom] = Atom::Test(variable, Test::Within(property, low, high));
                let Some(matched) = space.cover(moved, &open, PATIENCE, &mut growth) else {
                    continue;
                };
                let (tp, fp) = space.examples.split(&matched);
                let fit = Fit { tp: base.tp + tp, fp: base.fp + fp, ..best.fit };
                if tp >= space.least_positives(has_constant) && self.record.is_beaten_by(&fit) {
                    self.record.offer(fit, || query.clone());
                    position = next;
                }
            }
            self.budget.charge(growth);
            if position == from {
                stride /= 2;
            }
        }
    }
}
