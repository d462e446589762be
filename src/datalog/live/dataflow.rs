//! The dataflow: one loop with a fixed handful of operators, whatever the program.
//!
//! ```text
//!                            ┌─> join ───┐
//! input ─> distinct ─> route ┼─> total ──┼─> delay ─> back to distinct
//!                        │   ├─> latest ─┤
//!                     report └───────────┘
//! ```
//!
//! Operators for each clause would all have to be scheduled in every round of every commit. Here a
//! row's tag says what to do with it, and strata take turns in time, so a rule that a commit does
//! not touch costs nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use differential_dataflow::operators::arrange::arrangement::arrange_core;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::operators::iterate::VecVariable;
use differential_dataflow::trace::implementations::{ValBatcher, ValBuilder, ValSpine};
use differential_dataflow::{AsCollection, VecCollection};
use rustc_hash::FxHashMap;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::Stream;
use timely::dataflow::channels::pact::{Exchange, Pipeline};
use timely::dataflow::operators::generic::OutputBuilder;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::operators::{Concatenate, Operator};
use timely::order::Product;
use timely::progress::operate::FrontierInterest;

use super::circuit::{Circuit, Round, Sink, Total};
use super::distinct::distinct;
use super::guard::Guard;
use super::join::join;
use super::latest::latest;
use super::machine::Machine;
use super::row::Row;
use super::wire::Dictionary;

pub type Commit = u32;
pub type Time = Product<Commit, Round>;
pub type Update<D> = (D, Time, isize);
pub type Updates<'s, D> = Stream<'s, Time, Vec<Update<D>>>;
/// A key and a value.
pub type Pair = (Row, Row);

pub type Buffer<D> = CapacityContainerBuilder<Vec<Update<D>>>;

/// What every operator of a process reads.
#[derive(Clone)]
pub struct Context {
    pub circuit: Arc<Circuit>,
    pub dictionary: Dictionary,
    pub guard: Guard,
    pub facts_held: Arc<AtomicIsize>,
}

impl Context {
    pub fn new(circuit: Circuit, dictionary: Dictionary, guard: Guard) -> Context {
        Context { circuit: Arc::new(circuit), dictionary, guard, facts_held: Arc::default() }
    }

    pub fn facts_held(&self) -> usize {
        self.facts_held.load(Ordering::Relaxed).unsigned_abs()
    }

    pub fn machine(&self) -> Machine {
        Machine::new(&self.dictionary.terms, self.circuit.registers, &self.guard)
    }

    /// Sends each update to the worker that its key belongs to.
    pub fn by_key<V>(&self) -> impl FnMut(&Update<(Row, V)>) -> u64 + use<V> {
        let dictionary = self.dictionary.clone();
        move |((key, _), _, _)| dictionary.hash(key)
    }
}

/// The changes to the outputs and the faults, given those to the inputs.
pub fn build<'s>(
    given: VecCollection<'s, Commit, Row>,
    context: &Context,
) -> VecCollection<'s, Commit, Row> {
    let outer = given.scope();
    outer.iterative::<Round, _, _>(|inner| {
        let (variable, derived) = VecVariable::new(inner, Product::new(0, 1));
        let rows = distinct(derived.concat(given.enter(inner)).inner, context);
        let ([shared, partners, groups, rankings], [direct, reported]) = route(rows, context);
        let mut derived = vec![direct, join(shared, partners, context)];
        if !context.circuit.totals.is_empty() {
            derived.push(total(groups, context));
        }
        if !context.circuit.rankings.is_empty() {
            derived.push(latest(rankings, context));
        }
        variable.set(delay(inner.concatenate(derived), context).as_collection());
        reported.as_collection().leave(outer)
    })
}

/// After many removals a table is mostly empty.
pub fn give_back_memory<V>(table: &mut FxHashMap<Row, V>) {
    if table.capacity() > 8 * table.len() + 1024 {
        table.shrink_to_fit();
    }
}

/// Puts each derived row off until its channel's first round, if its own is earlier.
fn delay<'s>(rows: Updates<'s, Row>, context: &Context) -> Updates<'s, Row> {
    let (circuit, machine) = (context.circuit.clone(), context.machine());
    rows.unary::<Buffer<Row>, _, _, _>(Pipeline, "Delay", |_, _| {
        move |input, output| {
            input.for_each(|capability, updates| {
                for (row, time, _) in updates.iter_mut() {
                    let channel = &circuit.channels[row.tag() as usize];
                    if time.inner > channel.last_round {
                        let cause = "the recursion is too deep for the live executor";
                        *row = machine.fault(channel.origin, cause);
                    }
                    time.inner = time.inner.max(channel.first_round);
                }
                output.session(&capability).give_container(updates);
            });
        }
    })
}

