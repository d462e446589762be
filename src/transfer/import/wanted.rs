//! The individuals to be matched, with the keys and names to match them by.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::settings::{Match, Settings};
use crate::datalog::{Facts, Term};
use crate::error::{Error, Result};
use crate::source::{Names, PredicateKind, fold_name};

#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub individual: Term,
    pub class: Option<Term>,
    pub search: Search,
    /// The external property that holds names.
    pub name_property: Option<Term>,
    /// The individual's own names, each as it is and folded.
    names: Vec<(Term, String)>,
    pub min_similarity: f64,
}

#[derive(Clone, Debug, Default)]
pub enum Search {
    /// By an external property, and the values that it may have.
    Key(Term, Vec<Term>),
    #[default]
    Name,
    /// The user has named the entity, or said that there is none.
    Pin(Option<Term>),
}

impl Wanted {
    pub fn names(&self) -> impl Iterator<Item = Term> {
        self.names.iter().map(|&(name, _)| name)
    }

    /// The share of letter pairs that `name` has in common with the closest of the individual's
    /// names, if it has any.
    pub fn similarity(&self, name: &str) -> Option<f64> {
        let name = fold_name(name);
        self.names.iter().map(|(_, own)| strsim::sorensen_dice(own, &name)).reduce(f64::max)
    }
}

/// The roots that are pinned or in a matched class, in IRI order. `closed` is the base's closure.
pub fn select(
    settings: &Settings,
    names: &Names,
    closed: &Facts,
    roots: &[Term],
) -> Result<Vec<Wanted>> {
    if settings.matches.is_empty() && settings.pins.is_empty() {
        return Err(Error::input("the external base has no `match` entry, so nothing is imported"));
    }
    let mut wanted = BTreeMap::new();
    for entry in &settings.matches {
        for found in members(entry, names, closed, roots)? {
            wanted.entry(found.individual).or_insert(found);
        }
    }
    for (local, entity) in &settings.pins {
        let individual = names.individual(local)?;
        let entity = (!entity.is_empty()).then(|| names.individual(entity)).transpose()?;
        if roots.contains(&individual) {
            let unclassed = || Wanted { individual, ..Wanted::default() };
            wanted.entry(individual).or_insert_with(unclassed).search = Search::Pin(entity);
        } else if closed.with_prefix("instance", &[individual]).next().is_none() {
            return Err(Error::input(format!("`{local}` is pinned, but the data do not have it")));
        }
    }
    let by_iri = |a: &Wanted, b: &Wanted| names.terms().compare(a.individual, b.individual);
    Ok(wanted.into_values().sorted_by(by_iri).collect())
}

fn members(entry: &Match, names: &Names, closed: &Facts, roots: &[Term]) -> Result<Vec<Wanted>> {
    let class = names.predicate_as(PredicateKind::Class, &entry.class)?;
    let resolve = |[local, external]: &[String; 2]| -> Result<_> {
        Ok((names.predicate_as(PredicateKind::Value, local)?, names.individual(external)?))
    };
    let key = entry.key.as_ref().map(resolve).transpose()?;
    let name = entry.name.as_ref().map(resolve).transpose()?;
    let min_similarity = entry.min_similarity.unwrap_or(if key.is_some() { 0.1 } else { 0.7 });
    let fault = |what| Err(Error::input(format!("the match for `{}` needs {what}", entry.class)));
    if key.is_none() && name.is_none() {
        return fault("a `key` or a `name`");
    }
    if !(0.0..=1.0).contains(&min_similarity) {
        return fault("a `min_similarity` from 0 to 1");
    }
    let terms = names.terms();
    let describe = |&individual: &Term| {
        let values = |local| closed.with_prefix("valued", &[individual, local]).map(|row| row[2]);
        // A key that the tables hold as a number may be a text in the base.
        let spellings = |local| values(local).flat_map(|v| [v, terms.text(&terms.show(v))]);
        let own = name.into_iter().flat_map(|(local, _)| values(local));
        Wanted {
            individual,
            class: Some(class),
            search: key.map_or(Search::Name, |(local, external)| {
                Search::Key(external, spellings(local).dedup().collect())
            }),
            name_property: name.map(|(_, external)| external),
            names: own.map(|name| (name, fold_name(&terms.show(name)))).collect(),
            min_similarity,
        }
    };
    Ok(roots.iter().filter(|&&x| closed.contains("instance", &[x, class])).map(describe).collect())
}
