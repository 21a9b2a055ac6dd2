//! Cross-validation that keeps hold of each fold's model, to sample it or to store its outputs.

use aed_core::{LabelId, Model, NO_LABEL, Prediction};
use aed_math::{parallel, random};
use ndarray::{Array2, Array3, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use super::kept_folds::KeptFolds;
use super::lab::lock;
use super::{Lab, Member};
use crate::{Error, Result};

/// Several passes with dropout over some rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Passes {
    /// Rows × labels.
    pub mean: Array2<f32>,
    /// Rows × passes.
    pub votes: Array2<LabelId>,
    /// Passes × rows × labels; without passes unless they are to be exported.
    pub all: Array3<f32>,
}

impl Passes {
    pub fn new(passes: usize, rows: usize, labels: usize, keep_all: bool) -> Self {
        Self {
            mean: Array2::zeros((rows, if passes > 0 { labels } else { 0 })),
            votes: Array2::from_elem((rows, passes), NO_LABEL),
            all: Array3::zeros((if keep_all { passes } else { 0 }, rows, labels)),
        }
    }

    pub fn record(&mut self, pass: usize, probabilities: Array2<f32>) {
        self.mean.scaled_add(1.0 / self.votes.ncols() as f32, &probabilities);
        if pass < self.all.len_of(Axis(0)) {
            self.all.index_axis_mut(Axis(0), pass).assign(&probabilities);
        }
        let votes = Prediction::most_probable(probabilities).labels;
        self.votes.column_mut(pass).assign(&ndarray::aview1(&votes));
    }
}

/// What one fold's model says about the rows that it did not see.
#[derive(Serialize, Deserialize)]
pub(super) struct FoldOutput {
    probabilities: Array2<f32>,
    labels: Vec<LabelId>,
    passes: Passes,
}

impl Lab<'_> {
    /// Held-out passes with dropout. A slow member's predictions then come from the same models.
    pub fn dropout_passes(&self, member: &Member, keep_all: bool) -> Result<Passes> {
        let (prediction, passes) =
            self.fold_by_fold(member, self.pipeline.config.dropout_passes, keep_all)?;
        if self.is_slow(member)? {
            lock(&self.spare).insert(member.clone(), prediction);
        }
        Ok(passes)
    }

    pub(super) fn fold_by_fold(
        &self,
        member: &Member,
        passes: usize,
        keep_all: bool,
    ) -> Result<(Prediction, Passes)> {
        let (trainer, monitor) = (self.trainer(member)?, self.pipeline.monitor);
        let validation = self.cross_validation(member, trainer.as_ref());
        let train = |fold: usize| {
            let model = validation.fit(fold, monitor)?;
            let seed = random::derive(validation.seed, !(fold as u64));
            self.sample(model.as_ref(), fold, (passes, keep_all), seed)
        };
        let outputs = if self.is_slow(member)? {
            let kept = KeptFolds::new(self, member, (passes, keep_all));
            let resume = |fold| match kept.load(fold) {
                Some(output) => monitor.step(trainer.epochs() as u64).map(|()| output),
                None => train(fold).inspect(|output| kept.store(fold, output)),
            };
            let outputs = (0..self.folds.len()).map(resume).collect::<aed_core::Result<Vec<_>>>();
            outputs.inspect(|_| kept.discard(self.folds.len()))
        } else {
            parallel::try_map(0..self.folds.len(), train)
        };
        Ok(self.gather(&outputs.map_err(Error::within(member))?, passes, keep_all))
    }

    fn sample(
        &self,
        model: &dyn Model,
        fold: usize,
        (count, keep_all): (usize, bool),
        seed: u64,
    ) -> aed_core::Result<FoldOutput> {
        let (items, dataset) = (self.folds.held_out(fold), self.problem.dataset());
        let rows = dataset.rows_of(items).count();
        let check = |table: ArrayView2<f32>| {
            aed_core::Error::check_length("predicted rows", rows, table.nrows())?;
            aed_core::Error::check_length("predicted labels", dataset.classes, table.ncols())
        };
        let Prediction { probabilities, labels } = model.predict(items)?;
        check(probabilities.view())?;
        let mut passes = Passes::new(count, rows, dataset.classes, keep_all);
        for pass in 0..count {
            self.pipeline.monitor.step(0)?;
            let sample = model.predict_with_dropout(items, random::derive(seed, pass as u64))?;
            check(sample.view())?;
            passes.record(pass, sample);
        }
        Ok(FoldOutput { probabilities, labels, passes })
    }

    fn gather(&self, outputs: &[FoldOutput], count: usize, keep_all: bool) -> (Prediction, Passes) {
        let dataset = self.problem.dataset();
        let (rows, uniform) = (dataset.row_count(), 1.0 / dataset.classes as f32);
        let probabilities = Array2::from_elem((rows, dataset.classes), uniform);
        let mut prediction = Prediction { probabilities, labels: vec![0; rows] };
        let mut passes = Passes::new(count, rows, dataset.classes, keep_all);
        passes.mean.fill(uniform);
        passes.all.fill(uniform);
        for (fold, output) in outputs.iter().enumerate() {
            for (from, to) in dataset.rows_of(self.folds.held_out(fold)).enumerate() {
                prediction.probabilities.row_mut(to).assign(&output.probabilities.row(from));
                prediction.labels[to] = output.labels[from];
                passes.mean.row_mut(to).assign(&output.passes.mean.row(from));
                passes.votes.row_mut(to).assign(&output.passes.votes.row(from));
                passes.all.slice_mut(s![.., to, ..]).assign(&output.passes.all.slice(s![
                    ..,
                    from,
                    ..
                ]));
            }
        }
        (prediction, passes)
    }
}
