//! From RDF triples to axioms, by the W3C's mapping. Declarations are welcome but not needed.

mod expressions;
mod graph;
mod kinds;

pub use graph::Graph;
pub use kinds::Kinds;

use super::{Document, MAX_DEPTH};
use crate::datalog::Term;
use crate::error::{Error, Result};
use crate::owl::iri::{self, XSD};
use crate::owl::syntax::{Axiom, Kind, Sort, class_term};
use crate::owl::{Writer, literal};
use expressions::CONSTRUCTORS;
use graph::Triple;
use kinds::{Property, SWRL};

/// The built-in annotation properties.
const ANNOTATIONS: [&str; 9] = [
    "label",
    "comment",
    "seeAlso",
    "isDefinedBy",
    "deprecated",
    "versionInfo",
    "priorVersion",
    "backwardCompatibleWith",
    "incompatibleWith",
];

/// Shared blank nodes let a few triples spell an expression of any size. All the expressions of a
/// file may have this many parts for each of its triples.
const PARTS_PER_TRIPLE: usize = 100;

pub fn read(graph: &Graph, kinds: &Kinds, document: &mut Document) -> Result<()> {
    let terms = &graph.terms;
    let truths = [literal(terms, "true", &format!("{XSD}boolean")), terms.text("true")];
    let budget = PARTS_PER_TRIPLE * graph.triples.len().max(10_000);
    let mut reader = Reader { graph, kinds, document, truths, depth: 0, budget, overgrown: false };
    for &triple in &graph.triples {
        if reader.triple(triple).is_none() {
            reader.leave_out("a triple that is part of no well-formed axiom", triple);
        }
        if reader.overgrown {
            return Err(Error::io(
                &reader.document.path,
                format!(
                    "the expression in `{}` contains itself, nests deeper than {MAX_DEPTH} or repeats \
                 its parts more than {PARTS_PER_TRIPLE} times over",
                    reader.show(triple)
                ),
            ));
        }
    }
    Ok(())
}

struct Reader<'a> {
    graph: &'a Graph,
    kinds: &'a Kinds,
    document: &'a mut Document,
    /// The ways to write `true`.
    truths: [Term; 2],
    depth: usize,
    budget: usize,
    overgrown: bool,
}

