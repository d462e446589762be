//! From a plan to a circuit: each clause becomes a chain of binary steps, with its place in time.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::circuit::{
    CANDIDATE, Channel, Circuit, FAULTS, Filter, Load, Origin, Port, REQUEST, Ranking, Round,
    Route, Shape, Sink, Total,
};
use super::guard::Guard;
use super::indexes::{self, Pairing, Side, variables};
use super::row::Tag;
use crate::datalog::ast::Span;
use crate::datalog::clause::{
    Clause, Latest, Pattern, Reduction, RelationId, Slot, Step, Variable,
};
use crate::datalog::plan::{Strata, Stratum};

/// The channel of a relation.
pub fn channel(relation: RelationId) -> Tag {
    FAULTS + 1 + relation as Tag
}

/// The inverse of [`channel`].
pub fn relation(channel: Tag) -> RelationId {
    (channel - FAULTS - 1) as RelationId
}

struct Compiler {
    circuit: Circuit,
    places: Vec<(Span, bool)>,
    pairings: Vec<Pairing>,
    /// The stretch of the stratum at hand.
    first_round: Round,
    last_round: Round,
}

pub fn compile(plan: &Strata) -> (Circuit, Guard) {
    let mut compiler = Compiler {
        circuit: Circuit::default(),
        places: vec![Default::default()],
        pairings: Vec::new(),
        first_round: 0,
        last_round: Round::MAX,
    };
    let report = || Route { load: Load::default(), filter: Filter::default(), sink: Sink::Report };
    compiler.add_channel(false, 0).routes.push(report());
    for relation in &plan.relations {
        compiler.add_channel(true, 0).routes.extend(relation.is_output.then(report));
    }
    let levels = levels(plan);
    let stretch = Round::MAX / (levels.iter().max().unwrap_or(&0) + 1);
    for stratum in &plan.strata {
        // A row that leaves in the last round must arrive before the next stretch.
        compiler.first_round = levels[stratum.relations[0]] * stretch;
        compiler.last_round = compiler.first_round + stretch - 2;
        compiler.stratum(plan, stratum);
    }
    let Compiler { mut circuit, places, pairings, .. } = compiler;
    indexes::connect(&mut circuit, pairings);
    (circuit, Guard::new(places))
}

/// For each relation, one more than the highest that its stratum reads. Strata of one level run together.
fn levels(plan: &Strata) -> Vec<Round> {
    let mut levels = vec![0; plan.relations.len()];
    for stratum in &plan.strata {
        let steps = stratum.clauses.iter().flat_map(|clause| &clause.steps);
        let read = steps.filter_map(Step::pattern).map(|pattern| pattern.relation);
        let read = read.chain(stratum.reduction.iter().map(|reduction| reduction.input));
        let level = 1 + read.map(|relation| levels[relation]).max().unwrap_or(0);
        stratum.relations.iter().for_each(|&relation| levels[relation] = level);
    }
    levels
}

impl Compiler {
    fn add_channel(&mut self, is_set: bool, origin: Origin) -> &mut Channel {
        let Compiler { first_round, last_round, .. } = *self;
        let channel =
            Channel { is_set, first_round, last_round, origin, pace: None, routes: Vec::new() };
        self.circuit.channels.push_mut(channel)
    }

    /// A new channel for these variables.
    fn carrier(&mut self, carried: &BTreeSet<Variable>, is_set: bool, origin: Origin) -> Shape {
        self.add_channel(is_set, origin);
        Shape { tag: self.circuit.channels.len() as Tag - 1, slots: variables(carried) }
    }

    fn place(&mut self, span: &Span, may_not_end: bool) -> Origin {
        self.places.push((span.clone(), may_not_end));
        self.places.len() - 1
    }

    fn stratum(&mut self, plan: &Strata, stratum: &Stratum) {
        for &id in &stratum.relations {
            let (own, relation) =
                (&mut self.circuit.channels[channel(id) as usize], &plan.relations[id]);
            // With no recursion, all of a relation arrives at once.
            own.first_round = if stratum.is_recursive { self.first_round } else { self.last_round };
            own.last_round = self.last_round;
            own.is_set = !relation.is_intermediate || relation.is_input || relation.is_output;
        }
        let joins = |clause: &Clause| clause.steps.iter().filter_map(Step::pattern).count() - 1;
        let pace = stratum.clauses.iter().map(joins).max().map(|most| most.max(1) as Round);
        for clause in &stratum.clauses {
            let may_not_end = stratum.is_recursive && clause.computes_values();
            let origin = self.place(&clause.span, may_not_end);
            let head = clause.head.relation;
            // Counts would grow for ever on a cycle with no set in it.
            let may_cycle = clause.steps.iter().filter_map(Step::pattern).any(|read| {
                read.relation >= head
                    && plan.relations[read.relation].is_intermediate
                    && stratum.relations.contains(&read.relation)
            });
            let head = &mut self.circuit.channels[channel(head) as usize];
            head.is_set |= may_cycle;
            if may_not_end || head.pace.is_none() {
                (head.origin, head.pace) = (origin, pace.filter(|_| may_not_end));
            }
            self.clause(clause, origin);
        }
        if let Some(reduction) = &stratum.reduction {
            self.reduction(reduction, plan.relations[reduction.input].arity);
        }
    }

