//! The yes-or-no questions that a tree can ask about a text or token.
//!
//! A sparse feature gives one condition: it is present. A dimension of an embedding gives
//! [`BINS`]: it reaches each of its quantiles. A histogram holds, for each condition, the sum over
//! the units that meet it, so one split search serves both.

use aed_core::RaggedArray;
use aed_math::{parallel, vector};
use ndarray::ArrayView2;

use super::grow::Sample;

pub(super) const BINS: usize = 32;

/// Each tree weighs every sparse feature at its root, and their numbers must fit 16 bits.
pub(super) const MOST_FEATURES: usize = 1 << 15;

/// Slots past a sparse shortlist that take the other features. With a single one, each addition
/// would wait for the last.
const SPARE_SLOTS: usize = 64;

pub(super) enum Conditions {
    Sparse { by_unit: RaggedArray<u16>, by_feature: RaggedArray<u32> },
    Dense { units: usize, dimensions: usize, by_unit: Vec<u8>, by_dimension: Vec<u8> },
}

/// The features that one tree considers below its root.
pub(super) struct Shortlist {
    pub features: Vec<u32>,
    /// For each sparse feature, its place in a histogram.
    slots: Vec<u16>,
}

/// For each dimension, the lower ends of all bins but the first.
pub(super) fn quantiles(embeddings: ArrayView2<f32>) -> Vec<[f32; BINS - 1]> {
    const MOST_SAMPLES: usize = 4096;
    let stride = embeddings.nrows().div_ceil(MOST_SAMPLES).max(1);
    parallel::map(embeddings.columns(), |column| {
        let mut values: Vec<f32> = column.iter().copied().step_by(stride).collect();
        values.sort_unstable_by(f32::total_cmp);
        let mut next = 0;
        // Each edge passes the last one's value, so a dimension with few values keeps them apart.
        std::array::from_fn(|bin| {
            let place = next.max((bin + 1) * values.len() / BINS);
            let edge = values.get(place).copied().unwrap_or(f32::INFINITY);
            next = values.partition_point(|&value| value <= edge);
            edge
        })
    })
}

impl Conditions {
    /// From each unit's distinct features, all below `features`.
    pub fn sparse(by_unit: RaggedArray<u16>, features: usize) -> Self {
        let mut counts = vec![0; features];
        by_unit.flatten().iter().for_each(|&feature| counts[feature as usize] += 1);
        let mut by_feature: RaggedArray<u32> =
            counts.iter().map(|&count| std::iter::repeat_n(0, count)).collect();
        counts.fill(0);
        for (unit, row) in (0..).zip(by_unit.rows()) {
            for feature in row.iter().map(|&feature| feature as usize) {
                by_feature[feature][counts[feature]] = unit;
                counts[feature] += 1;
            }
        }
        Self::Sparse { by_unit, by_feature }
    }

    /// From one vector for each unit, with one row of `edges` for each dimension.
    pub fn dense(embeddings: ArrayView2<f32>, edges: &[[f32; BINS - 1]]) -> Self {
        const BLOCK_UNITS: usize = 1024;
        let (units, dimensions) = embeddings.dim();
        let mut by_unit = vec![0; units * dimensions];
        parallel::for_chunks(&mut by_unit, BLOCK_UNITS * dimensions, |start, block| {
            for (unit, bins) in (start / dimensions..).zip(block.chunks_mut(dimensions)) {
                for ((bin, value), edges) in bins.iter_mut().zip(embeddings.row(unit)).zip(edges) {
                    *bin = edges.iter().filter(|&edge| value >= edge).count() as u8;
                }
            }
        });
        let mut by_dimension = vec![0; by_unit.len()];
        for block in parallel::blocks(units, BLOCK_UNITS) {
            for (dimension, column) in by_dimension.chunks_mut(units).enumerate() {
                block
                    .clone()
                    .for_each(|unit| column[unit] = by_unit[unit * dimensions + dimension]);
            }
        }
        Self::Dense { units, dimensions, by_unit, by_dimension }
    }

    pub fn units(&self) -> usize {
        match self {
            Self::Sparse { by_unit, .. } => by_unit.len(),
            Self::Dense { units, .. } => *units,
        }
    }

    pub fn features(&self) -> usize {
        match self {
            Self::Sparse { by_feature, .. } => by_feature.len(),
            Self::Dense { dimensions, .. } => *dimensions,
        }
    }

    /// Conditions for each feature.
    pub fn width(&self) -> usize {
        match self {
            Self::Sparse { .. } => 1,
            Self::Dense { .. } => BINS,
        }
    }

    pub fn shortlist(&self, features: Vec<u32>) -> Shortlist {
        let mut slots = Vec::new();
        if let Self::Sparse { .. } = self {
            slots.extend((0..self.features()).map(|n| (features.len() + n % SPARE_SLOTS) as u16));
            (0..).zip(&features).for_each(|(slot, &feature)| slots[feature as usize] = slot);
        }
        Shortlist { features, slots }
    }

    /// For each condition of the shortlist, or of all features, the sum of the samples that meet it.
    pub fn histogram(&self, samples: &[Sample], shortlist: Option<&Shortlist>) -> Vec<i64> {
        let length = self.width() * shortlist.map_or(self.features(), |list| list.features.len());
        let mut sums = vec![0_i64; length + SPARE_SLOTS];
        match self {
            Self::Sparse { by_unit, .. } => {
                for &Sample { unit, pair } in samples {
                    let features = by_unit[unit as usize].iter().map(|&feature| feature as usize);
                    match shortlist {
                        // Only the spare slots can overflow.
                        Some(list) => features.for_each(|feature| {
                            let sum = &mut sums[usize::from(list.slots[feature])];
                            *sum = sum.wrapping_add(pair);
                        }),
                        None => features.for_each(|feature| sums[feature] += pair),
                    }
                }
            }
            Self::Dense { dimensions, by_unit, .. } => {
                let (blocks, _) = sums[..length].as_chunks_mut::<BINS>();
                for &Sample { unit, pair } in samples {
                    let bins = &by_unit[unit as usize * dimensions..][..*dimensions];
                    let add = |(block, bin): (&mut [i64; BINS], &u8)| {
                        block[usize::from(*bin) % BINS] += pair;
                    };
                    match shortlist {
                        Some(list) => {
                            let bins = list.features.iter().map(|&chosen| &bins[chosen as usize]);
                            blocks.iter_mut().zip(bins).for_each(add);
                        }
                        None => blocks.iter_mut().zip(bins).for_each(add),
                    }
                }
                for block in blocks {
                    (1..BINS).rev().for_each(|bin| block[bin - 1] += block[bin]);
                }
            }
        }
        sums.truncate(length);
        sums
    }

    /// Moves the units of leaf `from` that meet a condition to leaf `to`.
    pub fn split(&self, condition: u32, leaves: &mut [u8], from: u8, to: u8) {
        let condition = condition as usize;
        match self {
            Self::Sparse { by_feature, .. } => {
                for &unit in &by_feature[condition] {
                    let leaf = &mut leaves[unit as usize];
                    *leaf = std::hint::select_unpredictable(*leaf == from, to, *leaf);
                }
            }
            Self::Dense { units, by_dimension, .. } => vector::vectorised(
                #[inline(always)]
                || {
                    let column = &by_dimension[condition / BINS * units..][..*units];
                    let lowest = (condition % BINS) as u8;
                    for (leaf, &bin) in leaves.iter_mut().zip(column) {
                        *leaf = if (*leaf == from) & (bin >= lowest) { to } else { *leaf };
                    }
                },
            ),
        }
    }
}
