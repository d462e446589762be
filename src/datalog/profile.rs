//! What each rule costs, over all that the batch executor runs while a job is recorded.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::ast::{NamedRule, Span};

/// The costs of one rule as it was written, with those of its stored parts.
#[derive(Clone, Debug, Serialize)]
pub struct RuleCost {
    #[serde(flatten)]
    pub rule: NamedRule,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// Summed over threads: its joins, its indexes, and its share of merging.
    pub seconds: f64,
    /// The rows that its joins gave, repeats included.
    pub rows: usize,
    /// The facts that it was the first to derive.
    pub facts: usize,
    /// What those facts and its stored parts take, in every order that their stratum keeps.
    pub bytes: usize,
}

impl Cost {
    pub(super) fn of_time(time: Duration) -> Self {
        Cost { seconds: time.as_secs_f64(), ..Cost::default() }
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, more: Cost) {
        self.seconds += more.seconds;
        self.rows += more.rows;
        self.facts += more.facts;
        self.bytes += more.bytes;
    }
}

static IS_ON: AtomicBool = AtomicBool::new(false);
static COSTS: Mutex<Option<FxHashMap<Span, Cost>>> = Mutex::new(None);

/// Runs `job`, and gives the cost of each rule that ran in the process meanwhile, the slowest first.
pub fn record<T>(job: impl FnOnce() -> T) -> (T, Vec<RuleCost>) {
    *COSTS.lock() = Some(FxHashMap::default());
    IS_ON.store(true, Ordering::Relaxed);
    let result = job();
    IS_ON.store(false, Ordering::Relaxed);

    // A file is parsed once for each program that it is part of.
    let mut rules = FxHashMap::<NamedRule, Cost>::default();
    for (span, cost) in COSTS.lock().take().into_iter().flatten() {
        let mut rule = span.named_rule();
        if rule.rule.is_empty() {
            rule.rule = "(inputs of worlds)".to_owned();
        }
        *rules.entry(rule).or_default() += cost;
    }
    let slowest = |a: &RuleCost, b: &RuleCost| b.cost.seconds.total_cmp(&a.cost.seconds);
    (
        result,
        rules.into_iter().map(|(rule, cost)| RuleCost { rule, cost }).sorted_by(slowest).collect(),
    )
}

pub(super) fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

pub(super) fn add(span: &Span, cost: Cost) {
    if let Some(costs) = &mut *COSTS.lock() {
        *costs.entry(span.clone()).or_default() += cost;
    }
}

/// Runs `work`, and charges its time to the rule at `span`.
#[inline]
pub(super) fn timed<T>(span: &Span, work: impl FnOnce() -> T) -> T {
    let started = is_on().then(std::time::Instant::now);
    let result = work();
    if let Some(started) = started {
        add(span, Cost::of_time(started.elapsed()));
    }
    result
}
