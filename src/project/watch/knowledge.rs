//! An ontology with its data, as commits leave them: what classifiers and queries are watched over.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::classifier::{Data, Knowledge, Memory, Work};
use crate::datalog::{Engine, Terms};
use crate::error::Result;
use crate::owl::{Ontology, Prefixes};
use crate::project::classifier::Sources;
use crate::rules::Rules;
use crate::source::{Change, net_axioms};

/// What every reading of the files shares, so that an edited file too costs only its difference.
pub(super) struct Shared {
    pub terms: Terms,
    memory: Memory,
}

impl Shared {
    pub fn new() -> Self {
        Shared { terms: Terms::new(), memory: Memory::live() }
    }
}

pub(super) struct LiveKnowledge {
    ontology: Arc<Ontology>,
    data: Option<Data>,
    pub prefixes: Prefixes,
    pub terms: Terms,
    rules: Rules,
    memory: Memory,
    /// None until something has been asked.
    knowledge: Option<Knowledge>,
    pub files: Vec<PathBuf>,
}

impl LiveKnowledge {
    pub fn open(
        sources: &Sources,
        all_columns: bool,
        rules: &Rules,
        shared: &Shared,
    ) -> Result<Self> {
        let rules = rules.reread()?.over(&sources.rules)?;
        let (ontology, data) = sources.open(all_columns, &shared.terms)?;
        let data = data.map(|data| Data { database: data.database.holding(), ..data });
        let tables = data.as_ref().map_or(&[][..], |data| data.database.files());
        Ok(LiveKnowledge {
            files: [ontology.files(), &sources.mapping, tables, &rules.paths()].concat(),
            prefixes: Knowledge::prefixes(&ontology, data.as_ref(), &sources.prefixes),
            ontology: ontology.into(),
            data,
            terms: shared.terms.clone(),
            rules,
            memory: shared.memory.clone(),
            knowledge: None,
        })
    }

    /// Makes the changes, and then asks. Unless both succeed, nothing has changed.
    pub fn ask_after<'a, T>(
        &mut self,
        changes: impl Iterator<Item = &'a Change>,
        ask: impl FnOnce(&Knowledge) -> Result<T>,
    ) -> Result<(T, Work)> {
        let has_tables = self.data.is_some();
        let (rows, axioms): (Vec<_>, Vec<_>) =
            changes.partition(|change| has_tables && change.row().is_some());
        let stated = std::cell::LazyCell::new(|| {
            self.ontology.axioms().iter().map(|stated| &stated.axiom).collect::<HashSet<_>>()
        });
        let axioms = net_axioms(axioms, &self.terms, |axiom| stated.contains(axiom))?;
        drop(stated);
        let ontology = match axioms.is_empty() {
            true => self.ontology.clone(),
            false => self.ontology.edited(&axioms).into(),
        };
        let edit = |data: &mut Data| data.database.edit(rows, &self.terms);
        let unedited = self.data.as_mut().map(edit).transpose()?.flatten();

        let unchanged = self.knowledge.as_ref().filter(|_| axioms.is_empty() && unedited.is_none());
        let mut renewed = None;
        let LiveKnowledge { data, prefixes, rules, memory, .. } = &*self;
        let outcome = memory.account(|| match unchanged {
            Some(knowledge) => ask(knowledge),
            None => {
                let (ontology, data) = (ontology.clone(), data.as_ref());
                let new =
                    Knowledge::remembering(ontology, data, prefixes, rules, Engine::Batch, memory);
                ask(renewed.insert(new?))
            }
        });
        if outcome.is_ok() {
            (self.ontology, self.knowledge) = (ontology, renewed.or(self.knowledge.take()));
        } else if let Some((data, tables)) = self.data.as_mut().zip(unedited) {
            data.database.restore(tables);
        }
        outcome
    }

    /// What the user should know about how the cells were read.
    pub fn notes(&self) -> &[String] {
        self.knowledge.as_ref().map_or(&[], Knowledge::notes)
    }
}
