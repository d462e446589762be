//! What went into a study: its samples, inputs and imports, and what was left out.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::Study;
use super::audit::{Audit, assertion_text};
use super::external::Imports;
use crate::owl::LeftOut;

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub target: String,
    pub domains: Vec<DomainSummary>,
    pub dropped: Vec<Dropped>,
    /// The network's inputs, in order.
    pub inputs: Vec<String>,
    pub imports: Imports,
    /// Only for a study that was opened with its audit.
    #[serde(flatten)]
    pub audit: Option<Audit>,
    /// With the audit: the facts imported for each individual.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub imported: BTreeMap<String, Vec<String>>,
    /// Whether every axiom was used in full.
    pub complete: bool,
    pub left_out: LeftOut,
}

#[derive(Clone, Debug, Serialize)]
pub struct DomainSummary {
    pub name: String,
    /// The samples with a known outcome, and how many of them are positive.
    pub samples: usize,
    pub positive: usize,
    /// The samples that were dropped because their outcome is not known.
    pub unknown: usize,
    pub training_rows: usize,
    pub test_rows: usize,
    pub root_entailments: usize,
    pub root_individuals: usize,
    pub imported_facts: usize,
}

/// A domain that has too few cases of a class.
#[derive(Clone, Debug, Serialize)]
pub struct Dropped {
    pub name: String,
    pub reason: String,
}

impl Summary {
    pub(super) fn of(study: &Study) -> Self {
        let imported = study.external.of_each(&study.roots);
        let all = itertools::izip!(study.closures.members(), &study.roots, imported);
        let trained = all.filter(|(member, ..)| member.domain.is_trained).zip(&study.data);
        let domains = trained.map(|((member, roots, imported), data)| DomainSummary {
            name: member.domain.name.clone(),
            samples: member.seen.known.len(),
            positive: member.seen.positive.len(),
            unknown: member.domain.rows.len() - member.seen.known.len(),
            training_rows: data.train.len(),
            test_rows: data.test.len(),
            root_entailments: roots.classes + roots.roles,
            root_individuals: roots.individuals.len(),
            imported_facts: imported.tables().map(|(_, table)| table.len()).sum(),
        });
        let left_out = study.left_out();
        let (names, mut imported) = (study.names(), BTreeMap::<String, Vec<String>>::new());
        for importer in study.external.0.values().filter(|_| study.audit.is_some()) {
            for (individual, facts) in &importer.imported().facts {
                let rows = facts.tables().flat_map(|(_, table)| table.rows());
                let texts = rows.map(|row| assertion_text(row, &names)).sorted();
                imported.entry(names.terms().show(*individual).into()).or_default().extend(texts);
            }
        }
        Summary {
            audit: study.audit.clone(),
            imported,
            target: study.settings.target.clone(),
            domains: domains.collect(),
            dropped: study.dropped.clone(),
            inputs: study.inputs.iter().map(ToString::to_string).collect(),
            imports: study.proved_imports(),
            complete: left_out.is_empty(),
            left_out,
        }
    }
}
