//! Self-attention within one sequence, so that no work goes into padding or masks.
//!
//! Scores are laid out keys × queries. The softmax then runs down the columns, 16 queries at a
//! time, which is what makes short sentences fast.

use aed_math::vector::exp;
use pulp::{Simd, WithSimd};

use super::sized;
use crate::kernel::Dropout;
use crate::kernel::small::{LANES, Left, multiply};
use crate::kernel::transpose::Band;

/// Buffers that are reused from head to head.
#[derive(Clone, Default)]
pub(crate) struct Scratch {
    transposed: Vec<f32>,
    rows: Vec<f32>,
    weights: Vec<f32>,
    dropped: Vec<f32>,
    gradient: Vec<f32>,
    results: [Vec<f32>; 3],
}

/// The attention of one sequence.
#[derive(Clone, Copy)]
pub(crate) struct Attention {
    pub heads: usize,
    /// All heads side by side.
    pub width: usize,
    pub length: usize,
    pub dropout: Option<Dropout>,
}

impl Attention {
    /// From rows that hold a query, a key and a value to rows of context.
    pub fn forward(self, projected: &[f32], context: &mut [f32], scratch: &mut Scratch) {
        struct Forward<'a>(Attention, &'a [f32], &'a mut [f32], &'a mut Scratch);
        impl WithSimd for Forward<'_> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                for head in 0..self.0.heads {
                    self.0.forward_head(simd, head, self.1, self.2, self.3);
                }
            }
        }
        pulp::Arch::new().dispatch(Forward(self, projected, context, scratch));
    }

    /// Replaces the queries, keys and values with their gradient, given that of the context.
    pub fn backward(self, projected: &mut [f32], context: &[f32], scratch: &mut Scratch) {
        struct Backward<'a>(Attention, &'a mut [f32], &'a [f32], &'a mut Scratch);
        impl WithSimd for Backward<'_> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                for head in 0..self.0.heads {
                    self.0.backward_head(simd, head, self.1, self.2, self.3);
                }
            }
        }
        pulp::Arch::new().dispatch(Backward(self, projected, context, scratch));
    }

    /// The width of one head.
    fn size(self) -> usize {
        self.width / self.heads
    }

    fn padded_length(self) -> usize {
        self.length.next_multiple_of(LANES)
    }

    /// Where a head's query, key and value start in a row.
    fn columns(self, head: usize) -> [usize; 3] {
        [0, 1, 2].map(|part| part * self.width + head * self.size())
    }

    #[inline(always)]
    fn forward_head<S: Simd>(
        self,
        simd: S,
        head: usize,
        projected: &[f32],
        context: &mut [f32],
        scratch: &mut Scratch,
    ) {
        let [query, _, value] = self.columns(head);
        self.weigh(simd, head, projected, scratch);
        self.drop_out(head, &mut scratch.weights);
        let weights = Left::transposed(&scratch.weights, self.padded_length());
        let values = (&projected[value..], 3 * self.width);
        self.combine(simd, weights, values, &mut scratch.rows, &mut scratch.results[0]);
        self.write(&scratch.results[0], &mut context[query..], self.width);
    }

    #[inline(always)]
    fn backward_head<S: Simd>(
        self,
        simd: S,
        head: usize,
        projected: &mut [f32],
        context: &[f32],
        scratch: &mut Scratch,
    ) {
        let (columns @ [query, key, value], padded) = (self.columns(head), self.padded_length());
        let (stride, context) = (3 * self.width, (&context[query..], self.width));
        // Making the weights again is cheaper than storing length² of them for each head.
        self.weigh(simd, head, projected, scratch);
        let Scratch { transposed, rows, weights, dropped, gradient, results } = scratch;
        dropped.clone_from(weights);
        self.drop_out(head, dropped);
        self.combine(simd, Left::rows(dropped, padded), context, rows, &mut results[2]);

        self.compare(simd, Left::rows(&projected[value..], stride), context, transposed, gradient);
        self.drop_out(head, gradient);
        softmax_backward(simd, weights, gradient, padded, self.scale());
        let (queries, keys) = ((&projected[query..], stride), (&projected[key..], stride));
        self.combine(simd, Left::transposed(gradient, padded), keys, rows, &mut results[0]);
        self.combine(simd, Left::rows(gradient, padded), queries, rows, &mut results[1]);
        for (result, column) in results.iter().zip(columns) {
            self.write(result, &mut projected[column..], stride);
        }
    }

    fn scale(self) -> f32 {
        (self.size() as f32).sqrt().recip()
    }

    fn drop_out(self, head: usize, weights: &mut [f32]) {
        if let Some(dropout) = self.dropout {
            dropout.at(head).apply(weights);
        }
    }

    /// Fills `scratch.weights` with how much each query attends to each key.
    #[inline(always)]
    fn weigh<S: Simd>(self, simd: S, head: usize, projected: &[f32], scratch: &mut Scratch) {
        let ([query, key, _], stride) = (self.columns(head), 3 * self.width);
        let (keys, queries) =
            (Left::rows(&projected[key..], stride), (&projected[query..], stride));
        self.compare(simd, keys, queries, &mut scratch.transposed, &mut scratch.weights);
        softmax(simd, &mut scratch.weights, self.padded_length(), self.scale());
    }

    /// `target = left · rightᵀ`, where `right` is one head's part of rows a stride apart.
    #[inline(always)]
    fn compare<S: Simd>(
        self,
        simd: S,
        left: Left,
        right: (&[f32], usize),
        transposed: &mut Vec<f32>,
        target: &mut Vec<f32>,
    ) {
        let (padded, size) = (self.padded_length(), self.size());
        let transposed = sized(transposed, size * padded);
        for block in 0..padded / LANES {
            // The padding repeats the last row; its results are never read.
            let (values, rows) =
                (&right.0[block * LANES * right.1..], LANES.min(self.length - block * LANES));
            let lines = transposed.as_chunks_mut().0;
            Band { values, stride: right.1, rows, length: size }.columns(
                #[inline(always)]
                |at, line| lines[at * (padded / LANES) + block] = line,
            );
        }
        multiply(simd, left, transposed, padded, sized(target, self.length * padded));
    }

    /// `target = left · right`, with `right` as in [`Self::compare`] and the target's rows padded.
    #[inline(always)]
    fn combine<S: Simd>(
        self,
        simd: S,
        left: Left,
        right: (&[f32], usize),
        rows: &mut Vec<f32>,
        target: &mut Vec<f32>,
    ) {
        let (size, padded) = (self.size(), self.size().next_multiple_of(LANES));
        let rows = sized(rows, self.length * padded);
        for (row, source) in rows.chunks_exact_mut(padded).zip(right.0.chunks(right.1)) {
            copy(&mut row[..size], &source[..size]);
        }
        multiply(simd, left, rows, padded, sized(target, self.length * padded));
    }

    /// Copies a result of [`Self::combine`] into rows a stride apart.
    #[inline(always)]
    fn write(self, result: &[f32], target: &mut [f32], stride: usize) {
        let size = self.size();
        for (row, result) in
            target.chunks_mut(stride).zip(result.chunks(size.next_multiple_of(LANES)))
        {
            copy(&mut row[..size], &result[..size]);
        }
    }
}

