//! When the search must stop.
//!
//! Work is counted in rough machine steps and never read off a clock, so that only a time limit can
//! make two runs differ.

use std::time::{Duration, Instant};

use super::Stop;
use super::grow::Growth;
use crate::classifier::model::Examples;

/// The work allowed when no limit is given: a few seconds' worth, and more with many examples.
const DEFAULT_WORK: u64 = 3_000_000_000;
const DEFAULT_WORK_PER_EXAMPLE: u64 = 120_000;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// What the time limit counts from.
    pub started: Instant,
    pub time: Option<Duration>,
    /// How many queries may be scored.
    pub nodes: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { started: Instant::now(), time: None, nodes: None }
    }
}

pub struct Budget {
    limits: Limits,
    max_work: u64,
    pub work: u64,
    pub nodes: u64,
}

impl Budget {
    pub fn new(limits: &Limits, examples: &Examples) -> Self {
        let max_work = match (limits.time, limits.nodes) {
            (None, None) => DEFAULT_WORK + DEFAULT_WORK_PER_EXAMPLE * examples.count() as u64,
            _ => u64::MAX,
        };
        Budget { limits: *limits, max_work, work: 0, nodes: 0 }
    }

    pub fn charge(&mut self, growth: Growth) {
        self.work += growth.work;
        self.nodes += growth.children;
    }

    pub fn out_of_time(&self) -> bool {
        self.limits.time.is_some_and(|time| self.limits.started.elapsed() >= time)
    }

    /// The limit that has been reached. The first query is always grown, to have some answer.
    pub fn spent(&self) -> Option<Stop> {
        if self.work == 0 {
            None
        } else if self.limits.nodes.is_some_and(|nodes| self.nodes >= nodes) {
            Some(Stop::NodeLimit)
        } else if self.work >= self.max_work {
            Some(Stop::DefaultEffort)
        } else {
            self.out_of_time().then_some(Stop::TimeLimit)
        }
    }
}
