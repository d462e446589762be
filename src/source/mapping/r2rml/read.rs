//! Reading an R2RML document (https://www.w3.org/TR/r2rml/), and refusing one that is invalid.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use oxrdf::{Literal, NamedNode, Term};
use oxrdfio::{RdfFormat, RdfParser};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::error::{Error, Place, Result};
use crate::files;
use crate::owl::{Prefixes, local_name};

pub const RR: &str = "http://www.w3.org/ns/r2rml#";
/// Stands in for the base IRI while a document that sets none is parsed.
const NO_BASE: &str = "file:///";

#[derive(Clone, Debug)]
pub struct TriplesMap {
    /// Its file and name, for messages.
    pub place: Place,
    pub name: String,
    pub table: LogicalTable,
    pub subject: TermMap,
    pub statements: Vec<Statement>,
    pub base: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LogicalTable {
    pub query: String,
    /// The table's name as written, unless this is a view.
    pub name: Option<String>,
}

/// One predicate and object, in one graph.
#[derive(Clone, Debug)]
pub struct Statement {
    pub predicate: TermMap,
    pub object: Object,
    pub graph: TermMap,
}

#[derive(Clone, Debug)]
pub enum Object {
    Term(TermMap),
    /// The subject of another triples map, with the pairs of child and parent columns to join on.
    Parent(usize, Vec<[String; 2]>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum TermMap {
    Constant(Term),
    Column(String, TermType),
    /// Texts, and the columns between them.
    Template(Vec<String>, Vec<String>, TermType),
}

#[derive(Clone, Debug, PartialEq)]
pub enum TermType {
    Iri,
    Blank,
    /// A literal of the column's own type.
    Natural,
    Typed(NamedNode),
    Tagged(String),
}

impl TermMap {
    fn iri(iri: impl Into<String>) -> TermMap {
        TermMap::Constant(NamedNode::new_unchecked(iri).into())
    }

    pub fn is_literal(&self) -> bool {
        match self {
            TermMap::Constant(term) => term.is_literal(),
            TermMap::Column(_, kind) | TermMap::Template(_, _, kind) => {
                !matches!(kind, TermType::Iri | TermType::Blank)
            }
        }
    }

    pub fn columns(&self) -> &[String] {
        match self {
            TermMap::Constant(_) => &[],
            TermMap::Column(column, _) => std::slice::from_ref(column),
            TermMap::Template(_, columns, _) => columns,
        }
    }
}

/// The R2RML properties of each resource, by local name.
struct Graph {
    properties: FxHashMap<Term, Vec<(String, Term)>>,
    /// The triples maps, in the order of the file.
    maps: Vec<Term>,
}

/// Reads a document. Its triples maps will follow `before` others.
pub fn read(path: &Path, before: usize) -> Result<(Vec<TriplesMap>, Prefixes)> {
    let text = files::read_text(path)?;
    let parser = RdfParser::from_format(RdfFormat::Turtle)
        .with_base_iri(NO_BASE)
        .expect("the base is an IRI");
    let (mut quads, mut graph) =
        (parser.for_slice(&text), Graph { properties: FxHashMap::default(), maps: Vec::new() });
    for quad in quads.by_ref() {
        let quad = quad.map_err(|cause| {
            let line = cause.location().map_or(1, |range| range.start.line as usize + 1);
            Error::input(format!("invalid Turtle: {cause}")).at(Place::line(path, line))
        })?;
        let Some(property) = quad.predicate.as_str().strip_prefix(RR) else { continue };
        let subject = Term::from(quad.subject);
        if ["logicalTable", "subjectMap", "subject", "predicateObjectMap"].contains(&property) {
            graph.maps.push(subject.clone());
        }
        graph.properties.entry(subject).or_default().push((property.to_owned(), quad.object));
    }
    graph.maps = graph.maps.into_iter().unique().collect();
    if graph.maps.is_empty() {
        return Err(Error::io(path, "the file has no R2RML triples map"));
    }
    let base = quads.base_iri().filter(|&base| base != NO_BASE);
    let read_map = |(position, node): (usize, &Term)| {
        let name = match node {
            Term::NamedNode(iri) => local_name(iri.as_str()).to_owned(),
            _ => format!("number {}", position + 1),
        };
        let place = name_place(path, &text, &name);
        let parts = graph.parts(node, before).map_err(|error| fault_in(&name, &place, error));
        let (table, subject, statements) = parts?;
        Ok(TriplesMap { place, name, table, subject, statements, base: base.map(str::to_owned) })
    };
    let maps = graph.maps.iter().enumerate().map(read_map).collect::<Result<_>>()?;
    Ok((maps, quads.prefixes().map(|(prefix, iri)| (prefix.into(), iri.into())).collect()))
}

/// The parser gives no positions, so this is the first line that starts with the name.
fn name_place(path: &Path, text: &str, name: &str) -> Place {
    let starts = |line: &str| {
        line.split_whitespace()
            .next()
            .is_some_and(|word| local_name(word.trim_matches(['<', '>'])) == name)
    };
    text.lines()
        .position(starts)
        .map_or_else(|| Place::file(path), |line| Place::line(path, line + 1))
}

pub fn fault_in(map: &str, place: &Place, error: Error) -> Error {
    Error::input(format!("in the triples map {map}: {error}")).at(place.clone())
}

impl Graph {
    fn all<'a>(&'a self, node: &Term, property: &'a str) -> impl Iterator<Item = &'a Term> {
        let properties = self.properties.get(node).into_iter().flatten();
        properties.filter(move |(name, _)| name == property).map(|(_, value)| value).unique()
    }

    fn one<'a>(&'a self, node: &Term, property: &'a str) -> Result<Option<&'a Term>> {
        self.all(node, property)
            .at_most_one()
            .map_err(|_| Error::input(format!("rr:{property} is given twice")))
    }

    fn text(&self, node: &Term, property: &str) -> Result<Option<String>> {
        let text = |value: &Term| match value {
            Term::Literal(literal) => Ok(literal.value().to_owned()),
            _ => Err(Error::input(format!("rr:{property} must be a string"))),
        };
        self.one(node, property)?.map(text).transpose()
    }

    fn parts(&self, node: &Term, before: usize) -> Result<(LogicalTable, TermMap, Vec<Statement>)> {
        let table = self
            .one(node, "logicalTable")?
            .ok_or_else(|| Error::input("rr:logicalTable is missing"))?;
        let subject = self.term_maps(node, "subject")?.into_iter().exactly_one();
        let subject = subject.map_err(|_| Error::input("there must be exactly one subject map"))?;
        let subject_map = self.one(node, "subjectMap")?.unwrap_or(node);
        let subject_graphs = self.term_maps(subject_map, "graph")?;
        let mut statements = Vec::new();
        let mut add = |predicates: Vec<TermMap>,
                       objects: Vec<Object>,
                       more_graphs: Vec<TermMap>| {
            let graphs = subject_graphs.iter().cloned().chain(more_graphs);
            let graphs =
                graphs.pad_using(1, |_| TermMap::iri(format!("{RR}defaultGraph"))).collect_vec();
            let each = itertools::iproduct!(predicates, objects, graphs);
            statements.extend(each.map(|(predicate, object, graph)| Statement {
                predicate,
                object,
                graph,
            }));
        };
        let classes = self
            .all(subject_map, "class")
            .map(|class| Object::Term(TermMap::Constant(class.clone())));
        add(vec![TermMap::iri(oxrdf::vocab::rdf::TYPE.as_str())], classes.collect(), Vec::new());
        for pair in self.all(node, "predicateObjectMap") {
            let (predicates, objects) =
                (self.term_maps(pair, "predicate")?, self.objects(pair, before)?);
            if predicates.is_empty() || objects.is_empty() {
                return Err(Error::input("a predicate-object map needs a predicate and an object"));
            }
            add(predicates, objects, self.term_maps(pair, "graph")?);
        }
        Ok((self.logical_table(table)?, subject, statements))
    }

    fn logical_table(&self, node: &Term) -> Result<LogicalTable> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            let part = r#"([\w$]+|"([^"]|"")+")"#;
            Regex::new(&format!(r"^{part}(\.{part}){{0,2}}$")).expect("the pattern is valid")
        });
        match (self.text(node, "tableName")?, self.text(node, "sqlQuery")?) {
            (Some(name), None) if NAME.is_match(&name) => {
                Ok(LogicalTable { query: format!("SELECT * FROM {name}"), name: Some(name) })
            }
            (Some(name), None) => {
                Err(Error::input(format!("`{name}` is no SQL name; put it in double quotes")))
            }
            (None, Some(query)) => Ok(LogicalTable { query: query.trim().to_owned(), name: None }),
            _ => Err(Error::input("a logical table has either rr:tableName or rr:sqlQuery")),
        }
    }

