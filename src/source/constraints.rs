//! Denial rules: what must not hold once external knowledge is imported.

use super::helpers::Helpers;
use super::names::{Names, PredicateKind};
use super::scopes::Scope;
use super::syntax::{add_input, atom, atoms_mut, wildcard};
use crate::datalog::ast::{Argument, Atom, Literal, Name, Span};
use crate::datalog::{Program, Term};
use crate::error::Result;

/// Rules such as `reject("a place is not a work") :- Place(x), Work(x).`, compiled.
#[derive(Clone, Debug)]
pub struct Constraints {
    /// Outputs `reject(w, reason)` for each world `w`. It reads `candidate(w, x)`, the individual
    /// being matched there, and all of `instance(w, x, c)`, `related(w, x, r, y)` and
    /// `valued(w, x, p, v)`.
    pub program: Program,
    /// The classes and properties that the rules read. No other fact matters.
    pub predicates: Vec<Term>,
    /// Whether more facts can never withdraw a rejection: there is no negation or aggregate.
    pub is_monotone: bool,
}

impl Constraints {
    pub fn compile(source: &Program, names: &Names) -> Result<Constraints> {
        let names = &names.with_prefixes(&source.prefixes);
        let mut program = Program { prefixes: names.prefixes().clone(), ..source.clone() };
        let helpers = Helpers::resolve(&mut program, names, Some("reject"))?;
        let mut predicates = Vec::new();
        for rule in &mut program.rules {
            let is_reason = |head: &&_| helpers.has(head) && is_well_formed(head);
            if let Some(head) = rule.heads.iter().find(|head| !is_reason(head)) {
                let message = "a constraint concludes `reject(\"the reason\")` or a helper";
                return Err(head.relation.span.error(message));
            }
            for read in atoms_mut(&mut rule.body).into_iter().filter(|read| !helpers.has(read)) {
                let span = read.relation.span.clone();
                if read.relation.text == "candidate" && read.arguments.len() == 1 {
                    read.arguments.insert(0, Argument { column: None, value: wildcard(&span) });
                } else {
                    let (kind, values) = names.assertion(read)?;
                    predicates.push(names.predicate_of(read)?.1);
                    *read = atom(kind.entailed(), &span, values);
                }
            }
        }
        if helpers.columns("reject").is_none() {
            program.declare(Name::new("reject", &Span::default()), 1);
        }
        add_input(&mut program, "candidate", 2);
        let mut scoped = vec!["reject"];
        for kind in PredicateKind::ALL {
            add_input(&mut program, kind.entailed(), kind.arity() + 1);
            scoped.push(kind.entailed());
        }
        let scope = Scope::new(&program.rules, ("candidate", 2), &scoped, |_| true);
        let (once, each) = scope.split(std::mem::take(&mut program.rules));
        program.rules = [once, each].concat();
        scope.widen(&mut program, &[]);
        program.select_outputs(["reject"]);
        let is_monotone = source.rules.iter().flat_map(|rule| &rule.body).all(|literal| {
            matches!(literal, Literal::Atom(_) | Literal::Compare(..) | Literal::Test { .. })
        });
        Ok(Constraints { program, predicates, is_monotone })
    }
}

fn is_well_formed(head: &Atom) -> bool {
    match head.relation.text.as_str() {
        "reject" => head.arguments.len() == 1,
        name => name != "candidate",
    }
}
