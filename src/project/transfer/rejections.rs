//! Why a candidate was rejected: a proof of the contradiction, or of what a constraint forbids.

use std::collections::HashSet;

use itertools::Itertools;

use super::Study;
use super::external::Imports;
use super::grounds::{DATA, IMPORT};
use super::sample_ontology::assertion;
use crate::error::Result;
use crate::reason::Reasoner;
use crate::transfer::import::Fault;

/// How many rejections of one knowledge base are proved. Each takes several runs of the reasoner.
const MAX_PROVED: usize = 200;

impl Study {
    /// The import decisions, with the proofs of their rejections. One that fails is left out.
    pub(super) fn proved_imports(&self) -> Imports {
        let (terms, mut imports) = (self.ontology.terms(), self.external.decisions());
        for (importer, decisions) in self.external.0.values().zip(imports.values_mut()) {
            for fault in importer.faults().take(MAX_PROVED).flatten() {
                let proof = self.proof_of(&fault);
                let rejection = (decisions.iter_mut())
                    .filter(|decision| decision.individual == terms.show(fault.individual))
                    .flat_map(|decision| &mut decision.candidates)
                    .find(|candidate| candidate.entity == terms.show(fault.entity))
                    .and_then(|candidate| candidate.rejection.as_mut());
                rejection.into_iter().zip(proof).for_each(|(it, proof)| it.proof = proof);
            }
        }
        imports
    }

    fn proof_of(&self, fault: &Fault) -> Result<Vec<String>> {
        let imported = fault.offered.iter().chain(&fault.earlier);
        let at_fault = fault.offered.iter().chain(fault.denied.iter().flatten());
        let named = at_fault.flat_map(|(kind, row)| kind.individuals().iter().map(|&at| row[at]));
        let named: HashSet<_> = named.chain([fault.individual]).collect();
        // A range says something of an individual through the links that lead to it.
        let links = self.local.base.rows("has_link").filter(|row| named.contains(&row[2]));
        let reached = links.map(|row| row[0]).chain(named.iter().copied()).collect();
        let mut ontology = self.current_ontology();
        ontology.extend(DATA, self.in_order(self.with_descriptions(Vec::new(), reached)));
        ontology.extend(IMPORT, self.in_order(imported.map(|(kind, row)| assertion(*kind, row))));

        let reasoner = Reasoner::new(&ontology).with_rules(self.options.rules.clone());
        let whys: Option<Vec<_>> = match &fault.denied {
            None => reasoner.why_inconsistent()?.map(|why| vec![why]),
            Some(facts) => facts
                .iter()
                .map(|(kind, row)| reasoner.why(&assertion(*kind, row)))
                .try_collect()?,
        };
        let mut lines = Vec::new();
        for why in whys.iter().flatten() {
            let (premises, mut steps) = self.retold(why, &ontology);
            let derived = why.conclusion.iter().filter(|_| premises.len() > 1);
            steps.extend(derived.map(|fact| self.vocabulary.axiom_in_words(fact)));
            lines.extend(premises.iter().map(|one| format!("{} ({})", one.sentence, one.source)));
            lines.extend(steps.iter().map(|step| format!("so {step}")));
        }
        Ok(lines.into_iter().unique().collect())
    }
}
