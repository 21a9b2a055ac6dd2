//! Several predictions as one. Unlike models combine best by their log-probabilities.

use aed_core::{NO_LABEL, Prediction};
use aed_math::parallel;
use aed_math::vector::{self, vectorised};
use aed_task::Problem;
use ndarray::Array2;

use super::noise::log_frequencies;

/// No model's word counts as surer than this.
const FLOOR: f32 = 1e-9;
/// The share of wrong labels that fitting allows for, so that they do not flatten the weights.
const ALLOWED_NOISE: f64 = 0.1;
/// How firmly the weights are held to equal shares; it matters only on small corpora.
const PULL: f64 = 4.0;
/// No member is left out, so that scores never tie for lack of one.
const LEAST_WEIGHT: f64 = 0.05;

/// Rows × labels of logits, row-major.
#[derive(Clone)]
pub(super) struct Opinion(pub Array2<f32>);

impl Opinion {
    pub fn of(probabilities: Array2<f32>) -> Self {
        let mut opinion = Self(match probabilities.is_standard_layout() {
            true => probabilities,
            false => probabilities.as_standard_layout().into_owned(),
        });
        parallel::for_chunks(opinion.values(), 1 << 16, |_, values| {
            vectorised(
                #[inline(always)]
                || values.iter_mut().for_each(|p| *p = vector::ln(p.max(FLOOR))),
            );
        });
        opinion
    }

    fn values(&mut self) -> &mut [f32] {
        self.0.as_slice_mut().unwrap_or_default()
    }

    pub fn row(&self, row: usize) -> &[f32] {
        self.0.row(row).to_slice().unwrap_or_default()
    }

    /// Becomes the weighted mean of the two opinions, in which `other` has this share.
    pub fn blend(&mut self, share: f32, other: &Self) {
        self.0.zip_mut_with(&other.0, |own, other| *own += share * (other - *own));
    }

    pub fn most_probable(mut self) -> Prediction {
        let labels = self.0.ncols().max(1);
        parallel::for_chunks(self.values(), 1024 * labels, |_, rows| {
            vectorised(
                #[inline(always)]
                || rows.chunks_mut(labels).for_each(|row| _ = vector::softmax(row)),
            );
        });
        Prediction::most_probable(self.0)
    }
}

/// Pools predictions with equal weights. There must be at least one.
pub(crate) fn pool(mut predictions: Vec<Prediction>) -> Prediction {
    let first = predictions.remove(0);
    if predictions.is_empty() {
        return first;
    }
    let mut pooled = Opinion::of(first.probabilities);
    for (earlier, next) in predictions.into_iter().enumerate() {
        pooled.blend(1.0 / (earlier + 2) as f32, &Opinion::of(next.probabilities));
    }
    pooled.most_probable()
}

/// Pools held-out opinions, and the label frequencies, with the weights that best predict the labels.
pub(super) fn fitted(mut opinions: Vec<Opinion>, problem: &Problem) -> Opinion {
    let (dataset, frequencies) = (problem.dataset(), log_frequencies(problem));
    let wanted = (300_000 / frequencies.len()).clamp(500, 4000);
    let items = problem.checked().iter().step_by(problem.checked().len().div_ceil(wanted).max(1));
    let mut sample = Sample {
        members: opinions.len() + 1,
        classes: dataset.classes,
        noise: ALLOWED_NOISE / dataset.heads as f64,
        logits: Vec::new(),
        labels: Vec::new(),
    };
    for row in
        items.flat_map(|&item| dataset.rows(item)).filter(|&row| problem.given()[row] != NO_LABEL)
    {
        opinions.iter().for_each(|opinion| sample.logits.extend(opinion.row(row)));
        sample
            .logits
            .extend(&frequencies[row % dataset.heads * dataset.classes..][..dataset.classes]);
        sample.labels.push(problem.given()[row] as usize);
    }
    let weights = sample.best_weights();

    let mut pooled = opinions.remove(0);
    pooled.0 *= weights[0] as f32;
    opinions
        .iter()
        .zip(&weights[1..])
        .for_each(|(other, &weight)| pooled.0.scaled_add(weight as f32, &other.0));
    for unit in pooled.values().chunks_mut(frequencies.len()) {
        vector::add_scaled(unit, weights[sample.members - 1] as f32, &frequencies);
    }
    pooled
}

/// Some rows to fit weights on. The last member is the label frequencies.
struct Sample {
    members: usize,
    classes: usize,
    noise: f64,
    /// Rows × members × classes.
    logits: Vec<f32>,
    labels: Vec<usize>,
}

/// The objective at some weights, with its slope and its curvature (members × members).
struct Fit {
    value: f64,
    slope: Vec<f64>,
    curvature: Vec<f64>,
}

