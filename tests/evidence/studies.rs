//! Made-up studies, and a slow, plain Algorithm 2 to check them by.

use rand::rngs::ChaCha8Rng;
use rand::seq::index::sample;
use rand::{RngExt, SeedableRng};
use surnia::transfer::evidence::{
    Domain, Entailment, Finding, Knowledge, Origin, Scores, Settings,
};

pub fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Close to a standard normal.
pub fn noise(random: &mut impl RngExt) -> f64 {
    (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0
}

pub fn noises(random: &mut impl RngExt, count: usize) -> Vec<f64> {
    (0..count).map(|_| noise(random)).collect()
}

pub fn names(domains: usize) -> Vec<String> {
    (0..domains).map(|domain| format!("d{domain:02}")).collect()
}

pub fn entailment(text: impl ToString, domains: impl IntoIterator<Item = usize>) -> Entailment {
    Entailment {
        imported_in: Vec::new(),
        text: text.to_string(),
        phrase: text.to_string(),
        origin: Some(Origin::Asserted),
        domains: domains.into_iter().collect(),
    }
}

pub fn knowledge(domains: usize, entailments: impl IntoIterator<Item = Entailment>) -> Knowledge {
    Knowledge {
        keys: Vec::new(),
        domains: names(domains)
            .into_iter()
            .map(|name| Domain { name, ..Domain::default() })
            .collect(),
        entailments: entailments.into_iter().collect(),
    }
}

/// Meaningless facts, each true of a random set of any size.
pub fn random_facts(random: &mut impl RngExt, domains: usize, count: usize) -> Vec<Entailment> {
    let fact = |number| {
        let size = random.random_range(1..=domains);
        entailment(format!("Random{number}(d)"), sample(random, domains, size))
    };
    (0..count).map(fact).collect()
}

/// FTI as real studies give it: a variance of 1, of which 76% is the target's and 6% the source's.
/// The `effect` of each pair comes on top.
pub fn scores(
    random: &mut impl RngExt,
    domains: usize,
    effect: impl Fn(usize, usize) -> f64,
) -> Scores {
    let (sources, targets) = (noises(random, domains), noises(random, domains));
    Scores::from_fn(names(domains), |s, t| {
        let background = 0.76f64.sqrt() * targets[t] + 0.06f64.sqrt() * sources[s];
        Some(background + 0.18f64.sqrt() * noise(random) + effect(s, t))
    })
}

/// Twenty domains, of which the first eight gain from one another.
pub fn coastal_study() -> (Knowledge, Scores) {
    let random = &mut random(1);
    let facts = [entailment("Coastal(des)", 0..8), entailment("Rainy(des)", 0..8)];
    let knowledge = knowledge(20, facts.into_iter().chain(random_facts(random, 20, 10)));
    (knowledge, scores(random, 20, |s, t| 5.0 * f64::from(s < 8 && t < 8)))
}

pub fn everything() -> Settings {
    Settings { top: 0, ..Settings::default() }
}

pub fn named<'a>(findings: &'a [Finding], text: &str) -> &'a Finding {
    findings.iter().find(|finding| finding.entailments == [text]).expect(text)
}

pub fn plain_gamma(scores: &Scores, set: &[usize]) -> Option<f64> {
    let pairs = itertools::iproduct!(set, 0..scores.names().len());
    let point = |(&s, t)| Some((f64::from(set.contains(&t)), scores.get(s, t)?));
    let points: Vec<_> = pairs.filter_map(point).collect();
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        points.iter().map(|&(x, y)| of(x, y)).sum::<f64>() / points.len() as f64
    };
    let (mx, my) = (mean(&|x, _| x), mean(&|_, y| y));
    let spread = mean(&|x, _| (x - mx).powi(2)) * mean(&|_, y| (y - my).powi(2));
    (spread > 0.0).then(|| mean(&|x, y| (x - mx) * (y - my)) / spread.sqrt())
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
