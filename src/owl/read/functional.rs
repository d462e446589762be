//! The functional-style syntax.

use memchr::{memchr, memchr_iter, memchr2, memchr3};
use rayon::prelude::*;

use super::{Document, MAX_DEPTH, too_deep};
use crate::datalog::{Term, Terms};
use crate::error::{Error, Place, Result};
use crate::owl::iri::{self, Prefixes};
use crate::owl::literal::{literal, tagged};
use crate::owl::syntax::{Arguments, Axiom, Kind, Node, Sort, class_term};

/// Reads a document. Its `prefixes` on entry are those that the text may use undeclared.
pub fn read(text: &str, terms: &Terms, document: &mut Document) -> Result<()> {
    let path = document.path.clone();
    let locate = |(error, offset): Fault| error.at(Place::at(&path, text, offset));
    let scope = document.scope(terms);
    let mut prefixes = std::mem::take(&mut document.prefixes);
    let (start, wrapped) = header(text, terms, &mut prefixes, document).map_err(locate)?;
    let read_part = |from: usize, to: usize| {
        let mut parser = Parser { at: from, ..Parser::new(&text[..to], terms, &prefixes, scope) };
        let mut part = Document::default();
        let lines = parser.body(&mut part, wrapped && to == text.len())?;
        Ok((part, lines))
    };
    // A cut is right if the part before it ends cleanly. If any does not, read without cuts.
    let cuts = cuts(text, start);
    let parts: Parsed<Vec<_>> = cuts.par_windows(2).map(|cut| read_part(cut[0], cut[1])).collect();
    let parts = parts.or_else(|_| read_part(start, text.len()).map(|whole| vec![whole]));
    let mut line = 1 + memchr_iter(b'\n', &text.as_bytes()[..start]).count() as u32;
    for (part, lines) in parts.map_err(locate)? {
        document.append(part, line);
        line += lines;
    }
    document.prefixes = prefixes;
    Ok(())
}

impl Axiom {
    /// Reads one axiom in functional syntax. An annotation axiom says nothing logical: `None`.
    pub fn parse(text: &str, prefixes: &Prefixes, terms: &Terms) -> Result<Option<Axiom>> {
        let mut parser = Parser::new(text, terms, prefixes, Term::index(0));
        let mut document = Document::default();
        let parsed = parser.statement(&mut document, 0).and_then(|()| parser.end());
        parsed.map_err(|(error, _)| error)?;
        if !document.unread.is_empty() || !document.imports.is_empty() {
            return Err(Error::input("expected an OWL 2 axiom"));
        }
        Ok(document.axioms.pop().map(|stated| stated.axiom))
    }
}

/// Reads up to the first statement. Returns its offset, and whether `Ontology(` is open: a bare
/// list of axioms is accepted too.
fn header(
    text: &str,
    terms: &Terms,
    prefixes: &mut Prefixes,
    document: &mut Document,
) -> Parsed<(usize, bool)> {
    let mut at = 0;
    loop {
        let mut parser = Parser { at, ..Parser::new(text, terms, prefixes, Term::MISSING) };
        match parser.word() {
            "Prefix" => {
                parser.expect(b'(')?;
                let Some(prefix) = parser.word().strip_suffix(':') else {
                    return parser.fail("expected a prefix that ends in `:`");
                };
                parser.expect(b'=')?;
                let namespace = parser.full_iri()?;
                parser.expect(b')')?;
                at = parser.at;
                prefixes.insert(prefix.to_owned(), namespace.to_owned());
            }
            "Ontology" => {
                parser.expect(b'(')?;
                while document.names.len() < 2 && parser.at_name() {
                    document.names.push(terms.show(parser.iri()?).into_owned());
                }
                return Ok((parser.at, true));
            }
            _ => return Ok((at, false)),
        }
    }
}

/// Offsets that probably lie between statements, from `start` to the end of the text.
fn cuts(text: &str, start: usize) -> Vec<usize> {
    let bytes = text.as_bytes();
    let mut cuts = vec![start];
    let mut from = start + (1 << 19);
    while let Some(rest) = bytes.get(from..) {
        let mut lines = memchr_iter(b'\n', rest).map(|newline| from + newline + 1);
        let Some(cut) = lines.find(|&at| bytes.get(at).is_some_and(u8::is_ascii_uppercase)) else {
            break;
        };
        cuts.push(cut);
        from = cut + (1 << 19);
    }
    cuts.push(text.len());
    cuts
}

/// An error and its offset. Finding the line costs a scan, so it is left until it is reported.
type Fault = (Error, usize);
type Parsed<T> = Result<T, Fault>;

