//! Seeded mutation fuzzing: whatever a parser is given, it returns a result or a printable error.
//!
//! `SURNIA_FUZZ=100` tries a hundred times as many cases.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use surnia::Result;
use surnia::classifier::{Knowledge, Score};
use surnia::datalog::{Engine, Plan, Program, Terms, fact_files};
use surnia::owl::{Ontology, read_triples};
use surnia::progress::Progress;
use surnia::project::ProjectFile;
use surnia::project::classifier::{Settings, Sources};
use surnia::reason::{Extent, Reasoner};
use surnia::rules::Rules;
use surnia::source::{self, ChangeStream, Csv, Database, R2rml, Spelling};
use surnia::transfer::evidence::{self, Scores};

use crate::{Folder, repository};

/// Pieces that often lie at the edge of what a parser expects, separated by `§`.
const PIECES: &str = "(§)§[§]§{§}§<§>§\"§'§\\§#§!§:§;§,§.§=§-§_§?§@§^^§&§%§/*§//§\n§\r§\t§ §\0§é§İ§😀§\u{feff}§\
                      0§-1§1e999§NaN§0.5§18446744073709551616§-9223372036854775808§\"\"§<>§_:b§{}§&#0;§\\u{§]]>";

fn mutate(random: &mut ChaCha8Rng, seed: &str) -> Vec<u8> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let characters: Vec<char> = seed.chars().collect();
    let tokens = characters.chunk_by(|&a, &b| is_word(a) && is_word(b));
    let mut tokens: Vec<String> = tokens.map(String::from_iter).collect();
    for _ in 0..random.random_range(1..=3) {
        tokens.push(String::new());
        let [at, other] = [(); 2].map(|()| random.random_range(0..tokens.len()));
        let span = at..tokens.len().min(at + random.random_range(1..12));
        let piece = PIECES.split('§').choose(random).unwrap().to_owned();
        let word = tokens.iter().filter(|token| token.starts_with(is_word)).choose(random).cloned();
        let next_word =
            (at..tokens.len()).find(|&at| tokens[at].starts_with(is_word)).unwrap_or(at);
        match random.random_range(0..10) {
            0 => drop(tokens.drain(span)),
            1 => drop(tokens.splice(other..other, tokens[span].to_vec())),
            2 => tokens.insert(at, piece),
            3 => tokens[next_word] = piece,
            4 => tokens.swap(at, other),
            5 if at.is_multiple_of(4) => tokens.truncate(at),
            5 => tokens[at].clear(),
            // A word for a word often still parses, and so reaches the later checks.
            _ => tokens[next_word] = word.unwrap_or(piece),
        }
    }
    let mut bytes = tokens.concat().into_bytes();
    if let Some(byte) = bytes.choose_mut(random).filter(|_| random.random_ratio(1, 30)) {
        *byte = random.random();
    }
    bytes
}

