//! The graph that queries are matched on.
//!
//! A query's certain answers are its plain matches here, because each unnamed witness has a node
//! of its own under each parent. One individual has several nodes if several borders were copied.

use std::ops::Bound;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::query::{Role, Test};
use crate::datalog::{Term, Terms};

pub type Node = u32;

/// Stands for a data value that exists but is not known.
pub fn unnamed_value(terms: &Terms) -> Term {
    terms.compound(u8::MAX, Term::MISSING, Term::MISSING)
}

/// Collects the facts of a [`Model`]. Repeats are harmless.
#[derive(Default)]
pub struct ModelBuilder {
    names: Vec<Option<Term>>,
    members: FxHashMap<Term, Vec<Node>>,
    links: FxHashMap<Term, Vec<(Node, Node)>>,
    values: FxHashMap<Term, Vec<(Term, Node)>>,
}

impl ModelBuilder {
    /// Adds a node, which stands for an individual if it has a name.
    pub fn node(&mut self, name: Option<Term>) -> Node {
        self.names.push(name);
        self.names.len() as Node - 1
    }

    pub fn nodes(&self) -> usize {
        self.names.len()
    }

    pub fn class(&mut self, node: Node, class: Term) {
        self.members.entry(class).or_default().push(node);
    }

    pub fn link(&mut self, from: Node, role: Role, to: Node) {
        let pair = if role.inverse { (to, from) } else { (from, to) };
        self.links.entry(role.property).or_default().push(pair);
    }

    pub fn value(&mut self, node: Node, property: Term, value: Term) {
        self.values.entry(property).or_default().push((value, node));
    }

    pub fn build(self, terms: &Terms) -> Model {
        let ModelBuilder { names, members, mut links, mut values } = self;
        for pairs in values.values_mut() {
            pairs.sort_unstable();
            pairs.dedup();
            let mut runs = pairs.chunk_by(|a, b| a.0 == b.0).collect_vec();
            runs.sort_unstable_by(|a, b| terms.compare(a[0].0, b[0].0));
            *pairs = runs.concat();
        }
        let mut starts = vec![0; names.len() + 1];
        for pairs in links.values_mut() {
            pairs.sort_unstable();
            pairs.dedup();
            for &(from, to) in pairs.iter() {
                starts[from as usize + 1] += 1;
                starts[to as usize + 1] += 1;
            }
        }
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        // Filling in order of role and pair leaves each node's edges sorted.
        let mut edges = vec![(Role::forward(Term::MISSING), 0); starts[names.len()]];
        let mut next = starts.clone();
        for (&property, inverse) in links.keys().sorted().cartesian_product([false, true]) {
            for &(subject, object) in &links[&property] {
                let (from, to) = if inverse { (object, subject) } else { (subject, object) };
                edges[next[from as usize]] = (Role { property, inverse }, to);
                next[from as usize] += 1;
            }
        }
        let named = names.iter().zip(0..).filter_map(|(name, node)| Some(((*name)?, node)));
        let named = named.sorted_unstable().collect();
        Model { terms: terms.clone(), names, named, members, links, values, starts, edges }
    }
}

pub struct Model {
    terms: Terms,
    names: Vec<Option<Term>>,
    /// Sorted.
    named: Vec<(Term, Node)>,
    members: FxHashMap<Term, Vec<Node>>,
    links: FxHashMap<Term, Vec<(Node, Node)>>,
    /// In order of value, so numbers come first.
    values: FxHashMap<Term, Vec<(Term, Node)>>,
    /// Where each node's edges start.
    starts: Vec<usize>,
    edges: Vec<(Role, Node)>,
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        (&self.names, &self.members, &self.links, &self.values)
            == (&other.names, &other.members, &other.links, &other.values)
    }
}

impl Model {
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn nodes(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, node: Node) -> Option<Term> {
        self.names[node as usize]
    }

    pub fn classes(&self) -> Vec<Term> {
        self.in_order(&self.members)
    }

    pub fn object_properties(&self) -> Vec<Term> {
        self.in_order(&self.links)
    }

    pub fn data_properties(&self) -> Vec<Term> {
        self.in_order(&self.values)
    }

    fn in_order<T>(&self, map: &FxHashMap<Term, T>) -> Vec<Term> {
        map.keys().copied().sorted_by(|&a, &b| self.terms.compare(a, b)).collect()
    }

