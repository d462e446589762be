//! Makes sets of counted rows.
//!
//! A general reduction would store its output as well. Here one commit ends before the next begins,
//! and a row that is present stays so in later rounds, so the output follows from the counts alone.

use std::sync::atomic::Ordering;

use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::trace::implementations::KeySpine;
use differential_dataflow::trace::{Cursor, Navigable, TraceReader};
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator;
use timely::order::Product;
use timely::progress::frontier::AntichainRef;

use super::agenda::Agenda;
use super::circuit::Round;
use super::dataflow::{Buffer, Context, Time, Updates};
use super::row::Row;

pub type Counts<'s> = Arranged<'s, TraceAgent<KeySpine<Row, Time, isize>>>;

/// A row's count around one time, as it was before the commit and as it is in it.
#[derive(Default)]
struct Tally {
    /// Up to the round before, and up to this one.
    was: [isize; 2],
    is: [isize; 2],
    /// The first later round in which the count changes.
    next: Option<Round>,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, now: &Time, time: &Time, change: isize) {
        if time.inner > now.inner {
            self.next = Some(self.next.map_or(time.inner, |next| next.min(time.inner)));
            return;
        }
        let earlier = if time.inner < now.inner { change } else { 0 };
        for (counts, applies) in
            [(&mut self.was, time.outer < now.outer), (&mut self.is, time.outer <= now.outer)]
        {
            if applies {
                *counts = [counts[0] + earlier, counts[1] + change];
            }
        }
    }

    fn change(&self) -> isize {
        let appears = |[before, now]: [isize; 2]| isize::from(now > 0) - isize::from(before > 0);
        appears(self.is) - appears(self.was)
    }

    /// The round to look again in, unless the two histories agree from here on.
    fn revisit(&self) -> Option<Round> {
        self.next.filter(|_| self.was[1].min(1) != self.is[1].min(1))
    }
}

pub fn distinct<'s>(counts: Counts<'s>, context: &Context) -> Updates<'s, Row> {
    let (Arranged { stream, mut trace }, facts_held) = (counts, context.facts_held.clone());
    let everything = AntichainRef::new(&[]);
    trace.set_physical_compaction(everything);
    let mut touched = Agenda::<Row>::new();
    stream.unary_frontier::<Buffer<Row>, _, _, _>(Pipeline, "Distinct", |_, _| {
        move |(input, frontier), output| {
            input.for_each(|capability, spans| {
                for batch in spans.iter().filter_map(|span| span.inner.as_ref()) {
                    let mut cursor = batch.cursor();
                    while let Some(row) = cursor.get_key(batch) {
                        cursor.map_times(batch, |time, _| {
                            touched.at(*time, || capability.delayed(time, 0)).push(row.clone());
                        });
                        cursor.step_key(batch);
                    }
                }
            });
            while let Some((capability, mut rows)) =
                touched.pop_if(|time| !frontier.less_equal(time))
            {
                let now = *capability.time();
                rows.sort();
                rows.dedup();
                let batches =
                    trace.batches_through(everything).expect("a trace has all its batches");
                let mut cursors =
                    Vec::from_iter(batches.iter().map(|batch| (batch.cursor(), batch)));
                let (mut session, mut gained) = (output.session(&capability), 0);
                for row in rows {
                    let mut tally = Tally::default();
                    for (cursor, batch) in &mut cursors {
                        cursor.seek_key(batch, &row);
                        if cursor.get_key(batch) == Some(&row) {
                            cursor.map_times(batch, |time, change| tally.add(&now, time, *change));
                        }
                    }
                    if let Some(round) = tally.revisit() {
                        let later = Product::new(now.outer, round);
                        touched.at(later, || capability.delayed(&later)).push(row.clone());
                    }
                    if tally.change() != 0 {
                        session.give((row, now, tally.change()));
                        gained += tally.change();
                    }
                }
                facts_held.fetch_add(gained, Ordering::Relaxed);
            }
            // What is touched holds the frontier in its commit, which must stay apart from the last.
            if let Some(commit) = frontier.frontier().iter().map(|time| time.outer).min() {
                let since = [Product::new(commit.saturating_sub(1), 0)];
                trace.set_logical_compaction(AntichainRef::new(&since));
            }
        }
    })
}
