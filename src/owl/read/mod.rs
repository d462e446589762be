//! Reading ontologies. A file's syntax is told from its content, since `.owl` can mean any.

mod entities;
mod functional;
mod imports;
mod obo;
mod rdf;
mod triples;
mod xml;

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::{Axiom, Prefixes, Stated, Vocabulary};
use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};
use crate::files;
pub use triples::read_triples;

/// How deeply expressions may nest.
pub const MAX_DEPTH: usize = 1000;

fn too_deep() -> Error {
    Error::input(format!("expressions nest deeper than the limit of {MAX_DEPTH}"))
}

/// What one file says.
#[derive(Debug, Default)]
pub struct Document {
    pub path: PathBuf,
    /// The ontology's IRI and its version's.
    names: Vec<String>,
    imports: Vec<String>,
    pub prefixes: Prefixes,
    pub axioms: Vec<Stated>,
    pub labels: Vec<(Term, Term)>,
    /// What became no axiom: the cause, the text and the line.
    pub unread: Vec<(&'static str, String, u32)>,
}

impl Document {
    fn state(&mut self, axiom: Axiom, line: u32) {
        self.axioms.push(Stated { axiom, file: 0, line });
    }

    /// What keeps this file's blank nodes apart from another's.
    fn scope(&self, terms: &Terms) -> Term {
        terms.text(&self.path.to_string_lossy())
    }

    /// Adds a part of the file that starts at `first_line`.
    fn append(&mut self, part: Document, first_line: u32) {
        let moved = |stated: Stated| Stated { line: stated.line + first_line, ..stated };
        self.axioms.extend(part.axioms.into_iter().map(moved));
        let unread = part.unread.into_iter();
        self.unread.extend(unread.map(|(cause, text, line)| (cause, text, line + first_line)));
        self.imports.extend(part.imports);
        self.labels.extend(part.labels);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Syntax {
    Functional,
    /// With N-Triples, which is a subset.
    Turtle,
    RdfXml,
    OwlXml,
    Obo,
}

impl Syntax {
    /// Tells the syntax from the start of a text, or says why it cannot be read.
    fn of(text: &str) -> Result<Syntax, &'static str> {
        let mut start = text.trim_start();
        while start.starts_with(['#', '!']) {
            start = start.split_once(['\n', '\r']).map_or("", |(_, rest)| rest.trim_start());
        }
        let after = start.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "-_".contains(c));
        let word = &start[..start.len() - after.len()];
        let tag = start
            .strip_prefix('<')
            .and_then(|rest| rest.split(['>', ' ', '\t', '\r', '\n']).next());
        Ok(match (word, tag) {
            _ if start.is_empty() => return Err("the file is empty"),
            (_, Some(tag))
                if tag.starts_with(['?', '!'])
                    || tag.ends_with("RDF")
                    || tag.ends_with("Ontology") =>
            {
                let spaced = start[1 + tag.len()..].starts_with(char::is_whitespace);
                match xml::root(start).as_deref() {
                    _ if !spaced && !tag.starts_with(['?', '!']) && tag.contains('/') => {
                        Syntax::Turtle
                    }
                    Some("Ontology") => Syntax::OwlXml,
                    Some("html") => return Err("this is a web page, not an ontology"),
                    _ => Syntax::RdfXml,
                }
            }
            ("Prefix" | "Ontology", _) if after.starts_with(':') => {
                return Err("Manchester syntax is not read: save the ontology in another syntax");
            }
            ("", _) if start.starts_with('{') => {
                return Err("JSON-LD is not read: save it as Turtle");
            }
            ("", _)
                if ["[Term]", "[Typedef]", "[Instance]"]
                    .iter()
                    .any(|frame| start.starts_with(frame)) =>
            {
                Syntax::Obo
            }
            ("" | "_", _) => Syntax::Turtle,
            _ if after.starts_with(':') => Syntax::Obo,
            _ if after.trim_start().starts_with('(') => Syntax::Functional,
            _ => Syntax::Turtle,
        })
    }
}

/// The encoding that an XML declaration names, unless that is UTF-8.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let (_, value) = std::str::from_utf8(declaration).ok()?.split_once("encoding")?;
    let encoding = Encoding::for_label(value.split(['"', '\'']).nth(1)?.as_bytes())?;
    Some(encoding).filter(|encoding| encoding.output_encoding() != encoding_rs::UTF_8)
}

