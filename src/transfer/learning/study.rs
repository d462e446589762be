//! Trains every domain alone and from every other, skipping what the store already holds.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::layer::{Layer, Shape};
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
    settings.validate()?;
    let width = rows::common_width(domains)?;
    settings.check_size(width)?;
    let count = domains.len();
    let transfers = settings.seeds * count * (count - 1);
    let study = Study {
        domains,
        keys: domains.par_iter().map(store::domain_key).collect(),
        settings,
        shapes: settings.shapes(width),
        store: Store::open(store)?,
        stage: progress.stage("Training", transfers),
        trained: AtomicUsize::new(0),
    };
    let logistic = (0..count).into_par_iter().map(|domain| study.baseline(domain));
    let logistic = logistic.collect::<Result<_>>()?;
    let sources = (0..settings.seeds * count)
        .into_par_iter()
        .with_max_len(1)
        .map(|task| study.source(task % count, settings.seed.wrapping_add((task / count) as u64)));
    let sources: Vec<Source> = sources.collect::<Result<_>>()?;

    let mut aucs = Vec::with_capacity(settings.seeds * count * count);
    for run in sources.chunks(count) {
        for (source, (target, key)) in itertools::iproduct!(run, run.iter().zip(&study.keys)) {
            // A domain is its own source only on the diagonal, which holds its local result.
            let found = source.targets.get(key).copied().unwrap_or([target.local; 2]);
            let [hard, soft] = found.map(f64::from_bits);
            aucs.push(Aucs { local: f64::from_bits(target.local), hard, soft });
        }
    }
    let trained = study.trained.into_inner();
    study.stage.finish(match transfers - trained {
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

struct Study<'a> {
    domains: &'a [DomainData],
    keys: Vec<String>,
    settings: &'a Settings,
    shapes: Vec<Shape>,
    store: Store,
    stage: Stage,
    trained: AtomicUsize,
}

impl Study<'_> {
    fn baseline(&self, domain: usize) -> Result<Option<f64>> {
        let key = store::key(&[b"logistic", self.keys[domain].as_bytes()]);
        if let Some(bits) = self.store.get::<Option<u64>>(&key) {
            return Ok(bits.map(f64::from_bits));
        }
        let auc = baseline::logistic_auc(&self.domains[domain]);
        self.store.put(&key, &auc.map(f64::to_bits))?;
        Ok(auc)
    }

    fn source(&self, domain: usize, seed: u64) -> Result<Source> {
        let key = self.source_key(domain, seed)?;
        let sizes = || self.shapes[..self.settings.transferred()].iter().map(Shape::parameters);
        let whole = |source: &Source| source.layers.iter().map(Vec::len).eq(sizes());
        let mut source = match self.store.get(&key).filter(whole) {
            Some(source) => source,
            None => self.train_alone(&self.domains[domain], seed)?,
        };
        let missing: Vec<_> = (0..self.domains.len())
            .filter(|&target| target != domain && !source.targets.contains_key(&self.keys[target]))
            .collect();
        self.stage.advance(self.domains.len() - 1 - missing.len());
        if missing.is_empty() {
            return Ok(source);
        }
        let transfer = |&target: &usize| {
            let data = &self.domains[target];
            let (_, hard) = self.fit(data, [seed, 0], &source.layers, source.layers.len())?;
            let (_, soft) = self.fit(data, [seed, 0], &source.layers, 0)?;
            self.stage.advance(1);
            Ok((self.keys[target].clone(), [hard, soft].map(f64::to_bits)))
        };
        let found: Vec<_> = missing.par_iter().map(transfer).collect::<Result<_>>()?;
        self.trained.fetch_add(found.len(), Ordering::Relaxed);
        source.targets.extend(found);
        self.store.put(&key, &source)?;
        Ok(source)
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

    fn source_key(&self, domain: usize, seed: u64) -> Result<String> {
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
