//! Tables of epochs × instances.

use aed_core::{Context, Dynamics, Error, Need, Probabilities, Result, Scorer, Scores};
use ndarray::ArrayView2;

/// Fails unless there are epochs, and each value is a probability.
pub(crate) fn check<F: Copy + Into<f64>>(table: ArrayView2<F>) -> Result<()> {
    if table.nrows() == 0 && table.ncols() > 0 {
        return Err(Error::Input("the training dynamics have no epochs".into()));
    }
    table.indexed_iter().try_for_each(|((_, instance), &value)| {
        Probabilities::check_row(instance, [value.into(), 1.0 - value.into()])
    })
}

/// Checks both tables, and that they have one shape.
pub(crate) fn check_pair<F: Copy + Into<f64>>(
    given: ArrayView2<F>,
    rival: ArrayView2<F>,
) -> Result<()> {
    Error::check_length("epochs", given.nrows(), rival.nrows())?;
    Error::check_length("instances", given.ncols(), rival.ncols())?;
    check(given).and_then(|()| check(rival))
}

/// For each instance, the mean over the epochs of `value` at (epoch, instance).
pub(crate) fn mean(
    (epochs, instances): (usize, usize),
    value: impl Fn((usize, usize)) -> f64,
) -> Vec<f64> {
    let mut sums = vec![0.0; instances];
    for epoch in 0..epochs {
        sums.iter_mut().enumerate().for_each(|(instance, sum)| *sum += value((epoch, instance)));
    }
    sums.into_iter().map(|sum| sum / epochs as f64).collect()
}

/// A scorer that is a formula of the record.
pub(crate) struct OfRecord(pub fn(&Dynamics) -> Result<Vec<f64>>);

impl Scorer for OfRecord {
    fn needs(&self) -> Vec<Need> {
        vec![Need::Dynamics]
    }

    fn score(&self, context: &Context) -> Result<Scores> {
        self.0(context.evidence.dynamics()?).map(Scores::from)
    }
}
