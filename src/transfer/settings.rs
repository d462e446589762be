//! The `[transfer]` table of a project file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{evidence, learning};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The relation of the mapping that has one row for each sample, its id first.
    pub sample: String,
    /// The columns that tell domains apart. Each becomes a placeholder equal to its value.
    pub domain: Vec<String>,
    /// The column with the time of the prediction.
    pub time: String,
    /// The entailment to predict, such as `Delayed(d)`.
    pub target: String,
    /// The assertions that are not known at the time of the prediction, such as `delay(d, _)`.
    pub outcome: Vec<String>,
    pub split: Split,
    /// For `check`: each table's column that says when a row was known, if it holds numbers.
    #[serde(default)]
    pub dates: BTreeMap<String, String>,
    #[serde(default)]
    pub domains: Domains,
    /// The share of a domain's samples that must have an entailment for the domain to have it.
    #[serde(default = "half")]
    pub min_support: f64,
    #[serde(default)]
    pub roots: Roots,
    #[serde(default)]
    pub features: Features,
    #[serde(default)]
    pub learning: learning::Settings,
    #[serde(default)]
    pub evidence: evidence::Settings,
}

fn half() -> f64 {
    0.5
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// Samples from this time on are for testing: a date, a time, or a number.
    pub test_from: toml::Value,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Domains {
    /// Keep only this many, those with the most training samples.
    pub largest: Option<usize>,
    /// The fewest cases of each class that a domain needs, in training and in testing.
    pub min_cases: usize,
}

impl Default for Domains {
    fn default() -> Self {
        Domains { largest: None, min_cases: 10 }
    }
}

/// The parameters of Definitions 9 and 10.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Roots {
    pub sigma: f64,
    pub kappa: usize,
    /// By default, just above what always guessing a domain's larger class scores.
    pub tau: Option<f64>,
}

impl Default for Roots {
    fn default() -> Self {
        Roots { sigma: 0.99, kappa: 1, tau: None }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Features {
    pub max_inputs: usize,
    /// The most training rows of one domain.
    pub max_rows: usize,
}

impl Default for Features {
    fn default() -> Self {
        Features { max_inputs: 64, max_rows: 1500 }
    }
}

impl Settings {
    /// The paper's choices of closure and roots.
    pub fn paper(self) -> Self {
        let roots = Roots { sigma: 0.99, kappa: 2, tau: Some(0.49) };
        Settings { min_support: 0.0, roots, ..self }
    }

    /// The first key with a value that makes no sense, and what it must be.
    pub fn fault(&self) -> Option<(&'static [&'static str], &'static str)> {
        let is_rate = |rate: f64| (0.0..=1.0).contains(&rate);
        let (rate, positive) = ("must be from 0 to 1", "must be 1 or more");
        let checks: [(bool, &[&str], &str); 10] = [
            (!self.domain.is_empty(), &["domain"], "must name a column"),
            (!self.outcome.is_empty(), &["outcome"], "must list what to hide from the features"),
            (is_rate(self.min_support), &["min_support"], rate),
            (is_rate(self.roots.sigma), &["roots", "sigma"], rate),
            (self.roots.tau.is_none_or(is_rate), &["roots", "tau"], rate),
            ((1..=2).contains(&self.roots.kappa), &["roots", "kappa"], "must be 1 or 2"),
            (
                self.domains.largest.is_none_or(|n| n >= 2),
                &["domains", "largest"],
                "must be 2 or more",
            ),
            (self.domains.min_cases > 0, &["domains", "min_cases"], positive),
            (self.features.max_inputs > 0, &["features", "max_inputs"], positive),
            (self.features.max_rows > 1, &["features", "max_rows"], "must be 2 or more"),
        ];
        checks.into_iter().find(|(holds, ..)| !holds).map(|(_, keys, must)| (keys, must))
    }
}
