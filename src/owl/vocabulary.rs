//! The names of an ontology, and how to find and show them.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::iri::{self, Prefixes, local_name};
use super::literal::text_and_language;
use super::syntax::{Axiom, Sort, class_iri};
use crate::datalog::{Term, Terms, Value};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Class,
    ObjectProperty,
    DataProperty,
    Individual,
}

/// The entities that an ontology declares or uses, each as its plain IRI, without OWL's own.
#[derive(Clone, Debug)]
pub struct Vocabulary {
    terms: Terms,
    entities: [Vec<Term>; 4],
    by_local_name: FxHashMap<Box<str>, SmallVec<(Entity, Term), 1>>,
    labels: FxHashMap<Term, Term>,
    prefixes: Prefixes,
}

impl Vocabulary {
    pub(super) fn new<'a>(
        terms: &Terms,
        axioms: impl Iterator<Item = &'a Axiom>,
        labels: &[(Term, Term)],
        prefixes: Prefixes,
    ) -> Self {
        let mut found = FxHashSet::default();
        for axiom in axioms {
            axiom.walk(terms, &mut |sort, name| {
                found.extend(match sort {
                    Sort::Class => class_iri(terms, name).map(|iri| (Entity::Class, iri)),
                    Sort::Role | Sort::Chain => Some((Entity::ObjectProperty, name)),
                    Sort::Attribute => Some((Entity::DataProperty, name)),
                    Sort::Individual => Some((Entity::Individual, name)),
                    _ => None,
                });
            });
        }
        let named = found.into_iter().filter_map(|(entity, name)| match terms.value(name) {
            Value::Iri(text) if !text.starts_with(iri::OWL) => Some((text, entity, name)),
            _ => None,
        });
        let mut vocabulary = Vocabulary {
            terms: terms.clone(),
            entities: Default::default(),
            by_local_name: FxHashMap::default(),
            labels: FxHashMap::default(),
            prefixes,
        };
        for (text, entity, name) in named.sorted_by_key(|&(text, entity, _)| (text, entity as u8)) {
            vocabulary.entities[entity as usize].push(name);
            vocabulary
                .by_local_name
                .entry(local_name(text).into())
                .or_default()
                .push((entity, name));
        }
        let preference = |label| {
            let (text, language) = text_and_language(terms, label)?;
            Some((!language.is_empty() && !language.starts_with("en"), text))
        };
        for &(name, label) in labels.iter().filter(|(_, label)| preference(*label).is_some()) {
            let best = vocabulary.labels.entry(name).or_insert(label);
            *best = std::cmp::min_by_key(*best, label, |&label| preference(label));
        }
        vocabulary
    }

    pub(crate) fn terms(&self) -> &Terms {
        &self.terms
    }

    /// In IRI order.
    pub fn entities(&self, entity: Entity) -> &[Term] {
        &self.entities[entity as usize]
    }

    pub fn contains(&self, entity: Entity, iri: Term) -> bool {
        self.named(local_name(&self.terms.show(iri))).contains(&(entity, iri))
    }

    /// The `rdfs:label` of an IRI or a class: an English or untagged one if there is a choice.
    pub fn label(&self, name: Term) -> Option<&str> {
        let label = self.labels.get(&class_iri(&self.terms, name).unwrap_or(name))?;
        text_and_language(&self.terms, *label).map(|(text, _)| text)
    }

    pub fn prefixes(&self) -> &Prefixes {
        &self.prefixes
    }

    /// Adds prefixes, in place of any of the same names.
    pub fn add_prefixes(&mut self, more: impl IntoIterator<Item = (String, String)>) {
        self.prefixes.extend(more);
    }

    /// The one entity of these kinds with this local name. The default prefix settles a tie.
    pub fn lookup(&self, name: &str, kinds: &[Entity]) -> Result<Option<(Entity, Term)>> {
        let found = self.named(name).iter().copied().filter(|(kind, _)| kinds.contains(kind));
        let default = self.prefixes.get("").map(|namespace| format!("{namespace}{name}"));
        let is_default = |iri| default.as_deref() == Some(&*self.terms.show(iri));
        match found.max_set_by_key(|&(_, iri)| is_default(iri))[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            ref rivals => {
                let show = |&(kind, iri): &(Entity, Term)| {
                    format!("<{}> ({kind:?})", self.terms.show(iri))
                };
                let rivals = rivals.iter().map(show).join(" or ");
                Err(Error::input(format!("`{name}` is ambiguous: it could be {rivals}"))
                    .help("write it with a prefix, or as a full IRI"))
            }
        }
    }

    /// The local names of the entities of these kinds.
    pub fn local_names(&self, kinds: &[Entity]) -> impl Iterator<Item = &str> {
        let iris = kinds.iter().flat_map(|&kind| self.entities(kind));
        iris.filter_map(|&iri| match self.terms.value(iri) {
            Value::Iri(text) => Some(local_name(text)),
            _ => None,
        })
    }

    /// The local name of an IRI or a class, unless another entity has it too. Then it is a prefixed
    /// name or the full IRI. Any other term is shown as it is.
    pub fn short_name(&self, name: Term) -> String {
        let name = class_iri(&self.terms, name).unwrap_or(name);
        let Value::Iri(text) = self.terms.value(name) else {
            return self.terms.show(name).into_owned();
        };
        match self.named(local_name(text)).iter().all(|&(_, other)| other == name) {
            true => local_name(text).to_owned(),
            false => iri::abbreviate(&self.prefixes, text),
        }
    }

    fn named(&self, name: &str) -> &[(Entity, Term)] {
        self.by_local_name.get(name).map_or(&[], |found| found)
    }
}
