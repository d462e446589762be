//! One layer: a convolution with ReLU and max-pooling. A dense layer is one of length 1.
//!
//! Activations are laid out by channel, then position, then sample, so the samples of a batch
//! fill the vector lanes and a kernel tap is just an offset.

use pulp::Simd;
use rand::RngExt;

use super::kernels::{self, Buffer, Coefficients, Lines, TILE};

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub inputs: usize,
    pub outputs: usize,
    /// Positions in each input channel. Zero padding keeps the length until pooling.
    pub length: usize,
    pub kernel: usize,
    /// The last window may be short, so that no position is lost.
    pub pool: usize,
}

impl Shape {
    pub fn dense(inputs: usize, outputs: usize) -> Self {
        Shape { inputs, outputs, length: 1, kernel: 1, pool: 1 }
    }

    pub fn pooled_length(&self) -> usize {
        self.length.div_ceil(self.pool)
    }

    pub fn padded_length(&self) -> usize {
        self.length + self.kernel - 1
    }

    pub fn weights(&self) -> usize {
        self.inputs * self.kernel * self.outputs
    }

    pub fn parameters(&self) -> usize {
        self.weights() + self.outputs
    }
}

#[derive(Clone)]
pub struct Layer {
    pub shape: Shape,
    /// The weights by input, tap and output, then the biases.
    pub parameters: Vec<f32>,
}

impl Layer {
    /// Draws the parameters uniformly within 1/√fan-in, as PyTorch does.
    pub fn random(shape: Shape, random: &mut impl RngExt) -> Self {
        let bound = 1.0 / ((shape.inputs * shape.kernel) as f32).sqrt();
        let draw = |_| bound * (2.0 * random.random::<f32>() - 1.0);
        Layer { shape, parameters: (0..shape.parameters()).map(draw).collect() }
    }
}

/// The memory that one layer needs for one batch. Padding is never written, so it stays zero.
pub struct Activations {
    shape: Shape,
    /// The batch size, rounded up to whole tiles.
    lanes: usize,
    input: Buffer,
    /// Where each channel and position of `input` starts.
    input_slots: Vec<usize>,
    /// Where `input` starts as each tap sees it, by channel and tap.
    input_taps: Vec<usize>,
    /// The sums before activation; going backward, their gradients.
    sums: Buffer,
    sum_lines: Vec<usize>,
    /// Where `sums` starts as each tap sees it going backward, by tap and channel.
    sum_taps: Vec<usize>,
    /// A dense layer's `sums`, by sample.
    transposed: Buffer,
    transposed_lines: Vec<usize>,
    pub input_gradient: Buffer,
    pub gradient: Vec<f32>,
}

impl Activations {
    pub fn new(shape: Shape, lanes: usize) -> Self {
        let Shape { inputs, outputs, length, kernel, .. } = shape;
        let start = |channel, position| (channel * shape.padded_length() + position) * lanes;
        let pairs = |outer: usize, inner: usize| itertools::iproduct!(0..outer, 0..inner);
        Activations {
            shape,
            lanes,
            input: Buffer::zeros(start(inputs, 0)),
            input_slots: pairs(inputs, length)
                .map(|(c, p)| start(c, p + (kernel - 1) / 2))
                .collect(),
            input_taps: pairs(inputs, kernel).map(|(c, tap)| start(c, tap)).collect(),
            sums: Buffer::zeros(start(outputs, 0)),
            sum_lines: (0..outputs).map(|c| start(c, kernel / 2)).collect(),
            sum_taps: pairs(kernel, outputs).map(|(tap, c)| start(c, kernel - 1 - tap)).collect(),
            transposed: Buffer::zeros(lanes * outputs),
            transposed_lines: (0..lanes).map(|lane| lane * outputs).collect(),
            input_gradient: Buffer::zeros(inputs * length * lanes),
            gradient: vec![0.0; shape.parameters()],
        }
    }

