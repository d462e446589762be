//! Constants, interned as 32-bit terms.
//!
//! Two terms of one [`Terms`] are equal exactly when their values are, and a number has one form:
//! `3.0` is the integer 3. The order of terms is arbitrary and differs between runs, so whatever a
//! user sees is ordered with [`Terms::compare`].

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

/// A constant. Integers from −2³⁰ to 2³¹−1 stand for themselves; the rest index a [`Terms`].
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    bytemuck::Pod,
    bytemuck::Zeroable,
    serde::Serialize,
    serde::Deserialize,
)]
#[repr(transparent)]
pub struct Term(u32);

/// The kind of the compounds that a rule's `pair` makes.
pub const PAIR: u8 = u8::MAX;

const FIRST_INTERNED: u32 = 1 << 31;
const MAX_INTERNED: u32 = 1 << 30;

impl Term {
    /// The absence of a value. It satisfies no comparison, and no rule derives a fact that has it.
    pub const MISSING: Term = Term(FIRST_INTERNED);

    pub const ZERO: Term = Term(0);

    /// The term for a count or a position, such as a row number or a world.
    ///
    /// # Panics
    /// If `index` is 2³¹ or more.
    pub fn index(index: usize) -> Term {
        Term(i32::try_from(index).expect("an index fits in 31 bits") as u32)
    }

    /// The inverse of [`Term::index`].
    pub fn as_index(self) -> Option<usize> {
        (self.0 < FIRST_INTERNED).then_some(self.0 as usize)
    }

    /// The position among the interned values. These are dense, so they can index a vector.
    pub fn slot(self) -> Option<usize> {
        let slot = self.0.wrapping_sub(FIRST_INTERNED);
        (slot < MAX_INTERNED).then_some(slot as usize)
    }

    /// The inverse of [`Term::slot`].
    pub(super) fn at_slot(slot: usize) -> Term {
        Term(FIRST_INTERNED + slot as u32)
    }

    pub(super) fn bits(self) -> u32 {
        self.0
    }
}

/// What a term stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Missing,
    Integer(i64),
    /// Never NaN, and never a whole number that an `i64` holds.
    Float(f64),
    Text(&'a str),
    Iri(&'a str),
    /// A tree node: a kind that the caller defines, and two children. Equal trees get one term, so
    /// a structure such as a class expression has the same name whenever it is met.
    Compound(u8, Term, Term),
}

impl Value<'_> {
    /// The value as a float, if it is a number.
    pub fn number(self) -> Option<f64> {
        match self {
            Value::Integer(n) => Some(n as f64),
            Value::Float(x) => Some(x),
            _ => None,
        }
    }

    fn rank(self) -> u8 {
        match self {
            Value::Missing => 0,
            Value::Integer(_) | Value::Float(_) => 1,
            Value::Text(_) => 2,
            Value::Iri(_) => 3,
            Value::Compound(..) => 4,
        }
    }
}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match *self {
            Value::Missing => {}
            Value::Integer(n) => n.hash(state),
            Value::Float(x) => x.to_bits().hash(state),
            Value::Text(text) | Value::Iri(text) => state.write(text.as_bytes()),
            Value::Compound(kind, first, second) => (kind, first, second).hash(state),
        }
    }
}

enum Stored {
    Text(Box<str>),
    Iri(Box<str>),
    Plain(Value<'static>),
}

const SHARDS: usize = 16;

/// The dictionary of constants. Clones share it, and any thread may add to it.
#[derive(Clone)]
pub struct Terms(Arc<Dictionary>);

struct Dictionary {
    values: boxcar::Vec<Stored>,
    /// Each entry keeps its hash, so that growing a table reads no strings.
    shards: [Mutex<HashTable<(u32, Term)>>; SHARDS],
}

impl Default for Terms {
    fn default() -> Self {
        let values = boxcar::vec![Stored::Plain(Value::Missing)];
        Terms(Arc::new(Dictionary { values, shards: Default::default() }))
    }
}

impl std::fmt::Debug for Terms {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Terms({})", self.slots())
    }
}

impl Terms {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn integer(&self, n: i64) -> Term {
        if (-i64::from(MAX_INTERNED)..i64::from(FIRST_INTERNED)).contains(&n) {
            return Term(n as u32);
        }
        self.intern(Value::Integer(n))
    }

    /// A whole number becomes an integer, and NaN the missing value.
    pub fn float(&self, x: f64) -> Term {
        if x.is_nan() {
            Term::MISSING
        } else if x.fract() == 0.0 && (i64::MIN as f64..i64::MAX as f64).contains(&x) {
            self.integer(x as i64)
        } else {
            self.intern(Value::Float(x))
        }
    }

