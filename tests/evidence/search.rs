//! The search for core contexts, against brute force.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::RngExt;
use surnia::transfer::evidence::{Entailment, Finding, Scores, Settings, find};

use crate::studies::*;

/// Each set of domains that takes two to four entailments to name, with its first shortest name.
fn brute_force(facts: &[Entailment], domains: usize) -> BTreeMap<Vec<usize>, Vec<String>> {
    let mut sets = BTreeMap::new();
    for context in (1..=4).flat_map(|size| facts.iter().combinations(size)) {
        let set = (0..domains).filter(|d| context.iter().all(|fact| fact.domains.contains(d)));
        let name = || context.iter().map(|fact| fact.text.clone()).collect_vec();
        sets.entry(set.collect_vec()).or_insert_with(name);
    }
    sets.retain(|_, name| name.len() > 1);
    sets
}

fn numbers(finding: &Finding) -> Vec<usize> {
    finding.domains.iter().map(|name| name[1..].parse().unwrap()).collect()
}

#[test]
fn the_search_equals_brute_force() {
    let mut longest = 0;
    for (seed, domains) in (0..).zip((3..25).chain([64, 65, 130])) {
        let random = &mut random(seed);
        let facts = random_facts(random, domains, 11);
        let present = if seed % 2 == 0 { 1.0 } else { 0.7 };
        let scores = Scores::from_fn(names(domains), |s, t| {
            (t == (s + 1) % domains || random.random_bool(present)).then(|| noise(random))
        });
        let mut expected = brute_force(&facts, domains);
        expected.retain(|set, _| plain_gamma(&scores, set).is_some());

        let settings = Settings { permutations: 19, ..everything() };
        let found = find(&knowledge(domains, facts), &scores, &settings).unwrap();
        assert!(found.exhaustive);
        assert_eq!(found.context_count.tested, expected.len());
        for context in &found.contexts {
            assert_eq!(expected.remove(&numbers(context)).as_ref(), Some(&context.entailments));
            let gamma = plain_gamma(&scores, &numbers(context)).unwrap();
            assert!((context.correlation.gamma - gamma).abs() < 1e-10);
            longest = longest.max(context.entailments.len());
        }
        assert!(expected.is_empty());
    }
    assert_eq!(longest, 4);
}

#[test]
fn pairs_are_exact_whatever_the_budget() {
    let (knowledge, scores) = coastal_study();
    let run = |settings| find(&knowledge, &scores, &settings).unwrap();
    let pairs = run(Settings { max_context: 2, ..everything() });
    let starved = run(Settings { budget: 0, ..everything() });
    assert!(pairs.exhaustive && !starved.exhaustive);
    assert_eq!(pairs.contexts, starved.contexts);
    assert!(run(everything()).contexts.len() > pairs.contexts.len());
}

#[test]
fn early_stop_extends_just_the_significant_contexts() {
    let random = &mut random(5);
    let (facts, scores) = (random_facts(random, 30, 12), scores(random, 30, |_, _| 0.0));
    let knowledge = knowledge(30, facts.clone());
    let run = |settings| find(&knowledge, &scores, &settings).unwrap();
    let (all, stopped) = (run(everything()), run(everything().paper()));
    assert!(!stopped.exhaustive && stopped.contexts.len() < all.contexts.len());

    let found = stopped.contexts.iter().map(numbers).collect_vec();
    let extended = stopped
        .contexts
        .iter()
        .filter(|context| context.correlation.p_paper <= 0.05 && context.entailments.len() < 4);
    let children = extended.cartesian_product(&facts).map(|(context, fact)| {
        numbers(context).into_iter().filter(|d| fact.domains.contains(d)).collect_vec()
    });
    let children = children.collect_vec();
    for context in &all.contexts {
        let reachable = context.entailments.len() == 2 || children.contains(&numbers(context));
        assert_eq!(found.contains(&numbers(context)), reachable);
    }
}