    fn objects(&self, pair: &Term, before: usize) -> Result<Vec<Object>> {
        let mut objects =
            self.term_maps(pair, "object")?.into_iter().map(Object::Term).collect_vec();
        for map in self.all(pair, "objectMap") {
            let Some(parent) = self.one(map, "parentTriplesMap")? else { continue };
            let parent = self.maps.iter().position(|map| map == parent);
            let parent = parent.ok_or_else(|| {
                Error::input("rr:parentTriplesMap names no triples map of this file")
            })?;
            let join =
                |condition| match (self.text(condition, "child")?, self.text(condition, "parent")?)
                {
                    (Some(child), Some(parent)) => Ok([child, parent]),
                    _ => Err(Error::input("a join condition needs rr:child and rr:parent")),
                };
            objects.push(Object::Parent(
                before + parent,
                self.all(map, "joinCondition").map(join).try_collect()?,
            ));
        }
        Ok(objects)
    }

    /// The term maps of `node` for a position such as `subject`, whether in full or as shortcuts.
    fn term_maps(&self, node: &Term, position: &str) -> Result<Vec<TermMap>> {
        let property = format!("{position}Map");
        let maps = self
            .all(node, &property)
            .filter(|map| self.all(map, "parentTriplesMap").next().is_none());
        let constants =
            self.all(node, position).map(|constant| Ok(TermMap::Constant(constant.clone())));
        let maps: Vec<TermMap> =
            constants.chain(maps.map(|map| self.term_map(map, position))).try_collect()?;
        let is_allowed = |map: &TermMap| match map {
            TermMap::Constant(Term::BlankNode(_)) => false,
            TermMap::Column(_, TermType::Blank) | TermMap::Template(_, _, TermType::Blank) => {
                ["subject", "object"].contains(&position)
            }
            _ => position == "object" || !map.is_literal(),
        };
        if !maps.iter().all(is_allowed) {
            return Err(Error::input(format!("a {position} map cannot have this term type")));
        }
        Ok(maps)
    }

