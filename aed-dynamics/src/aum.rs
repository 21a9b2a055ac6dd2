//! Area under the margin (Pleiss et al. 2020): the mean, over the epochs of one training run, of
//! the given label's logit minus the largest other logit. The score is its negative.
//!
//! **Weak spots.** Those of [data maps](crate::data_map); but logits do not saturate, so it still
//! orders the instances that a model has fitted.
//!
//! **Departures.** The margin is taken from probabilities, as ln(given / rival), with both held at
//! or above 10⁻³⁰. The paper's cut-off from deliberately mislabelled instances is left out.

use aed_core::{Detector, DetectorSpec, Result, Task};
use ndarray::ArrayView2;

use crate::record::{self, OfRecord};

const FLOOR: f64 = 1e-30;

/// Minus the mean margin, from epochs × instances probabilities of the given label and of the most
/// probable other one.
pub fn score<F: Copy + Into<f64>>(given: ArrayView2<F>, rival: ArrayView2<F>) -> Result<Vec<f64>> {
    record::check_pair(given, rival)?;
    let ratio =
        |cell: (usize, usize)| rival[cell].into().max(FLOOR) / given[cell].into().max(FLOOR);
    Ok(record::mean(given.dim(), |cell| ratio(cell).ln()))
}

aed_core::register!(DetectorSpec {
    name: "aum",
    summary: "How far another label's logit leads, on average over a model's training",
    reference: "Pleiss et al. 2020",
    tasks: Task::ALL,
    settings: &[],
    build: |_| Ok(Detector::scorer(OfRecord(|record| score(record.given(), record.rival())))),
});
