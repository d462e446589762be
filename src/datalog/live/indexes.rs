//! Which side of each join is kept in an index that other joins share.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::circuit::{Circuit, Filter, Join, Load, Port, Route, Shape, Sink};
use super::row::Tag;
use crate::datalog::clause::{Slot, Variable};

/// The rows of a channel that match a pattern and pass a filter.
#[derive(Clone)]
pub struct Side {
    pub channel: Tag,
    pub slots: Vec<Slot>,
    pub filter: Filter,
}

/// A join whose sides have no index yet.
pub struct Pairing {
    pub sides: [Side; 2],
    pub key: BTreeSet<Variable>,
    /// The other variables that each side must supply.
    pub needed: [BTreeSet<Variable>; 2],
    pub sign: isize,
    pub filter: Filter,
    pub head: Shape,
}

/// Holds only the columns that some join needs.
struct Index {
    rows: Side,
    key: Vec<Variable>,
    value: Vec<Variable>,
}

pub fn variables<'a>(variables: impl IntoIterator<Item = &'a Variable>) -> Vec<Slot> {
    variables.into_iter().copied().map(Slot::Variable).collect()
}

impl Side {
    pub fn plain(channel: Tag, slots: Vec<Slot>) -> Side {
        Side { channel, slots, filter: Filter::default() }
    }

    pub fn route(self, circuit: &mut Circuit, sink: Sink) {
        let route = Route { load: Load::new(&self.slots), filter: self.filter, sink };
        circuit.channels[self.channel as usize].routes.push(route);
    }

    /// The channel and the key's columns, if this side takes every row.
    fn whole(&self, key: &BTreeSet<Variable>) -> Option<(Tag, Vec<usize>)> {
        let Load { binds, checks } = Load::new(&self.slots);
        let columns = binds.iter().filter(|(_, variable)| key.contains(variable));
        (checks.is_empty() && self.filter.conditions.is_empty())
            .then(|| (self.channel, columns.map(|(column, _)| *column).collect()))
    }
}

pub fn connect(circuit: &mut Circuit, pairings: Vec<Pairing>) {
    let uses = pairings.iter().flat_map(|p| p.sides.iter().filter_map(|side| side.whole(&p.key)));
    let uses = uses.counts();
    let (mut indexes, mut shared) = (Vec::<Index>::new(), BTreeMap::new());
    for Pairing { mut sides, key, mut needed, sign, filter, head } in pairings {
        // What is derived later tends to be larger, and so is the more costly to copy.
        let worth = |side: &Side| {
            let uses = side.whole(&key).map_or(0, |whole| uses[&whole]);
            let last_round = circuit.channels[side.channel as usize].last_round;
            (uses > 1, last_round.wrapping_add(1), uses)
        };
        if worth(&sides[0]) < worth(&sides[1]) {
            sides.reverse();
            needed.reverse();
        }
        let [side, partner] = sides;
        // An index of a whole channel has a variable for each column. Another has the clause's.
        let (number, in_clause): (usize, Vec<Slot>) = match side.whole(&key) {
            Some(whole) => {
                let number = shared.entry(whole).or_insert_with_key(|(channel, key)| {
                    let columns = (0..side.slots.len()).map(Slot::Variable).collect();
                    let rows = Side::plain(*channel, columns);
                    indexes.push(Index { rows, key: key.clone(), value: Vec::new() });
                    indexes.len() - 1
                });
                circuit.registers = circuit.registers.max(side.slots.len());
                (*number, side.slots)
            }
            None => {
                indexes.push(Index {
                    rows: side,
                    key: key.into_iter().collect(),
                    value: Vec::new(),
                });
                let count = indexes[indexes.len() - 1].key.iter().chain(&needed[0]).max();
                (indexes.len() - 1, (0..=*count.unwrap_or(&0)).map(Slot::Variable).collect())
            }
        };
        let index = &mut indexes[number];
        let is_needed = |slot: &Slot| matches!(slot, Slot::Variable(v) if needed[0].contains(v));
        let more = in_clause.iter().positions(is_needed).filter(|v| !index.value.contains(v));
        index.value.extend(more.collect_vec());
        let [key, value] =
            [&index.key, &index.value].map(|part| part.iter().map(|&v| in_clause[v]).collect_vec());
        let own = Shape { tag: circuit.joins.len() as Tag, slots: variables(&needed[1]) };
        let loads = [&key, &value, &own.slots].map(|slots| Load::new(slots));
        circuit.joins.push(Join { loads, sign, filter, head });
        let key = Shape { tag: number as Tag, slots: key };
        partner.route(circuit, Sink::Keyed { port: Port::Partners, key, value: own });
    }
    for (tag, Index { rows, key, value }) in (0..).zip(indexes) {
        let [key, value] = [key, value].map(|part| Shape { tag, slots: variables(&part) });
        rows.route(circuit, Sink::Keyed { port: Port::Shared, key, value });
    }
}
