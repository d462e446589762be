//! The atoms that queries may use: those that hold around a positive example.
//!
//! These are the paper's query patterns, closed under the ontology because they are read off the
//! model. As in the paper, a constant stays only if positive examples share it.

use std::cmp::Reverse;
use std::ops::Bound;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Examples, Model, Node, unnamed_value};
use super::query::{Atom, Role, Test, Variable};
use crate::datalog::Term;

/// The most constants tried with one property: the commonest.
const MAX_CONSTANTS: usize = 256;
/// The most thresholds tried with one property while queries grow. They are tuned afterwards.
const MAX_THRESHOLDS: usize = 32;
/// A property with no more numbers than this is also tested for each of them.
const MAX_LEVELS: usize = 16;

/// One way to say more about a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Test(Test),
    /// A link to a new variable.
    Link(Role),
}

impl Step {
    pub fn atom(self, variable: Variable, fresh: Variable) -> Atom {
        match self {
            Step::Test(test) => Atom::Test(variable, test),
            Step::Link(role) => Atom::link(variable, role, fresh),
        }
    }
}

pub struct Patterns {
    /// The simplest come first, since the first of two equal queries is kept.
    pub steps: Vec<Step>,
    /// For each word's worth of steps, the nodes that allow any of them, with one bit a step.
    pub blocks: Vec<Vec<(Node, usize)>>,
    /// The properties that link some node to itself.
    pub loops: Vec<Term>,
    /// False if some constants or thresholds were passed over.
    pub complete: bool,
}

/// Which positive examples have something nearby.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Near {
    #[default]
    None,
    One(u32),
    Several,
}

impl Near {
    fn add(&mut self, other: Near) {
        if *self == Near::None {
            *self = other;
        } else if other != Near::None && other != *self {
            *self = Near::Several;
        }
    }
}

struct Collector<'a> {
    model: &'a Model,
    near: Vec<Near>,
    lone_positive: bool,
    complete: bool,
}

impl Patterns {
    pub fn new(
        model: &Model,
        examples: &Examples,
        atoms: usize,
        without: &FxHashSet<Term>,
    ) -> Self {
        let near = near_positives(model, examples, atoms.saturating_sub(1), without);
        let mut collector =
            Collector { model, near, lone_positive: examples.positives == 1, complete: true };
        let allowed = |mut predicates: Vec<Term>| {
            predicates.retain(|predicate| !without.contains(predicate));
            predicates
        };
        let (links, data) = (allowed(model.object_properties()), allowed(model.data_properties()));
        let forward = links.iter().map(|&property| Role::forward(property));
        let roles = forward.clone().chain(forward.map(Role::reversed)).collect_vec();

        let mut steps = Vec::new();
        // Of two classes that fit alike, the wider claims less about the examples.
        let classes = allowed(model.classes()).into_iter().map(Test::Class);
        let size = |&class: &Test| Reverse(model.passing(class).count_ones(..));
        steps.extend(classes.sorted_by_cached_key(size).map(Step::Test));
        steps.extend(roles.iter().map(|&role| Step::Link(role)));
        steps.extend(data.iter().map(|&property| Step::Test(Test::HasValue(property))));
        for &role in &roles {
            let uses = model.pairs(role).filter_map(|(from, to)| Some((model.name(to)?, from)));
            let names = collector.shared(uses).into_iter();
            steps.extend(names.map(|name| Step::Test(Test::LinkedTo(role, name))));
        }
        for &property in &data {
            steps.extend(collector.value_tests(property).into_iter().map(Step::Test));
        }

        let mut patterns = Patterns {
            steps: Vec::new(),
            blocks: Vec::new(),
            loops: links,
            complete: collector.complete,
        };
        patterns
            .loops
            .retain(|&property| model.pairs(Role::forward(property)).any(|(a, b)| a == b));
        patterns.index(model, steps, &collector.near);
        patterns
    }

