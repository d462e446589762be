//! The best queries so far, and what a query must reach to replace them.

use std::time::{Duration, Instant};

use super::{Goal, Mode, Outcome, Stop};
use crate::classifier::model::Examples;
use crate::classifier::query::Query;
use crate::classifier::score::{Fit, TOLERANCE};

#[derive(Clone, Debug)]
pub struct Found {
    pub query: Query,
    pub fit: Fit,
    pub score: f64,
}

/// A query that was the best for a while.
#[derive(Clone, Copy, Debug)]
pub struct Improvement {
    pub after: Duration,
    pub fit: Fit,
}

pub struct Record<'a> {
    goal: &'a Goal,
    /// A perfect fit of the largest size.
    largest: Fit,
    /// Whether bounds and dominance hold for this score.
    pub monotone: bool,
    /// Whether the shortest of the disjuncts with one coverage is as good as any.
    pub likes_short: bool,
    pub best: Option<Found>,
    /// The most faithful query with each number of atoms.
    by_size: Vec<Option<Found>>,
    started: Instant,
    improvements: Vec<Improvement>,
}

impl<'a> Record<'a> {
    pub fn new(goal: &'a Goal, examples: &Examples, started: Instant) -> Self {
        let largest = Fit {
            positives: examples.positives,
            negatives: examples.count() - examples.positives,
            tp: examples.positives,
            fp: 0,
            atoms: goal.max_atoms * goal.max_disjuncts,
            disjuncts: goal.max_disjuncts,
        };
        let monotone = goal.score.is_monotone(&largest, true);
        let likes_short = monotone || goal.score.is_monotone(&largest, false);
        let (by_size, improvements) = (vec![None; largest.atoms + 1], Vec::new());
        Record { goal, largest, monotone, likes_short, best: None, by_size, started, improvements }
    }

    pub fn fit(&self, (tp, fp): (usize, usize), atoms: usize, disjuncts: usize) -> Fit {
        Fit { tp, fp, atoms, disjuncts, ..self.largest }
    }

    fn suits_mode(&self, fit: &Fit) -> bool {
        match self.goal.mode {
            Mode::Best => true,
            Mode::NoFalsePositives => fit.fp == 0,
            Mode::NoFalseNegatives => fit.tp == fit.positives,
        }
    }

    /// Whether a query with this fit would be the best so far. Ties go to the shorter query.
    pub fn is_beaten_by(&self, fit: &Fit) -> bool {
        let score = if self.suits_mode(fit) { self.goal.score.of(fit) } else { f64::NEG_INFINITY };
        self.best.as_ref().map_or(score.is_finite(), |best| {
            let shorter = (fit.atoms, fit.disjuncts) < (best.fit.atoms, best.fit.disjuncts);
            score > best.score + if shorter { -TOLERANCE } else { TOLERANCE }
        })
    }

    /// Whether a query that is in no way better than `bound` could be the best so far.
    pub fn is_open_to(&self, bound: &Fit) -> bool {
        !self.monotone || self.is_beaten_by(bound)
    }

    /// Whether a disjunct that is in no way better than `bound` could be part of a better query.
    pub fn has_use_for(&self, bound: &Fit) -> bool {
        let joined = Fit { tp: bound.positives, atoms: bound.atoms + 1, disjuncts: 2, ..*bound };
        self.is_open_to(bound) || (self.goal.max_disjuncts > 1 && self.is_open_to(&joined))
    }

    pub fn offer(&mut self, fit: Fit, query: impl FnOnce() -> Query) {
        let best = self.is_beaten_by(&fit);
        let rival = self.by_size[fit.atoms].as_ref();
        let faithful = self.suits_mode(&fit)
            && rival.is_none_or(|rival| fit.balanced_accuracy() > rival.fit.balanced_accuracy());
        if !best && !faithful {
            return;
        }
        let found = Found { query: query(), fit, score: self.goal.score.of(&fit) };
        if faithful {
            self.by_size[fit.atoms] = Some(found.clone());
        }
        if best {
            self.improvements.push(Improvement { after: self.started.elapsed(), fit });
            self.best = Some(found);
        }
    }

    pub fn finish(self, stop: Stop, nodes: u64) -> Outcome {
        let mut trade_off: Vec<Found> = self.by_size.into_iter().skip(1).flatten().collect();
        trade_off.dedup_by(|longer, shorter| {
            longer.fit.balanced_accuracy() <= shorter.fit.balanced_accuracy() + TOLERANCE
        });
        Outcome { best: self.best, trade_off, improvements: self.improvements, stop, nodes }
    }
}
