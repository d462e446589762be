//! The axioms that are one triple, both ways.

use oxrdf::vocab::{rdf, rdfs};

use super::iri::{OWL, is_reserved};
use super::literal::text_and_language;
use super::syntax::{Axiom, Kind, class_iri, class_term};
use crate::datalog::{Term, Terms, Value};

impl Axiom {
    /// What a triple says by itself, if that is an assertion or a link in the class hierarchy.
    pub fn of_triple([subject, predicate, object]: [Term; 3], terms: &Terms) -> Option<Axiom> {
        let iri = |term| if let Value::Iri(iri) = terms.value(term) { Some(iri) } else { None };
        let class = |term| class_term(terms, term);
        iri(subject)?;
        Some(match (iri(predicate)?, iri(object)) {
            (name, Some(of)) if name == rdf::TYPE.as_str() && !is_reserved(of) => {
                Axiom::new(Kind::ClassAssertion, &[class(object), subject])
            }
            (name, Some(_)) if name == rdfs::SUB_CLASS_OF.as_str() => {
                Axiom::new(Kind::SubClassOf, &[class(subject), class(object)])
            }
            (name, Some(_)) if name.strip_prefix(OWL) == Some("sameAs") => {
                Axiom::new(Kind::SameIndividual, &[subject, object])
            }
            (name, Some(_)) if !is_reserved(name) => {
                Axiom::new(Kind::ObjectPropertyAssertion, &[predicate, subject, object])
            }
            // A knowledge base's literals have lost their datatypes, which OWL tells apart.
            _ => return None,
        })
    }

    /// The triple for an assertion, with its literal as a knowledge base would hold it.
    pub fn as_triple(&self, terms: &Terms) -> Option<[Term; 3]> {
        Some(match (self.kind, &self.arguments[..]) {
            (Kind::ClassAssertion, &[class, x]) => {
                [x, terms.iri(rdf::TYPE.as_str()), class_iri(terms, class)?]
            }
            (Kind::ObjectPropertyAssertion, &[property, x, y]) => [x, property, y],
            (Kind::DataPropertyAssertion, &[property, x, value]) => {
                let text = text_and_language(terms, value);
                [x, property, text.map_or(value, |(text, _)| terms.text(text))]
            }
            _ => return None,
        })
    }
}
