//! Detectors that are a function of the view alone.

use aed_core::{Context, Detector, Flagger, Flags, Need, Result, Scorer, Scores, View};

struct OfView<F>(F);

impl<F: Fn(&View) -> Result<Flags> + Send + Sync> Flagger for OfView<F> {
    fn needs(&self) -> Vec<Need> {
        Vec::new()
    }

    fn flag(&self, context: &Context) -> Result<Flags> {
        self.0(context.view)
    }
}

impl<F: Fn(&View) -> Result<Scores> + Send + Sync> Scorer for OfView<F> {
    fn needs(&self) -> Vec<Need> {
        Vec::new()
    }

    fn score(&self, context: &Context) -> Result<Scores> {
        self.0(context.view)
    }
}

pub(crate) fn flagger(
    flag: impl Fn(&View) -> Result<Flags> + Send + Sync + 'static,
) -> Result<Detector> {
    Ok(Detector::flagger(OfView(flag)))
}

pub(crate) fn scorer(
    score: impl Fn(&View) -> Result<Scores> + Send + Sync + 'static,
) -> Result<Detector> {
    Ok(Detector::scorer(OfView(score)))
}