/// Sends each row down its channel's routes: to the four ports, to be derived, or to be reported.
fn route<'s>(
    rows: Updates<'s, Row>,
    context: &Context,
) -> ([Updates<'s, Pair>; 4], [Updates<'s, Row>; 2]) {
    let (circuit, mut machine) = (context.circuit.clone(), context.machine());
    let mut builder = OperatorBuilder::new("Route".to_owned(), rows.scope());
    let mut input = builder.new_input(rows, Pipeline);
    builder.set_notify_for(0, FrontierInterest::Never);
    let (mut keyed, mut plain) = (Vec::new(), Vec::new());
    let ports = std::array::from_fn(|_| {
        let (output, stream) = builder.new_output();
        keyed.push(OutputBuilder::<_, Buffer<Pair>>::from(output));
        stream
    });
    let others = std::array::from_fn(|_| {
        let (output, stream) = builder.new_output();
        plain.push(OutputBuilder::<_, Buffer<Row>>::from(output));
        stream
    });
    builder.build(|_| {
        let mut checked = None;
        move |_| {
            let mut keyed = Vec::from_iter(keyed.iter_mut().map(OutputBuilder::activate));
            let mut plain = Vec::from_iter(plain.iter_mut().map(OutputBuilder::activate));
            input.for_each_stamp(|capability, batches| {
                let mut ports =
                    Vec::from_iter(keyed.iter_mut().map(|out| out.session(&capability)));
                let [derived, reported] = &mut plain[..] else { unreachable!("two were made") };
                let (mut derived, mut reported) =
                    (derived.session(&capability), reported.session(&capability));
                for (row, time, change) in batches.flat_map(|batch| batch.drain(..)) {
                    let channel = &circuit.channels[row.tag() as usize];
                    if let Some(pace) = channel.pace.filter(|_| checked != Some((time, row.tag())))
                    {
                        let round = time.inner.saturating_sub(channel.first_round) / pace;
                        machine.guard.check_round(channel.origin, round);
                        checked = Some((time, row.tag()));
                    }
                    for route in &channel.routes {
                        if !machine.load(&route.load, &row) {
                            continue;
                        }
                        match (machine.passes(&route.filter), &route.sink) {
                            (Ok(false), _) => {}
                            (Err(fault), _) => derived.give((fault, time, change)),
                            (_, Sink::Derive(head)) => {
                                derived.give((machine.make(head), time, change))
                            }
                            (_, Sink::Keyed { port, key, value }) => {
                                let pair = (machine.make(key), machine.make(value));
                                ports[*port as usize].give((pair, time, change));
                            }
                            (_, Sink::Report) => reported.give((row.clone(), time, change)),
                        }
                    }
                }
            });
        }
    });
    (ports, others)
}

fn total<'s>(groups: Updates<'s, Pair>, context: &Context) -> Updates<'s, Row> {
    let (circuit, machine) = (context.circuit.clone(), context.machine());
    let result = move |key: &Row, group: &[(&Row, isize)], output: &mut Vec<(Row, isize)>| {
        let Total { aggregate, keys, values, head, origin } = circuit.totals[key.tag() as usize];
        let group = group.iter().map(|(row, _)| row.columns()[values.saturating_sub(1)]).collect();
        let row = match machine.evaluator.aggregate(aggregate, group) {
            Ok(result) => Row::of(head, &[&key.columns()[..keys], &[result]].concat()),
            Err(cause) => machine.fault(origin, &cause),
        };
        output.push((row, 1));
    };
    let groups: Arranged<TraceAgent<ValSpine<Row, Row, Time, isize>>> =
        arrange_core(groups, Exchange::new(context.by_key()), "Groups", ValBatcher::new);
    let totals = groups
        .reduce_abelian::<_, ValBuilder<_, _, _, _>, ValSpine<Row, Row, _, _>, _, _>(
            "Total",
            result,
            |batch, key, updates| {
                batch.clear();
                batch.extend(
                    updates.drain(..).map(|(row, time, change)| ((key.clone(), row), time, change)),
                );
            },
        );
    totals.as_collection(|_, row| row.clone()).inner
}
