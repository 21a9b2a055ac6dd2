use aed_math::vector::{add_scaled, dot, sum, sum_pairs, vectorised};

use super::{Parameter, Trainable, sized};

/// Layer normalisation of the sum of a residual stream and a branch.
#[derive(Clone)]
pub(crate) struct Norm {
    pub scale: Parameter,
    pub shift: Parameter,
    pub epsilon: f32,
}

/// What a [`Norm`] keeps of one shard.
#[derive(Clone, Default)]
pub(crate) struct NormTape {
    /// The branch; then the standardised sum; after the backward pass, the branch's gradient.
    pub branch: Vec<f32>,
    inverse_deviations: Vec<f32>,
    /// For each sequence, its gradient of the scale and then of the shift. Keeping them apart makes
    /// their sum the same however a batch is shared out among threads.
    sums: Vec<f32>,
}

impl Norm {
    /// `stream = norm(stream + tape.branch)`.
    pub fn forward(&self, stream: &mut [f32], tape: &mut NormTape) {
        let (scale, shift) = (&self.scale.values[..], &self.shift.values[..]);
        let width = scale.len();
        let inverses = sized(&mut tape.inverse_deviations, stream.len() / width);
        let rows = stream.chunks_exact_mut(width).zip(tape.branch.chunks_exact_mut(width));
        vectorised(
            #[inline(always)]
            || {
                for ((stream, branch), inverse) in rows.zip(inverses) {
                    add_scaled(branch, 1.0, stream);
                    let mean = sum(branch) / width as f32;
                    let squares = sum_pairs(branch, branch, |a, _| (a - mean) * (a - mean));
                    *inverse = (squares / width as f32 + self.epsilon).sqrt().recip();
                    standardise(stream, branch, (mean, *inverse), scale, shift);
                }
            },
        );
    }

    /// Turns the gradient of the output into that of the stream, and copies it to `tape.branch`.
    pub fn backward(
        &self,
        lengths: impl Iterator<Item = usize>,
        gradient: &mut [f32],
        tape: &mut NormTape,
    ) {
        let scale = &self.scale.values[..];
        let width = scale.len();
        let rows = gradient.chunks_exact_mut(width).zip(tape.branch.chunks_exact_mut(width));
        let mut rows = rows.zip(&tape.inverse_deviations);
        tape.sums.clear();
        for length in lengths {
            let start = tape.sums.len();
            tape.sums.resize(start + 2 * width, 0.0);
            let (scale_sum, shift_sum) = tape.sums[start..].split_at_mut(width);
            vectorised(
                #[inline(always)]
                || {
                    for ((gradient, standard), &inverse) in rows.by_ref().take(length) {
                        add_scaled(shift_sum, 1.0, gradient);
                        row_backward(gradient, standard, inverse, scale, scale_sum);
                    }
                },
            );
        }
    }

    /// Adds one shard's share of the gradient of the weights.
    pub fn gather(&mut self, tape: &NormTape) {
        let width = self.scale.values.len();
        for sums in tape.sums.chunks_exact(2 * width) {
            add_scaled(self.scale.gradient(), 1.0, &sums[..width]);
            add_scaled(self.shift.gradient(), 1.0, &sums[width..]);
        }
    }
}

#[inline(always)]
fn row_backward(
    gradient: &mut [f32],
    standard: &mut [f32],
    inverse: f32,
    scale: &[f32],
    scale_sum: &mut [f32],
) {
    let terms = gradient.iter_mut().zip(&*standard).zip(scale);
    for (total, ((gradient, standard), scale)) in scale_sum.iter_mut().zip(terms) {
        *total += *gradient * standard;
        *gradient *= scale;
    }
    let mean = sum(gradient) / scale.len() as f32;
    let along = dot(gradient, standard) / scale.len() as f32;
    for (gradient, standard) in gradient.iter_mut().zip(standard) {
        *gradient = (*gradient - mean - along * *standard) * inverse;
        *standard = *gradient;
    }
}

#[inline(always)]
fn standardise(
    output: &mut [f32],
    row: &mut [f32],
    moments: (f32, f32),
    scale: &[f32],
    shift: &[f32],
) {
    for (((output, value), scale), shift) in output.iter_mut().zip(row).zip(scale).zip(shift) {
        *value = (*value - moments.0) * moments.1;
        *output = *value * scale + shift;
    }
}

impl Trainable for Norm {
    fn parameters(&mut self) -> Vec<&mut Parameter> {
        vec![&mut self.scale, &mut self.shift]
    }
}
