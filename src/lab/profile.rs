//! The time, rows and memory of each rule.

use serde::Serialize;

use super::{Subject, timed};
use crate::datalog::profile::{RuleCost, record};
use crate::datalog::{Engine, Plan};
use crate::error::Result;
use crate::progress::Progress;
use crate::project::classifier::{Settings, Sources, explain};
use crate::project::transfer::{Keep, Options, Study};
use crate::rules::{Edits, Rules};

#[derive(Debug, Serialize)]
pub struct Profile {
    /// By the clock, with the counting. For a project this covers reading it too.
    pub seconds: f64,
    /// The slowest first.
    pub rules: Vec<RuleCost>,
}

/// Runs `subject` on the batch executor. A project is run up to its search or its training.
pub fn profile(subject: &Subject, edits: &Edits) -> Result<Profile> {
    let rules = || Rules::new([edits.clone()]);
    match subject {
        Subject::Transfer(project) => {
            let options = Options { rules: rules()?, state: Keep::Nothing, ..Options::default() };
            of(|| Study::open(project.path(), options))
        }
        Subject::Classifier(project) => {
            let (sources, rules) = (Sources::of(project), rules()?);
            let settings = Settings { query: Some("true".into()), ..Settings::of(project)? };
            of(|| explain(&sources, settings, &rules, Engine::Batch, Progress::default()))
        }
        _ => {
            let workload = subject.load(edits, None, 0)?;
            let plan = Plan::new(&workload.program, &workload.terms)?;
            of(|| plan.run(&workload.facts, Engine::Batch))
        }
    }
}

fn of<T>(job: impl FnOnce() -> Result<T>) -> Result<Profile> {
    let (outcome, rules) = record(|| timed(job));
    Ok(Profile { seconds: outcome?.1, rules })
}