struct Parser<'a> {
    text: &'a str,
    at: usize,
    terms: &'a Terms,
    prefixes: &'a Prefixes,
    scope: Term,
    buffer: String,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, terms: &'a Terms, prefixes: &'a Prefixes, scope: Term) -> Self {
        Parser { text, at: 0, terms, prefixes, scope, buffer: String::new() }
    }

    /// Reads statements to the end, numbering lines from 0, and returns the number of lines.
    fn body(&mut self, document: &mut Document, closed: bool) -> Parsed<u32> {
        let (mut line, mut counted) = (0, self.at);
        loop {
            let next = self.peek();
            line += memchr_iter(b'\n', &self.text.as_bytes()[counted..self.at]).count() as u32;
            counted = self.at;
            if matches!(next, None | Some(b')')) {
                break;
            }
            self.statement(document, line)?;
        }
        if closed {
            self.expect(b')')?;
        }
        self.end().map(|()| line)
    }

    fn statement(&mut self, document: &mut Document, line: u32) -> Parsed<()> {
        let mut name = self.word();
        let start = self.at - name.len();
        let declares = name == "Declaration";
        self.open(name)?;
        if declares {
            name = self.word();
            self.open(name)?;
        }
        let makes = if declares { Sort::Entity } else { Sort::Axiom };
        match (Kind::from_name(name).filter(|kind| kind.signature().makes == makes), name) {
            (Some(kind), _) => {
                let axiom = Axiom { kind, arguments: self.arguments(kind, 0)? };
                document.state(axiom, line);
                if declares { self.expect(b')') } else { Ok(()) }
            }
            (_, "Import") => {
                document.imports.push(self.terms.show(self.iri()?).into_owned());
                self.expect(b')')
            }
            (_, "AnnotationAssertion") => {
                if self.terms.show(self.iri()?) == iri::LABEL {
                    let subject = self.argument(Sort::Individual, 0)?;
                    if self.peek() == Some(b'"') {
                        document.labels.push((subject, self.literal()?));
                    }
                }
                self.skip_to_close()
            }
            (_, "Annotation" | "SubAnnotationPropertyOf")
            | (_, "AnnotationPropertyDomain" | "AnnotationPropertyRange") => self.skip_to_close(),
            (_, "DLSafeRule") => {
                self.skip_to_close()?;
                document.unread.push(("a SWRL rule", self.text[start..self.at].to_owned(), line));
                Ok(())
            }
            _ => Err((Error::input(format!("`{name}` is not a kind of axiom or entity")), start)),
        }
    }

    /// Reads the bracket after the statement's `name`, and any annotations that follow it.
    fn open(&mut self, name: &str) -> Parsed<()> {
        if name.is_empty() {
            return self.fail("expected an axiom");
        }
        self.expect(b'(')?;
        while self.peek() == Some(b'A') {
            let start = self.at;
            if self.word() != "Annotation" {
                self.at = start;
                break;
            }
            self.expect(b'(')?;
            self.skip_to_close()?;
        }
        Ok(())
    }

    /// Reads the arguments of `kind`, and the closing bracket.
    fn arguments(&mut self, kind: Kind, depth: usize) -> Parsed<Arguments> {
        if depth > MAX_DEPTH {
            return Err((too_deep(), self.at));
        }
        let signature = kind.signature();
        let mut arguments = Arguments::new();
        while self.peek() != Some(b')') {
            let Some(sort) = signature.sort(arguments.len()) else {
                return self.fail(format!("expected the `)` that ends `{}`", kind.name()));
            };
            arguments.push(self.argument(sort, depth)?);
        }
        if !signature.is_complete(arguments.len()) {
            return self.fail(format!("`{}` needs another argument", kind.name()));
        }
        self.at += 1;
        Ok(arguments)
    }

    fn argument(&mut self, sort: Sort, depth: usize) -> Parsed<Term> {
        let kind = match sort {
            Sort::Literal => return self.literal(),
            Sort::Count => {
                let count =
                    self.word().parse::<u32>().or_else(|_| self.fail("expected a count"))?;
                return Ok(self.terms.integer(count.into()));
            }
            Sort::Roles => Kind::Roles,
            Sort::Attributes => Kind::Attributes,
            Sort::Individual
                if self.peek() == Some(b'_') && self.text[self.at..].starts_with("_:") =>
            {
                let label = self.terms.text(&self.word()[2..]);
                return Ok(Node::Blank.of(self.terms, label, self.scope));
            }
            Sort::Class if self.at_name() => return Ok(class_term(self.terms, self.iri()?)),
            _ if self.at_name() => return self.iri(),
            _ => {
                let start = self.at;
                let name = self.word();
                Kind::from_name(name).filter(|kind| kind.fits(sort)).ok_or_else(|| {
                    let found =
                        if name.is_empty() { String::new() } else { format!(", not `{name}`") };
                    (Error::input(format!("expected {}{found}", sort.describe())), start)
                })?
            }
        };
        self.expect(b'(')?;
        Ok(kind.of(self.terms, &self.arguments(kind, depth + 1)?))
    }

    /// Whether a full or a prefixed IRI comes next.
    fn at_name(&mut self) -> bool {
        if self.peek() == Some(b'<') {
            return true;
        }
        let start = self.at;
        let prefixed = self.word().contains(':');
        self.at = start;
        prefixed
    }

    fn iri(&mut self) -> Parsed<Term> {
        if self.peek() == Some(b'<') {
            return Ok(self.terms.iri(self.full_iri()?));
        }
        let start = self.at;
        let Some((prefix, local)) = self.word().split_once(':') else {
            return Err((Error::input("expected an IRI"), start));
        };
        let Some(namespace) = iri::namespace(self.prefixes, prefix) else {
            let error = Error::input(format!("the prefix `{prefix}:` is not declared"));
            return Err((error.suggest(prefix, self.prefixes.keys()), start));
        };
        self.buffer.clear();
        self.buffer.extend([namespace, local]);
        Ok(self.terms.iri(&self.buffer))
    }

    fn full_iri(&mut self) -> Parsed<&'a str> {
        self.expect(b'<')?;
        let rest = &self.text[self.at..];
        match memchr3(b'>', b'<', b'\n', rest.as_bytes()) {
            Some(end) if rest.as_bytes()[end] == b'>' => {
                self.at += end + 1;
                Ok(&rest[..end])
            }
            _ => self.fail("this IRI has no closing `>`"),
        }
    }

    fn literal(&mut self) -> Parsed<Term> {
        let mut text = std::borrow::Cow::from(self.quoted()?);
        if text.contains('\\') {
            let unescaped: Vec<_> =
                text.split(r"\\").map(|part| part.replace("\\\"", "\"")).collect();
            text = unescaped.join("\\").into();
        }
        Ok(match self.peek() {
            Some(b'@') => tagged(self.terms, &text, &self.word()[1..]),
            Some(b'^') => {
                self.expect(b'^')?;
                self.expect(b'^')?;
                literal(self.terms, &text, &self.terms.show(self.iri()?))
            }
            _ => self.terms.text(&text),
        })
    }

    /// The text between a pair of quotes, still escaped.
    fn quoted(&mut self) -> Parsed<&'a str> {
        self.expect(b'"')?;
        let rest = &self.text.as_bytes()[self.at..];
        let mut end = 0;
        while let Some(found) = rest.get(end..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
            end += found;
            if rest[end] == b'"' {
                self.at += end + 1;
                return Ok(&self.text[self.at - end - 1..self.at - 1]);
            }
            end += 2;
        }
        self.fail("this string has no closing quote")
    }

    fn skip_to_close(&mut self) -> Parsed<()> {
        let mut open = 1_usize;
        while open > 0 {
            match self.peek() {
                None => return self.expect(b')'),
                Some(b'"') => drop(self.quoted()?),
                Some(b'<') => drop(self.full_iri()?),
                Some(byte) if self.word().is_empty() => {
                    open = open + usize::from(byte == b'(') - usize::from(byte == b')');
                    self.at += 1;
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// The next byte that is neither a space nor within a comment.
    fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        loop {
            match *bytes.get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                b'#' => {
                    let rest = &bytes[self.at..];
                    self.at +=
                        memchr(b'\n', rest).or_else(|| memchr(b'\r', rest)).unwrap_or(rest.len());
                }
                byte => return Some(byte),
            }
        }
    }

    /// A keyword, a prefixed name or a number. Empty if none comes next.
    fn word(&mut self) -> &'a str {
        self.peek();
        let rest = &self.text[self.at..];
        let ends = |byte| matches!(byte, 0..=b' ' | b'(' | b')' | b'<' | b'>' | b'=' | b'"' | b'^');
        let length = rest.bytes().position(ends).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn expect(&mut self, byte: u8) -> Parsed<()> {
        match self.peek() {
            Some(next) if next == byte => self.at += 1,
            Some(_) => self.fail(format!("expected `{}`", char::from(byte)))?,
            None => self.fail(format!("the text ends where `{}` should be", char::from(byte)))?,
        }
        Ok(())
    }

    fn end(&mut self) -> Parsed<()> {
        self.peek().map_or(Ok(()), |_| self.fail("expected nothing more"))
    }

    fn fail<T>(&self, message: impl std::fmt::Display) -> Parsed<T> {
        Err((Error::input(message), self.at))
    }
}
