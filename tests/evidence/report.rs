//! The explanation as text and JSON, and its changes.

use itertools::Itertools;
use serde_json::json;
use surnia::report::transfer::TransferExplanation;
use surnia::transfer::evidence::Difference;
use surnia::transfer::evidence::{Evidence, Knowledge, Scores, Settings, find};
use surnia::transfer::learning::Summary;

use crate::studies::*;

/// The report on one line.
pub fn text(evidence: Evidence) -> String {
    TransferExplanation { training: None, evidence }.to_string().split_whitespace().join(" ")
}

fn explain(knowledge: &Knowledge, scores: &Scores) -> TransferExplanation {
    let evidence = find(knowledge, scores, &Settings::default()).unwrap();
    TransferExplanation { training: None, evidence }
}

#[test]
fn the_json_has_the_promised_keys() {
    let (knowledge, scores) = coastal_study();
    let json = json!(explain(&knowledge, &scores));
    let items = |kind: &str| json[kind].as_array().unwrap().iter();
    assert_eq!(items("factors").map(|item| &item["name"]).collect_vec(), ["new", "obs", "inv"]);
    assert_eq!(json["narrators"][0]["entailments"], json!(["Coastal(des)"]));
    assert!(json["contexts"][0]["entailments"][1].is_string());
    assert_eq!(json["exhaustive"], true);
    for item in ["factors", "narrators", "contexts"].into_iter().flat_map(items) {
        assert!(["gamma", "p_paper", "p"].iter().all(|key| item[key].is_f64()));
        assert!(item["confirmed"].is_boolean());
    }
}

#[test]
fn only_confirmed_evidence_is_worded_as_a_finding() {
    let (knowledge, planted) = coastal_study();
    let report = text(explain(&knowledge, &planted).evidence);
    for sentence in [
        "Transfer works better when source and target share \"Coastal(des)\"",
        "Sharing this is what helps.",
        "Cannot be told apart from Rainy(des).",
        "no stronger than \"Coastal(des)\" alone.",
    ] {
        assert!(report.contains(sentence), "{report}");
    }
    assert!(!report.contains("share \"Coastal(des)\" and"), "{report}");
    let unreachable = Settings { epsilon: 1.0, ..Settings::default() };
    let report = text(find(&knowledge, &planted, &unreachable).unwrap());
    assert!(report.contains("none is confirmed") && !report.contains("Transfer works"), "{report}");
}

#[test]
fn scores_that_are_mostly_noise_get_a_warning() {
    let (knowledge, scores) = coastal_study();
    let mut explanation = explain(&knowledge, &scores);
    for (correlation, warned) in [(0.2, true), (0.3, false)] {
        explanation.training = Some(Summary {
            seeds: 3,
            fti_noise: Some(0.01),
            seed_correlation: Some(correlation),
            ..Summary::default()
        });
        assert_eq!(explanation.to_string().contains("are noise"), warned);
    }
}

#[test]
fn a_difference_names_what_was_gained_lost_and_changed() {
    let (mut knowledge, scores) = coastal_study();
    let with = explain(&knowledge, &scores).evidence;
    assert!(Difference::between(Some(&with), &with).is_empty());
    assert_eq!(Difference::between(None, &with).added, with.claims);

    // This fact is not shown by name, as it is synchronized with an earlier one.
    knowledge.entailments.remove(1);
    let without = explain(&knowledge, &scores).evidence;
    let gained = Difference::between(Some(&without), &with);
    let lost = Difference::between(Some(&with), &without);
    assert_eq!((gained.added.len(), gained.removed.len()), (1, 0));
    assert_eq!(gained.added, lost.removed);
    let json = json!(gained);
    assert_eq!(json["added"][0]["kind"], "narrator");
    assert_eq!(json["added"][0]["entailments"], json!(["Rainy(des)"]));
    assert_eq!(json["changed"][0]["kind"], "factor");
    assert_ne!(json["changed"][0]["gamma"], json["changed"][0]["before"]["gamma"]);
    assert!(gained.to_string().starts_with("  Now confirmed:\n  - Transfer works better"));
    assert!(lost.to_string().starts_with("  No longer confirmed:\n  - \"Rainy(des)\"\n"));
}
