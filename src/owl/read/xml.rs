//! OWL/XML. It is the functional syntax in angle brackets, so it is rewritten as that, line for line.

use std::path::Path;

use oxiri::{Iri, IriRef};
use quick_xml::escape::{resolve_predefined_entity, unescape_with};
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::entities;
use crate::error::{Error, Place, Result};
use crate::owl::Prefixes;
use crate::owl::write::quoted;

/// An element's local name and its attributes.
pub struct Element {
    pub name: String,
    attributes: FxHashMap<String, String>,
}

impl Element {
    pub fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.get(attribute).map(String::as_str)
    }
}

pub enum Step<'a> {
    Open(&'a Element),
    /// With the text since the last tag.
    Close(&'a Element, &'a str),
}

/// Calls `each` at every tag with the open elements around it and the offset after it.
pub fn walk(
    path: &Path,
    text: &str,
    mut each: impl FnMut(Step<'_>, &[Element], usize) -> Result<()>,
) -> Result<()> {
    entities::check(path, text)?;
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut entities = FxHashMap::<String, String>::default();
    let (mut open, mut content) = (Vec::new(), String::new());
    let mut step = |reader: &mut quick_xml::Reader<&[u8]>| -> Result<bool> {
        let from = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(Error::input)?;
        let to = reader.buffer_position() as usize;
        match event {
            Event::Start(start) => {
                let element = element(&start, &entities)?;
                each(Step::Open(&element), &open, to)?;
                open.push(element);
                content.clear();
            }
            Event::End(_) => {
                let element = open.pop().ok_or_else(|| Error::input("this tag closes nothing"))?;
                each(Step::Close(&element, &std::mem::take(&mut content)), &open, to)?;
            }
            Event::Text(_) | Event::GeneralRef(_) => {
                content += &unescape(&text[from..to].replace("\r\n", "\n"), &entities)?;
            }
            Event::CData(_) => content += &text[from + "<![CDATA[".len()..to - "]]>".len()],
            Event::DocType(_) => {
                for (_, name, value) in entities::declarations(&text[from..to]) {
                    entities.insert(name.into(), unescape(value, &entities)?);
                }
            }
            Event::Eof if open.is_empty() => return Ok(false),
            Event::Eof => return Err(Error::input("the text ends within an element")),
            _ => {}
        }
        Ok(true)
    };
    loop {
        match step(&mut reader) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => {
                let offset = (reader.buffer_position() as usize).saturating_sub(1);
                return Err(error.at(Place::at(path, text, offset)));
            }
        }
    }
}

/// The local name of the outermost element.
pub fn root(text: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(root) | Event::Empty(root) => {
                return Some(root.local_name().as_ref().to_owned());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn unescape(raw: &str, entities: &FxHashMap<String, String>) -> Result<String> {
    let resolve =
        |name: &str| entities.get(name).map(String::as_str).or(resolve_predefined_entity(name));
    unescape_with(raw, resolve).map(String::from).map_err(Error::input)
}

fn element(start: &BytesStart<'_>, entities: &FxHashMap<String, String>) -> Result<Element> {
    let attributes = start.attributes().map(|attribute| {
        let attribute = attribute.map_err(Error::input)?;
        Ok((attribute.key.local_name().as_ref().to_owned(), unescape(&attribute.value, entities)?))
    });
    Ok(Element {
        name: start.local_name().as_ref().to_owned(),
        attributes: attributes.collect::<Result<_>>()?,
    })
}

/// The same ontology in functional syntax, with each axiom on the line where it was.
pub fn to_functional(path: &Path, text: &str, prefixes: &mut Prefixes) -> Result<String> {
    let mut out = String::new();
    let (mut counted, mut owed) = (0, 0_isize);
    let mut base = Iri::parse_unchecked("file:///".to_owned());
    // A key's class, object properties and data properties come in one run, and need brackets.
    let mut key_part = 0;
    walk(path, text, |step, around, offset| {
        owed += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..offset]).count() as isize;
        counted = offset;
        out.extend(std::iter::repeat_n('\n', owed.max(0) as usize));
        owed = owed.min(0);
        let parent = around.last().map_or("", |parent| parent.name.as_str());
        let mut reach_key_part = |out: &mut String, part| {
            out.extend(["(", ")(", ")"][key_part.min(part)..part].iter().copied());
            key_part = key_part.max(part) % 3;
        };
        match step {
            Step::Open(element) => {
                let name = element.name.as_str();
                match (parent, name) {
                    ("HasKey", "ObjectProperty" | "ObjectInverseOf") => reach_key_part(&mut out, 1),
                    ("HasKey", "DataProperty") => reach_key_part(&mut out, 2),
                    _ => {}
                }
                let iri = element.get("IRI").map(|iri| full(&base, iri));
                match (name, iri.or(element.get("abbreviatedIRI").map(|name| format!("{name} ")))) {
                    ("Ontology", _) => {
                        let own = element.get("base").or(element.get("ontologyIRI"));
                        base = own
                            .and_then(|own| Iri::parse(own.to_owned()).ok())
                            .unwrap_or(base.clone());
                        out += "Ontology(";
                        let names = ["ontologyIRI", "versionIRI"].map(|name| element.get(name));
                        out.extend(names.into_iter().flatten().map(|name| full(&base, name)));
                    }
                    ("Prefix", _) => {
                        let [name, iri] =
                            ["name", "IRI"].map(|key| element.get(key).unwrap_or("").to_owned());
                        prefixes.insert(name, iri);
                    }
                    (_, Some(iri)) if parent == "Declaration" => out += &format!("{name}({iri})"),
                    (_, Some(iri)) => out += &iri,
                    ("AnonymousIndividual", _) => {
                        out += &format!(
                            "_:{} ",
                            element.get("nodeID").unwrap_or("").trim_start_matches("_:")
                        );
                    }
                    ("FacetRestriction", _) => {
                        out += &full(&base, element.get("facet").unwrap_or(""))
                    }
                    ("Literal" | "IRI" | "AbbreviatedIRI", _) => {}
                    _ => out += &format!("{name}({} ", element.get("cardinality").unwrap_or("")),
                }
            }
            Step::Close(element, content) => match element.name.as_str() {
                "Literal" => {
                    owed -= content.matches('\n').count() as isize;
                    out += &quoted(content);
                    out += &match (element.get("lang"), element.get("datatypeIRI")) {
                        (Some(language), _) if !language.is_empty() => format!("@{language} "),
                        (_, Some(datatype)) if !datatype.ends_with("#PlainLiteral") => {
                            format!("^^{}", full(&base, datatype))
                        }
                        _ => " ".to_owned(),
                    };
                }
                "IRI" => out += &full(&base, content),
                "AbbreviatedIRI" => out += &format!("{} ", content.trim()),
                "Import" => out += &format!("{})", full(&base, content)),
                "HasKey" => {
                    reach_key_part(&mut out, 3);
                    out += ")";
                }
                "Prefix" | "AnonymousIndividual" | "FacetRestriction" => {}
                _ if element.get("IRI").or(element.get("abbreviatedIRI")).is_some() => {}
                _ => out += ")",
            },
        }
        Ok(())
    })?;
    Ok(out)
}

fn full(base: &Iri<String>, iri: &str) -> String {
    let iri = iri.trim();
    // OWLAPI cuts the base off as text. After a `#`, resolving would not put it back.
    match base.ends_with('#') && !iri.contains([':', '#']) {
        true => format!("<{base}{iri}> "),
        false => format!("<{}> ", base.resolve_unchecked(&IriRef::parse_unchecked(iri))),
    }
}
