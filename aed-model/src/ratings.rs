//! The one pass over a table that checks it, and keeps what most methods need of each row.

use aed_core::{Error, LabelId, NO_LABEL, Result};

use crate::Table;
use crate::table::{best_class, check_label, map_rows, visit_checked};

/// Differences in probability below this are rounding.
pub(crate) const TOLERANCE: f64 = 1e-6;

/// Checked labels and probabilities.
pub(crate) struct Ratings<'a, T> {
    pub labels: &'a [LabelId],
    pub table: T,
    /// The probability of the given label and the largest other one; 1 and 0 for an ignored row.
    pairs: Vec<(f64, f64)>,
}

impl<'a, T: Table> Ratings<'a, T> {
    pub fn new(labels: &'a [LabelId], table: T) -> Result<Self> {
        Error::check_length("rows of probabilities", labels.len(), table.row_count())?;
        let pairs = map_rows(labels.len(), |row| {
            let label = labels[row];
            if label == NO_LABEL {
                return Ok((1.0, 0.0));
            }
            check_label(row, label, table.class_count())?;
            let mut rival = 0.0;
            visit_checked(table, row, |class, value| {
                // Masking the bits keeps the loop free of a branch that cannot be predicted.
                let mask = u64::from(class != label as usize).wrapping_neg();
                let other = f64::from_bits(value.to_bits() & mask);
                rival = if other > rival { other } else { rival };
            })?;
            Ok((table.probability(row, label as usize).clamp(0.0, 1.0), rival.min(1.0)))
        })?;
        Ok(Self { labels, table, pairs })
    }

    pub fn given(&self, row: usize) -> f64 {
        self.pairs[row].0
    }

    pub fn rival(&self, row: usize) -> f64 {
        self.pairs[row].1
    }

    /// From 0, where another label is certain, to 1, where the given one is.
    pub fn margin(&self, row: usize) -> f64 {
        (self.given(row) - self.rival(row) + 1.0) / 2.0
    }

    /// Whether the given label is the most probable one, up to rounding.
    pub fn agrees(&self, row: usize) -> bool {
        self.given(row) + TOLERANCE >= self.rival(row)
    }

    /// The most probable label.
    pub fn best(&self, row: usize) -> LabelId {
        if self.given(row) > self.rival(row) {
            self.labels[row]
        } else {
            best_class(self.table, row)
        }
    }

    /// The rows that have a label, with that label.
    pub fn labelled(&self) -> impl Iterator<Item = (usize, usize)> {
        let rows = self.labels.iter().enumerate().filter(|&(_, &label)| label != NO_LABEL);
        rows.map(|(row, &label)| (row, label as usize))
    }

    /// For each class, its number of rows and the mean probability that they give it.
    /// The mean is kept clear of 0, and a class without rows gets one that nothing reaches.
    pub fn sizes_and_thresholds(&self) -> (Vec<usize>, Vec<f64>) {
        let classes = self.table.class_count();
        let (mut sizes, mut thresholds) = (vec![0; classes], vec![0.0; classes]);
        for (row, label) in self.labelled() {
            sizes[label] += 1;
            thresholds[label] += self.given(row);
        }
        for (threshold, &size) in thresholds.iter_mut().zip(&sizes) {
            let mean = if size == 0 { 2.0 } else { *threshold / size as f64 };
            *threshold = mean.max(2.0 * TOLERANCE);
        }
        (sizes, thresholds)
    }
}
