//! An RDF graph, indexed by subject.

use oxrdf::{BlankNode, NamedOrBlankNode, Term as RdfTerm};
use rustc_hash::FxHashMap;

use crate::datalog::{Term, Terms, Value};
use crate::error::Result;
use crate::owl::iri;
use crate::owl::literal::from_rdf;
use crate::owl::read::{Document, Syntax, triples};
use crate::owl::syntax::Node;

pub type Triple = [Term; 3];

pub struct Graph {
    pub terms: Terms,
    /// In the order of the file.
    pub triples: Vec<Triple>,
    /// Sorted, without repeats.
    by_subject: Vec<Triple>,
}

impl Graph {
    /// Reads the triples, and notes the document's prefixes, names and imports.
    pub fn read(
        text: &str,
        syntax: Syntax,
        terms: &Terms,
        document: &mut Document,
    ) -> Result<Self> {
        let scope = document.scope(terms);
        // The parser gives unlabelled nodes random labels, so number them all as they come.
        let mut numbers = FxHashMap::<BlankNode, usize>::default();
        let mut blank = |node| {
            let next = numbers.len();
            Node::Blank.of(terms, Term::index(*numbers.entry(node).or_insert(next)), scope)
        };
        let mut triples = Vec::new();
        let prefixes = triples::parse_text(&document.path, text, syntax, |triple| {
            let subject = match triple.subject {
                NamedOrBlankNode::NamedNode(name) => terms.iri(name.as_str()),
                NamedOrBlankNode::BlankNode(node) => blank(node),
            };
            let object = match triple.object {
                RdfTerm::NamedNode(name) => terms.iri(name.as_str()),
                RdfTerm::BlankNode(node) => blank(node),
                RdfTerm::Literal(literal) => from_rdf(terms, &literal),
            };
            triples.push([subject, terms.iri(triple.predicate.as_str()), object]);
            Ok(())
        })?;
        document.prefixes.extend(prefixes);
        let mut by_subject = triples.clone();
        by_subject.sort_unstable();
        by_subject.dedup();
        let graph = Graph { terms: terms.clone(), triples, by_subject };
        for &[subject, predicate, object] in &graph.triples {
            match (graph.keyword(predicate), graph.keyword(object)) {
                ("type", "Ontology") => document.names.push(terms.show(subject).into_owned()),
                ("versionIRI", _) => document.names.push(terms.show(object).into_owned()),
                ("imports", _) => document.imports.push(terms.show(object).into_owned()),
                _ => {}
            }
        }
        Ok(graph)
    }

    /// The local name of an IRI of RDF, RDFS or OWL, and otherwise the empty text.
    pub fn keyword(&self, term: Term) -> &str {
        let Value::Iri(text) = self.terms.value(term) else { return "" };
        [iri::OWL, iri::RDF, iri::RDFS]
            .iter()
            .find_map(|space| text.strip_prefix(space))
            .unwrap_or("")
    }

    /// The predicates and objects of a subject.
    pub fn about(&self, subject: Term) -> impl Iterator<Item = (Term, Term)> {
        let start = self.by_subject.partition_point(|triple| triple[0] < subject);
        let triples = self.by_subject[start..].iter();
        triples.take_while(move |triple| triple[0] == subject).map(|triple| (triple[1], triple[2]))
    }

    /// The object of a keyword predicate, if there is exactly one.
    pub fn only(&self, subject: Term, keyword: &str) -> Option<Term> {
        let mut found =
            self.about(subject).filter(|(predicate, _)| self.keyword(*predicate) == keyword);
        found.next().filter(|_| found.next().is_none()).map(|(_, object)| object)
    }

    /// The items of a list, unless it is broken or circular.
    pub fn list(&self, mut node: Term) -> Option<Vec<Term>> {
        let mut items = Vec::new();
        while self.keyword(node) != "nil" {
            items.push(self.only(node, "first").filter(|_| items.len() < self.triples.len())?);
            node = self.only(node, "rest")?;
        }
        Some(items)
    }

    pub fn is_iri(&self, term: Term) -> bool {
        matches!(self.terms.value(term), Value::Iri(_))
    }

    pub fn is_blank(&self, term: Term) -> bool {
        Node::Blank.parts(&self.terms, term).is_some()
    }

    pub fn is_literal(&self, term: Term) -> bool {
        !self.is_iri(term) && !self.is_blank(term)
    }
}
