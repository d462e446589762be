//! Class expressions, data ranges and property expressions, from the nodes that spell them.

use super::Reader;
use super::kinds::Property;
use crate::datalog::Term;
use crate::owl::read::MAX_DEPTH;
use crate::owl::syntax::{Arguments, Kind, Sort, class_term};

/// The predicates of which a node that is an expression has exactly one.
pub const CONSTRUCTORS: [&str; 16] = [
    "intersectionOf",
    "unionOf",
    "complementOf",
    "oneOf",
    "datatypeComplementOf",
    "onDatatype",
    "someValuesFrom",
    "allValuesFrom",
    "hasValue",
    "hasSelf",
    "minCardinality",
    "maxCardinality",
    "cardinality",
    "minQualifiedCardinality",
    "maxQualifiedCardinality",
    "qualifiedCardinality",
];

impl Reader<'_> {
    /// Reads `nodes` as the arguments of `kind`. `None` if they do not fit it.
    pub(super) fn arguments(&mut self, kind: Kind, nodes: &[Term]) -> Option<Arguments> {
        let signature = kind.signature();
        signature.is_complete(nodes.len()).then_some(())?;
        let nodes = nodes.iter().enumerate();
        nodes.map(|(position, &node)| self.argument(signature.sort(position)?, node)).collect()
    }

    fn build(&mut self, kind: Kind, nodes: &[Term]) -> Option<Term> {
        self.depth += 1;
        self.budget = self.budget.saturating_sub(nodes.len());
        self.overgrown |= self.depth > MAX_DEPTH || self.budget == 0;
        let arguments = if self.overgrown { None } else { self.arguments(kind, nodes) };
        self.depth -= 1;
        Some(kind.of(&self.graph.terms, &arguments?))
    }

    fn argument(&mut self, sort: Sort, node: Term) -> Option<Term> {
        let graph = self.graph;
        let named = graph.is_iri(node).then_some(node);
        match sort {
            Sort::Literal => graph.is_literal(node).then_some(node),
            Sort::Count => node.as_index().map(|_| node),
            Sort::Individual => (!graph.is_literal(node)).then_some(node),
            Sort::Attribute => named.filter(|_| self.kinds.property(node) == Property::Data),
            Sort::Role | Sort::Chain if named.is_some() => {
                named.filter(|_| self.kinds.property(node) == Property::Object)
            }
            Sort::Role | Sort::Chain => match graph.only(node, "inverseOf") {
                Some(role) => self.build(Kind::ObjectInverseOf, &[role]),
                None if sort == Sort::Chain => {
                    self.build(Kind::ObjectPropertyChain, &graph.list(node)?)
                }
                None => None,
            },
            Sort::Roles | Sort::Attributes => {
                let mut properties = graph.list(node)?;
                let data = sort == Sort::Attributes;
                properties.retain(|&name| (self.kinds.property(name) == Property::Data) == data);
                self.build(if data { Kind::Attributes } else { Kind::Roles }, &properties)
            }
            Sort::Class if self.kinds.is_range(graph, node) => None,
            Sort::Class if named.is_some() => Some(class_term(&graph.terms, node)),
            Sort::Class | Sort::Range if named.is_none() => self.definition(sort, node),
            _ => named,
        }
    }

    /// The expression that the triples about `node` spell.
    pub(super) fn definition(&mut self, sort: Sort, node: Term) -> Option<Term> {
        use Kind::*;
        let graph = self.graph;
        let parts = graph.about(node).map(|(predicate, object)| (graph.keyword(predicate), object));
        let mut parts = parts.filter(|(keyword, _)| CONSTRUCTORS.contains(keyword));
        let (keyword, object) = parts.next().filter(|_| parts.next().is_none())?;
        let of_classes = |class, range| if sort == Sort::Class { class } else { range };
        let (kind, nodes) = match keyword {
            "intersectionOf" => {
                (of_classes(ObjectIntersectionOf, DataIntersectionOf), graph.list(object)?)
            }
            "unionOf" => (of_classes(ObjectUnionOf, DataUnionOf), graph.list(object)?),
            "oneOf" => (of_classes(ObjectOneOf, DataOneOf), graph.list(object)?),
            "complementOf" => (ObjectComplementOf, vec![object]),
            "datatypeComplementOf" => (DataComplementOf, vec![object]),
            "onDatatype" => {
                let facets = graph.list(graph.only(node, "withRestrictions")?)?;
                let facets = facets.into_iter().flat_map(|facet| graph.about(facet));
                let facets = facets.flat_map(<[Term; 2]>::from);
                (DatatypeRestriction, [object].into_iter().chain(facets).collect())
            }
            _ => self.restriction(node, keyword, object)?,
        };
        kind.fits(sort).then(|| self.build(kind, &nodes))?
    }

    fn restriction(&self, node: Term, keyword: &str, object: Term) -> Option<(Kind, Vec<Term>)> {
        use Kind::*;
        let graph = self.graph;
        let property = graph.only(node, "onProperty")?;
        let data = self.kinds.property(property) == Property::Data;
        let either = |on_objects, on_data| if data { on_data } else { on_objects };
        let counted = |kind| {
            let mut nodes = vec![object, property];
            if keyword.contains("ualified") {
                nodes.push(graph.only(node, if data { "onDataRange" } else { "onClass" })?);
            }
            Some((kind, nodes))
        };
        let plain = |kind| Some((kind, vec![property, object]));
        match keyword {
            "someValuesFrom" => plain(either(ObjectSomeValuesFrom, DataSomeValuesFrom)),
            "allValuesFrom" => plain(either(ObjectAllValuesFrom, DataAllValuesFrom)),
            "hasValue" => plain(either(ObjectHasValue, DataHasValue)),
            "hasSelf" => self.truths.contains(&object).then(|| (ObjectHasSelf, vec![property])),
            _ if keyword.starts_with("min") => {
                counted(either(ObjectMinCardinality, DataMinCardinality))
            }
            _ if keyword.starts_with("max") => {
                counted(either(ObjectMaxCardinality, DataMaxCardinality))
            }
            _ => counted(either(ObjectExactCardinality, DataExactCardinality)),
        }
    }
}
