//! A stack of layers that ends in one logit, trained with Adam on the mean cross-entropy.

use pulp::{Arch, Simd, WithSimd};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::kernels::TILE;
use super::layer::{Activations, Layer};
use super::{Rows, Settings};

/// The batch size when nothing is learned, and so any size gives the same result.
const PREDICTION_BATCH: usize = 2 * TILE;

/// Trains all of `layers` on `rows`. `random` orders the rows of each epoch.
pub fn fit(layers: &mut [Layer], rows: &Rows, settings: &Settings, random: &mut impl RngExt) {
    let mut memory = allocate(layers, settings.batch.min(rows.len()));
    let mut moments: Vec<_> =
        layers.iter().map(|layer| [(); 2].map(|_| vec![0.0; layer.parameters.len()])).collect();
    let mut adam = Adam::new(settings.rate);
    let mut samples: Vec<_> = rows.iter().collect();
    for _ in 0..settings.epochs {
        samples.shuffle(random);
        for batch in samples.chunks(settings.batch) {
            differentiate(layers, &mut memory, batch);
            adam.advance();
            for (layer, memory, moments) in itertools::izip!(&mut *layers, &memory, &mut moments) {
                let (parameters, gradient) = (&mut layer.parameters, &memory.gradient);
                Arch::new().dispatch(Update { adam, parameters, gradient, moments });
            }
        }
    }
}

/// The logit of each row.
pub fn predict(layers: &[Layer], rows: &Rows) -> Vec<f32> {
    let mut logits = Vec::with_capacity(rows.len());
    for_each_batch(layers, layers.len(), rows, |last, size| {
        logits.extend_from_slice(&last.logits()[..size]);
    });
    logits
}

/// The rows as the layer after the first `frozen` sees them.
pub fn features(layers: &[Layer], frozen: usize, rows: &Rows) -> Rows {
    let shape = layers[frozen].shape;
    let width = shape.inputs * shape.length;
    let mut values = Vec::with_capacity(width * rows.len());
    for_each_batch(&layers[..=frozen], frozen, rows, |next, size| {
        (0..size).for_each(|lane| values.extend(next.input_row(lane)));
    });
    Rows { width, values, labels: rows.labels.clone() }
}

/// Runs the first `depth` layers, and shows `read` the last layer's memory and the batch size.
fn for_each_batch(
    layers: &[Layer],
    depth: usize,
    rows: &Rows,
    mut read: impl FnMut(&mut Activations, usize),
) {
    let mut memory = allocate(layers, PREDICTION_BATCH);
    let rows: Vec<_> = rows.iter().map(|(row, _)| row).collect();
    for batch in rows.chunks(PREDICTION_BATCH) {
        memory[0].load(batch);
        Arch::new().dispatch(Forward(&layers[..depth], &mut memory));
        read(&mut memory[layers.len() - 1], batch.len());
    }
}

fn allocate(layers: &[Layer], batch: usize) -> Vec<Activations> {
    layers.iter().map(|layer| Activations::new(layer.shape, batch.next_multiple_of(TILE))).collect()
}

/// Leaves the gradient of the batch's loss in each layer's memory.
fn differentiate(layers: &[Layer], memory: &mut [Activations], batch: &[(&[f32], bool)]) {
    let rows: Vec<_> = batch.iter().map(|&(row, _)| row).collect();
    memory[0].load(&rows);
    Arch::new().dispatch(Forward(layers, memory));
    let (logits, unused) = memory[layers.len() - 1].logits().split_at_mut(batch.len());
    for (logit, &(_, label)) in logits.iter_mut().zip(batch) {
        *logit = (1.0 / (1.0 + (-*logit).exp()) - f32::from(label)) / batch.len() as f32;
    }
    unused.fill(0.0);
    Arch::new().dispatch(Backward(layers, memory));
}

struct Forward<'a>(&'a [Layer], &'a mut [Activations]);

impl WithSimd for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (depth, layer) in self.0.iter().enumerate() {
            self.1[depth].convolve(simd, layer);
            if let [memory, next, ..] = &mut self.1[depth..] {
                memory.activate(simd, next);
            }
        }
    }
}

struct Backward<'a>(&'a [Layer], &'a mut [Activations]);

impl WithSimd for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (depth, layer) in self.0.iter().enumerate().rev() {
            if let [memory, next, ..] = &mut self.1[depth..] {
                memory.deactivate(simd, next);
            }
            self.1[depth].differentiate_parameters(simd);
            if depth > 0 {
                self.1[depth].differentiate_input(simd, layer);
            }
        }
    }
}

/// Kingma and Ba's optimiser, with their constants.
#[derive(Clone, Copy)]
struct Adam {
    rate: f32,
    /// Each decay rate to the power of the steps taken.
    decayed: [f32; 2],
}

impl Adam {
    const DECAY: [f32; 2] = [0.9, 0.999];
    const EPSILON: f32 = 1e-8;

    fn new(rate: f64) -> Self {
        Adam { rate: rate as f32, decayed: [1.0; 2] }
    }

    fn advance(&mut self) {
        self.decayed = [0, 1].map(|moment| self.decayed[moment] * Adam::DECAY[moment]);
    }
}

struct Update<'a> {
    adam: Adam,
    parameters: &'a mut [f32],
    gradient: &'a [f32],
    moments: &'a mut [Vec<f32>; 2],
}

