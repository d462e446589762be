//! Numbers for a table's rows that outlast changes to the other rows.
//!
//! If rows were known by their positions, removing one would look to a dataflow like a change to
//! all that follow it.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::datalog::{Table, Term};

/// The least room that a table has to grow in.
const SPARE_ROWS: usize = 1024;

pub struct Numbering {
    /// The table with each row's position first.
    original: Arc<Table>,
    /// The table with each row's number first.
    pub table: Arc<Table>,
    /// By position.
    pub numbers: Vec<u32>,
    /// By number. It has room for more rows, since programs depend on its length.
    pub positions: Vec<Option<u32>>,
}

impl Numbering {
    /// Each row keeps the number that it had `before`, unless the numbers must be `in_order`.
    pub fn after(before: Option<&Arc<Self>>, original: &Arc<Table>, in_order: bool) -> Arc<Self> {
        let room = before.map(|before| before.positions.len());
        let room = room.filter(|&room| room >= original.len());
        let mut positions = vec![None; room.unwrap_or(2 * original.len() + SPARE_ROWS)];
        let before = before.filter(|before| !in_order || before.numbers.is_sorted());
        if let Some(same) = before.filter(|before| before.original == *original) {
            return same.clone();
        }
        let mut known: FxHashMap<&[Term], SmallVec<Term, 2>> = FxHashMap::default();
        for row in before.iter().filter(|_| !in_order).flat_map(|before| before.table.rows()) {
            known.entry(&row[1..]).or_default().push(row[0]);
        }
        let kept = original.rows().map(|row| known.get_mut(&row[1..])?.pop()?.as_index());
        let kept = kept.collect_vec();
        kept.iter().flatten().for_each(|&number| positions[number] = Some(0));
        let mut free = positions.iter().positions(Option::is_none);
        let numbers = kept.into_iter().map(|kept| kept.or_else(|| free.next()));
        let numbers = numbers.map(|number| number.expect("there is room") as u32).collect_vec();

        let mut table = Table::new(original.arity());
        for (position, (row, &number)) in (0..).zip(original.rows().zip(&numbers)) {
            positions[number as usize] = Some(position);
            table.push(&[&[Term::index(number as usize)], &row[1..]].concat());
        }
        Arc::new(Numbering { original: original.clone(), table: table.into(), numbers, positions })
    }
}
