//! Which variables a part of a rule mentions, and which it can bind.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::datalog::ast::{Atom, Comparison, Expr, ExprKind, Literal, Name};

/// The name, if `expr` is just a variable.
pub fn plain(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Variable(name) => Some(name),
        _ => None,
    }
}

/// Each variable, with its first place.
pub fn of_exprs<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Name> {
    let mut found = Vec::new();
    for expr in exprs {
        expr.walk(&mut |part| found.extend(plain(part).map(|name| Name::new(name, &part.span))));
    }
    found.into_iter().unique_by(|name| name.text.clone()).collect()
}

pub fn of_atoms(atoms: &[Atom]) -> Vec<Name> {
    of_exprs(atoms.iter().flat_map(Atom::values))
}

/// The variables that the rest of the rule can see, so not those within an aggregate.
pub fn visible(literal: &Literal) -> Vec<Name> {
    match literal {
        Literal::Atom(atom) | Literal::Not(atom) => of_exprs(atom.values()),
        Literal::Compare(_, left, right) => of_exprs([left, right]),
        Literal::Test { arguments, .. } => of_exprs(arguments),
        Literal::Aggregate { result, .. } => of_exprs([result]),
        Literal::Latest { rank, body, .. } => {
            let rank = Some(rank.clone()).filter(|rank| rank.text != "_");
            body.iter().flat_map(visible).chain(rank).collect()
        }
    }
}

/// All the variables, those within aggregates too.
pub fn mentioned(literal: &Literal) -> Vec<Name> {
    let mut found = visible(literal);
    if let Literal::Aggregate { value, .. } = literal {
        found.extend(of_exprs(value));
    }
    if let Literal::Aggregate { body, .. } | Literal::Latest { body, .. } = literal {
        found.extend(body.iter().flat_map(mentioned));
    }
    found
}

/// If `literal` is `x = value` with `x` unknown and `value` known: those two.
pub fn definition(literal: &Literal, is_known: impl Fn(&str) -> bool) -> Option<(&str, &Expr)> {
    let Literal::Compare(Comparison::Equal, left, right) = literal else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(variable, value)| {
        let name = plain(variable).filter(|name| !is_known(name))?;
        of_exprs([value]).iter().all(|used| is_known(&used.text)).then_some((name, value))
    })
}

/// The variables that `body` binds with no help from outside.
pub fn self_bound(body: &[Literal]) -> BTreeSet<String> {
    let mut bound = BTreeSet::new();
    for literal in body {
        match literal {
            Literal::Atom(atom) => bound.extend(atom.values().filter_map(plain).map(str::to_owned)),
            Literal::Aggregate { result, .. } => bound.extend(plain(result).map(str::to_owned)),
            Literal::Latest { rank, body, .. } => {
                bound.extend(self_bound(body).into_iter().chain([rank.text.clone()]));
            }
            _ => {}
        }
    }
    while let Some((name, _)) = body.iter().find_map(|l| definition(l, |name| bound.contains(name)))
    {
        bound.insert(name.to_owned());
    }
    bound
}
