//! How the parameters of root selection change what is imported: the paper's Table 1.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::{Options, Study};
use crate::error::Result;
use crate::owl::LeftOut;
use crate::transfer::roots::Roots;
use crate::transfer::settings;

/// The paper's settings P1 to P5, as σ, κ and τ.
const PAPER: [(f64, usize, f64); 5] =
    [(0.90, 1, 0.40), (0.93, 1, 0.43), (0.96, 1, 0.46), (0.99, 1, 0.49), (0.99, 2, 0.49)];

#[derive(Clone, Debug, Serialize)]
pub struct Sweep {
    pub rows: Vec<SweepRow>,
}

/// The counts are means over the domains.
#[derive(Clone, Debug, Serialize)]
pub struct SweepRow {
    pub name: String,
    #[serde(flatten)]
    pub setting: settings::Roots,
    pub class_entailments: f64,
    pub role_entailments: f64,
    pub individuals: f64,
    pub imported_facts: f64,
}

impl Study {
    /// Selects roots with no threshold, under each of the paper's settings, and under the project's.
    pub fn sweep(path: &Path, options: Options) -> Result<(Sweep, LeftOut)> {
        let study = Study::close(path, options, false)?;
        let setting = |(sigma, kappa, tau)| settings::Roots { sigma, kappa, tau: Some(tau) };
        let paper = (1..)
            .zip(PAPER)
            .map(|(number, parameters)| (format!("P{number}"), setting(parameters)));
        let all = [("all".to_owned(), setting((0.0, 1, 0.0)))].into_iter().chain(paper);
        let all = all.chain([("project".to_owned(), study.settings.roots)]).collect_vec();
        let roots: Vec<Vec<Roots>> = all
            .iter()
            .map(|(_, setting)| study.select_roots(&study.closures, *setting))
            .try_collect()?;
        let external = study.import(&study.local, &roots[0], &study.options, None)?;

        let row = |((name, setting), roots): ((String, settings::Roots), &Vec<Roots>)| {
            let mean = |total: usize| total as f64 / roots.len() as f64;
            let imported = external.of_each(roots);
            SweepRow {
                name,
                setting,
                class_entailments: mean(roots.iter().map(|roots| roots.classes).sum()),
                role_entailments: mean(roots.iter().map(|roots| roots.roles).sum()),
                individuals: mean(roots.iter().map(|roots| roots.individuals.len()).sum()),
                imported_facts: mean(
                    imported
                        .iter()
                        .flat_map(|facts| facts.tables())
                        .map(|(_, table)| table.len())
                        .sum(),
                ),
            }
        };
        Ok((Sweep { rows: all.into_iter().zip(&roots).map(row).collect() }, study.left_out()))
    }
}
