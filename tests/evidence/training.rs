//! The matrix of transfers, and its store.

use std::path::Path;

use itertools::Itertools;
use rand::RngExt;
use surnia::progress::Progress;
use surnia::transfer::evidence;
use surnia::transfer::learning::{Aucs, DomainData, Rows, Settings, Transfers, auc, train};

use crate::studies::{names, noise, noises, on_threads, random};

/// The label follows the first column, and a third of the rows are positive.
fn domains(count: usize, width: usize) -> Vec<DomainData> {
    let random = &mut random(0);
    let mut rows = |count| {
        let mut rows = Rows::new(width);
        for _ in 0..count {
            let row = noises(random, width).iter().map(|&value| value as f32).collect_vec();
            rows.push(&row, f64::from(row[0]) + 0.3 * noise(random) > 0.45);
        }
        rows
    };
    let domain = |name| DomainData { name, train: rows(300), test: rows(150) };
    names(count).into_iter().map(domain).collect()
}

fn run(domains: &[DomainData], settings: &Settings, store: Option<&Path>) -> Transfers {
    train(domains, settings, store, Progress::default()).unwrap()
}

fn two_seeds() -> Settings {
    Settings { seeds: 2, epochs: 2, ..Settings::default() }
}

#[test]
fn auc_counts_pairs_and_halves_ties() {
    let random = &mut random(0);
    let values = [-1.0, -0.0, 0.0, 0.5];
    let scores = (0..200).map(|_| values[random.random_range(0..4)]).collect_vec();
    let labels = scores.iter().map(|&s| random.random_bool(0.5 + f64::from(s) / 4.0)).collect_vec();
    let class = |wanted| scores.iter().zip(&labels).filter(move |(_, label)| **label == wanted);
    let wins = class(true).cartesian_product(class(false));
    let wins =
        wins.map(|((p, _), (n, _))| f64::from(p > n) + f64::from(p == n) / 2.0).collect_vec();
    assert_eq!(auc(&scores, &labels), Some(wins.iter().sum::<f64>() / wins.len() as f64));
    assert_eq!(auc(&[0.0, 1.0], &[true, true]), None);
}

#[test]
fn fti_is_equation_25() {
    let aucs = Aucs { local: 0.75, hard: 0.5, soft: 0.875 };
    assert_eq!((aucs.fsi(), aucs.fgi()), (0.25, 0.125));
    assert_eq!([[1.0, 1.0], [0.5, 0.0]].map(|omega| aucs.fti(omega)), [-0.0625, 0.125]);
}

#[test]
fn networks_of_any_width_learn() {
    for (width, transfer_layers) in [(1, None), (7, Some(1)), (20, Some(3))] {
        let settings = Settings { epochs: 20, batch: 20, transfer_layers, ..two_seeds() };
        let summary = run(&domains(2, width), &settings, None).summary();
        let scores = [summary.local, summary.hard, summary.soft, summary.logistic.unwrap()];
        assert!(scores.iter().all(|&auc| auc > 0.85), "{summary:?}");
    }
}

#[test]
fn a_source_hands_on_what_it_learned() {
    let mut domains = domains(3, 20);
    // The target has too little data to learn alone, and one source has only noise to teach.
    let relabel = |rows: &Rows, count, label: &mut dyn FnMut(bool) -> bool| {
        let mut kept = Rows::new(rows.width());
        rows.iter().take(count).for_each(|(row, old)| kept.push(row, label(old)));
        kept
    };
    let random = &mut random(1);
    domains[0].train = relabel(&domains[0].train, 20, &mut |label| label);
    domains[2].train = relabel(&domains[2].train, 300, &mut |_| random.random());
    let settings = Settings { epochs: 20, batch: 5, transfer_layers: Some(3), ..two_seeds() };
    let scores = run(&domains, &settings, None).scores();
    assert!(scores.get(1, 0).unwrap() > scores.get(2, 0).unwrap().max(0.0) + 0.05, "{scores:?}");
}

