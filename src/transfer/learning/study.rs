//! Trains every domain alone and from every other, skipping what the store already holds.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use parking_lot::Mutex;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::layer::{Layer, Shape};
use super::sharing::{self, Done};
use super::store::{self, Store};
use super::{Aucs, DomainData, Settings, Transfers, auc, baseline, network, rows};
use crate::error::{Error, Result};
use crate::progress::{Progress, Stage};

/// Measures the transfer between each ordered pair of `domains`, once for each seed.
///
/// Results are kept in the folder `store`, if there is one, and found there again by content.
pub fn train(
    domains: &[DomainData],
    settings: &Settings,
    store: Option<&Path>,
    progress: Progress,
) -> Result<Transfers> {
    let (trainer, store) = (Trainer::new(domains, settings, progress)?, Store::open(store)?);
    let count = domains.len();
    let transfers = settings.seeds * count * (count - 1);
    let logistic = (0..count).into_par_iter().map(|domain| trainer.baseline(domain, &store));
    let logistic = logistic.collect::<Result<_>>()?;
    let tasks = (0..settings.seeds * count).into_par_iter().map(|row| trainer.task(row, &store));
    let (finished, open): (Vec<_>, Vec<_>) =
        tasks.collect::<Result<Vec<_>>>()?.into_iter().partition(|task| task.missing.is_empty());
    let trained = open.iter().map(|task| task.missing.len()).sum::<usize>();
    trainer.stage.advance(transfers - trained);
    let finished = Mutex::new(finished);
    sharing::complete(&trainer, open, |task, done| {
        if done == Done::Elsewhere {
            trainer.stage.advance(task.missing.len());
        }
        store.put(&trainer.source_key(task.row)?, &task.source)?;
        finished.lock().push(task);
        Ok(())
    })?;
    let finished = finished.into_inner().into_iter().sorted_by_key(|task| task.row);
    let sources = finished.filter_map(|task| task.source).collect_vec();

    let mut aucs = Vec::with_capacity(settings.seeds * count * count);
    for run in sources.chunks(count) {
        for (source, (target, key)) in itertools::iproduct!(run, run.iter().zip(&trainer.keys)) {
            // A domain is its own source only on the diagonal, which holds its local result.
            let found = source.targets.get(key).copied().unwrap_or([target.local; 2]);
            let [hard, soft] = found.map(f64::from_bits);
            aucs.push(Aucs { local: f64::from_bits(target.local), hard, soft });
        }
    }
    trainer.stage.finish(match transfers - trained {
        0 => format!("{trained} transfers"),
        stored => format!("{trained} transfers, and {stored} from earlier runs"),
    });
    let names = domains.iter().map(|domain| domain.name.clone()).collect();
    Ok(Transfers { names, omega: settings.omega, aucs, logistic, trained })
}

/// One domain's model for one seed, and how it served others. Floats are bits, to stay exact.
#[derive(Serialize, Deserialize)]
struct Source {
    local: u64,
    /// The parameters of the layers that are transferred.
    layers: Vec<Vec<u32>>,
    /// The AUC of hard and of soft transfer, by the key of the target's content.
    targets: BTreeMap<String, [u64; 2]>,
}

/// The work left on one row of the matrix: the transfers from one domain, for one seed.
#[derive(Serialize, Deserialize)]
pub struct Task {
    /// By seed, and then by domain.
    row: usize,
    source: Option<Source>,
    /// The targets that the store lacked.
    pub missing: Vec<usize>,
}

pub struct Trainer<'a> {
    pub domains: &'a [DomainData],
    pub settings: &'a Settings,
    keys: Vec<String>,
    shapes: Vec<Shape>,
    stage: Stage,
}

impl<'a> Trainer<'a> {
    pub fn new(
        domains: &'a [DomainData],
        settings: &'a Settings,
        progress: Progress,
    ) -> Result<Self> {
        settings.validate()?;
        let (count, width) = (domains.len(), rows::common_width(domains)?);
        settings.check_size(width)?;
        Ok(Trainer {
            domains,
            settings,
            keys: domains.par_iter().map(store::domain_key).collect(),
            shapes: settings.shapes(width),
            stage: progress.stage("Training", settings.seeds * count * (count - 1)),
        })
    }

    fn baseline(&self, domain: usize, store: &Store) -> Result<Option<f64>> {
        let key = store::key(&[b"logistic", self.keys[domain].as_bytes()]);
        if let Some(bits) = store.get::<Option<u64>>(&key) {
            return Ok(bits.map(f64::from_bits));
        }
        let auc = baseline::logistic_auc(&self.domains[domain]);
        store.put(&key, &auc.map(f64::to_bits))?;
        Ok(auc)
    }

