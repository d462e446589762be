//! Explaining one pair, and ranking sources.

use surnia::transfer::evidence::{Scores, Settings, explain_pair, rank_sources, validate_ranking};

use crate::studies::*;

#[test]
fn a_pair_is_explained_by_what_its_source_has() {
    let (knowledge, scores) = coastal_study();
    let explain = |s, t| explain_pair(&knowledge, &scores, &Settings::default(), s, t);
    for (target, number, shared) in [("d01", 1, true), ("d15", 15, false)] {
        let pair = explain("d00", target).unwrap();
        assert_eq!(pair.fti, scores.get(0, number));
        let first = &pair.narrators[0];
        assert_eq!(first.evidence.entailments, ["Coastal(des)"]);
        assert_eq!((first.embedding, first.favourable), (shared.into(), shared));
        assert!(pair.to_string().contains(if shared { "For it" } else { "Against it" }));
    }
    let inland = explain("d15", "d00").unwrap();
    assert!(inland.narrators.iter().all(|one| one.evidence.domains.contains(&"d15".into())));
    assert!(explain("d00", "d00").is_err());
    assert!(explain("d00", "D01").unwrap_err().to_string().contains("did you mean `d01`"));
}

#[test]
fn the_ranking_uses_nothing_measured_on_the_target() {
    let (knowledge, scores) = coastal_study();
    let untrained =
        Scores::from_fn(names(20), |s, t| scores.get(s, t).filter(|_| s != 3 && t != 3));
    let order = |scores| {
        let sources = rank_sources(&knowledge, scores, "d03").unwrap().sources;
        sources.into_iter().map(|one| (one.source, one.advantage)).collect::<Vec<_>>()
    };
    assert_eq!(order(&scores), order(&untrained));
    assert!(order(&untrained)[..5].iter().all(|(source, _)| source.as_str() < "d08"));
    assert!(rank_sources(&knowledge, &untrained, "d03").unwrap().to_string().contains("not tried"));
}

#[test]
fn the_ranking_is_compared_with_the_largest_source() {
    let families = (0..4).map(|family| entailment(family, (family..20).step_by(4)));
    let mut knowledge = knowledge(20, families);
    let scores = Scores::from_fn(names(20), |s, t| Some(f64::from(s % 4 == t % 4)));
    assert_eq!(validate_ranking(&knowledge, &scores).unwrap().unwrap().largest, None);
    (1..).zip(&mut knowledge.domains).for_each(|(size, domain)| domain.size = Some(size));
    let validation = validate_ranking(&knowledge, &scores).unwrap().unwrap();
    assert_eq!((validation.targets, validation.ranked_first, validation.best), (20, 1.0, 1.0));
    // The largest domain is kin to four others, and its own largest source is not its kin.
    let largest = validation.largest.unwrap();
    assert_eq!((largest.fti, largest.wins, largest.losses), (0.2, 16, 0));
    assert!((validation.average.fti - 4.0 / 19.0).abs() < 1e-12);
}

#[test]
fn a_source_that_serves_all_others_well_comes_first() {
    let scores = scores(&mut random(0), 12, |s, _| 3.0 * f64::from(s == 7));
    let ranking = rank_sources(&knowledge(12, []), &scores, "d00").unwrap();
    assert_eq!(ranking.sources[0].source, "d07");
}

#[test]
fn two_domains_are_too_few_to_rank() {
    let (knowledge, scores) = (knowledge(2, []), scores(&mut random(0), 2, |_, _| 0.0));
    assert!(rank_sources(&knowledge, &scores, "d00").is_err());
    assert_eq!(validate_ranking(&knowledge, &scores).unwrap(), None);
}
