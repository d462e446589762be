//! Sums up each round's rows, and makes sets of those whose channels ask for it.
//!
//! A general reduction would store every commit's input and output. Here one commit ends before the
//! next begins, and a row that is present stays so in later rounds. So it is enough to keep a row's
//! count in each round, and the round in which it appears.

use std::collections::hash_map::Entry;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;
use timely::order::Product;

use super::agenda::Agenda;
use super::circuit::Round;
use super::dataflow::{Buffer, Context, Update, Updates, give_back_memory};
use super::row::Row;

#[derive(Default)]
struct Support {
    /// The derivations that each round adds, in order.
    counts: SmallVec<(Round, isize), 1>,
    /// When the row appears, by all that has been sent so far.
    appears: Option<Round>,
}

impl Support {
    fn add(&mut self, now: Round, change: isize) {
        let at = self.counts.partition_point(|&(round, _)| round < now);
        match self.counts.get_mut(at).filter(|(round, _)| *round == now) {
            Some((_, count)) if *count == -change => _ = self.counts.remove(at),
            Some((_, count)) => *count += change,
            None if change == 0 => {}
            None => self.counts.insert(at, (now, change)),
        }
    }

    /// Sends what has changed by `now`. A row that is absent gives the round to look again in.
    fn settle(&mut self, now: Round, mut send: impl FnMut(Round, isize)) -> Option<Round> {
        if self.appears.is_some_and(|round| round < now) {
            return None;
        }
        let (past, later) = self.counts.split_at(self.counts.partition_point(|c| c.0 <= now));
        let is_present = past.iter().map(|(_, count)| count).sum::<isize>() > 0;
        if is_present != (self.appears == Some(now)) {
            self.appears.into_iter().for_each(|round| send(round, -1));
            self.appears = is_present.then_some(now);
            self.appears.into_iter().for_each(|round| send(round, 1));
        }
        later.first().map(|&(round, _)| round).filter(|_| !is_present)
    }
}

pub fn distinct<'s>(rows: Updates<'s, Row>, context: &Context) -> Updates<'s, Row> {
    let Context { circuit, dictionary, facts_held, .. } = context.clone();
    let by_row = Exchange::new(move |(row, _, _): &Update<Row>| dictionary.hash(row));
    // An item with `true` only asks for another look at its row.
    let (mut waiting, mut supports) =
        (Agenda::<(Row, bool)>::new(), FxHashMap::<Row, Support>::default());
    rows.unary_frontier::<Buffer<Row>, _, _, _>(by_row, "Distinct", |_, _| {
        move |(input, frontier), output| {
            input.for_each(|capability, updates| {
                for (row, time, change) in updates.drain(..) {
                    waiting.add(time, ((row, false), change), || capability.delayed(&time, 0));
                }
            });
            while let Some((capability, rows)) = waiting.pop_if(|time| !frontier.less_equal(time)) {
                let now = *capability.time();
                let (mut session, mut gained) = (output.session(&capability), 0);
                for ((row, is_reminder), change) in rows {
                    if !circuit.channels[row.tag() as usize].is_set {
                        session.give((row, now, change));
                        continue;
                    }
                    let mut entry = match supports.entry(row.clone()) {
                        Entry::Occupied(entry) => entry,
                        vacant => vacant.insert_entry(Support::default()),
                    };
                    let support = entry.get_mut();
                    support.add(now.inner, if is_reminder { 0 } else { change });
                    let next = support.settle(now.inner, |round, change| {
                        session.give((row.clone(), Product::new(now.outer, round), change));
                        gained += change;
                    });
                    if let Some(later) = next.map(|round| Product::new(now.outer, round)) {
                        waiting.add(later, ((row, true), 1), || capability.delayed(&later));
                    } else if support.counts.is_empty() && support.appears.is_none() {
                        entry.remove();
                    }
                }
                facts_held.fetch_add(gained, Ordering::Relaxed);
            }
            give_back_memory(&mut supports);
        }
    })
}
