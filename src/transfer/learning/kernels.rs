//! The vector loops that a network spends its time in.
//!
//! Every sum is taken in an order that does not depend on the width of the machine's vectors, so
//! all processors with fused multiply-add give the same bits. Each function must be inlined into
//! a caller that `pulp` has dispatched, or it loses its vector instructions.

use std::array::from_fn;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

/// The widest vector, in floats.
const WIDEST: usize = 16;
/// The length of every line is a multiple of this.
pub const TILE: usize = 2 * WIDEST;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; WIDEST]);

/// Floats that start on a cache line, so that no vector straddles two.
#[derive(Clone)]
pub struct Buffer(Vec<CacheLine>);

impl Buffer {
    /// At least `len` zeros: the length is rounded up to whole vectors.
    pub fn zeros(len: usize) -> Self {
        Buffer(vec![CacheLine::zeroed(); len.div_ceil(WIDEST)])
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// Equally long runs of `values`. They may overlap, which makes a convolution a matrix product.
#[derive(Clone, Copy)]
pub struct Lines<'a> {
    pub values: &'a [f32],
    pub starts: &'a [usize],
    pub len: usize,
}

/// The coefficients of a product, one for each pair of an output line and an input line.
#[derive(Clone, Copy)]
pub enum Coefficients<'a> {
    /// Those of one input line are adjacent. Each output also has a bias.
    ByInput { weights: &'a [f32], biases: &'a [f32] },
    /// Those of one output line are adjacent.
    ByOutput(&'a [f32]),
}

#[inline(always)]
fn vectors<S: Simd>(values: &[f32]) -> &[S::f32s] {
    S::as_simd_f32s(values).0
}

#[inline(always)]
fn vectors_mut<S: Simd>(values: &mut [f32]) -> &mut [S::f32s] {
    S::as_mut_simd_f32s(values).0
}

/// Writes `outputs` weighted sums of the `lines` into `out`, `stride` apart.
#[inline(always)]
pub fn combine<S: Simd>(
    simd: S,
    coefficients: Coefficients,
    lines: Lines,
    outputs: usize,
    out: &mut [f32],
    stride: usize,
) {
    let mut first = 0;
    while first < outputs {
        let out = &mut out[first * stride..];
        first += match outputs - first {
            8.. if S::REGISTER_COUNT >= 32 => {
                combine_block::<S, 8>(simd, coefficients, lines, first, out, stride)
            }
            4.. => combine_block::<S, 4>(simd, coefficients, lines, first, out, stride),
            _ => combine_block::<S, 1>(simd, coefficients, lines, first, out, stride),
        };
    }
}

/// [`combine`] for the `N` outputs from `first`, whose sums stay in registers. Returns `N`.
#[inline(always)]
fn combine_block<S: Simd, const N: usize>(
    simd: S,
    coefficients: Coefficients,
    lines: Lines,
    first: usize,
    out: &mut [f32],
    stride: usize,
) -> usize {
    let (inputs, step) = (lines.starts.len(), 2 * S::F32_LANES);
    for at in (0..lines.len).step_by(step) {
        let values = &lines.values[at..];
        let mut sums = [[simd.splat_f32s(0.0); 2]; N];
        match coefficients {
            Coefficients::ByInput { weights, biases } => {
                for (sum, &bias) in sums.iter_mut().zip(&biases[first..][..N]) {
                    *sum = [simd.splat_f32s(bias); 2];
                }
                for (input, &start) in lines.starts.iter().enumerate() {
                    let weights = &weights[input * biases.len() + first..][..N];
                    accumulate(simd, &mut sums, from_fn(|n| weights[n]), &values[start..][..step]);
                }
            }
            Coefficients::ByOutput(weights) => {
                let rows: [&[f32]; N] = from_fn(|n| &weights[(first + n) * inputs..][..inputs]);
                for (input, &start) in lines.starts.iter().enumerate() {
                    let weights = from_fn(|n| rows[n][input]);
                    accumulate(simd, &mut sums, weights, &values[start..][..step]);
                }
            }
        }
        for (n, sum) in sums.iter().enumerate() {
            vectors_mut::<S>(&mut out[n * stride + at..][..step]).copy_from_slice(sum);
        }
    }
    N
}

#[inline(always)]
fn accumulate<S: Simd, const N: usize>(
    simd: S,
    sums: &mut [[S::f32s; 2]; N],
    weights: [f32; N],
    values: &[f32],
) {
    let values = vectors::<S>(values);
    for (sum, weight) in sums.iter_mut().zip(weights) {
        let weight = simd.splat_f32s(weight);
        sum[0] = simd.mul_add_e_f32s(weight, values[0], sum[0]);
        sum[1] = simd.mul_add_e_f32s(weight, values[1], sum[1]);
    }
}

/// Writes the dot product of each line of `left` with each line of `right`, row by row.
#[inline(always)]
pub fn dot_products<S: Simd>(simd: S, left: Lines, right: Lines, out: &mut [f32]) {
    if S::REGISTER_COUNT >= 32 && left.starts.len() > 3 {
        dot_blocks::<S, 6>(simd, left, right, out);
    } else {
        dot_blocks::<S, 3>(simd, left, right, out);
    }
}

/// [`dot_products`] in blocks of `N` by 4 lines. A block past the edge repeats the last line.
#[inline(always)]
fn dot_blocks<S: Simd, const N: usize>(simd: S, left: Lines, right: Lines, out: &mut [f32]) {
    let (rows, columns) = (left.starts.len(), right.starts.len());
    let (count, parts) = (left.len / S::F32_LANES, WIDEST / S::F32_LANES);
    for (column, row) in itertools::iproduct!((0..columns).step_by(4), (0..rows).step_by(N)) {
        let a: [_; N] = from_fn(|n| &vectors::<S>(left.clamped(row + n))[..count]);
        let b: [_; 4] = from_fn(|n| &vectors::<S>(right.clamped(column + n))[..count]);
        let mut lanes = [[[0.0; WIDEST]; 4]; N];
        for part in 0..parts {
            let mut sums = [[simd.splat_f32s(0.0); 4]; N];
            let mut at = part;
            while at < count {
                for (sums, a) in sums.iter_mut().zip(a) {
                    for (sum, b) in sums.iter_mut().zip(b) {
                        *sum = simd.mul_add_e_f32s(a[at], b[at], *sum);
                    }
                }
                at += parts;
            }
            for (lanes, sum) in lanes.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                vectors_mut::<S>(lanes)[part] = *sum;
            }
        }
        for (row, lanes) in (row..rows).zip(&lanes) {
            for (column, lanes) in (column..columns).zip(lanes) {
                out[row * columns + column] = lanes.iter().sum();
            }
        }
    }
}

