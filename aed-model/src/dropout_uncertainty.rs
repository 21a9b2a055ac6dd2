//! Dropout uncertainty (Amiri, Miller and Savova 2018): the entropy of the mean probabilities of
//! several held-out passes with dropout left on.
//!
//! **Weak spots.** It never looks at the given label, and it costs one prediction for each pass.

use aed_core::{Context, Detector, DetectorSpec, Error, Need, Result, Scorer, Scores, Task};
use aed_math::information::surprise;
use ndarray::{ArrayView3, Axis};

use crate::table::{map_rows, visit_checked};
use crate::{Real, classification_entropy, most_probable};

/// The entropy, in nats, of each instance's mean over instances × passes × classes.
pub fn score<F: Real>(samples: ArrayView3<F>) -> Result<Vec<f64>> {
    let (instances, passes, classes) = samples.dim();
    if passes == 0 && instances > 0 {
        return Err(Error::Input("there are no dropout passes".into()));
    }
    map_rows(instances, |instance| {
        let mut sums = vec![0.0; classes];
        for pass in samples.axis_iter(Axis(1)) {
            visit_checked(pass, instance, |class, value| sums[class] += value.min(1.0))?;
        }
        Ok(sums.into_iter().map(|sum| surprise(sum / passes as f64)).sum())
    })
}

struct DropoutUncertainty;

impl Scorer for DropoutUncertainty {
    fn needs(&self) -> Vec<Need> {
        vec![Need::DropoutSamples]
    }

    fn score(&self, context: &Context) -> Result<Scores> {
        let mean = context.evidence.dropout_samples()?.mean.view();
        let values = classification_entropy::score(mean)?;
        Ok(Scores { values, suggestions: Some(most_probable(mean)?) })
    }
}

aed_core::register!(DetectorSpec {
    name: "dropout-uncertainty",
    summary: "The entropy of the mean of several passes with dropout left on",
    reference: "Amiri et al. 2018",
    tasks: Task::ALL,
    settings: &[],
    build: |_| Ok(Detector::scorer(DropoutUncertainty)),
});
