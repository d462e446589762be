//! The join, on hash tables.
//!
//! One commit ends before the next begins, so an index need not say in which commit a row came. It
//! is then changed in place, where an arrangement would search and merge sorted batches.

use differential_dataflow::consolidation::consolidate_updates_slice;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{InputCapability, Operator};
use timely::order::Product;

use super::agenda::Agenda;
use super::circuit::{Join, Round};
use super::dataflow::{Buffer, Context, Pair, Time, Update, Updates, give_back_memory};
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
        self.removals += u32::from(change < 0);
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
    let (circuit, mut machine, scope) =
        (context.circuit.clone(), context.machine(), shared.scope());
    let [left, right] = [(); 2].map(|()| Exchange::new(context.by_key()));
    let (mut waiting, mut at_hand) = (Agenda::<(bool, Pair)>::new(), None);
    let mut indexes: [FxHashMap<Row, Values>; 2] = Default::default();
    shared.binary::<_, Buffer<Row>, _, _, _, _>(partners, left, right, "Join", |_, info| {
        let activator = scope.activator_for(info.address);
        move |shared, partners, output| {
            let mut arrive = |is_partner: bool,
                              capability: &InputCapability<Time>,
                              updates: &mut Vec<Update<Pair>>| {
                for (pair, time, change) in updates.drain(..) {
                    waiting
                        .add(time, ((is_partner, pair), change), || capability.delayed(&time, 0));
                }
            };
            shared.for_each(|capability, updates| arrive(false, &capability, updates));
            partners.for_each(|capability, updates| arrive(true, &capability, updates));
            let mut effort = 0;
            let mut next = || waiting.pop_if(|_| true).map(|(right, all)| (right, all.into_iter()));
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
