//! How often the tests confirm nonsense, and how often they find what was planted.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::index::sample;
use rayon::prelude::*;
use surnia::transfer::evidence::{Evidence, Finding, Knowledge, Scores, Settings, find};

use crate::studies::*;

/// In how many of 100 seeded runs each of the outcomes holds.
fn tally<const N: usize>(run: impl Fn(u64) -> [bool; N] + Sync + Send) -> [usize; N] {
    let runs: Vec<_> = (0..100).into_par_iter().map(run).collect();
    let counts = std::array::from_fn(|index| runs.iter().filter(|run| run[index]).count());
    println!("of 100 runs: {counts:?}");
    counts
}

fn analyse(knowledge: &Knowledge, scores: &Scores, seed: u64) -> Evidence {
    find(knowledge, scores, &Settings { seed, permutations: 399, ..Settings::default() }).unwrap()
}

fn confirms(found: &Evidence) -> [bool; 3] {
    let factor = found.factors.iter().any(|factor| factor.correlation.confirmed);
    [factor, found.narrator_count.confirmed > 0, found.context_count.confirmed > 0]
}

#[test]
fn shuffled_domains_rarely_confirm_anything() {
    let (mut knowledge, scores) = coastal_study();
    knowledge.entailments.extend(random_facts(&mut random(7), 20, 15));
    let [factors, narrators, contexts, early, paper] = tally(|seed| {
        let order = sample(&mut random(seed), 20, 20).into_vec();
        let shuffled = Scores::from_fn(names(20), |s, t| scores.get(order[s], order[t]));
        let [factors, narrators, contexts] = confirms(&analyse(&knowledge, &shuffled, seed));
        let settings = Settings { seed, permutations: 99, early_stop: true, ..Settings::default() };
        let run = |settings| confirms(&find(&knowledge, &shuffled, &settings).unwrap());
        [factors, narrators, contexts, run(settings.clone())[2], run(settings.paper())[1]]
    });
    assert!([factors, narrators, contexts, early].iter().all(|&runs| runs <= 10));
    assert!(paper > 50, "the paper's test is known to pass meaningless narrators");
}

/// Adds to the transfers within `set` just what gives the set a γ of 0.6.
fn plant(background: &Scores, set: &[usize]) -> Scores {
    let with = |effect: f64| {
        Scores::from_fn(background.names().into(), |s, t| {
            Some(background.get(s, t)? + effect * f64::from(set.contains(&s) && set.contains(&t)))
        })
    };
    let (mut low, mut high) = (0.0, 16.0);
    for _ in 0..12 {
        let middle = (low + high) / 2.0;
        let too_weak = plain_gamma(&with(middle), set).unwrap() < 0.6;
        *(if too_weak { &mut low } else { &mut high }) = middle;
    }
    with(low)
}

#[test]
fn a_planted_narrator_and_a_planted_pair_are_confirmed() {
    let found = tally(|seed| {
        let random = &mut random(seed);
        let size = random.random_range(5..=30);
        let order = sample(random, 92, 92).into_vec();
        let (set, rest) = order.split_at(size);
        let (noise, background) = (random_facts(random, 92, 40), scores(random, 92, |_, _| 0.0));
        let scores = plant(&background, set);
        let run = |planted: Vec<Vec<usize>>| {
            let planted = ["A", "B"].iter().zip(planted).map(|(text, set)| entailment(text, set));
            let settings =
                Settings { seed, permutations: 199, max_context: 2, ..Settings::default() };
            find(&knowledge(92, planted.chain(noise.clone())), &scores, &settings).unwrap()
        };
        let has = |findings: &[Finding], name: &[&str]| {
            let found = |one: &Finding| one.correlation.confirmed && one.carried_by.is_none();
            findings.iter().any(|one| one.entailments == name && found(one))
        };
        let wider = rest.chunks(20).take(2).map(|more| [set, more].concat()).collect();
        [has(&run(vec![set.into()]).narrators, &["A"]), has(&run(wider).contexts, &["A", "B"])]
    });
    assert!(found.iter().all(|&runs| runs >= 90));
}

/// Sixteen carriers of four routes each, with random facts about carriers and about routes.
fn carrier_knowledge(random: &mut impl RngExt) -> Knowledge {
    let mut about_carriers = random_facts(random, 16, 15);
    for fact in &mut about_carriers {
        fact.text = fact.text.replace("(d)", "(car)");
        fact.domains =
            fact.domains.iter().flat_map(|carrier| 4 * carrier..4 * carrier + 4).collect();
    }
    let mut knowledge = knowledge(64, [about_carriers, random_facts(random, 64, 3)].concat());
    knowledge.keys = vec!["carrier".into()];
    for (route, domain) in knowledge.domains.iter_mut().enumerate() {
        domain.keys = vec![format!("c{:02}", route / 4)];
    }
    knowledge
}

#[test]
fn facts_about_carriers_are_not_confirmed_just_because_carriers_differ() {
    let [narrators, contexts, differ] = tally(|seed| {
        let random = &mut random(seed);
        let (knowledge, carriers) = (carrier_knowledge(random), noises(random, 16));
        let found = analyse(&knowledge, &scores(random, 64, |_, t| 2.0 * carriers[t / 4]), seed);
        let [_, narrators, contexts] = confirms(&found);
        [narrators, contexts, found.narrators[0].keys.iter().any(|check| !check.passed)]
    });
    assert!(narrators <= 10 && contexts <= 10);
    assert!(differ > 50, "the test over domains alone would have been fooled");
}

#[test]
fn a_real_fact_about_carriers_is_confirmed_but_one_carrier_only_differs() {
    let mut knowledge = carrier_knowledge(&mut random(0));
    knowledge.entailments.extend([entailment("Big(car)", 0..28), entailment("Only(car)", 60..64)]);
    let run = |effect: fn(usize, usize) -> f64| {
        find(&knowledge, &scores(&mut random(0), 64, effect), &everything()).unwrap()
    };
    let found = run(|s, t| 4.0 * f64::from(s < 28 && t < 28));
    let big = named(&found.narrators, "Big(car)");
    assert!(big.correlation.confirmed && big.keys[0].passed && big.keys[0].values.len() == 7);

    let found = run(|_, t| 9.0 * f64::from(t >= 60));
    let only = named(&found.narrators, "Only(car)");
    assert!(!only.correlation.confirmed && only.correlation.p_family.unwrap() < 0.05);
    assert_eq!(only.keys.iter().map(|check| &check.values).collect_vec(), [&["c15"]]);
    let text = crate::report::text(found);
    assert!(text.contains("The domains where carrier is c15 differ from the rest"), "{text}");
}