impl Reader<'_> {
    /// `None` if the triple is neither an axiom, a part of one nor an annotation.
    fn triple(&mut self, triple: Triple) -> Option<()> {
        use Kind::*;
        let [subject, predicate, object] = triple;
        let (graph, kinds) = (self.graph, self.kinds);
        let keyword = graph.keyword(predicate);
        if keyword == "type" {
            return self.typed(triple);
        }
        if keyword == "label" && graph.is_iri(subject) {
            self.document.labels.push((subject, object));
        }
        if kinds.carriers.contains(&subject) {
            return Some(());
        }
        let pair = [subject, object];
        let property = kinds.property(subject);
        let either =
            |on_objects, on_data| if property == Property::Data { on_data } else { on_objects };
        match keyword {
            "" if kinds.annotates(subject, predicate) => Some(()),
            "" if graph.is_blank(subject) && graph.terms.show(predicate).starts_with(XSD) => {
                Some(())
            }
            ""
            | "topObjectProperty"
            | "bottomObjectProperty"
            | "topDataProperty"
            | "bottomDataProperty" => {
                let is_list = graph.is_blank(object) && graph.only(object, "first").is_some();
                let kind = if graph.is_literal(object) {
                    DataPropertyAssertion
                } else {
                    ObjectPropertyAssertion
                };
                (!is_list).then(|| self.state(kind, &[predicate, subject, object]))?
            }
            "subClassOf" => self.state(SubClassOf, &pair),
            "equivalentClass" if kinds.is_range(graph, subject) => {
                self.state(DatatypeDefinition, &pair)
            }
            "equivalentClass" => self.state(EquivalentClasses, &pair),
            "disjointWith" => self.state(DisjointClasses, &pair),
            "disjointUnionOf" => {
                self.state(DisjointUnion, &[vec![subject], graph.list(object)?].concat())
            }
            "hasKey" => self.state(HasKey, &[subject, object, object]),
            "subPropertyOf" | "equivalentProperty" | "domain" | "range"
                if property == Property::Annotation =>
            {
                (kinds.property(object) == property || !keyword.contains("Property")).then_some(())
            }
            "subPropertyOf" => self.state(either(SubObjectPropertyOf, SubDataPropertyOf), &pair),
            "equivalentProperty" => {
                self.state(either(EquivalentObjectProperties, EquivalentDataProperties), &pair)
            }
            "propertyDisjointWith" => {
                self.state(either(DisjointObjectProperties, DisjointDataProperties), &pair)
            }
            "domain" => self.state(either(ObjectPropertyDomain, DataPropertyDomain), &pair),
            "range" => self.state(either(ObjectPropertyRange, DataPropertyRange), &pair),
            "propertyChainAxiom" => self.state(SubObjectPropertyOf, &[object, subject]),
            "inverseOf" if graph.is_iri(subject) => self.state(InverseObjectProperties, &pair),
            "sameAs" => self.state(SameIndividual, &pair),
            "differentFrom" => self.state(DifferentIndividuals, &pair),
            // OWL 1 let a named class carry its own definition.
            _ if CONSTRUCTORS.contains(&keyword) && graph.is_iri(subject) => {
                let classes =
                    [class_term(&graph.terms, subject), self.definition(Sort::Class, subject)?];
                self.document.state(Axiom::new(EquivalentClasses, &classes), 0);
                Some(())
            }
            "sourceIndividual" => {
                let (kind, target) = match graph.only(subject, "targetValue") {
                    Some(value) => (NegativeDataPropertyAssertion, value),
                    None => {
                        (NegativeObjectPropertyAssertion, graph.only(subject, "targetIndividual")?)
                    }
                };
                self.state(kind, &[graph.only(subject, "assertionProperty")?, object, target])
            }
            "members" | "distinctMembers" => {
                let members = graph.list(object)?;
                let data = members.iter().any(|&member| kinds.property(member) == Property::Data);
                match graph.keyword(graph.only(subject, "type")?) {
                    "AllDifferent" => self.state(DifferentIndividuals, &members),
                    "AllDisjointClasses" => self.state(DisjointClasses, &members),
                    "AllDisjointProperties" if data => self.state(DisjointDataProperties, &members),
                    "AllDisjointProperties" => self.state(DisjointObjectProperties, &members),
                    _ => None,
                }
            }
            // These are read with the axiom that they are part of.
            "first" | "rest" | "inverseOf" | "onProperty" | "onClass" | "onDataRange"
            | "withRestrictions" | "assertionProperty" | "targetValue" | "targetIndividual"
            | "imports" | "versionIRI" => Some(()),
            _ => (CONSTRUCTORS.contains(&keyword) || ANNOTATIONS.contains(&keyword)).then_some(()),
        }
    }

    fn typed(&mut self, triple: Triple) -> Option<()> {
        use Kind::*;
        let [subject, _, class] = triple;
        let graph = self.graph;
        let kind = match graph.keyword(class) {
            _ if self.kinds.carriers.contains(&subject) => {
                if graph.terms.show(class).strip_prefix(SWRL) == Some("Imp") {
                    self.leave_out("a SWRL rule", triple);
                }
                return Some(());
            }
            "" | "Thing" | "Nothing" => return self.state(ClassAssertion, &[class, subject]),
            "Class" | "DeprecatedClass" | "ObjectProperty" | "Datatype"
                if graph.is_blank(subject) =>
            {
                return Some(());
            }
            "Class" | "DeprecatedClass" => Class,
            "ObjectProperty" => ObjectProperty,
            "DatatypeProperty" => DataProperty,
            "AnnotationProperty" => AnnotationProperty,
            "NamedIndividual" => NamedIndividual,
            "Datatype" => Datatype,
            "FunctionalProperty" if self.kinds.property(subject) == Property::Data => {
                FunctionalDataProperty
            }
            "FunctionalProperty" => FunctionalObjectProperty,
            "InverseFunctionalProperty" => InverseFunctionalObjectProperty,
            "ReflexiveProperty" => ReflexiveObjectProperty,
            "IrreflexiveProperty" => IrreflexiveObjectProperty,
            "SymmetricProperty" => SymmetricObjectProperty,
            "AsymmetricProperty" => AsymmetricObjectProperty,
            "TransitiveProperty" => TransitiveObjectProperty,
            "Ontology"
            | "Restriction"
            | "DataRange"
            | "List"
            | "Property"
            | "Resource"
            | "OntologyProperty"
            | "DeprecatedProperty"
            | "AllDifferent"
            | "AllDisjointClasses"
            | "AllDisjointProperties"
            | "NegativePropertyAssertion" => return Some(()),
            _ => return None,
        };
        self.state(kind, &[subject])
    }

    fn state(&mut self, kind: Kind, nodes: &[Term]) -> Option<()> {
        let arguments = self.arguments(kind, nodes)?;
        self.document.state(Axiom { kind, arguments }, 0);
        Some(())
    }

    fn leave_out(&mut self, cause: &'static str, triple: Triple) {
        self.document.unread.push((cause, self.show(triple), 0));
    }

    fn show(&self, triple: Triple) -> String {
        let terms = &self.graph.terms;
        let name = |name| iri::abbreviate(&self.document.prefixes, &terms.show(name));
        triple.map(|term| Writer { terms, name: &name }.term(term)).join(" ")
    }
}
