//! The RDF term that a term map makes from a row.

use itertools::Itertools;
use oxrdf::{BlankNode, Literal, NamedNode, Term};

use super::read::{TermMap, TermType};
use crate::error::{Error, Result};
use crate::source::sql::Cell;

/// Percent-encodes all but the characters that RFC 3987 leaves unreserved.
fn iri_safe(text: &str) -> String {
    let encode = |character: char| match character {
        '-'
        | '.'
        | '_'
        | '~'
        | '\u{a0}'..='\u{d7ff}'
        | '\u{f900}'..='\u{fdcf}'
        | '\u{fdf0}'..='\u{ffef}'
        | '\u{10000}'..='\u{efffd}' => character.to_string(),
        _ => percent_encoding::utf8_percent_encode(
            &character.to_string(),
            percent_encoding::NON_ALPHANUMERIC,
        )
        .to_string(),
    };
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        text.to_owned()
    } else {
        text.chars().map(encode).collect()
    }
}

impl TermMap {
    /// `cells` are those of the map's columns, in order.
    pub(super) fn generate(&self, cells: &[&Cell], base: Option<&str>) -> Result<Term> {
        let (text, kind) = match self {
            TermMap::Constant(term) => return Ok(term.clone()),
            TermMap::Column(_, TermType::Natural) => {
                return Ok(Literal::new_typed_literal(&cells[0].text, cells[0].datatype).into());
            }
            TermMap::Column(_, kind) => (cells[0].text.clone(), kind),
            TermMap::Template(texts, _, kind) => {
                let value = |cell: &&Cell| {
                    if *kind == TermType::Iri { iri_safe(&cell.text) } else { cell.text.clone() }
                };
                (texts.iter().cloned().interleave(cells.iter().map(value)).collect(), kind)
            }
        };
        Ok(match kind {
            TermType::Iri => {
                let iri = NamedNode::new(&text)
                    .or_else(|_| NamedNode::new(format!("{}{text}", base.unwrap_or(""))));
                iri.map_err(|_| {
                    Error::input(format!("`{text}` is no absolute IRI, even after the `@base`"))
                })?
                .into()
            }
            TermType::Blank => {
                let label: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
                BlankNode::new_unchecked(format!("n{label}")).into()
            }
            TermType::Natural => Literal::new_simple_literal(text).into(),
            TermType::Typed(datatype) => Literal::new_typed_literal(text, datatype.clone()).into(),
            TermType::Tagged(language) => {
                Literal::new_language_tagged_literal_unchecked(text, language).into()
            }
        })
    }
}
