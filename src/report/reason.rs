//! The results of reasoning, as text and JSON.

use std::fmt::Write;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::datalog::{Term, Terms};
use crate::error::Error;
use crate::owl::iri::{OWL, RDF};
use crate::owl::{Axiom, LeftOut, Ontology};
use crate::reason::{Answer, Answers, Listing, Topic, Why};

/// A result in both of its forms.
pub struct Report {
    pub text: String,
    pub json: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// OWL functional syntax
    #[default]
    Ofn,
    /// Turtle
    Ttl,
    /// Tab-separated IRIs
    Tsv,
}

/// A listing as a file. TSV has no room to say what was left out, so the caller must.
pub fn listing(listing: &Listing, terms: &Terms, format: Format) -> Vec<u8> {
    let Listing { topic, triples, vocabulary, universal, left_out } = listing;
    let equivalent = terms.iri(&format!("{OWL}equivalentClass"));
    let entity = if *topic == Topic::Relations { "ObjectProperty" } else { "Class" };
    let mut head = String::new();
    if format != Format::Tsv {
        if !left_out.is_empty() {
            head.extend(
                left_out.to_string().split(['\n', '\r']).flat_map(|line| ["# ", line, "\n"]),
            );
        }
        let (opening, before, after) = match format {
            Format::Ofn => {
                ("Ontology(\n".to_owned(), format!("Declaration({entity}(<"), ">))\n".to_owned())
            }
            _ => (
                format!("[] <{RDF}type> <{OWL}Ontology> .\n"),
                "<".to_owned(),
                format!("> a <{OWL}{entity}> .\n"),
            ),
        };
        head += &opening;
        vocabulary.iter().for_each(|&name| head.extend([&before, &*terms.show(name), &after]));
        head.extend(universal.iter().map(|&name| match format {
            Format::Ofn => format!("EquivalentClasses(<{OWL}Thing> <{}>)\n", terms.show(name)),
            _ => format!("<{}> <{OWL}equivalentClass> <{OWL}Thing> .\n", terms.show(name)),
        }));
    }
    let lines = |triples: &[[Term; 3]]| {
        let mut text = String::with_capacity(triples.len() * 128);
        for triple in triples {
            let [s, p, o] = &triple.map(|name| terms.show(name));
            let parts: &[&str] = match (format, topic) {
                (Format::Tsv, Topic::Relations) => &[s, "\t", p, "\t", o, "\n"],
                (Format::Tsv, _) => &[s, "\t", o, "\n"],
                (Format::Ttl, _) => &["<", s, "> <", p, "> <", o, "> .\n"],
                (_, Topic::Relations) => {
                    &["ObjectPropertyAssertion(<", p, "> <", s, "> <", o, ">)\n"]
                }
                (_, Topic::Types) => &["ClassAssertion(<", o, "> <", s, ">)\n"],
                _ if triple[1] != equivalent => &["SubClassOf(<", s, "> <", o, ">)\n"],
                _ if s < o => &["EquivalentClasses(<", s, "> <", o, ">)\n"],
                _ => &[],
            };
            text.extend(parts.iter().copied());
        }
        text
    };
    let mut bytes = head.into_bytes();
    // A few chunks at a time, so that the text is never held twice.
    for batch in triples.chunks(1 << 14) {
        let texts: Vec<_> = batch.par_chunks(1 << 10).map(lines).collect();
        texts.iter().for_each(|text| bytes.extend(text.as_bytes()));
    }
    bytes.extend(if format == Format::Ofn { &b")\n"[..] } else { b"" });
    bytes
}

pub fn listing_json(listing: &Listing, terms: &Terms) -> Value {
    let (key, columns) = match listing.topic {
        Topic::Classes => ("subsumptions", &[0, 2][..]),
        Topic::Types => ("types", &[0, 2][..]),
        Topic::Relations => ("relations", &[0, 1, 2][..]),
    };
    let row =
        |triple: &[Term; 3]| columns.iter().map(|&column| terms.show(triple[column])).collect_vec();
    let rows = listing.triples.iter().map(row).collect_vec();
    json!({ "consistent": consistent(&listing.left_out), "complete": listing.left_out.is_empty(), "left_out": listing.left_out, key: rows })
}

/// `true`, or null if what was left out could contradict the rest.
fn consistent(left_out: &LeftOut) -> Option<bool> {
    left_out.is_empty().then_some(true)
}

/// The verdict on an ontology in which no contradiction was found.
pub fn check(ontology: &Ontology, left_out: &LeftOut) -> Report {
    let axioms = ontology.axioms().iter().filter(|stated| !stated.axiom.is_declaration()).count();
    let verdict = if left_out.is_empty() { "consistent" } else { "unknown" };
    let because =
        if left_out.is_empty() { "" } else { ": the axioms that were used are consistent" };
    Report {
        text: format!("{verdict}{because}\nLogical axioms: {axioms}.\n{left_out}\n"),
        json: json!({
            "verdict": verdict, "consistent": consistent(left_out), "axioms": axioms,
            "complete": left_out.is_empty(), "left_out": left_out,
        }),
    }
}

