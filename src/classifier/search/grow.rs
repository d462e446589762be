//! All the ways to add one atom to a conjunctive query, each with its coverage.
//!
//! For each variable, the steps that hold at its nodes are carried back to the examples a machine
//! word at a time, and then turned from a word per example into a coverage per step.

use std::ops::ControlFlow;

use itertools::Itertools;

use super::Space;
use crate::classifier::matching::{GaveUp, Matcher};
use crate::classifier::model::{Coverage, Node};
use crate::classifier::patterns::Step;
use crate::classifier::query::{Atom, Conjunction, Role, Variable};

const BITS: usize = usize::BITS as usize;
const NO_SLOT: u32 = u32::MAX;

/// A query with one more atom. It matches `tp` positive examples, and at least one.
pub struct Child<'a> {
    pub atom: Atom,
    pub coverage: &'a Coverage,
    pub tp: usize,
    pub fp: usize,
}

/// What growing a query cost, and what it had to pass over.
#[derive(Clone, Copy, Default)]
pub struct Growth {
    pub work: u64,
    pub children: u64,
    /// Some cyclic query was too costly to match.
    pub gave_up: bool,
    /// Some query might have looked beyond the border.
    pub out_of_reach: bool,
}

/// The nodes that one variable stands for, and how the examples lead to them.
struct Fan {
    /// Each hop pairs the slots of one layer with those of the next. The first starts at examples.
    hops: Vec<(Vec<(u32, u32)>, usize)>,
    /// The nodes of the last layer, by slot.
    nodes: Vec<Node>,
    slots: Vec<u32>,
}

impl Fan {
    fn hop(&mut self, pairs: Vec<(u32, Node)>) {
        self.nodes.drain(..).for_each(|node| self.slots[node as usize] = NO_SLOT);
        let pairs = pairs.into_iter().map(|(from, node)| {
            let slot = &mut self.slots[node as usize];
            if *slot == NO_SLOT {
                *slot = self.nodes.len() as u32;
                self.nodes.push(node);
            }
            (from, *slot)
        });
        let pairs = pairs.collect();
        self.hops.push((pairs, self.nodes.len()));
    }

    /// For each of `examples` examples, the steps of `block` that hold at one of its nodes.
    fn gather(&self, block: &[(Node, usize)], examples: usize) -> Option<Vec<usize>> {
        let slotted = block.iter().map(|&(node, word)| (self.slots[node as usize], word));
        let mut slotted = slotted.filter(|&(slot, _)| slot != NO_SLOT).peekable();
        slotted.peek()?;
        let mut words = vec![0; self.nodes.len()];
        slotted.for_each(|(slot, word)| words[slot as usize] = word);
        for (layer, (pairs, _)) in self.hops.iter().enumerate().rev() {
            let width = layer.checked_sub(1).map_or(examples, |before| self.hops[before].1);
            let mut before = vec![0; width];
            pairs.iter().for_each(|&(from, to)| before[from as usize] |= words[to as usize]);
            words = before;
        }
        Some(words)
    }

    fn size(&self) -> u64 {
        self.hops.iter().map(|(pairs, _)| pairs.len() as u64).sum()
    }
}

