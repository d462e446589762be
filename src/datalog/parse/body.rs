//! The body of a rule: literals, with its disjunctions multiplied out.

use itertools::Itertools;

use super::Parser;
use crate::datalog::ast::{Atom, Comparison, Expr, ExprKind, Literal, Name, Test};
use crate::error::Result;

/// The most bodies that one rule may stand for, and the most literals in each.
const MAX_ALTERNATIVES: usize = 1024;
const MAX_LITERALS: usize = 256;

/// A literal may be parsed twice to tell what it is, which doubles the work at each level.
const MAX_AGGREGATE_DEPTH: usize = 6;

const COMPARISONS: [(&str, Comparison); 6] = [
    ("!=", Comparison::NotEqual),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("=", Comparison::Equal),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

const TESTS: [(&str, Test, usize); 7] = [
    ("is_present", Test::Present, 1),
    ("is_number", Test::Number, 1),
    ("is_integer", Test::Integer, 1),
    ("is_text", Test::Text, 1),
    ("is_iri", Test::Iri, 1),
    ("contains", Test::Contains, 2),
    ("match", Test::Match, 2),
];

pub fn sign(comparison: Comparison) -> &'static str {
    COMPARISONS.iter().find(|(_, known)| *known == comparison).map_or("", |(sign, _)| sign)
}

pub fn test_name(test: Test) -> &'static str {
    TESTS.iter().find(|(_, known, _)| *known == test).map_or("", |(name, ..)| name)
}

/// Any one of these conjunctions.
type Alternatives = Vec<Vec<Literal>>;

