use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use aed_core::Need;

use crate::plan::Plan;

/// The time that each need took.
#[derive(Default)]
pub(super) struct Stopwatch(BTreeMap<Need, Duration>);

impl Stopwatch {
    pub fn time<T>(&mut self, need: &Need, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        *self.0.entry(need.clone()).or_default() += started.elapsed();
        result
    }

    /// A detector's time with that of all that it reads.
    pub fn total(&self, plan: &Plan, detector: &str) -> Duration {
        // Predictions are a by-product of the probabilities.
        let paid = plan
            .behind(detector)
            .map(|need| if *need == Need::Predictions { &Need::Probabilities } else { need });
        BTreeSet::from_iter(paid).into_iter().filter_map(|need| self.0.get(need)).sum()
    }
}
