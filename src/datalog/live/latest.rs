//! `latest` under change. Candidates and requests are kept in the order of their values, so a
//! changed candidate costs only the requests that can reach it.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use differential_dataflow::consolidation::consolidate_updates;
use itertools::Itertools;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;
use timely::order::Product;

use super::agenda::Agenda;
use super::circuit::{CANDIDATE, FAULTS, Ranking, Round};
use super::dataflow::{Buffer, Context, Pair, Time, Update, Updates};
use super::machine::Machine;
use super::row::Row;
use crate::datalog::clause::Condition;
use crate::datalog::{Term, Terms};

struct Entry {
    /// A candidate's first column, or a request's bound on it.
    order: Term,
    row: Row,
    /// When a request is made. Candidates are complete before any answer is used.
    round: Round,
    count: isize,
}

#[derive(Default)]
struct Group {
    candidates: Vec<Entry>,
    requests: Vec<Entry>,
    /// How many requests fail.
    faults: isize,
}

struct Ranker<'a> {
    ranking: &'a Ranking,
    machine: &'a mut Machine,
    now: Time,
    answers: Vec<Update<Row>>,
}

pub fn latest<'s>(rows: Updates<'s, Pair>, context: &Context) -> Updates<'s, Row> {
    let (circuit, mut machine) = (context.circuit.clone(), context.machine());
    let by_key = Exchange::new(context.by_key());
    let (mut waiting, mut groups) = (Agenda::new(), BTreeMap::<Row, Group>::new());
    rows.unary_frontier::<Buffer<Row>, _, _, _>(by_key, "Latest", |_, _| {
        move |(input, frontier), output| {
            input.for_each(|capability, updates| {
                for (pair, time, change) in updates.drain(..) {
                    waiting.add(time, (pair, change), || capability.delayed(&time, 0));
                }
            });
            while let Some((capability, changes)) =
                waiting.pop_if(|time| !frontier.less_equal(time))
            {
                let mut session = output.session(&capability);
                for changes in changes.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
                    let key = &changes[0].0.0;
                    let (ranking, now) =
                        (&circuit.rankings[key.tag() as usize], *capability.time());
                    let mut ranker =
                        Ranker { ranking, machine: &mut machine, now, answers: Vec::new() };
                    let mut group = groups.remove(key).unwrap_or_default();
                    ranker.update(&mut group, changes);
                    ranker.answers.into_iter().for_each(|answer| session.give(answer));
                    if !group.candidates.is_empty() || !group.requests.is_empty() {
                        groups.insert(key.clone(), group);
                    }
                }
            }
        }
    })
}

