//! Work that waits for its time.

use std::collections::BTreeMap;

use differential_dataflow::consolidation::consolidate;
use timely::dataflow::operators::Capability;

use super::dataflow::Time;

/// Items that wait are summed up whenever they fill their vector, once it is this long.
const MANY: usize = 1 << 20;

/// Counted items of one time, with the right to send at that time.
pub type Due<T> = (Capability<Time>, Vec<(T, isize)>);

pub struct Agenda<T>(BTreeMap<Time, Due<T>>);

impl<T: Ord> Agenda<T> {
    pub fn new() -> Self {
        Agenda(BTreeMap::new())
    }

    /// `capability` is asked for only if the time has none yet.
    #[inline]
    pub fn add(
        &mut self,
        time: Time,
        item: (T, isize),
        capability: impl FnOnce() -> Capability<Time>,
    ) {
        let (_, items) = self.0.entry(time).or_insert_with(|| (capability(), Vec::new()));
        if items.len() == items.capacity() && items.len() >= MANY {
            consolidate(items);
            items.reserve(items.len() / 2);
        }
        items.push(item);
    }

    /// Takes out the earliest time if it is due, with its items in order and summed up.
    pub fn pop_if(&mut self, is_due: impl Fn(&Time) -> bool) -> Option<Due<T>> {
        let (capability, mut items) = self.0.first_entry().filter(|at| is_due(at.key()))?.remove();
        consolidate(&mut items);
        Some((capability, items))
    }
}
