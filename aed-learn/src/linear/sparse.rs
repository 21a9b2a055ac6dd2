//! Stochastic gradient descent on sparse rows.

use aed_math::random::Rng;
use aed_math::vector::{self, vectorised};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use rand::Rng as _;
use serde::{Deserialize, Serialize};

use crate::features::SparseRows;

/// A unit whose gradient is nowhere larger than this is not worth an update.
const NEGLIGIBLE: f32 = 2e-3;
/// The bias learns like a feature of this squared value.
const BIAS_RATE: f32 = 0.01;

/// Calls a kernel for runs of columns that fit in registers, until a row of `stride` is covered.
macro_rules! for_columns {
    ($stride:expr, $kernel:ident($($argument:expr),*)) => {
        let mut start = 0;
        while start < $stride {
            start += match $stride - start {
                128.. => $kernel::<128>(start, $($argument),*),
                80.. => $kernel::<80>(start, $($argument),*),
                48.. => $kernel::<48>(start, $($argument),*),
                32.. => $kernel::<32>(start, $($argument),*),
                16.. => $kernel::<16>(start, $($argument),*),
                8.. => $kernel::<8>(start, $($argument),*),
                _ => $kernel::<4>(start, $($argument),*),
            };
        }
    };
}

/// One row of outputs for each feature, already multiplied by the feature's weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SparseLayer {
    bias: Vec<f32>,
    table: Vec<Line>,
}

/// Training waits on memory, and a row that straddles two cache lines would double the wait.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(C, align(64))]
struct Line([f32; 16]);

// SAFETY: sixteen floats fill the 64 bytes without padding, and any bits are a valid float.
#[allow(unsafe_code)]
unsafe impl Zeroable for Line {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl Pod for Line {}

/// What a backward pass needs of its forward pass.
#[derive(Default)]
pub(crate) struct SparseTape {
    ids: Vec<u32>,
    /// Where each unit's features end, and their scale.
    units: Vec<(usize, f32)>,
    row: Vec<f32>,
}

/// Rows are padded to whole vector registers.
fn stride(outputs: usize) -> usize {
    if outputs <= 8 { outputs.next_multiple_of(4) } else { outputs.next_multiple_of(16) }
}

impl SparseLayer {
    pub fn new(features: usize, outputs: usize) -> Self {
        let lines = (features * stride(outputs)).div_ceil(16);
        Self { bias: vec![0.0; outputs], table: vec![Line::zeroed(); lines] }
    }

    pub fn fits(&self, features: usize, outputs: usize) -> bool {
        self.bias.len() == outputs
            && Some(self.table.len())
                == features.checked_mul(stride(outputs)).map(|all| all.div_ceil(16))
            && cast_slice::<_, f32>(&self.table)
                .iter()
                .chain(&self.bias)
                .all(|weight| weight.is_finite())
    }

    pub fn forward(
        &self,
        rows: &SparseRows,
        units: &[u32],
        mut dropout: Option<(f32, &mut Rng)>,
        tape: &mut SparseTape,
        logits: &mut [f32],
    ) {
        let (outputs, stride) = (self.bias.len(), stride(self.bias.len()));
        tape.ids.clear();
        tape.units.clear();
        tape.row.resize(stride, 0.0);
        // Shuffled rows are rarely in the cache. Touching them all first lets the waits overlap.
        let lines = units.iter().flat_map(|&unit| rows.features(unit as usize).iter().step_by(16));
        std::hint::black_box(lines.fold(0, |touched, id| touched ^ id));
        vectorised(
            #[inline(always)]
            || {
                for (&unit, logits) in units.iter().zip(logits.chunks_exact_mut(outputs)) {
                    let (start, mut scale) = (tape.ids.len(), rows.scale(unit as usize));
                    let features = rows.features(unit as usize);
                    if let Some((share, rng)) = &mut dropout {
                        keep_some(features, *share, rng, &mut tape.ids);
                        scale /= 1.0 - *share;
                    } else {
                        tape.ids.extend_from_slice(features);
                    }
                    tape.units.push((tape.ids.len(), scale));
                    for_columns!(
                        stride,
                        gather(cast_slice(&self.table), &tape.ids[start..], &mut tape.row)
                    );
                    for ((logit, sum), bias) in logits.iter_mut().zip(&tape.row).zip(&self.bias) {
                        *logit = bias + scale * sum;
                    }
                }
            },
        );
    }

    pub fn backward(
        &mut self,
        rows: &SparseRows,
        tape: &mut SparseTape,
        gradient: &[f32],
        rate: f32,
    ) {
        let (outputs, stride) = (self.bias.len(), stride(self.bias.len()));
        vectorised(
            #[inline(always)]
            || {
                let mut start = 0;
                for (&(end, scale), gradient) in
                    tape.units.iter().zip(gradient.chunks_exact(outputs))
                {
                    let ids = &tape.ids[std::mem::replace(&mut start, end)..end];
                    if !gradient.iter().fold(false, |any, g| any | (g.abs() > NEGLIGIBLE)) {
                        continue;
                    }
                    vector::add_scaled(&mut self.bias, -rate * BIAS_RATE, gradient);
                    tape.row
                        .iter_mut()
                        .zip(gradient)
                        .for_each(|(step, g)| *step = -rate * scale * g);
                    for_columns!(
                        stride,
                        scatter(cast_slice_mut(&mut self.table), ids, rows.weights(), &tape.row)
                    );
                }
            },
        );
    }
}

/// Appends the features, leaving each out with probability `share`.
#[inline(always)]
fn keep_some(features: &[u32], share: f32, rng: &mut Rng, kept: &mut Vec<u32>) {
    let (threshold, mut end) = ((share * 256.0).round() as u8, kept.len());
    kept.resize(end + features.len(), 0);
    let places = kept.as_mut_slice();
    for eight in features.chunks(8) {
        for (&id, draw) in eight.iter().zip(rng.next_u64().to_le_bytes()) {
            places[end] = id;
            end += usize::from(draw >= threshold);
        }
    }
    kept.truncate(end);
}

#[inline(always)]
fn gather<const N: usize>(start: usize, table: &[f32], ids: &[u32], row: &mut [f32]) -> usize {
    let mut sums = [0.0; N];
    for &id in ids {
        vector::add_scaled(&mut sums, 1.0, &table[id as usize * row.len() + start..][..N]);
    }
    row[start..start + N].copy_from_slice(&sums);
    N
}

#[inline(always)]
fn scatter<const N: usize>(
    start: usize,
    table: &mut [f32],
    ids: &[u32],
    weights: &[f32],
    row: &[f32],
) -> usize {
    let step: [f32; N] = std::array::from_fn(|column| row[start + column]);
    for &id in ids {
        let target = &mut table[id as usize * row.len() + start..][..N];
        vector::add_scaled(target, weights[id as usize].powi(2), &step);
    }
    N
}
