//! The IRIs that OWL reserves, and prefixed names.

use std::collections::BTreeMap;

pub const OWL: &str = "http://www.w3.org/2002/07/owl#";
pub const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
pub const RDFS: &str = "http://www.w3.org/2000/01/rdf-schema#";
pub const XSD: &str = "http://www.w3.org/2001/XMLSchema#";

pub const THING: &str = "http://www.w3.org/2002/07/owl#Thing";
pub const NOTHING: &str = "http://www.w3.org/2002/07/owl#Nothing";
pub const TOP_OBJECT_PROPERTY: &str = "http://www.w3.org/2002/07/owl#topObjectProperty";
pub const TOP_DATA_PROPERTY: &str = "http://www.w3.org/2002/07/owl#topDataProperty";
pub const LABEL: &str = "http://www.w3.org/2000/01/rdf-schema#label";
pub const LITERAL: &str = "http://www.w3.org/2000/01/rdf-schema#Literal";
pub const PLAIN_LITERAL: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#PlainLiteral";
pub const STRING: &str = "http://www.w3.org/2001/XMLSchema#string";

/// The prefixes that need no declaration.
pub const STANDARD_PREFIXES: [(&str, &str); 4] =
    [("owl", OWL), ("rdf", RDF), ("rdfs", RDFS), ("xsd", XSD)];

/// Namespaces by prefix. The default prefix has the empty name.
pub type Prefixes = BTreeMap<String, String>;

/// The namespace of a declared or standard prefix.
pub fn namespace<'a>(prefixes: &'a Prefixes, prefix: &str) -> Option<&'a str> {
    let standard = || STANDARD_PREFIXES.iter().find(|(name, _)| *name == prefix).map(|p| p.1);
    prefixes.get(prefix).map(String::as_str).or_else(standard)
}

/// What follows the last `#`, `/` or `:`, or the whole IRI if nothing does.
pub fn local_name(iri: &str) -> &str {
    let cut = iri.rfind(['#', '/']).or_else(|| iri.rfind(':'));
    cut.map(|at| &iri[at + 1..]).filter(|name| !name.is_empty()).unwrap_or(iri)
}

/// `prefix:local` if a prefix fits, and `<iri>` otherwise.
pub fn abbreviate(prefixes: &Prefixes, iri: &str) -> String {
    let is_plain = |local: &str| {
        local.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && local.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    let declared = prefixes.keys().map(String::as_str);
    declared
        .chain(STANDARD_PREFIXES.map(|(prefix, _)| prefix))
        .filter_map(|prefix| Some((prefix, iri.strip_prefix(namespace(prefixes, prefix)?)?)))
        .filter(|(_, local)| is_plain(local))
        .min_by_key(|(prefix, local)| prefix.len() + local.len())
        .map_or_else(|| format!("<{iri}>"), |(prefix, local)| format!("{prefix}:{local}"))
}

/// Whether the IRI belongs to the vocabulary of RDF, OWL or XML Schema.
pub fn is_reserved(iri: &str) -> bool {
    STANDARD_PREFIXES.iter().any(|(_, namespace)| iri.starts_with(namespace))
}
