//! The one type of row in the dataflow, so that each operator is compiled once.

use std::cmp::Ordering;
use std::num::NonZeroU32;

use smallvec::SmallVec;

use crate::datalog::Term;

/// Says what a row belongs to: a channel, an index, a join or a group, by its position.
pub type Tag = u32;

/// A tag and its columns in 16 bytes. Rows of over three columns point to the heap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Row {
    /// Padded with zeros. The tag is kept plus one, which leaves room to tell the two forms apart.
    Short([Term; 3], NonZeroU32),
    Long(Box<(Tag, SmallVec<Term, 8>)>),
}

impl Row {
    #[inline(always)]
    pub fn new(tag: Tag, columns: impl ExactSizeIterator<Item = Term>) -> Row {
        if columns.len() > 3 {
            return Row::Long(Box::new((tag, columns.collect())));
        }
        let mut short = [Term::ZERO; 3];
        short.iter_mut().zip(columns).for_each(|(place, term)| *place = term);
        Row::Short(short, NonZeroU32::MIN.saturating_add(tag))
    }

    pub fn of(tag: Tag, columns: &[Term]) -> Row {
        Row::new(tag, columns.iter().copied())
    }

    #[inline(always)]
    pub fn tag(&self) -> Tag {
        match self {
            Row::Short(_, tag) => tag.get() - 1,
            Row::Long(long) => long.0,
        }
    }

    /// With the padding.
    #[inline(always)]
    pub fn columns(&self) -> &[Term] {
        match self {
            Row::Short(columns, _) => columns,
            Row::Long(long) => &long.1,
        }
    }

    #[inline(never)]
    fn compare_long(&self, other: &Row) -> Ordering {
        match (self, other) {
            (Row::Long(left), Row::Long(right)) => left.cmp(right),
            (Row::Long(..), _) => Ordering::Greater,
            _ => Ordering::Less,
        }
    }
}

impl Ord for Row {
    #[inline(always)]
    fn cmp(&self, other: &Row) -> Ordering {
        let packed = |columns: &[Term; 3], tag: &NonZeroU32| {
            let tag = u128::from(tag.get());
            columns.iter().fold(tag, |packed, term| packed << 32 | u128::from(term.bits()))
        };
        match (self, other) {
            (Row::Short(a, s), Row::Short(b, t)) => packed(a, s).cmp(&packed(b, t)),
            _ => self.compare_long(other),
        }
    }
}

impl PartialOrd for Row {
    #[inline(always)]
    fn partial_cmp(&self, other: &Row) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

const _: () = assert!(size_of::<Row>() == 16);
