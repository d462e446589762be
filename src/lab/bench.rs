//! How fast a subject loads, reasons and takes changes, and in how much memory.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{Subject, Workload, timed};
use crate::datalog::{Engine, Facts, Live, Plan, memory_in_use};
use crate::error::{Place, Result};
use crate::owl::{self, Axiom, Kind};
use crate::project::ProjectFile;
use crate::project::transfer::{Keep, Options, Study};
use crate::rules::{Edits, Rules};
use crate::source::{Change, Statement};

/// How often the memory in use is read.
const SAMPLING: Duration = Duration::from_millis(2);

#[derive(Clone, Debug)]
pub struct Trial {
    pub engine: Engine,
    /// At most this many updates are timed, and none is started after `update_time`.
    pub updates: usize,
    pub update_time: Duration,
    pub seed: u64,
}

/// The figures for one executor and one number of threads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measurement {
    pub engine: String,
    pub threads: usize,
    pub load_seconds: f64,
    pub reasoning_seconds: f64,
    /// In the output relations.
    pub facts: usize,
    pub facts_per_second: f64,
    /// How many updates the latencies are taken over.
    pub updates: usize,
    pub update_median_ms: Option<f64>,
    pub update_p99_ms: Option<f64>,
    /// Of the whole process, which should therefore do nothing else.
    pub peak_memory_bytes: u64,
}

/// A subject that has been loaded and reasoned over.
struct Run {
    load: f64,
    reasoning: f64,
    facts: usize,
    /// The seconds of each update.
    updates: Vec<f64>,
}

impl Trial {
    /// Measures `subject` on the threads of rayon's pool.
    pub fn measure(&self, subject: &Subject, edits: &Edits) -> Result<Measurement> {
        let (run, peak_memory_bytes) = with_peak_memory(|| match subject {
            Subject::Transfer(project) => self.study(project, edits),
            _ => {
                let (workload, load) = timed(|| subject.load(edits, None, 0))?;
                Ok(Run { load, ..self.workload(&workload)? })
            }
        });
        let Run { load, reasoning, facts, mut updates } = run?;
        updates.sort_by(f64::total_cmp);
        // The nearest rank: a latency that was really seen.
        let percentile = |percent: usize| {
            updates.get((updates.len() * percent).div_ceil(100).checked_sub(1)?).map(|s| s * 1e3)
        };
        Ok(Measurement {
            engine: format!("{:?}", self.engine).to_lowercase(),
            threads: rayon::current_num_threads(),
            load_seconds: load,
            reasoning_seconds: reasoning,
            facts,
            facts_per_second: facts as f64 / reasoning,
            updates: updates.len(),
            update_median_ms: percentile(50),
            update_p99_ms: percentile(99),
            peak_memory_bytes,
        })
    }

    /// Makes each of the `choices` in turn and then undoes it. `update` times itself, so that it
    /// can prepare first.
    fn updates<T>(
        &self,
        choices: Vec<T>,
        mut update: impl FnMut(&T, bool) -> Result<f64>,
    ) -> Result<Vec<f64>> {
        let started = Instant::now();
        let steps = choices.iter().cycle().flat_map(|choice| [(choice, false), (choice, true)]);
        let steps = steps.take(self.updates).take_while(|_| started.elapsed() < self.update_time);
        steps.map(|(choice, is_undone)| update(choice, is_undone)).collect()
    }

    fn choose<T>(&self, all: impl Iterator<Item = T>) -> Vec<T> {
        let (mut all, mut rng) = (all.collect_vec(), ChaCha8Rng::seed_from_u64(self.seed));
        all.shuffle(&mut rng);
        all.truncate(self.updates);
        all
    }

    /// An update withdraws one axiom or input fact, and the next puts it back.
    fn workload(&self, workload: &Workload) -> Result<Run> {
        let Workload { program, terms, axioms, .. } = workload;
        let none = Facts::default();
        // The live executor counts its inputs. An axiom's facts may also be another's, so they stay
        // counted, but a line that a file repeats is one fact.
        let facts =
            if axioms.is_empty() { workload.facts.without(&none) } else { workload.facts.clone() };
        let mut live = None;
        let ((plan, outputs), reasoning) = timed(|| {
            let plan = Plan::new(program, terms)?;
            let outputs = match self.engine {
                Engine::Batch => plan.run(&facts, Engine::Batch)?,
                Engine::Live => live.insert(Live::start(&plan)).commit(&facts, &none)?.added,
            };
            Ok((plan, outputs))
        })?;
        let count = outputs.tables().map(|(_, table)| table.len()).sum();
        drop(outputs);

        let choices = match axioms.is_empty() {
            true => self.input_facts(&plan, &facts),
            false => {
                let logical = axioms.iter().filter(|axiom| !axiom.is_declaration());
                let chosen = self.choose(logical).into_iter();
                chosen
                    .map(|axiom| owl::facts_of([axiom], terms).without(&owl::facts_of([], terms)))
                    .collect()
            }
        };
        let updates = self.updates(choices, |withdrawn, is_undone| match &mut live {
            Some(live) if is_undone => Ok(timed(|| live.commit(withdrawn, &none))?.1),
            Some(live) => Ok(timed(|| live.commit(&none, withdrawn))?.1),
            None => {
                let now = facts.without(if is_undone { &none } else { withdrawn }).unindexed();
                Ok(timed(|| plan.run(&now, Engine::Batch))?.1)
            }
        })?;
        Ok(Run { load: 0.0, reasoning, facts: count, updates })
    }

    fn input_facts(&self, plan: &Plan, facts: &Facts) -> Vec<Facts> {
        // In the order of value, so that every process chooses the same ones.
        let rows = plan.inputs().flat_map(|(name, _)| {
            let rows = facts.rows(name).sorted_by(|a, b| plan.terms().compare_rows(a, b));
            rows.map(move |row| (name, row))
        });
        let alone = |(name, row)| {
            let mut fact = Facts::default();
            fact.insert(name, row);
            fact
        };
        self.choose(rows).into_iter().map(alone).collect()
    }

    /// An update puts one of a domain's keys in a new class, and the next withdraws that. Either
    /// changes the closure of every sample that has the key.
    fn study(&self, project: &ProjectFile, edits: &Edits) -> Result<Run> {
        let (rules, engine) = (Rules::new([edits.clone()])?, self.engine);
        let options = Options { rules, engine, state: Keep::Nothing, ..Options::default() };
        let (mut study, whole) = timed(|| Study::open(project.path(), options))?;
        let (reasoning, facts) =
            (study.closing_times().whole.as_secs_f64(), study.sample_entailments());
        let terms = study.words().0.clone();
        let class = owl::class_term(&terms, terms.iri("urn:surnia:bench"));
        let updates = self.updates(self.choose(study.keys().unique()), |&key, is_undone| {
            let statement = Statement::Axiom(Axiom::new(Kind::ClassAssertion, &[class, key]));
            let change = Change { is_added: !is_undone, statement, place: Place::file("bench") };
            Ok(timed(|| study.apply(&[change]))?.1)
        })?;
        Ok(Run { load: whole - reasoning, reasoning, facts, updates })
    }
}

fn with_peak_memory<T>(job: impl FnOnce() -> T) -> (T, u64) {
    let (running, ended) = channel::<()>();
    std::thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            let mut peak = memory_in_use();
            while ended.recv_timeout(SAMPLING) == Err(RecvTimeoutError::Timeout) {
                peak = peak.max(memory_in_use());
            }
            peak.max(memory_in_use())
        });
        let result = job();
        drop(running);
        (result, watcher.join().expect("reading the memory does not panic"))
    })
}