    /// All links of a node, in both directions.
    pub fn edges(&self, node: Node) -> &[(Role, Node)] {
        &self.edges[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    pub fn neighbours(&self, node: Node, role: Role) -> &[(Role, Node)] {
        let edges = self.edges(node);
        let edges = &edges[edges.partition_point(|edge| edge.0 < role)..];
        &edges[..edges.partition_point(|edge| edge.0 == role)]
    }

    pub fn linked(&self, from: Node, role: Role, to: Node) -> bool {
        self.edges(from).binary_search(&(role, to)).is_ok()
    }

    pub fn pairs(&self, role: Role) -> impl ExactSizeIterator<Item = (Node, Node)> {
        let pairs = self.links.get(&role.property).map_or(&[][..], Vec::as_slice);
        pairs.iter().map(move |&(a, b)| if role.inverse { (b, a) } else { (a, b) })
    }

    pub fn values(&self, property: Term) -> &[(Term, Node)] {
        self.values.get(&property).map_or(&[], Vec::as_slice)
    }

    /// The values of a property that are numbers, in order.
    pub fn numbers(&self, property: Term) -> &[(Term, Node)] {
        let values = self.values(property);
        &values[..values.partition_point(|&(value, _)| self.terms.value(value).number().is_some())]
    }

    /// The nodes that pass a test.
    pub fn passing(&self, test: Test) -> FixedBitSet {
        let mut nodes = FixedBitSet::with_capacity(self.nodes());
        let mut add = |node: Node| nodes.insert(node as usize);
        let values = match test {
            Test::Class(class) => {
                self.members.get(&class).into_iter().flatten().copied().for_each(add);
                return nodes;
            }
            Test::LinkedTo(role, name) => {
                let named = &self.named[self.named.partition_point(|copy| copy.0 < name)..];
                for &(_, copy) in named.iter().take_while(|copy| copy.0 == name) {
                    self.neighbours(copy, role.reversed()).iter().for_each(|edge| add(edge.1));
                }
                return nodes;
            }
            Test::HasValue(property) => self.values(property),
            Test::Equals(property, value) => {
                self.between(self.values(property), Bound::Included(value), Bound::Included(value))
            }
            Test::Within(property, low, high) => self.between(self.numbers(property), low, high),
        };
        values.iter().for_each(|&(_, node)| add(node));
        nodes
    }

    fn between<'a>(
        &self,
        values: &'a [(Term, Node)],
        low: Bound<Term>,
        high: Bound<Term>,
    ) -> &'a [(Term, Node)] {
        let before = |limit: Term, or_equal: bool| {
            values.partition_point(|&(value, _)| {
                let order = self.terms.compare(value, limit);
                order.is_lt() || (or_equal && order.is_eq())
            })
        };
        let start = match low {
            Bound::Included(limit) => before(limit, false),
            Bound::Excluded(limit) => before(limit, true),
            Bound::Unbounded => 0,
        };
        let end = match high {
            Bound::Included(limit) => before(limit, true),
            Bound::Excluded(limit) => before(limit, false),
            Bound::Unbounded => values.len(),
        };
        values.get(start..end).unwrap_or_default()
    }
}

/// Labelled tuples of nodes. The positive ones come first.
#[derive(Clone, Debug, PartialEq)]
pub struct Examples {
    pub arity: usize,
    pub positives: usize,
    /// The tuples, end to end.
    pub nodes: Vec<Node>,
}

/// The examples that a query matches.
pub type Coverage = FixedBitSet;

impl Examples {
    pub fn count(&self) -> usize {
        self.nodes.len() / self.arity
    }

    pub fn tuple(&self, example: usize) -> &[Node] {
        &self.nodes[example * self.arity..][..self.arity]
    }

    pub fn none(&self) -> Coverage {
        Coverage::with_capacity(self.count())
    }

    pub fn all(&self) -> Coverage {
        let mut all = self.none();
        all.insert_range(..);
        all
    }

    /// How many positive and negative examples are covered.
    pub fn split(&self, coverage: &Coverage) -> (usize, usize) {
        self.split_words(coverage.as_slice().iter().copied())
    }

    /// Like [`Examples::split`], for a coverage given as its words.
    pub fn split_words(&self, mut words: impl Iterator<Item = usize>) -> (usize, usize) {
        let bits = usize::BITS as usize;
        let ones = |word: usize| word.count_ones() as usize;
        let positives: usize = words.by_ref().take(self.positives / bits).map(ones).sum();
        let mixed = words.next().unwrap_or(0);
        let negative = mixed >> (self.positives % bits);
        (positives + ones(mixed) - ones(negative), ones(negative) + words.map(ones).sum::<usize>())
    }

    /// The examples at these positions, which must be in increasing order.
    pub fn subset(&self, chosen: &[usize]) -> Examples {
        Examples {
            arity: self.arity,
            positives: chosen.partition_point(|&example| example < self.positives),
            nodes: chosen.iter().flat_map(|&example| self.tuple(example)).copied().collect(),
        }
    }
}
