//! The operators and built-in functions.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::ast::Function;
use super::{Term, Terms, Value};

/// A value, or why it cannot be computed. The executor adds the rule's place.
pub type Outcome<T> = Result<T, Box<str>>;

/// A value as it would be written in a rule.
pub fn describe(terms: &Terms, term: Term) -> String {
    match terms.value(term) {
        Value::Text(text) => format!("{text:?}"),
        Value::Iri(iri) => format!("<{iri}>"),
        _ => terms.show(term).into_owned(),
    }
}

/// Appends `text` with all but RFC 3987's unreserved characters percent-encoded, as R2RML does.
pub fn push_iri_safe(iri: &mut String, text: &str) {
    for character in text.chars() {
        let is_unreserved = character.is_ascii_alphanumeric() || "-._~".contains(character);
        // RFC 3987's `ucschar`, which leaves out private use and the end of each plane.
        let is_international = match u32::from(character) {
            0xa0..=0xd7ff | 0xf900..=0xfdcf | 0xfdf0..=0xffef => true,
            code @ (0x1_0000..=0xd_ffff | 0xe_1000..=0xe_ffff) => code & 0xffff <= 0xfffd,
            _ => false,
        };
        if is_unreserved || is_international {
            iri.push(character);
        } else {
            let mut bytes = [0; 4];
            iri.extend(
                character
                    .encode_utf8(&mut bytes)
                    .bytes()
                    .map(percent_encoding::percent_encode_byte),
            );
        }
    }
}

#[derive(Clone, Copy)]
enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    fn of(terms: &Terms, term: Term) -> Outcome<Number> {
        match terms.value(term) {
            Value::Integer(n) => Ok(Number::Integer(n)),
            Value::Float(x) => Ok(Number::Float(x)),
            _ => Err(format!("{} is not a number", describe(terms, term)).into()),
        }
    }

    fn float(self) -> f64 {
        match self {
            Number::Integer(n) => n as f64,
            Number::Float(x) => x,
        }
    }

    fn term(self, terms: &Terms) -> Outcome<Term> {
        match self {
            Number::Integer(n) => Ok(terms.integer(n)),
            Number::Float(x) if x.is_finite() => Ok(terms.float(x)),
            Number::Float(_) => Err("the result is not a finite number".into()),
        }
    }

    /// Exact between integers where it can be, and in floats otherwise.
    fn combine(self, function: Function, other: Number) -> Outcome<Number> {
        let (x, y) = (self.float(), other.float());
        if y == 0.0
            && matches!(function, Function::Divide | Function::Quotient | Function::Remainder)
        {
            return Err("division by zero".into());
        }
        type Exact = fn(i64, i64) -> Option<i64>;
        let (exact, rounded): (Exact, f64) = match function {
            Function::Add => (i64::checked_add, x + y),
            Function::Subtract => (i64::checked_sub, x - y),
            Function::Multiply => (i64::checked_mul, x * y),
            Function::Divide => (|a, b| a.checked_div(b).filter(|q| q * b == a), x / y),
            Function::Quotient => (i64::checked_div, (x / y).trunc()),
            Function::Remainder => (i64::checked_rem, x % y),
            _ => (|a, b| a.checked_pow(b.try_into().ok()?), x.powf(y)),
        };
        Ok(match (self, other) {
            (Number::Integer(a), Number::Integer(b)) => {
                exact(a, b).map_or(Number::Float(rounded), Number::Integer)
            }
            _ => Number::Float(rounded),
        })
    }
}

/// Applies `function` to operands that are all present.
pub fn apply(terms: &Terms, function: Function, operands: &[Term]) -> Outcome<Term> {
    use Function::*;
    let first = operands[0];
    let number = |term| Number::of(terms, term);
    let text = || terms.show(first);
    let by_value = |a: &Term, b: &Term| terms.compare(*a, *b);
    let negated = || Number::Integer(0).combine(Subtract, number(first)?)?.term(terms);
    Ok(match function {
        Add | Subtract | Multiply | Divide | Quotient | Remainder | Power => {
            let step = |so_far: Number, term: &Term| so_far.combine(function, number(*term)?);
            operands[1..].iter().try_fold(number(first)?, step)?.term(terms)?
        }
        Negate => negated()?,
        Abs if number(first)?.float() < 0.0 => negated()?,
        Abs => first,
        Floor => round(terms, first, f64::floor)?,
        Min => operands.iter().copied().min_by(by_value).unwrap_or(first),
        Max => operands.iter().copied().max_by(by_value).unwrap_or(first),
        Concat => terms.text(&operands.iter().map(|term| terms.show(*term)).collect::<String>()),
        Length => Term::index(text().chars().count()),
        Substring => {
            let [start, length] = [operands[1], operands[2]].map(Term::as_index);
            let (start, length) = start.zip(length).ok_or("`substr` needs whole numbers from 0")?;
            terms.text(&text().chars().skip(start).take(length).collect::<String>())
        }
        Lower => terms.text(&text().to_lowercase()),
        Upper => terms.text(&text().to_uppercase()),
        ToNumber => round(terms, parse_number(terms, first)?, f64::trunc)?,
        ToFloat => parse_number(terms, first)?,
        ToText => terms.text(&text()),
        ToIri => terms.iri(&text()),
        IriSafe => {
            let mut safe = String::new();
            push_iri_safe(&mut safe, &text());
            terms.text(&safe)
        }
        Time => {
            terms.integer(seconds(&text()).filter(|_| number(first).is_err()).ok_or_else(|| {
                format!(
                    "{} is not clearly a date or time; write it as in ISO 8601, 2013-10-01T06:00, or set `dates` \
                     under [csv] in the project file, such as \"%d/%m/%Y\"",
                    describe(terms, first)
                )
            })?)
        }
        Pair => terms.compound(super::PAIR, first, operands[1]),
        // Day 0 was a Thursday.
        Weekday => terms.integer(
            ((number(first)?.float() / 86_400.0).floor() + 3.0).rem_euclid(7.0) as i64 + 1,
        ),
    })
}

/// An ISO 8601 date or time, or one in another form that can mean only one day, as seconds since
/// 1970. It is UTC unless it has an offset.
pub fn seconds(text: &str) -> Option<i64> {
    const DAYS: [&str; 9] = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%d.%m.%Y",
        "%d %b %Y",
        "%d %B %Y",
        "%d-%b-%Y",
        "%b %d, %Y",
        "%B %d, %Y",
    ];
    const TIMES: [&str; 5] = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];
    let spelled = || {
        let read = |(day, time)| DateTime::strptime([day, time].concat(), text).ok();
        // `%Y` would take the 24 of 1.2.24 for the year 24.
        itertools::iproduct!(DAYS, TIMES).filter_map(read).find(|time| time.year() >= 1000)
    };
    let civil = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok().or_else(spelled)?).ok();
    text.parse::<Timestamp>().ok().or_else(civil).map(|time| time.as_second())
}

fn round(terms: &Terms, term: Term, rounding: fn(f64) -> f64) -> Outcome<Term> {
    Ok(match Number::of(terms, term)? {
        Number::Integer(_) => term,
        Number::Float(x) => terms.float(rounding(x)),
    })
}

fn parse_number(terms: &Terms, term: Term) -> Outcome<Term> {
    let Value::Text(text) = terms.value(term) else { return Number::of(terms, term).map(|_| term) };
    let text = text.trim();
    let parsed = text.parse().map(Number::Integer).or_else(|_| text.parse().map(Number::Float));
    parsed.or_else(|_| Number::of(terms, term))?.term(terms)
}
