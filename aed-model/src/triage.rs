//! Two scores that part wrong labels from unclear texts, from mean held-out probabilities.

use aed_core::{LabelId, Result};
use aed_math::parallel;

use crate::Table;
use crate::ratings::Ratings;
use crate::table::{map_rows, visit_checked};

/// The largest other probability minus that of the given label. Above 0, check the label.
pub fn label_scores(labels: &[LabelId], probabilities: impl Table) -> Result<Vec<f64>> {
    let ratings = Ratings::new(labels, probabilities)?;
    Ok(parallel::tabulate(labels.len(), |row| ratings.rival(row) - ratings.given(row)))
}

/// How far the best label is from certain: 0 if it is, 1 if all are alike. High means check the text.
///
/// The entropy would rate a text that is torn between two of many labels as nearly clear.
pub fn data_scores(probabilities: impl Table) -> Result<Vec<f64>> {
    let widest_gap = 1.0 - 1.0 / probabilities.class_count().max(2) as f64;
    map_rows(probabilities.row_count(), |row| {
        let mut best = 0.0_f64;
        visit_checked(probabilities, row, |_, value| best = best.max(value))?;
        Ok(((1.0 - best) / widest_gap).clamp(0.0, 1.0))
    })
}
