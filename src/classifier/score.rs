//! Scores: arithmetic over how a query fits the labels and how long it is.

use std::str::FromStr;

use itertools::iproduct;

use crate::error::{Error, Result};

const DEFAULT: &str = "(z1 + z2) / 2 - 0.005 * atoms";
const PAPER: &str = "(z1 + z2 + z3) / 3";
const VARIABLES: [&str; 9] = ["z1", "z2", "z3", "tp", "fp", "fn", "tn", "atoms", "disjuncts"];
const MAX_LENGTH: usize = 1000;
/// The most points at which a score is tried, to prove that it is monotone.
const MAX_PROOF_POINTS: usize = 4_000_000;
/// Scores this close differ by rounding alone.
pub(super) const TOLERANCE: f64 = 1e-12;

/// How a query fits the labels, and its size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fit {
    pub positives: usize,
    pub negatives: usize,
    /// The positive examples that it matches.
    pub tp: usize,
    /// The negative examples that it matches.
    pub fp: usize,
    pub atoms: usize,
    pub disjuncts: usize,
}

impl Fit {
    pub fn false_negatives(&self) -> usize {
        self.positives - self.tp
    }

    pub fn true_negatives(&self) -> usize {
        self.negatives - self.fp
    }

    /// The paper's z1.
    pub fn recall(&self) -> f64 {
        1.0 - self.false_negatives() as f64 / self.positives.max(1) as f64
    }

    /// The paper's z2.
    pub fn specificity(&self) -> f64 {
        1.0 - self.fp as f64 / self.negatives.max(1) as f64
    }

    pub fn balanced_accuracy(&self) -> f64 {
        (self.recall() + self.specificity()) / 2.0
    }

    pub fn accuracy(&self) -> f64 {
        (self.tp + self.true_negatives()) as f64 / (self.positives + self.negatives).max(1) as f64
    }

    pub fn f1(&self) -> f64 {
        (2 * self.tp) as f64 / (self.tp + self.fp + self.positives).max(1) as f64
    }
}

/// An expression to maximise.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Score {
    text: String,
    expression: Expression,
}

#[derive(Clone, Debug)]
enum Expression {
    Number(f64),
    Variable(usize),
    Apply(fn(f64, f64) -> f64, Box<[Expression; 2]>),
}

impl Expression {
    fn value(&self, variables: &[f64; 9]) -> f64 {
        match self {
            Expression::Number(number) => *number,
            Expression::Variable(index) => variables[*index],
            Expression::Apply(operator, sides) => {
                operator(sides[0].value(variables), sides[1].value(variables))
            }
        }
    }
}

impl Default for Score {
    /// Balanced accuracy, less a small cost for each atom.
    fn default() -> Self {
        DEFAULT.parse().expect("the default score is well formed")
    }
}

impl Score {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The score of a fit. One that is no finite number is worse than any other.
    pub fn of(&self, fit: &Fit) -> f64 {
        let value = self.expression.value(&[
            fit.recall(),
            fit.specificity(),
            1.0 / fit.disjuncts as f64,
            fit.tp as f64,
            fit.fp as f64,
            fit.false_negatives() as f64,
            fit.true_negatives() as f64,
            fit.atoms as f64,
            fit.disjuncts as f64,
        ]);
        if value.is_finite() { value } else { f64::NEG_INFINITY }
    }

    /// Whether a query of up to `largest`'s size provably never loses by being shorter. With
    /// `in_counts`, nor by matching another positive example or one negative fewer.
    pub(super) fn is_monotone(&self, largest: &Fit, in_counts: bool) -> bool {
        if [DEFAULT, PAPER].contains(&self.text()) {
            return true;
        }
        // What the expression does not mention needs one value only.
        let upto = |names: &[&str], first: usize, last: usize| {
            first..=if names.iter().any(|name| self.text.contains(name)) { last } else { first }
        };
        let ranges = [
            upto(&["z1", "tp", "fn"], 1, largest.positives),
            upto(&["z2", "fp", "tn"], 0, largest.negatives),
            upto(&["atoms"], 0, largest.atoms),
            upto(&["z3", "disjuncts"], 1, largest.disjuncts),
        ];
        let points =
            ranges.iter().fold(1, |points, range| range.size_hint().0.saturating_mul(points));
        let [tp, fp, atoms, disjuncts] = ranges;
        points <= MAX_PROOF_POINTS
            && iproduct!(tp, fp, atoms, disjuncts).all(|(tp, fp, atoms, disjuncts)| {
                let fit = Fit { tp, fp, atoms, disjuncts, ..*largest };
                let worse = [
                    (in_counts && tp > 1).then(|| Fit { tp: tp - 1, ..fit }),
                    (in_counts && fp < largest.negatives).then_some(Fit { fp: fp + 1, ..fit }),
                    Some(Fit { atoms: atoms + 1, ..fit }),
                    Some(Fit { disjuncts: disjuncts + 1, ..fit }),
                ];
                let here = self.of(&fit) + TOLERANCE;
                worse.iter().flatten().all(|worse| self.of(worse) <= here)
            })
    }
}

