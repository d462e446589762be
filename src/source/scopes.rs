//! Rules that fire once for each row of a scope relation, such as each sample.
//!
//! The first column of the scope relation names a world. Every relation that depends on the scope
//! gets that column in front, so no rule, not even with negation, sees another world's facts.

use std::collections::BTreeSet;

use super::syntax::{atom, atoms, atoms_mut, variable, wildcard};
use crate::datalog::Program;
use crate::datalog::ast::{Argument, Atom, Comparison, Expr, ExprKind, Literal, Rule, Type};

pub struct Scope<'a> {
    relation: &'a str,
    arity: usize,
    /// The relations that get the world column.
    scoped: BTreeSet<String>,
}

impl<'a> Scope<'a> {
    /// The scope over `relation`, in which `scoped` and the helpers that depend on either differ.
    pub fn new(
        rules: &[Rule],
        (relation, arity): (&'a str, usize),
        scoped: &[&str],
        is_helper: impl Fn(&Atom) -> bool,
    ) -> Self {
        let scoped = scoped.iter().map(|&name| name.to_owned()).collect();
        let mut scope = Scope { relation, arity, scoped };
        loop {
            let heads = rules.iter().filter(|rule| scope.is_read_by(rule)).flat_map(|r| &r.heads);
            let new = heads.filter(|head| is_helper(head) && !scope.has(head));
            let new: Vec<_> = new.map(|head| head.relation.text.clone()).collect();
            if new.is_empty() {
                return scope;
            }
            scope.scoped.extend(new);
        }
    }

    /// Whether the relation of `atom` differs between worlds.
    pub fn has(&self, atom: &Atom) -> bool {
        atom.relation.text == self.relation || self.scoped.contains(&atom.relation.text)
    }

    pub fn is_read_by(&self, rule: &Rule) -> bool {
        atoms(&rule.body).into_iter().any(|atom| self.has(atom))
    }

    /// Splits rules into those that fire once and those that fire in each world.
    pub fn split(&self, rules: Vec<Rule>) -> (Vec<Rule>, Vec<Rule>) {
        let (mut once, mut each) = (Vec::new(), Vec::new());
        for rule in rules {
            let reads = self.is_read_by(&rule);
            let is_scoped = |head: &Atom| reads || self.scoped.contains(&head.relation.text);
            let (inner, outer): (Vec<_>, Vec<_>) = rule.heads.iter().cloned().partition(is_scoped);
            if !inner.is_empty() {
                each.push(self.enter(Rule { heads: inner, ..rule.clone() }));
            }
            if !outer.is_empty() {
                once.push(Rule { heads: outer, ..rule });
            }
        }
        (once, each)
    }

    /// Adds the world column to the declarations of the scoped relations, and of `others`.
    pub fn widen(&self, program: &mut Program, others: &[&str]) {
        for declared in &mut program.declarations {
            let name = &declared.name.text;
            if self.scoped.contains(name) || others.contains(&name.as_str()) {
                declared.columns.insert(0, ("world'".to_owned(), Type::Any));
            }
        }
    }

    fn enter(&self, mut rule: Rule) -> Rule {
        let span = rule.span.clone();
        let positive = || {
            rule.body.iter().filter_map(|literal| match literal {
                Literal::Atom(atom) => Some(atom),
                _ => None,
            })
        };
        // The user's own variable for the id keeps the joins on it as they were written.
        let ids = positive().filter(|atom| atom.relation.text == self.relation);
        let id = ids.filter_map(|atom| variable(atom.values().next()?)).next();
        let world = Expr::variable(id.unwrap_or("world'"), &span);
        if !positive().any(|atom| self.has(atom)) {
            let scope = atom(self.relation, &span, vec![wildcard(&span); self.arity]);
            rule.body.insert(0, Literal::Atom(scope));
        }
        self.bind_ids(&mut rule.body, &world);
        let read = atoms_mut(&mut rule.body).into_iter();
        let read = read.filter(|atom| self.scoped.contains(&atom.relation.text));
        for atom in read.chain(&mut rule.heads) {
            atom.arguments.insert(0, Argument { column: None, value: world.clone() });
        }
        rule
    }

    /// Makes each atom of the scope relation stand for the row of `world`.
    fn bind_ids(&self, body: &mut Vec<Literal>, world: &Expr) {
        for mut literal in std::mem::take(body) {
            let mut equality = None;
            match &mut literal {
                Literal::Atom(atom) | Literal::Not(atom) if atom.relation.text == self.relation => {
                    let id = std::mem::replace(&mut atom.arguments[0].value, world.clone());
                    if !matches!(id.kind, ExprKind::Wildcard) && variable(&id) != variable(world) {
                        equality = Some(Literal::Compare(Comparison::Equal, id, world.clone()));
                    }
                }
                Literal::Aggregate { body, .. } | Literal::Latest { body, .. } => {
                    self.bind_ids(body, world);
                }
                _ => {}
            }
            body.push(literal);
            body.extend(equality);
        }
    }
}
