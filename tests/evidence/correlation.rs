//! γ and its p-values, against the paper's examples, SciPy and plain enumeration.

use itertools::Itertools;
use surnia::transfer::evidence::{
    Part, Rate, Rates, Reading, Scores, Settings, explain_pair, find,
};

use crate::studies::*;

#[test]
fn example_8_gives_its_rates() {
    let kinds = [(11_419, vec![1]), (23_187, vec![0]), (1_993, vec![0, 1])];
    let sets = kinds.into_iter().flat_map(|(count, set)| std::iter::repeat_n(set, count));
    let facts = sets.enumerate().map(|(number, set)| entailment(number, set));
    let rates = Rates::new(&knowledge(2, facts), Part::Both);
    assert_eq!(rates.get(Rate::New, 0, 1), Some(11_419.0 / 13_412.0));
    assert_eq!(rates.get(Rate::Obs, 0, 1), Some(23_187.0 / 25_180.0));
    // Equation 26 divides by the union, where the example misprints the sum.
    assert_eq!(rates.get(Rate::Inv, 0, 1), Some(1_993.0 / 36_599.0));
}

#[test]
fn example_9_gives_its_embeddings() {
    let routes = ["DL ORD LAX", "AA ORD SFO", "B6 LAX JFK", "DL ORD JFK", "DL LAX JFK"];
    let having = |code| routes.iter().positions(move |route| route.contains(code));
    let facts = [
        entailment("hasOri(d, ORD)", having("ORD")),
        entailment("hasCarrier(d, DL)", having("DL")),
    ];
    let scores = scores(&mut random(0), 5, |_, _| 0.0);
    let pair = explain_pair(&knowledge(5, facts), &scores, &everything(), "d00", "d01").unwrap();
    let embeddings = pair.narrators.iter().chain(&pair.contexts);
    let embeddings = embeddings.map(|one| (one.evidence.entailments.join(" "), one.embedding));
    let embeddings = embeddings.collect_vec();
    assert!(embeddings.contains(&("hasOri(d, ORD)".into(), 1.0)));
    assert!(embeddings.contains(&("hasOri(d, ORD) hasCarrier(d, DL)".into(), 0.0)));
}

#[test]
fn gamma_and_the_papers_p_agree_with_scipy() {
    let rows = include_str!("scipy_values.tsv").lines().map(|row| row.split('\t').collect_vec());
    let studies = rows.into_group_map_by(|row| (row[0], row[1] == "true"));
    assert_eq!(studies.len(), 4);
    for ((domains, gaps), rows) in studies {
        let domains = domains.parse().unwrap();
        let multiples =
            [2, 3, 5].map(|n| entailment(format!("multiple{n}"), (0..domains).step_by(n)));
        let tails = [0, 1, 4].map(|n| entailment(format!("from{n}"), n..domains));
        let scores = Scores::from_fn(names(domains), |s, t| {
            let noise = ((31 * s + 17 * t + 7 * s * t) % 101) as f64 / 1000.0;
            let fti = noise + 0.004 * f64::from(s % 3 == 0 && t % 3 == 0);
            (!gaps || (s + 2 * t) % 7 != 0).then_some(fti)
        });
        let knowledge = knowledge(domains, multiples.into_iter().chain(tails));
        let found = find(&knowledge, &scores, &everything()).unwrap();
        let factors = found.factors.iter();
        let factors =
            factors.map(|one| (format!("{:?}", one.name).to_lowercase(), one.correlation));
        let facts = found.narrators.iter().chain(&found.contexts);
        let all = factors.chain(facts.map(|one| (one.entailments.join("+"), one.correlation)));
        let all: std::collections::HashMap<_, _> = all.collect();
        for row in rows {
            let [gamma, p] = [row[3], row[4]].map(|cell| cell.parse::<f64>().unwrap());
            let ours = all[row[2]];
            assert!((ours.gamma - gamma).abs() < 1e-12, "{row:?}: {ours:?}");
            assert!((ours.p_paper / p - 1.0).abs() < 1e-9, "{row:?}: {ours:?}");
        }
    }
}

#[test]
fn p_is_the_share_of_equally_large_sets_that_do_as_well() {
    let random = &mut random(2);
    let (scores, facts) = (scores(random, 9, |_, _| 0.0), random_facts(random, 9, 20));
    let settings = Settings { permutations: 20_000, ..everything() };
    let found = find(&knowledge(9, facts), &scores, &settings).unwrap();
    assert!(found.narrators.len() > 10);
    for narrator in &found.narrators {
        let sets = (0..9).combinations(narrator.domains.len());
        let gammas = sets.map(|set| plain_gamma(&scores, &set).unwrap().abs()).collect_vec();
        let least = narrator.correlation.gamma.abs() - 1e-12;
        let exact = gammas.iter().filter(|&&gamma| gamma >= least).count() as f64;
        assert!((narrator.correlation.p - exact / gammas.len() as f64).abs() < 0.015);
    }
}