impl FromStr for Score {
    type Err = Error;

    /// Reads `paper`, or an expression.
    fn from_str(text: &str) -> Result<Self> {
        let text = if text.trim() == "paper" { PAPER } else { text.trim() };
        if text.len() > MAX_LENGTH {
            return Err(Error::input(format!("a score may have up to {MAX_LENGTH} characters")));
        }
        let mut parser = Parser { rest: text };
        let expression = parser.sum()?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("an operator"));
        }
        Ok(Score { text: text.to_owned(), expression })
    }
}

impl TryFrom<String> for Score {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

type Operator = (char, fn(f64, f64) -> f64);

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn sum(&mut self) -> Result<Expression> {
        self.chain(&[('+', |a, b| a + b), ('-', |a, b| a - b)], Self::product)
    }

    fn product(&mut self) -> Result<Expression> {
        self.chain(&[('*', |a, b| a * b), ('/', |a, b| a / b)], Self::power)
    }

    fn chain(
        &mut self,
        operators: &[Operator],
        operand: fn(&mut Self) -> Result<Expression>,
    ) -> Result<Expression> {
        let mut left = operand(self)?;
        while let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.take(*sign)) {
            left = Expression::Apply(operator, Box::new([left, operand(self)?]));
        }
        Ok(left)
    }

    fn power(&mut self) -> Result<Expression> {
        if self.take('-') {
            let sides = [Expression::Number(0.0), self.power()?];
            return Ok(Expression::Apply(|a, b| a - b, Box::new(sides)));
        }
        let base = self.operand()?;
        if self.take('^') {
            return Ok(Expression::Apply(f64::powf, Box::new([base, self.power()?])));
        }
        Ok(base)
    }

    fn operand(&mut self) -> Result<Expression> {
        if self.take('(') {
            return self.sum_until(')');
        }
        let (text, is_number) =
            (self.rest, self.rest.starts_with(|c: char| c.is_numeric() || c == '.'));
        let is_part = |&(at, c): &(usize, char)| match c {
            '+' | '-' => is_number && text[..at].ends_with(['e', 'E']),
            _ => c.is_alphanumeric() || "._".contains(c),
        };
        let end = text.char_indices().find(|next| !is_part(next)).map_or(text.len(), |(at, _)| at);
        let word;
        (word, self.rest) = text.split_at(end);
        if word.is_empty() {
            return Err(self.expected("a number, a name or `(`"));
        }
        if let Some(index) = VARIABLES.iter().position(|name| *name == word) {
            return Ok(Expression::Variable(index));
        }
        if matches!(word, "min" | "max") && self.take('(') {
            let sides = Box::new([self.sum_until(',')?, self.sum_until(')')?]);
            return Ok(Expression::Apply(if word == "min" { f64::min } else { f64::max }, sides));
        }
        word.parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map(Expression::Number)
            .ok_or_else(|| {
                Error::input(format!("the score has no variable `{word}`"))
                    .help(format!("write `paper`, or arithmetic over {}", VARIABLES.join(", ")))
            })
    }

    fn sum_until(&mut self, end: char) -> Result<Expression> {
        let sum = self.sum()?;
        if self.take(end) { Ok(sum) } else { Err(self.expected(&format!("`{end}`"))) }
    }

    fn take(&mut self, sign: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.trim() {
            "" => Error::input(format!("the score ends where {what} should follow")),
            rest => Error::input(format!("the score needs {what} before `{rest}`")),
        }
    }
}
