//! The meaning of a random program, by trying every assignment. It shares no code with the engine.

use crate::random::{Atom, DOMAIN, Literal, Model, OUTER, Random, VARIABLES, Value, stratum};

type Assignment = [i64; VARIABLES];

pub fn evaluate(program: &Random, given: &Model) -> Model {
    let mut model = given.clone();
    for level in 0..=stratum(program.arities.len() - 1) {
        loop {
            let before = model.len();
            for rule in program.rules.iter().filter(|rule| stratum(rule.heads[0].0) == level) {
                for assignment in
                    satisfying(&rule.body, [0; VARIABLES], Vec::from_iter(0..OUTER), &model)
                {
                    let fact = |head: &Atom| {
                        (head.0, head.1.iter().map(|v| value(*v, &assignment)).collect())
                    };
                    model.extend(rule.heads.iter().map(fact));
                }
            }
            if model.len() == before {
                break;
            }
        }
    }
    model
}

/// The ways to set the `free` variables so that `body` holds.
fn satisfying(
    body: &[Literal],
    fixed: Assignment,
    free: Vec<usize>,
    model: &Model,
) -> Vec<Assignment> {
    let assign = |code: i64| {
        let mut assignment = fixed;
        for (digit, variable) in (0..).zip(&free) {
            assignment[*variable] = code / DOMAIN.pow(digit) % DOMAIN;
        }
        assignment
    };
    let all = (0..DOMAIN.pow(free.len() as u32)).map(assign);
    all.filter(|assignment| body.iter().all(|literal| holds(literal, assignment, model))).collect()
}

fn value(value: Value, assignment: &Assignment) -> i64 {
    match value {
        Value::Variable(variable) => assignment[variable],
        Value::Constant(constant) => constant,
        Value::Any => unreachable!(),
    }
}

fn holds(literal: &Literal, assignment: &Assignment, model: &Model) -> bool {
    let of = |v: &Value| value(*v, assignment);
    let matches = |Atom(relation, values): &Atom| {
        let mut rows = model.range((*relation, vec![])..(relation + 1, vec![]));
        rows.any(|(_, row)| values.iter().zip(row).all(|(v, x)| *v == Value::Any || of(v) == *x))
    };
    match literal {
        Literal::Atom(atom) => matches(atom),
        Literal::Not(atom) => !matches(atom),
        Literal::Compare(sign, a, b) => match *sign {
            "=" => of(a) == of(b),
            "!=" => of(a) != of(b),
            "<" => of(a) < of(b),
            "<=" => of(a) <= of(b),
            _ => of(a) >= of(b),
        },
        Literal::Sum(result, a, b) => of(result) == (of(a) + of(b)) % DOMAIN,
        Literal::Aggregate(result, aggregate, body) => {
            let Literal::Atom(atom) = &body[0] else { unreachable!() };
            let own =
                (OUTER..VARIABLES).filter(|v| atom.1.contains(&Value::Variable(*v))).collect();
            let values =
                satisfying(body, *assignment, own, model).into_iter().map(|found| found[OUTER]);
            let outcome = match *aggregate {
                "count" => Some(values.count() as i64),
                "sum" => Some(values.sum()),
                "min" => values.min(),
                _ => values.max(),
            };
            outcome.is_some_and(|outcome| outcome % DOMAIN == of(result))
        }
    }
}