#[test]
fn a_transfer_depends_only_on_its_two_domains_and_the_seed() {
    let domains = domains(3, 10);
    let all = on_threads(1, || run(&domains, &two_seeds(), None));
    assert_eq!(all.to_csv(), on_threads(4, || run(&domains, &two_seeds(), None)).to_csv());
    let pair = run(&domains[1..], &Settings { seed: 1, seeds: 1, ..two_seeds() }, None);
    let by_seed = all.by_seed(1, 2).collect_vec();
    assert_eq!(pair.aucs(0, 1), by_seed[1]);
    assert_ne!(by_seed[0], by_seed[1]);
    assert!(all.summary().fti_noise.unwrap() > 0.0 && pair.summary().fti_noise.is_none());
}

#[test]
fn more_local_runs_steady_the_local_score_and_change_no_transfer() {
    let domains = domains(2, 10);
    let [one, many] = [1, 16]
        .map(|local_runs| run(&domains, &Settings { local_runs, seeds: 12, ..two_seeds() }, None));
    let noise = |transfers: &Transfers| transfers.summary().domains[0].local_noise.unwrap();
    assert!(noise(&many) < noise(&one) / 2.0);
    assert_eq!(one.aucs(0, 1).soft, many.aucs(0, 1).soft);
}

#[test]
fn the_store_saves_all_that_has_not_changed() {
    let folder = tempfile::tempdir().unwrap();
    let mut domains = domains(4, 10);
    let trained = |domains: &[DomainData], settings: Settings| {
        let stored = run(domains, &settings, Some(folder.path()));
        let fresh = run(domains, &settings, None);
        assert_eq!((stored.to_csv(), stored.summary()), (fresh.to_csv(), fresh.summary()));
        stored.trained()
    };
    assert_eq!(trained(&domains, two_seeds()), 24);
    assert_eq!(trained(&domains, Settings { omega: [1.0, 0.5], ..two_seeds() }), 0);
    assert_eq!(trained(&domains, Settings { seeds: 3, ..two_seeds() }), 12);
    assert_eq!(trained(&domains, Settings { rate: 0.01, ..two_seeds() }), 24);
    domains[2].test.push(&[0.0; 10], true);
    assert_eq!(trained(&domains, two_seeds()), 2 * (3 + 3));

    let version = folder.path().read_dir().unwrap().exactly_one().unwrap().unwrap().path();
    for entry in version.read_dir().unwrap() {
        std::fs::write(entry.unwrap().path(), "{\"local\":").unwrap();
    }
    assert_eq!(trained(&domains, two_seeds()), 24);
}

#[test]
fn unusable_samples_are_refused() {
    let refusal = |spoil: fn(&mut Vec<DomainData>)| {
        let mut domains = domains(2, 3);
        spoil(&mut domains);
        train(&domains, &two_seeds(), None, Progress::default()).unwrap_err().to_string()
    };
    assert!(refusal(|all| all.truncate(1)).contains("two domains"));
    assert!(refusal(|all| all[1].name = "d00".into()).contains("named `d00`"));
    assert!(refusal(|all| all[1].test = Rows::new(3)).contains("both classes"));
    assert!(refusal(|all| all[1].test = Rows::new(4)).contains("4 features"));
    assert!(refusal(|all| all[0].train.push(&[f32::NAN; 3], true)).contains("finite"));
    assert!(refusal(|all| all[0].train.push(&[f32::MAX; 3], true)).contains("overflowed"));
}

#[test]
fn bad_settings_are_refused_by_name() {
    let learning = ["kernel = 0", "hidden = [0]", "channels = []", "rate = nan", "omega = [0, 0]"];
    for line in learning.into_iter().chain(["seeds = 0", "transfer_layers = 4"]) {
        let error = toml::from_str::<Settings>(line).unwrap().validate().unwrap_err();
        assert!(error.message().contains(line.split(' ').next().unwrap()), "{error}");
    }
    for line in ["epsilon = 2", "alpha = 0", "permutations = 18", "max_context = 5"] {
        let error = toml::from_str::<evidence::Settings>(line).unwrap().validate().unwrap_err();
        assert!(error.message().contains(line.split(' ').next().unwrap()), "{error}");
    }
    assert!(toml::from_str::<Settings>("epoch = 3").is_err());
    let huge = Settings { channels: vec![4096], hidden: vec![4096], ..Settings::default() };
    let error = train(&domains(2, 64), &huge, None, Progress::default()).unwrap_err();
    assert!(error.message().contains("limit"));
}
