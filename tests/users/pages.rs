//! What the HTML reports say.

use std::fmt::Write;

use itertools::Itertools;
use regex::Regex;

use crate::{Folder, HOSTILE, assert_has};

/// The words of a page, without its markup.
fn text(page: &str) -> String {
    let body =
        Regex::new("(?s)<(style|script)>.*?</(style|script)>").unwrap().replace_all(page, "");
    Regex::new("<[^>]*>").unwrap().replace_all(&body, " ").split_whitespace().join(" ")
}

/// The cafés, with markup in the labels of a class, an individual and a table's cell.
pub fn hostile_cafes() -> Folder {
    let folder = Folder::with_examples();
    for label in ["seaside café", "the café", "café with a terrace"] {
        folder.edit("cafes/cafes.ofn", &format!("\"{label}\""), &format!("\"{label} {HOSTILE}\""));
    }
    for table in ["tables/cafes.csv", "tables/days.csv", "predictions.csv"] {
        folder.edit(&format!("cafes/{table}"), "Bell,", &format!("Bell {HOSTILE},"));
    }
    folder
}

/// The gain from `source` to `target` in [`own_scores`]. Even domains suit each other.
pub fn own_gain(source: usize, target: usize) -> f64 {
    let noise = ((source * 37 + target * 101) % 61) as f64 / 10_000.0;
    noise + if (source | target).is_multiple_of(2) { 0.02 } else { -0.01 }
}

pub fn own_name(domain: usize) -> String {
    format!("d{domain}{}", if domain == 4 { HOSTILE } else { "" })
}

/// Writes `e.tsv` and `s.csv`.
pub fn own_scores(folder: &Folder, domains: usize) {
    let (mut entailments, mut scores) = (String::new(), "source,target,fti\n".to_owned());
    for (source, name) in (0..domains).map(|domain| (domain, own_name(domain))) {
        let parity = ["even", "odd"][source % 2];
        writeln!(entailments, "{name}\t{parity} {HOSTILE}\n{name}\tfifth {}", source % 5).unwrap();
        for target in (0..domains).filter(|&target| target != source && (source, target) != (1, 2))
        {
            writeln!(scores, "{name},{},{}", own_name(target), own_gain(source, target)).unwrap();
        }
    }
    folder.write("e.tsv", entailments).write("s.csv", scores);
}

#[test]
fn a_transfer_page_words_the_findings_and_proves_them() {
    let folder = Folder::with_examples();
    let line = "explain transfer cafes/transfer.toml --json --html";
    let found = folder.run(&format!("{line} a.html")).json();
    let page = text(&folder.read("a.html"));
    let helped = format!("helped in {} of 240 transfers", found["overview"]["positive"]);
    assert_has(
        &page,
        &[
            "predicts whether the day is a busy day",
            &helped,
            "Confirmed Transfer works better when source and target share the café is a seaside café",
            "Coast is a stretch of shore the knowledge base",
            "if X is in Y and Y is in Z, then X is in Z cafes.ofn:",
            "if X is a café and is in a stretch of shore, then X is a seaside café cafes.ofn:",
            "Cragby song : it contradicts the ontology Cragby is a town (your data) Cragby is a song",
            "if X is a town, it is false that X is a song (cafes.ofn:",
            "Every axiom of the ontology was used in full.",
        ],
    );
    assert!(!page.contains("http") && !page.contains("is not shown"), "{page}");

    folder.run(&format!("{line} b.html --threads 1")).success();
    assert!(folder.read("a.html") == folder.read("b.html"), "the page depends on the threads");

    let beyond = "SubClassOf(:Cafe ObjectUnionOf(:Town :Shore))\nSubClassOf(:TerraceCafe :Cafe)";
    folder.edit("cafes/cafes.ofn", "SubClassOf(:TerraceCafe :Cafe)", beyond);
    folder.run(&format!("{line} c.html --paper")).success();
    let page = text(&folder.read("c.html"));
    assert_has(&page, &["was left out , so facts may", "ObjectUnionOf", "Passes the paper's test"]);
    assert!(!page.contains("Confirmed Transfer"));
}

