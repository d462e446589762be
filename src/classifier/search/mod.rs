//! The search for the best union of conjunctive queries. It is exact, and can stop at any time.
//!
//! Two searches take turns, each with ever more work. A beam search finds good queries early. An
//! exhaustive one grows every query by size and combines them by branch and bound; only it can
//! prove an answer optimal, and it prunes with the beam's answers.

mod beam;
mod budget;
mod combine;
mod exhaust;
mod grow;
mod record;

use rustc_hash::FxHashSet;

use super::model::{Examples, Model};
use super::patterns::Patterns;
use super::query::{Conjunction, Query};
use super::reach::Reach;
use super::score::{Fit, Score};
use crate::datalog::Term;
use budget::Budget;
pub use budget::Limits;
use record::Record;
pub use record::{Found, Improvement};

/// Which kind of error a query may not make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Only the score counts.
    #[default]
    Best,
    /// The query matches no negative example.
    NoFalsePositives,
    /// The query matches every positive example.
    NoFalseNegatives,
}

/// What to look for.
#[derive(Clone, Debug)]
pub struct Goal {
    pub score: Score,
    pub mode: Mode,
    /// In each disjunct.
    pub max_atoms: usize,
    pub max_disjuncts: usize,
    /// The classes and properties that the query may not use.
    pub excluded: FxHashSet<Term>,
}

impl Default for Goal {
    fn default() -> Self {
        let (score, mode, excluded) = Default::default();
        Goal { score, mode, max_atoms: 4, max_disjuncts: 3, excluded }
    }
}

/// Why the search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// No query within the bounds scores higher.
    Proved,
    TimeLimit,
    NodeLimit,
    /// The work allowed when no limit is given ran out.
    DefaultEffort,
    /// There were too many queries to keep.
    Memory,
    /// Every query was tried, but not with every constant and threshold.
    SampledConstants,
    /// Every query was tried, except some cyclic ones that were too costly to match.
    CostlyCycles,
    /// Every query was tried, except those that might look beyond a border.
    OutOfReach,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// None if no query that was tried suits the mode and has a score.
    pub best: Option<Found>,
    /// The most faithful query seen of each size, where that beats all shorter ones.
    pub trade_off: Vec<Found>,
    pub improvements: Vec<Improvement>,
    pub stop: Stop,
    /// How many queries were scored.
    pub nodes: u64,
}

/// The queries that may be tried.
struct Space<'a> {
    model: &'a Model,
    examples: &'a Examples,
    reach: &'a Reach,
    patterns: Patterns,
    goal: &'a Goal,
    deadline: Option<std::time::Instant>,
}

impl Space<'_> {
    /// How many positive examples a disjunct must match. With a constant, one would be a listing.
    fn least_positives(&self, has_constant: bool) -> usize {
        if has_constant { self.examples.positives.min(2) } else { 1 }
    }
}

struct Search<'a> {
    space: &'a Space<'a>,
    record: Record<'a>,
    budget: Budget,
}

const FIRST_WIDTH: usize = 2;
const LAST_WIDTH: usize = 2048;
/// The least work that the exhaustive search gets in a turn.
const FIRST_TURN: u64 = 2_000_000;

/// Finds the query that best tells the positive examples from the negative ones.
pub fn search(
    model: &Model,
    examples: &Examples,
    reach: &Reach,
    goal: &Goal,
    limits: &Limits,
) -> Outcome {
    let patterns = Patterns::new(model, examples, goal.max_atoms, &goal.excluded);
    let deadline = limits.time.and_then(|time| limits.started.checked_add(time));
    let space = Space { model, examples, reach, patterns, goal, deadline };
    let record = Record::new(goal, examples, limits.started);
    let mut search = Search { space: &space, record, budget: Budget::new(limits, examples) };
    let everything = Conjunction::everything(examples.arity);
    let fit = search.record.fit(examples.split(&examples.all()), 0, 1);
    search.record.offer(fit, || Query { disjuncts: vec![everything] });

    let mut exhaustive = exhaust::Exhaustive::new(&search);
    let (mut width, mut turn) = (FIRST_WIDTH, FIRST_TURN);
    let stop = loop {
        let before = search.budget.work;
        if width <= LAST_WIDTH {
            search.improve(width);
            width *= 4;
        }
        turn = (2 * turn).max(search.budget.work - before);
        match (exhaustive.advance(&mut search, turn), search.budget.spent()) {
            (Some(Stop::Memory), None) if width <= LAST_WIDTH => {}
            (Some(stop), _) | (_, Some(stop)) => break stop,
            (None, None) => {}
        }
    };
    if stop != Stop::Proved {
        search.tune_thresholds();
    }
    search.record.finish(stop, search.budget.nodes)
}

/// How `query` fits the examples.
pub fn fit(examples: &Examples, matched: &super::model::Coverage, query: &Query) -> Fit {
    let (tp, fp) = examples.split(matched);
    let (positives, negatives) = (examples.positives, examples.count() - examples.positives);
    Fit { positives, negatives, tp, fp, atoms: query.atoms(), disjuncts: query.disjuncts.len() }
}
