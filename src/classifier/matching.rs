//! Matching one conjunctive query on a model.
//!
//! The trees that hang off the query are folded into sets of nodes first, once for all examples, so
//! a hub is visited once. Only cycles and paths between answer variables need backtracking.

use std::ops::ControlFlow;
use std::time::Instant;

use fixedbitset::FixedBitSet;

use super::model::{Coverage, Examples, Model, Node};
use super::query::{Atom, Conjunction, Query, Role, Variable};

/// Backtracking took more steps than it was allowed.
#[derive(Clone, Copy, Debug)]
pub struct GaveUp;

pub struct Matcher<'a> {
    model: &'a Model,
    arity: usize,
    /// The nodes that each variable may stand for, if they are restricted.
    domains: Vec<Option<FixedBitSet>>,
    /// The links that were not folded away.
    core: Vec<Atom>,
    /// Roughly, the machine steps spent so far.
    pub work: u64,
    /// The backtracking steps left. Each example adds `steps_per_example`.
    steps: u64,
    steps_per_example: u64,
    /// The steps taken, to look at the clock only now and then.
    taken: u64,
    deadline: Option<Instant>,
}

/// The work of one backtracking step.
const STEP_WORK: u64 = 30;

impl<'a> Matcher<'a> {
    /// Prepares `query`. The variable `keep` is not folded away.
    pub fn new(model: &'a Model, query: &Conjunction, keep: Variable) -> Self {
        Matcher::keeping(model, query, |variable| variable == keep)
    }

    /// Prepares `query`, so that a match has a node for each variable that `keep` accepts.
    pub fn keeping(model: &'a Model, query: &Conjunction, keep: impl Fn(Variable) -> bool) -> Self {
        let mut matcher = Matcher {
            model,
            arity: query.arity,
            domains: vec![None; query.variables()],
            core: Vec::new(),
            work: 200,
            steps: u64::MAX,
            steps_per_example: 0,
            taken: 0,
            deadline: None,
        };
        for &atom in &query.atoms {
            match atom {
                Atom::Test(variable, test) => matcher.restrict(variable, model.passing(test)),
                Atom::Link(..) => matcher.core.push(atom),
            }
        }
        while let Some((leaf, position)) = matcher.leaf(&keep) {
            let link = matcher.core.remove(position);
            let (role, parent) = link.leaving(leaf).expect("a leaf's link leaves it");
            let mut parents = FixedBitSet::with_capacity(model.nodes());
            matcher.work += model.pairs(role).len() as u64;
            let pairs = model.pairs(role).filter(|&(node, _)| matcher.allows(leaf, node));
            pairs.for_each(|(_, node)| parents.insert(node as usize));
            matcher.restrict(parent, parents);
        }
        matcher
    }

    /// Gives up once backtracking has taken about this many steps for each example, or is still
    /// going at the deadline.
    pub fn within(self, steps_per_example: u64, deadline: Option<Instant>) -> Self {
        Matcher { steps: 100 * steps_per_example, steps_per_example, deadline, ..self }
    }

    fn restrict(&mut self, variable: Variable, nodes: FixedBitSet) {
        self.work += (2 * nodes.count_ones(..) + nodes.len() / 32) as u64;
        match &mut self.domains[variable] {
            Some(domain) => domain.intersect_with(&nodes),
            unrestricted => *unrestricted = Some(nodes),
        }
    }

    /// A variable with a single link, and that link's position.
    fn leaf(&self, keep: impl Fn(Variable) -> bool) -> Option<(Variable, usize)> {
        (self.arity..self.domains.len()).filter(|&variable| !keep(variable)).find_map(|variable| {
            let mut links = self.links_of(variable);
            let (position, _, other) = links.next()?;
            (other != variable && links.next().is_none()).then_some((variable, position))
        })
    }

    fn links_of(&self, variable: Variable) -> impl Iterator<Item = (usize, Role, Variable)> {
        self.core.iter().enumerate().filter_map(move |(position, link)| {
            link.leaving(variable).map(|(role, other)| (position, role, other))
        })
    }

