//! Expressions: their types, their constants, and which division `/` means.

use super::Lowering;
use super::body::{Body, unbound};
use crate::datalog::ast::{Expr, ExprKind, Function, Piece, Span, Type};
use crate::datalog::clause::Formula;
use crate::error::Result;

/// What is known of a value before the program runs. Arithmetic has its greatest operand's kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// An integer that was not declared one, such as `2` or a count. It adapts to its context.
    Whole,
    Integer,
    Any,
    Float,
    Symbol,
}

impl From<Type> for Kind {
    fn from(declared: Type) -> Kind {
        match declared {
            Type::Number => Kind::Integer,
            Type::Float => Kind::Float,
            Type::Symbol => Kind::Symbol,
            Type::Any => Kind::Any,
        }
    }
}

impl Kind {
    /// Checks that `value`, of this kind, could equal one of the kind `other`.
    pub fn comparable(self, other: Kind, value: &Expr) -> Result<()> {
        let is_open = self == Kind::Any || other == Kind::Any;
        self.require(is_open || (self == Kind::Symbol) == (other == Kind::Symbol), other, value)
    }

    /// Checks that `value`, of this kind, may be stored where `expected` is.
    pub fn fits(self, expected: Kind, value: &Expr) -> Result<()> {
        self.comparable(expected, value)?;
        self.require((self, expected) != (Kind::Float, Kind::Integer), expected, value)
    }

    fn require(self, holds: bool, expected: Kind, value: &Expr) -> Result<()> {
        let name = |kind| match kind {
            Kind::Float => "a float",
            Kind::Symbol => "a symbol",
            _ => "a number",
        };
        let message = || format!("this is {}, where {} is needed", name(self), name(expected));
        let convert = if expected == Kind::Symbol { "to_string" } else { "to_number" };
        let help = || format!("check the order and the types of the columns, or use `{convert}`");
        if holds { Ok(()) } else { Err(value.span.error(message()).help(help())) }
    }
}

impl Body {
    /// The formula for `expr`, whose variables must be bound, in a place that takes `expected`.
    pub fn formula(
        &self,
        lowering: &Lowering,
        expr: &Expr,
        expected: Kind,
    ) -> Result<(Formula, Kind)> {
        let terms = lowering.terms;
        let constant = |term, kind| Ok((Formula::Constant(term), kind));
        match &expr.kind {
            ExprKind::Variable(name) => {
                let unknown = || unbound(name, &expr.span).suggest(name, self.near(name));
                let variable = *self.bound.get(name).ok_or_else(unknown)?;
                Ok((
                    Formula::Variable(variable),
                    self.kinds.get(name).copied().unwrap_or(Kind::Any),
                ))
            }
            ExprKind::Optional(_) => Err(expr.span.error("`?` can be used only in a mapping")),
            ExprKind::Wildcard => Err(expr
                .span
                .error("`_` has no value, so it can stand only in an atom of the body")),
            ExprKind::Integer(n) => constant(terms.integer(*n), Kind::Whole),
            ExprKind::Float(x) => constant(terms.float(*x), Kind::Float),
            ExprKind::Text(text) => constant(terms.text(text), Kind::Symbol),
            ExprKind::Term(term) => constant(*term, Kind::Any),
            ExprKind::Prefixed(prefix, local) => constant(
                terms.iri(&format!("{}{local}", lowering.namespace(prefix, &expr.span)?)),
                Kind::Symbol,
            ),
            ExprKind::Template(pieces) => {
                Ok((self.template(lowering, pieces, &expr.span)?, Kind::Symbol))
            }
            ExprKind::Call(function, arguments) => {
                self.call(lowering, *function, arguments, expected)
            }
        }
    }

    fn call(
        &self,
        lowering: &Lowering,
        function: Function,
        arguments: &[Expr],
        expected: Kind,
    ) -> Result<(Formula, Kind)> {
        use Function::*;
        let is_arithmetic = matches!(
            function,
            Add | Subtract | Multiply | Divide | Remainder | Power | Negate | Abs
        );
        let context =
            if is_arithmetic || matches!(function, Min | Max) { expected } else { Kind::Any };
        let mut formulas = Vec::new();
        let mut greatest = Kind::Whole;
        for argument in arguments {
            let (formula, kind) = self.formula(lowering, argument, context)?;
            if is_arithmetic {
                kind.comparable(Kind::Whole, argument)?;
            }
            formulas.push(formula);
            greatest = greatest.max(kind);
        }
        // Soufflé's `/` drops the remainder between integers. Nobody who writes `9 / 5` in a mapping
        // wants that, so it takes a declared `number`.
        let is_integral =
            greatest == Kind::Integer || (greatest, expected) == (Kind::Whole, Kind::Integer);
        let (function, kind) = match function {
            Divide if is_integral => (Quotient, Kind::Integer),
            Divide => (Divide, greatest.max(Kind::Any)),
            Quotient | Floor | Length | Weekday | Time => (function, Kind::Whole),
            ToNumber if expected == Kind::Integer || greatest == Kind::Float => {
                (ToNumber, Kind::Integer)
            }
            // Only a declared type may cost a value its fraction.
            ToNumber => (ToFloat, Kind::Any),
            ToFloat => (function, Kind::Float),
            Concat | Substring | Lower | Upper | ToText | ToIri | IriSafe | Pair => {
                (function, Kind::Symbol)
            }
            _ => (function, greatest),
        };
        Ok((Formula::Call(function, formulas), kind))
    }

    fn template(&self, lowering: &Lowering, pieces: &[Piece], span: &Span) -> Result<Formula> {
        let mut parts: Vec<(String, Option<Formula>)> = Vec::new();
        let mut text = String::new();
        for (position, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Text(start) if position == 0 => text = lowering.expand(start, span)?,
                Piece::Text(more) => text.push_str(more),
                Piece::Value(value) => {
                    parts.push((
                        std::mem::take(&mut text),
                        Some(self.formula(lowering, value, Kind::Any)?.0),
                    ));
                }
            }
        }
        if !matches!(pieces.first(), Some(Piece::Text(_))) {
            return Err(span
                .error("an IRI must start with a prefix or a scheme")
                .help("as in `<:item/{x}>`"));
        }
        if parts.is_empty() {
            return Ok(Formula::Constant(lowering.terms.iri(&text)));
        }
        parts.push((text, None));
        Ok(Formula::Template(parts))
    }
}

impl Lowering<'_> {
    fn namespace(&self, prefix: &str, span: &Span) -> Result<&str> {
        self.prefixes.get(prefix).map(String::as_str).ok_or_else(|| {
            span.error(format!("the prefix `{prefix}:` is not declared"))
                .help(format!("declare it with `.prefix {prefix}: <https://...>`; after a column's name, put a space after the colon"))
                .suggest(prefix, self.prefixes.keys().filter(|known| !known.is_empty()))
        })
    }

    /// The start of a template, with its prefix expanded. An unknown prefix is most likely a slip,
    /// so only the usual schemes pass as they are.
    fn expand(&self, start: &str, span: &Span) -> Result<String> {
        let Some((prefix, rest)) = start.split_once(':') else {
            return Err(span
                .error("an IRI must start with a prefix or a scheme")
                .help("as in `<:item/{x}>`"));
        };
        let is_scheme = ["urn", "mailto", "tag", "file"].contains(&prefix)
            && !self.prefixes.contains_key(prefix);
        if is_scheme || rest.starts_with("//") {
            return Ok(start.to_owned());
        }
        Ok(format!("{}{rest}", self.namespace(prefix, span)?))
    }
}