impl WithSimd for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Update { adam, parameters, gradient, moments: [means, squares] } = self;
        let step = adam.rate / (1.0 - adam.decayed[0]);
        let unbias = 1.0 / (1.0 - adam.decayed[1]).sqrt();
        for (parameter, &slope, mean, square) in
            itertools::izip!(parameters, gradient, means, squares)
        {
            *mean += (1.0 - Adam::DECAY[0]) * (slope - *mean);
            *square += (1.0 - Adam::DECAY[1]) * (slope * slope - *square);
            *parameter -= step * *mean / (square.sqrt() * unbias + Adam::EPSILON);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;

    use super::*;
    use crate::transfer::learning::layer::Shape;

    /// The network as a textbook writes it, in double precision.
    fn plain_logit(shapes: &[Shape], parameters: &[Vec<f64>], row: &[f32]) -> f64 {
        let mut values: Vec<f64> = row.iter().map(|&value| value.into()).collect();
        for (depth, (shape, parameters)) in shapes.iter().zip(parameters).enumerate() {
            let sum = |output: usize, position: usize| {
                let taps = itertools::iproduct!(0..shape.inputs, 0..shape.kernel);
                let products = taps.filter_map(|(input, tap)| {
                    let at = (position + tap).checked_sub((shape.kernel - 1) / 2)?;
                    let weight = parameters[(input * shape.kernel + tap) * shape.outputs + output];
                    (at < shape.length).then(|| weight * values[input * shape.length + at])
                });
                parameters[shape.weights() + output] + products.sum::<f64>()
            };
            if depth + 1 == shapes.len() {
                return sum(0, 0);
            }
            let pooled = |(output, window): (usize, usize)| {
                let positions = (window * shape.pool..shape.length).take(shape.pool);
                positions.map(|position| sum(output, position)).fold(0.0, f64::max)
            };
            let cells = itertools::iproduct!(0..shape.outputs, 0..shape.pooled_length());
            values = cells.map(pooled).collect();
        }
        unreachable!("a network has a last layer")
    }

    fn cases() -> impl Iterator<Item = (Vec<Layer>, Rows)> {
        let with = |channels: &[usize], kernel, pool, hidden: &[usize]| Settings {
            channels: channels.into(),
            kernel,
            pool,
            hidden: hidden.into(),
            ..Settings::default()
        };
        let cases = [
            (Settings::default(), 64, 5),
            (Settings::default(), 1, 9),
            (with(&[5, 3, 13], 4, 3, &[7, 32]), 23, 37),
            (with(&[2], 5, 1, &[]), 3, 70),
        ];
        cases.into_iter().map(|(settings, width, count)| {
            let random = &mut ChaCha8Rng::seed_from_u64(1);
            let mut rows = Rows::new(width);
            for _ in 0..count {
                // Runs of zeros and ones make ties in the pooling windows.
                let value = |column| match column < width / 2 {
                    true => f32::from(random.random_bool(0.2)),
                    false => random.random_range(-2.0..2.0),
                };
                let row: Vec<_> = (0..width).map(value).collect();
                rows.push(&row, random.random());
            }
            let shapes = settings.shapes(width).into_iter();
            (shapes.map(|shape| Layer::random(shape, random)).collect(), rows)
        })
    }

    fn widen(layers: &[Layer]) -> (Vec<Shape>, Vec<Vec<f64>>) {
        let widen = |layer: &Layer| layer.parameters.iter().map(|&p| f64::from(p)).collect();
        layers.iter().map(|layer| (layer.shape, widen(layer))).unzip()
    }

    #[test]
    fn predictions_match_the_plain_network_wherever_it_is_cut() {
        for (layers, rows) in cases() {
            let (shapes, parameters) = widen(&layers);
            let logits = predict(&layers, &rows);
            for ((row, _), &logit) in rows.iter().zip(&logits) {
                assert!((plain_logit(&shapes, &parameters, row) - f64::from(logit)).abs() < 1e-5);
            }
            for cut in 1..layers.len() {
                assert_eq!(predict(&layers[cut..], &features(&layers, cut, &rows)), logits);
            }
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        for (layers, rows) in cases() {
            let mut memory = allocate(&layers, rows.len());
            let batch: Vec<_> = rows.iter().collect();
            // The shorter batch leaves stale lanes behind, which must not count.
            differentiate(&layers, &mut memory, &batch);
            let batch = &batch[2..];
            differentiate(&layers, &mut memory, batch);
            let (shapes, parameters) = widen(&layers);
            for (depth, memory) in memory.iter().enumerate() {
                let stride = memory.gradient.len() / 500 + 1;
                for (index, &slope) in memory.gradient.iter().enumerate().rev().step_by(stride) {
                    let loss = |nudge: f64| {
                        let mut parameters = parameters.clone();
                        parameters[depth][index] += nudge;
                        let losses = batch.iter().map(|&(row, label)| {
                            let logit = plain_logit(&shapes, &parameters, row);
                            logit.exp().ln_1p() - f64::from(label) * logit
                        });
                        losses.sum::<f64>() / batch.len() as f64
                    };
                    let expected = (loss(1e-7) - loss(-1e-7)) / 2e-7;
                    let error = (expected - f64::from(slope)).abs();
                    assert!(error < 1e-7 + 1e-4 * expected.abs(), "{depth} {index}: {error}");
                }
            }
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[test]
    fn narrower_vectors_give_the_same_bits() {
        let Some(narrow) = pulp::x86::V3::try_new() else { return };
        for (layers, rows) in cases() {
            let run = |arch: Arch| {
                let mut memory = allocate(&layers, rows.len());
                memory[0].load(&rows.iter().map(|(row, _)| row).collect::<Vec<_>>());
                arch.dispatch(Forward(&layers, &mut memory));
                arch.dispatch(Backward(&layers, &mut memory));
                memory.into_iter().map(|memory| memory.gradient).collect::<Vec<_>>()
            };
            assert_eq!(run(Arch::V3(narrow)), run(Arch::new()));
        }
    }
}
