//! The dataflow operators in use. Their logic is boxed, so that each is compiled only once.

use differential_dataflow::lattice::Lattice;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::trace::implementations::ValSpine;
use differential_dataflow::{AsCollection, VecCollection};
use timely::dataflow::operators::vec::Map;
use timely::progress::Timestamp;

use super::shape::{Layout, Pair, Reshape, Row};
use crate::datalog::clause::Slot;
use crate::datalog::limits::Tap;

/// A relation's rows are the keys, with empty values.
pub type Rows<'s, T> = VecCollection<'s, T, Pair, isize>;
pub type Indexed<'s, T> = Arranged<'s, TraceAgent<ValSpine<Row, Row, T, isize>>>;
pub type Group<'a> = [(&'a Row, isize)];
pub type GroupLogic = Box<dyn FnMut(&Row, &Group, &mut Vec<(Row, isize)>)>;

/// Maps each update, knowing by how much it changes the pair's count.
pub fn update<T: Timestamp>(
    rows: Rows<T>,
    mut logic: Box<dyn FnMut(Pair, isize) -> Option<Pair>>,
) -> Rows<T> {
    rows.inner
        .flat_map(move |(pair, time, change)| Some((logic(pair, change)?, time, change)))
        .as_collection()
}

pub fn map<T: Timestamp>(rows: Rows<T>, logic: impl Fn(Pair) -> Option<Pair> + 'static) -> Rows<T> {
    update(rows, Box::new(move |pair, _| logic(pair)))
}

pub fn reshape<'s, T: Timestamp>(rows: Rows<'s, T>, from: &[Slot], to: &Layout) -> Rows<'s, T> {
    let reshape = Reshape::new(from, to);
    map(rows, move |(key, value)| reshape.apply(&[&key, &value]))
}

/// Joins on the key. `result` reads the key, the left value and the right value.
pub fn join<'s, T: Timestamp + Lattice>(
    left: Indexed<'s, T>,
    right: Indexed<'s, T>,
    result: Reshape,
    tap: Tap,
) -> Rows<'s, T> {
    left.join_core(right, move |key: &Row, left: &Row, right: &Row| {
        tap.admits().then(|| result.apply(&[key, left, right]))?
    })
}

pub fn reduce<T: Timestamp + Lattice>(rows: Rows<T>, logic: GroupLogic) -> Rows<T> {
    rows.reduce(logic)
}

/// Each key that has a positive count, once.
pub fn distinct<T: Timestamp + Lattice>(rows: Rows<T>) -> Rows<T> {
    reduce(
        rows,
        Box::new(|_, group, output| output.extend((group[0].1 > 0).then(|| (Row::new(), 1)))),
    )
}
