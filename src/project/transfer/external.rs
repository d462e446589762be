//! The knowledge bases of a study.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Options;
use crate::datalog::{Facts, Term};
use crate::error::{Error, Result};
use crate::project::ProjectFile;
use crate::source::Endpoint;
use crate::transfer::import::{Decision, Importer, Settings};
use crate::transfer::roots::Roots;

/// Each knowledge base's decisions, by its name.
pub type Imports = BTreeMap<String, Vec<Decision>>;

/// The `[external]` tables, by name.
pub type Bases = BTreeMap<String, Settings>;

/// Triples, each with whether it is to hold.
pub type TripleChange = BTreeMap<[Term; 3], bool>;

#[derive(Default)]
pub struct External(pub BTreeMap<String, Importer>);

/// The `[external]` tables, with their paths resolved and any files given in place of their own.
pub fn settings(file: &ProjectFile, options: &Options) -> Result<Bases> {
    let mut bases: Bases = file.section("external")?.unwrap_or_default();
    bases.values_mut().for_each(|base| base.resolve(file.folder()));
    if !options.external.is_empty() {
        let message = format!(
            "`--external` replaces the files of the one knowledge base, but the project has {}",
            bases.len()
        );
        bases.values_mut().exactly_one().map_err(|_| Error::io(file.path(), message))?.from =
            options.external.clone();
    }
    // They are read only after the samples are closed, which is late to hear of a slip.
    let sources = bases.values().flat_map(|base| &base.from);
    for path in sources.filter(|source| Endpoint::url(source).is_none()) {
        path.metadata().map_err(|cause| Error::io(path, cause))?;
    }
    Ok(bases)
}

impl External {
    /// For each domain, what is imported for its root individuals.
    pub fn of_each(&self, domains: &[Roots]) -> Vec<Facts> {
        let of_domain = |roots: &Roots| {
            let mut facts = Facts::default();
            for (importer, root) in self.0.values().cartesian_product(&roots.individuals) {
                importer.imported().facts.get(root).into_iter().for_each(|more| facts.merge(more));
            }
            facts
        };
        domains.iter().map(of_domain).collect()
    }

    /// Whether a triple with this predicate and object can matter to any knowledge base.
    pub fn reads(&self, predicate: Term, object: Term) -> bool {
        self.0.values().any(|importer| importer.reads(predicate, object))
    }

    /// For each knowledge base, the change that would undo `change`.
    pub fn undoing(&self, change: &TripleChange) -> Vec<TripleChange> {
        let undo = |importer: &Importer| change.keys().map(|t| (*t, importer.has(t))).collect();
        self.0.values().map(undo).collect()
    }

    /// Makes one change to each knowledge base.
    pub fn change<'a>(&mut self, changes: impl Iterator<Item = &'a TripleChange>) -> Result<()> {
        for (importer, change) in self.0.values_mut().zip(changes) {
            let triples = |wanted| {
                change.iter().filter(|(_, is)| **is == wanted).map(|(t, _)| *t).collect_vec()
            };
            importer.change(&triples(true), &triples(false))?;
        }
        Ok(())
    }

    pub fn decisions(&self) -> Imports {
        self.0
            .iter()
            .map(|(name, importer)| (name.clone(), importer.imported().decisions.clone()))
            .collect()
    }
}
