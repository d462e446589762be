//! Counts what rules/roots.dl needs to pick a domain's root entailments and individuals.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::closer::Observations;
use super::settings;
use super::tally::{Entailment, Samples};
use crate::datalog::{Engine, Facts, Plan, Term};
use crate::error::Result;

/// How far the default τ lies above a domain's majority rate. A rare fact scores about that rate.
const MARGIN: f64 = 0.01;

#[derive(Clone, Debug, Default)]
pub struct Roots {
    /// How many class assertions and role assertions are roots.
    pub classes: usize,
    pub roles: usize,
    pub individuals: Vec<Term>,
}

/// Selects on the first `training` samples only, because Definition 10 reads their labels.
pub fn select(
    plan: &Plan,
    entailments: &[(Entailment, &Samples)],
    seen: &Observations,
    training: usize,
    settings: settings::Roots,
    engine: Engine,
) -> Result<Roots> {
    let terms = plan.terms();
    let bits = |samples: &Samples| {
        let mut bits = FixedBitSet::with_capacity(training);
        bits.extend(
            samples.iter().map(|&sample| sample as usize).take_while(|&sample| sample < training),
        );
        bits
    };
    let positive = bits(&seen.positive);
    let (all, positives) = (bits(&seen.known).count_ones(..), positive.count_ones(..));
    let majority = positives.max(all - positives) as f64 / all as f64;
    let tau = settings.tau.unwrap_or(majority + MARGIN);

    let mut facts = Facts::default();
    facts.insert("samples", &[all, positives].map(Term::index));
    facts.insert("sigma", &[terms.float(settings.sigma)]);
    facts.insert("tau", &[terms.float(tau)]);
    facts.insert("kappa", &[Term::index(settings.kappa)]);
    let mut sets = Vec::new();
    for (number, (entailment, samples)) in entailments.iter().enumerate() {
        let samples = bits(samples);
        if samples.is_clear() {
            continue;
        }
        let counts = [number, samples.count_ones(..), samples.intersection_count(&positive)];
        facts.insert("support", &counts.map(Term::index));
        for individual in [entailment.subject].into_iter().chain(entailment.object) {
            facts.insert("mentions", &[Term::index(number), individual]);
        }
        sets.extend((settings.kappa == 2).then_some((samples, number)));
    }
    for number in effective_in_pairs(sets, &positive, all, tau) {
        facts.insert("effective_in_set", &[Term::index(number)]);
    }
    let chosen = plan.run(&facts, engine)?;
    let individuals = chosen.rows("root").map(|row| row[0]).sorted_by(|a, b| terms.compare(*a, *b));
    let is_role =
        |row: &&[Term]| row[0].as_index().and_then(|g| entailments.get(g)?.0.object).is_some();
    let roles = chosen.rows("root_entailment").filter(is_role).count();
    Ok(Roots {
        classes: chosen.len("root_entailment") - roles,
        roles,
        individuals: individuals.collect(),
    })
}

/// The entailments that some other one makes an effective pair with: in at least `tau` of `all`
/// samples, both hold with the target, or none of the three holds.
fn effective_in_pairs(
    sets: Vec<(FixedBitSet, usize)>,
    positive: &FixedBitSet,
    all: usize,
    tau: f64,
) -> Vec<usize> {
    // The rarest first: they make most pairs effective, so the search ends early.
    let groups = sets.into_iter().into_group_map().into_iter();
    let groups = groups.sorted_by_cached_key(|(samples, _)| samples.count_ones(..));
    let groups = groups
        .map(|(samples, numbers)| (&samples & positive, &samples | positive, numbers))
        .collect_vec();
    let suffices = |both: usize, any: usize| (both + all - any) as f64 / all as f64 >= tau;
    // A pair scores no more than either of its members alone.
    let hopeful = groups
        .iter()
        .filter(|(with, or, _)| suffices(with.count_ones(..), or.count_ones(..)))
        .collect_vec();
    let is_effective = |at: usize| {
        let (with, or, numbers) = hopeful[at];
        let mut others =
            hopeful.iter().enumerate().filter(|(other, _)| *other != at || numbers.len() > 1);
        others
            .any(|(_, other)| suffices(with.intersection_count(&other.0), or.union_count(&other.1)))
    };
    (0..hopeful.len()).filter(|&at| is_effective(at)).flat_map(|at| hopeful[at].2.clone()).collect()
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::datalog::Terms;
    use crate::rules::Rules;

    #[test]
    fn roots_follow_definitions_9_and_10() {
        let plan =
            Plan::new(&Rules::default().program(&["roots.dl"]).unwrap(), &Terms::new()).unwrap();
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
        let mut partial = 0;
        for round in 0..200 {
            let mut subset = |rate| (0..14).filter(|_| rng.random_bool(rate)).collect::<Samples>();
            let seen = Observations {
                known: (0..14).collect(),
                positive: subset(0.4),
                ..Default::default()
            };
            let sets = [0.2, 0.4, 0.4, 0.6, 0.9, 0.9].map(subset);
            let about =
                |g| Entailment { subject: Term::index(g), predicate: Term::ZERO, object: None };
            let entailments = sets.iter().enumerate().map(|(g, set)| (about(g), set)).collect_vec();
            let settings = settings::Roots { sigma: 0.9, kappa: 1 + round % 2, tau: Some(0.5) };

            let rate = |holds: &dyn Fn(&u32) -> bool| (0..10).filter(holds).count() as f64 / 10.0;
            let occurring = (0..6).filter(|&g| rate(&|s| sets[g].contains(s)) > 0.0).collect_vec();
            let agrees = |set: &Vec<usize>, s: &u32| {
                set.iter().all(|&g| sets[g].contains(s) == seen.positive.contains(s))
            };
            let effective = occurring
                .iter()
                .copied()
                .combinations(settings.kappa)
                .filter(|set| rate(&|s| agrees(set, s)) >= 0.5);
            let frequent = (0..6).filter(|&g| rate(&|s| sets[g].contains(s)) >= 0.9);
            let expected =
                effective.flatten().chain(frequent).sorted().dedup().map(Term::index).collect_vec();

            let roots = select(&plan, &entailments, &seen, 10, settings, Engine::Batch).unwrap();
            assert_eq!(roots.individuals, expected, "round {round}");
            partial += usize::from((1..6).contains(&expected.len()));
        }
        assert!(partial > 100);
    }
}
