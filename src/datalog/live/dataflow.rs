//! The dataflow: one loop with a fixed handful of operators, whatever the program.
//!
//! ```text
//!        ┌─> distinct ─┐         ┌─> join ─────┐
//! input ─┤             ├─> route ┼─> total ────┼─> hold ─> back to the start
//!        └─────────────┘     │   ├─> latest ───┤
//!                       report   └─────────────┘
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
use differential_dataflow::operators::join::join_traces;
use differential_dataflow::trace::implementations::{KeyBatcher, ValBatcher, ValBuilder, ValSpine};
use differential_dataflow::{AsCollection, VecCollection};
use timely::container::{CapacityContainerBuilder, PushInto};
use timely::dataflow::Stream;
use timely::dataflow::channels::pact::{Exchange, Pipeline};
use timely::dataflow::operators::generic::OutputBuilder;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::operators::{Concat, Concatenate, OkErr};
use timely::order::Product;
use timely::progress::operate::FrontierInterest;

use super::agenda::hold;
use super::circuit::{Circuit, Join, Round, Sink, Total};
use super::distinct::distinct;
use super::guard::Guard;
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
type Index<'s> = Arranged<'s, TraceAgent<ValSpine<Row, Row, Time, isize>>>;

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
        let circuit = context.circuit.clone();
        let (sets, others) =
            derived.concat(given.enter(inner)).inner.ok_err::<Vec<_>, _, Vec<_>, _, _>(
                move |(row, time, change): Update<Row>| match circuit.channels[row.tag() as usize]
                    .is_set
                {
                    true => Ok(((row, ()), time, change)),
                    false => Err((row, time, change)),
                },
            );
        let counts = arrange_core(sets, Exchange::new(context.by_key()), "Counts", KeyBatcher::new);
        let ([shared, partners, groups, rankings], [direct, reported]) =
            route(distinct(counts, context).concat(others), context);

        let mut derived =
            vec![direct, join(index(shared, context), index(partners, context), context)];
        if !context.circuit.totals.is_empty() {
            derived.push(total(index(groups, context), context));
        }
        if !context.circuit.rankings.is_empty() {
            derived.push(latest(rankings, context));
        }
        variable.set(hold(inner.concatenate(derived), context).as_collection());
        reported.as_collection().leave(outer)
    })
}

fn index<'s>(pairs: Updates<'s, Pair>, context: &Context) -> Index<'s> {
    arrange_core(pairs, Exchange::new(context.by_key()), "Index", ValBatcher::new)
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

fn join<'s>(shared: Index<'s>, partners: Index<'s>, context: &Context) -> Updates<'s, Row> {
    let (circuit, mut machine) = (context.circuit.clone(), context.machine());
    let result = move |key: &Row,
                       shared: &Row,
                       partner: &Row,
                       time,
                       a: &isize,
                       b: &isize,
                       out: &mut Buffer<Row>| {
        let Join { loads, sign, filter, head } = &circuit.joins[partner.tag() as usize];
        for (load, row) in loads.iter().zip([key, shared, partner]) {
            machine.load(load, row);
        }
        if let Some(row) = machine.derive(filter, head) {
            out.push_into((row, time, sign * a * b));
        }
    };
    join_traces(shared, partners, "Join", result)
}

fn total<'s>(groups: Index<'s>, context: &Context) -> Updates<'s, Row> {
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
