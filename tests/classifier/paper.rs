//! The worked examples of the classifier paper.

use surnia::classifier::Border;
use surnia::datalog::Engine;
use surnia::project::ProjectFile;
use surnia::project::classifier::Sources;
use surnia::rules::Rules;

use crate::support::{Folder, NAMESPACE, counts, repository};

fn students() -> String {
    repository("datasets/students/classifier.toml").display().to_string()
}

#[test]
fn example_1_has_the_border_that_the_paper_lists() {
    let folder = Folder::new();
    folder.ontology(["", "r s z w", ""], "");
    folder.write(
        "m.dl",
        "r(x, y) :- R(x, y). s(x, y) :- S(x, y). z(x, y) :- Z(x, y). w(x, y) :- W(x, y).",
    );
    for (table, rows) in [("R", "a,b\nf,g"), ("S", "a,c"), ("Z", "c,d"), ("W", "d,e\ne,h")] {
        folder.write(&format!("data/{table}.csv"), format!("from,to\n{rows}\n"));
    }
    for engine in [Engine::Batch, Engine::Live] {
        let knowledge = folder.knowledge(engine);
        for notion in [Border::Keys, Border::Shared, Border::Forward] {
            let border =
                |radius| knowledge.border(&[&format!("{NAMESPACE}a")], notion, radius).unwrap();
            assert_eq!(border(0), ["R(a, b)", "S(a, c)"]);
            assert_eq!(border(1), ["R(a, b)", "S(a, c)", "Z(c, d)"]);
            assert_eq!(border(2), ["R(a, b)", "S(a, c)", "W(d, e)", "Z(c, d)"]);
        }
    }
}

#[test]
fn section_3_lists_the_forward_borders() {
    let project = ProjectFile::read(students().as_ref()).unwrap();
    let knowledge = Sources::of(&project).load(true, &Rules::default(), Engine::Batch).unwrap();
    let border = |student: &str, notion| {
        let iri = format!("https://example.org/students#{student}");
        knowledge.border(&[&iri], notion, 1).unwrap().join(" ")
    };
    for (student, rows) in [
        ("A10", "ENR(A10, Math, TV) LOC(TV, Rome) STUD(A10)"),
        ("B80", "ENR(B80, Math, Sap) LOC(Sap, Rome) STUD(B80)"),
        ("C12", "ENR(C12, Science, Norm) STUD(C12)"),
        ("D50", "ENR(D50, Science, TV) LOC(TV, Rome) STUD(D50)"),
        ("E25", "ENR(E25, Arts, Pol) LOC(Pol, Milan) STUD(E25)"),
    ] {
        assert_eq!(border(student, Border::Forward), rows);
    }
    assert_eq!(
        border("A10", Border::Keys),
        "ENR(A10, Math, TV) ENR(D50, Science, TV) LOC(TV, Rome) STUD(A10)"
    );
    assert_eq!(
        border("A10", Border::Shared),
        "ENR(A10, Math, TV) ENR(B80, Math, Sap) ENR(D50, Science, TV) LOC(TV, Rome) STUD(A10)"
    );
}

#[test]
fn the_students_are_scientific_under_each_border_and_engine() {
    for border in ["keys", "shared", "forward"] {
        for way in ["--engine batch", "--engine live", "--max-border-facts 0"] {
            let result = Folder::new().explain(&format!("--border {border} {way}"), &[&students()]);
            assert_eq!(result["query"], "ScientificStudent(x)");
            assert_eq!(result["score"], 1.0);
            assert_eq!(counts(&result), [4, 0, 0, 1]);
            assert_eq!([&result["atoms"], &result["disjuncts"]], [1, 1]);
            assert_eq!([&result["optimal"], &result["complete"]], [true, true]);
        }
    }
}

#[test]
fn a_match_is_traced_to_its_rows_and_axioms() {
    let result = Folder::new().explain("--why C12 --why E25", &[&students()]);
    let [matched, unmatched] = [&result["why"][0], &result["why"][1]];
    assert_eq!(matched["matched"], "ScientificStudent(C12)");
    let only =
        |kind: &str| matched[kind].as_array().filter(|cited| cited.len() == 1).unwrap()[0].clone();
    assert!(only("rows")["place"].as_str().unwrap().ends_with("ENR.csv:4"));
    assert_eq!(only("axioms")["text"], "SubClassOf(ScienceStudent ScientificStudent)");
    assert!(unmatched["matched"].is_null());
}

#[test]
fn an_edited_rule_changes_the_explanation() {
    let folder = Folder::new();
    let rules = std::fs::read_to_string(repository("rules/borders.dl")).unwrap();
    let query = ["--query", "enrolledIn(x, y), locatedIn(y, :Rome)", &students()];
    assert_eq!(counts(&folder.explain("", &query)), [3, 0, 1, 1]);
    folder.write("rules/borders.dl", rules.replace("j < r", "j + 1 < r"));
    assert_eq!(counts(&folder.explain("--rules rules", &query)), [0, 0, 4, 1]);
}
