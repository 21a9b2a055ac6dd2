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
    scale_gradient: Vec<f32>,
    shift_gradient: Vec<f32>,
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
    pub fn backward(&self, gradient: &mut [f32], tape: &mut NormTape) {
        let scale = &self.scale.values[..];
        let width = scale.len();
        (tape.scale_gradient, tape.shift_gradient) = (vec![0.0; width], vec![0.0; width]);
        let rows = gradient.chunks_exact_mut(width).zip(tape.branch.chunks_exact_mut(width));
        vectorised(
            #[inline(always)]
            || {
                for ((gradient, standard), &inverse) in rows.zip(&tape.inverse_deviations) {
                    add_scaled(&mut tape.shift_gradient, 1.0, gradient);
                    let terms = gradient.iter_mut().zip(&*standard).zip(scale);
                    for (total, ((gradient, standard), scale)) in
                        tape.scale_gradient.iter_mut().zip(terms)
                    {
                        *total += *gradient * standard;
                        *gradient *= scale;
                    }
                    let mean = sum(gradient) / width as f32;
                    let along = dot(gradient, standard) / width as f32;
                    for (gradient, standard) in gradient.iter_mut().zip(standard) {
                        *gradient = (*gradient - mean - along * *standard) * inverse;
                        *standard = *gradient;
                    }
                }
            },
        );
    }

    /// Adds one shard's share of the gradient of the weights.
    pub fn gather(&mut self, tape: &NormTape) {
        add_scaled(self.scale.gradient(), 1.0, &tape.scale_gradient);
        add_scaled(self.shift.gradient(), 1.0, &tape.shift_gradient);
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
