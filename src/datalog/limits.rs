//! What stops a program that never ends or fills memory.
//!
//! Memory belongs to the process, so the limits do too, like rayon's pool. Whatever allocates
//! reports to [`spend`], which asks the system now and then: no thread watches, and an idle process
//! does nothing.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::HumanBytes;
use parking_lot::RwLock;

use super::ast::Span;
use super::functions::Outcome;
use crate::error::{Error, ErrorKind};

/// The limits of every run of rules in this process. What is not set has its default.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Limits {
    /// Stop the rules once the process holds this much, such as 500M or 16G [default: half of the
    /// machine's memory]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    pub max_memory: Option<u64>,
    /// Stop a recursion that still computes new values after N rounds [default: 2000000]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_rounds: Option<u64>,
    /// Stop any one run of the rules after this long [default: 600, and only in a recursion that
    /// computes new values]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = parse_seconds)]
    pub max_seconds: Option<Duration>,
}

const ROUNDS: u64 = 2_000_000;
const SECONDS: Duration = Duration::from_secs(600);
/// A thread asks how much memory is in use each time that it has allocated this much.
const BETWEEN_READINGS: usize = 4 << 20;

const OUT_OF_MEMORY: &str = "out of memory";
const OUT_OF_ROUNDS: &str = "out of rounds";
const OUT_OF_TIME: &str = "out of time";

static CURRENT: RwLock<Limits> =
    RwLock::new(Limits { max_memory: None, max_rounds: None, max_seconds: None });

/// Half, because merging two runs of rows needs as much again for a moment.
static HALF_OF_MEMORY: LazyLock<u64> = LazyLock::new(|| {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |group| group.total_memory);
    // The total is 0 where it cannot be read.
    if total == 0 { u64::MAX } else { total / 2 }
});

impl Limits {
    /// Makes these the limits of every later run.
    pub fn apply(self) {
        *CURRENT.write() = self;
    }

    fn memory(&self) -> u64 {
        self.max_memory.unwrap_or_else(|| *HALF_OF_MEMORY)
    }
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_uppercase().trim_end_matches('B').trim_end_matches('I') {
        "K" => Some(10),
        "M" => Some(20),
        "G" => Some(30),
        "T" => Some(40),
        _ => None,
    };
    let number = number.trim().parse().ok().filter(|number: &f64| *number > 0.0);
    let size = number.zip(shift).map(|(number, shift)| (number * (1_u64 << shift) as f64) as u64);
    size.ok_or("write a size with its unit, such as 500M or 16G")
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("write a number of seconds above 0")
}

/// The bytes that the process holds now.
pub fn memory_in_use() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}

/// Fails if the process is, or with `bytes` more would be, past its limit.
#[inline]
pub(super) fn spend(bytes: usize) -> Outcome<()> {
    thread_local!(static UNCHECKED: Cell<usize> = const { Cell::new(0) });
    let unchecked = UNCHECKED.get() + bytes;
    if unchecked < BETWEEN_READINGS {
        UNCHECKED.set(unchecked);
        return Ok(());
    }
    UNCHECKED.set(0);
    check_memory(bytes)
}

#[cold]
fn check_memory(more: usize) -> Outcome<()> {
    let fits = memory_in_use() + more as u64 <= CURRENT.read().memory();
    if fits { Ok(()) } else { Err(OUT_OF_MEMORY.into()) }
}

/// The time and the rounds that a run, or a commit, has.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Allowance {
    deadline: Option<Instant>,
    rounds: Option<u64>,
}

impl Allowance {
    /// For work that began at `started`. Only a recursion that computes values `may_not_end`.
    pub fn new(started: Instant, may_not_end: bool) -> Self {
        let limits = *CURRENT.read();
        let time = limits.max_seconds.or(may_not_end.then_some(SECONDS));
        Allowance {
            deadline: time.and_then(|time| started.checked_add(time)),
            rounds: may_not_end.then(|| limits.max_rounds.unwrap_or(ROUNDS)),
        }
    }

    pub fn check_time(&self) -> Outcome<()> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_late { Err(OUT_OF_TIME.into()) } else { Ok(()) }
    }

    pub fn check_round(&self, round: u64) -> Outcome<()> {
        if self.rounds.is_some_and(|rounds| round > rounds) {
            return Err(OUT_OF_ROUNDS.into());
        }
        self.check_time()
    }
}

impl Span {
    /// The error for the rule at this place, which could not go on for `cause`.
    pub(super) fn fault(&self, cause: &str) -> Error {
        let limits = *CURRENT.read();
        let (limit, flag) = match cause {
            OUT_OF_MEMORY => (format!("{} of memory", HumanBytes(limits.memory())), "memory"),
            OUT_OF_ROUNDS => (format!("{} rounds", limits.max_rounds.unwrap_or(ROUNDS)), "rounds"),
            OUT_OF_TIME => {
                let seconds = limits.max_seconds.unwrap_or(SECONDS).as_secs_f64();
                (format!("{seconds} seconds"), "seconds")
            }
            _ => return self.error(cause),
        };
        let rule = self.rule().map_or("a rule".into(), |rule| format!("the rule `{}`", rule.name));
        let message = format!("{rule} was still at work at the limit of {limit}");
        let error = Error::new(ErrorKind::Limit, message)
            .help(format!("bound the rule with a condition, or raise `--max-{flag}`"));
        self.place().into_iter().fold(error, Error::at)
    }
}
