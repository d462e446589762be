//! Seeded random programs over a small domain of integers.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;

pub const DOMAIN: i64 = 4;
/// A rule's own variables are below this, and an aggregate's are from here to `VARIABLES`.
pub const OUTER: usize = 4;
pub const VARIABLES: usize = 6;
/// The first relations are inputs, and rules define all but the first two.
pub const INPUTS: usize = 3;
const RELATIONS: usize = 8;

pub type Fact = (usize, Vec<i64>);
pub type Model = BTreeSet<Fact>;

#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Variable(usize),
    Constant(i64),
    Any,
}

#[derive(Clone)]
pub struct Atom(pub usize, pub Vec<Value>);

#[derive(Clone)]
pub enum Literal {
    Atom(Atom),
    Not(Atom),
    Compare(&'static str, Value, Value),
    /// `a = (b + c) % DOMAIN`
    Sum(Value, Value, Value),
    /// `result = (aggregate OUTER : { body }) % DOMAIN`
    Aggregate(Value, &'static str, Vec<Literal>),
}

pub struct Rule {
    pub heads: Vec<Atom>,
    pub body: Vec<Literal>,
}

pub struct Random {
    pub rng: ChaCha8Rng,
    pub arities: Vec<usize>,
    pub rules: Vec<Rule>,
}

/// Relations are recursive in pairs.
pub fn stratum(relation: usize) -> usize {
    relation / 2
}

impl Random {
    /// With `monotone`, negation and aggregates read only the first relation.
    pub fn new(seed: u64, monotone: bool) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let arity = |id| {
            if id < INPUTS {
                rng.random_range(1..=3)
            } else {
                *[0, 1, 2, 2, 2, 3, 3].choose(&mut rng).unwrap()
            }
        };
        let arities = (0..RELATIONS).map(arity).collect();
        let mut program = Random { rng, arities, rules: Vec::new() };
        program.rules = (2..RELATIONS)
            .flat_map(|head| [head; 2])
            .map(|head| program.rule(head, monotone))
            .collect();
        program
    }

    pub fn fact(&mut self, relation: usize) -> Fact {
        (relation, (0..self.arities[relation]).map(|_| self.rng.random_range(0..DOMAIN)).collect())
    }

    /// Up to `count` facts of the input relations from `first` on.
    pub fn facts(&mut self, first: usize, count: usize) -> Model {
        let fact = |_| {
            let relation = self.rng.random_range(first..INPUTS);
            self.fact(relation)
        };
        (0..count).map(fact).collect()
    }

    fn value(&mut self, variables: &[usize], wildcards: bool) -> Value {
        match (self.rng.random_range(0..10), variables.choose(&mut self.rng)) {
            (0, _) if wildcards => Value::Any,
            (1, _) | (_, None) => Value::Constant(self.rng.random_range(0..DOMAIN)),
            (_, Some(variable)) => Value::Variable(*variable),
        }
    }

    fn atom(
        &mut self,
        relations: std::ops::Range<usize>,
        variables: &[usize],
        wildcards: bool,
    ) -> Atom {
        let relation = self.rng.random_range(relations);
        Atom(
            relation,
            (0..self.arities[relation]).map(|_| self.value(variables, wildcards)).collect(),
        )
    }

    fn compare(&mut self, left: &[usize], right: &[usize]) -> Literal {
        let sign = ["!=", "!=", "<", "<=", "=", ">="].choose(&mut self.rng).unwrap();
        Literal::Compare(sign, self.value(left, false), self.value(right, false))
    }

    fn rule(&mut self, head: usize, monotone: bool) -> Rule {
        let (lower, same) = (2 * stratum(head), 2 * stratum(head) + 2);
        let complete = 0..if monotone { 1 } else { lower };
        let mut body = Vec::new();
        let mut bound = Vec::new();
        for _ in 0..self.rng.random_range(1..=3) {
            let atom = self.atom(0..same, &[0, 1, 2], true);
            bound.extend((0..OUTER).filter(|v| atom.1.contains(&Value::Variable(*v))));
            body.push(Literal::Atom(atom));
        }
        let result = Value::Variable(OUTER - 1);
        match self.rng.random_range(0..5) {
            0 => body.push(Literal::Sum(
                result,
                self.value(&bound, false),
                self.value(&bound, false),
            )),
            1 | 2 if !monotone => {
                let aggregate = *["count", "sum", "min", "max"].choose(&mut self.rng).unwrap();
                let mut atom =
                    self.atom(complete.clone(), &[&bound[..], &[OUTER + 1]].concat(), false);
                if atom.1.is_empty() {
                    atom = self.atom(0..1, &bound, false);
                }
                atom.1[0] = Value::Variable(OUTER);
                let mut inner = vec![Literal::Atom(atom)];
                // Counting for an outer value needs the rule's own bindings to be complete.
                if body.iter().all(|literal| matches!(literal, Literal::Atom(a) if a.0 < lower)) {
                    inner.push(self.compare(&[OUTER], &bound));
                }
                body.push(Literal::Aggregate(result, aggregate, inner));
            }
            _ => body.push(Literal::Compare("=", result, self.value(&bound, false))),
        }
        bound.push(OUTER - 1);
        if self.rng.random_bool(0.3) {
            body.push(Literal::Not(self.atom(complete, &bound, true)));
        }
        if self.rng.random_bool(0.3) {
            body.push(self.compare(&bound, &bound));
        }
        body.shuffle(&mut self.rng);
        let mut heads = vec![self.atom(head..head + 1, &bound, false)];
        if self.rng.random_bool(0.2) {
            heads.push(self.atom(lower..same, &bound, false));
        }
        Rule { heads, body }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Variable(variable) => write!(f, "v{variable}"),
            Value::Constant(constant) => write!(f, "{constant}"),
            Value::Any => write!(f, "_"),
        }
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}({})", self.0, self.1.iter().join(", "))
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Literal::Atom(atom) => write!(f, "{atom}"),
            Literal::Not(atom) => write!(f, "!{atom}"),
            Literal::Compare(sign, left, right) => write!(f, "{left} {sign} {right}"),
            Literal::Sum(result, a, b) => write!(f, "{result} = ({a} + {b}) % {DOMAIN}"),
            Literal::Aggregate(result, aggregate, body) => {
                let value = if *aggregate == "count" { String::new() } else { format!("v{OUTER}") };
                write!(
                    f,
                    "{result} = ({aggregate} {value} : {{ {} }}) % {DOMAIN}",
                    body.iter().join(", ")
                )
            }
        }
    }
}

impl fmt::Display for Random {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, arity) in self.arities.iter().enumerate() {
            let columns = (0..*arity).map(|column| format!("c{column}: number")).join(", ");
            let input = if id < INPUTS { format!(".input r{id}") } else { String::new() };
            writeln!(f, ".decl r{id}({columns}) {input} .output r{id}")?;
        }
        let write = |Rule { heads, body }: &Rule| {
            writeln!(f, "{} :- {}.", heads.iter().join(", "), body.iter().join(", "))
        };
        self.rules.iter().try_for_each(write)
    }
}