/// A file's text. An XML declaration no longer names an encoding once the text is decoded.
fn read_text(path: &Path) -> Result<String> {
    let bytes = files::read_bytes(path)?;
    let mut text = files::into_text(
        path,
        match declared_encoding(&bytes) {
            Some(encoding) => encoding.decode(&bytes).0.into_owned().into_bytes(),
            None => bytes,
        },
    )?;
    if let Some(end) = text.starts_with("<?xml").then(|| text.find("?>")).flatten() {
        text.replace_range(..end, "<?xml version=\"1.0\"");
    }
    entities::requote(&mut text);
    Ok(text)
}

/// Reads files, and then what they import.
pub fn files(
    paths: &[impl AsRef<Path>],
    terms: &Terms,
    known: Option<&Vocabulary>,
) -> Result<Vec<Document>> {
    let inherited = known.map(|known| known.prefixes().clone()).unwrap_or_default();
    let mut reading = Reading { inherited, ..Reading::default() };
    paths.iter().try_for_each(|path| reading.file(path.as_ref(), terms))?;
    let mut next = 0;
    while let Some(document) = reading.documents.get_mut(next) {
        let importer = document.path.clone();
        for import in std::mem::take(&mut document.imports) {
            if !reading.documents.iter().any(|document| document.names.contains(&import)) {
                match imports::locate(&importer, &import)? {
                    Some(path) => reading.file(&path, terms)?,
                    None => reading.documents[next].imports.push(import),
                }
            }
        }
        next += 1;
    }
    reading.finish(terms, known)
}

pub fn text(path: &Path, text: &str, terms: &Terms) -> Result<Vec<Document>> {
    let mut reading = Reading::default();
    reading.text(path, text, terms)?;
    reading.finish(terms, None)
}

/// Triples become axioms only once every file's declarations are known.
#[derive(Default)]
struct Reading {
    /// The prefixes that a file may use without declaring them.
    inherited: Prefixes,
    seen: Vec<PathBuf>,
    documents: Vec<Document>,
    graphs: Vec<(usize, rdf::Graph)>,
}

impl Reading {
    fn file(&mut self, path: &Path, terms: &Terms) -> Result<()> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if self.seen.contains(&identity) {
            return Ok(());
        }
        self.seen.push(identity);
        self.text(path, &read_text(path)?, terms)
    }

    fn text(&mut self, path: &Path, text: &str, terms: &Terms) -> Result<()> {
        let prefixes = self.inherited.clone();
        let mut document = Document { path: path.to_owned(), prefixes, ..Document::default() };
        // The user never saw a rewritten text, so only the line of a fault in it means anything.
        let read_rewritten = |text: &str, document: &mut Document| {
            functional::read(text, terms, document).map_err(|error| {
                let line = error.place().and_then(|place| place.line).unwrap_or(1);
                Error::input(error.message()).at(Place::line(path, line))
            })
        };
        match Syntax::of(text).map_err(|cause| Error::io(path, cause))? {
            Syntax::Functional => functional::read(text, terms, &mut document)?,
            Syntax::OwlXml => {
                let text = xml::to_functional(path, text, &mut document.prefixes)?;
                read_rewritten(&text, &mut document)?;
            }
            Syntax::Obo => {
                let (text, embedded) = obo::to_functional(text, &mut document)?;
                read_rewritten(&text, &mut document)?;
                let (axioms, unread) = (document.axioms.len(), document.unread.len());
                for text in embedded {
                    functional::read(&text, terms, &mut document).map_err(|error| {
                        Error::io(path, format!("in `owl-axioms`: {}", error.message()))
                    })?;
                }
                document.axioms[axioms..].iter_mut().for_each(|stated| stated.line = 0);
                document.unread[unread..].iter_mut().for_each(|(_, _, line)| *line = 0);
            }
            syntax => {
                let graph = rdf::Graph::read(text, syntax, terms, &mut document)?;
                self.graphs.push((self.documents.len(), graph));
            }
        }
        self.documents.push(document);
        Ok(())
    }

    fn finish(self, terms: &Terms, known: Option<&Vocabulary>) -> Result<Vec<Document>> {
        let Reading { mut documents, graphs, .. } = self;
        if !graphs.is_empty() {
            let kinds =
                rdf::Kinds::new(terms, &documents, graphs.iter().map(|(_, graph)| graph), known);
            for (position, graph) in graphs {
                rdf::read(&graph, &kinds, &mut documents[position])?;
            }
        }
        let names: Vec<_> = documents.iter().flat_map(|document| document.names.clone()).collect();
        for Document { imports, unread, .. } in &mut documents {
            let missing = imports.drain(..).filter(|import| !names.contains(import));
            unread.extend(
                missing.map(|import| ("an import with no local file", format!("<{import}>"), 0)),
            );
        }
        Ok(documents)
    }
}