#[test]
fn a_classifier_page_has_the_matrix_the_curve_and_the_exceptions_rows() {
    let folder = Folder::with_examples();
    let found = folder.run("explain classifier cafes/classifier.toml --json --html a.html").json();
    let page = text(&folder.read("a.html"));
    let [tp, fp, missed, tn] = ["tp", "fp", "fn", "tn"].map(|key| &found[key]);
    let matrix = format!("says yes {tp} {missed} The classifier says no {fp} {tn}");
    assert_has(&page, &["x is a market day", "is a café with a terrace", &matrix, "Fidelity"]);

    let days = folder.read("cafes/tables/days.csv");
    let wrong = ["false_positives", "false_negatives"].map(|key| found[key].as_array().unwrap());
    assert!(wrong.iter().all(|examples| !examples.is_empty()));
    for example in wrong.into_iter().flatten() {
        let key = example.as_str().unwrap().rsplit('#').next().unwrap().replace('_', ",");
        let (line, row) = (1..).zip(days.lines()).find(|(_, row)| row.starts_with(&key)).unwrap();
        let mapped_cells = row.rsplit_once(',').unwrap().0.replace(',', " ");
        assert_has(&page, &[&format!("days.csv:{line} {mapped_cells}")]);
    }
}

#[test]
fn users_text_is_escaped() {
    let folder = hostile_cafes();
    own_scores(&folder, 8);
    for (line, scripts) in [
        ("classifier cafes/classifier.toml --query 'WarmDay(x), at(x, y), TerraceCafe(y)'", 0),
        ("transfer cafes/transfer.toml", 1),
        ("transfer --entailments e.tsv --scores s.csv", 1),
    ] {
        folder.run(&format!("explain {line} --html a.html")).success();
        let page = folder.read("a.html");
        assert!(page.contains("&lt;/script&gt;&lt;/title&gt;&lt;img") && !page.contains("<img"));
        assert_eq!(page.matches("</script>").count(), scripts, "{line}");
    }
}

#[test]
fn a_page_with_nothing_to_test_says_so() {
    let folder = Folder::new();
    folder.write("e.tsv", "a\tx\nb\tx\n").write("s.csv", "source,target,fti\na,b,0\n");
    folder.run("explain transfer --entailments e.tsv --scores s.csv --html a.html").success();
    let page = folder.read("a.html");
    assert_has(&text(&page), &["there is none to test", "no score for 1 pair"]);
    assert!(!page.contains("NaN"));
}

#[test]
fn a_page_that_cannot_be_written_is_refused_before_the_run() {
    Folder::new().run("explain transfer absent.toml --html no/a.html").refused(&["no folder no"]);
}

#[test]
fn a_rejection_by_a_constraint_is_proved_from_the_axioms() {
    let folder = Folder::with_examples();
    let constraint = r#"reject("Cragby has no room for music") :- candidate(x), Tune(x), Town(x)."#;
    folder.write("cafes/deny.dl", constraint);
    folder.edit("cafes/transfer.toml", "follow  ", "constraints = 'deny.dl'\nfollow  ");
    folder.edit("cafes/cafes.ofn", "DisjointClasses(:Town :Song)", "SubClassOf(:Song :Tune)");
    let checked = folder.run("check cafes/transfer.toml --json").json();
    let decisions = checked["imports"]["gazetteer"].as_array().unwrap().iter();
    let candidates = decisions.flat_map(|decision| decision["candidates"].as_array().unwrap());
    let rejection = candidates.map(|one| &one["rejection"]).filter(|one| !one.is_null());
    let proof = rejection.exactly_one().ok().unwrap()["proof"].as_array().unwrap();
    let expected = [
        "Cragby is a song (the knowledge base)",
        "Cragby is a town (your data)",
        "if X is a song, then X is a tune (cafes.ofn:34)",
        "so Cragby is a tune",
    ];
    assert_eq!(proof.iter().map(|line| line.as_str().unwrap()).sorted().collect_vec(), expected);
}
