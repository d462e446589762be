//! OBO 1.4, rewritten line for line as functional syntax by the format's mapping to OWL.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Document;
use crate::error::{Error, Place, Result};
use crate::owl::write::quoted;

const OBO: &str = "http://purl.obolibrary.org/obo/";

/// One `tag: value {qualifiers} ! comment` line.
struct Clause<'a> {
    line: usize,
    tag: &'a str,
    value: &'a str,
    qualifiers: &'a str,
    /// All that follows the tag.
    whole: &'a str,
}

impl Clause<'_> {
    fn qualifier(&self, name: &str) -> Option<&str> {
        let pairs = split_unquoted(self.qualifiers, ',').filter_map(|pair| pair.split_once('='));
        pairs
            .filter(|(key, _)| key.trim() == name)
            .map(|(_, value)| value.trim().trim_matches('"'))
            .next()
    }
}

/// The header has the empty kind.
struct Frame<'a> {
    kind: &'a str,
    line: usize,
    clauses: Vec<Clause<'a>>,
}

impl<'a> Frame<'a> {
    fn values(&self, tag: &str) -> impl Iterator<Item = &'a str> {
        self.clauses.iter().filter(move |clause| clause.tag == tag).map(|clause| clause.value)
    }

    fn is(&self, tag: &str) -> bool {
        self.values(tag).any(|value| value == "true")
    }
}

/// Splits at each `separator` that is neither escaped nor within quotes.
fn split_unquoted(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut within, mut escaped) = (false, false);
    text.split(move |next| {
        let plain = !std::mem::take(&mut escaped);
        escaped = plain && next == '\\';
        within ^= plain && next == '"';
        plain && !within && next == separator
    })
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    let next = || match characters.next()? {
        '\\' => characters.next().map(|escaped| match escaped {
            'n' => '\n',
            't' => '\t',
            'W' => ' ',
            other => other,
        }),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}

fn frames<'a>(text: &'a str, document: &Document) -> Result<Vec<Frame<'a>>> {
    let mut frames = Vec::new();
    let mut frame = Frame { kind: "", line: 1, clauses: Vec::new() };
    for (line, text) in (1..).zip(text.lines().map(str::trim)) {
        if let Some((kind, _)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            frames.push(std::mem::replace(&mut frame, Frame { kind, line, clauses: Vec::new() }));
        } else if !text.is_empty() && !text.starts_with('!') {
            let Some((tag, whole)) = text.split_once(':') else {
                return Err(
                    Error::input("expected `tag: value`").at(Place::line(&document.path, line))
                );
            };
            let content = split_unquoted(whole, '!').next().unwrap_or("").trim_end();
            let value = match content.ends_with('}') {
                true => split_unquoted(content, '{').next().unwrap_or(""),
                false => content,
            };
            let qualifiers = content[value.len()..].trim_matches(['{', '}']);
            frame.clauses.push(Clause { line, tag, value: value.trim(), qualifiers, whole });
        }
    }
    frames.push(frame);
    Ok(frames)
}

/// The ontology in functional syntax, and the text of its `owl-axioms`, which is that already.
pub fn to_functional(text: &str, document: &mut Document) -> Result<(String, Vec<String>)> {
    let frames = frames(text, document)?;
    let names = Names::new(&frames);
    document.prefixes.insert("obo".to_owned(), OBO.to_owned());
    document
        .names
        .extend(["owl", "obo"].map(|extension| format!("{OBO}{}.{extension}", names.ontology)));
    let (mut out, mut line, mut embedded) = (String::new(), 1, Vec::new());
    for clause in &frames[0].clauses {
        match clause.tag {
            "import" => document.imports.push(unescape(clause.value)),
            "owl-axioms" => embedded.push(unescape(clause.whole)),
            tag if tag.starts_with("treat-xrefs-as") => {
                document.unread.push((
                    "an OBO macro",
                    format!("{tag}:{}", clause.whole),
                    clause.line as u32,
                ));
            }
            _ => {}
        }
    }
    for frame in &frames[1..] {
        let fault =
            |line, message: &str| Error::input(message).at(Place::line(&document.path, line));
        let id =
            frame.values("id").next().ok_or_else(|| fault(frame.line, "this frame has no `id`"))?;
        let subject = names.iri(id);
        for clause in &frame.clauses {
            let axiom = match frame.kind {
                _ if clause.tag == "name" => {
                    let label = quoted(&unescape(clause.value).replace('\n', " "));
                    Some(format!("AnnotationAssertion(rdfs:label {subject} {label})"))
                }
                "Term" => names.term(frame, &subject, clause),
                "Typedef" if names.annotations.contains(&subject) => Some(String::new()),
                "Typedef" => {
                    if matches!(
                        clause.tag,
                        "equivalent_to_chain" | "intersection_of" | "union_of" | "disjoint_over"
                    ) {
                        let text = format!("{}:{}", clause.tag, clause.whole);
                        document.unread.push((
                            "an OBO relation axiom beyond OWL 2",
                            text,
                            clause.line as u32,
                        ));
                    }
                    names.typedef(&subject, clause)
                }
                "Instance" => names.instance(&subject, clause),
                _ => return Err(fault(frame.line, "expected [Term], [Typedef] or [Instance]")),
            };
            out.extend(std::iter::repeat_n('\n', clause.line - line));
            line = clause.line;
            out += &axiom
                .ok_or_else(|| fault(line, "this clause has the wrong number of identifiers"))?;
        }
    }
    Ok((out, embedded))
}

