//! From the relations of `rules/canonical.dl` to a model in which plain matching is exact.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Model, ModelBuilder, Node, unnamed_value};
use super::query::Role;
use crate::datalog::{Facts, Term, Terms, Value};
use crate::error::{Error, ErrorKind, Result};
use crate::owl::{self, Kind};

const MAX_NODES: usize = 20_000_000;

pub struct Unravelling<'a> {
    closure: &'a Facts,
    terms: &'a Terms,
    /// How many links a query can follow.
    depth: usize,
    /// If set, only the witnesses of these properties are needed.
    pub properties: Option<FxHashSet<Term>>,
    model: ModelBuilder,
    top_role: Term,
    /// The world being read, and its individuals so far.
    world: Option<Term>,
    nodes: FxHashMap<Term, Node>,
    waiting: VecDeque<Visit>,
}

struct Visit {
    node: Node,
    context: Term,
    is_witness: bool,
    depth: usize,
}

impl<'a> Unravelling<'a> {
    pub fn new(closure: &'a Facts, terms: &'a Terms, depth: usize) -> Self {
        let (model, nodes, waiting) = Default::default();
        let top_role = terms.iri(owl::iri::TOP_OBJECT_PROPERTY);
        Unravelling {
            closure,
            terms,
            depth,
            properties: None,
            model,
            top_role,
            world: None,
            nodes,
            waiting,
        }
    }

    /// Adds what lies around `individuals` in a world, or else in the base. Returns their nodes.
    pub fn add(&mut self, world: Option<Term>, individuals: &[Term]) -> Result<Vec<Node>> {
        self.world = world;
        self.nodes.clear();
        let roots = individuals.iter().map(|&name| self.individual(name, 0)).collect();
        self.finish_waiting()?;
        Ok(roots)
    }

    /// Adds one witness of a kind with no parent, for queries that may match far down the model.
    pub fn add_witness(&mut self, context: Term) -> Result<()> {
        let node = self.model.node(None);
        self.waiting.push_back(Visit { node, context, is_witness: true, depth: 0 });
        self.finish_waiting()
    }

    pub fn into_model(self) -> Model {
        self.model.build(self.terms)
    }

    fn finish_waiting(&mut self) -> Result<()> {
        while let Some(visit) = self.waiting.pop_front() {
            self.describe(&visit);
            if visit.depth < self.depth {
                self.follow(&visit);
            }
            if self.model.nodes() > MAX_NODES {
                let message =
                    format!("the model has more than {MAX_NODES} individuals and witnesses");
                return Err(Error::new(ErrorKind::Limit, message).help("allow queries fewer atoms"));
            }
        }
        Ok(())
    }

    fn individual(&mut self, name: Term, depth: usize) -> Node {
        *self.nodes.entry(name).or_insert_with(|| {
            let is_named = matches!(self.terms.value(name), Value::Iri(_));
            let node = self.model.node(is_named.then_some(name));
            self.waiting.push_back(Visit { node, context: name, is_witness: false, depth });
            node
        })
    }

    /// The rest of each row of a relation about `context`, in the base and in the world.
    fn about(&self, [base, in_world]: [&str; 2], context: Term) -> Vec<&'a [Term]> {
        let mut rows =
            self.closure.with_prefix(base, &[context]).map(|row| &row[1..]).collect_vec();
        if let Some(world) = self.world {
            rows.extend(self.closure.with_prefix(in_world, &[world, context]).map(|row| &row[2..]));
        }
        rows
    }

    /// The role that a term names, unless it is one that the normal form made up.
    fn role(&self, term: Term) -> Option<Role> {
        match owl::expression(self.terms, term) {
            None if term != self.top_role => Some(Role::forward(term)),
            Some((Kind::ObjectInverseOf, inverted)) => Some(Role::forward(inverted[0]).reversed()),
            _ => None,
        }
    }

    fn describe(&mut self, &Visit { node, context, .. }: &Visit) {
        for row in self.about(["member", "member@1"], context) {
            self.model.class(node, row[0]);
        }
        for row in self.about(["value", "value@1"], context) {
            self.model.value(node, row[0], row[1]);
        }
        for row in self.about(["unnamed_value", "unnamed_value@1"], context) {
            self.model.value(node, row[0], unnamed_value(self.terms));
        }
        for row in self.about(["self_edge", "self_edge@1"], context) {
            self.link(node, self.role(row[0]), node);
        }
    }

    fn link(&mut self, from: Node, role: Option<Role>, to: Node) {
        role.into_iter().for_each(|role| self.model.link(from, role, to));
    }

    fn follow(&mut self, visit: &Visit) {
        let (context, depth) = (visit.context, visit.depth + 1);
        let outward = self.about(["edge", "edge@1"], context);
        let inward = match visit.is_witness {
            true => Vec::new(),
            false => self.about(["edge_into", "edge_into@1"], context),
        };
        // Nodes are numbered in order of name, so that every run does the same work.
        let others = outward.iter().chain(&inward).map(|row| row[1]);
        let new = others.filter(|other| !self.nodes.contains_key(other));
        for name in new.sorted_unstable_by(|&a, &b| self.terms.compare(a, b)) {
            self.individual(name, depth);
        }
        for row in outward {
            self.link(visit.node, self.role(row[0]), self.nodes[&row[1]]);
        }
        for row in inward {
            self.link(self.nodes[&row[1]], self.role(row[0]), visit.node);
        }

        let mut promises = self.about(["promise", "promise@1"], context);
        promises.retain(|row| self.about(["nominal", "nominal@1"], row[1]).is_empty());
        promises.sort_unstable_by(|a, b| self.terms.compare_rows(a, b));
        for promise in promises {
            let wider = self.closure.with_prefix("subrole", &promise[..1]);
            let is_needed = |role: &Role| {
                self.properties.as_ref().is_none_or(|only| only.contains(&role.property))
            };
            let roles = wider.filter_map(|row| self.role(row[1])).filter(is_needed).collect_vec();
            if !roles.is_empty() {
                let node = self.model.node(None);
                self.waiting.push_back(Visit {
                    node,
                    context: promise[1],
                    is_witness: true,
                    depth,
                });
                roles.into_iter().for_each(|role| self.model.link(visit.node, role, node));
            }
        }
    }
}
