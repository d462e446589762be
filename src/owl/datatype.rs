//! Datatypes, and data ranges reduced to one datatype with bounds, one value, or nothing.

use std::sync::LazyLock;

use regex::Regex;

use super::iri::{self, LITERAL, XSD};
use super::syntax::{Kind, Node, expression};
use crate::datalog::{Term, Terms, Value};

/// Datatypes of different families share no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Number,
    Text,
    Boolean,
    Instant,
    Date,
    Hex,
    Base64,
    Uri,
    Xml,
}

/// Within a family, a datatype includes those of lower rank. Numbers of rank 0 are whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Datatype {
    pub family: Family,
    pub rank: usize,
    /// Inclusive bounds, for numbers.
    pub low: f64,
    pub high: f64,
    /// Whether OWL 2 EL has it. Any other may be finite or covered by two others, so that an
    /// unnamed value in it would need reasoning by cases.
    pub in_el: bool,
}

/// The texts of each rank, from NCName up to PlainLiteral.
pub const TEXT_PATTERNS: [&str; 7] = [
    r"[\pL_][\pL\pN\pM_.·-]*",
    r"[\pL_:][\pL\pN\pM_.·:-]*",
    r"[\pL\pN\pM_.·:-]+",
    r"([^\t\n\r ]+( [^\t\n\r ]+)*)?",
    r"[^\t\n\r]*",
    r"(?s).*",
    r"(?s).*",
];

const INFINITY: f64 = f64::INFINITY;

/// The built-in datatype with this IRI.
pub fn named(name: &str) -> Option<Datatype> {
    use Family::*;
    let el = |family, rank| Datatype { family, rank, low: -INFINITY, high: INFINITY, in_el: true };
    let other = |family, rank| Datatype { in_el: false, ..el(family, rank) };
    let whole = |low, high| Datatype { low, high, ..other(Number, 0) };
    let signed = |bits| whole(-f64::exp2(bits), f64::exp2(bits) - 1.0);
    let unsigned = |bits| whole(0.0, f64::exp2(bits) - 1.0);
    Some(match iri::is_reserved(name).then(|| iri::local_name(name))? {
        "integer" => el(Number, 0),
        "nonNegativeInteger" => Datatype { low: 0.0, ..el(Number, 0) },
        "positiveInteger" => whole(1.0, INFINITY),
        "nonPositiveInteger" => whole(-INFINITY, 0.0),
        "negativeInteger" => whole(-INFINITY, -1.0),
        "long" => signed(63.0),
        "int" => signed(31.0),
        "short" => signed(15.0),
        "byte" => signed(7.0),
        "unsignedLong" => unsigned(64.0),
        "unsignedInt" => unsigned(32.0),
        "unsignedShort" => unsigned(16.0),
        "unsignedByte" => unsigned(8.0),
        "decimal" => el(Number, 1),
        "rational" => el(Number, 2),
        "real" => el(Number, 3),
        "double" | "float" => other(Number, 4),
        "NCName" => el(Text, 0),
        "Name" => el(Text, 1),
        "NMTOKEN" => el(Text, 2),
        "token" => el(Text, 3),
        "normalizedString" => el(Text, 4),
        "string" => el(Text, 5),
        "PlainLiteral" => el(Text, 6),
        "boolean" => other(Boolean, 0),
        "dateTimeStamp" => el(Instant, 0),
        "dateTime" => el(Instant, 1),
        "date" => other(Date, 0),
        "hexBinary" => el(Hex, 0),
        "base64Binary" => el(Base64, 0),
        "anyURI" => el(Uri, 0),
        "XMLLiteral" => el(Xml, 0),
        _ => return None,
    })
}

/// The narrowest datatype of a literal that is neither a number nor a string.
pub fn of_literal(terms: &Terms, literal: Term) -> Option<Datatype> {
    named(&terms.show(Node::Literal.parts(terms, literal)?.1))
}

