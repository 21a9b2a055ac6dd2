//! Mini-batch Adam on standardised vectors.

use aed_math::matmul::multiply_into;
use aed_math::random::Rng;
use aed_math::vector::{self, vectorised};
use ndarray::{ArrayView2, ArrayViewMut2};
use rand::Rng as _;
use serde::{Deserialize, Serialize};

/// Rows that are enough to measure the mean and spread of each dimension.
const SAMPLE: usize = 8192;
/// The decay of Adam's two averages.
const DECAY: (f32, f32) = (0.9, 0.99);
/// Adam's step at a rate of 1, times the square root of the number of dimensions.
const STEP: f32 = 0.1;

/// The shift and scale that give each dimension mean 0 and variance 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Standardiser(Vec<f32>, Vec<f32>);

impl Standardiser {
    pub fn fit(vectors: ArrayView2<f32>) -> Self {
        let step = vectors.nrows().div_ceil(SAMPLE).max(1);
        let mut sums = vec![(0.0, 0.0); vectors.ncols()];
        for row in vectors.rows().into_iter().step_by(step) {
            for ((sum, squares), &value) in sums.iter_mut().zip(row) {
                *sum += f64::from(value);
                *squares += f64::from(value).powi(2);
            }
        }
        let count = vectors.nrows().div_ceil(step).max(1) as f64;
        let variance =
            |&(sum, squares): &(f64, f64)| (squares / count - (sum / count).powi(2)).max(0.0);
        // The floor keeps a dimension that hardly varies from being blown up.
        let floor = 1e-3 * sums.iter().map(variance).sum::<f64>() / sums.len() as f64 + 1e-20;
        let means = sums.iter().map(|(sum, _)| (sum / count) as f32).collect();
        Self(means, sums.iter().map(|sums| (variance(sums) + floor).powf(-0.5) as f32).collect())
    }

    pub fn width(&self) -> usize {
        self.0.len().min(self.1.len())
    }
}

/// Outputs × (dimensions + 1), the last column being the bias.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct DenseLayer {
    weights: Vec<f32>,
    #[serde(skip)]
    averages: [Vec<f32>; 2],
    #[serde(skip)]
    steps: i32,
}

/// What a backward pass needs of its forward pass.
#[derive(Default)]
pub(super) struct DenseTape {
    inputs: Vec<f32>,
    columns: usize,
    noise: Vec<u8>,
    gradient: Vec<f32>,
}

fn matrix(values: &[f32], columns: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / columns, columns), values).expect("whole rows")
}

fn matrix_mut(values: &mut [f32], columns: usize) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((values.len() / columns, columns), values).expect("whole rows")
}

impl DenseLayer {
    pub fn new(dimensions: usize, outputs: usize) -> Self {
        Self {
            weights: vec![0.0; (dimensions + 1) * outputs],
            averages: [vec![], vec![]],
            steps: 0,
        }
    }

    pub fn fits(&self, dimensions: usize, outputs: usize) -> bool {
        Some(self.weights.len()) == outputs.checked_mul(dimensions + 1)
            && self.weights.iter().all(|weight| weight.is_finite())
    }

    pub fn forward(
        &self,
        (vectors, Standardiser(means, scales)): (ArrayView2<f32>, &Standardiser),
        units: &[u32],
        mut dropout: Option<(f32, &mut Rng)>,
        tape: &mut DenseTape,
        logits: &mut [f32],
    ) {
        let (dimensions, columns) = (vectors.ncols(), vectors.ncols() + 1);
        tape.columns = columns;
        // A large constant input lets the bias keep up with all the other weights together.
        tape.inputs.resize(units.len() * columns, 2.0 * (dimensions as f32).sqrt());
        tape.noise.resize(dimensions, 0);
        vectorised(
            #[inline(always)]
            || {
                for (&unit, row) in units.iter().zip(tape.inputs.chunks_exact_mut(columns)) {
                    let row = &mut row[..dimensions];
                    ndarray::aview_mut1(row).assign(&vectors.row(unit as usize));
                    for ((value, mean), scale) in row.iter_mut().zip(means).zip(scales) {
                        *value = (*value - mean) * scale;
                    }
                    if let Some((share, rng)) = &mut dropout {
                        rng.fill_bytes(&mut tape.noise);
                        let (threshold, gain) =
                            ((*share * 256.0).round() as u8, 1.0 / (1.0 - *share));
                        for (value, &noise) in row.iter_mut().zip(&tape.noise) {
                            *value *= if noise >= threshold { gain } else { 0.0 };
                        }
                    }
                }
            },
        );
        let (inputs, weights) = (matrix(&tape.inputs, columns), matrix(&self.weights, columns));
        multiply_into(matrix_mut(logits, weights.nrows()), 0.0, inputs, weights.t());
    }

    pub fn backward(&mut self, tape: &mut DenseTape, gradient: &[f32], rate: f32) {
        let (columns, size) = (tape.columns, self.weights.len());
        tape.gradient.resize(size, 0.0);
        let (gradient, inputs) = (matrix(gradient, size / columns), matrix(&tape.inputs, columns));
        multiply_into(matrix_mut(&mut tape.gradient, columns), 0.0, gradient.t(), inputs);

        self.steps = self.steps.saturating_add(1);
        self.averages.iter_mut().for_each(|average| average.resize(size, 0.0));
        let correction = (1.0 - DECAY.1.powi(self.steps)).sqrt() / (1.0 - DECAY.0.powi(self.steps));
        let step = rate * correction * STEP / (columns as f32).sqrt();
        let [means, squares] = &mut self.averages;
        vectorised(
            #[inline(always)]
            || {
                vector::scale(means, DECAY.0);
                vector::add_scaled(means, 1.0 - DECAY.0, &tape.gradient);
                let averages = means.iter().zip(squares);
                for ((weight, g), (mean, square)) in
                    self.weights.iter_mut().zip(&tape.gradient).zip(averages)
                {
                    *square = DECAY.1 * *square + (1.0 - DECAY.1) * g * g + 1e-8;
                    *weight -= step * mean / square.sqrt();
                }
            },
        );
    }
}
