//! One regression tree, grown best leaf first.

use aed_math::vector;
use serde::{Deserialize, Serialize};

use super::Options;
use super::conditions::{Conditions, Shortlist};

/// A split must lower the loss by this much, or it only fits the noise of the sampling.
const LEAST_GAIN: f32 = 1e-3;

/// A unit with its gradient in the upper half of `pair` and its curvature in the lower half.
///
/// As integers, both are summed in one addition, and a histogram less its part is exact.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    pub unit: u32,
    pub pair: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tree {
    /// Split `n` moves the units of a leaf that meet a condition to leaf `n + 1`.
    splits: Vec<(u8, u32)>,
    values: Vec<f32>,
}

impl Tree {
    /// Whether it can be applied to data with this many conditions.
    pub fn fits(&self, conditions: usize) -> bool {
        (self.splits.len() < 256 && self.values.len() == self.splits.len() + 1)
            && self.splits.iter().all(|&(_, condition)| (condition as usize) < conditions)
    }

    /// Adds its output to each unit's score.
    pub fn apply(&self, conditions: &Conditions, scores: &mut [f32]) {
        let mut leaves = vec![0; scores.len()];
        for (&(from, condition), to) in self.splits.iter().zip(1..=u8::MAX) {
            conditions.split(condition, &mut leaves, from, to);
        }
        self.add_values(&leaves, scores);
    }

    fn add_values(&self, leaves: &[u8], scores: &mut [f32]) {
        let mut values = [0.0; 256];
        values[..self.values.len()].copy_from_slice(&self.values);
        scores
            .iter_mut()
            .zip(leaves)
            .for_each(|(score, &leaf)| *score += values[usize::from(leaf)]);
    }
}

struct Leaf {
    /// Its part of the samples.
    samples: std::ops::Range<usize>,
    total: i64,
    histogram: Vec<i64>,
    /// The gain of the best split, and its place in the histogram.
    best: (f32, usize),
}

pub(super) struct Grower<'a> {
    conditions: &'a Conditions,
    options: &'a Options,
    /// What one step of the integers is worth.
    quantum: f32,
}

impl<'a> Grower<'a> {
    /// Fits a tree to some units' `(unit, gradient, curvature)`, and adds it to all units' scores.
    /// No curvature may exceed the size of its gradient.
    pub fn grow(
        conditions: &'a Conditions,
        options: &'a Options,
        derivatives: &[(u32, f32, f32)],
        scores: &mut [f32],
    ) -> Tree {
        let mass: f64 = derivatives.iter().map(|&(_, gradient, _)| f64::from(gradient.abs())).sum();
        let steps = (f64::from(1 << 30) / mass.max(1.0)) as f32;
        let samples = derivatives.iter().map(|&(unit, gradient, curvature)| {
            let (gradient, curvature) = ((gradient * steps) as i32, (curvature * steps) as i32);
            Sample { unit, pair: (i64::from(gradient) << 32) + i64::from(curvature) }
        });
        Self { conditions, options, quantum: steps.recip() }.run(samples.collect(), scores)
    }

    fn run(&self, mut samples: Vec<Sample>, scores: &mut [f32]) -> Tree {
        let total = samples.iter().map(|sample| sample.pair).sum();
        let (shortlist, histogram) = self.screen(&samples, total);
        let mut leaves = vec![self.leaf(0..samples.len(), total, histogram)];
        let (mut leaf_of, mut splits) = (vec![0_u8; scores.len()], Vec::new());
        let (width, mut moved) = (self.conditions.width(), vec![Sample::default(); samples.len()]);
        while leaves.len() < self.options.leaves {
            let gains: Vec<f32> = leaves.iter().map(|leaf| leaf.best.0).collect();
            let (from, to) = (vector::argmax(&gains), leaves.len() as u8);
            let parent = &mut leaves[from];
            let (gain, place) = parent.best;
            if gain < LEAST_GAIN {
                break;
            }
            let condition =
                (shortlist.features[place / width] as usize * width + place % width) as u32;
            self.conditions.split(condition, &mut leaf_of, from as u8, to);
            splits.push((from as u8, condition));

            let range = parent.samples.clone();
            let middle =
                range.start + partition(&mut samples[range.clone()], &mut moved, &leaf_of, to);
            let (stayed, left) = (range.start..middle, middle..range.end);
            let left_total = parent.histogram[place];
            let stayed_total = parent.total - left_total;
            // Only the smaller part is counted; the other is what remains of the parent.
            let few_left = left.len() < stayed.len();
            let smaller = &samples[if few_left { left.clone() } else { stayed.clone() }];
            let counted = self.conditions.histogram(smaller, Some(&shortlist));
            let mut rest = std::mem::take(&mut parent.histogram);
            rest.iter_mut().zip(&counted).for_each(|(sum, part)| *sum -= part);
            let (of_left, of_stayed) = if few_left { (counted, rest) } else { (rest, counted) };
            *parent = self.leaf(stayed, stayed_total, of_stayed);
            leaves.push(self.leaf(left, left_total, of_left));
        }
        let value = |leaf: &Leaf| {
            let (gradient, curvature) = self.unpack(leaf.total);
            -self.options.rate * gradient / (curvature + self.options.penalty)
        };
        let tree = Tree { splits, values: leaves.iter().map(value).collect() };
        tree.add_values(&leaf_of, scores);
        tree
    }