    fn term_map(&self, map: &Term, position: &str) -> Result<TermMap> {
        let (column, template) = (self.text(map, "column")?, self.text(map, "template")?);
        let literal = match (self.text(map, "language")?, self.one(map, "datatype")?) {
            (None, None) => None,
            (Some(tag), None) => Some(TermType::Tagged(language(&tag)?)),
            (None, Some(Term::NamedNode(datatype))) => Some(TermType::Typed(datatype.clone())),
            _ => return Err(Error::input("a literal has one datatype IRI or one language")),
        };
        let stated = self.one(map, "termType")?.map(|kind| kind.to_string().replace(RR, ""));
        let kind = match (stated.as_deref(), literal) {
            (None | Some("<Literal>"), Some(literal)) => literal,
            (Some("<Literal>"), None) => TermType::Natural,
            (None, None) if position == "object" && column.is_some() => TermType::Natural,
            (None | Some("<IRI>"), None) => TermType::Iri,
            (Some("<BlankNode>"), None) => TermType::Blank,
            _ => return Err(Error::input("rr:termType is unknown, or does not suit a literal")),
        };
        match (self.one(map, "constant")?, column, template) {
            (Some(constant), None, None) => Ok(TermMap::Constant(constant.clone())),
            (None, Some(column), None) => Ok(TermMap::Column(column, kind)),
            (None, None, Some(template)) => {
                split(&template).map(|(texts, columns)| TermMap::Template(texts, columns, kind))
            }
            _ => Err(Error::input(
                "a term map has exactly one of rr:constant, rr:column and rr:template",
            )),
        }
    }
}

/// Longer language subtags are well formed, but none is registered.
fn language(tag: &str) -> Result<String> {
    let is_short = tag.split('-').next().is_some_and(|language| language.len() <= 3);
    let literal = Literal::new_language_tagged_literal("", tag).ok().filter(|_| is_short);
    let tag_of = |literal: Literal| literal.language().map(str::to_owned);
    literal.and_then(tag_of).ok_or_else(|| Error::input(format!("`{tag}` is no language tag")))
}

fn split(template: &str) -> Result<(Vec<String>, Vec<String>)> {
    let (mut parts, mut characters) = (vec![String::new()], template.chars());
    let unbalanced =
        || Error::input(format!("the braces of the template `{template}` do not pair up"));
    while let Some(character) = characters.next() {
        let (last, in_column) = (parts.len() - 1, parts.len() % 2 == 0);
        match character {
            '\\' => parts[last].extend(characters.next()),
            '{' | '}' if in_column == (character == '}') => parts.push(String::new()),
            '{' | '}' => return Err(unbalanced()),
            _ => parts[last].push(character),
        }
    }
    if parts.len() % 2 == 0 {
        return Err(unbalanced());
    }
    Ok((parts.iter().step_by(2).cloned().collect(), parts.into_iter().skip(1).step_by(2).collect()))
}
