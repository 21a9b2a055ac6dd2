//! Retagging (van Halteren 2000): flag each label that differs from the held-out prediction.
//!
//! **Weak spots.** Every mistake of the model is a flag, so precision is low unless the model is
//! better than the annotators.
//!
//! **Departures.** Where probabilities are at hand, the normalised margin orders the flags.

use aed_core::{
    Context, Detector, DetectorSpec, Flagger, Flags, LabelId, NO_LABEL, Need, Result, Task,
};
use aed_math::ranking;

use crate::normalized_margin;

/// Whether each label differs from its prediction. A [`NO_LABEL`] on either side is no flag.
pub fn flag(labels: &[LabelId], predictions: &[LabelId]) -> Result<Flags> {
    let mut flags = Flags::disagreeing(labels, predictions.to_vec())?;
    flags.flagged.iter_mut().zip(labels).for_each(|(flag, &label)| *flag &= label != NO_LABEL);
    Ok(flags)
}

struct Retag;

impl Flagger for Retag {
    fn needs(&self) -> Vec<Need> {
        vec![Need::Predictions]
    }

    fn flag(&self, context: &Context) -> Result<Flags> {
        let labels = context.view.labels();
        let mut flags = flag(labels, context.evidence.predictions()?)?;
        if let Some(probabilities) = &context.evidence.probabilities {
            let margins = normalized_margin::score(labels, probabilities.view())?;
            flags.scores = Some(ranking::flags_first(&flags.flagged, margins));
        }
        Ok(flags)
    }
}

aed_core::register!(DetectorSpec {
    name: "retag",
    summary: "The held-out prediction differs from the label",
    reference: "van Halteren 2000",
    tasks: Task::ALL,
    settings: &[],
    build: |_| Ok(Detector::flagger(Retag)),
});
