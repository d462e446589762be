//! Orders a rule's body: atoms as written, and each condition once its variables are bound.

use std::collections::{BTreeMap, BTreeSet};

use super::formula::Kind;
use super::{Lowering, variables};
use crate::datalog::ast::{Atom, Comparison, Expr, ExprKind, Literal, Span, Type};
use crate::datalog::clause::{Clause, Condition, Formula, Pattern, Slot, Step, Variable};
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Body {
    pub steps: Vec<Step>,
    pub bound: BTreeMap<String, Variable>,
    /// The variables that cannot be the missing value.
    pub present: BTreeSet<Variable>,
    pub kinds: BTreeMap<String, Kind>,
    /// The variables that occur outside aggregates. An aggregate is grouped by those it mentions.
    pub outer: BTreeSet<String>,
    /// The conditions that wait for a variable.
    pub waiting: Vec<Literal>,
    pub span: Span,
}

pub fn unbound(name: &str, span: &Span) -> Error {
    span.error(format!("nothing gives the variable `{name}` a value"))
        .help("use it in a positive atom of the body, or define it with `=`")
}

impl Body {
    pub fn new(span: &Span) -> Self {
        Body {
            steps: Vec::new(),
            bound: BTreeMap::new(),
            present: BTreeSet::new(),
            kinds: BTreeMap::new(),
            outer: BTreeSet::new(),
            waiting: Vec::new(),
            span: span.clone(),
        }
    }

    /// Learns the variables of a rule, and their types from the columns that they stand in.
    pub fn prepare(&mut self, lowering: &Lowering, heads: &[Atom], body: &[Literal]) -> Result<()> {
        let names = body.iter().flat_map(variables::visible).chain(variables::of_atoms(heads));
        self.outer.extend(names.map(|name| name.text));
        let atoms = body.iter().filter_map(|literal| match literal {
            Literal::Atom(atom) | Literal::Not(atom) => Some(atom),
            _ => None,
        });
        for atom in atoms.chain(heads) {
            for (value, (_, column)) in atom.values().zip(&lowering.resolve(atom)?.1.columns) {
                if let Some(name) = variables::plain(value).filter(|_| *column != Type::Any) {
                    let kind = self.kinds.entry(name.to_owned()).or_insert(Kind::from(*column));
                    kind.comparable(Kind::from(*column), value)?;
                }
            }
        }
        Ok(())
    }

    pub fn schedule(&mut self, lowering: &mut Lowering, body: &[Literal]) -> Result<()> {
        let mut rest = body.to_vec();
        while !rest.is_empty() {
            match rest.remove(0) {
                Literal::Atom(atom) => {
                    self.define_early(lowering, &atom, &mut rest)?;
                    self.join(lowering, &atom)?;
                }
                Literal::Latest { rank, limit, order, body } => {
                    self.release(lowering)?;
                    self.latest(lowering, &rank, limit, &order, &body)?;
                }
                condition => self.waiting.push(condition),
            }
            if !self.steps.is_empty() {
                self.release(lowering)?;
            }
        }
        self.release(lowering)?;
        let mut unmet = self.waiting.iter().flat_map(|literal| self.needs(literal));
        // A variable made by the parser or the planner is never the cause.
        let cause =
            unmet.find(|name| !self.bound.contains_key(&name.text) && !name.text.starts_with('#'));
        let is_witness = |name: &str| {
            self.waiting.iter().any(|literal| {
                matches!(literal, Literal::Aggregate { body, .. } if variables::self_bound(body).contains(name))
            })
        };
        match cause {
            Some(name) if is_witness(&name.text) => Err(name
                .span
                .error(format!(
                    "`{}` is bound only within an aggregate, and witnesses are not supported",
                    name.text
                ))
                .help("look it up afterwards, as in `n = min x : age(_, x), age(p, n)`")),
            Some(name) => {
                Err(unbound(&name.text, &name.span).suggest(&name.text, self.near(&name.text)))
            }
            None if self.waiting.is_empty() => Ok(()),
            None => Err(self.span.error("the aggregates of this rule depend on each other")),
        }
    }

