//! A plan as people read it: its strata, the joins of each rule, and the indexes that they need.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::ast::{Comparison, Function, NamedRule, Test};
use super::clause::{Clause, Condition, Formula, Pattern, RelationId, Slot, Step, Variable};
use super::functions::describe;
use super::plan::{Strata, Stratum};
use super::{Plan, Program, Terms, batch, lower, parse};
use crate::error::Result;

#[derive(Debug, Serialize)]
pub struct Outline {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// In the order that they run.
    pub strata: Vec<StratumOutline>,
    /// For each relation that is looked up, each set of columns that it is looked up by.
    pub indexes: BTreeMap<String, BTreeSet<Vec<String>>>,
}

#[derive(Debug, Serialize)]
pub struct StratumOutline {
    pub relations: Vec<String>,
    pub recursive: bool,
    pub joins: Vec<Join>,
}

/// One pass over a rule, or over a part of it that is stored.
#[derive(Debug, Serialize)]
pub struct Join {
    #[serde(flatten)]
    pub rule: NamedRule,
    /// The relation that it adds to.
    pub relation: String,
    pub head: String,
    pub steps: Vec<Move>,
}

#[derive(Debug, Serialize)]
pub struct Move {
    pub action: Action,
    pub text: String,
    pub relation: Option<String>,
    /// The values that the relation is looked up by.
    pub key: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Scan,
    /// Of the rows that the last round found.
    ScanNew,
    Join,
    /// A join with no key.
    Product,
    Absent,
    Test,
    Compute,
    Latest,
    Aggregate,
}

impl Outline {
    /// The batch executor's plan for the outputs of `program`.
    pub fn new(program: &Program, terms: &Terms) -> Result<Outline> {
        Plan::new(program, terms)?;
        let mut names = BTreeMap::new();
        let plan = Plan::of_clauses(lower::lower(program, terms, Some(&mut names))?, terms);
        let mut writer = Writer::new(program, &plan.0, names);
        let strata = plan.0.strata.iter().map(|stratum| writer.stratum(stratum)).collect();
        let outputs = plan.0.relations.iter().filter(|relation| relation.is_output);
        Ok(Outline {
            inputs: plan.inputs().map(|(name, _)| name.to_owned()).collect(),
            outputs: outputs.map(|relation| relation.name.clone()).collect(),
            strata,
            indexes: writer.indexes,
        })
    }
}

struct Writer<'a> {
    program: &'a Program,
    plan: &'a Strata,
    variables: BTreeMap<Variable, String>,
    /// A stored part of a rule is named after the rule.
    relations: Vec<String>,
    indexes: BTreeMap<String, BTreeSet<Vec<String>>>,
}

impl<'a> Writer<'a> {
    fn new(program: &'a Program, plan: &'a Strata, variables: BTreeMap<Variable, String>) -> Self {
        let mut relations = plan.relations.iter().map(|r| r.name.clone()).collect_vec();
        let mut parts = BTreeMap::<String, usize>::new();
        for stratum in &plan.strata {
            let made = stratum.clauses.iter().map(|clause| (clause.head.relation, &clause.span));
            let made = made.chain(stratum.reduction.iter().map(|r| (r.output, &r.span)));
            for (id, span) in made.filter(|(id, _)| plan.relations[*id].is_intermediate) {
                if relations[id] == plan.relations[id].name {
                    let rule = span.named_rule().rule;
                    let count = parts.entry(rule.clone()).or_default();
                    *count += 1;
                    relations[id] = format!("{rule}#{count}");
                }
            }
        }
        Writer { program, plan, variables, relations, indexes: BTreeMap::new() }
    }

    fn stratum(&mut self, stratum: &Stratum) -> StratumOutline {
        let passes = batch::passes(stratum);
        let mut joins = passes.iter().map(|clause| self.join(clause, stratum)).collect_vec();
        if let Some(reduction) = &stratum.reduction {
            let rule = reduction.span.named_rule();
            let [input, output] = [reduction.input, reduction.output].map(|id| &self.relations[id]);
            let aggregate = format!("{:?}", reduction.aggregate).to_lowercase();
            let step = Move {
                action: Action::Aggregate,
                text: format!("{aggregate} of {input}, grouped by {} columns", reduction.keys),
                relation: Some(input.clone()),
                key: Vec::new(),
            };
            let (relation, head) = (output.clone(), output.clone());
            joins.push(Join { rule, relation, head, steps: vec![step] });
        }
        let relations = stratum.relations.iter().map(|&id| self.relations[id].clone()).collect();
        StratumOutline { relations, recursive: stratum.is_recursive, joins }
    }

