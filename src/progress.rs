//! Progress and notes, on standard error.

use std::fmt::Display;
use std::io::Write;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

/// Where a long job reports. The default is silent, as a library should be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    shown: bool,
}

impl Progress {
    /// Reports on standard error.
    pub fn shown() -> Self {
        Progress { shown: true }
    }

    /// Tells the user something that is not a result.
    pub fn note(&self, note: impl Display) {
        if self.shown {
            // A closed standard error is no reason to lose the result.
            let _ = writeln!(std::io::stderr(), "{note}");
        }
    }

    /// Starts a stage of `steps` steps. A terminal gets a bar, and a log a line each quarter.
    pub fn stage(&self, name: &str, steps: usize) -> Stage {
        let bar = if self.shown { ProgressBar::no_length() } else { ProgressBar::hidden() };
        if let Ok(style) = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left")
        {
            bar.set_style(style);
        }
        bar.set_length(steps as u64);
        bar.set_message(name.to_owned());
        Stage { progress: *self, bar, started: Instant::now(), quarters: Default::default() }
    }
}

/// One stage of a job. Threads may share it.
pub struct Stage {
    progress: Progress,
    bar: ProgressBar,
    started: Instant,
    quarters: std::sync::atomic::AtomicU64,
}

impl Stage {
    pub fn advance(&self, steps: usize) {
        self.bar.inc(steps as u64);
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0).max(1));
        let quarter = done * 4 / all;
        let before = self.quarters.fetch_max(quarter, std::sync::atomic::Ordering::Relaxed);
        if self.bar.is_hidden() && before < quarter && done < all && self.seconds() > 2.0 {
            self.progress.note(format_args!("{}: {done}/{all}", self.bar.message()));
        }
    }

    /// Ends the stage with a line that says what came of it.
    pub fn finish(self, outcome: impl Display) {
        self.bar.finish_and_clear();
        let (name, seconds) = (self.bar.message(), self.seconds());
        self.progress.note(format_args!("{name}: {outcome} ({seconds:.1} s)"));
    }

    fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }
}
