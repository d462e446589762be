//! One learning sample as an ontology, for other reasoners and editors.

use std::collections::HashSet;

use itertools::Itertools;

use super::Study;
use crate::datalog::{Term, Value};
use crate::error::{Error, Result};
use crate::owl::iri::STANDARD_PREFIXES;
use crate::owl::{Axiom, Kind, Prefixes};
use crate::source::PredicateKind;
use crate::transfer::assertions::is_outcome;
use crate::transfer::closures::Member;

impl Study {
    /// In functional syntax: the ontology, the assertions of the `position`th sample of `domain`
    /// that has an outcome, and what the mapping asserts of the individuals that it reaches.
    pub fn sample_ontology(&self, domain: &str, position: usize) -> Result<String> {
        let terms = self.ontology.terms();
        let member = self.closures.members().iter().find(|member| member.domain.name == domain);
        let found = member.and_then(|member| Some((member, *member.seen.known.get(position)?)));
        let (member, sample) =
            found.ok_or_else(|| Error::input(format!("`{domain}` has no sample {position}")))?;

        let stated = self.ontology.axioms().iter().map(|stated| stated.axiom.clone());
        let axioms = stated.chain(self.sample_axioms(member, sample, true, &[])?);
        let prefixes =
            STANDARD_PREFIXES.map(|(name, iri)| format!("Prefix({name}:=<{iri}>)\n")).concat();
        Ok(format!(
            "{prefixes}Ontology(\n{}\n)\n",
            axioms.map(|axiom| axiom.show(terms, &Prefixes::new())).sorted().dedup().join("\n")
        ))
    }

    /// A sample's keys and assertions, and what the mapping asserts of the individuals that they
    /// or the `further` assertions reach.
    pub(super) fn sample_axioms(
        &self,
        member: &Member,
        sample: u32,
        with_outcome: bool,
        further: &[(PredicateKind, &[Term])],
    ) -> Result<Vec<Axiom>> {
        let mapping = &self.local.mapping;
        let own = mapping.run(&member.domain.rows[sample as usize..][..1])?;
        let rows = PredicateKind::ALL
            .into_iter()
            .flat_map(|kind| own.rows(kind.asserted()).map(move |row| (kind, &row[1..])))
            .filter(|(kind, row)| with_outcome || !is_outcome(&mapping.outcome, *kind, row))
            .collect_vec();
        let mut reached = member.domain.keys.clone();
        for (kind, row) in rows.iter().chain(further) {
            reached.extend(kind.individuals().iter().map(|&at| row[at]));
        }
        let keys = (self.local.placeholders.iter().zip(&member.domain.keys))
            .map(|(name, key)| Axiom::new(Kind::SameIndividual, &[*name, *key]));
        Ok(keys.chain(self.with_descriptions(rows, reached)).collect())
    }

    /// These assertions, and the tables' about the individuals `reached` and all that they lead to.
    pub(super) fn with_descriptions<'a>(
        &'a self,
        mut rows: Vec<(PredicateKind, &'a [Term])>,
        mut reached: Vec<Term>,
    ) -> Vec<Axiom> {
        let (terms, mut described) = (self.ontology.terms(), HashSet::new());
        while let Some(individual) = reached.pop() {
            if described.insert(individual) {
                reached.extend(
                    self.local.base.with_prefix("has_link", &[individual]).map(|row| row[2]),
                );
            }
        }
        for (individual, kind) in described.into_iter().cartesian_product(PredicateKind::ALL) {
            rows.extend(
                self.local.base.with_prefix(kind.asserted(), &[individual]).map(|row| (kind, row)),
            );
        }
        let named =
            rows.into_iter().filter(|(_, row)| matches!(terms.value(row[0]), Value::Iri(_)));
        named.map(|(kind, row)| assertion(kind, row)).collect()
    }
}

/// The axiom for a row of `has_type`, `has_link` or `has_value`.
pub(super) fn assertion(kind: PredicateKind, row: &[Term]) -> Axiom {
    match kind {
        PredicateKind::Class => Axiom::new(Kind::ClassAssertion, &[row[1], row[0]]),
        PredicateKind::Link => Axiom::new(Kind::ObjectPropertyAssertion, &[row[1], row[0], row[2]]),
        PredicateKind::Value => Axiom::new(Kind::DataPropertyAssertion, &[row[1], row[0], row[2]]),
    }
}