    /// The bound variables that a long enough name may be a slip for.
    pub fn near(&self, name: &str) -> impl Iterator<Item = &String> {
        let is_long = name.len() > 2;
        self.bound.keys().filter(move |_| is_long)
    }

    /// Moves forward the equations that fix a column of `atom`, which would else be a product.
    fn define_early(
        &mut self,
        lowering: &mut Lowering,
        atom: &Atom,
        rest: &mut Vec<Literal>,
    ) -> Result<()> {
        let fixes_column = |literal: &mut Literal| {
            let defined = variables::definition(literal, |name| self.bound.contains_key(name));
            defined.is_some_and(|(name, value)| {
                // Arithmetic may fail, so it must not overtake a guard that was written before it.
                !matches!(value.kind, ExprKind::Call(..))
                    && atom.values().any(|value| variables::plain(value) == Some(name))
            })
        };
        if !self.steps.is_empty() {
            let early: Vec<Literal> = rest.extract_if(.., fixes_column).collect();
            self.waiting.extend(early);
            let next =
                rest.first().and_then(|l| variables::definition(l, |n| self.bound.contains_key(n)));
            if next
                .is_some_and(|(name, _)| atom.values().any(|v| variables::plain(v) == Some(name)))
            {
                self.waiting.push(rest.remove(0));
            }
            self.release(lowering)?;
        }
        Ok(())
    }

    /// The variables that must be bound before a condition can run.
    fn needs(&self, literal: &Literal) -> Vec<crate::datalog::ast::Name> {
        match literal {
            Literal::Aggregate { result, .. } => {
                let mut names = variables::mentioned(literal);
                names.retain(|name| self.outer.contains(&name.text));
                names.retain(|name| variables::plain(result) != Some(&name.text));
                names
            }
            _ => variables::visible(literal),
        }
    }

    /// Runs each waiting condition that can run.
    fn release(&mut self, lowering: &mut Lowering) -> Result<()> {
        loop {
            let is_bound = |name: &str| self.bound.contains_key(name);
            let is_ready = |literal: &Literal| {
                variables::definition(literal, is_bound).is_some()
                    || self.needs(literal).iter().all(|name| is_bound(&name.text))
            };
            let Some(ready) = self.waiting.iter().position(is_ready) else { return Ok(()) };
            match self.waiting.remove(ready) {
                Literal::Not(atom) => self.absent(lowering, &atom)?,
                literal @ Literal::Aggregate { .. } => {
                    let group = self.needs(&literal).into_iter().map(|name| name.text).collect();
                    self.aggregate(lowering, literal, group)?;
                }
                literal => {
                    let condition = self.condition(lowering, &literal)?;
                    self.push(lowering, Step::Condition(condition));
                }
            }
        }
    }

    /// A comparison, a definition or a test.
    pub fn condition(&mut self, lowering: &mut Lowering, literal: &Literal) -> Result<Condition> {
        if let Some((name, value)) =
            variables::definition(literal, |name| self.bound.contains_key(name))
        {
            let expected = self.kinds.get(name).copied().unwrap_or(Kind::Any);
            let (formula, kind) = self.formula(lowering, value, expected)?;
            kind.fits(expected, value)?;
            self.kinds.entry(name.to_owned()).or_insert(kind);
            return Ok(Condition::Let(self.bind(lowering, name), formula));
        }
        match literal {
            Literal::Compare(comparison, left, right) => {
                let (_, right_kind) = self.formula(lowering, right, Kind::Any)?;
                let (left, left_kind) = self.formula(lowering, left, right_kind)?;
                right_kind.comparable(left_kind, right)?;
                Ok(Condition::Compare(*comparison, left, self.formula(lowering, right, left_kind)?.0))
            }
            Literal::Test { test, arguments, holds, .. } => {
                let formulas = arguments.iter().map(|value| Ok(self.formula(lowering, value, Kind::Any)?.0));
                Ok(Condition::Test { test: *test, arguments: formulas.collect::<Result<_>>()?, holds: *holds })
            }
            _ => Err(self.span.error("within `latest`, only comparisons may use an outer variable that no atom there has")),
        }
    }

