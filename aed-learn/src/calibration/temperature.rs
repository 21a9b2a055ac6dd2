//! Temperature scaling (Guo et al. 2017): the power of the probabilities with the least log loss.

use aed_core::{LabelId, NO_LABEL};
use aed_math::{parallel, vector};
use ndarray::{Array2, ArrayView2};

use super::SMALLEST;

/// The power has no finite optimum when every label is the most probable one, or the least.
const POWERS: (f64, f64) = (0.05, 20.0);
const BLOCK_ROWS: usize = 4096;

pub(super) fn map(probabilities: ArrayView2<f32>, labels: &[LabelId]) -> Array2<f32> {
    let classes = probabilities.ncols();
    let mut logits: Vec<f32> = probabilities.iter().map(|p| p.max(SMALLEST).ln()).collect();
    let power = best_power(&logits, labels, classes) as f32;
    parallel::for_chunks(&mut logits, BLOCK_ROWS * classes, |_, block| {
        vector::scale(block, power);
        block.chunks_mut(classes).for_each(|row| _ = vector::softmax(row));
    });
    Array2::from_shape_vec(probabilities.dim(), logits).expect("one logit for each probability")
}

/// Newton's method on a convex loss, with bisection where a step leaves the bracket.
fn best_power(logits: &[f32], labels: &[LabelId], classes: usize) -> f64 {
    let ((mut low, mut high), mut power) = (POWERS, 1.0);
    for _ in 0..40 {
        let blocks = logits.chunks(BLOCK_ROWS * classes).zip(labels.chunks(BLOCK_ROWS));
        let parts = parallel::map(blocks, |(logits, labels)| derivatives(logits, labels, power));
        let (slope, curvature) = parts.iter().fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let newton = power - slope / curvature;
        if slope == 0.0 || (newton - power).abs() < 1e-5 * power || high - low < 1e-5 {
            break;
        }
        (low, high) = if slope > 0.0 { (low, power) } else { (power, high) };
        power = if newton > low && newton < high { newton } else { (low * high).sqrt() };
    }
    power
}

/// The first and second derivative of some rows' log loss with respect to the power.
fn derivatives(logits: &[f32], labels: &[LabelId], power: f64) -> (f64, f64) {
    let mut scaled = vec![0.0; logits.len() / labels.len()];
    let (mut slope, mut curvature) = (0.0, 0.0);
    for (row, &label) in logits.chunks(scaled.len()).zip(labels) {
        if label != NO_LABEL {
            scaled.iter_mut().zip(row).for_each(|(scaled, logit)| *scaled = power as f32 * logit);
            vector::softmax(&mut scaled);
            let mean = vector::dot(&scaled, row);
            slope += f64::from(mean - row[label as usize]);
            curvature += f64::from(vector::sum_pairs(&scaled, row, |p, z| p * (z - mean).powi(2)));
        }
    }
    (slope, curvature)
}