    /// Sets the input of the first lanes, one row each.
    pub fn load(&mut self, rows: &[&[f32]]) {
        // Eight rows at a time make the writes adjacent.
        let (blocks, rest) = rows.as_chunks::<8>();
        let (input, width) = (&mut *self.input, self.input_slots.len());
        for (block, rows) in blocks.iter().enumerate() {
            let rows = rows.map(|row| &row[..width]);
            for (column, slot) in self.input_slots.iter().enumerate() {
                input[slot + 8 * block..][..8].copy_from_slice(&rows.map(|row| row[column]));
            }
        }
        for (lane, row) in (8 * blocks.len()..).zip(rest) {
            for (slot, &value) in self.input_slots.iter().zip(*row) {
                input[slot + lane] = value;
            }
        }
    }

    /// The input of one lane, as a row.
    pub fn input_row(&self, lane: usize) -> impl Iterator<Item = f32> {
        self.input_slots.iter().map(move |slot| self.input[slot + lane])
    }

    /// The sums of a layer with one output.
    pub fn logits(&mut self) -> &mut [f32] {
        &mut self.sums
    }

    #[inline(always)]
    pub fn convolve<S: Simd>(&mut self, simd: S, layer: &Layer) {
        let (weights, biases) = layer.parameters.split_at(self.shape.weights());
        let len = self.shape.length * self.lanes;
        kernels::combine(
            simd,
            Coefficients::ByInput { weights, biases },
            Lines { values: &self.input, starts: &self.input_taps, len },
            biases.len(),
            &mut self.sums[self.sum_lines[0]..],
            self.shape.padded_length() * self.lanes,
        );
    }

    /// Turns the sums into the input of the `next` layer.
    #[inline(always)]
    pub fn activate<S: Simd>(&self, simd: S, next: &mut Activations) {
        let Shape { length, pool, .. } = self.shape;
        let mut slots = next.input_slots.iter();
        for &line in &self.sum_lines {
            let windows = self.sums[line..][..length * self.lanes].chunks(pool * self.lanes);
            for (window, &slot) in windows.zip(&mut slots) {
                kernels::activate(simd, window, &mut next.input[slot..][..self.lanes]);
            }
        }
    }

    /// Turns the sums into their gradients, from the input gradient of the `next` layer.
    #[inline(always)]
    pub fn deactivate<S: Simd>(&mut self, simd: S, next: &Activations) {
        let Shape { length, pool, .. } = self.shape;
        let mut gradients = next.input_gradient.chunks_exact(self.lanes);
        for &line in &self.sum_lines {
            let windows = self.sums[line..][..length * self.lanes].chunks_mut(pool * self.lanes);
            for (window, gradient) in windows.zip(&mut gradients) {
                kernels::deactivate(simd, window, gradient);
            }
        }
    }

    /// Computes `gradient` from the gradients of the sums.
    #[inline(always)]
    pub fn differentiate_parameters<S: Simd>(&mut self, simd: S) {
        let Shape { inputs, outputs, length, .. } = self.shape;
        let len = length * self.lanes;
        let (weights, biases) = self.gradient.split_at_mut(self.shape.weights());
        for (bias, &line) in biases.iter_mut().zip(&self.sum_lines) {
            *bias = kernels::sum(simd, &self.sums[line..][..len]);
        }
        if self.shape.padded_length() == 1 && outputs.is_multiple_of(TILE) {
            // Dot products this short would be all overhead, so put the outputs in the lanes.
            for (lane, row) in self.transposed.chunks_exact_mut(outputs).enumerate() {
                for (value, line) in row.iter_mut().zip(self.sums.chunks_exact(len)) {
                    *value = line[lane];
                }
            }
            let starts = &self.transposed_lines;
            let lines = Lines { values: &self.transposed, starts, len: outputs };
            let input = Coefficients::ByOutput(&self.input);
            kernels::combine(simd, input, lines, inputs, weights, outputs);
        } else {
            let input = Lines { values: &self.input, starts: &self.input_taps, len };
            let sums = Lines { values: &self.sums, starts: &self.sum_lines, len };
            kernels::dot_products(simd, input, sums, weights);
        }
    }

    /// Computes `input_gradient` from the gradients of the sums.
    #[inline(always)]
    pub fn differentiate_input<S: Simd>(&mut self, simd: S, layer: &Layer) {
        let len = self.shape.length * self.lanes;
        let lines = Lines { values: &self.sums, starts: &self.sum_taps, len };
        let weights = Coefficients::ByOutput(&layer.parameters);
        kernels::combine(simd, weights, lines, self.shape.inputs, &mut self.input_gradient, len);
    }
}