#[test]
fn p_is_never_zero() {
    let (knowledge, scores) = coastal_study();
    let settings = Settings { permutations: 99, ..Settings::default() };
    let best = &find(&knowledge, &scores, &settings).unwrap().narrators[0];
    assert_eq!((best.correlation.p, best.correlation.p_family), (0.01, Some(0.01)));
}

#[test]
fn top_zero_lists_each_entailment_with_a_gamma() {
    let sets = [("A", 0..3), ("B", 0..3), ("All", 0..6), ("One", 0..1), ("C", 2..6)];
    let knowledge = knowledge(6, sets.map(|(text, set)| entailment(text, set)));
    let scores = scores(&mut random(0), 6, |_, _| 0.0);
    let listed = |settings| {
        let narrators = find(&knowledge, &scores, &settings).unwrap().narrators.into_iter();
        narrators.map(|one| [one.entailments, one.alike].concat().join("=")).sorted().collect_vec()
    };
    assert_eq!(listed(everything()), ["A", "B", "C"]);
    assert_eq!(listed(Settings::default()), ["A=B", "C"]);
}

#[test]
fn equal_scores_have_no_evidence() {
    let knowledge = knowledge(7, random_facts(&mut random(0), 7, 20));
    let found = find(&knowledge, &Scores::from_fn(names(7), |_, _| Some(0.1)), &everything());
    let found = found.unwrap();
    assert!(found.factors.is_empty() && found.narrators.is_empty() && found.contexts.is_empty());
}

#[test]
fn factors_are_measured_for_each_part_of_the_knowledge() {
    let (mut all, scores) = coastal_study();
    assert!(find(&all, &scores, &everything()).unwrap().factors_by_part.is_empty());
    all.entailments[..5].iter_mut().for_each(|one| one.imported_in = one.domains.clone());
    let found = find(&all, &scores, &everything()).unwrap();
    let (external, local) = all.entailments.split_at(5);
    for (part, facts) in [(Part::External, external), (Part::Local, local)] {
        let alone = find(&knowledge(20, facts.to_vec()), &scores, &everything()).unwrap().factors;
        let apart = found.factors_by_part.iter().filter(|one| one.part == part);
        let apart = apart.map(|one| one.correlation.gamma).collect_vec();
        assert_eq!(apart, alone.iter().map(|one| one.correlation.gamma).collect_vec());
        assert_eq!(apart.len(), 3);
    }
}

#[test]
fn sharing_is_told_from_a_gain_of_the_target_alone() {
    let knowledge = knowledge(20, [entailment("A", 0..8)]);
    for (sharing, target, expected) in
        [(9.0, 0.0, Reading::Sharing), (0.0, -9.0, Reading::Target), (5.0, 5.0, Reading::Mixed)]
    {
        let effect = |s, t| f64::from(t < 8) * (target + f64::from(s < 8) * sharing);
        let found = find(&knowledge, &scores(&mut random(0), 20, effect), &everything()).unwrap();
        assert_eq!(found.narrators[0].reading, Some(expected));
    }
}

#[test]
fn evidence_that_only_tracks_size_is_flagged() {
    let facts = [entailment("Large", 10..20), entailment("Even", (0..20).step_by(2))];
    let mut knowledge = knowledge(20, facts);
    for (number, domain) in (0..).zip(&mut knowledge.domains) {
        domain.size = Some((100.0 * 1.2f64.powi(number)) as usize);
    }
    let effect = |s, t| 8.0 * f64::from(s % 2 == 0 && t % 2 == 0) - t as f64;
    let found = find(&knowledge, &scores(&mut random(0), 20, effect), &everything()).unwrap();
    assert!(named(&found.narrators, "Large").tracks_size);
    assert!(!named(&found.narrators, "Even").tracks_size);
}

#[test]
fn the_result_does_not_depend_on_threads_or_on_unscored_domains() {
    let (mut knowledge, scores) = coastal_study();
    let alone = on_threads(1, || find(&knowledge, &scores, &everything()).unwrap());
    knowledge.domains.push(Default::default());
    knowledge.entailments[0].domains.push(20);
    assert_eq!(alone, on_threads(3, || find(&knowledge, &scores, &everything()).unwrap()));
}
