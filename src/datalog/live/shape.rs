//! Rows in the dataflow, and rearranging their columns.
//!
//! Every collection holds one type, a key and a value of any width, so that differential-dataflow's
//! operators are instantiated once.

use smallvec::SmallVec;

use crate::datalog::Term;
use crate::datalog::clause::Slot;

pub type Row = SmallVec<[Term; 4]>;
pub type Pair = (Row, Row);

/// What the columns of a collection's keys and values hold.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub key: Vec<Slot>,
    pub value: Vec<Slot>,
}

impl Layout {
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.key.iter().chain(&self.value).copied()
    }
}

#[derive(Clone, Copy)]
enum Pick {
    Column(usize),
    Constant(Term),
}

/// Turns rows of one layout into pairs of another.
pub struct Reshape {
    /// The columns that must equal a constant, or an earlier column.
    checks: Vec<(usize, Pick)>,
    key: Vec<Pick>,
    value: Vec<Pick>,
}

impl Reshape {
    pub fn new(from: &[Slot], to: &Layout) -> Self {
        let pick = |slot: &Slot| match slot {
            Slot::Constant(term) => Pick::Constant(*term),
            _ => Pick::Column(
                from.iter().position(|other| other == slot).expect("the variable is bound"),
            ),
        };
        let constrained = from.iter().enumerate().filter(|(column, slot)| match slot {
            Slot::Variable(_) => from[..*column].contains(slot),
            Slot::Constant(_) => true,
            Slot::Any => false,
        });
        Reshape {
            checks: constrained.map(|(column, slot)| (column, pick(slot))).collect(),
            key: to.key.iter().map(pick).collect(),
            value: to.value.iter().map(pick).collect(),
        }
    }

    /// The pair for the row made of `parts`, if it passes the checks.
    pub fn apply(&self, parts: &[&[Term]]) -> Option<Pair> {
        let mut row = SmallVec::<[Term; 16]>::new();
        parts.iter().for_each(|part| row.extend_from_slice(part));
        let get = |pick: &Pick| match *pick {
            Pick::Column(column) => row[column],
            Pick::Constant(term) => term,
        };
        let passes = self.checks.iter().all(|(column, pick)| row[*column] == get(pick));
        passes.then(|| (self.key.iter().map(get).collect(), self.value.iter().map(get).collect()))
    }
}
