//! Axioms, triples and rows arrive, or are withdrawn.
//!
//! External knowledge changes no model's data. Rows and the ontology's own axioms may.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;

use super::external::{Imports, TripleChange};
use super::{Study, encode, usable};
use crate::datalog::Term;
use crate::error::Result;
use crate::owl::{self, Axiom, Ontology};
use crate::progress::Progress;
use crate::source::{self, Change, Statement};
use crate::transfer::import::Decision;

/// What a commit did to the closures.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Update {
    /// How many samples the changes touch, and were closed again.
    pub samples_closed: usize,
    /// The import decisions that are now different.
    pub decisions: Vec<Decision>,
    /// The domains whose encoded samples differ, so that their transfers need training.
    pub domains_changed: Vec<String>,
}

/// How a study's knowledge differs from its files.
#[derive(Clone, Default)]
pub(super) struct Arrived {
    /// They join the ontology as external knowledge.
    pub axioms: HashSet<Axiom>,
    /// The ontology's own axioms that are withdrawn.
    withdrawn: HashSet<Axiom>,
}

impl Study {
    /// Applies all of `commit` or, after an error, none of it.
    ///
    /// Triples, and assertions in a knowledge base's vocabulary, change the knowledge bases. Any
    /// other new axiom joins the ontology for every domain, as external knowledge.
    pub fn apply(&mut self, commit: &[Change]) -> Result<Update> {
        let (triples, axioms) = self.sort_out(commit)?;
        let own: HashSet<&Axiom> = match axioms.is_empty() {
            true => HashSet::new(),
            false => self.ontology.axioms().iter().map(|stated| &stated.axiom).collect(),
        };
        let holds = |axiom: &Axiom| own.contains(axiom) || self.arrived.axioms.contains(axiom);
        let (mut arrived, mut local) = (self.arrived.clone(), Vec::new());
        for (axiom, is_added) in source::net_axioms(axioms, self.ontology.terms(), holds)? {
            let is_local = own.contains(&axiom) || arrived.withdrawn.contains(&axiom);
            let set = if is_local { &mut arrived.withdrawn } else { &mut arrived.axioms };
            if !set.remove(&axiom) {
                set.insert(axiom.clone());
            }
            local.extend(is_local.then_some((axiom, is_added)));
        }
        let ontology = (!local.is_empty()).then(|| self.ontology.edited(&local));

        let (decided, undo) = (self.external.decisions(), self.external.undoing(&triples));
        let rows = self.tabled.database.edit(commit, self.ontology.terms())?;
        let outcome = self.external.change(std::iter::repeat(&triples)).and_then(|()| {
            if ontology.is_some() || rows.is_some() {
                return self.map_again(ontology, &arrived);
            }
            let shared = owl::facts_of(&arrived.axioms, self.ontology.terms());
            let imported = self.external.of_each(&self.roots);
            let samples_closed =
                self.closures.set_external(&shared, &imported, None, Progress::default())?;
            Ok(Update { samples_closed, ..Update::default() })
        });
        if outcome.is_err() {
            rows.into_iter().for_each(|before| self.tabled.database.restore(before));
            self.external.change(undo.iter())?;
        }
        let update = outcome?;
        self.arrived = arrived;
        Ok(Update { decisions: self.decisions_since(&decided), ..update })
    }

    /// The import decisions that were not among those `before`.
    pub(crate) fn decisions_since(&self, before: &Imports) -> Vec<Decision> {
        let changed = |(base, now): (String, Vec<Decision>)| {
            let before = before.get(&base).map_or(&[][..], Vec::as_slice);
            let (old, new) =
                (before.iter().map(Some).chain(std::iter::repeat(None)), now.into_iter());
            // Most keep their place, which spares the search.
            let differs = |(old, new): &(_, Decision)| *old != Some(new) && !before.contains(new);
            old.zip(new).filter(differs).map(|(_, new)| new).collect_vec()
        };
        self.imports().into_iter().flat_map(changed).collect()
    }

    /// The changes to the knowledge bases, and those to the ontology.
    fn sort_out<'a>(&self, commit: &'a [Change]) -> Result<(TripleChange, Vec<&'a Change>)> {
        let (mut triples, mut axioms) = (TripleChange::new(), Vec::new());
        for change in commit {
            match &change.statement {
                Statement::Triple(_) if self.external.0.is_empty() => {
                    return Err(change.refusal("the project has no knowledge base for this triple"));
                }
                Statement::Triple(triple) => _ = triples.insert(*triple, change.is_added),
                Statement::Axiom(axiom) if let Some(triple) = self.as_triple(axiom) => {
                    triples.insert(triple, change.is_added);
                }
                Statement::Axiom(_) => axioms.push(change),
                Statement::Row(_) => {}
            }
        }
        Ok((triples, axioms))
    }

    /// The triple that an assertion stands for, if its class or property is a knowledge base's.
    fn as_triple(&self, axiom: &Axiom) -> Option<[Term; 3]> {
        let triple = axiom.as_triple(self.ontology.terms())?;
        self.external.reads(triple[1], triple[2]).then_some(triple)
    }

    /// Follows the tables, or an edited `ontology`. What comes after the samples is made anew, and
    /// takes over the closures of each domain whose samples are as they were.
    fn map_again(&mut self, ontology: Option<Ontology>, arrived: &Arrived) -> Result<Update> {
        let Study { file, settings, options, vocabulary, tabled, .. } = self;
        let options = super::Options { progress: Progress::default(), ..options.clone() };
        let now = ontology.as_ref().unwrap_or(&self.ontology);
        let names = source::Names::new(vocabulary, &file.prefixes, now.terms());
        let mapped = tabled.map(file, settings, now, &names, &options)?;
        let mut closures = self.closures.renewed(&mapped.local, mapped.domains, options.engine)?;
        usable::refuse_leak(&closures, file, now.terms())?;
        let dropped = usable::drop_small_domains(&mut closures, file, settings, &options)?;
        let data = encode(&closures, &self.inputs, settings, now.terms());
        let roots = self.select_roots(&closures, self.settings.roots)?;

        let individuals = |roots| super::individuals(roots).into_iter().collect::<HashSet<_>>();
        let is_asked_anew =
            mapped.local.base != self.local.base || individuals(&roots) != individuals(&self.roots);
        let external = is_asked_anew
            .then(|| self.import(&mapped.local, &roots, &options, Some(&self.external)))
            .transpose()?;
        let imported = external.as_ref().unwrap_or(&self.external).of_each(&roots);
        let shared = owl::facts_of(&arrived.axioms, now.terms());
        let samples_closed =
            closures.set_external(&shared, &imported, Some(&self.closures), options.progress)?;

        let differing = data.iter().filter(|domain| !self.data.contains(domain));
        let gone = self.data.iter().filter(|old| data.iter().all(|new| new.name != old.name));
        let domains_changed = differing.chain(gone).map(|domain| domain.name.clone()).collect();
        (self.local, self.closures, self.roots) = (mapped.local, closures, roots);
        (self.dropped, self.data) = (dropped, data);
        external.into_iter().for_each(|external| self.external = external);
        ontology.into_iter().for_each(|ontology| self.ontology = ontology);
        Ok(Update { samples_closed, domains_changed, decisions: Vec::new() })
    }
}
