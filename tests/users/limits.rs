//! Input past a limit is refused with the limit's name, and input just within it is read.

use std::io::Write;

use crate::Folder;

const RDF: &str = r#"xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#""#;

/// `A ⊑ B` in RDF/XML and in OWL/XML, with `name` for A's IRI.
fn xml(entities: &str, name: &str) -> [String; 2] {
    let head = format!("<?xml version=\"1.0\"?>\n<!DOCTYPE x [\n{entities}]>\n");
    [
        format!(
            r#"{head}<rdf:RDF {RDF}><owl:Class rdf:about="{name}"><rdfs:subClassOf rdf:resource="urn:x:B"/></owl:Class></rdf:RDF>"#
        ),
        format!(
            r#"{head}<Ontology><SubClassOf><Class IRI="{name}"/><Class IRI="urn:x:B"/></SubClassOf></Ontology>"#
        ),
    ]
}

#[test]
fn entities_may_nest_but_not_explode() {
    let folder = Folder::with_examples();
    for text in xml("<!ENTITY a 'urn:'>\n<!ENTITY b \"&a;x:\">\n", "&b;A") {
        let listing = folder.write("o.owl", text).run("classify o.owl --format tsv").success();
        assert_eq!(listing, "urn:x:A\turn:x:B\n");
    }
    let laugh = |n: usize| format!("<!ENTITY e{} \"{}\">\n", n + 1, format!("&e{n};").repeat(10));
    let laughs = "<!ENTITY e0 \"ha\">\n".to_owned() + &(0..12).map(laugh).collect::<String>();
    let wide = format!("<!ENTITY e \"{}\">", "a".repeat(4000));
    for (texts, limit) in
        [(xml(&laughs, "&e12;"), "4096 bytes"), (xml(&wide, &"&e;".repeat(5000)), "20 times")]
    {
        for text in &texts {
            folder.write("o.owl", text).run("classify o.owl").refused(&["o.owl", limit]);
        }
        // A knowledge base is streamed, and its declarations may lie beyond the part that is sniffed.
        let late = texts[0].replacen('\n', &format!("<!--{}-->", " ".repeat(70_000)), 1);
        for text in [&texts[0], &late] {
            folder.write("kb.rdf", text);
            folder
                .run("explain transfer cafes/transfer.toml --external kb.rdf")
                .refused(&["kb.rdf", "entit"]);
        }
    }
}

/// `A ⊑ ∃r.∃r.….B` in each syntax that nests.
fn nested(depth: usize) -> [String; 4] {
    let nest =
        |open: &str, inner: &str, close: &str| open.repeat(depth) + inner + &close.repeat(depth);
    let owl = "http://www.w3.org/2002/07/owl#";
    [
        format!("SubClassOf(<urn:A> {})", nest("ObjectSomeValuesFrom(<urn:r> ", "<urn:B>", ")")),
        format!(
            "<urn:A> <http://www.w3.org/2000/01/rdf-schema#subClassOf> {} .",
            nest(
                &format!(
                    "[ a <{owl}Restriction> ; <{owl}onProperty> <urn:r> ; <{owl}someValuesFrom> "
                ),
                "<urn:B>",
                " ]"
            )
        ),
        format!(
            r#"<Ontology ><SubClassOf><Class IRI="urn:A"/>{}</SubClassOf></Ontology>"#,
            nest(
                r#"<ObjectSomeValuesFrom><ObjectProperty IRI="urn:r"/>"#,
                r#"<Class IRI="urn:B"/>"#,
                "</ObjectSomeValuesFrom>"
            )
        ),
        format!(
            r#"<rdf:RDF {RDF}><owl:Class rdf:about="urn:A"><rdfs:subClassOf>{}</rdfs:subClassOf></owl:Class></rdf:RDF>"#,
            nest(
                r#"<owl:Restriction><owl:onProperty rdf:resource="urn:r"/><owl:someValuesFrom>"#,
                r#"<owl:Class rdf:about="urn:B"/>"#,
                "</owl:someValuesFrom></owl:Restriction>"
            )
        ),
    ]
}

#[test]
fn deep_nesting_is_refused_and_overflows_no_stack() {
    let folder = Folder::with_examples();
    for (deep, too_deep) in nested(990).into_iter().zip(nested(20_000)) {
        assert!(folder.write("o", deep).run("check o").success().starts_with("consistent"));
        folder.write("o", too_deep).run("check o").refused(&["deeper than", "1000"]);
    }
    let nest =
        |open: &str, inner: &str, close: &str| open.repeat(30_000) + inner + &close.repeat(30_000);
    for rule in [nest("(", "1", ")"), nest("-", "1", ""), nest("", "1", "+1")] {
        folder
            .write("p.dl", format!(".decl n(x: number)\n.output n\nn({rule})."))
            .run("rules check p.dl")
            .refused(&["p.dl:3"]);
    }
    folder
        .write("p.toml", format!("data = {}", nest("[", "1", "]")))
        .run("check p.toml")
        .refused(&["p.toml"]);
    folder.write("q.rq", format!("ASK {}", nest("{", "", "}")));
    folder.run("query classifier.toml --sparql q.rq").refused(&["q.rq"]);
    let score = nest("(", "1", ")");
    folder.run(&format!("explain classifier classifier.toml --score {score}")).refused(&["score"]);
}

#[test]
fn a_gzip_bomb_is_refused_early() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    member.write_all(&vec![b' '; 4 << 20]).unwrap();
    let (folder, member) = (Folder::with_examples(), member.finish().unwrap());
    folder.write("o.gz", member.repeat(2000)).run("classify o.gz").refused(&["o.gz", "500 times"]);
    std::fs::File::create(folder.path("big")).unwrap().set_len(5 << 30).unwrap();
    folder.run("classify big").refused(&["4 GiB"]);
}

#[test]
fn borders_past_their_limit_are_not_copied() {
    let folder = Folder::with_examples();
    let line = "explain classifier cafes/classifier.toml --json";
    let shared = folder.run(&format!("{line} --max-border-facts 100")).json();
    assert_eq!(shared["borders_copied"], false);
    assert_eq!(shared["query"], "WarmDay(x), at(x, y), TerraceCafe(y) ; MarketDay(x)");
    folder.run(&format!("{line} --radius 65")).refused(&["`radius` must be from 0 to 64"]);
}
