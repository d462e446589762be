//! The nodes of a knowledge base's triples, as terms.

use crate::datalog::{Term, Terms};
use crate::owl::plain_literal;

/// A node of a knowledge base. A blank node is no IRI, so rules can join through it but never
/// import it, and its label holds only within `scope`.
pub fn node_term(terms: &Terms, node: oxrdf::Term, scope: &str) -> Term {
    match node {
        oxrdf::Term::NamedNode(iri) => terms.iri(iri.as_str()),
        oxrdf::Term::Literal(literal) => plain_literal(terms, &literal),
        blank => terms.text(&format!("{blank} of {scope}")),
    }
}
