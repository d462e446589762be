//! Expressions: constants, variables, arithmetic, functions, IRI templates and aggregates.

use super::Parser;
use crate::datalog::ast::{Aggregate, Expr, ExprKind, Function, Literal, Name, Piece, Span};
use crate::error::Result;

const ANY: usize = usize::MAX;

/// Each function's name, with the least and the most arguments that it takes.
const FUNCTIONS: [(&str, Function, usize, usize); 18] = [
    ("abs", Function::Abs, 1, 1),
    ("floor", Function::Floor, 1, 1),
    ("div", Function::Quotient, 2, 2),
    ("min", Function::Min, 2, ANY),
    ("max", Function::Max, 2, ANY),
    ("cat", Function::Concat, 1, ANY),
    ("strlen", Function::Length, 1, 1),
    ("substr", Function::Substring, 3, 3),
    ("lower", Function::Lower, 1, 1),
    ("upper", Function::Upper, 1, 1),
    ("to_number", Function::ToNumber, 1, 1),
    ("to_float", Function::ToFloat, 1, 1),
    ("to_string", Function::ToText, 1, 1),
    ("iri", Function::ToIri, 1, 1),
    ("iri_safe", Function::IriSafe, 1, 1),
    ("time", Function::Time, 1, 1),
    ("weekday", Function::Weekday, 1, 1),
    ("pair", Function::Pair, 2, 2),
];

/// The operators that group to the left, loosest first.
const OPERATORS: [&[(&str, Function)]; 2] = [
    &[("+", Function::Add), ("-", Function::Subtract)],
    &[("*", Function::Multiply), ("/", Function::Divide), ("%", Function::Remainder)],
];

/// Its name, or an operator's sign.
pub fn function_name(function: Function) -> &'static str {
    let named = FUNCTIONS.map(|(name, function, ..)| (name, function));
    let others = [("^", Function::Power), ("-", Function::Negate)];
    let mut all = OPERATORS.into_iter().flatten().chain(&others).chain(&named);
    all.find(|(_, known)| *known == function).map_or("", |(name, _)| name)
}

/// Soufflé's operators that are words.
const WORD_OPERATORS: [&str; 11] =
    ["band", "bor", "bxor", "bnot", "bshl", "bshr", "bshru", "land", "lor", "lxor", "lnot"];