impl<'a> Lines<'a> {
    #[inline(always)]
    fn clamped(&self, line: usize) -> &'a [f32] {
        &self.values[self.starts[line.min(self.starts.len() - 1)]..][..self.len]
    }
}

#[inline(always)]
pub fn sum<S: Simd>(simd: S, line: &[f32]) -> f32 {
    let mut lanes = [0.0; TILE];
    for tile in line.as_chunks::<TILE>().0 {
        for (lane, &value) in vectors_mut::<S>(&mut lanes).iter_mut().zip(vectors::<S>(tile)) {
            *lane = simd.add_f32s(*lane, value);
        }
    }
    lanes.iter().sum()
}

/// ReLU and max-pooling in one: the greatest of zero and the lines of `window`.
#[inline(always)]
pub fn activate<S: Simd>(simd: S, window: &[f32], out: &mut [f32]) {
    let (window, out) = (vectors::<S>(window), vectors_mut::<S>(out));
    let step = out.len();
    for (at, out) in out.iter_mut().enumerate() {
        *out = peak(simd, window, at, step);
    }
}

#[inline(always)]
fn peak<S: Simd>(simd: S, window: &[S::f32s], mut at: usize, step: usize) -> S::f32s {
    let mut peak = simd.splat_f32s(0.0);
    while at < window.len() {
        peak = simd.max_f32s(peak, window[at]);
        at += step;
    }
    peak
}

/// Replaces `window` by its gradient, given that of [`activate`]'s result. Ties go to the first.
#[inline(always)]
pub fn deactivate<S: Simd>(simd: S, window: &mut [f32], gradient: &[f32]) {
    let (window, gradient) = (vectors_mut::<S>(window), vectors::<S>(gradient));
    let zero = simd.splat_f32s(0.0);
    for (mut at, &incoming) in gradient.iter().enumerate() {
        let peak = peak(simd, window, at, gradient.len());
        let mut unspent = simd.select_f32s(simd.greater_than_f32s(peak, zero), incoming, zero);
        while at < window.len() {
            let won = simd.equal_f32s(window[at], peak);
            window[at] = simd.select_f32s(won, unspent, zero);
            unspent = simd.select_f32s(won, zero, unspent);
            at += gradient.len();
        }
    }
}
