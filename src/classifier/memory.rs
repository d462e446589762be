//! What one run leaves for the next, so that a change redoes only what it touches.
//!
//! A watched project runs the same code after each commit as a fresh one does. Each Datalog step
//! then finds its dataflow here, and gives it only the difference from its last inputs. Nothing here
//! is more than a cache, so a run that fails half way needs no undoing.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::model::{Examples, Model};
use super::numbering::Numbering;
use super::reach::Reach;
use super::search::{self, Goal, Limits, Outcome};
use crate::datalog::{Engine, Facts, Maintained, Plan, Program, Table, Term};
use crate::error::{Error, ErrorKind, Result};

/// A Datalog program that a run goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Mapping,
    Neighbours,
    /// The borders of one chunk of the examples.
    Borders(usize),
    BorderMapping,
    Closure,
    BorderClosure,
    Support,
    Reach,
    Answers,
}

/// The default keeps nothing. Clones share what is kept.
#[derive(Clone, Default)]
pub struct Memory(Option<Arc<Mutex<Kept>>>);

#[derive(Default)]
struct Kept {
    dataflows: FxHashMap<Step, Dataflow>,
    numberings: FxHashMap<String, Arc<Numbering>>,
    examples: FxHashMap<Vec<Term>, usize>,
    search: Option<Searched>,
    work: Work,
    /// Whether there has been an answer to go on from, and no dataflow has been stopped since.
    can_refuse: bool,
}

struct Dataflow {
    program: Program,
    maintained: Maintained,
    is_used: bool,
}

/// All that a search read, and what it found.
struct Searched {
    model: Arc<Model>,
    examples: Examples,
    reach: Reach,
    settings: String,
    outcome: Outcome,
}

/// What some runs had to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Work {
    pub searched: bool,
    /// How many dataflows were built and loaded anew.
    pub dataflows_started: usize,
    /// How many derived facts came or went.
    pub facts_changed: usize,
}

impl Memory {
    /// One that keeps each step on the live executor. All its runs must share their `Terms`.
    pub fn live() -> Memory {
        Memory(Some(Arc::default()))
    }

    /// Calls `run`, and says what that took. If it succeeds, the dataflows that it did not need are dropped.
    ///
    /// Once there has been an answer, reaching a limit counts as bad input, unless a dataflow was stopped.
    pub fn account<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<(T, Work)> {
        let outcome = run();
        let Some(mut kept) = self.0.as_deref().map(Mutex::lock) else {
            return Ok((outcome?, Work::default()));
        };
        // The mapping runs only if the ontology or the rows have changed.
        kept.dataflows.retain(|step, dataflow| {
            std::mem::take(&mut dataflow.is_used) || *step == Step::Mapping || outcome.is_err()
        });
        let work = std::mem::take(&mut kept.work);
        match outcome {
            Err(error) if error.kind() == ErrorKind::Limit && kept.can_refuse => {
                Err(Error::input(error))
            }
            outcome => {
                kept.can_refuse |= outcome.is_ok();
                Ok((outcome?, work))
            }
        }
    }

    /// The outputs of `program`, which `plan` plans.
    pub(super) fn run(
        &self,
        step: Step,
        program: &Program,
        plan: impl FnOnce() -> Result<Plan>,
        inputs: Facts,
        engine: Engine,
    ) -> Result<Facts> {
        let Some(mut kept) = self.0.as_deref().map(Mutex::lock) else {
            return plan()?.run(&inputs, engine);
        };
        let Kept { dataflows, work, can_refuse, .. } = &mut *kept;
        let mut failed = |error: &Error| *can_refuse &= error.kind() != ErrorKind::Limit;
        if let Some(dataflow) = dataflows.get_mut(&step).filter(|old| old.program == *program) {
            let changes = dataflow.maintained.set(inputs).inspect_err(&mut failed)?;
            let tables = changes.added.tables().chain(changes.removed.tables());
            work.facts_changed += tables.map(|(_, table)| table.len()).sum::<usize>();
            dataflow.is_used = true;
        } else {
            dataflows.remove(&step);
            let maintained = Maintained::new(plan()?, inputs, Engine::Live).inspect_err(failed)?;
            let dataflow = Dataflow { program: program.clone(), maintained, is_used: true };
            dataflows.insert(step, dataflow);
            work.dataflows_started += 1;
        }
        Ok(dataflows[&step].maintained.outputs().clone())
    }

    /// A number for each tuple, which stays its own as others come and go.
    pub(super) fn number_examples(&self, tuples: &[&[Term]]) -> Vec<Term> {
        let Some(mut kept) = self.0.as_deref().map(Mutex::lock) else {
            return (0..tuples.len()).map(Term::index).collect();
        };
        let number = |tuple: &&[Term]| {
            let next = kept.examples.len();
            Term::index(*kept.examples.entry(tuple.to_vec()).or_insert(next))
        };
        tuples.iter().map(number).collect()
    }

    /// The same for the rows of a table, unless their positions will do.
    pub(super) fn number_rows(
        &self,
        relation: &str,
        table: &Arc<Table>,
        in_order: bool,
    ) -> Option<Arc<Numbering>> {
        let numberings = &mut self.0.as_deref()?.lock().numberings;
        let numbering = Numbering::after(numberings.get(relation), table, in_order);
        numberings.insert(relation.to_owned(), numbering.clone());
        Some(numbering)
    }

    /// Searches, unless the last search read just the same.
    pub(super) fn search(
        &self,
        model: &Arc<Model>,
        examples: &Examples,
        reach: &Reach,
        goal: &Goal,
        limits: &Limits,
    ) -> Outcome {
        let search = || search::search(model, examples, reach, goal, limits);
        let Some(mut kept) = self.0.as_deref().map(Mutex::lock) else { return search() };
        let settings = format!("{goal:?} {:?} {:?}", limits.time, limits.nodes);
        let last = kept.search.take().filter(|last| {
            (&last.settings, &last.examples, &last.reach, &last.model)
                == (&settings, examples, reach, model)
        });
        kept.work.searched |= last.is_none();
        let searched = last.unwrap_or_else(|| {
            let (model, examples, reach) = (model.clone(), examples.clone(), reach.clone());
            Searched { model, examples, reach, settings, outcome: search() }
        });
        kept.search.insert(searched).outcome.clone()
    }
}