    pub fn allows(&self, variable: Variable, node: Node) -> bool {
        self.domains[variable].as_ref().is_none_or(|domain| domain.contains(node as usize))
    }

    /// If `variable` hangs off an answer variable by one path: that one, and the steps from it.
    pub fn path_to(&self, mut variable: Variable) -> Option<(Variable, Vec<(Role, Variable)>)> {
        let (mut path, mut came_by) = (Vec::new(), None);
        while variable >= self.arity {
            let mut onward = self.links_of(variable).filter(|link| Some(link.0) != came_by);
            let (position, role, parent) = onward.next()?;
            if parent == variable || onward.next().is_some() {
                return None;
            }
            path.push((role.reversed(), variable));
            (variable, came_by) = (parent, Some(position));
        }
        path.reverse();
        Some((variable, path))
    }

    /// The examples of `among` that the query matches.
    pub fn coverage(&mut self, examples: &Examples, among: &Coverage) -> Result<Coverage, GaveUp> {
        let mut coverage = examples.none();
        self.each_match(examples, among, |example, _| {
            coverage.insert(example);
            ControlFlow::Break(())
        })?;
        Ok(coverage)
    }

    /// Calls `found` with each example and match, and goes on to the next example when it breaks.
    pub fn each_match(
        &mut self,
        examples: &Examples,
        among: &Coverage,
        mut found: impl FnMut(usize, &[Option<Node>]) -> ControlFlow<()>,
    ) -> Result<(), GaveUp> {
        let mut nodes = vec![None; self.domains.len()];
        for example in among.ones() {
            self.work += 6;
            self.steps = self.steps.saturating_add(self.steps_per_example);
            nodes.fill(None);
            let mut tuple = examples.tuple(example).iter().enumerate();
            if tuple.all(|(variable, &node)| self.assign(&mut nodes, variable, node)) {
                let _ = self.extend(&mut nodes, &mut |nodes| found(example, nodes))?;
            }
        }
        Ok(())
    }

    fn assign(&self, nodes: &mut [Option<Node>], variable: Variable, node: Node) -> bool {
        nodes[variable] = Some(node);
        self.allows(variable, node)
            && self.links_of(variable).all(|(_, role, other)| {
                nodes[other].is_none_or(|other| self.model.linked(node, role, other))
            })
    }

    fn extend(
        &mut self,
        nodes: &mut [Option<Node>],
        found: &mut impl FnMut(&[Option<Node>]) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, GaveUp> {
        let model = self.model;
        // The narrowest way onward, so that a hub is left only when nothing else can be.
        let onward = self.core.iter().filter_map(|link| {
            let (known, node) = link.ends().into_iter().find_map(|end| Some((end, nodes[end]?)))?;
            let (role, next) = link.leaving(known)?;
            nodes[next].is_none().then(|| (next, model.neighbours(node, role)))
        });
        let Some((variable, candidates)) = onward.min_by_key(|(_, edges)| edges.len()) else {
            return Ok(found(nodes));
        };
        self.work += STEP_WORK;
        for &(_, node) in candidates {
            self.steps = self.steps.checked_sub(1).ok_or(GaveUp)?;
            self.taken += 1;
            if self.taken.is_multiple_of(1 << 14)
                && self.deadline.is_some_and(|end| Instant::now() > end)
            {
                return Err(GaveUp);
            }
            self.work += STEP_WORK;
            if self.assign(nodes, variable, node) && self.extend(nodes, found)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        nodes[variable] = None;
        Ok(ControlFlow::Continue(()))
    }
}

/// The examples that `query` matches.
pub fn coverage(model: &Model, examples: &Examples, query: &Query) -> Coverage {
    let mut unmatched = examples.all();
    for disjunct in &query.disjuncts {
        let matched = Matcher::new(model, disjunct, 0).coverage(examples, &unmatched);
        unmatched.difference_with(&matched.expect("the steps are not limited"));
    }
    unmatched.toggle_range(..);
    unmatched
}
