//! Axioms and expressions in functional syntax.

use itertools::Itertools;

use super::iri::{self, Prefixes};
use super::literal::text_and_language;
use super::syntax::{Axiom, Kind, Node, Sort, expression};
use crate::datalog::{Term, Terms, Value};

/// Writes functional syntax, with each IRI as `name` spells it.
pub struct Writer<'a> {
    pub terms: &'a Terms,
    pub name: &'a dyn Fn(Term) -> String,
}

impl Writer<'_> {
    pub fn axiom(&self, axiom: &Axiom) -> String {
        let text = self.constructor(axiom.kind, &axiom.arguments);
        if axiom.is_declaration() { format!("Declaration({text})") } else { text }
    }

    /// An expression, a name or a literal.
    pub fn term(&self, term: Term) -> String {
        let terms = self.terms;
        if let Some((text, language)) = text_and_language(terms, term) {
            return quoted(text) + if language.is_empty() { "" } else { "@" } + language;
        }
        if let Some((text, datatype)) =
            Node::Literal.parts(terms, term).or_else(|| Node::Opaque.parts(terms, term))
        {
            return format!("{}^^{}", quoted(&terms.show(text)), (self.name)(datatype));
        }
        if let Some((label, _)) = Node::Blank.parts(terms, term) {
            return format!("_:{}", terms.show(label));
        }
        match (terms.value(term), expression(terms, term)) {
            (_, Some((Kind::Class, iri))) => self.term(iri[0]),
            (_, Some((kind, arguments))) => self.constructor(kind, &arguments),
            (Value::Iri(_), _) => (self.name)(term),
            (Value::Integer(n), _) => format!("\"{n}\"^^xsd:integer"),
            (Value::Float(x), _) if x.abs() < 1e15 => format!("\"{x}\"^^xsd:decimal"),
            (Value::Float(x), _) => format!("\"{x:E}\"^^xsd:double").replace("inf", "INF"),
            // The class or the value, about which nothing is known, with which a property is tested.
            _ => "<urn:surnia:any>".to_owned(),
        }
    }

    fn constructor(&self, kind: Kind, arguments: &[Term]) -> String {
        let name = if matches!(kind, Kind::Roles | Kind::Attributes) { "" } else { kind.name() };
        let mut arguments = kind.sorted(arguments).map(|(sort, argument)| match sort {
            Sort::Count => self.terms.show(argument).into_owned(),
            _ => self.term(argument),
        });
        format!("{name}({})", arguments.join(" "))
    }
}

impl Axiom {
    /// The axiom in functional syntax, with IRIs abbreviated where a prefix fits.
    pub fn show(&self, terms: &Terms, prefixes: &Prefixes) -> String {
        Writer { terms, name: &|name| iri::abbreviate(prefixes, &terms.show(name)) }.axiom(self)
    }
}

pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
