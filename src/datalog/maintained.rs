//! A program's outputs, kept in step with its inputs by either executor.

use super::{Changes, Engine, Facts, Live, Plan, Terms};
use crate::error::Result;

/// The live executor takes in only the difference, and the batch executor runs again.
pub struct Maintained {
    plan: Plan,
    live: Option<Live>,
    /// The inputs are these, after the `unmerged` changes. Merging costs as much as the tables are
    /// long, so it waits until they are needed whole.
    inputs: Facts,
    unmerged: Vec<Changes>,
    outputs: Facts,
}

/// How many changes may wait to be merged.
const MAX_UNMERGED: usize = 256;

impl Maintained {
    pub fn new(plan: Plan, inputs: Facts, engine: Engine) -> Result<Self> {
        let live = (engine == Engine::Live).then(|| Live::start(&plan));
        let (unmerged, outputs) = Default::default();
        let mut maintained = Maintained { plan, live, inputs: Facts::default(), unmerged, outputs };
        maintained.set(inputs)?;
        Ok(maintained)
    }

    /// Replaces the inputs, and gives the change to the outputs. After an error nothing has changed.
    pub fn set(&mut self, inputs: Facts) -> Result<Changes> {
        let changes = if self.live.is_some() {
            let given = Changes::between(self.inputs(), &inputs);
            self.commit(&given)?
        } else {
            let outputs = self.plan.run(&inputs, Engine::Batch)?;
            let before = std::mem::replace(&mut self.outputs, outputs);
            Changes::between(&before, &self.outputs)
        };
        self.inputs = inputs;
        Ok(changes)
    }

    /// As [`Maintained::set`], given the difference. What it adds must be new, and what it removes there.
    pub fn change(&mut self, given: Changes) -> Result<Changes> {
        if self.live.is_none() {
            let mut inputs = self.inputs.clone();
            inputs.apply(&given);
            return self.set(inputs);
        }
        let changes = self.commit(&given)?;
        self.unmerged.push(given);
        if self.unmerged.len() >= MAX_UNMERGED {
            self.inputs();
        }
        Ok(changes)
    }

    fn commit(&mut self, Changes { added, removed }: &Changes) -> Result<Changes> {
        let changes = self.live.as_mut().expect("the executor is live").commit(added, removed)?;
        self.outputs.apply(&changes);
        Ok(changes)
    }

    /// Whether any output depends on the input `relation`.
    pub fn reads(&self, relation: &str) -> bool {
        self.plan.inputs().any(|(name, _)| name == relation)
    }

    pub fn inputs(&mut self) -> &Facts {
        if let Some(changes) = self.unmerged.drain(..).reduce(Changes::then) {
            self.inputs.apply(&changes);
        }
        &self.inputs
    }

    pub fn outputs(&self) -> &Facts {
        &self.outputs
    }

    pub fn terms(&self) -> &Terms {
        self.plan.terms()
    }
}
