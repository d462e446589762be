//! The domains' closures in words, as the search for evidence takes them.
//!
//! An entailment has a text, `locatedIn(des, California)`, and a phrase, "the destination is
//! located in California".

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::closures::{Closures, Member};
use super::domains::key_name;
use super::evidence::{self, Knowledge};
use super::tally::Entailment;
use crate::datalog::{Term, Terms};
use crate::owl::{self, Vocabulary};

pub fn of(
    closures: &Closures,
    placeholders: &[Term],
    vocabulary: &Vocabulary,
    terms: &Terms,
) -> Knowledge {
    let domain = |Member { domain, seen, .. }: &Member| evidence::Domain {
        name: domain.name.clone(),
        keys: domain.keys.iter().map(|key| key_name(*key, terms)).collect(),
        size: Some(seen.known.len()),
    };
    let named = named(closures, placeholders, vocabulary, terms);
    Knowledge {
        keys: placeholders.iter().map(|key| vocabulary.name_in_words(*key)).collect(),
        domains: closures.members().iter().map(domain).collect(),
        entailments: named.into_iter().map(|(_, named)| named).collect(),
    }
}

/// Each entailment of any domain with its words, the most readable first.
pub fn named(
    closures: &Closures,
    placeholders: &[Term],
    vocabulary: &Vocabulary,
    terms: &Terms,
) -> Vec<(Entailment, evidence::Entailment)> {
    let entailments = closures.by_entailment();
    let naming =
        Naming::new(terms, vocabulary, entailments.iter().map(|(entailment, ..)| entailment));
    let named = entailments.into_iter().map(|(entailment, origin, domains)| {
        let (text, phrase) = (naming.text(&entailment), naming.phrase(&entailment));
        // Of entailments that always come together, the first names them all. What is said of a
        // domain's keys reads best, then what is said of the names that the ontology labels.
        let is_key = placeholders.contains(&entailment.subject);
        let is_own = vocabulary.label(entailment.subject).is_some();
        let rank = (!is_key, !is_own, entailment.object.is_some(), phrase.len(), text.clone());
        let is_imported = |member: &usize| !closures.members()[*member].has_locally(&entailment);
        let imported_in = domains.iter().copied().filter(is_imported).collect();
        let origin = Some(origin);
        (rank, (entailment, evidence::Entailment { text, phrase, origin, domains, imported_in }))
    });
    named.sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, named)| named).collect()
}

struct Naming<'a> {
    terms: &'a Terms,
    vocabulary: &'a Vocabulary,
    /// The local names that several individuals have.
    shared: FxHashSet<String>,
}

impl<'a> Naming<'a> {
    fn new<'e>(
        terms: &'a Terms,
        vocabulary: &'a Vocabulary,
        entailments: impl Iterator<Item = &'e Entailment>,
    ) -> Self {
        let individuals = entailments.flat_map(|g| [Some(g.subject), g.object]).flatten().unique();
        let shared =
            individuals.map(|individual| key_name(individual, terms)).duplicates().collect();
        Naming { terms, vocabulary, shared }
    }

    fn text(&self, entailment: &Entailment) -> String {
        let individuals = [entailment.subject].into_iter().chain(entailment.object);
        let arguments = individuals.map(|individual| self.individual(individual)).join(", ");
        format!("{}({arguments})", self.vocabulary.short_name(entailment.predicate))
    }

    fn phrase(&self, Entailment { subject, predicate, object }: &Entailment) -> String {
        let individual = |term| self.in_words(term);
        let predicate = self.vocabulary.predicate_in_words(*predicate);
        match object {
            Some(object) => format!("{} {predicate} {}", individual(*subject), individual(*object)),
            None => format!("{} is {}", individual(*subject), owl::with_article(&predicate)),
        }
    }

    fn in_words(&self, individual: Term) -> String {
        match self.vocabulary.label(individual) {
            Some(label) => label.to_owned(),
            None => self.individual(individual).replace('_', " "),
        }
    }

    fn individual(&self, individual: Term) -> String {
        let name = key_name(individual, self.terms);
        // An IRI may encode any character, but a name must stay on its line and in its column.
        match self.shared.contains(&name) || name.is_empty() || name.contains(char::is_control) {
            true => owl::iri::abbreviate(self.vocabulary.prefixes(), &self.terms.show(individual)),
            false => name,
        }
    }
}
