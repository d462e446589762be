//! A plan as the tables that drive the dataflow. It is all that a worker knows of the program.
//!
//! Rows travel on channels: one for each relation, and one between each two joins of a clause.

use serde::{Deserialize, Serialize};

use super::row::Tag;
use crate::datalog::ast::Aggregate;
use crate::datalog::clause::{Condition, Latest, Slot, Variable};

/// A pass through the dataflow's loop. Each level of strata has its own stretch of rounds.
pub type Round = u32;
/// A rule, by its position among the places that the compiler lists.
pub type Origin = usize;

/// The channel of values that could not be computed: an origin and a text. They are counted like
/// facts, because a binding that exists only in passing must not fail a commit.
pub const FAULTS: Tag = 0;

#[derive(Default, Serialize, Deserialize)]
pub struct Circuit {
    pub channels: Vec<Channel>,
    pub joins: Vec<Join>,
    pub totals: Vec<Total>,
    pub rankings: Vec<Ranking>,
    /// How many variables any clause or index has.
    pub registers: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Channel {
    /// Whether its rows are made distinct. Otherwise they keep their counts, and are not stored.
    pub is_set: bool,
    /// A derived row waits for this round, so that what it rests on is complete.
    pub first_round: Round,
    pub last_round: Round,
    pub origin: Origin,
    /// If its rule may compute new values for ever, the most rounds that a step of that recursion takes.
    pub pace: Option<Round>,
    pub routes: Vec<Route>,
}

/// One use of a channel's rows.
#[derive(Serialize, Deserialize)]
pub struct Route {
    pub load: Load,
    pub filter: Filter,
    pub sink: Sink,
}

#[derive(Serialize, Deserialize)]
pub enum Sink {
    Derive(Shape),
    Keyed { port: Port, key: Shape, value: Shape },
    Report,
}

/// The operators that take a key and a value.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Port {
    /// The side of the join that clauses share. The key's tag is an index.
    Shared,
    /// The other side, under the same keys. The value's tag is a join, so one lookup of a shared row
    /// finds its partners in every clause.
    Partners,
    /// The key's tag is a total.
    Totals,
    /// The key's tag is a ranking, and the value's [`CANDIDATE`] or [`REQUEST`].
    Rankings,
}

pub const CANDIDATE: Tag = 0;
pub const REQUEST: Tag = 1;

/// Gives variables the values of a row's columns.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Load {
    pub binds: Vec<(usize, Variable)>,
    /// The columns that must equal a constant, or a variable that is now bound.
    pub checks: Vec<(usize, Slot)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Filter {
    pub conditions: Vec<Condition>,
    pub origin: Origin,
}

/// A row to make from the variables.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shape {
    pub tag: Tag,
    pub slots: Vec<Slot>,
}

#[derive(Serialize, Deserialize)]
pub struct Join {
    /// For the key, the shared value and the partner's value.
    pub loads: [Load; 3],
    /// −1 for a negation, whose matches take back what another route derives unchecked.
    pub sign: isize,
    pub filter: Filter,
    pub head: Shape,
}

/// An aggregate. Its result is the key and one more column.
#[derive(Serialize, Deserialize)]
pub struct Total {
    pub aggregate: Aggregate,
    pub keys: usize,
    pub values: usize,
    pub head: Tag,
    pub origin: Origin,
}

/// A `latest`, and the conditions that follow it.
#[derive(Serialize, Deserialize)]
pub struct Ranking {
    pub latest: Latest,
    pub request: Load,
    pub filter: Filter,
    pub head: Shape,
}

impl Load {
    pub fn new(slots: &[Slot]) -> Load {
        let mut load = Load::default();
        for (column, &slot) in slots.iter().enumerate() {
            match slot {
                Slot::Any => {}
                Slot::Variable(variable) if !slots[..column].contains(&slot) => {
                    load.binds.push((column, variable))
                }
                _ => load.checks.push((column, slot)),
            }
        }
        load
    }
}
