//! Walking and building the syntax tree of rules.

use crate::datalog::Program;
use crate::datalog::ast::{Atom, Expr, ExprKind, Literal, Name, Piece, Rule, Span, Test};
use crate::error::Result;

use super::csv::find_name;

/// The body within an aggregate or a `latest`.
pub fn inner_body(literal: &mut Literal) -> Option<&mut Vec<Literal>> {
    match literal {
        Literal::Aggregate { body, .. } | Literal::Latest { body, .. } => Some(body),
        _ => None,
    }
}

/// Every atom of a body, negated and nested ones too.
pub fn atoms(body: &[Literal]) -> Vec<&Atom> {
    let within = body.iter().map(|literal| match literal {
        Literal::Atom(atom) | Literal::Not(atom) => vec![atom],
        Literal::Aggregate { body, .. } | Literal::Latest { body, .. } => atoms(body),
        _ => vec![],
    });
    within.flatten().collect()
}

/// As [`atoms`], to change them.
pub fn atoms_mut(body: &mut [Literal]) -> Vec<&mut Atom> {
    let mut found = Vec::new();
    for literal in body {
        match literal {
            Literal::Atom(atom) | Literal::Not(atom) => found.push(atom),
            other => found.extend(inner_body(other).into_iter().flat_map(|body| atoms_mut(body))),
        }
    }
    found
}

/// Calls `visit` on every expression of a rule, and on those within them.
pub fn for_each_expr(rule: &mut Rule, visit: &mut impl FnMut(&mut Expr)) {
    rule.heads.iter_mut().for_each(|head| in_atom(head, visit));
    in_body(&mut rule.body, visit);
}

fn in_body(body: &mut [Literal], visit: &mut impl FnMut(&mut Expr)) {
    for literal in body {
        match literal {
            Literal::Atom(atom) | Literal::Not(atom) => in_atom(atom, visit),
            Literal::Compare(_, a, b) => [a, b].into_iter().for_each(|e| in_expr(e, visit)),
            Literal::Test { arguments, .. } => arguments.iter_mut().for_each(|e| in_expr(e, visit)),
            Literal::Aggregate { result, value, body, .. } => {
                std::iter::once(result).chain(value).for_each(|expr| in_expr(expr, visit));
                in_body(body, visit);
            }
            Literal::Latest { body, .. } => in_body(body, visit),
        }
    }
}

fn in_atom(atom: &mut Atom, visit: &mut impl FnMut(&mut Expr)) {
    atom.arguments.iter_mut().for_each(|argument| in_expr(&mut argument.value, visit));
}

fn in_expr(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
    visit(expr);
    match &mut expr.kind {
        ExprKind::Call(_, arguments) => arguments.iter_mut().for_each(|e| in_expr(e, visit)),
        ExprKind::Template(pieces) => pieces.iter_mut().for_each(|piece| {
            if let Piece::Value(inner) = piece {
                in_expr(inner, visit);
            }
        }),
        _ => {}
    }
}

/// The name of `expr`, if it is a variable.
pub fn variable(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Variable(name) => Some(name),
        _ => None,
    }
}

pub fn wildcard(span: &Span) -> Expr {
    Expr::new(ExprKind::Wildcard, span)
}

pub fn atom(relation: &str, span: &Span, values: impl IntoIterator<Item = Expr>) -> Atom {
    Atom::new(Name::new(relation, span), values)
}

/// `test(value)`, or its negation.
pub fn test(test: Test, holds: bool, value: &Expr) -> Literal {
    Literal::Test { test, arguments: vec![value.clone()], holds, span: value.span.clone() }
}

/// Declares `relation` as an input of `program`.
pub fn add_input(program: &mut Program, relation: &str, arity: usize) {
    let name = Name::new(relation, &Span::default());
    program.declare(name.clone(), arity);
    program.inputs.push(name);
}

/// The arguments of `atom` in the order of `columns`, with `_` for each one that is not named.
pub fn in_column_order(atom: &Atom, columns: &[String]) -> Result<Vec<Expr>> {
    let Name { text: relation, span } = &atom.relation;
    let given = atom.arguments.len();
    let all_positional = atom.arguments.iter().all(|argument| argument.column.is_none());
    if given > columns.len() || (all_positional && given < columns.len()) {
        let message = format!("`{relation}` has {} columns, not {given}", columns.len());
        return Err(span.error(message).help(format!("they are {}", columns.join(", "))));
    }
    let mut values = vec![None; columns.len()];
    let mut named = false;
    for (position, argument) in atom.arguments.iter().enumerate() {
        let span = &argument.value.span;
        named |= argument.column.is_some();
        let position = match &argument.column {
            Some(name) => located(find_name("column", columns, &name.text), &name.span)?,
            None if named => return Err(span.error("this follows a named column, so name it too")),
            None => position,
        };
        if values[position].replace(argument.value.clone()).is_some() {
            return Err(span.error(format!("the column `{}` is given twice", columns[position])));
        }
    }
    Ok(values.into_iter().map(|value| value.unwrap_or_else(|| wildcard(span))).collect())
}

/// Puts an error that has no place yet at `span`.
pub fn located<T>(result: Result<T>, span: &Span) -> Result<T> {
    result.map_err(|error| span.place().into_iter().fold(error, crate::Error::at))
}
