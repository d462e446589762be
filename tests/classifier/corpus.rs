//! Real learning tasks and databases.

use serde_json::Value;

use crate::support::{Folder, counts, repository};

fn corpus(path: &str) -> String {
    repository("../shared/corpus").join(path).display().to_string()
}

fn learn(ontology: &str, task: &str) -> Value {
    let file = |name: &str| corpus(&format!("learning/{ontology}/{name}"));
    let [yes, no] = ["pos", "neg"].map(|label| file(&format!("{task}/{label}.txt")));
    let files = ["--ontology", &file("ontology.owl.gz"), "--positive", &yes, "--negative", &no];
    Folder::new().explain("--max-nodes 300000", &files)
}

#[test]
#[ignore = "needs the corpus"]
fn uncle_and_aunt_are_exact() {
    for (ontology, task) in [("family", "uncle"), ("family", "aunt"), ("forte", "uncle")] {
        let result = learn(ontology, task);
        assert_eq!([&result["fp"], &result["fn"]], [0, 0], "{result}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_properties_that_give_the_label_away_are_named() {
    for (ontology, task, property) in
        [("mutagenesis", "42", "`act`"), ("nctrer", "1", "`ActivityScore_NCTRER`")]
    {
        assert!(learn(ontology, task)["warnings"].to_string().contains(property));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn each_loan_of_the_bank_has_a_border_of_its_own() {
    let folder = Folder::new();
    assert_eq!(folder.run("init --skip labels --data", &[&corpus("relational/financial")]).0, 0);
    let labels = [
        "--labels",
        &corpus("relational/financial/labels.csv"),
        "--template",
        "data:loan/{loan_id}",
    ];
    let result = folder.explain("classifier.toml --exclude loanStatus --max-nodes 300000", &labels);
    assert_eq!(counts(&result).iter().sum::<u64>(), 682);
    assert_eq!(result["borders_copied"], true);
    assert!(result["balanced_accuracy"].as_f64().unwrap() > 0.7, "{result}");
    // Counted by joining the tables: 145 loans have a second user, and none of them is bad.
    let query = ["--query", r#"loanAccount(x, y), dispAccount(z, y), dispType(z, "DISPONENT")"#];
    let shared = folder.explain("classifier.toml", &[&labels[..], &query].concat());
    assert_eq!(counts(&shared)[..2], [0, 145]);
}

#[test]
#[ignore = "needs most of a minute"]
fn the_flights_model_is_explained_without_copying_borders() {
    let project = repository("datasets/flights/classifier.toml").display().to_string();
    let result = Folder::new().explain("--max-nodes 100000", &[&project]);
    assert_eq!(result["borders_copied"], false);
    assert_eq!(result["warnings"], serde_json::json!([]));
    assert!(result["held_out"]["balanced_accuracy"].as_f64().unwrap() > 0.85, "{result}");
}
