//! Prediction margin (Dligach and Palmer 2011): 1 − (largest p − second largest p).
//!
//! **Weak spots.** It never looks at the given label, so it finds instances between two classes
//! and misses a wrong label on a clear one.

use aed_core::{DetectorSpec, Result, Task};

use crate::table::{map_rows, visit_checked};
use crate::{Table, scorer};

/// From 0, where one label is certain, to 1, where the best two tie.
pub fn score(probabilities: impl Table) -> Result<Vec<f64>> {
    map_rows(probabilities.row_count(), |row| {
        let (mut first, mut second) = (0.0_f64, 0.0_f64);
        visit_checked(probabilities, row, |_, value| {
            second = second.max(value.min(first));
            first = first.max(value);
        })?;
        Ok(1.0 - (first.min(1.0) - second))
    })
}

aed_core::register!(DetectorSpec {
    name: "prediction-margin",
    summary: "How close the two most probable labels are",
    reference: "Dligach & Palmer 2011",
    tasks: Task::ALL,
    settings: &[],
    build: |_| scorer::from_formula(|_, table| score(table)),
});