impl Parser<'_> {
    /// Whether a name and a bracket come next, as at the start of a rule.
    pub(super) fn is_at_head(&mut self) -> bool {
        let start = self.cursor.offset;
        let found = self.relation().is_ok() && self.cursor.at("(");
        self.cursor.offset = start;
        found
    }

    pub(super) fn is_at_atom(&mut self) -> bool {
        let word = self.cursor.peek_word();
        self.is_at_head() && FUNCTIONS.iter().all(|(name, ..)| Some(*name) != word)
    }

    /// Refuses a word operator that comes next. Elsewhere such a word may be a variable.
    pub(super) fn refuse_word_operator(&self) -> Result<()> {
        match self.cursor.peek_word().filter(|word| WORD_OPERATORS.contains(word)) {
            Some(word) => Err(self.cursor.unsupported(&format!("the operator `{word}`"))),
            None => Ok(()),
        }
    }

    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.operators(0))
    }

    fn operators(&mut self, level: usize) -> Result<Expr> {
        let Some(operators) = OPERATORS.get(level) else { return self.signed() };
        let mut left = self.operators(level + 1)?;
        loop {
            let span = self.cursor.span();
            let Some(&(_, function)) = operators.iter().find(|(sign, _)| self.cursor.eat(sign))
            else {
                return self.refuse_word_operator().map(|()| left);
            };
            self.deepen()?;
            left =
                Expr::new(ExprKind::Call(function, vec![left, self.operators(level + 1)?]), &span);
        }
    }

    fn signed(&mut self) -> Result<Expr> {
        let span = self.cursor.span();
        if self.cursor.eat("-") {
            let operand = self.nested(Self::signed)?;
            let kind = match operand.kind {
                ExprKind::Integer(n) => ExprKind::Integer(-n),
                ExprKind::Float(x) => ExprKind::Float(-x),
                _ => ExprKind::Call(Function::Negate, vec![operand]),
            };
            return Ok(Expr::new(kind, &span));
        }
        let mut kind = self.operand()?;
        if self.cursor.eat("^") {
            let operands = vec![Expr::new(kind, &span), self.nested(Self::signed)?];
            kind = ExprKind::Call(Function::Power, operands);
        }
        Ok(Expr::new(kind, &span))
    }

    fn operand(&mut self) -> Result<ExprKind> {
        if self.cursor.eat("(") {
            let inner = self.expression()?;
            return self.cursor.expect(")").map(|()| inner.kind);
        }
        if self.cursor.at("\"") {
            return self.cursor.quoted().map(ExprKind::Text);
        }
        if let Some(digits) = self.cursor.peek_number() {
            if self.cursor.rest()[digits.len()..].starts_with('u') {
                return Err(self.cursor.unsupported("an unsigned number"));
            }
            let span = self.cursor.take(digits).span;
            let radix =
                [("0x", 16), ("0b", 2)].into_iter().find(|(mark, _)| digits.starts_with(mark));
            let number = if let Some((_, radix)) = radix {
                i64::from_str_radix(&digits[2..], radix).ok().map(ExprKind::Integer)
            } else if digits.bytes().all(|byte| byte.is_ascii_digit()) {
                digits.parse().ok().map(ExprKind::Integer)
            } else {
                digits.parse().ok().filter(|x: &f64| x.is_finite()).map(ExprKind::Float)
            };
            return number.ok_or_else(|| span.error("the number does not fit in 64 bits"));
        }
        if let Some(text) = self.cursor.peek_bracketed() {
            return template(&text[1..text.len() - 1], &self.cursor.take(text).span);
        }
        // In `count:edge(x, _)` the colon belongs to the aggregate.
        if let Some(text) = self.cursor.peek_prefixed()
            && !self.cursor.rest()[text.len()..].starts_with('(')
            && let Some((prefix, local)) = text.split_once(':')
        {
            self.cursor.take(text);
            return Ok(ExprKind::Prefixed(prefix.to_owned(), local.to_owned()));
        }
        let refused = [
            ("[", "a record"),
            ("$", "`$`, as a counter or a constructor,"),
            ("@", "a user-defined functor"),
            ("bnot ", "the operator `bnot`"),
            ("lnot ", "the operator `lnot`"),
        ];
        if let Some((_, construct)) = refused.iter().find(|(mark, _)| self.cursor.at(mark)) {
            return Err(self.cursor.unsupported(construct));
        }
        let name = self.cursor.word("a value")?;
        self.after_word(name)
    }

    fn after_word(&mut self, name: Name) -> Result<ExprKind> {
        let aggregate = match name.text.as_str() {
            "_" => return Ok(ExprKind::Wildcard),
            "count" if self.cursor.at(":") => {
                return self.aggregate(Aggregate::Count, None, &name.span);
            }
            "sum" => Some(Aggregate::Sum),
            "min" => Some(Aggregate::Min),
            "max" => Some(Aggregate::Max),
            "mean" => Some(Aggregate::Mean),
            _ => None,
        };
        if self.cursor.at("(") {
            let mut arguments = self.bracketed(Self::expression)?;
            return match aggregate {
                Some(aggregate) if arguments.len() == 1 => {
                    self.aggregate(aggregate, arguments.pop(), &name.span)
                }
                _ => call(&name, arguments),
            };
        }
        if let Some(aggregate) = aggregate
            && self.cursor.rest().starts_with(|c: char| c.is_alphanumeric() || "_?".contains(c))
            && (self.cursor.peek_word().is_some() || !self.cursor.at("?"))
        {
            let value = self.expression()?;
            return self.aggregate(aggregate, Some(value), &name.span);
        }
        Ok(if self.cursor.eat("?") { ExprKind::Optional } else { ExprKind::Variable }(name.text))
    }

    /// Hoists the aggregate into the body, and gives the variable that stands for it.
    fn aggregate(
        &mut self,
        aggregate: Aggregate,
        value: Option<Expr>,
        span: &Span,
    ) -> Result<ExprKind> {
        let result = Expr::variable(format!("#{}", self.cursor.offset), span);
        self.cursor.expect(":")?;
        let body = self.inner_body()?;
        self.hoisted.push(Literal::Aggregate { result: result.clone(), aggregate, value, body });
        Ok(result.kind)
    }
}

fn call(Name { text, span }: &Name, arguments: Vec<Expr>) -> Result<ExprKind> {
    let Some((_, function, least, most)) = FUNCTIONS.into_iter().find(|(name, ..)| name == text)
    else {
        let error = span.error(format!("the function `{text}` is not supported"));
        return Err(match text.as_str() {
            "ord" => error.help("compare the symbols themselves: `<` orders them as texts"),
            _ => error.suggest(text, FUNCTIONS.map(|(name, ..)| name)),
        });
    };
    if !(least..=most).contains(&arguments.len()) {
        let more = if most == ANY { " or more" } else { "" };
        return Err(
            span.error(format!("`{text}` takes {least}{more} arguments, not {}", arguments.len()))
        );
    }
    Ok(ExprKind::Call(function, arguments))
}

fn template(mut rest: &str, span: &Span) -> Result<ExprKind> {
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let (text, after) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
        if let Some(bad) = text.chars().find(|c| c.is_whitespace() || "<\"}|^`\\".contains(*c)) {
            return Err(span.error(format!("an IRI cannot hold {bad:?}")));
        }
        pieces.extend((!text.is_empty()).then(|| Piece::Text(text.to_owned())));
        let Some(hole) = after.strip_prefix('{') else { break };
        let is_variable = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        let Some((name, after)) = hole.split_once('}').filter(|(name, _)| is_variable(name)) else {
            return Err(span.error("in an IRI, `{` must be followed by a variable and `}`"));
        };
        pieces.push(Piece::Value(Expr::variable(name, span)));
        rest = after;
    }
    Ok(ExprKind::Template(pieces))
}