impl Space<'_> {
    /// Calls `visit` on each child of `query`, counting only the examples of `among`.
    ///
    /// `patience` is the number of backtracking steps that a cyclic query may take per example.
    /// With none, no link between two known variables is tried.
    pub(super) fn grow(
        &self,
        query: &Conjunction,
        among: &Coverage,
        patience: u64,
        mut visit: impl FnMut(Child),
    ) -> Growth {
        let mut growth = Growth::default();
        let Some(covered) = self.cover(query, among, patience, &mut growth) else { return growth };
        let (fresh, depths) = (query.variables(), self.reach.depths(query));
        let has_constant = query.atoms.iter().any(|atom| atom.has_constant());
        let mut offer = |atom: Atom, coverage: &Coverage, growth: &mut Growth| {
            let (tp, fp) = self.examples.split(coverage);
            growth.work += 20 + 2 * coverage.as_slice().len() as u64;
            if tp < self.least_positives(has_constant || atom.has_constant())
                || query.atoms.contains(&atom)
            {
                return;
            }
            if !self.reach.allows(&depths, atom) {
                growth.out_of_reach = true;
                return;
            }
            growth.children += 1;
            growth.work += 100;
            visit(Child { atom, coverage, tp, fp });
        };

        let mut links: Vec<(Variable, Role, Coverage)> = Vec::new();
        let mut columns = vec![self.examples.none(); BITS];
        for variable in 0..fresh {
            let Ok(fan) = self.fan(query, variable, &covered, patience, &mut growth.work) else {
                growth.gave_up = true;
                continue;
            };
            for (block, steps) in self.patterns.blocks.iter().zip(self.patterns.steps.chunks(BITS))
            {
                growth.work += block.len() as u64;
                let Some(words) = fan.gather(block, self.examples.count()) else { continue };
                growth.work += 2 * fan.size() + 6 * words.len().max(BITS) as u64;
                let of_positives = words[..self.examples.positives].iter().fold(0, |a, b| a | b);
                if of_positives == 0 {
                    continue;
                }
                transpose_into(&words, &mut columns);
                for bit in (0..steps.len()).filter(|bit| of_positives >> bit & 1 == 1) {
                    offer(steps[bit].atom(variable, fresh), &columns[bit], &mut growth);
                    if let (Step::Link(role), 1..) = (steps[bit], patience) {
                        links.push((variable, role, columns[bit].clone()));
                    }
                }
            }
        }

        // Two variables can be linked only where one has such a link out and the other one in.
        for ((from, role, out), (to, back, into)) in links.iter().cartesian_product(&links) {
            let atom = Atom::link(*from, *role, *to);
            let possible = from != to || self.patterns.loops.contains(&role.property);
            if role.inverse || *back != role.reversed() || !possible || query.atoms.contains(&atom)
            {
                continue;
            }
            let both = out & into;
            if self.examples.split(&both).0 > 0
                && let Some(coverage) = self.cover(&query.with(atom), &both, patience, &mut growth)
            {
                offer(atom, &coverage, &mut growth);
            }
        }
        growth
    }

    /// The examples of `among` that `query` matches, unless that is too costly to find.
    pub(super) fn cover(
        &self,
        query: &Conjunction,
        among: &Coverage,
        patience: u64,
        growth: &mut Growth,
    ) -> Option<Coverage> {
        let mut matcher = Matcher::new(self.model, query, 0).within(patience, self.deadline);
        let coverage = matcher.coverage(self.examples, among).ok();
        growth.work += matcher.work;
        growth.gave_up |= coverage.is_none();
        coverage
    }

    fn fan(
        &self,
        query: &Conjunction,
        variable: Variable,
        covered: &Coverage,
        patience: u64,
        work: &mut u64,
    ) -> Result<Fan, GaveUp> {
        let slots = vec![NO_SLOT; self.model.nodes()];
        let mut fan = Fan { hops: Vec::new(), nodes: Vec::new(), slots };
        // `covered` settles everything that does not lie beyond an answer variable.
        let bare = Conjunction::everything(query.arity);
        let relevant = if variable < query.arity { &bare } else { query };
        let mut matcher =
            Matcher::new(self.model, relevant, variable).within(patience, self.deadline);
        let mut matched = Ok(());
        if let Some((answer, path)) = matcher.path_to(variable) {
            fan.hop(covered.ones().map(|e| (e as u32, self.examples.tuple(e)[answer])).collect());
            for (role, next) in path {
                let mut pairs = Vec::new();
                for (slot, &node) in (0..).zip(&fan.nodes) {
                    let edges = self.model.neighbours(node, role);
                    *work += 20 + edges.len() as u64;
                    let allowed = edges.iter().filter(|edge| matcher.allows(next, edge.1));
                    pairs.extend(allowed.map(|edge| (slot, edge.1)));
                }
                fan.hop(pairs);
            }
        } else {
            let (mut pairs, mut last_seen) = (Vec::new(), vec![usize::MAX; self.model.nodes()]);
            matched = matcher.each_match(self.examples, covered, |example, nodes| {
                let node = nodes[variable].expect("the kept variable is matched");
                if std::mem::replace(&mut last_seen[node as usize], example) != example {
                    pairs.push((example as u32, node));
                }
                ControlFlow::Continue(())
            });
            fan.hop(pairs);
        }
        *work += matcher.work + 6 * fan.size() + self.model.nodes() as u64 / 4;
        matched.map(|()| fan)
    }
}

/// Sets bit `row` of column `bit` to bit `bit` of `rows[row]`.
fn transpose_into(rows: &[usize], columns: &mut [Coverage]) {
    for (word, rows) in rows.chunks(BITS).enumerate() {
        let mut square = [0; BITS];
        square[..rows.len()].copy_from_slice(rows);
        // Swap the two off-diagonal quarters, then do the same within each quarter.
        let (mut half, mut mask) = (BITS / 2, usize::MAX >> (BITS / 2));
        while half > 0 {
            for pair in square.chunks_exact_mut(2 * half) {
                let (upper, lower) = pair.split_at_mut(half);
                for (upper, lower) in upper.iter_mut().zip(lower) {
                    let swapped = ((*upper >> half) ^ *lower) & mask;
                    *upper ^= swapped << half;
                    *lower ^= swapped;
                }
            }
            half /= 2;
            mask ^= mask << half;
        }
        columns
            .iter_mut()
            .zip(square)
            .for_each(|(column, bits)| column.as_mut_slice()[word] = bits);
    }
}
