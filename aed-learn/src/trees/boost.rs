//! Rounds of boosting on the softmax loss: one tree for each head and class in each round.

use aed_core::{Dataset, Examples, LabelId, Prediction};
use aed_math::{parallel, random, vector};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::Options;
use super::conditions::Conditions;
use super::grow::{Grower, Tree};
use crate::baseline::label_shares;

/// The trees of one head and class.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Series {
    pub bias: f32,
    pub trees: Vec<Tree>,
}

/// Each unit's logits, so far. A split moves all units, so held-out ones cost no further pass.
pub(super) struct Scores {
    classes: usize,
    /// (Heads × classes) × units.
    by_output: Vec<Vec<f32>>,
}

impl Scores {
    pub fn of(forest: &[Series], conditions: &Conditions, classes: usize) -> Self {
        let by_output = parallel::map(forest, |series| {
            let mut scores = vec![series.bias; conditions.units()];
            series.trees.iter().for_each(|tree| tree.apply(conditions, &mut scores));
            scores
        });
        Self { classes, by_output }
    }

    pub fn predict(&self, units: impl Iterator<Item = usize>) -> Prediction {
        let logits = units.flat_map(|unit| self.by_output.iter().map(move |scores| scores[unit]));
        let mut rows: Vec<f32> = logits.collect();
        rows.chunks_mut(self.classes).for_each(|row| _ = vector::softmax(row));
        let table = Array2::from_shape_vec((rows.len() / self.classes, self.classes), rows);
        Prediction::most_probable(table.expect("each unit has whole heads"))
    }

    /// Heads × units: the logarithm of each softmax's denominator.
    fn normalisers(&self) -> Vec<Vec<f32>> {
        const BLOCK: usize = 2048;
        parallel::map(self.by_output.chunks(self.classes), |head| {
            let mut all = vec![f32::NEG_INFINITY; head[0].len()];
            parallel::for_chunks(&mut all, BLOCK, |start, largest| {
                vector::vectorised(
                    #[inline(always)]
                    || {
                        for scores in head {
                            let pairs = largest.iter_mut().zip(&scores[start..]);
                            pairs.for_each(|(largest, &score)| *largest = largest.max(score));
                        }
                        let mut sums = [0.0; BLOCK];
                        for scores in head {
                            let terms = sums.iter_mut().zip(&*largest).zip(&scores[start..]);
                            terms.for_each(|((sum, top), score)| *sum += vector::exp(score - top));
                        }
                        largest
                            .iter_mut()
                            .zip(sums)
                            .for_each(|(largest, sum)| *largest += sum.ln());
                    },
                );
            });
            all
        })
    }
}

/// One head's label and weight of each unit; the weight is 0 outside the training items.
pub(super) struct Targets {
    labels: Vec<LabelId>,
    weights: Vec<f32>,
}

impl Targets {
    pub fn by_head(dataset: Dataset, examples: Examples) -> Vec<Self> {
        let of_head = |head: usize| {
            let labels =
                examples.labels.iter().skip(head).step_by(dataset.heads).copied().collect();
            let mut weights = vec![0.0; dataset.unit_count()];
            for unit in examples.items.iter().flat_map(|&item| dataset.units(item)) {
                weights[unit] += examples.weight(unit * dataset.heads + head);
            }
            Self { labels, weights }
        };
        (0..dataset.heads).map(of_head).collect()
    }
}

pub(super) struct Booster<'a> {
    conditions: &'a Conditions,
    options: &'a Options,
    seed: u64,
    pub rounds: u64,
    pub forest: Vec<Series>,
    pub scores: Scores,
}

impl<'a> Booster<'a> {
    pub fn new(
        conditions: &'a Conditions,
        options: &'a Options,
        dataset: Dataset,
        seed: u64,
    ) -> Self {
        let forest = vec![Series::default(); dataset.heads * dataset.classes];
        let scores = Scores::of(&forest, conditions, dataset.classes);
        Self { conditions, options, seed, rounds: 0, forest, scores }
    }

    /// Starts from the frequencies of the labels.
    pub fn set_biases(&mut self, dataset: Dataset, examples: Examples) {
        let outputs = self.forest.iter_mut().zip(&mut self.scores.by_output);
        for ((series, scores), share) in outputs.zip(label_shares(dataset, examples)) {
            series.bias = share.ln();
            scores.fill(series.bias);
        }
    }

    pub fn round(&mut self, targets: &[Targets]) {
        let (classes, normalisers) = (self.scores.classes, self.scores.normalisers());
        let seed = random::derive(self.seed, self.rounds);
        let by_size = (self.conditions.units() as f32 / 1e6).clamp(0.05, 0.25);
        let floor = self.options.sample_below.unwrap_or(by_size);
        let outputs = self.forest.iter_mut().zip(&mut self.scores.by_output).enumerate();
        // Of two logits only the difference matters, so one tree does.
        let outputs = outputs.filter(|(output, _)| classes > 2 || output % classes == 1);
        parallel::map(outputs, |(output, (series, scores))| {
            let (head, class) = (output / classes, (output % classes) as LabelId);
            let offset = random::derive(seed, output as u64) as u32;
            let derivatives =
                sample(scores, &normalisers[head], &targets[head], class, floor, offset);
            series.trees.push(Grower::grow(self.conditions, self.options, &derivatives, scores));
        });
        self.rounds += 1;
    }
}

/// The `(unit, gradient, curvature)` of the units that one class's next tree learns from.
///
/// Most units soon have a tiny gradient. Those below `floor` are drawn in proportion to it, and
/// scaled up so that sums stay unbiased.
fn sample(
    scores: &[f32],
    normalisers: &[f32],
    targets: &Targets,
    class: LabelId,
    floor: f32,
    offset: u32,
) -> Vec<(u32, f32, f32)> {
    const BLOCK: usize = 64;
    // Steps of the golden ratio spread the draws evenly, and need no state from unit to unit.
    let chance = |unit: usize| (unit as u32).wrapping_mul(0x9e37_79b9).wrapping_add(offset) >> 8;
    let mut drawn = Vec::new();
    vector::vectorised(
        #[inline(always)]
        || {
            for start in (0..scores.len()).step_by(BLOCK) {
                let units = start..scores.len().min(start + BLOCK);
                let (scores, normalisers) = (&scores[units.clone()], &normalisers[units.clone()]);
                let (labels, weights) = (&targets.labels[units.clone()], &targets.weights[units]);
                let (mut errors, mut chosen) = ([0.0; BLOCK], 0_u64);
                for place in 0..scores.len().min(BLOCK) {
                    let p = vector::exp((scores[place] - normalisers[place]).clamp(-30.0, 0.0));
                    errors[place] = p - f32::from(labels[place] == class);
                    let bar = chance(start + place) as f32 * (floor / (1 << 24) as f32);
                    chosen |= u64::from((weights[place] * errors[place]).abs() > bar) << place;
                }
                while chosen != 0 {
                    let place = chosen.trailing_zeros() as usize;
                    chosen &= chosen - 1;
                    let error = errors[place];
                    let size = (weights[place] * error).abs().max(floor);
                    let curvature = size * (1.0 - error.abs());
                    drawn.push(((start + place) as u32, size.copysign(error), curvature));
                }
            }
        },
    );
    drawn
}