impl Parser<'_> {
    pub(super) fn disjunction(&mut self) -> Result<Alternatives> {
        let mut alternatives = self.conjunction()?;
        while self.cursor.eat(";") {
            alternatives.extend(self.conjunction()?);
            self.check_size(alternatives.len(), 0)?;
        }
        Ok(alternatives)
    }

    fn conjunction(&mut self) -> Result<Alternatives> {
        let mut bodies = self.conjunct()?;
        while self.cursor.eat(",") {
            let next = self.conjunct()?;
            let longest = |bodies: &Alternatives| bodies.iter().map(Vec::len).max().unwrap_or(0);
            self.check_size(bodies.len() * next.len(), longest(&bodies) + longest(&next))?;
            let pairs = bodies.into_iter().cartesian_product(&next);
            bodies =
                pairs.map(|(body, more)| body.into_iter().chain(more.clone()).collect()).collect();
        }
        Ok(bodies)
    }

    fn check_size(&self, alternatives: usize, literals: usize) -> Result<()> {
        if alternatives > MAX_ALTERNATIVES || literals > MAX_LITERALS {
            let limit = format!("{MAX_ALTERNATIVES} alternatives of {MAX_LITERALS} conditions");
            let error = self.cursor.span().error(format!("the rule is past the limit of {limit}"));
            return Err(error.help("move part of it into a relation of its own"));
        }
        Ok(())
    }

    fn conjunct(&mut self) -> Result<Alternatives> {
        let start = self.cursor.offset;
        let outer = std::mem::take(&mut self.hoisted);
        let literal = self.literal();
        let mut body = std::mem::replace(&mut self.hoisted, outer);
        match literal {
            Ok(literal) => body.push(literal),
            Err(error) => {
                // A bracket opens either a sum, as in `(x + 1) < y`, or a group of literals.
                self.cursor.offset = start;
                if !self.cursor.eat("(") {
                    return Err(error);
                }
                let group = self.nested(Self::disjunction)?;
                return self.cursor.expect(")").map(|()| group);
            }
        }
        Ok(vec![body])
    }

    fn literal(&mut self) -> Result<Literal> {
        if self.cursor.eat("!") {
            if self.cursor.at("(") {
                let error = self.cursor.unsupported("`!` before a bracket");
                return Err(error.help("negate each atom, or define a relation and negate that"));
            }
            return literal_of(self.atom()?, false);
        }
        let (start, span) = (self.cursor.offset, self.cursor.span());
        for (word, comparison) in [("true", Comparison::Equal), ("false", Comparison::NotEqual)] {
            if self.cursor.eat_word(word)
                && self.cursor.rest().starts_with([',', ';', '.', ')', '}'])
            {
                let zero = Expr::new(ExprKind::Integer(0), &span);
                return Ok(Literal::Compare(comparison, zero.clone(), zero));
            }
            self.cursor.offset = start;
        }
        if self.is_at_head() {
            let atom = self.atom()?;
            self.refuse_word_operator()?;
            // `abs(x) < 3` starts as an atom does.
            if !self.cursor.rest().starts_with(['=', '!', '<', '>', '+', '-', '*', '/', '%', '^']) {
                return literal_of(atom, true);
            }
            self.cursor.offset = start;
            self.hoisted.clear();
        }
        let left = self.expression()?;
        let Some((_, comparison)) = COMPARISONS.into_iter().find(|(sign, _)| self.cursor.eat(sign))
        else {
            return Err(self.cursor.expected("a comparison such as `=` or `<`"));
        };
        if comparison == Comparison::Equal && self.eat_latest() {
            return self.latest(left);
        }
        Ok(Literal::Compare(comparison, left, self.expression()?))
    }

    /// Consumes the keyword `latest`, but not a variable of that name.
    fn eat_latest(&mut self) -> bool {
        let start = self.cursor.offset;
        let found = self.cursor.eat_word("latest") && self.cursor.peek_number().is_some();
        if !found {
            self.cursor.offset = start;
        }
        found
    }

    fn latest(&mut self, rank: Expr) -> Result<Literal> {
        let rank = match rank.kind {
            ExprKind::Variable(name) => Name::new(name, &rank.span),
            ExprKind::Wildcard => Name::new("_", &rank.span),
            _ => return Err(rank.span.error("the rank that `latest` gives needs a variable")),
        };
        let count = self.cursor.take(self.cursor.peek_number().unwrap_or_default());
        let limit = count.text.parse().ok().filter(|limit| *limit > 0);
        let limit =
            limit.ok_or_else(|| count.span.error("`latest` needs a whole number above 0"))?;
        if !self.cursor.eat_word("by") {
            return Err(self.cursor.expected("`by`"));
        }
        let order = self.bracketed(|parser| parser.cursor.word("a variable"))?;
        if order.is_empty() {
            return Err(count.span.error("`latest` needs a variable to order by"));
        }
        self.cursor.expect(":")?;
        Ok(Literal::Latest { rank, limit, order, body: self.inner_body()? })
    }

    /// The `{ body }` of an aggregate, or a lone atom.
    pub(super) fn inner_body(&mut self) -> Result<Vec<Literal>> {
        if self.aggregates == MAX_AGGREGATE_DEPTH {
            let message = format!("aggregates nest beyond the limit of {MAX_AGGREGATE_DEPTH}");
            return Err(self.cursor.span().error(message));
        }
        self.aggregates += 1;
        let body = self.braced_body();
        self.aggregates -= 1;
        body
    }

    fn braced_body(&mut self) -> Result<Vec<Literal>> {
        let span = self.cursor.span();
        if !self.cursor.eat("{") {
            return Ok(vec![Literal::Atom(self.nested(Self::atom)?)]);
        }
        let body = self.nested(Self::disjunction)?.into_iter().exactly_one().map_err(|_| {
            span.error("a disjunction inside an aggregate is not supported")
                .help("define a relation with the disjunction, and aggregate over that")
        })?;
        self.cursor.expect("}").map(|()| body)
    }
}

/// An atom whose name is a built-in test is that test.
fn literal_of(atom: Atom, holds: bool) -> Result<Literal> {
    let Some((name, test, arity)) =
        TESTS.into_iter().find(|(name, ..)| *name == atom.relation.text)
    else {
        return Ok(if holds { Literal::Atom(atom) } else { Literal::Not(atom) });
    };
    let arguments: Vec<Expr> = atom.values().cloned().collect();
    let span = atom.relation.span;
    if arguments.len() != arity {
        return Err(
            span.error(format!("`{name}` takes {arity} arguments, not {}", arguments.len()))
        );
    }
    Ok(Literal::Test { test, arguments, holds, span })
}
