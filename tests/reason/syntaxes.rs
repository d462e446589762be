//! The readers: every syntax, imports, and bad input.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use surnia::datalog::Terms;
use surnia::owl::{Entity, Ontology, read_triples};
use surnia::reason::{Extent, Reasoner};
use surnia::report::reason::{Format, listing};

use crate::{lines, ontology, set};

const SYNTAXES: [&str; 5] = ["ofn", "ttl", "rdf", "owx", "obo"];

fn zoo(syntax: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reason/syntaxes/zoo").with_extension(syntax)
}

fn load(bytes: &[u8]) -> surnia::Result<Ontology> {
    let mut file = tempfile::Builder::new().suffix(".owl").tempfile().unwrap();
    file.write_all(bytes).unwrap();
    Ontology::load(&[file.path()], &Terms::new())
}

fn logical(ontology: &Ontology) -> BTreeSet<String> {
    let axioms = ontology
        .axioms()
        .iter()
        .map(|stated| &stated.axiom)
        .filter(|axiom| !axiom.is_declaration());
    axioms.map(|axiom| axiom.show(ontology.terms(), &Default::default())).collect()
}

#[test]
fn every_syntax_gives_the_same_axioms_however_it_is_saved() {
    let expected = logical(&Ontology::load(&[zoo("ofn")], &Terms::new()).unwrap());
    assert_eq!(expected.len(), 10);
    for syntax in SYNTAXES {
        let text = std::fs::read_to_string(zoo(syntax)).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzipped.write_all(text.as_bytes()).unwrap();
        let classic = text.replace('\n', "\r");
        for bytes in [
            text.as_bytes(),
            classic.as_bytes(),
            windows.as_bytes(),
            &utf16,
            &gzipped.finish().unwrap(),
        ] {
            let zoo = load(bytes).unwrap();
            assert_eq!(logical(&zoo), expected, "{syntax}");
            assert!(zoo.left_out().is_empty(), "{syntax}: {}", zoo.left_out());
            let (_, class) = zoo.vocabulary().lookup("C", &[Entity::Class]).unwrap().unwrap();
            assert_eq!(zoo.vocabulary().label(class), Some("a (quoted) \"café\""), "{syntax}");
        }
    }
}

#[test]
fn owl_xml_may_have_a_base_that_ends_in_a_hash() {
    let text = r#"<Ontology xml:base="urn:x#"><SubClassOf><Class IRI="A"/><Class IRI="urn:B"/></SubClassOf></Ontology>"#;
    assert_eq!(logical(&load(text.as_bytes()).unwrap()), set(["SubClassOf(<urn:x#A> <urn:B>)"]));
}

#[test]
fn the_zoo_has_its_answers() {
    let zoo = Ontology::load(&[zoo("ttl")], &Terms::new()).unwrap();
    let reasoner = Reasoner::new(&zoo);
    assert_eq!(lines(&zoo, &reasoner.classify(Extent::All).unwrap()), set(["C D"]));
    assert_eq!(lines(&zoo, &reasoner.realize(Extent::Direct).unwrap()), set(["a C", "twin C"]));
    assert!(lines(&zoo, &reasoner.relations().unwrap()).contains("twin t c"));
}

#[test]
fn a_cycle_is_one_node_and_the_output_reloads() {
    let cycle = ontology(
        "SubClassOf(:A :B) SubClassOf(:B :A) SubClassOf(:B :C) SubClassOf(:C :D) SubClassOf(:A :D) SubClassOf(owl:Thing :D) SubClassOf(:E owl:Nothing)",
    );
    let direct = Reasoner::new(&cycle).classify(Extent::Direct).unwrap();
    assert_eq!(lines(&cycle, &direct), set(["A B", "B A", "A C", "B C", "C D", "E Nothing"]));
    let all = |ontology: &Ontology| {
        listing(
            &Reasoner::new(ontology).classify(Extent::All).unwrap(),
            ontology.terms(),
            Format::Ofn,
        )
    };
    for format in [Format::Ofn, Format::Ttl] {
        assert_eq!(all(&load(&listing(&direct, cycle.terms(), format)).unwrap()), all(&cycle));
    }
}

#[test]
fn imports_resolve_to_local_files_or_are_reported() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write(
        "main.ofn",
        "Ontology(<urn:main> Import(<urn:listed>) Import(<http://example.org/beside>) Import(<urn:lost>))",
    );
    write(
        "catalog-v001.xml",
        r#"<catalog><uri name="urn:listed" uri="other%20name.ofn"/></catalog>"#,
    );
    write("other name.ofn", "Ontology(Import(<urn:main>) SubClassOf(<urn:A> <urn:B>))");
    write("beside.ttl", "<urn:B> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <urn:C> .");
    let ontology = Ontology::load(&[folder.path().join("main.ofn")], &Terms::new()).unwrap();
    assert_eq!(
        logical(&ontology),
        set(["SubClassOf(<urn:A> <urn:B>)", "SubClassOf(<urn:B> <urn:C>)"])
    );
    assert_eq!(
        ontology.left_out().causes().collect::<Vec<_>>(),
        [("an import with no local file", 1)]
    );
}

