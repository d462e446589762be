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

/// A list of up to this many values is always in order. A longer one would be costly to shift.
const SHORT: usize = 128;

/// The values of one key, each with its round and its count.
#[derive(Default)]
struct Values {
    updates: SmallVec<(Row, Round, isize), 1>,
    /// How many are in order. Their counts change in place, and may be zero in a long list.
    sorted: u32,
    /// The changes since it was last summed up. A removal, which leaves waste, counts for several.
    untidy: u32,
}

impl Values {
    fn add(&mut self, value: Row, round: Round, change: isize) {
        let Values { updates, sorted, untidy } = self;
        let is_short = updates.len() < SHORT && *untidy == 0;
        let in_order = &updates[..*sorted as usize];
        match in_order.binary_search_by(|(other, at, _)| (other, *at).cmp(&(&value, round))) {
            Ok(at) if is_short && updates[at].2 == -change => _ = updates.remove(at),
            Ok(at) => updates[at].2 += change,
            Err(at) if is_short => updates.insert(at, (value, round, change)),
            Err(_) => updates.push((value, round, change)),
        }
        if !is_short {
            *untidy += if change < 0 { 8 } else { 1 };
            if *untidy < *sorted {
                return;
            }
            let kept = consolidate_updates_slice(updates);
            updates.truncate(kept);
        }
        (*sorted, *untidy) = (updates.len() as u32, 0);
        if updates.capacity() > 8 * updates.len() {
            updates.shrink_to_fit();
        }
    }

    fn iter(&self) -> impl Iterator<Item = &(Row, Round, isize)> {
        self.updates.iter().filter(|(_, _, count)| *count != 0)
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
                    let others = indexes[usize::from(!is_partner)].get(&key);
                    for (other, round, count) in others.into_iter().flat_map(Values::iter) {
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
