//! Predictions for every item from models that never saw it.

use std::sync::{Mutex, PoisonError};

use aed_core::{Error, Examples, LabelId, Model, Monitor, Prediction, Result, Trainer};
use aed_math::{parallel, random};
use ndarray::Array2;

use crate::Folds;

/// Items predicted at a time, which bounds the memory beside the result.
const BLOCK: usize = 2048;

/// One learner on one split.
#[derive(Clone, Copy)]
pub struct CrossValidation<'a> {
    /// Makes the models.
    pub trainer: &'a dyn Trainer,
    /// The split.
    pub folds: &'a Folds,
    /// One label for each row of the dataset.
    pub labels: &'a [LabelId],
    /// One weight for each row of the dataset; 1 if none.
    pub weights: Option<&'a [f32]>,
    /// Fixes all randomness.
    pub seed: u64,
}

impl<'a> CrossValidation<'a> {
    /// The model of one fold, which depends on nothing but the seed and the fold.
    pub fn fit(&self, fold: usize, monitor: &dyn Monitor) -> Result<Box<dyn Model + 'a>> {
        if let Some(weights) = self.weights {
            Error::check_length("weights", self.labels.len(), weights.len())?;
        }
        let items = self.folds.training(fold);
        let examples = Examples { items: &items, labels: self.labels, weights: self.weights };
        self.trainer.fit(examples, random::derive(self.seed, fold as u64), monitor)
    }

    /// One row for each row of the dataset, uniform for items that no fold holds out.
    ///
    /// Folds run in parallel, and the monitor advances folds × epochs steps.
    pub fn run(&self, monitor: &dyn Monitor) -> Result<Prediction> {
        let dataset = self.trainer.dataset();
        let (rows, classes) = (dataset.row_count(), dataset.classes);
        let probabilities = Array2::from_elem((rows, classes), 1.0 / classes as f32);
        let all = Mutex::new(Prediction { probabilities, labels: vec![0; rows] });
        parallel::try_map(0..self.folds.len(), |fold| {
            let model = self.fit(fold, monitor)?;
            for items in self.folds.held_out(fold).chunks(BLOCK) {
                let part = model.predict(items)?;
                let expected = dataset.rows_of(items).count();
                Error::check_length("predicted labels", expected, part.labels.len())?;
                Error::check_length("predicted rows", expected, part.probabilities.nrows())?;
                Error::check_length("predicted classes", classes, part.probabilities.ncols())?;
                let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
                for (from, to) in dataset.rows_of(items).enumerate() {
                    all.probabilities.row_mut(to).assign(&part.probabilities.row(from));
                    all.labels[to] = part.labels[from];
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}