/// What it takes to turn identifiers into IRIs. Each method that makes an axiom gives the empty
/// text for an annotation, and `None` for a malformed clause.
struct Names<'a> {
    ontology: &'a str,
    spaces: FxHashMap<&'a str, &'a str>,
    /// A relation with no prefix is short for its cross-reference.
    shorthands: FxHashMap<&'a str, &'a str>,
    annotations: FxHashSet<String>,
    class_level: FxHashSet<String>,
}

impl<'a> Names<'a> {
    fn new(frames: &[Frame<'a>]) -> Self {
        let typedefs = frames.iter().filter(|frame| frame.kind == "Typedef");
        let typedefs =
            typedefs.filter_map(|frame| Some((frame.values("id").next()?, frame))).collect_vec();
        let shorthand = |&(id, frame): &(&'a str, &Frame<'a>)| {
            let references = frame.values("xref").filter_map(|xref| xref.split_whitespace().next());
            let best =
                references.min_by_key(|xref| !xref.starts_with("BFO:") && !xref.starts_with("RO:"));
            Some((id, best.filter(|_| !id.contains(':'))?))
        };
        let mut names = Names {
            ontology: frames[0].values("ontology").next().unwrap_or("TEMP"),
            spaces: frames[0]
                .values("idspace")
                .filter_map(|space| space.split_whitespace().next_tuple())
                .collect(),
            shorthands: typedefs.iter().filter_map(shorthand).collect(),
            annotations: FxHashSet::default(),
            class_level: FxHashSet::default(),
        };
        let marked = |tag| {
            typedefs
                .iter()
                .filter(|(_, frame)| frame.is(tag))
                .map(|(id, _)| names.iri(id))
                .collect()
        };
        (names.annotations, names.class_level) =
            (marked("is_metadata_tag"), marked("is_class_level"));
        names
    }

    fn iri(&self, id: &str) -> String {
        let id = unescape(self.shorthands.get(id).unwrap_or(&id));
        let id = id.replace('<', "%3C").replace('>', "%3E").replace([' ', '\n'], "%20");
        match id.split_once(':') {
            Some(("http" | "https" | "ftp" | "urn", _)) => format!("<{id}>"),
            Some((space, local)) if self.spaces.contains_key(space) => {
                format!("<{}{local}>", self.spaces[space])
            }
            Some(("owl" | "rdf" | "rdfs" | "xsd", _)) => id,
            Some((space, local)) if local.contains('_') => format!("<{OBO}{space}_#{local}>"),
            Some((space, local)) => format!("<{OBO}{space}_{local}>"),
            None if self.ontology.contains(':') => format!("<{}#{id}>", self.ontology),
            None => format!("<{OBO}{}#{id}>", self.ontology),
        }
    }

    /// The identifiers of a clause, if there are `N`.
    fn iris<const N: usize>(&self, clause: &Clause<'_>) -> Option<[String; N]> {
        clause.value.split_whitespace().map(|id| self.iri(id)).collect_array()
    }

    /// A class, or a relation and a class.
    fn class(&self, clause: &Clause<'_>) -> Option<String> {
        let Some([relation, class]) = self.iris(clause) else {
            return self.iris(clause).map(|[class]| class);
        };
        let restriction =
            |kind: &str, count: &str| format!("Object{kind}({count} {relation} {class})");
        let none = || format!("ObjectAllValuesFrom({relation} ObjectComplementOf({class}))");
        let mut parts = Vec::new();
        for (qualifier, kind) in
            [("cardinality", "Exact"), ("minCardinality", "Min"), ("maxCardinality", "Max")]
        {
            parts.extend(clause.qualifier(qualifier).map(|count| match (count, kind) {
                ("0", "Exact" | "Max") => none(),
                _ => restriction(&format!("{kind}Cardinality"), count),
            }));
        }
        for (qualifier, kind) in [("all_some", "SomeValuesFrom"), ("all_only", "AllValuesFrom")] {
            parts.extend(
                (clause.qualifier(qualifier) == Some("true")).then(|| restriction(kind, "")),
            );
        }
        Some(match &parts[..] {
            [] if self.class_level.contains(&relation) => restriction("HasValue", ""),
            [] => restriction("SomeValuesFrom", ""),
            [only] => only.clone(),
            _ => format!("ObjectIntersectionOf({})", parts.join(" ")),
        })
    }

    fn term(&self, frame: &Frame<'_>, subject: &str, clause: &Clause<'_>) -> Option<String> {
        let mut subject = subject.to_owned();
        if let Some((relation, filler)) =
            clause.qualifier("gci_relation").zip(clause.qualifier("gci_filler"))
        {
            let (relation, filler) = (self.iri(relation), self.iri(filler));
            subject = format!(
                "ObjectIntersectionOf({subject} ObjectSomeValuesFrom({relation} {filler}))"
            );
        }
        let kind = match clause.tag {
            "id" => return Some(format!("Declaration(Class({subject}))")),
            "relationship" if self.annotates(clause) => return Some(String::new()),
            "is_a" | "relationship" => "SubClassOf",
            "equivalent_to" => "EquivalentClasses",
            "disjoint_from" => "DisjointClasses",
            "intersection_of" | "union_of" => {
                let mut parts =
                    frame.clauses.iter().filter(|other| other.tag == clause.tag).peekable();
                let mut axiom = String::new();
                if parts.peek()?.line == clause.line {
                    let parts =
                        parts.map(|part| self.class(part)).collect::<Option<Vec<_>>>()?.join(" ");
                    let kind = if clause.tag == "union_of" { "Union" } else { "Intersection" };
                    write!(axiom, "EquivalentClasses({subject} Object{kind}Of({parts}))").ok()?;
                }
                return Some(axiom);
            }
            _ => return Some(String::new()),
        };
        Some(format!("{kind}({subject} {})", self.class(clause)?))
    }

    fn annotates(&self, clause: &Clause<'_>) -> bool {
        let relation = clause.value.split_whitespace().next();
        relation.is_some_and(|relation| self.annotations.contains(&self.iri(relation)))
    }

    fn typedef(&self, subject: &str, clause: &Clause<'_>) -> Option<String> {
        let binary = |kind| self.iris(clause).map(|[other]| format!("{kind}({subject} {other})"));
        let chain = |[first, second]: [String; 2]| {
            format!("SubObjectPropertyOf(ObjectPropertyChain({first} {second}) {subject})")
        };
        let quality = |kind| Some(format!("{kind}ObjectProperty({subject})"));
        match (clause.tag, clause.value) {
            ("id", _) => Some(format!("Declaration(ObjectProperty({subject}))")),
            ("is_a", _) => binary("SubObjectPropertyOf"),
            ("equivalent_to", _) => binary("EquivalentObjectProperties"),
            ("disjoint_from", _) => binary("DisjointObjectProperties"),
            ("inverse_of", _) => binary("InverseObjectProperties"),
            ("domain", _) => binary("ObjectPropertyDomain"),
            ("range", _) => binary("ObjectPropertyRange"),
            ("transitive_over", _) => {
                self.iris(clause).map(|[over]| chain([subject.to_owned(), over]))
            }
            ("holds_over_chain" | "equivalent_to_chain", _) => self.iris(clause).map(chain),
            ("is_transitive", "true") => quality("Transitive"),
            ("is_reflexive", "true") => quality("Reflexive"),
            ("is_symmetric", "true") => quality("Symmetric"),
            ("is_asymmetric", "true") => quality("Asymmetric"),
            ("is_functional", "true") => quality("Functional"),
            ("is_inverse_functional", "true") => quality("InverseFunctional"),
            _ => Some(String::new()),
        }
    }

    fn instance(&self, subject: &str, clause: &Clause<'_>) -> Option<String> {
        match clause.tag {
            "id" => Some(format!("Declaration(NamedIndividual({subject}))")),
            "instance_of" => {
                self.iris(clause).map(|[class]| format!("ClassAssertion({class} {subject})"))
            }
            "relationship" if !self.annotates(clause) => {
                let [relation, object] = self.iris(clause)?;
                Some(format!("ObjectPropertyAssertion({relation} {subject} {object})"))
            }
            _ => Some(String::new()),
        }
    }
}
