//! Work that waits for its time.

use std::collections::BTreeMap;

use differential_dataflow::consolidation::consolidate;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::{Capability, Operator};
use timely::order::Product;

use super::dataflow::{Buffer, Context, Time, Updates};
use super::row::Row;

/// Items by time, with the right to send at that time.
pub struct Agenda<T>(BTreeMap<Time, (Capability<Time>, Vec<T>)>);

impl<T> Agenda<T> {
    pub fn new() -> Self {
        Agenda(BTreeMap::new())
    }

    /// The items of `time`. `capability` is asked for only if it has none yet.
    pub fn at(&mut self, time: Time, capability: impl FnOnce() -> Capability<Time>) -> &mut Vec<T> {
        &mut self.0.entry(time).or_insert_with(|| (capability(), Vec::new())).1
    }

    /// Takes out the earliest time, if it is due.
    pub fn pop_if(&mut self, is_due: impl Fn(&Time) -> bool) -> Option<(Capability<Time>, Vec<T>)> {
        self.0.first_entry().filter(|entry| is_due(entry.key())).map(|entry| entry.remove())
    }
}

/// Rows that wait are summed up whenever they fill their vector, once it is this long.
const MANY: usize = 1 << 20;

/// Keeps each derived row until its channel's first round, or its own if that is later. An
/// arrangement would keep it too, but would go through all that it keeps in every round.
pub fn hold<'s>(rows: Updates<'s, Row>, context: &Context) -> Updates<'s, Row> {
    let (circuit, machine) = (context.circuit.clone(), context.machine());
    let mut waiting = Agenda::<(Row, isize)>::new();
    rows.unary_frontier::<Buffer<Row>, _, _, _>(Pipeline, "Hold", |_, _| {
        move |(input, frontier), output| {
            input.for_each_stamp(|capability, batches| {
                let mut session = output.session(&capability);
                for (mut row, time, change) in batches.flat_map(|batch| batch.drain(..)) {
                    let channel = &circuit.channels[row.tag() as usize];
                    if time.inner > channel.last_round {
                        let cause = "the recursion is too deep for the live executor";
                        row = machine.fault(channel.origin, cause);
                    }
                    let time = Product::new(time.outer, time.inner.max(channel.first_round));
                    if !frontier.less_than(&time) {
                        session.give((row, time, change));
                        continue;
                    }
                    let rows = waiting.at(time, || capability.delayed(&time, 0));
                    if rows.len() == rows.capacity() && rows.len() >= MANY {
                        consolidate(rows);
                        rows.reserve(rows.len() / 2);
                    }
                    rows.push((row, change));
                }
            });
            while let Some((capability, rows)) = waiting.pop_if(|time| !frontier.less_than(time)) {
                let updates =
                    rows.into_iter().map(|(row, change)| (row, *capability.time(), change));
                let mut session = output.session(&capability);
                updates.for_each(|update| session.give(update));
            }
        }
    })
}
