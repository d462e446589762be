//! The RDF term that a term map makes from a row, and how it is held.

use itertools::Itertools;
use oxrdf::{BlankNode, Literal, NamedNode, Term};

use super::read::{TermMap, TermType};
use crate::datalog::{self, Terms};
use crate::error::{Error, Result};
use crate::owl;
use crate::source::sql::Cell;

/// The kind of compound that stands for a blank node.
const BLANK: u8 = u8::MAX - 1;

/// How an RDF term is held.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// As the reasoner holds individuals, properties and values.
    Plain,
    Class,
    /// As its text in N-Quads.
    Written,
}

impl Form {
    pub fn term(self, rdf: &Term, terms: &Terms) -> datalog::Term {
        match (self, rdf) {
            (Form::Written, _) => terms.text(&rdf.to_string()),
            (Form::Plain, Term::NamedNode(iri)) => terms.iri(iri.as_str()),
            (Form::Class, Term::NamedNode(iri)) => owl::class_term(terms, terms.iri(iri.as_str())),
            (Form::Class, _) => datalog::Term::MISSING,
            (Form::Plain, Term::BlankNode(node)) => {
                terms.compound(BLANK, terms.text(node.as_str()), datalog::Term::MISSING)
            }
            (Form::Plain, Term::Literal(literal)) => owl::rdf_literal(terms, literal),
        }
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
                    let mut text = String::new();
                    match kind {
                        TermType::Iri => datalog::push_iri_safe(&mut text, &cell.text),
                        _ => text.push_str(&cell.text),
                    }
                    text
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
