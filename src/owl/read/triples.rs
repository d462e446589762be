//! RDF as a stream of triples.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::LazyLock;

use oxrdf::Triple;
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};
use regex::bytes::Regex;

use super::{Syntax, entities};
use crate::error::{Error, Place, Result};
use crate::files;
use crate::owl::Prefixes;

/// Passes each triple of a Turtle, N-Triples or RDF/XML file, gzipped or not, to `each`, without
/// holding a UTF-8 file in memory, unless it declares entities. Returns the prefixes that the file declares.
pub fn read_triples(path: &Path, each: impl FnMut(Triple) -> Result<()>) -> Result<Prefixes> {
    let mut stream = files::open(path)?;
    let mut head = Vec::new();
    stream.by_ref().take(1 << 16).read_to_end(&mut head).map_err(|cause| Error::io(path, cause))?;
    let (start, encoding, _) = encoding_rs::UTF_8.decode(&head);
    let syntax = Syntax::of(&start).map_err(|cause| Error::io(path, cause))?;
    if encoding != encoding_rs::UTF_8
        || super::declared_encoding(&head).is_some()
        || start.contains(entities::DECLARATION)
        || start.contains('\r') && !start.contains('\n')
    {
        return parse_text(path, &super::read_text(path)?, syntax, each);
    }
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    parse(path, Cursor::new(head).chain(stream), syntax, Seen::default(), each)
}

pub(super) fn parse_text(
    path: &Path,
    text: &str,
    syntax: Syntax,
    each: impl FnMut(Triple) -> Result<()>,
) -> Result<Prefixes> {
    if syntax == Syntax::RdfXml {
        entities::check(path, text)?;
    }
    parse(path, text.as_bytes(), syntax, Seen { entities_checked: true, ..Seen::default() }, each)
}

fn parse(
    path: &Path,
    bytes: impl Read,
    syntax: Syntax,
    mut seen: Seen,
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
    let watched = (format == RdfFormat::RdfXml).then_some(&mut seen);
    let bytes = Watched { inner: BufReader::new(bytes), seen: watched };
    let mut quads = parser.expect("the base is an IRI").for_reader(bytes);
    let outcome = loop {
        match quads.next() {
            Some(Ok(quad)) => each(quad.into())?,
            Some(Err(fault)) => break Err(fault),
            None => break Ok(quads.prefixes().map(|(p, iri)| (p.into(), iri.into())).collect()),
        }
    };
    drop(quads);
    let invalid = |cause: &dyn std::fmt::Display, line| {
        Err(Error::input(format!("invalid {}: {cause}", format.name())).at(Place::line(path, line)))
    };
    match outcome {
        Ok(_) if format == RdfFormat::RdfXml && !seen.is_closed() => {
            invalid(&"the text ends before `</rdf:RDF>`", seen.lines.max(1))
        }
        Ok(prefixes) => Ok(prefixes),
        Err(RdfParseError::Io(cause)) => Err(Error::io(path, cause)),
        Err(RdfParseError::Syntax(cause)) => invalid(
            &cause,
            cause.location().map_or(seen.lines, |range| range.start.line as usize + 1),
        ),
    }
}

/// What the RDF/XML parser has read. Its errors have no line, and it accepts a file that is cut short.
#[derive(Default)]
struct Seen {
    lines: usize,
    tail: Vec<u8>,
    /// The parser expands entities without limit, so it may see none that have not been measured.
    entities_checked: bool,
}

const TAIL: usize = 1 << 14;

impl Seen {
    fn is_closed(&self) -> bool {
        static END: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)</(\w+:)?RDF\s*>|<(\w+:)?RDF[^>]*/>").expect("the pattern is valid")
        });
        END.is_match(&self.tail)
    }
}

/// With `seen`, hands out one line at a time and keeps track.
struct Watched<'a, R> {
    inner: BufReader<R>,
    seen: Option<&'a mut Seen>,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let Some(seen) = &mut self.seen else { return self.inner.read(buffer) };
        let ready = self.inner.fill_buf()?;
        let line = memchr::memchr(b'\n', ready).map_or(ready.len(), |newline| newline + 1);
        let length = line.min(buffer.len());
        buffer[..length].copy_from_slice(&ready[..length]);
        seen.lines += usize::from(length > 0 && seen.tail.last().is_none_or(|&last| last == b'\n'));
        if seen.tail.len() > 2 * TAIL {
            seen.tail.drain(..TAIL);
        }
        seen.tail.extend(&ready[..length]);
        let new =
            &seen.tail[seen.tail.len().saturating_sub(length + entities::DECLARATION.len())..];
        if !seen.entities_checked
            && memchr::memmem::find(new, entities::DECLARATION.as_bytes()).is_some()
        {
            return Err(std::io::Error::other("entities must be declared within the first 64 KiB"));
        }
        self.inner.consume(length);
        Ok(length)
    }
}
