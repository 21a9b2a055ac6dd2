//! Platt scaling (Platt 1999) of one class against the rest, on the log-odds of its probability.

use aed_math::vector;

use super::SMALLEST;

pub(super) fn map(probabilities: &mut [f32], hits: &[Option<bool>]) {
    // The largest f32 below one is 1 - 6e-8, so the odds are capped there.
    let log_odds = |p: f32| (p.max(SMALLEST) / (1.0 - p).max(f32::EPSILON / 2.0)).ln();
    let count = |hit| hits.iter().filter(|&&other| other == Some(hit)).count() as f32;
    // Targets short of 0 and 1 keep the curve finite when the classes separate.
    let targets = [1.0 / (count(false) + 2.0), (count(true) + 1.0) / (count(true) + 2.0)];
    let (inputs, targets): (Vec<f32>, Vec<f32>) = (probabilities.iter().zip(hits))
        .filter_map(|(&p, hit)| hit.map(|hit| (log_odds(p), targets[usize::from(hit)])))
        .unzip();
    let [slope, intercept] = fit(&inputs, &targets);
    // A curve that is flat or falls would erase or reverse what the model knows of this class.
    if slope > 1e-3 {
        let curve = |p: f32| sigmoid(slope as f32 * log_odds(p) + intercept as f32);
        probabilities.iter_mut().for_each(|p| *p = curve(*p));
    }
}

#[inline(always)]
fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + vector::exp(-logit))
}

/// The slope and intercept with the least log loss, by Newton's method from the flat curve.
fn fit(inputs: &[f32], targets: &[f32]) -> [f64; 2] {
    let mean = targets.iter().map(|&target| f64::from(target)).sum::<f64>() / targets.len() as f64;
    let mut curve = [0.0, (mean / (1.0 - mean)).ln()];
    let mut sums = moments(inputs, targets, curve);
    for _ in 0..100 {
        let [by_slope, by_intercept, xx, x, one] = sums;
        let (xx, one) = (xx + 1e-6, one + 1e-6);
        let determinant = xx * one - x * x;
        let mut step = [one * by_slope - x * by_intercept, xx * by_intercept - x * by_slope]
            .map(|numerator| -numerator / determinant);
        let descent = |sums: [f64; 5], step: [f64; 2]| -(sums[0] * step[0] + sums[1] * step[1]);
        if determinant <= 0.0 || descent(sums, step) < 1e-7 {
            break;
        }
        // Halve a step that lands far up the other side of the valley.
        for _ in 0..30 {
            let next = [curve[0] + step[0], curve[1] + step[1]];
            let next_sums = moments(inputs, targets, next);
            if descent(next_sums, step) > -0.5 * descent(sums, step) {
                (curve, sums) = (next, next_sums);
                break;
            }
            step = step.map(|part| part / 2.0);
        }
    }
    curve
}

/// The gradient (slope, intercept) and the three distinct entries of the Hessian.
fn moments(inputs: &[f32], targets: &[f32], curve: [f64; 2]) -> [f64; 5] {
    const BLOCK: usize = 256;
    let (slope, intercept) = (curve[0] as f32, curve[1] as f32);
    let (mut sums, mut buffer) = ([0.0; 5], [0.0; BLOCK]);
    vector::vectorised(
        #[inline(always)]
        || {
            for (inputs, targets) in inputs.chunks(BLOCK).zip(targets.chunks(BLOCK)) {
                let fitted = &mut buffer[..inputs.len()];
                fitted
                    .iter_mut()
                    .zip(inputs)
                    .for_each(|(p, x)| *p = sigmoid(slope * x + intercept));
                let block = [
                    vector::dot(fitted, inputs) - vector::dot(targets, inputs),
                    vector::sum_pairs(fitted, targets, |p, target| p - target),
                    vector::sum_pairs(fitted, inputs, |p, x| p * (1.0 - p) * x * x),
                    vector::sum_pairs(fitted, inputs, |p, x| p * (1.0 - p) * x),
                    vector::sum_pairs(fitted, inputs, |p, _| p * (1.0 - p)),
                ];
                sums.iter_mut().zip(block).for_each(|(sum, part)| *sum += f64::from(part));
            }
        },
    );
    sums
}