    pub fn text(&self, text: &str) -> Term {
        self.intern(Value::Text(text))
    }

    pub fn iri(&self, iri: &str) -> Term {
        self.intern(Value::Iri(iri))
    }

    pub fn compound(&self, kind: u8, first: Term, second: Term) -> Term {
        self.intern(Value::Compound(kind, first, second))
    }

    /// # Panics
    /// May panic if `term` comes from another dictionary.
    #[inline]
    pub fn value(&self, term: Term) -> Value<'_> {
        match term.slot().map(|slot| &self.0.values[slot]) {
            None => Value::Integer(i64::from(term.0 as i32)),
            Some(Stored::Text(text)) => Value::Text(text),
            Some(Stored::Iri(iri)) => Value::Iri(iri),
            Some(Stored::Plain(value)) => *value,
        }
    }

    /// An upper bound on [`Term::slot`], as long as no other thread is adding values.
    pub fn slots(&self) -> usize {
        self.0.values.count()
    }

    /// A number of slots that are all filled, even while other threads add values.
    pub(super) fn settled_slots(&self) -> usize {
        let _no_additions = self.0.shards.each_ref().map(Mutex::lock);
        self.slots()
    }

    /// Orders by value: the missing value, then numbers, texts, IRIs and compounds.
    #[inline]
    pub fn compare(&self, left: Term, right: Term) -> Ordering {
        if left == right || (left.slot().is_none() && right.slot().is_none()) {
            return (left.0 as i32).cmp(&(right.0 as i32));
        }
        self.compare_values(left, right)
    }

    fn compare_values(&self, left: Term, right: Term) -> Ordering {
        // A float is never whole within i64's range, so a tie after rounding means 2⁶³.
        let mixed = |n: i64, x: f64| (n as f64).total_cmp(&x).then(Ordering::Less);
        match (self.value(left), self.value(right)) {
            (Value::Integer(a), Value::Integer(b)) => a.cmp(&b),
            (Value::Float(a), Value::Float(b)) => a.total_cmp(&b),
            (Value::Integer(a), Value::Float(b)) => mixed(a, b),
            (Value::Float(a), Value::Integer(b)) => mixed(b, a).reverse(),
            (Value::Text(a), Value::Text(b)) | (Value::Iri(a), Value::Iri(b)) => a.cmp(b),
            (Value::Compound(j, a, b), Value::Compound(k, c, d)) => {
                j.cmp(&k).then_with(|| self.compare_rows(&[a, b], &[c, d]))
            }
            (a, b) => a.rank().cmp(&b.rank()),
        }
    }

    /// Orders rows by value, column by column.
    pub fn compare_rows(&self, left: &[Term], right: &[Term]) -> Ordering {
        match left.iter().zip(right).find(|(a, b)| a != b) {
            Some((&a, &b)) => self.compare(a, b),
            None => left.len().cmp(&right.len()),
        }
    }

    /// The value as plain text: no quotes, and no brackets around an IRI.
    pub fn show(&self, term: Term) -> std::borrow::Cow<'_, str> {
        match self.value(term) {
            Value::Missing => "".into(),
            Value::Integer(n) => n.to_string().into(),
            Value::Float(x) => x.to_string().into(),
            Value::Text(text) | Value::Iri(text) => text.into(),
            Value::Compound(kind, a, b) => {
                format!("#{kind}({}, {})", self.show(a), self.show(b)).into()
            }
        }
    }

    fn intern(&self, value: Value<'_>) -> Term {
        let hash = FxBuildHasher.hash_one(value);
        let short = (hash >> 32) as u32 ^ hash as u32;
        let widen = |short: u32| u64::from(short).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut shard = self.0.shards[(short >> 28) as usize].lock();
        let same = |&(other, term): &(u32, Term)| other == short && self.value(term) == value;
        if let Some(&(_, term)) = shard.find(widen(short), same) {
            return term;
        }
        let slot = self.0.values.push(match value {
            Value::Text(text) => Stored::Text(text.into()),
            Value::Iri(iri) => Stored::Iri(iri.into()),
            Value::Missing => Stored::Plain(Value::Missing),
            Value::Integer(n) => Stored::Plain(Value::Integer(n)),
            Value::Float(x) => Stored::Plain(Value::Float(x)),
            Value::Compound(kind, a, b) => Stored::Plain(Value::Compound(kind, a, b)),
        });
        assert!(slot < MAX_INTERNED as usize, "more than 2^30 distinct constants");
        let term = Term::at_slot(slot);
        shard.insert_unique(widen(short), (short, term), |&(short, _)| widen(short));
        term
    }
}
