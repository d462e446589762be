//! RDF as a stream of triples.

use std::io::{Cursor, Read};
use std::path::Path;

use oxrdf::Triple;
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};

use super::Syntax;
use crate::error::{Error, Place, Result};
use crate::files;
use crate::owl::Prefixes;

/// Passes each triple of a Turtle, N-Triples or RDF/XML file, gzipped or not, to `each`, without
/// holding the file in memory. Returns the prefixes that the file declares.
pub fn read_triples(path: &Path, each: impl FnMut(Triple) -> Result<()>) -> Result<Prefixes> {
    let mut stream = files::open(path)?;
    let mut head = Vec::new();
    stream.by_ref().take(1 << 16).read_to_end(&mut head).map_err(|cause| Error::io(path, cause))?;
    let (start, encoding, _) = encoding_rs::UTF_8.decode(&head);
    let syntax = Syntax::of(&start).map_err(|cause| Error::io(path, cause))?;
    if encoding != encoding_rs::UTF_8 || super::declared_encoding(&head).is_some() {
        return parse(path, super::read_text(path)?.as_bytes(), syntax, each);
    }
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    parse(path, Cursor::new(head).chain(stream), syntax, each)
}

pub(super) fn parse(
    path: &Path,
    bytes: impl Read,
    syntax: Syntax,
    mut each: impl FnMut(Triple) -> Result<()>,
) -> Result<Prefixes> {
    let format = match syntax {
        Syntax::RdfXml => RdfFormat::RdfXml,
        Syntax::Turtle => RdfFormat::Turtle,
        _ => return Err(Error::io(path, "expected RDF: Turtle, N-Triples or RDF/XML")),
    };
    // Relative IRIs get a base that does not depend on where the file lies. Real dumps have IRIs
    // that are not quite valid, which a lenient parser lets pass.
    let parser = RdfParser::from_format(format).lenient().with_base_iri("file:///");
    let mut lines = 0;
    let counted = Lines {
        inner: std::io::BufReader::new(bytes),
        lines: &mut lines,
        on: format == RdfFormat::RdfXml,
    };
    let mut quads = parser.expect("the base is an IRI").for_reader(counted);
    let fault = loop {
        match quads.next() {
            Some(Ok(quad)) => each(quad.into())?,
            Some(Err(fault)) => break fault,
            None => return Ok(quads.prefixes().map(|(p, iri)| (p.into(), iri.into())).collect()),
        }
    };
    drop(quads);
    Err(match fault {
        RdfParseError::Io(cause) => Error::io(path, cause),
        RdfParseError::Syntax(cause) => {
            let line = cause.location().map_or(lines, |range| range.start.line as usize + 1);
            Error::input(format!("invalid {}: {cause}", format.name())).at(Place::line(path, line))
        }
    })
}

/// Hands out one line at a time and counts them, because the RDF/XML parser's errors have no place.
struct Lines<'a, R> {
    inner: std::io::BufReader<R>,
    lines: &'a mut usize,
    on: bool,
}

impl<R: Read> Read for Lines<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        use std::io::BufRead;
        if !self.on {
            return self.inner.read(buffer);
        }
        let ready = self.inner.fill_buf()?;
        let line = memchr::memchr(b'\n', ready).map_or(ready.len(), |newline| newline + 1);
        let length = line.min(buffer.len());
        buffer[..length].copy_from_slice(&ready[..length]);
        *self.lines += usize::from(ready[..length].ends_with(b"\n"));
        self.inner.consume(length);
        Ok(length)
    }
}