    /// Keeps the steps that hold near a positive example, and notes where each holds.
    fn index(&mut self, model: &Model, steps: Vec<Step>, near: &[Near]) {
        let bits = usize::BITS as usize;
        let holding = steps.into_iter().filter_map(|step| {
            let nodes = match step {
                Step::Test(test) => model.passing(test).ones().collect_vec(),
                Step::Link(role) => model.pairs(role).map(|(from, _)| from as usize).collect(),
            };
            nodes.iter().any(|&node| near[node] != Near::None).then_some((step, nodes))
        });
        for block in &holding.chunks(bits) {
            let mut words = vec![0; model.nodes()];
            for (bit, (step, nodes)) in block.enumerate() {
                nodes.into_iter().for_each(|node| words[node] |= 1 << bit);
                self.steps.push(step);
            }
            self.blocks.push((0..).zip(words).filter(|&(_, word)| word != 0).collect());
        }
    }
}

/// For each node, the positive examples within `links` links of it.
fn near_positives(
    model: &Model,
    examples: &Examples,
    links: usize,
    without: &FxHashSet<Term>,
) -> Vec<Near> {
    let mut near = vec![Near::None; model.nodes()];
    for example in 0..examples.positives {
        let tuple = examples.tuple(example).iter();
        tuple.for_each(|&node| near[node as usize].add(Near::One(example as u32)));
    }
    for _ in 0..links {
        for (node, before) in (0..).zip(near.clone()).filter(|(_, near)| *near != Near::None) {
            let edges = model.edges(node).iter().filter(|edge| !without.contains(&edge.0.property));
            edges.for_each(|&(_, other)| near[other as usize].add(before));
        }
    }
    near
}

impl Collector<'_> {
    /// The constants that several positive examples have nearby, commonest first.
    fn shared(&mut self, uses: impl Iterator<Item = (Term, Node)>) -> Vec<Term> {
        let mut seen: FxHashMap<Term, (Near, usize)> = FxHashMap::default();
        for (constant, node) in uses.filter(|&(_, node)| self.near[node as usize] != Near::None) {
            let (near, count) = seen.entry(constant).or_default();
            near.add(self.near[node as usize]);
            *count += 1;
        }
        seen.retain(|_, (near, _)| self.lone_positive || *near == Near::Several);
        self.complete &= seen.len() <= MAX_CONSTANTS;
        let commonest =
            seen.into_iter().k_smallest_by(MAX_CONSTANTS, |(a, (_, m)), (b, (_, n))| {
                n.cmp(m).then_with(|| self.model.terms().compare(*a, *b))
            });
        commonest.map(|(constant, _)| constant).collect()
    }

    fn value_tests(&mut self, property: Term) -> Vec<Test> {
        let (values, numbers) = (self.model.values(property), self.model.numbers(property));
        let nearby = numbers.iter().filter(|&&(_, node)| self.near[node as usize] != Near::None);
        let nearby = nearby.map(|&(number, _)| number).collect_vec();
        let mut thresholds = nearby.iter().copied().dedup().collect_vec();
        let levels = if thresholds.len() <= MAX_LEVELS { 0 } else { numbers.len() };
        if thresholds.len() > MAX_THRESHOLDS {
            self.complete = false;
            let quantile = |step| nearby[step * (nearby.len() - 1) / (MAX_THRESHOLDS - 1)];
            thresholds = (0..MAX_THRESHOLDS).map(quantile).dedup().collect();
        }
        let comparisons = thresholds.into_iter().map(Bound::Included).flat_map(|limit| {
            [(limit, Bound::Unbounded), (Bound::Unbounded, limit)]
                .map(|(low, high)| Test::Within(property, low, high))
        });
        let unnamed = unnamed_value(self.model.terms());
        let named = values[levels..].iter().copied().filter(|&(value, _)| value != unnamed);
        let constants = self.shared(named).into_iter();
        constants.map(|value| Test::Equals(property, value)).chain(comparisons).collect()
    }
}
