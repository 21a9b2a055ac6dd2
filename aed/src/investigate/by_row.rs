//! Makes the evidence that is lacking, by row of the problem.

use aed_core::{NO_LABEL, Need, Prediction};
use aed_task::Problem;
use ndarray::Array2;

use super::brief::Brief;
use super::stopwatch::Stopwatch;
use crate::evidence::Lab;
use crate::outputs::Aligned;
use crate::{Corpora, Fit, Pipeline, Result, pretrained, ranking};

/// One job's evidence in the making.
pub(super) struct Maker<'a> {
    pub pipeline: &'a Pipeline<'a>,
    pub problem: &'a Problem,
    pub brief: &'a Brief,
}

impl Maker<'_> {
    /// The probabilities of the classifier that is already trained, if any are of use.
    pub fn ask_model(&self, corpora: &Corpora) -> Result<Option<Array2<f32>>> {
        let is_read =
            [Need::Probabilities, Need::Predictions].iter().any(|need| self.brief.plan.has(need));
        let name = self
            .pipeline
            .config
            .model
            .as_ref()
            .filter(|_| is_read || self.brief.makes(&Need::Probabilities));
        name.map(|name| pretrained::classify(self.pipeline, name, corpora, self.problem))
            .transpose()
    }

    /// Adds the dropout samples, the prediction and the votes. Returns how good the prediction is.
    pub fn complete(
        &self,
        rows: &mut Aligned,
        lab: Option<&Lab>,
        model: Option<Array2<f32>>,
        clock: &mut Stopwatch,
    ) -> Result<Option<Fit>> {
        let (members, keep_all) = (&self.brief.members, self.pipeline.keeps_outputs);
        let lab_for = |need| lab.filter(|_| self.brief.makes(&need));
        // Dropout comes first, since a slow learner's predictions then come from the same models.
        if let Some(lab) = lab_for(Need::DropoutSamples) {
            rows.passes = Some(
                clock
                    .time(&Need::DropoutSamples, || lab.dropout_passes(&members.main, keep_all))?,
            );
        }
        let model_fit = model
            .clone()
            .map(|model| Fit::new(self.problem, &Prediction::most_probable(model).labels, true));
        let (trained, supplied) = (lab_for(Need::Probabilities), rows.prediction.take());
        rows.prediction =
            clock.time(&Need::Probabilities, || self.predict(trained, supplied, model))?;
        if let Some(lab) = lab_for(Need::Votes) {
            rows.votes = Some(clock.time(&Need::Votes, || lab.votes(&members.voters))?);
        }
        Ok(rows.prediction.as_ref().map(|prediction| Fit {
            model_accuracy: model_fit.map(|fit| fit.accuracy),
            ..Fit::new(self.problem, &prediction.labels, trained.is_none())
        }))
    }

    /// All opinions pooled, and calibrated if that was asked for.
    fn predict(
        &self,
        lab: Option<&Lab>,
        supplied: Option<Prediction>,
        model: Option<Array2<f32>>,
    ) -> Result<Option<Prediction>> {
        let chosen = &self.brief.members.chosen;
        let mut prediction = match lab {
            Some(lab) if chosen.is_empty() => {
                ranking::held_out(lab, self.brief.has_vectors, model)?
            }
            _ => {
                let trained =
                    lab.iter().flat_map(|lab| chosen.iter().map(|member| lab.held_out(member)));
                let others = supplied.into_iter().chain(model.map(Prediction::most_probable));
                let opinions = trained.chain(others.map(Ok)).collect::<Result<Vec<_>>>()?;
                if opinions.is_empty() {
                    return Ok(None);
                }
                ranking::pool(opinions)
            }
        };
        if let Some(method) = self.pipeline.config.calibration {
            // Trusted items were never held out, so their rows say nothing about calibration.
            let mut labels = self.problem.given().to_vec();
            self.problem
                .dataset()
                .rows_of(self.problem.trusted())
                .for_each(|row| labels[row] = NO_LABEL);
            aed_learn::calibration::calibrate(
                method,
                prediction.probabilities.view_mut(),
                &labels,
            )?;
        }
        Ok(Some(prediction))
    }
}