    fn join(&mut self, clause: &Clause, stratum: &Stratum) -> Join {
        let mut bound = BTreeSet::new();
        let mut steps = Vec::new();
        for (position, step) in clause.steps.iter().enumerate() {
            let is_own = step.pattern().is_some_and(|p| stratum.relations.contains(&p.relation));
            let key = step.pattern().map_or(Vec::new(), |pattern| pattern.key(&bound));
            bound.extend(step.variables());
            let (action, pattern) = match step {
                // These only keep out missing values, or start a body that has no atom.
                Step::Condition(Condition::Test { test: Test::Present, holds: true, .. }) => {
                    continue;
                }
                Step::Join(pattern) if self.relations[pattern.relation].starts_with('#') => {
                    continue;
                }
                Step::Condition(condition) => {
                    let is_let = matches!(condition, Condition::Let(..));
                    let action = if is_let { Action::Compute } else { Action::Test };
                    let text = self.condition(condition);
                    steps.push(Move { action, text, relation: None, key: Vec::new() });
                    continue;
                }
                Step::Join(pattern) if position == 0 && is_own => (Action::ScanNew, pattern),
                Step::Join(pattern) if position == 0 => (Action::Scan, pattern),
                Step::Join(pattern) if key.is_empty() && !pattern.slots.is_empty() => {
                    (Action::Product, pattern)
                }
                Step::Join(pattern) => (Action::Join, pattern),
                Step::Absent(pattern) => (Action::Absent, pattern),
                Step::Latest(latest) => (Action::Latest, &latest.candidates),
            };
            let key = if action == Action::ScanNew { Vec::new() } else { key };
            let relation = self.relations[pattern.relation].clone();
            if !key.is_empty() {
                let columns = key.iter().map(|&at| self.column(pattern.relation, at)).collect();
                self.indexes.entry(relation.clone()).or_default().insert(columns);
            }
            let key = key.iter().map(|&column| self.slot(pattern.slots[column])).collect();
            steps.push(Move { action, text: self.atom(pattern), relation: Some(relation), key });
        }
        let rule = clause.span.named_rule();
        let relation = self.relations[clause.head.relation].clone();
        Join { rule, relation, head: self.atom(&clause.head), steps }
    }

    fn column(&self, relation: RelationId, column: usize) -> String {
        let declared = self.program.declaration(&self.plan.relations[relation].name);
        declared.map_or_else(|_| (column + 1).to_string(), |d| d.columns[column].0.clone())
    }

    fn atom(&self, Pattern { relation, slots }: &Pattern) -> String {
        let values = slots.iter().map(|slot| self.slot(*slot));
        format!("{}({})", self.relations[*relation], values.format(", "))
    }

    fn slot(&self, slot: Slot) -> String {
        match slot {
            Slot::Variable(variable) => {
                self.variables.get(&variable).cloned().unwrap_or_else(|| format!("_{variable}"))
            }
            Slot::Constant(term) => describe(&self.plan.terms, term),
            Slot::Any => "_".to_owned(),
        }
    }

    fn condition(&self, condition: &Condition) -> String {
        let compare = |left, sign: Comparison, right| {
            format!("{} {} {}", self.formula(left), parse::sign(sign), self.formula(right))
        };
        match condition {
            Condition::Let(variable, value) => {
                format!("{} = {}", self.slot(Slot::Variable(*variable)), self.formula(value))
            }
            Condition::Compare(sign, left, right) => compare(left, *sign, right),
            Condition::Test { test, arguments, holds } => {
                let arguments = arguments.iter().map(|value| self.formula(value)).join(", ");
                format!("{}{}({arguments})", if *holds { "" } else { "!" }, parse::test_name(*test))
            }
        }
    }

    fn formula(&self, formula: &Formula) -> String {
        match formula {
            Formula::Variable(variable) => self.slot(Slot::Variable(*variable)),
            Formula::Constant(term) => self.slot(Slot::Constant(*term)),
            Formula::Call(function, arguments) => {
                let mut arguments = arguments.iter().map(|value| self.formula(value));
                match parse::function_name(*function) {
                    name if name.starts_with(char::is_alphabetic)
                        || *function == Function::Negate =>
                    {
                        format!("{name}({})", arguments.join(", "))
                    }
                    sign => format!("({})", arguments.join(&format!(" {sign} "))),
                }
            }
            Formula::Template(pieces) => {
                let piece = |(text, value): &(String, Option<Formula>)| match value {
                    Some(value) => format!("{text}{{{}}}", self.formula(value)),
                    None => text.clone(),
                };
                format!("<{}>", pieces.iter().map(piece).join(""))
            }
        }
    }
}
