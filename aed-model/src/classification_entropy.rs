//! Classification entropy: −Σ p·ln p of the held-out probabilities.
//!
//! **Weak spots.** It never looks at the given label, so it finds ambiguous instances and misses a
//! wrong label on a clear one.

use aed_core::{DetectorSpec, Result, Task};
use aed_math::information::surprise;

use crate::table::{map_rows, visit_checked};
use crate::{Table, scorer};

/// The entropy of each row, in nats.
pub fn score(probabilities: impl Table) -> Result<Vec<f64>> {
    map_rows(probabilities.row_count(), |row| {
        let mut entropy = 0.0;
        visit_checked(probabilities, row, |_, value| entropy += surprise(value.min(1.0)))?;
        Ok(entropy)
    })
}

aed_core::register!(DetectorSpec {
    name: "classification-entropy",
    summary: "The entropy of the held-out probabilities",
    reference: "",
    tasks: Task::ALL,
    settings: &[],
    build: |_| scorer::from_formula(|_, table| score(table)),
});