#[test]
fn a_fault_has_its_line_and_cause() {
    let deep = format!("SubClassOf(<a:a>\n{}", "ObjectComplementOf(".repeat(100_000));
    for (text, line, cause) in [
        ("Ontology(\nSubClassOf(<a:a>)\n)", 2, "needs another argument"),
        ("Ontology(\n\nSubClassOf(x:a <a:b>))", 3, "`x:` is not declared"),
        ("Ontology(\nSubClassOf(<a:a> <a:b>)", 2, "the text ends"),
        ("Ontology(\nSubclassOf(<a:a> <a:b>))", 2, "not a kind of axiom"),
        (&deep, 2, "nest deeper"),
        ("<a:a> <a:b> <a:c> .\n<a:a> <a:b> .\n", 2, "invalid Turtle"),
        (
            "<?xml version=\"1.0\"?>\n<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\n<x:y/>\n</rdf:RDF>",
            3,
            "invalid RDF/XML",
        ),
        (
            "<Ontology>\n\n<SubClassOf><Class IRI=\"a:a\"/></SubClassOf></Ontology>",
            3,
            "needs another argument",
        ),
        ("[Term]\nid: A:1\nis_a:\n", 3, "number of identifiers"),
    ] {
        let error = load(text.as_bytes()).unwrap_err();
        assert!(
            error.message().contains(cause) && error.place().unwrap().line == Some(line),
            "{error}"
        );
    }
}

#[test]
fn a_file_cut_anywhere_is_no_panic_and_xml_is_refused() {
    for syntax in SYNTAXES {
        let bytes = std::fs::read(zoo(syntax)).unwrap();
        for end in (0..bytes.len() - 2).step_by(7) {
            let refused = load(&bytes[..end]).is_err();
            assert!(
                refused || !["rdf", "owx", "ofn"].contains(&syntax) || end < 100,
                "{syntax} cut at {end}"
            );
        }
    }
}

#[test]
fn malformed_and_circular_rdf_is_not_passed_over() {
    let turtle = |triples: &str| {
        let prefixes = "@prefix : <urn:x:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .";
        load(format!("{prefixes} {triples}").as_bytes())
    };
    assert_eq!(
        turtle(":A owl:equivalentClass [ owl:someValuesFrom :B ] .").unwrap().left_out().count(),
        1
    );
    let circular = turtle(":A owl:equivalentClass _:x . _:x owl:complementOf _:x .").unwrap_err();
    assert!(circular.message().contains("contains itself"), "{circular}");
}

#[test]
fn a_large_file_is_read_alike_when_a_string_spans_its_cuts() {
    let axioms = "SubClassOf(:A :B)\n".repeat(40_000);
    let ontology = ontology(&format!(
        "{axioms}AnnotationAssertion(rdfs:comment :A \"\n{axioms}\")\nSubClassOf(:B :C)"
    ));
    assert_eq!(ontology.axioms().len(), 40_001);
    assert_eq!(ontology.place(&ontology.axioms()[40_000]).line, Some(80_005));
    let plain = crate::ontology(&axioms.repeat(2));
    assert_eq!(plain.place(&plain.axioms()[79_999]).line, Some(80_002));
}

#[test]
fn names_are_found_and_shown_without_ambiguity() {
    let ontology = ontology(
        "SubClassOf(:A <urn:one#B>) SubClassOf(<urn:one#A> <urn:two#B>) SubClassOf(:C :A)",
    );
    let (vocabulary, terms) = (ontology.vocabulary(), ontology.terms());
    let found = |name| {
        vocabulary
            .lookup(name, &[Entity::Class])
            .map(|found| found.map(|(_, iri)| vocabulary.short_name(iri)))
    };
    assert_eq!(found("A").unwrap().as_deref(), Some(":A"));
    assert_eq!(found("C").unwrap().as_deref(), Some("C"));
    assert_eq!(found("D").unwrap(), None);
    assert!(found("B").unwrap_err().message().contains("ambiguous"));
    assert_eq!(vocabulary.short_name(terms.iri("urn:two#B")), "<urn:two#B>");
}

#[test]
fn triples_stream_with_their_prefixes() {
    let mut ages = 0;
    for syntax in ["ttl", "rdf"] {
        let prefixes = read_triples(&zoo(syntax), |triple| {
            ages += usize::from(triple.predicate.as_str().ends_with("#age"));
            Ok(())
        });
        assert!(prefixes.unwrap().contains_key("owl") || syntax == "rdf");
    }
    assert_eq!(ages, 4);
}
