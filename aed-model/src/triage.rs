//! Two scores that part wrong labels from unclear texts, from mean held-out probabilities.

use aed_core::{LabelId, Result};
use aed_math::parallel;

use crate::ratings::Ratings;
use crate::{Table, classification_entropy};

/// The largest other probability minus that of the given label. Above 0, check the label.
pub fn label_scores(labels: &[LabelId], probabilities: impl Table) -> Result<Vec<f64>> {
    let ratings = Ratings::new(labels, probabilities)?;
    Ok(parallel::tabulate(labels.len(), |row| ratings.rival(row) - ratings.given(row)))
}

/// The entropy of each row as a share of the largest possible. Near 1, check the text.
pub fn data_scores(probabilities: impl Table) -> Result<Vec<f64>> {
    let largest = (probabilities.class_count().max(2) as f64).ln();
    let entropies = classification_entropy::score(probabilities)?;
    Ok(entropies.into_iter().map(|entropy| (entropy / largest).min(1.0)).collect())
}