impl Datatype {
    /// Whether a number or a text is in the datatype.
    pub fn admits(&self, value: Value<'_>) -> bool {
        static TEXTS: LazyLock<[Regex; 7]> = LazyLock::new(|| {
            TEXT_PATTERNS.map(|text| Regex::new(&format!("^(?:{text})$")).expect("it is valid"))
        });
        match (self.family, value) {
            (Family::Text, Value::Text(text)) => TEXTS[self.rank].is_match(text),
            (Family::Number, Value::Float(_)) if self.rank == 0 => false,
            (Family::Number, _) => value.number().is_some_and(|x| self.low <= x && x <= self.high),
            _ => false,
        }
    }

    fn restrict(mut self, facet: &str, bound: f64) -> Option<Self> {
        let (above, below) = match self.rank {
            0 => (bound.floor() + 1.0, bound.ceil() - 1.0),
            _ => (bound.next_up(), bound.next_down()),
        };
        match facet.strip_prefix(XSD).filter(|_| self.family == Family::Number)? {
            "minInclusive" => self.low = self.low.max(bound),
            "minExclusive" => self.low = self.low.max(above),
            "maxInclusive" => self.high = self.high.min(bound),
            "maxExclusive" => self.high = self.high.min(below),
            _ => return None,
        }
        Some(Datatype { in_el: false, ..self })
    }
}

/// A data range that the rules can test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    Everything,
    Datatype(Datatype),
    Value(Term),
    Empty,
}

impl Range {
    /// Reduces a data range, or names the construct that prevents it.
    pub fn reduce(terms: &Terms, range: Term) -> Result<Range, &'static str> {
        let Some((kind, arguments)) = expression(terms, range) else {
            return match &*terms.show(range) {
                LITERAL => Ok(Range::Everything),
                name => named(name).map(Range::Datatype).ok_or("a datatype that is not built in"),
            };
        };
        match (kind, &arguments[..]) {
            (Kind::DataOneOf, &[value]) if Node::Opaque.parts(terms, value).is_none() => {
                Ok(Range::Value(value))
            }
            (Kind::DataIntersectionOf, parts) => {
                parts.iter().try_fold(Range::Everything, |all, &part| {
                    Ok(all.meet(Range::reduce(terms, part)?, terms))
                })
            }
            (Kind::DatatypeRestriction, [base, facets @ ..]) => {
                // Past 2⁵³ a float no longer tells neighbouring integers apart.
                let exact = |bound: &f64| bound.abs() < f64::exp2(53.0);
                let restricted = named(&terms.show(*base)).and_then(|base| {
                    facets.as_chunks::<2>().0.iter().try_fold(base, |datatype, facet| {
                        let bound = terms.value(facet[1]).number().filter(exact)?;
                        datatype.restrict(&terms.show(facet[0]), bound)
                    })
                });
                Ok(Range::bounded(restricted.ok_or("a facet that is not a bound on numbers")?))
            }
            _ => Err(kind.name()),
        }
    }

    fn bounded(datatype: Datatype) -> Range {
        if datatype.low > datatype.high { Range::Empty } else { Range::Datatype(datatype) }
    }

    fn meet(self, other: Range, terms: &Terms) -> Range {
        match (self, other) {
            (Range::Everything, range) | (range, Range::Everything) => range,
            (Range::Datatype(a), Range::Datatype(b)) if a.family == b.family => {
                Range::bounded(Datatype {
                    rank: a.rank.min(b.rank),
                    low: a.low.max(b.low),
                    high: a.high.min(b.high),
                    in_el: a.in_el && b.in_el,
                    ..a
                })
            }
            (Range::Value(value), Range::Datatype(datatype))
            | (Range::Datatype(datatype), Range::Value(value)) => {
                let inside =
                    |own: Datatype| own.family == datatype.family && own.rank <= datatype.rank;
                let fits = datatype.admits(terms.value(value))
                    || of_literal(terms, value).is_some_and(inside);
                if fits { Range::Value(value) } else { Range::Empty }
            }
            _ if self == other => self,
            _ => Range::Empty,
        }
    }
}