impl Ranker<'_> {
    fn update(&mut self, group: &mut Group, changes: &[(Pair, isize)]) {
        let terms = self.machine.terms.clone();
        let (mut candidates, mut requests) = (Vec::new(), Vec::new());
        for ((_, row), count) in changes {
            let (entries, order, round) = match row.tag() {
                CANDIDATE => (&mut candidates, row.columns()[0], 0),
                _ => (&mut requests, self.bound(row), self.now.inner),
            };
            entries.push(Entry { order, row: row.clone(), round, count: *count });
        }
        candidates.sort_by(|a, b| a.compare(b, &terms));
        requests.sort_by(|a, b| a.compare(b, &terms));

        let reached = self.reached(group, &candidates);
        let reached = || reached.iter().flat_map(|range| &group.requests[range.clone()]);
        reached().for_each(|request| self.answer(request, -1, &group.candidates));
        merge(&mut group.candidates, candidates, &terms);
        reached().for_each(|request| self.answer(request, 1, &group.candidates));
        consolidate_updates(&mut self.answers);
        requests.iter().for_each(|request| self.answer(request, 1, &group.candidates));
        merge(&mut group.requests, requests, &terms);
        let faults = self.answers.iter().filter(|(row, _, _)| row.tag() == FAULTS);
        group.faults += faults.map(|(_, _, count)| count).sum::<isize>();
    }

    /// A bound that cannot be computed is a fault only once there are candidates.
    fn bound(&mut self, request: &Row) -> Term {
        let Some((_, formula)) = &self.ranking.latest.bound else { return Term::MISSING };
        self.machine.load(&self.ranking.request, request);
        let Machine { evaluator, values, .. } = &mut *self.machine;
        let spare = values.len() - 1;
        let computed = evaluator.holds(&Condition::Let(spare, formula.clone()), values);
        computed.map_or(Term::MISSING, |_| values[spare])
    }

    /// The stretches of the group's requests whose answers the `changed` candidates may alter.
    fn reached(&self, group: &Group, changed: &[Entry]) -> Vec<Range<usize>> {
        let (terms, latest) = (&self.machine.terms, &self.ranking.latest);
        let Group { candidates, requests, faults } = group;
        // Faults come from mixing numbers with other values, and name the candidates at the ends.
        let is_number = |entry: &Entry| terms.value(entry.order).number().is_some();
        let ends = candidates.first().into_iter().chain(candidates.last());
        let may_fault = *faults != 0
            || candidates.is_empty()
            || !ends.chain(changed).map(is_number).all_equal();
        let reach = |candidate: &Entry| {
            let below = |order: Term, is: fn(Ordering) -> bool| {
                requests.partition_point(|request| is(terms.compare(request.order, order)))
            };
            let next = candidates.partition_point(|other| other.compare(candidate, terms).is_le());
            // A request that sees this one has enough without the changed candidate.
            let enough = candidates.get(next.saturating_add(latest.limit).saturating_sub(1));
            match (&latest.bound, enough.filter(|_| latest.filters.is_empty())) {
                _ if may_fault => 0..requests.len(),
                (None, Some(_)) => 0..0,
                (None, None) => 0..requests.len(),
                (Some(_), enough) => {
                    let end = enough.map_or(requests.len(), |e| below(e.order, Ordering::is_le));
                    below(candidate.order, Ordering::is_lt)..end
                }
            }
        };
        let stretches = changed.iter().map(reach).filter(|stretch| !stretch.is_empty());
        let joined = stretches.coalesce(|a, b| match b.start <= a.end {
            true => Ok(a.start..a.end.max(b.end)),
            false => Err((a, b)),
        });
        joined.collect()
    }

    fn answer(&mut self, request: &Entry, sign: isize, candidates: &[Entry]) {
        let (Ranking { latest, filter, head, .. }, machine) = (self.ranking, &mut *self.machine);
        let time = Product::new(self.now.outer, self.now.inner.max(request.round));
        let mut give = |row| self.answers.push((row, time, sign * request.count));
        machine.load(&self.ranking.request, &request.row);
        let candidate = |position: usize| candidates[position].row.columns();
        let picked = match machine.evaluator.pick(
            latest,
            &mut machine.values,
            candidates.len(),
            candidate,
        ) {
            Ok(picked) => picked,
            Err(cause) => return give(machine.fault(filter.origin, &cause)),
        };
        for (position, candidate) in picked.into_iter().enumerate() {
            latest.bind(candidate, position, &mut machine.values);
            machine.derive(filter, head).into_iter().for_each(&mut give);
        }
    }
}

impl Entry {
    fn compare(&self, other: &Entry, terms: &Terms) -> Ordering {
        let rows = || terms.compare_rows(self.row.columns(), other.row.columns());
        terms.compare(self.order, other.order).then_with(rows).then(self.round.cmp(&other.round))
    }
}

/// Adds the counts of `changes`, which are in order too. Only the entries from the first change on move.
fn merge(entries: &mut Vec<Entry>, changes: Vec<Entry>, terms: &Terms) {
    let before = |entries: &[Entry], change: &Entry| {
        entries.partition_point(|entry| entry.compare(change, terms).is_lt())
    };
    let Some(first) = changes.first() else { return };
    let mut rest = entries.split_off(before(entries, first)).into_iter();
    entries.reserve(rest.len() + changes.len());
    for mut change in changes {
        let earlier = before(rest.as_slice(), &change);
        entries.extend(rest.by_ref().take(earlier));
        if rest.as_slice().first().is_some_and(|entry| entry.compare(&change, terms).is_eq()) {
            change.count += rest.next().map_or(0, |entry| entry.count);
        }
        entries.extend((change.count != 0).then_some(change));
    }
    entries.extend(rest);
}