    fn clause(&mut self, clause: &Clause, origin: Origin) {
        self.circuit.registers = self.circuit.registers.max(clause.variable_count());
        let filter_after = |at: usize| {
            let conditions = clause.steps[at + 1..].iter().map_while(|step| match step {
                Step::Condition(condition) => Some(condition.clone()),
                _ => None,
            });
            Filter { conditions: conditions.collect(), origin }
        };
        let first = clause.steps[0].pattern().expect("a clause starts with a join");
        let mut rows = Side { filter: filter_after(0), ..side(first) };
        let head = Shape { tag: channel(clause.head.relation), slots: clause.head.slots.clone() };
        let reads = clause.steps.iter().positions(|step| step.pattern().is_some()).collect_vec();
        if reads.len() == 1 {
            return rows.route(&mut self.circuit, Sink::Derive(head));
        }
        let bound_before = |at: usize| -> BTreeSet<Variable> {
            clause.steps[..at].iter().flat_map(Step::variables).collect()
        };
        let carried_to = |at: usize| &clause.needed_from(at) & &bound_before(at);
        for (position, &at) in reads.iter().enumerate().skip(1) {
            let head = match reads.get(position + 1) {
                Some(&next) => self.carrier(&carried_to(next), false, origin),
                None => head.clone(),
            };
            let next = Side::plain(head.tag, head.slots.clone());
            let (left, filter) = (std::mem::replace(&mut rows, next), filter_after(at));
            let (pattern, sign) = match &clause.steps[at] {
                Step::Join(pattern) => (pattern, 1),
                Step::Absent(pattern) => (pattern, -1),
                Step::Latest(latest) => {
                    self.latest(left, &carried_to(at), latest, filter, head);
                    continue;
                }
                Step::Condition(_) => unreachable!("a condition reads no relation"),
            };
            let key = &pattern.variables().collect() & &bound_before(at);
            let mut right = side(pattern);
            if sign < 0 {
                let mut unchecked = left.clone();
                unchecked.filter.origin = origin;
                unchecked.filter.conditions.extend(filter.conditions.iter().cloned());
                unchecked.route(&mut self.circuit, Sink::Derive(head.clone()));
                right = self.each_key_once(right, &key, origin);
            }
            let (before, after) = (carried_to(at), clause.needed_from(at + 1));
            let needed = [before, pattern.variables().collect()].map(|has| &(&has & &after) - &key);
            self.pairings.push(Pairing { sides: [left, right], key, needed, sign, filter, head });
        }
    }

    fn each_key_once(&mut self, rows: Side, key: &BTreeSet<Variable>, origin: Origin) -> Side {
        let is_free = |slot: &Slot| match slot {
            Slot::Variable(variable) => !key.contains(variable),
            other => *other == Slot::Any,
        };
        if self.circuit.channels[rows.channel as usize].is_set && !rows.slots.iter().any(is_free) {
            return rows;
        }
        let keys = self.carrier(key, true, origin);
        // They must arrive by the stratum's first round.
        self.circuit.channels[keys.tag as usize].first_round -= 1;
        rows.route(&mut self.circuit, Sink::Derive(keys.clone()));
        Side::plain(keys.tag, keys.slots)
    }

    fn latest(
        &mut self,
        requests: Side,
        carried: &BTreeSet<Variable>,
        latest: &Latest,
        mut filter: Filter,
        head: Shape,
    ) {
        // The tests of a candidate may define variables too.
        filter.conditions.splice(..0, latest.filters.iter().cloned());
        let (key, rest) = latest.candidates.slots.split_at(latest.keys);
        let key = Shape { tag: self.circuit.rankings.len() as Tag, slots: key.to_vec() };
        let sink = |tag, slots| Sink::Keyed {
            port: Port::Rankings,
            key: key.clone(),
            value: Shape { tag, slots },
        };
        side(&latest.candidates).route(&mut self.circuit, sink(CANDIDATE, rest.to_vec()));
        requests.route(&mut self.circuit, sink(REQUEST, variables(carried)));
        let request = Load::new(&variables(carried));
        self.circuit.rankings.push(Ranking { latest: latest.clone(), request, filter, head });
    }

    fn reduction(&mut self, reduction: &Reduction, arity: usize) {
        let Reduction { keys, aggregate, .. } = *reduction;
        self.circuit.registers = self.circuit.registers.max(arity);
        let columns = (0..arity).map(Slot::Variable).collect_vec();
        let key = Shape { tag: self.circuit.totals.len() as Tag, slots: columns[..keys].to_vec() };
        let value = Shape { tag: 0, slots: columns[keys..].to_vec() };
        Side::plain(channel(reduction.input), columns)
            .route(&mut self.circuit, Sink::Keyed { port: Port::Totals, key, value });
        let (head, origin) = (channel(reduction.output), self.place(&reduction.span, false));
        self.circuit.totals.push(Total { aggregate, keys, values: arity - keys, head, origin });
    }
}

fn side(pattern: &Pattern) -> Side {
    Side::plain(channel(pattern.relation), pattern.slots.clone())
}
