//! From rules to clauses, checking names, arities, types and that every variable is bound.

mod aggregate;
mod body;
mod formula;
pub mod variables;

use std::collections::{BTreeMap, HashMap};

use super::Terms;
use super::ast::{Atom, Declaration, Name, Program, Rule, Test};
use super::clause::{
    Clause, Clauses, Condition, Formula, Pattern, Relation, RelationId, Slot, Step, Variable,
};
use crate::error::Result;
use body::Body;

struct Lowering<'a> {
    terms: &'a Terms,
    prefixes: &'a BTreeMap<String, String>,
    declared: HashMap<&'a str, (RelationId, &'a Declaration)>,
    /// A relation with no columns and one fact, to start a body that has no atom to start from.
    unit: Pattern,
    clauses: Clauses,
    /// The variables of the rule at hand so far.
    variables: usize,
    /// The name of each variable that has one. If they are kept, no two rules share a number.
    names: Option<&'a mut BTreeMap<Variable, String>>,
}

/// With `names`, each variable's name is put there.
pub fn lower(
    program: &Program,
    terms: &Terms,
    names: Option<&mut BTreeMap<Variable, String>>,
) -> Result<Clauses> {
    let mut clauses = Clauses::default();
    let unit = clauses.intermediate([]);
    clauses.facts.push((unit.relation, Vec::new()));
    let prefixes = &program.prefixes;
    let mut lowering =
        Lowering { terms, prefixes, declared: HashMap::new(), unit, clauses, variables: 0, names };
    for declaration in &program.declarations {
        lowering.declare(declaration)?;
    }
    for name in &program.inputs {
        let (id, _) = lowering.relation(name)?;
        lowering.clauses.relations[id].is_input = true;
    }
    for name in &program.outputs {
        let (id, _) = lowering.relation(name)?;
        lowering.clauses.relations[id].is_output = true;
    }
    for rule in &program.rules {
        lowering.rule(rule)?;
    }
    Ok(lowering.clauses)
}

impl<'a> Lowering<'a> {
    /// Files that are used together may each declare what they share, if they agree.
    fn declare(&mut self, declaration: &'a Declaration) -> Result<()> {
        let Declaration { name, columns } = declaration;
        if let Some((_, earlier)) = self.declared.get(name.text.as_str()) {
            if earlier.columns.len() == columns.len() {
                return Ok(());
            }
            let message = format!("`{}` is declared with two different arities", name.text);
            let other = earlier.name.span.place().map(|place| format!("the other is at {place}"));
            return Err(other.into_iter().fold(name.span.error(message), crate::Error::help));
        }
        let relation =
            Relation { name: name.text.clone(), arity: columns.len(), ..Relation::default() };
        self.declared.insert(&name.text, (self.clauses.add(relation), declaration));
        Ok(())
    }

    fn relation(&self, Name { text, span }: &Name) -> Result<(RelationId, &'a Declaration)> {
        self.declared.get(text.as_str()).copied().ok_or_else(|| {
            span.error(format!("the relation `{text}` is not declared"))
                .help(format!("declare it with `.decl {text}(...)`"))
                .suggest(text, self.declared.keys())
        })
    }

    /// The relation of `atom`, which must have its arity.
    fn resolve(&self, atom: &Atom) -> Result<(RelationId, &'a Declaration)> {
        let (id, declaration) = self.relation(&atom.relation)?;
        let (declared, given) = (declaration.columns.len(), atom.arguments.len());
        if let Some(column) = atom.arguments.iter().find_map(|argument| argument.column.as_ref()) {
            return Err(column.span.error("columns can be named only in a mapping"));
        }
        if declared != given {
            let message = format!("`{}` has {declared} columns, not {given}", atom.relation.text);
            return Err(atom
                .relation
                .span
                .error(message)
                .help(format!("it is declared as `{declaration}`")));
        }
        Ok((id, declaration))
    }

    fn fresh(&mut self) -> Variable {
        self.variables += 1;
        self.variables - 1
    }

    fn rule(&mut self, rule: &Rule) -> Result<()> {
        if self.names.is_none() {
            self.variables = 0;
        }
        let mut body = Body::new(&rule.span);
        body.prepare(self, &rule.heads, &rule.body)?;
        body.schedule(self, &rule.body)?;
        let lookups = body.steps.iter().filter_map(Step::pattern).count();
        let computes =
            body.steps.iter().any(|step| matches!(step, Step::Condition(Condition::Let(..))));
        // Only a plain scan is cheaper to repeat for each head than to store.
        if rule.heads.len() > 1 && (lookups > 1 || computes) {
            let used = variables::of_atoms(&rule.heads);
            let used = used.iter().filter_map(|name| body.bound.get(&name.text).copied()).collect();
            body.store(self, used);
        }
        rule.heads.iter().try_for_each(|head| self.head(head, body.clone()))
    }

    fn head(&mut self, atom: &Atom, mut body: Body) -> Result<()> {
        let (relation, declaration) = self.resolve(atom)?;
        let mut slots = Vec::new();
        for (value, (_, column)) in atom.values().zip(&declaration.columns) {
            slots.push(body.slot(self, value, *column)?);
        }
        let constant = |slot: &Slot| match slot {
            Slot::Constant(term) => Some(*term),
            _ => None,
        };
        if body.steps.is_empty() {
            self.clauses.facts.push((relation, slots.iter().filter_map(constant).collect()));
            return Ok(());
        }
        let head = Pattern { relation, slots };
        for variable in head.variables().filter(|variable| !body.present.contains(variable)) {
            let arguments = vec![Formula::Variable(variable)];
            let present = Condition::Test { test: Test::Present, arguments, holds: true };
            body.steps.push(Step::Condition(present));
        }
        self.clauses.clauses.push(Clause { head, steps: body.steps, span: body.span });
        Ok(())
    }
}