    fn join(&mut self, lowering: &mut Lowering, atom: &Atom) -> Result<()> {
        let (relation, declaration) = lowering.resolve(atom)?;
        let known: BTreeSet<String> = self.bound.keys().cloned().collect();
        let mut slots = Vec::new();
        for (value, (_, column)) in atom.values().zip(&declaration.columns) {
            let is_known =
                variables::of_exprs([value]).iter().all(|name| known.contains(&name.text));
            slots.push(match &value.kind {
                // Named all the same, because an aggregate counts the ways to bind it.
                ExprKind::Wildcard => Slot::Variable(lowering.fresh()),
                ExprKind::Variable(name) => Slot::Variable(self.bind(lowering, name)),
                _ if is_known => self.slot(lowering, value, *column)?,
                _ => {
                    let name = format!("#column {}", lowering.variables);
                    let variable = Expr::variable(&name, &value.span);
                    self.kinds.insert(name.clone(), Kind::from(*column));
                    self.waiting.push(Literal::Compare(Comparison::Equal, variable, value.clone()));
                    Slot::Variable(self.bind(lowering, &name))
                }
            });
        }
        let pattern = Pattern { relation, slots };
        if !lowering.clauses.relations[relation].is_input {
            self.present.extend(pattern.variables());
        }
        self.steps.push(Step::Join(pattern));
        Ok(())
    }

    fn absent(&mut self, lowering: &mut Lowering, atom: &Atom) -> Result<()> {
        let (relation, declaration) = lowering.resolve(atom)?;
        let slots =
            atom.values().zip(&declaration.columns).map(|(value, (_, column))| match value.kind {
                ExprKind::Wildcard => Ok(Slot::Any),
                _ => self.slot(lowering, value, *column),
            });
        let slots = slots.collect::<Result<_>>()?;
        self.push(lowering, Step::Absent(Pattern { relation, slots }));
        Ok(())
    }

    /// A slot that holds `value`, which is computed first if need be.
    pub fn slot(&mut self, lowering: &mut Lowering, value: &Expr, column: Type) -> Result<Slot> {
        let (formula, kind) = self.formula(lowering, value, column.into())?;
        kind.fits(column.into(), value)?;
        Ok(match formula {
            Formula::Variable(variable) => Slot::Variable(variable),
            Formula::Constant(term) => Slot::Constant(term),
            formula => {
                let variable = lowering.fresh();
                self.push(lowering, Step::Condition(Condition::Let(variable, formula)));
                Slot::Variable(variable)
            }
        })
    }

    pub fn bind(&mut self, lowering: &mut Lowering, name: &str) -> Variable {
        let variable = *self.bound.entry(name.to_owned()).or_insert_with(|| lowering.fresh());
        if let Some(names) = lowering.names.as_mut().filter(|_| !name.starts_with('#')) {
            names.insert(variable, name.to_owned());
        }
        variable
    }

    /// Adds a step that needs a row to work on.
    pub fn push(&mut self, lowering: &Lowering, step: Step) {
        self.start(lowering);
        self.steps.push(step);
    }

    fn start(&mut self, lowering: &Lowering) {
        if self.steps.is_empty() {
            self.steps.push(Step::Join(lowering.unit.clone()));
        }
    }

    /// Stores the body so far in a new relation over `variables`, and goes on from that.
    pub fn store(&mut self, lowering: &mut Lowering, variables: Vec<Variable>) -> Pattern {
        self.start(lowering);
        let stored = lowering.clauses.intermediate(variables);
        let steps = std::mem::replace(&mut self.steps, vec![Step::Join(stored.clone())]);
        lowering.clauses.clauses.push(Clause {
            head: stored.clone(),
            steps,
            span: self.span.clone(),
        });
        stored
    }

    /// Every variable that the steps so far bind, named or not.
    pub fn variables(&self) -> BTreeSet<Variable> {
        self.steps.iter().flat_map(Step::variables).collect()
    }
}
