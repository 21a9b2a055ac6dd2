//! Losses of one row. Each overwrites the row's logits with its gradient.

use aed_math::vector;

/// Cross-entropy against `1 - smoothing` on the label plus `smoothing` spread over all labels.
pub(super) fn smoothed(logits: &mut [f32], label: usize, smoothing: f32) {
    vector::softmax(logits);
    let spread = smoothing / logits.len() as f32;
    logits.iter_mut().for_each(|p| *p -= spread);
    logits[label] -= 1.0 - smoothing;
}

/// Normalised plus reverse cross-entropy, by their weights.
///
/// Both sum to a constant over the labels, so labels flipped at random do not move the optimum.
#[derive(Clone, Copy, Debug)]
pub(super) struct ActivePassive {
    pub normalised: f32,
    pub reverse: f32,
}

impl ActivePassive {
    /// Minus what stands for the logarithm of zero: ln 10⁻⁴, as in the authors' code.
    pub const MINUS_LOG_ZERO: f32 = 4.0 * std::f32::consts::LN_10;

    pub fn gradient(self, logits: &mut [f32], label: usize) {
        let (classes, given, sum) = (logits.len() as f32, logits[label], vector::sum(logits));
        let normaliser = vector::softmax(logits);
        let loss = normaliser - given;
        // With one class every loss is zero.
        let all_losses = (classes * normaliser - sum).max(f32::EPSILON);
        let pull =
            self.normalised / all_losses + self.reverse * Self::MINUS_LOG_ZERO * logits[label];
        let push = self.normalised * loss / all_losses.powi(2);
        logits.iter_mut().for_each(|p| *p = pull * *p - push * (classes * *p - 1.0));
        logits[label] -= pull;
    }
}

/// Overwrites a softmax's output with the gradient at its logits, given the gradient at the output.
#[inline(always)]
pub(super) fn through_softmax(probabilities: &mut [f32], gradient: &[f32]) {
    let mean = vector::dot(probabilities, gradient);
    probabilities.iter_mut().zip(gradient).for_each(|(p, slope)| *p *= slope - mean);
}
