//! Counts of given against true labels, stored sparsely.

use std::collections::BTreeMap;

use aed_core::{LabelId, NO_LABEL, RaggedArray};
use ndarray::Array2;

/// Given labels × true labels. Memory grows with the pairs that occur, not with the classes².
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Joint {
    rows: RaggedArray<(LabelId, usize)>,
    given_totals: Vec<usize>,
    true_totals: Vec<usize>,
    total: usize,
}

impl Joint {
    fn new(rows: RaggedArray<(LabelId, usize)>) -> Self {
        let given_totals = Vec::from_iter(rows.rows().map(|row| row.iter().map(|e| e.1).sum()));
        let mut true_totals = vec![0; rows.len()];
        rows.flatten().iter().for_each(|&(truth, count)| true_totals[truth as usize] += count);
        Self { total: given_totals.iter().sum(), rows, given_totals, true_totals }
    }

    pub(super) fn count_guesses(labels: &[LabelId], guesses: &[LabelId], classes: usize) -> Self {
        let (mut diagonal, mut rows) = (vec![0; classes], vec![BTreeMap::new(); classes]);
        for (&label, &guess) in labels.iter().zip(guesses).filter(|pair| *pair.1 != NO_LABEL) {
            if guess == label {
                diagonal[label as usize] += 1;
            } else {
                *rows[label as usize].entry(guess).or_insert(0) += 1;
            }
        }
        for ((class, row), count) in (0..).zip(&mut rows).zip(diagonal) {
            row.insert(class, count.max(1));
        }
        Self::new(rows.into_iter().collect())
    }

    /// Scales each row to whole numbers that sum to the size of its class.
    pub(super) fn calibrate(&self, sizes: &[usize]) -> Self {
        let rows = self.rows.rows().zip(&self.given_totals).zip(sizes);
        Self::new(rows.map(|((row, &total), &size)| rescale(row, total, size)).collect())
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.rows.len()
    }

    /// The true labels of one given label in ascending order, with their counts above 0.
    pub fn row(&self, given: LabelId) -> &[(LabelId, usize)] {
        if (given as usize) < self.classes() { &self.rows[given as usize] } else { &[] }
    }

    /// Each given label, true label and count above 0.
    pub fn entries(&self) -> impl Iterator<Item = (LabelId, LabelId, usize)> {
        let rows = (0..).zip(self.rows.rows());
        rows.flat_map(|(given, row)| row.iter().map(move |&(truth, count)| (given, truth, count)))
    }

    /// The number of instances with this given and this true label.
    pub fn count(&self, given: LabelId, truth: LabelId) -> usize {
        let row = self.row(given);
        row.binary_search_by_key(&truth, |entry| entry.0).map_or(0, |position| row[position].1)
    }

    /// P(given, true).
    pub fn share(&self, given: LabelId, truth: LabelId) -> f64 {
        self.count(given, truth) as f64 / self.total.max(1) as f64
    }

    /// P(true).
    pub fn prior(&self, truth: LabelId) -> f64 {
        self.true_totals.get(truth as usize).map_or(0.0, |&n| n as f64 / self.total.max(1) as f64)
    }

    /// P(given | true). A class that nothing truly belongs to counts as free of noise.
    pub fn noise_rate(&self, given: LabelId, truth: LabelId) -> f64 {
        self.conditional(given, truth, self.true_totals.get(truth as usize))
    }

    /// P(true | given). A class that is never given counts as free of noise.
    pub fn inverse_noise_rate(&self, given: LabelId, truth: LabelId) -> f64 {
        self.conditional(given, truth, self.given_totals.get(given as usize))
    }

    /// For each class k, 1 / P(given k | truly k), at most 1,000. It makes up for the instances
    /// that the class lost to wrong labels.
    pub fn class_weights(&self) -> Vec<f64> {
        (0..self.classes() as LabelId).map(|k| self.noise_rate(k, k).max(1e-3).recip()).collect()
    }

    /// All counts as a table, given × true.
    pub fn to_dense(&self) -> Array2<usize> {
        let mut table = Array2::zeros((self.classes(), self.classes()));
        self.entries().for_each(|(given, truth, n)| table[(given as usize, truth as usize)] = n);
        table
    }

    fn conditional(&self, given: LabelId, truth: LabelId, total: Option<&usize>) -> f64 {
        match total {
            Some(&total) if total > 0 => self.count(given, truth) as f64 / total as f64,
            _ => f64::from(given == truth),
        }
    }
}

/// Rounds `count · size / total` half to even, then moves the entries that were rounded furthest
/// until they sum to `size`.
fn rescale(row: &[(LabelId, usize)], total: usize, size: usize) -> Vec<(LabelId, usize)> {
    let total = total as i128;
    let (mut scaled, mut residuals) = (Vec::new(), Vec::new());
    for (position, &(truth, count)) in row.iter().enumerate() {
        let exact = count as i128 * size as i128;
        let floor = exact / total;
        let rounded = floor + i128::from(2 * (exact % total) + floor % 2 > total);
        scaled.push((truth, rounded as usize));
        residuals.push((exact - rounded * total, position));
    }
    residuals.sort_unstable();
    let sum: usize = scaled.iter().map(|entry| entry.1).sum();
    residuals.iter().take(sum.saturating_sub(size)).for_each(|&(_, at)| scaled[at].1 -= 1);
    residuals.iter().rev().take(size.saturating_sub(sum)).for_each(|&(_, at)| scaled[at].1 += 1);
    scaled.retain(|entry| entry.1 > 0);
    scaled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_ties_take_from_the_lowest_class_and_give_to_the_highest() {
        let row = [(0, 1), (1, 1), (2, 1)];
        assert_eq!(rescale(&row, 3, 4), [(0, 1), (1, 1), (2, 2)]);
        assert_eq!(rescale(&row, 3, 5), [(0, 1), (1, 2), (2, 2)]);
        assert_eq!(rescale(&[(0, 1), (1, 3)], 4, 6), [(0, 2), (1, 4)]);
    }
}