    /// The features with the largest gain at the root, and the root's histogram of them.
    fn screen(&self, samples: &[Sample], total: i64) -> (Shortlist, Vec<i64>) {
        let (all, width) = (self.conditions.histogram(samples, None), self.conditions.width());
        let mut gains = vec![0.0; all.len()];
        vector::vectorised(
            #[inline(always)]
            || gains.iter_mut().zip(&all).for_each(|(gain, &part)| *gain = self.gain(part, total)),
        );
        let keys = gains.chunks(width).enumerate().map(|(n, gains)| key(vector::max(gains), n));
        let mut keys: Vec<u64> = keys.filter(|key| key >> 32 > 0).collect();
        let wanted = self.options.shortlist.unwrap_or(if width == 1 { 512 } else { 32 });
        if keys.len() > wanted {
            keys.select_nth_unstable_by(wanted, |a, b| b.cmp(a));
            keys.truncate(wanted);
        }
        let mut features: Vec<u32> = keys.iter().map(|&key| !(key as u32)).collect();
        features.sort_unstable();
        let sums = features.iter().flat_map(|&feature| &all[feature as usize * width..][..width]);
        let histogram = sums.copied().collect();
        (self.conditions.shortlist(features), histogram)
    }

    fn leaf(&self, samples: std::ops::Range<usize>, total: i64, histogram: Vec<i64>) -> Leaf {
        let best = vector::vectorised(
            #[inline(always)]
            || {
                let mut best = 0;
                for (place, &part) in histogram.iter().enumerate() {
                    best = best.max(key(self.gain(part, total), place));
                }
                best
            },
        );
        let best = (f32::from_bits((best >> 32) as u32), !(best as u32) as usize);
        Leaf { samples, total, histogram, best }
    }

    #[inline(always)]
    fn unpack(&self, pair: i64) -> (f32, f32) {
        ((pair >> 32) as i32 as f32 * self.quantum, pair as i32 as f32 * self.quantum)
    }

    /// What splitting `part` off `total` saves, in the loss's second-order model; never negative.
    #[inline(always)]
    fn gain(&self, part: i64, total: i64) -> f32 {
        let worth = |(gradient, curvature): (f32, f32)| {
            gradient * gradient / (curvature + self.options.penalty)
        };
        let (one, other) = (self.unpack(part), self.unpack(total - part));
        let gain = worth(one) + worth(other) - worth(self.unpack(total));
        if (gain > 0.0) & (part != 0) & (part != total) { gain } else { 0.0 }
    }
}

/// Orders by a gain that is not negative, and then by the lower index.
#[inline(always)]
fn key(gain: f32, index: usize) -> u64 {
    u64::from(gain.to_bits()) << 32 | u64::from(!(index as u32))
}

/// Moves the samples now in leaf `to` to the end, and returns how many others there are.
fn partition(samples: &mut [Sample], moved: &mut [Sample], leaf_of: &[u8], to: u8) -> usize {
    let mut stayed = 0;
    for index in 0..samples.len() {
        // Writing to both sides avoids a branch that cannot be predicted.
        let sample = samples[index];
        (samples[stayed], moved[index - stayed]) = (sample, sample);
        stayed += usize::from(leaf_of[sample.unit as usize] != to);
    }
    let left = samples.len() - stayed;
    samples[stayed..].copy_from_slice(&moved[..left]);
    stayed
}
