//! Literals as terms, so that two literals are one term exactly when they have one value.
//!
//! The engine has a single kind of number, so a double equals the decimal of the same value,
//! which in OWL it does not.

use std::sync::LazyLock;

use regex::Regex;

use super::datatype::{self, Family};
use super::iri::{PLAIN_LITERAL, STRING, XSD};
use super::syntax::Node;
use crate::datalog::{Term, Terms, Value};

/// The term for a typed literal: a number, a text, or else a compound.
pub fn literal(terms: &Terms, text: &str, datatype: &str) -> Term {
    value(terms, text, datatype)
        .unwrap_or_else(|| Node::Opaque.of(terms, terms.text(text), terms.iri(datatype)))
}

/// The term for a string with a language tag.
pub(super) fn tagged(terms: &Terms, text: &str, language: &str) -> Term {
    literal(terms, &format!("{text}@{language}"), PLAIN_LITERAL)
}

/// The term for an RDF literal, as an ontology holds it.
pub fn from_rdf(terms: &Terms, rdf: &oxrdf::Literal) -> Term {
    match rdf.language() {
        Some(language) => tagged(terms, rdf.value(), language),
        None => literal(terms, rdf.value(), rdf.datatype().as_str()),
    }
}

/// A literal as a table would hold it: a number if it is a well-formed one, and otherwise its text.
pub fn plain_literal(terms: &Terms, rdf: &oxrdf::Literal) -> Term {
    let numeric = datatype::named(rdf.datatype().as_str()).filter(|d| d.family == Family::Number);
    let number = numeric.and_then(|_| rdf.value().trim().parse::<f64>().ok());
    match (number.filter(|x| x.is_finite()), rdf.value().trim().parse()) {
        (Some(_), Ok(whole)) => terms.integer(whole),
        (Some(x), Err(_)) => terms.float(x),
        (None, _) => terms.text(rdf.value()),
    }
}

/// The text of a string, and its language tag, which may be empty.
pub(super) fn text_and_language(terms: &Terms, literal: Term) -> Option<(&str, &str)> {
    let tagged = Node::Literal.parts(terms, literal);
    match (terms.value(tagged.map_or(literal, |(text, _)| text)), tagged) {
        (Value::Text(text), None) => Some((text, "")),
        (Value::Text(text), Some((_, datatype))) if terms.show(datatype) == PLAIN_LITERAL => {
            text.rsplit_once('@')
        }
        _ => None,
    }
}

/// `None` if the datatype is unknown, the text is ill-formed, or no term holds the value exactly.
fn value(terms: &Terms, text: &str, iri: &str) -> Option<Term> {
    if iri == STRING {
        return Some(terms.text(text));
    }
    let datatype = datatype::named(iri)?;
    let canonical =
        |text: &str, iri: &str| Node::Literal.of(terms, terms.text(text), terms.iri(iri));
    let trimmed = text.trim();
    Some(match datatype.family {
        Family::Number => {
            let number = number(terms, trimmed, super::local_name(iri))?;
            datatype.admits(terms.value(number)).then_some(number)?
        }
        Family::Text if iri == PLAIN_LITERAL => match text.rsplit_once('@')? {
            (text, "") => terms.text(text),
            (text, language) => canonical(&format!("{text}@{}", language.to_lowercase()), iri),
        },
        Family::Text => datatype.admits(Value::Text(text)).then(|| terms.text(text))?,
        Family::Boolean => match trimmed {
            "true" | "1" => canonical("true", iri),
            "false" | "0" => canonical("false", iri),
            _ => return None,
        },
        Family::Instant => {
            let (instant, zoned) = instant(trimmed)?;
            let name = if zoned { "dateTimeStamp" } else { "dateTime" };
            (zoned || datatype.rank > 0).then(|| canonical(&instant, &format!("{XSD}{name}")))?
        }
        Family::Date => canonical(&trimmed.parse::<jiff::civil::Date>().ok()?.to_string(), iri),
        Family::Hex => canonical(&trimmed.to_uppercase(), iri),
        Family::Base64 => canonical(&text.split_whitespace().collect::<String>(), iri),
        Family::Uri => canonical(trimmed, iri),
        // Two texts can be one XML value, and telling needs canonical XML.
        Family::Xml => return None,
    })
}

fn number(terms: &Terms, text: &str, datatype: &str) -> Option<Term> {
    let float = match datatype {
        "double" | "float" => text.parse::<f64>().ok().filter(|x| !x.is_nan())?,
        "rational" => {
            let (above, below) = text.split_once('/')?;
            let (above, below) = (above.parse::<i32>().ok()?, below.parse::<u32>().ok()?);
            let quotient = f64::from(above) / f64::from(below);
            // Only a fraction with a short decimal form is the decimal that the float prints as.
            (i128::from(above) * 1_000_000).checked_rem(below.into()).filter(|&rest| rest == 0)?;
            quotient
        }
        _ => {
            let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
            let fraction = fraction.trim_end_matches('0');
            if let (Ok(whole), "") = (whole.parse(), fraction) {
                return Some(terms.integer(whole));
            }
            let float = text.parse::<f64>().ok()?;
            let whole = whole.trim_start_matches(['+', '-', '0']);
            let written = format!("{whole}.{fraction}");
            let held = float.abs().to_string();
            let held = if held == "0" { "." } else { held.trim_start_matches('0') };
            (written == held).then_some(float)?
        }
    };
    Some(terms.float(float))
}

/// The canonical text of a date and time, and whether it has a zone. In OWL the zone is part of
/// the value.
fn instant(text: &str) -> Option<(String, bool)> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let form = r"^(-?\d{4,}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)?$";
        Regex::new(form).expect("the pattern is valid")
    });
    let parts = FORM.captures(text)?;
    let part = |index| parts.get(index).map_or("", |part| part.as_str());
    let fraction = part(2).trim_end_matches('0').trim_end_matches('.');
    let zone = if part(3).ends_with("00:00") { "Z" } else { part(3) };
    Some((format!("{}{fraction}{zone}", part(1)), !zone.is_empty()))
}