    fn domain_and_seed(&self, row: usize) -> (usize, u64) {
        let count = self.domains.len();
        (row % count, self.settings.seed.wrapping_add((row / count) as u64))
    }

    fn task(&self, row: usize, store: &Store) -> Result<Task> {
        let sizes = || self.shapes[..self.settings.transferred()].iter().map(Shape::parameters);
        let whole = |source: &Source| source.layers.iter().map(Vec::len).eq(sizes());
        let source = store.get(&self.source_key(row)?).filter(whole);
        let is_known = |target: usize| {
            target == self.domain_and_seed(row).0
                || source.as_ref().is_some_and(|s| s.targets.contains_key(&self.keys[target]))
        };
        let missing = (0..self.domains.len()).filter(|&target| !is_known(target)).collect();
        Ok(Task { row, source, missing })
    }

    pub fn complete(&self, task: Task) -> Result<Task> {
        let (domain, seed) = self.domain_and_seed(task.row);
        let mut source =
            task.source.map_or_else(|| self.train_alone(&self.domains[domain], seed), Ok)?;
        let transfer = |&target: &usize| {
            let data = &self.domains[target];
            let (_, hard) = self.fit(data, [seed, 0], &source.layers, source.layers.len())?;
            let (_, soft) = self.fit(data, [seed, 0], &source.layers, 0)?;
            self.stage.advance(1);
            Ok((self.keys[target].clone(), [hard, soft].map(f64::to_bits)))
        };
        let found: Vec<_> = task.missing.par_iter().map(transfer).collect::<Result<_>>()?;
        source.targets.extend(found);
        Ok(Task { source: Some(source), ..task })
    }

    /// The first local model is the one that others start from; all of them give the score.
    fn train_alone(&self, domain: &DomainData, seed: u64) -> Result<Source> {
        let runs = self.settings.local_runs;
        let (layers, mut total) = self.fit(domain, [seed, 0], &[], 0)?;
        for run in 1..runs as u64 {
            total += self.fit(domain, [seed, run], &[], 0)?.1;
        }
        let bits = |layer: &Layer| bytemuck::cast_slice(&layer.parameters).to_vec();
        let layers = layers[..self.settings.transferred()].iter().map(bits).collect();
        Ok(Source { local: (total / runs as f64).to_bits(), layers, targets: BTreeMap::new() })
    }

    fn source_key(&self, row: usize) -> Result<String> {
        let (domain, seed) = self.domain_and_seed(row);
        // The weights of FTI and the number of seeds change no model.
        let transfer_layers = Some(self.settings.transferred());
        let model =
            Settings { omega: [1.0; 2], seeds: 1, seed, transfer_layers, ..self.settings.clone() };
        let model = serde_json::to_vec(&model).map_err(Error::input)?;
        Ok(store::key(&[&model, self.keys[domain].as_bytes()]))
    }

    /// Trains a model that starts with the `given` layers and never changes the first `frozen`,
    /// and scores it. The domain, seed and run fix the other layers and the order of the rows, so
    /// the transfers to one target differ only by what was transferred.
    fn fit(
        &self,
        domain: &DomainData,
        [seed, run]: [u64; 2],
        given: &[Vec<u32>],
        frozen: usize,
    ) -> Result<(Vec<Layer>, f64)> {
        let seed =
            store::digest(&[&seed.to_le_bytes(), &run.to_le_bytes(), domain.name.as_bytes()]);
        let random = &mut ChaCha8Rng::from_seed(seed);
        let mut layers: Vec<_> =
            self.shapes.iter().map(|&shape| Layer::random(shape, random)).collect();
        for (layer, bits) in layers.iter_mut().zip(given) {
            layer.parameters.copy_from_slice(bytemuck::cast_slice(bits));
        }
        let features = (frozen > 0).then(|| network::features(&layers, frozen, &domain.train));
        let rows = features.as_ref().unwrap_or(&domain.train);
        network::fit(&mut layers[frozen..], rows, self.settings, random);

        let finite = layers.iter().flat_map(|layer| &layer.parameters).all(|p| p.is_finite());
        match auc(&network::predict(&layers, &domain.test), &domain.test.labels) {
            Some(auc) if finite => Ok((layers, auc)),
            _ => Err(Error::input(format!("training on `{}` overflowed", domain.name))
                .help("lower `rate`, or scale the features")),
        }
    }
}
