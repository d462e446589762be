//! The join, on hash tables.
//!
//! One commit ends before the next begins, so an index need not say in which commit a row came. It
//! is then changed in place, where an arrangement would search and merge sorted batches.

use differential_dataflow::consolidation::consolidate_updates_slice;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;
use timely::order::Product;

use super::agenda::Agenda;
use super::circuit::{Join, Round};
use super::dataflow::{Buffer, Context, Pair, Updates, give_back_memory};
use super::row::Row;

/// After trying this many pairs the join pauses, so that its results are summed up and not queued.
const EFFORT: usize = 1 << 20;

/// The values of one key, each with its round and its count. Changes are appended, since a search
/// would wait on memory, and are summed up when enough of them may cancel.
#[derive(Default)]
struct Values {
    updates: SmallVec<(Row, Round, isize), 1>,
    /// The length when it was last summed up, and the removals since.
    summed: u32,
    removals: u32,
}

impl Values {
    fn add(&mut self, value: Row, round: Round, change: isize) {
        self.updates.push((value, round, change));
        // One removal may cancel several repeats, and an addition may cancel a negation's debt.
        if change < 0 || self.updates[0].2 < 0 {
            self.removals += change.unsigned_abs().min(32) as u32;
        }
        let len = self.updates.len();
        if 4 * self.removals as usize >= len || len > 2 * self.summed as usize + 64 {
            self.sum_up();
        }
    }

    /// Waste costs a reader more than it costs a writer.
    fn read(&mut self) -> &[(Row, Round, isize)] {
        if 16 * self.removals as usize >= self.updates.len() {
            self.sum_up();
        }
        &self.updates
    }

    fn sum_up(&mut self) {
        // This sort gains from the part that is in order already.
        self.updates.sort();
        let kept = consolidate_updates_slice(&mut self.updates);
        self.updates.truncate(kept);
        if self.updates.capacity() > 8 * kept {
            self.updates.shrink_to_fit();
        }
        (self.summed, self.removals) = (kept as u32, 0);
    }
}

/// Each update is matched with all that the other side has had so far, and then stored.
pub fn join<'s>(
    shared: Updates<'s, Pair>,
    partners: Updates<'s, Pair>,
    context: &Context,
) -> Updates<'s, Row> {
    let (circuit, mut machine) = (context.circuit.clone(), context.machine());
    let scope = shared.scope();
    let [left, right] = [(); 2].map(|()| Exchange::new(context.by_key()));
    let (mut waiting, mut at_hand) = (Agenda::<(bool, Pair)>::new(), None);
    let mut indexes: [FxHashMap<Row, Values>; 2] = Default::default();
    shared.binary::<_, Buffer<Row>, _, _, _, _>(partners, left, right, "Join", |_, info| {
        let activator = scope.activator_for(info.address);
        move |shared, partners, output| {
            for (is_partner, input) in [(false, shared), (true, partners)] {
                input.for_each(|capability, updates| {
                    for (pair, time, change) in updates.drain(..) {
                        let update = ((is_partner, pair), change);
                        waiting.add(time, update, || capability.delayed(&time, 0));
                    }
                });
            }
            let mut effort = 0;
            let mut next = || waiting.pop_if(|_| true).map(|(time, all)| (time, all.into_iter()));
            while let Some((capability, mut updates)) = at_hand.take().or_else(&mut next) {
                let (now, mut session) = (*capability.time(), output.session(&capability));
                while effort < EFFORT
                    && let Some(((is_partner, (key, value)), change)) = updates.next()
                {
                    let others = indexes[usize::from(!is_partner)].get_mut(&key);
                    for (other, round, count) in others.map_or(&[][..], Values::read) {
                        let [shared, partner] =
                            if is_partner { [other, &value] } else { [&value, other] };
                        let Join { loads, sign, filter, head } =
                            &circuit.joins[partner.tag() as usize];
                        for (load, row) in loads.iter().zip([&key, shared, partner]) {
                            machine.load(load, row);
                        }
                        if let Some(row) = machine.derive(filter, head) {
                            let time = Product::new(now.outer, now.inner.max(*round));
                            session.give((row, time, sign * change * count));
                        }
                        effort += 1;
                    }
                    let index = &mut indexes[usize::from(is_partner)];
                    let values = index.entry(key.clone()).or_default();
                    values.add(value, now.inner, change);
                    if values.updates.is_empty() {
                        index.remove(&key);
                    }
                }
                drop(session);
                if updates.len() > 0 {
                    at_hand = Some((capability, updates));
                    activator.activate();
                    break;
                }
            }
            indexes.iter_mut().for_each(give_back_memory);
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datalog::Term;

    /// Otherwise a long watch would keep every key that it has ever seen.
    #[test]
    fn values_that_have_all_gone_leave_nothing() {
        let each = |round, change| (0..500).map(move |value| (value, round, change));
        let histories: [Vec<_>; 3] = [
            each(1, 1).chain(each(1, -1)).collect(),
            each(1, 1).chain(each(2, -1)).chain(each(1, -1)).chain(each(2, 1)).collect(),
            [(0, 1, 1); 40].into_iter().chain([(0, 1, -40)]).collect(),
        ];
        for history in histories {
            let mut values = Values::default();
            for (value, round, change) in history {
                values.add(Row::of(0, &[Term::index(value)]), round, change);
            }
            assert_eq!(values.updates.len(), 0);
        }
    }
}
