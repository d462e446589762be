//! What counts as evidence, and how hard to look for it.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The most entailments in a core context.
pub(super) const MAX_CONTEXT: usize = 4;

/// The test that confirms evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Test {
    /// Permutes the domains, and allows for how many candidates of a kind were tried.
    Permutation,
    /// The paper's t-test, which takes the transfers to be independent.
    Paper,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The least |γ| that is evidence.
    pub epsilon: f64,
    /// The level of the test.
    pub alpha: f64,
    pub test: Test,
    pub permutations: usize,
    /// The most entailments in a core context; 1 looks for none.
    pub max_context: usize,
    /// How many combinations of three or more entailments may be tried.
    pub budget: usize,
    /// Extends only the contexts that pass the paper's t-test, which can miss valid ones.
    pub early_stop: bool,
    /// How many narrators and how many contexts to list. 0 lists every narrator, one by one.
    pub top: usize,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            epsilon: 0.1,
            alpha: 0.05,
            test: Test::Permutation,
            permutations: 1_999,
            max_context: MAX_CONTEXT,
            budget: 2_000_000,
            early_stop: false,
            top: 5,
            seed: 0,
        }
    }
}

impl Settings {
    /// These settings with the paper's choices.
    pub fn paper(self) -> Self {
        Settings { test: Test::Paper, early_stop: true, ..self }
    }

    /// Whether evidence is strong enough, and its `p` small enough.
    pub(super) fn confirms(&self, gamma: f64, p: f64) -> bool {
        gamma.abs() >= self.epsilon && p <= self.alpha
    }

    pub fn validate(&self) -> Result<()> {
        let fewest = (1.0 / self.alpha).ceil() - 1.0;
        let fault = if !(0.0..=1.0).contains(&self.epsilon) {
            format!("`epsilon` must be from 0 to 1, not {}", self.epsilon)
        } else if !(0.0001..1.0).contains(&self.alpha) {
            format!("`alpha` must be at least 0.0001 and below 1, not {}", self.alpha)
        } else if !(fewest as usize..=100_000).contains(&self.permutations) {
            let Settings { alpha, permutations, .. } = self;
            format!(
                "at `alpha` {alpha}, `permutations` must be from {fewest} to 100000, not {permutations}"
            )
        } else if !(1..=MAX_CONTEXT).contains(&self.max_context) {
            format!("`max_context` must be from 1 to {MAX_CONTEXT}, not {}", self.max_context)
        } else {
            return Ok(());
        };
        Err(Error::input(fault))
    }
}