pub fn inconsistent(reason: &Error) -> Report {
    let json =
        json!({ "verdict": "inconsistent", "consistent": false, "reason": reason.message() });
    Report { text: format!("inconsistent\n{}\n", reason.message()), json }
}

fn words(answer: Answer) -> &'static str {
    match answer {
        Answer::Entailed => "entailed",
        Answer::NotEntailed => "not entailed",
        Answer::Unknown => "unknown",
    }
}

pub fn entails(ontology: &Ontology, axioms: &[Axiom], answers: &Answers) -> Report {
    let shown = axioms.iter().map(|axiom| axiom.show(ontology.terms(), ontology.prefixes()));
    let rows = shown.zip(answers.answers.iter().map(|&answer| words(answer))).collect_vec();
    let mut text = rows.iter().map(|(axiom, answer)| format!("{answer}\t{axiom}\n")).join("");
    if !answers.left_out.is_empty() {
        text += &format!("{}\n", answers.left_out);
    }
    let rows = rows.iter().map(|(axiom, verdict)| json!({ "axiom": axiom, "verdict": verdict }));
    let json = json!({
        "verdict": words(answers.overall()), "axioms": rows.collect_vec(),
        "complete": answers.left_out.is_empty(), "left_out": answers.left_out,
    });
    Report { text, json }
}

/// The text has labels in place of names, and the JSON has functional syntax.
pub fn why(ontology: &Ontology, why: &Why) -> Report {
    let exact = |axiom: &Axiom| axiom.show(ontology.terms(), ontology.prefixes());
    let mut text = match &why.conclusion {
        Some(axiom) => format!("{} is entailed.\n", ontology.describe(axiom)),
        None => "The ontology is inconsistent.\n".to_owned(),
    };
    text += match (why.justification.is_empty(), why.minimal) {
        (true, _) => "\nIt needs no axioms.\n",
        (_, true) => "\nJustification:\n",
        (_, false) => "\nJustification, too long to be checked for spare axioms:\n",
    };
    let mut justification = Vec::new();
    for (number, stated) in (1..).zip(&why.justification) {
        let place = ontology.place(stated);
        let _ = writeln!(text, "  [{number}] {}  ({place})", ontology.describe(&stated.axiom));
        justification.push(
            json!({ "axiom": exact(&stated.axiom), "file": &*place.file, "line": place.line }),
        );
    }
    text += if why.steps.is_empty() { "" } else { "\nProof:\n" };
    let mut proof = Vec::new();
    for (number, step) in (1..).zip(&why.steps) {
        let [steps, axioms] =
            [&step.steps, &step.axioms].map(|set| set.iter().map(|at| at + 1).collect_vec());
        let premises = steps
            .iter()
            .map(usize::to_string)
            .chain(axioms.iter().map(|n| format!("[{n}]")))
            .join(", ");
        let ground = match (step.supposed, &*premises) {
            (true, _) => "supposed, since an empty class is under any other".to_owned(),
            (_, "") => "always true".to_owned(),
            _ => format!("from {premises}"),
        };
        let _ = writeln!(text, "  {number}. {}  {ground}", ontology.describe(&step.conclusion));
        proof.push(json!({ "conclusion": exact(&step.conclusion), "supposed": step.supposed, "steps": steps, "axioms": axioms }));
    }
    let verdict = if why.conclusion.is_some() { "entailed" } else { "inconsistent" };
    let axiom = why.conclusion.as_ref().map(exact);
    Report {
        text,
        json: json!({ "verdict": verdict, "axiom": axiom, "justification": justification, "minimal": why.minimal, "proof": proof }),
    }
}

/// The root causes first, and then the classes that are empty because of them.
pub fn unsatisfiable(
    ontology: &Ontology,
    roots: &[Why],
    derived: &[Term],
    left_out: &LeftOut,
) -> Report {
    let (mut texts, roots): (Vec<_>, Vec<_>) = roots
        .iter()
        .map(|root| why(ontology, root))
        .map(|report| (report.text, report.json))
        .unzip();
    let derived = derived.iter().map(|&class| ontology.show(class)).collect_vec();
    if texts.is_empty() {
        texts.push("No contradiction and no unsatisfiable class was found.\n".to_owned());
    }
    texts.extend(
        (!derived.is_empty())
            .then(|| format!("Unsatisfiable because of these:\n  {}\n", derived.join("\n  "))),
    );
    texts.extend((!left_out.is_empty()).then(|| format!("{left_out}\n")));
    let json = json!({ "roots": roots, "derived": derived, "complete": left_out.is_empty(), "left_out": left_out });
    Report { text: texts.join("\n"), json }
}
