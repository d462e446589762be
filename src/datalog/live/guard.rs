//! Stopping a commit at a limit.
//!
//! An operator cannot return an error, and one join may have no end in sight. So a limit unwinds the
//! worker's thread, silently, and the dataflow is then of no more use.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::circuit::{Origin, Round};
use crate::datalog::ast::Span;
use crate::datalog::functions::Outcome;
use crate::datalog::limits::{Allowance, spend};
use crate::error::ErrorKind;

/// By default it has no places and keeps no time, as in a worker process, which minds only its memory.
#[derive(Clone, Default)]
pub struct Guard {
    /// Each rule's place, and whether it is in a recursion that computes values.
    rules: Arc<[(Span, bool)]>,
    started: Arc<Mutex<Option<Instant>>>,
}

impl Guard {
    pub const ROWS_BETWEEN_CHECKS: usize = 1 << 12;
    /// About what a row costs in an index.
    const ROW_BYTES: usize = 64;

    pub fn new(rules: Vec<(Span, bool)>) -> Guard {
        Guard { rules: rules.into(), started: Arc::default() }
    }

    pub fn place(&self, origin: Origin) -> Span {
        self.rules.get(origin).map(|(span, _)| span.clone()).unwrap_or_default()
    }

    pub fn begin_commit(&self) {
        *self.started.lock() = Some(Instant::now());
    }

    #[cold]
    pub fn check_rows(&self, origin: Origin) {
        let spent = spend(Self::ROWS_BETWEEN_CHECKS * Self::ROW_BYTES);
        self.enforce(origin, spent.and_then(|()| self.allowance(origin).check_time()));
    }

    pub fn check_round(&self, origin: Origin, round: Round) {
        self.enforce(origin, self.allowance(origin).check_round(round.into()));
    }

    /// Returns only if the cause is no limit.
    pub fn stop_at_limit(&self, origin: Origin, cause: &str) {
        if Span::default().fault(cause).kind() == ErrorKind::Limit {
            std::panic::resume_unwind(Box::new(self.place(origin).fault(cause)));
        }
    }

    fn enforce(&self, origin: Origin, outcome: Outcome<()>) {
        outcome.unwrap_or_else(|cause| self.stop_at_limit(origin, &cause));
    }

    fn allowance(&self, origin: Origin) -> Allowance {
        let started = *self.started.lock();
        started.map_or_else(Allowance::default, |at| Allowance::new(at, self.rules[origin].1))
    }
}
