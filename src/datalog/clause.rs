//! The form that rules are planned in: one head, and steps in the order that they run.

use std::collections::BTreeSet;

use super::Term;
use super::ast::{Aggregate, Comparison, Function, Span, Test};

/// A position in [`Clauses::relations`].
pub type RelationId = usize;
/// A variable's number within its clause.
pub type Variable = usize;

#[derive(Clone, Debug, Default)]
pub struct Clauses {
    pub relations: Vec<Relation>,
    pub clauses: Vec<Clause>,
    pub reductions: Vec<Reduction>,
    /// The facts that are written in the program.
    pub facts: Vec<(RelationId, Vec<Term>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Relation {
    pub name: String,
    pub arity: usize,
    pub is_input: bool,
    pub is_output: bool,
    /// Made by the planner to hold part of a rule.
    pub is_intermediate: bool,
}

/// The first step is always a [`Step::Join`].
#[derive(Clone, Debug)]
pub struct Clause {
    pub head: Pattern,
    pub steps: Vec<Step>,
    pub span: Span,
}

/// Groups `input` by its first `keys` columns, and aggregates its last column.
#[derive(Clone, Debug)]
pub struct Reduction {
    pub input: RelationId,
    pub output: RelationId,
    pub keys: usize,
    pub aggregate: Aggregate,
    pub span: Span,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Pattern {
    pub relation: RelationId,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Slot {
    Variable(Variable),
    Constant(Term),
    Any,
}

#[derive(Clone, Debug)]
pub enum Step {
    Join(Pattern),
    Absent(Pattern),
    Condition(Condition),
    Latest(Latest),
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum Condition {
    Let(Variable, Formula),
    Compare(Comparison, Formula, Formula),
    Test { test: Test, arguments: Vec<Formula>, holds: bool },
}

/// Binds the `limit` greatest candidates that agree on the first `keys` columns.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Latest {
    /// The key columns, then those to order by, then the rest. Each slot is a variable.
    pub candidates: Pattern,
    pub keys: usize,
    /// A `<` or `<=` on the first column after the keys.
    pub bound: Option<(Comparison, Formula)>,
    /// Tests of a candidate against the outer variables.
    pub filters: Vec<Condition>,
    pub limit: usize,
    pub rank: Variable,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum Formula {
    Variable(Variable),
    Constant(Term),
    Call(Function, Vec<Formula>),
    /// An IRI: each text, followed by its value if it has one.
    Template(Vec<(String, Option<Formula>)>),
}

impl Clauses {
    pub fn add(&mut self, relation: Relation) -> RelationId {
        self.relations.push(relation);
        self.relations.len() - 1
    }

    /// A new relation over `variables`, to hold part of a rule.
    pub fn intermediate(&mut self, variables: impl IntoIterator<Item = Variable>) -> Pattern {
        let slots: Vec<Slot> = variables.into_iter().map(Slot::Variable).collect();
        let name = format!("#{}", self.relations.len());
        let relation =
            Relation { name, arity: slots.len(), is_intermediate: true, ..Relation::default() };
        Pattern { relation: self.add(relation), slots }
    }

    /// Each pair of a relation and one that it is computed from.
    pub fn dependencies(&self) -> impl Iterator<Item = (RelationId, RelationId)> {
        let of_clauses = self.clauses.iter().flat_map(|clause| {
            let read = clause.steps.iter().filter_map(Step::pattern);
            read.map(|pattern| (clause.head.relation, pattern.relation))
        });
        of_clauses
            .chain(self.reductions.iter().map(|reduction| (reduction.output, reduction.input)))
    }

    /// What must be complete before it is read, under negation or an aggregate: the reader, the
    /// relation read, and the rule.
    pub fn non_monotone_reads(&self) -> impl Iterator<Item = (RelationId, RelationId, &Span)> {
        let of_clauses = self.clauses.iter().flat_map(|clause| {
            let steps = clause.steps.iter().filter(|step| !matches!(step, Step::Join(_)));
            let read = steps.filter_map(Step::pattern);
            read.map(|pattern| (clause.head.relation, pattern.relation, &clause.span))
        });
        of_clauses.chain(self.reductions.iter().map(|r| (r.output, r.input, &r.span)))
    }

    /// Marks the relations that `marked` ones are computed from or, with `downstream`, that are
    /// computed from marked ones.
    pub fn spread(&self, mut marked: Vec<bool>, downstream: bool) -> Vec<bool> {
        let mut next = vec![Vec::new(); marked.len()];
        for (reader, read) in self.dependencies() {
            if downstream { next[read].push(reader) } else { next[reader].push(read) }
        }
        let mut open: Vec<RelationId> = (0..marked.len()).filter(|&r| marked[r]).collect();
        while let Some(relation) = open.pop() {
            open.extend(
                next[relation].iter().filter(|&&r| !std::mem::replace(&mut marked[r], true)),
            );
        }
        marked
    }

    /// For each relation, whether a change to these `inputs` can change it.
    pub fn changed_by(&self, inputs: &[&str]) -> Vec<bool> {
        let is_named = |r: &Relation| r.is_input && inputs.contains(&r.name.as_str());
        self.spread(self.relations.iter().map(is_named).collect(), true)
    }

    /// Keeps only the definitions of the relations that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(RelationId) -> bool) {
        self.clauses.retain(|clause| keep(clause.head.relation));
        self.reductions.retain(|reduction| keep(reduction.output));
        self.facts.retain(|(relation, _)| keep(*relation));
        for (id, relation) in self.relations.iter_mut().enumerate() {
            relation.is_input &= keep(id);
        }
    }

    /// Drops whatever no output needs.
    pub fn prune(&mut self) {
        let needed = self.spread(self.relations.iter().map(|r| r.is_output).collect(), false);
        self.retain(|relation| needed[relation]);
    }

    /// Splits clauses until only their first two steps join relations that `changes(head, read)`.
    /// A change to either side then needs just one lookup in the other.
    pub fn split(&mut self, changes: impl Fn(RelationId, RelationId) -> bool) {
        for mut clause in std::mem::take(&mut self.clauses) {
            let head = clause.head.relation;
            let is_cut = |step: &Step| matches!(step, Step::Join(p) if changes(head, p.relation));
            while let Some(cut) = clause.steps.iter().skip(2).position(is_cut).map(|at| at + 2) {
                let needed = clause.needed_from(cut);
                let steps: Vec<Step> = clause.steps.drain(..cut).collect();
                let bound: BTreeSet<Variable> = steps.iter().flat_map(Step::variables).collect();
                let carried = match clause.steps[0].pattern() {
                    // The join key first, in the other side's order, spares a second index.
                    Some(next) => next.variables().chain(needed.iter().copied()).collect(),
                    None => Vec::new(),
                };
                let carried = itertools::Itertools::unique(carried.into_iter());
                let part = self.intermediate(carried.filter(|variable| bound.contains(variable)));
                clause.steps.insert(0, Step::Join(part.clone()));
                self.clauses.push(Clause { head: part, steps, span: clause.span.clone() });
            }
            self.clauses.push(clause);
        }
    }
}

impl Clause {
    /// The variables that the head, or any step from `step` on, mentions.
    pub fn needed_from(&self, step: usize) -> BTreeSet<Variable> {
        self.steps[step..].iter().flat_map(Step::variables).chain(self.head.variables()).collect()
    }

    /// Whether it can derive a value that is in no fact. Only such a recursion can fail to end.
    pub fn computes_values(&self) -> bool {
        self.steps.iter().any(|step| {
            matches!(
                step,
                Step::Condition(Condition::Let(_, Formula::Call(..) | Formula::Template(_)))
            )
        })
    }

    /// One more than the highest variable.
    pub fn variable_count(&self) -> usize {
        self.needed_from(0).last().map_or(0, |last| last + 1)
    }
}

impl Pattern {
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.slots.iter().filter_map(|slot| match slot {
            Slot::Variable(variable) => Some(*variable),
            _ => None,
        })
    }

    /// The columns that are known before the lookup, given the `bound` variables.
    pub fn key(&self, bound: &BTreeSet<Variable>) -> Vec<usize> {
        let is_known = |column: &usize| match self.slots[*column] {
            Slot::Variable(variable) => bound.contains(&variable),
            Slot::Constant(_) => true,
            Slot::Any => false,
        };
        (0..self.slots.len()).filter(is_known).collect()
    }
}

impl Step {
    pub fn pattern(&self) -> Option<&Pattern> {
        match self {
            Step::Join(pattern) | Step::Absent(pattern) => Some(pattern),
            Step::Latest(latest) => Some(&latest.candidates),
            Step::Condition(_) => None,
        }
    }

    /// The variables that it reads or binds. All of them are bound once it has run.
    pub fn variables(&self) -> Vec<Variable> {
        let mut found: Vec<Variable> =
            self.pattern().into_iter().flat_map(Pattern::variables).collect();
        match self {
            Step::Condition(condition) => condition.collect(&mut found),
            Step::Latest(latest) => {
                found.push(latest.rank);
                latest.bound.iter().for_each(|(_, formula)| formula.collect(&mut found));
                latest.filters.iter().for_each(|filter| filter.collect(&mut found));
            }
            Step::Join(_) | Step::Absent(_) => {}
        }
        found
    }
}

impl Condition {
    fn collect(&self, found: &mut Vec<Variable>) {
        match self {
            Condition::Let(variable, formula) => {
                found.push(*variable);
                formula.collect(found);
            }
            Condition::Compare(_, left, right) => {
                [left, right].iter().for_each(|f| f.collect(found))
            }
            Condition::Test { arguments, .. } => arguments.iter().for_each(|f| f.collect(found)),
        }
    }
}

impl Formula {
    fn collect(&self, found: &mut Vec<Variable>) {
        match self {
            Formula::Variable(variable) => found.push(*variable),
            Formula::Constant(_) => {}
            Formula::Call(_, arguments) => arguments.iter().for_each(|f| f.collect(found)),
            Formula::Template(pieces) => {
                pieces.iter().flat_map(|(_, value)| value).for_each(|f| f.collect(found));
            }
        }
    }
}
