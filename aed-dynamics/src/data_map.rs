//! Data maps (Swayamdipta et al. 2020): 1 − the mean, over the epochs of one training run, of the
//! probability of the given label.
//!
//! **Weak spots.** Hard but right instances score high as well. A model that memorises its data in
//! an epoch or two leaves little to see.

use aed_core::{Detector, DetectorSpec, Result, Task};
use ndarray::ArrayView2;

use crate::record::{self, OfRecord};

/// The coordinates of each instance on the map.
#[derive(Clone, Debug, PartialEq)]
pub struct DataMap {
    /// The mean probability of the given label.
    pub confidence: Vec<f64>,
    /// Its standard deviation over the epochs.
    pub variability: Vec<f64>,
    /// The share of epochs after which no other label was more probable.
    pub correctness: Vec<f64>,
}

/// One minus the confidence, from epochs × instances probabilities of the given label.
pub fn score<F: Copy + Into<f64>>(given: ArrayView2<F>) -> Result<Vec<f64>> {
    record::check(given)?;
    Ok(record::mean(given.dim(), |cell| 1.0 - given[cell].into()))
}

/// The whole map. `rival` holds the largest probability of another label.
pub fn map<F: Copy + Into<f64>>(given: ArrayView2<F>, rival: ArrayView2<F>) -> Result<DataMap> {
    record::check_pair(given, rival)?;
    let confidence = record::mean(given.dim(), |cell| given[cell].into());
    let variance = record::mean(given.dim(), |at| (given[at].into() - confidence[at.1]).powi(2));
    let correctness = record::mean(given.dim(), |at| (given[at].into() >= rival[at].into()).into());
    Ok(DataMap {
        confidence,
        variability: variance.into_iter().map(f64::sqrt).collect(),
        correctness,
    })
}

aed_core::register!(DetectorSpec {
    name: "data-map",
    summary: "How little a model believes the label, on average over its training",
    reference: "Swayamdipta et al. 2020",
    tasks: Task::ALL,
    settings: &[],
    build: |_| Ok(Detector::scorer(OfRecord(|dynamics| score(dynamics.given())))),
});
