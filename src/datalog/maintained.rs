//! A program's outputs, kept in step with its inputs by either executor.

use super::{Changes, Engine, Facts, Live, Plan, Terms};
use crate::error::Result;

/// The live executor takes in only the difference, and the batch executor runs again.
pub struct Maintained {
    plan: Plan,
    live: Option<Live>,
    inputs: Facts,
    outputs: Facts,
}

impl Maintained {
    pub fn new(plan: Plan, inputs: Facts, engine: Engine) -> Result<Self> {
        let live = (engine == Engine::Live).then(|| Live::start(&plan));
        let mut maintained =
            Maintained { plan, live, inputs: Facts::default(), outputs: Facts::default() };
        maintained.set(inputs)?;
        Ok(maintained)
    }

    /// Replaces the inputs, and gives the change to the outputs. After an error nothing has changed.
    pub fn set(&mut self, inputs: Facts) -> Result<Changes> {
        let changes = match &mut self.live {
            Some(live) => {
                let Changes { added, removed } = Changes::between(&self.inputs, &inputs);
                let changes = live.commit(&added, &removed)?;
                self.outputs.apply(&changes);
                changes
            }
            None => {
                let outputs = self.plan.run(&inputs, Engine::Batch)?;
                let before = std::mem::replace(&mut self.outputs, outputs);
                Changes::between(&before, &self.outputs)
            }
        };
        self.inputs = inputs;
        Ok(changes)
    }

    /// Whether any output depends on the input `relation`.
    pub fn reads(&self, relation: &str) -> bool {
        self.plan.inputs().any(|(name, _)| name == relation)
    }

    pub fn inputs(&self) -> &Facts {
        &self.inputs
    }

    pub fn outputs(&self) -> &Facts {
        &self.outputs
    }

    pub fn terms(&self) -> &Terms {
        self.plan.terms()
    }
}
