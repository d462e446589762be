//! The classifier's answers: which tuples of individuals it said yes to, and which no.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sheet::{self, LabelSheet, Template, expand};
use crate::datalog::{Term, Terms, Value};
use crate::error::{Error, Place, Result};
use crate::owl::{self, Prefixes};

/// Labelled tuples in order of name, the positive ones first.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub tuples: Vec<Vec<Term>>,
    pub positives: usize,
    /// The keys that name no individual, and where each is written.
    pub unmatched: Vec<(String, Place)>,
}

/// The individuals that a key may name, by IRI and by local name, without percent-encoding.
pub struct Directory<'a> {
    terms: &'a Terms,
    prefixes: &'a Prefixes,
    by_iri: FxHashMap<Cow<'a, str>, Vec<Term>>,
    by_local_name: std::cell::OnceCell<FxHashMap<Cow<'a, str>, Vec<Term>>>,
}

fn decoded(text: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy()
}

impl<'a> Directory<'a> {
    pub fn new(individuals: FxHashSet<Term>, prefixes: &'a Prefixes, terms: &'a Terms) -> Self {
        let mut by_iri: FxHashMap<_, Vec<Term>> = FxHashMap::default();
        for individual in individuals {
            if let Value::Iri(iri) = terms.value(individual) {
                by_iri.entry(decoded(iri)).or_default().push(individual);
            }
        }
        Directory { terms, prefixes, by_iri, by_local_name: Default::default() }
    }

    /// The individual with this IRI, prefixed name or local name.
    pub fn find(&self, key: &str) -> Result<Option<Term>> {
        let by_local_name = || {
            let mut index: FxHashMap<_, Vec<Term>> = FxHashMap::default();
            for &individual in self.by_iri.values().flatten() {
                if let Value::Iri(iri) = self.terms.value(individual) {
                    index.entry(decoded(owl::local_name(iri))).or_default().push(individual);
                }
            }
            index
        };
        let found = self.by_iri.get(&*decoded(&expand(key, self.prefixes)));
        self.only(key, found.or_else(|| self.by_local_name.get_or_init(by_local_name).get(key)))
    }

    fn only(&self, key: &str, found: Option<&Vec<Term>>) -> Result<Option<Term>> {
        let found = found.map_or(&[][..], Vec::as_slice);
        found.iter().copied().at_most_one().map_err(|rivals| {
            let rivals = rivals.map(|rival| self.terms.show(rival)).sorted().collect_vec();
            let namespace = rivals[0].strip_suffix(owl::local_name(&rivals[0])).unwrap_or_default();
            Error::input(format!(
                "the key `{key}` is ambiguous: it could be <{}>",
                rivals.join("> or <")
            ))
            .help(format!(
                "say which with a template, such as `--template '{namespace}{{COLUMN}}'`"
            ))
        })
    }
}

/// Each tuple's label, and where it was given.
type Seen<'a> = FxHashMap<Vec<Term>, (bool, &'a Place)>;

impl Labels {
    /// Looks up the keys of `sheet`.
    pub fn new(sheet: &LabelSheet, directory: &Directory) -> Result<Labels> {
        let expanded = |Template { texts, columns }: &Template| {
            let first = expand(&texts[0], directory.prefixes);
            let texts = [&first].into_iter().chain(&texts[1..]).map(|text| decoded(text).into());
            Template { texts: texts.collect(), columns: columns.clone() }
        };
        let templates = sheet.templates.iter().map(expanded).collect_vec();
        let (mut seen, mut unmatched) = (Seen::default(), Vec::new());
        for entry @ sheet::Entry { keys, place, .. } in &sheet.entries {
            let templated = templates.iter().map(|Template { texts, columns }| {
                let cells = columns.iter().map(|&column| &keys[column]);
                let iri: String = texts.iter().interleave(cells).map(String::as_str).collect();
                directory.only(&iri, directory.by_iri.get(iri.as_str()))
            });
            let plain = keys.iter().filter(|_| templates.is_empty()).map(|key| directory.find(key));
            let tuple: Result<Option<Vec<Term>>> = templated.chain(plain).collect();
            let added = tuple.and_then(|tuple| match tuple {
                Some(tuple) => add(&mut seen, tuple, entry),
                None => {
                    unmatched.push((keys.join(", "), place.clone()));
                    Ok(())
                }
            });
            added.map_err(|error| error.at(place.clone()))?;
        }
        let [yes_file, no_file] = sheet.files.paths();
        let positives = seen.values().filter(|(label, _)| *label).count();
        for (count, kind, file) in
            [(positives, "positive", yes_file), (seen.len() - positives, "negative", no_file)]
        {
            match (count, unmatched.first()) {
                (1.., _) => {}
                (0, None) => return Err(Error::io(file, format!("there is no {kind} example"))),
                (0, Some((key, place))) => {
                    let message = format!("no {kind} example is left: `{key}` names no individual");
                    return Err(Error::input(message).at(place.clone()).help(
                        "a key is an individual's IRI or local name, unless a template builds the IRI",
                    ));
                }
            }
        }
        let ordered = seen.into_iter().sorted_unstable_by(|(a, (yes_a, _)), (b, (yes_b, _))| {
            yes_b.cmp(yes_a).then_with(|| directory.terms.compare_rows(a, b))
        });
        Ok(Labels { tuples: ordered.map(|(tuple, _)| tuple).collect(), positives, unmatched })
    }

    pub fn arity(&self) -> usize {
        self.tuples.first().map_or(1, Vec::len)
    }
}

fn add<'a>(seen: &mut Seen<'a>, tuple: Vec<Term>, entry: &'a sheet::Entry) -> Result<()> {
    if let Some(other) = seen.keys().next().filter(|other| other.len() != tuple.len()) {
        let (here, before) = (tuple.len(), other.len());
        return Err(Error::input(format!(
            "this example has {here} individuals, but earlier ones have {before}"
        )));
    }
    let &mut (label, place) = seen.entry(tuple).or_insert((entry.label, &entry.place));
    if label != entry.label {
        let (key, kind) = (entry.keys.join(", "), if label { "positive" } else { "negative" });
        return Err(Error::input(format!("`{key}` was already labelled {kind}, at {place}")));
    }
    Ok(())
}