/// Gives `read` the file `name` with the `seed`, and then with `cases` mutations of it.
fn fuzz(folder: &Folder, name: &str, seed: &str, cases: u64, read: impl Fn(&Path) -> Result<()>) {
    let factor = std::env::var("SURNIA_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    let (path, mut refused) = (folder.path(name), 0);
    folder.write(name, seed);
    read(&path).unwrap();
    for case in 0..cases * factor {
        let bytes = mutate(&mut ChaCha8Rng::seed_from_u64(case), seed);
        folder.write(name, &bytes);
        match catch_unwind(AssertUnwindSafe(|| read(&path).map_err(|error| error.render()))) {
            Ok(outcome) => refused += u64::from(outcome.is_err()),
            Err(_) => panic!("case {case} of {name} panics:\n{}", String::from_utf8_lossy(&bytes)),
        }
    }
    println!("{name}: {refused} of {} refused", cases * factor);
    assert!(0 < refused && refused < cases * factor, "{name}: the cases do not vary");
    folder.write(name, seed);
}

fn bundled(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn load(project: &Path) -> Result<Knowledge> {
    Sources::of(&ProjectFile::read(project)?).load(true, &Rules::default(), Engine::Batch)
}

#[test]
fn ontologies() {
    let folder = Folder::new();
    for name in ["zoo.ofn", "zoo.obo", "zoo.owx", "zoo.rdf", "zoo.ttl", "cafes.ofn"] {
        let home = if name == "cafes.ofn" { "datasets/cafes" } else { "tests/reason/syntaxes" };
        fuzz(&folder, name, &bundled(&format!("{home}/{name}")), 600, |path| {
            let _ = read_triples(path, |_| Ok(())).map_err(|error| error.render());
            let ontology = Ontology::load(&[path], &Terms::new())?;
            for stated in ontology.axioms() {
                ontology.describe(&stated.axiom);
                ontology.vocabulary().axiom_in_words(&stated.axiom);
            }
            // Reasoning costs a hundred times what reading does, so only some cases go on.
            if path.metadata().unwrap().len().is_multiple_of(16) {
                Reasoner::new(&ontology).classify(Extent::Direct)?;
            }
            Ok(())
        });
    }
}

#[test]
fn rules_and_facts() {
    let folder = Folder::new();
    let program = r#".prefix p: <urn:p:>
        .decl e(a: symbol, b: any, w: number) .input e
        .decl r(a: any, n: any) .output r
        @first r(a, w * 2 - 1 / 3) :- e(a, _, w), !e(_, a, _) ; e(_, a, w), w >= -0.5.
        r(<p:{a}>, n), r(cat(a, "\t"), n % 2) :- e(a, _, _), n = sum w : { e(a, _, w), w != 3 }.
        r(a, k) :- e(a, _, t), k = latest 2 by (w, b) : { e(a, b, w), w <= t }. /* no more */
        r("x", n) :- n = count : { e(_, _, _) }."#;
    let run = |_: &Path| {
        let (program, terms) = (source::read_rules(&[folder.path("p.dl")])?, Terms::new());
        let plan = Plan::new(&program, &terms)?;
        // A mutation that reads `r` may never end.
        if !is_recursive(&program) {
            let facts =
                plan.run(&fact_files::read(&program, folder.0.path(), &terms)?, Engine::Batch)?;
            fact_files::json(&program, &facts, &terms);
        }
        Ok(())
    };
    folder.write("p.dl", program);
    fuzz(&folder, "e.facts", "a\tb\t1\nb\t007\t-2\nc\t1.5\t3\n", 200, run);
    fuzz(&folder, "p.dl", program, 1500, run);
}

fn is_recursive(program: &Program) -> bool {
    let heads = || program.rules.iter().flat_map(|rule| &rule.heads);
    let mut body = program.rules.iter().flat_map(|rule| &rule.body);
    body.any(|literal| match literal {
        surnia::datalog::ast::Literal::Atom(read) => {
            heads().any(|head| head.relation.text == read.relation.text)
        }
        _ => false,
    })
}

#[test]
fn tables_scores_and_changes() {
    let folder = Folder::new();
    let table = "Title\n\nid;name;size;day\n7;\"A; \"\"B\"\"\";1.200,5;1/2/2024\n008;x;NA;2024-02-01\n9;;-1e3;\n";
    fuzz(&folder, "t.csv", table, 2000, |path| {
        let (csv, dates) = (Csv::read(path)?, Some("%d/%m/%Y".to_owned()));
        let columns = Vec::from_iter(0..csv.header().len());
        csv.columns(&columns, &Spelling { dates, ..Spelling::default() }, &Terms::new()).map(drop)
    });
    let explain = |_: &Path| {
        let knowledge = evidence::Knowledge::read(&folder.path("e.tsv"))?;
        let scores = Scores::read(&folder.path("s.csv"), &knowledge, [1.0, 1.0])?;
        let settings = evidence::Settings { permutations: 19, ..Default::default() };
        let evidence = evidence::find(&knowledge, &scores, &settings)?;
        let explanation =
            surnia::report::transfer::TransferExplanation { training: None, evidence };
        surnia::report::html::scores(&knowledge, &scores, &explanation);
        assert!(!explanation.to_string().is_empty());
        Ok(())
    };
    let scores = "source,target,fti\na,b,0.1\nb,a,-0.2\na,c,0.3\nc,a,1\nb,c,0\nd,c,2\nc,d,0.5\n";
    folder.write("s.csv", scores);
    fuzz(&folder, "e.tsv", "a\tx\nb\tx\nb\t\"y\"\nc\ty\nd\ty\nc\tx\n", 300, explain);
    fuzz(&folder, "s.csv", scores, 300, explain);

    let changes = "Prefix(e:=<urn:e:>)\n+ SubClassOf(e:A ObjectHasValue(e:r e:b))\ncommit\n\
                   TX .\nA <urn:a> <urn:p> \"1\"@en .\nD _:b <urn:p> <urn:c> <urn:g> .\nTC .\n";
    fuzz(&folder, "changes", changes, 1500, |path| {
        ChangeStream::open(path, &Default::default(), &Terms::new())?
            .try_for_each(|commit| commit.map(drop))
    });
}

#[test]
fn projects_and_mappings() {
    let folder = Folder::with_examples();
    fuzz(&folder, "p.toml", &folder.read("cafes/transfer.toml"), 1000, |path| {
        ProjectFile::read(path)?
            .section::<surnia::transfer::settings::Settings>("transfer")
            .map(drop)
    });
    let mapping = folder.read("students.dl")
        + "Student(<:s{x}>) :- ENR(x, c?, _), !LOC(c, _), n = count : { STUD(x) }, n > 0.";
    fuzz(&folder, "students.dl", &mapping, 500, |_| {
        load(&folder.path("classifier.toml")).map(drop)
    });
    let r2rml = r#"@prefix rr: <http://www.w3.org/ns/r2rml#> . @prefix : <urn:x:> .
        :m rr:logicalTable [ rr:tableName "STUD" ] ; rr:subjectMap [ rr:template "urn:s:{student}\\{" ; rr:class :S ; rr:termType rr:BlankNode ] .
        :n rr:logicalTable [ rr:sqlQuery "SELECT student FROM STUD" ] ; rr:subjectMap [ rr:template "urn:t:{student}" ; rr:graph :g ] ;
          rr:predicateObjectMap [ rr:predicate :p ; rr:objectMap [ rr:column "student" ; rr:language "en" ],
            [ rr:parentTriplesMap :m ; rr:joinCondition [ rr:child "student" ; rr:parent "student" ] ] ] ."#;
    fuzz(&folder, "m.ttl", r2rml, 600, |path| {
        R2rml::read(&[path])?
            .quads(&Database::open(&folder.path("tables"))?, Engine::Batch)
            .map(drop)
    });
}

#[test]
fn queries_labels_and_score_formulas() {
    let folder = Folder::with_examples();
    let knowledge = load(&folder.path("classifier.toml")).unwrap();
    let text = |path: &Path| surnia::files::read_text(path);
    let sparql = "SELECT ?x { { ?x a :ScientificStudent ; ^<urn:p>/<urn:q>|<urn:r> [] } UNION { ?x <urn:v> ?n FILTER(?n > 1.5 || ?n = \"a\") } }";
    fuzz(&folder, "q.rq", sparql, 300, |path| knowledge.answer(path, &text(path)?).map(drop));
    fuzz(&folder, "score", "max(z1, -z2 ^ 2) / (1.5e0 + atoms) - 0.1 * fn", 1000, |path| {
        text(path)?.parse::<Score>().map(drop)
    });
    let explain = |_: &Path| {
        let (labels, query) = (Some(folder.path("labels.csv")), Some(text(&folder.path("query"))?));
        let settings = Settings { labels, query, exceptions: true, ..Settings::default() };
        let explanation =
            settings.study(&Spelling::default())?.run(&knowledge, Progress::default())?;
        surnia::report::html::classifier(&explanation);
        Ok(())
    };
    fuzz(&folder, "query", "Student(x), MathStudent(x) ; ScientificStudent(x)", 150, explain);
    fuzz(&folder, "labels.csv", &folder.read("labels.csv"), 100, explain);
}