/// Spares the usual head sizes a call to `memcpy` for each row.
#[inline(always)]
fn copy(target: &mut [f32], source: &[f32]) {
    match source.len() {
        32 => target[..32].copy_from_slice(&source[..32]),
        64 => target[..64].copy_from_slice(&source[..64]),
        _ => target.copy_from_slice(source),
    }
}

/// The softmax of each column of scores times `scale`.
#[inline(always)]
fn softmax<S: Simd>(simd: S, scores: &mut [f32], columns: usize, scale: f32) {
    let (vectors, stride) = (S::as_mut_simd_f32s(scores).0, columns / S::F32_LANES);
    for first in 0..stride {
        let mut largest = vectors[first];
        for at in (first..vectors.len()).step_by(stride) {
            largest = simd.max_f32s(largest, vectors[at]);
        }
        for at in (first..vectors.len()).step_by(stride) {
            vectors[at] = simd.sub_f32s(vectors[at], largest);
        }
    }
    for score in &mut *scores {
        // The bound keeps later products clear of subnormal numbers, which are slow.
        *score = exp((*score * scale).clamp(-40.0, 0.0));
    }
    let vectors = S::as_mut_simd_f32s(scores).0;
    for first in 0..stride {
        let mut total = simd.splat_f32s(0.0);
        for at in (first..vectors.len()).step_by(stride) {
            total = simd.add_f32s(total, vectors[at]);
        }
        let factor = simd.div_f32s(simd.splat_f32s(1.0), total);
        for at in (first..vectors.len()).step_by(stride) {
            vectors[at] = simd.mul_f32s(vectors[at], factor);
        }
    }
}

/// Turns the gradient of [`softmax`]'s weights into that of its scores.
#[inline(always)]
fn softmax_backward<S: Simd>(
    simd: S,
    weights: &[f32],
    gradient: &mut [f32],
    columns: usize,
    scale: f32,
) {
    let (weights, gradient) = (S::as_simd_f32s(weights).0, S::as_mut_simd_f32s(gradient).0);
    let (stride, scale) = (columns / S::F32_LANES, simd.splat_f32s(scale));
    for first in 0..stride {
        let mut along = simd.splat_f32s(0.0);
        for at in (first..weights.len()).step_by(stride) {
            along = simd.mul_add_e_f32s(weights[at], gradient[at], along);
        }
        for at in (first..weights.len()).step_by(stride) {
            let weight = simd.mul_f32s(scale, weights[at]);
            gradient[at] = simd.mul_f32s(weight, simd.sub_f32s(gradient[at], along));
        }
    }
}
