//! Rows between processes.
//!
//! A term is a position in one process's dictionary. The processes of a cluster start from copies of
//! one dictionary, and so agree on its terms. Any later term is sent, and hashed, by its value.

use std::borrow::Cow;
use std::cell::RefCell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::row::{Row, Tag};
use crate::datalog::{Term, Terms, Value};

#[derive(Clone)]
pub struct Dictionary {
    pub terms: Terms,
    /// The slots below this mean the same to every worker.
    common: usize,
}

/// A value. In a list of them, each takes the next slot after the common ones.
#[derive(Hash, Serialize, Deserialize)]
pub enum Spelled<'a> {
    Integer(i64),
    Float(u64),
    Text(Cow<'a, str>),
    Iri(Cow<'a, str>),
    Compound(u8, Term, Term),
}

type Message<'a> = (Tag, SmallVec<Term, 8>, Vec<Spelled<'a>>);

thread_local! {
    /// Timely turns rows into bytes and back on the worker's thread, and has no way to pass this.
    static OF_WORKER: RefCell<Option<Dictionary>> = const { RefCell::new(None) };
}

impl Dictionary {
    /// For workers that are all in this process.
    pub fn local(terms: &Terms) -> Dictionary {
        Dictionary { terms: terms.clone(), common: usize::MAX }
    }

    /// Also gives the values that other processes make their copies from.
    pub fn shared(terms: &Terms) -> (Dictionary, Vec<Spelled<'_>>) {
        let common = terms.settled_slots();
        let values = (1..common).map(|slot| spelled(terms.value(Term::at_slot(slot)), |term| term));
        (Dictionary { terms: terms.clone(), common }, values.collect())
    }

    pub fn copy(values: &[Spelled]) -> Dictionary {
        let terms = Terms::new();
        values.iter().for_each(|value| _ = value.term(&terms, |term| term));
        Dictionary { terms, common: values.len() + 1 }
    }

    pub fn use_on_this_thread(&self) {
        OF_WORKER.set(Some(self.clone()));
    }

    /// The same in every process.
    #[inline]
    pub fn hash(&self, row: &Row) -> u64 {
        if self.common != usize::MAX && !row.columns().iter().all(|&term| self.is_common(term)) {
            return FxBuildHasher.hash_one(self.spell(row));
        }
        let mix = |hash: u64, term: &Term| {
            (hash ^ u64::from(term.bits())).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
        };
        row.columns().iter().fold(u64::from(row.tag()) << 32, mix)
    }

    fn is_common(&self, term: Term) -> bool {
        term.slot().is_none_or(|slot| slot < self.common)
    }

    /// Spells each term once, after its parts, and without recursion: a long list is a deep term.
    fn spell(&self, row: &Row) -> Message<'_> {
        let (mut values, mut sent) = (Vec::new(), FxHashMap::<Term, Term>::default());
        let mut open =
            Vec::from_iter(row.columns().iter().copied().filter(|&t| !self.is_common(t)));
        while let Some(&term) = open.last() {
            let is_new = |term: &Term| !self.is_common(*term) && !sent.contains_key(term);
            let value = self.terms.value(term);
            if let Value::Compound(_, first, second) = value
                && let Some(part) = [first, second].into_iter().find(is_new)
            {
                open.push(part);
            } else if open.pop().is_some_and(|term| is_new(&term)) {
                values.push(spelled(value, |part| *sent.get(&part).unwrap_or(&part)));
                sent.insert(term, Term::at_slot(self.common + values.len() - 1));
            }
        }
        let columns = row.columns().iter().map(|term| *sent.get(term).unwrap_or(term));
        (row.tag(), columns.collect(), values)
    }

    fn read(&self, (tag, columns, values): Message) -> Row {
        let own = |made: &[Term], term: Term| match term.slot() {
            Some(slot) if slot >= self.common => made[slot - self.common],
            _ => term,
        };
        let mut made = Vec::new();
        for value in values {
            made.push(value.term(&self.terms, |part| own(&made, part)));
        }
        Row::new(tag, columns.iter().map(|&term| own(&made, term)))
    }
}

fn spelled(value: Value<'_>, part: impl Fn(Term) -> Term) -> Spelled<'_> {
    match value {
        Value::Missing => unreachable!("the missing value has the first slot in every dictionary"),
        Value::Integer(n) => Spelled::Integer(n),
        Value::Float(x) => Spelled::Float(x.to_bits()),
        Value::Text(text) => Spelled::Text(text.into()),
        Value::Iri(iri) => Spelled::Iri(iri.into()),
        Value::Compound(kind, first, second) => Spelled::Compound(kind, part(first), part(second)),
    }
}

impl Spelled<'_> {
    fn term(&self, terms: &Terms, part: impl Fn(Term) -> Term) -> Term {
        match self {
            Spelled::Integer(n) => terms.integer(*n),
            Spelled::Float(bits) => terms.float(f64::from_bits(*bits)),
            Spelled::Text(text) => terms.text(text),
            Spelled::Iri(iri) => terms.iri(iri),
            Spelled::Compound(kind, a, b) => terms.compound(*kind, part(*a), part(*b)),
        }
    }
}

fn with_dictionary<T>(work: impl FnOnce(&Dictionary) -> T) -> T {
    OF_WORKER.with_borrow(|dictionary| work(dictionary.as_ref().expect("this thread is a worker")))
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        with_dictionary(|dictionary| dictionary.spell(self).serialize(serializer))
    }
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Row, D::Error> {
        let message = Message::deserialize(deserializer)?;
        Ok(with_dictionary(|dictionary| dictionary.read(message)))
    }
}
