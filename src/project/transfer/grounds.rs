//! Why an entailment holds in a domain: a proof from one of its samples.

use itertools::Itertools;
use rayon::prelude::*;

use super::Study;
use super::sample_ontology::assertion;
use crate::error::Result;
use crate::owl::{Axiom, Kind, Ontology, Stated, Vocabulary, class_iri};
use crate::reason::{Reasoner, Why};
use crate::source::{Pattern, PredicateKind};
use crate::transfer::knowledge;
use crate::transfer::tally::Entailment;

/// These stand where a file's name would, for the axioms that no file states.
pub(super) const DATA: &str = "your data";
pub(super) const IMPORT: &str = "the knowledge base";
const CHANGE: &str = "a change";

#[derive(Clone, Debug)]
pub struct Grounds {
    /// The entailment, as logic and in words.
    pub text: String,
    pub phrase: String,
    pub domain: String,
    /// How many of the domain's samples have it, and how many there are.
    pub support: [usize; 2],
    /// None of them can be spared. There are none if the sample does not reach them all.
    pub premises: Vec<Premise>,
    /// The facts that the proof passes through, in words.
    pub steps: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Premise {
    pub sentence: String,
    /// A file and a line, or else where the fact comes from.
    pub source: String,
}

impl Study {
    /// What the models predict, as a clause.
    pub fn target_in_words(&self) -> String {
        let Pattern { kind, predicate, arguments } = &self.tabled.target;
        let something = self.ontology.terms().text("something");
        let mut row = arguments.iter().map(|argument| argument.unwrap_or(something)).collect_vec();
        row.insert(1, *predicate);
        self.vocabulary.axiom_in_words(&assertion(*kind, &row))
    }

    /// The label of the individual with this IRI, or else its local name.
    pub fn name_in_words(&self, iri: &str) -> String {
        self.vocabulary.name_in_words(self.ontology.terms().iri(iri))
    }

    /// Proves each entailment in a domain. Both are named as in [`Study::knowledge`], and a pair
    /// that does not hold is skipped.
    pub fn grounds(&self, asked: &[(&str, &str)]) -> Result<Vec<Grounds>> {
        let (closures, vocabulary, terms) =
            (&self.closures, &self.vocabulary, self.ontology.terms());
        let named = knowledge::named(closures, &self.local.placeholders, vocabulary, terms);
        let imported = self.external.of_each(&self.roots);
        let base = self.current_ontology();

        let mut jobs = Vec::new();
        for &(text, domain) in asked {
            let found = named.iter().find(|(_, named)| named.text == text);
            let at = closures.members().iter().position(|member| member.domain.name == domain);
            let Some(((entailment, named), at)) = found.zip(at) else { continue };
            let member = &closures.members()[at];
            let having = closures.entailments(member).into_iter().find(|(e, _)| e == entailment);
            let Some((_, samples)) = having.filter(|(_, all)| !all.is_empty()) else { continue };

            let imports = PredicateKind::ALL
                .into_iter()
                .flat_map(|kind| imported[at].rows(kind.asserted()).map(move |row| (kind, row)));
            let imports = imports.filter(|_| !member.has_locally(entailment)).collect_vec();
            let mut ontology = base.clone();
            ontology.extend(
                DATA,
                self.in_order(self.sample_axioms(member, samples[0], false, &imports)?),
            );
            let imports = imports.iter().map(|(kind, row)| assertion(*kind, row));
            ontology.extend(IMPORT, self.in_order(imports));
            let grounds = Grounds {
                text: named.text.clone(),
                phrase: named.phrase.clone(),
                domain: domain.to_owned(),
                support: [samples.len(), member.seen.known.len()],
                premises: Vec::new(),
                steps: Vec::new(),
            };
            jobs.push((grounds, ontology, as_axiom(entailment)));
        }
        let rules = &self.options.rules;
        let why = |(_, ontology, goal): &(_, Ontology, Axiom)| {
            Reasoner::new(ontology).with_rules(rules.clone()).why(goal)
        };
        let whys: Vec<_> = jobs.par_iter().map(why).collect();
        let proved = jobs.into_iter().zip(whys).map(|((mut grounds, ontology, _), why)| {
            (grounds.premises, grounds.steps) = self.retold(&why?.unwrap_or_default(), &ontology);
            Ok(grounds)
        });
        proved.collect()
    }

    /// The ontology, with the axioms that changes have brought.
    pub(super) fn current_ontology(&self) -> Ontology {
        let mut ontology = self.ontology.clone();
        ontology.extend(CHANGE, self.in_order(self.arrived.axioms.iter().cloned()));
        ontology
    }

    /// Which proof is found depends on the order of the axioms, so that must not be chance.
    pub(super) fn in_order(&self, axioms: impl IntoIterator<Item = Axiom>) -> Vec<Axiom> {
        axioms.into_iter().sorted_by_cached_key(|axiom| self.ontology.describe(axiom)).collect()
    }

    /// A proof's premises, and the facts that it passes through, in words.
    pub(super) fn retold(&self, why: &Why, ontology: &Ontology) -> (Vec<Premise>, Vec<String>) {
        let vocabulary = &self.vocabulary;
        let premise = |stated: &Stated| Premise {
            sentence: vocabulary.axiom_in_words(&stated.axiom),
            source: ontology.place(stated).short(),
        };
        let is_news = |axiom: &&Axiom| {
            why.conclusion.as_ref() != Some(axiom)
                && why.justification.iter().all(|stated| stated.axiom != **axiom)
        };
        let steps = why.steps.iter().map(|step| &step.conclusion).filter(is_news);
        let steps = steps.filter(|axiom| is_plain_fact(axiom, vocabulary));
        let steps = steps.map(|axiom| vocabulary.axiom_in_words(axiom)).unique().collect();
        // The facts come last in the ontology, but read best first.
        let (rules, facts): (Vec<_>, Vec<_>) = (why.justification.iter())
            .partition(|stated| ![DATA, IMPORT].contains(&&*ontology.place(stated).file));
        (facts.into_iter().chain(rules).map(premise).collect(), steps)
    }
}

fn as_axiom(&Entailment { subject, predicate, object }: &Entailment) -> Axiom {
    match object {
        Some(object) => assertion(PredicateKind::Link, &[subject, predicate, object]),
        None => assertion(PredicateKind::Class, &[subject, predicate]),
    }
}

/// Whether it asserts a link, or a class that has a name.
fn is_plain_fact(axiom: &Axiom, vocabulary: &Vocabulary) -> bool {
    let terms = vocabulary.terms();
    let class = || class_iri(terms, axiom.arguments[0]);
    match axiom.kind {
        Kind::ClassAssertion => {
            class().is_some_and(|c| !crate::owl::iri::is_reserved(&terms.show(c)))
        }
        kind => kind == Kind::ObjectPropertyAssertion,
    }
}