impl Sample {
    fn equal_share(&self, member: usize) -> f64 {
        if member + 1 < self.members { 1.0 / (self.members - 1) as f64 } else { 0.0 }
    }

    /// Newton's method, which halves a step until it gains.
    fn best_weights(&self) -> Vec<f64> {
        let mut weights = Vec::from_iter((0..self.members).map(|member| self.equal_share(member)));
        let (mut fit, mut length) = (self.fit(&weights), 1.0);
        for _ in 0..24 {
            let tried = self.newton_step(&weights, &fit, length);
            if tried.iter().zip(&weights).all(|(new, old)| (new - old).abs() < 2e-3) {
                break;
            }
            match self.fit(&tried) {
                better if better.value > fit.value => (weights, fit, length) = (tried, better, 1.0),
                _ => length /= 2.0,
            }
        }
        weights
    }

    /// Climbs the fit's parabola one weight at a time, which makes it easy to keep their bounds.
    fn newton_step(&self, weights: &[f64], fit: &Fit, length: f64) -> Vec<f64> {
        let mut step = vec![0.0; self.members];
        for member in (0..self.members).cycle().take(200 * self.members) {
            let bends = &fit.curvature[member * self.members..];
            let spent: f64 = step.iter().zip(bends).map(|(step, bend)| step * bend).sum();
            step[member] += (fit.slope[member] - spent) / bends[member];
            if member + 1 < self.members {
                step[member] = step[member].max(LEAST_WEIGHT - weights[member]);
            }
        }
        weights.iter().zip(step).map(|(weight, step)| weight + length * step).collect()
    }

    /// The log-likelihood of the labels if each is drawn at random with probability `noise`.
    fn fit(&self, weights: &[f64]) -> Fit {
        let Self { members, classes, noise, .. } = *self;
        let mut fit =
            Fit { value: 0.0, slope: vec![0.0; members], curvature: vec![0.0; members * members] };
        for (member, weight) in weights.iter().enumerate() {
            let offset = weight - self.equal_share(member);
            fit.value -= PULL * offset * offset / 2.0;
            fit.slope[member] = -PULL * offset;
            fit.curvature[member * members + member] = PULL;
        }
        let (mut p, mut centred) = (vec![0.0; classes], vec![0.0; members * classes]);
        for (logits, &label) in self.logits.chunks(members * classes).zip(&self.labels) {
            p.fill(0.0);
            logits
                .chunks(classes)
                .zip(weights)
                .for_each(|(own, &w)| vector::add_scaled(&mut p, w as f32, own));
            vector::softmax(&mut p);
            let clean = (1.0 - noise) * f64::from(p[label]);
            let likelihood = clean + noise / classes as f64;
            fit.value += likelihood.ln();
            let trust = clean / likelihood;
            for (member, (own, centred)) in
                logits.chunks(classes).zip(centred.chunks_mut(classes)).enumerate()
            {
                let mean = vector::dot(own, &p);
                fit.slope[member] += trust * f64::from(own[label] - mean);
                centred
                    .iter_mut()
                    .zip(own)
                    .zip(&p)
                    .for_each(|((c, own), p)| *c = (own - mean) * p.sqrt());
            }
            for (bends, a) in fit.curvature.chunks_mut(members).zip(centred.chunks(classes)) {
                bends
                    .iter_mut()
                    .zip(centred.chunks(classes))
                    .for_each(|(bend, b)| *bend += trust * f64::from(vector::dot(a, b)));
            }
        }
        fit
    }
}

#[cfg(test)]
mod tests {
    use aed_math::random;
    use ndarray::array;
    use rand::RngExt;

    use super::*;

    #[test]
    fn equal_weights_give_the_normalised_geometric_mean() {
        let each = [[0.8, 0.2], [0.5, 0.5], [2.0 / 3.0, 1.0 / 3.0]];
        let pooled = pool(each.map(|row| Prediction::most_probable(array![row])).into());
        assert!((pooled.probabilities[[0, 0]] - 2.0 / 3.0).abs() < 1e-6);
    }

    #[test]
    fn fitting_finds_the_weights_that_drew_the_labels() {
        let mut rng = random::stream(0, 0);
        let mut sample =
            Sample { members: 3, classes: 2, noise: 0.1, logits: vec![], labels: vec![] };
        for _ in 0..20_000 {
            let [telling, idle] = [(); 2].map(|()| rng.random_range(-2.0..2.0_f32));
            sample.logits.extend([0.0, telling, 0.0, idle, 0.0, 1.0]);
            let chance = 0.05 + 0.9 / (1.0 + (0.5 - 2.0 * telling).exp());
            sample.labels.push(rng.random_bool(chance.into()).into());
        }
        for (found, expected) in sample.best_weights().into_iter().zip([2.0, LEAST_WEIGHT, -0.5]) {
            assert!((found - expected).abs() < 0.1, "{found} is not {expected}");
        }
    }
}
