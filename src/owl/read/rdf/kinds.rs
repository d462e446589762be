//! What each name in RDF is. Triples do not tell a data property from an object property or an
//! annotation, so that comes from declarations, or else from how the name is used.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Graph;
use crate::datalog::{Term, Terms};
use crate::owl::iri::{self, XSD};
use crate::owl::read::Document;
use crate::owl::syntax::{Kind, Sort};
use crate::owl::{Entity, Vocabulary, datatype};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Object,
    Data,
    Annotation,
}

#[derive(Default)]
pub struct Kinds {
    properties: FxHashMap<Term, Property>,
    /// Undeclared properties that an axiom is about, and which are therefore no annotations.
    constrained: FxHashSet<Term>,
    datatypes: FxHashSet<Term>,
    /// Classes, properties and ontologies, of which an unknown property states an annotation.
    schema: FxHashSet<Term>,
    /// Nodes that exist only to carry annotations or parts of a SWRL rule.
    pub carriers: FxHashSet<Term>,
}

pub const SWRL: &str = "http://www.w3.org/2003/11/swrl#";

impl Kinds {
    pub fn new<'a>(
        terms: &Terms,
        documents: &[Document],
        graphs: impl Iterator<Item = &'a Graph> + Clone,
        known: Option<&Vocabulary>,
    ) -> Self {
        let mut kinds = Kinds::default();
        for (entity, kind) in
            [(Entity::ObjectProperty, Property::Object), (Entity::DataProperty, Property::Data)]
        {
            let names = known.map_or(&[][..], |known| known.entities(entity));
            kinds.properties.extend(names.iter().map(|&name| (name, kind)));
        }
        for axiom in documents.iter().flat_map(|document| &document.axioms).map(|s| &s.axiom) {
            axiom.walk(terms, &mut |sort, name| match (sort, axiom.kind) {
                (Sort::Role | Sort::Chain, _) => kinds.declare(name, Property::Object),
                (Sort::Attribute, _) => kinds.declare(name, Property::Data),
                (_, Kind::AnnotationProperty) => kinds.declare(name, Property::Annotation),
                (_, Kind::Datatype) => drop(kinds.datatypes.insert(name)),
                _ => {}
            });
        }
        graphs.clone().for_each(|graph| kinds.read_declarations(graph));
        kinds.infer(graphs);
        kinds
    }

    /// A name that is declared an annotation property and something else is the something else.
    fn declare(&mut self, name: Term, kind: Property) {
        let known = self.properties.entry(name).or_insert(kind);
        if *known == Property::Annotation {
            *known = kind;
        }
    }

    fn read_declarations(&mut self, graph: &Graph) {
        for &[subject, predicate, object] in &graph.triples {
            match (graph.keyword(predicate), graph.keyword(object)) {
                ("type", "ObjectProperty") => self.declare(subject, Property::Object),
                ("type", "DatatypeProperty") => self.declare(subject, Property::Data),
                ("type", "AnnotationProperty" | "OntologyProperty") => {
                    self.declare(subject, Property::Annotation);
                }
                ("type", "Datatype" | "DataRange") => drop(self.datatypes.insert(subject)),
                ("type", "Axiom" | "Annotation") => drop(self.carriers.insert(subject)),
                ("type", "")
                    if graph.is_iri(object) && graph.terms.show(object).starts_with(SWRL) =>
                {
                    self.carriers.insert(subject);
                }
                _ => {}
            }
            match (graph.keyword(predicate), graph.keyword(object)) {
                ("type", "" | "NamedIndividual" | "Thing" | "Nothing" | "Resource") => {}
                ("type" | "subClassOf" | "equivalentClass", _) => drop(self.schema.insert(subject)),
                _ => {}
            }
        }
    }

    /// A property is a data property if it has literals or a datatype, or is under or over one.
    fn infer<'a>(&mut self, graphs: impl Iterator<Item = &'a Graph>) {
        let mut neighbours = FxHashMap::<Term, Vec<Term>>::default();
        let mut data = FxHashSet::default();
        for graph in graphs {
            for &[subject, predicate, object] in &graph.triples {
                match graph.keyword(predicate) {
                    "subPropertyOf" | "equivalentProperty" => {
                        self.constrained.extend([subject, object]);
                        neighbours.entry(subject).or_default().push(object);
                        neighbours.entry(object).or_default().push(subject);
                    }
                    "range" | "domain" => {
                        self.constrained.insert(subject);
                        data.extend(self.is_range(graph, object).then_some(subject));
                    }
                    "onProperty" => {
                        self.constrained.insert(object);
                        let mut fillers = graph.about(subject);
                        let has_data = fillers.any(|(key, filler)| match graph.keyword(key) {
                            "hasValue" => graph.is_literal(filler),
                            "someValuesFrom" | "allValuesFrom" | "onDataRange" => {
                                self.is_range(graph, filler)
                            }
                            _ => false,
                        });
                        data.extend(has_data.then_some(object));
                    }
                    "" if graph.is_literal(object) && !self.schema.contains(&subject) => {
                        data.insert(predicate);
                    }
                    _ => {}
                }
            }
            for (name, kind) in
                [("topDataProperty", Property::Data), ("bottomDataProperty", Property::Data)]
                    .into_iter()
                    .chain(super::ANNOTATIONS.map(|name| (name, Property::Annotation)))
            {
                let spaces =
                    [iri::OWL, iri::RDFS].map(|space| graph.terms.iri(&format!("{space}{name}")));
                self.properties.extend(spaces.map(|name| (name, kind)));
            }
        }
        // Declarations spread first, so that they win over guesses.
        let declared =
            self.properties.iter().map(|(&name, &kind)| (name, kind)).collect::<Vec<_>>();
        for kind in [Property::Object, Property::Data, Property::Annotation] {
            let names = declared.iter().filter(|(_, declared)| *declared == kind);
            self.spread(names.map(|(name, _)| *name).collect(), kind, &neighbours);
        }
        data.retain(|name| !self.properties.contains_key(name));
        self.properties.extend(data.iter().map(|&name| (name, Property::Data)));
        self.spread(data.into_iter().collect(), Property::Data, &neighbours);
    }

    fn spread(
        &mut self,
        mut from: Vec<Term>,
        kind: Property,
        neighbours: &FxHashMap<Term, Vec<Term>>,
    ) {
        while let Some(name) = from.pop() {
            for &next in neighbours.get(&name).into_iter().flatten() {
                self.properties.entry(next).or_insert_with(|| {
                    from.push(next);
                    kind
                });
            }
        }
    }

    pub fn property(&self, name: Term) -> Property {
        self.properties.get(&name).copied().unwrap_or(Property::Object)
    }

    /// Whether a triple with this subject and predicate is an annotation.
    pub fn annotates(&self, subject: Term, predicate: Term) -> bool {
        match self.properties.get(&predicate) {
            Some(kind) => *kind == Property::Annotation,
            None => self.schema.contains(&subject) && !self.constrained.contains(&predicate),
        }
    }

    pub fn is_range(&self, graph: &Graph, node: Term) -> bool {
        let built_in = |name: &str| {
            name.starts_with(XSD) || name == iri::LITERAL || datatype::named(name).is_some()
        };
        self.datatypes.contains(&node)
            || graph.keyword(node) == "langString"
            || graph.is_iri(node) && built_in(&graph.terms.show(node))
            || graph.is_blank(node) && graph.only(node, "onDatatype").is_some()
    }
}
