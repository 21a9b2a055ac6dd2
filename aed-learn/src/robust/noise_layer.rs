//! A learned square matrix between the classifier's probabilities and the noisy labels.
//!
//! The loss is `-ln softmax(Ψp)[label] + penalty · ΣΨ²`. The layer lives here and not in the
//! model, so predictions never pass through it.

use aed_core::{Error, Result};
use aed_math::vector;

use super::losses::through_softmax;

/// Each row costs labels² operations.
const MOST_CLASSES: usize = 1000;

/// The layer's own learning rate, for each row seen.
pub(super) const RATE: f32 = 1e-3;

/// The layer moves after this many rows, however few a learner's step takes.
const ROWS_PER_UPDATE: f32 = 32.0;

pub(super) fn check_size(classes: usize) -> Result<()> {
    if classes <= MOST_CLASSES {
        return Ok(());
    }
    Err(Error::Unsupported(format!(
        "`noise-layer` handles up to {MOST_CLASSES} labels, and there are {classes}"
    )))
}

#[derive(Clone, Debug)]
pub(super) struct NoiseLayer {
    /// Noisy labels × true labels.
    pub matrix: Vec<f32>,
    penalty: f32,
    /// The gradient of the matrix, and the weight of the rows behind it, since the last update.
    pending: (Vec<f32>, f32),
    noisy: Vec<f32>,
    backward: Vec<f32>,
}

impl NoiseLayer {
    pub fn new(classes: usize, scale: Option<f32>, penalty: f32) -> Result<Self> {
        check_size(classes)?;
        // From the bare identity, no label's probability could pass e / (e + classes - 1).
        let scale = scale.unwrap_or(1.0 + (classes as f32).ln());
        let mut matrix = vec![0.0; classes * classes];
        matrix.iter_mut().step_by(classes + 1).for_each(|diagonal| *diagonal = scale);
        let (pending, row) = ((vec![0.0; matrix.len()], 0.0), vec![0.0; classes]);
        Ok(Self { matrix, penalty, pending, noisy: row.clone(), backward: row })
    }

    /// Overwrites a row's logits with their gradient, and lets the layer learn from the row.
    pub fn gradient(&mut self, logits: &mut [f32], label: usize, weight: f32) {
        let classes = logits.len();
        vector::softmax(logits);
        for (noisy, row) in self.noisy.iter_mut().zip(self.matrix.chunks(classes)) {
            *noisy = vector::dot(row, logits);
        }
        vector::softmax(&mut self.noisy);
        self.noisy[label] -= 1.0;
        self.backward.fill(0.0);
        let rows = self.matrix.chunks(classes).zip(self.pending.0.chunks_mut(classes));
        for (&error, (row, pending)) in self.noisy.iter().zip(rows) {
            vector::add_scaled(&mut self.backward, error, row);
            vector::add_scaled(pending, weight * error, logits);
        }
        through_softmax(logits, &self.backward);
        self.pending.1 += weight;
        if self.pending.1 >= ROWS_PER_UPDATE {
            self.update();
        }
    }

    pub fn update(&mut self) {
        let (gradient, weight) = &mut self.pending;
        vector::scale(&mut self.matrix, (-2.0 * RATE * self.penalty * *weight).exp());
        vector::add_scaled(&mut self.matrix, -RATE, gradient);
        gradient.fill(0.0);
        *weight = 0.0;
    }
}
