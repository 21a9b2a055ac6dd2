//! Arrays whose shape and range are checked once, on construction. Clones share their data.

use ndarray::{ArcArray2, Array2, ArrayView2, Axis};

use crate::{Error, LabelId, Result};

fn row_major<T: Clone>(array: Array2<T>) -> Array2<T> {
    if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() }
}

/// Instances × labels, row-major. Each value lies in 0 to 1 and each row sums to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Probabilities(ArcArray2<f32>);

impl Probabilities {
    /// How far a value may lie outside 0 to 1, as rounding leaves it.
    pub const VALUE_TOLERANCE: f64 = 1e-3;
    /// How far a row's sum may lie from 1: enough for a table saved with two decimals.
    pub const SUM_TOLERANCE: f64 = 0.05;

    /// Checks each row, and clamps values that rounding left just outside 0 to 1.
    pub fn new(values: Array2<f32>) -> Result<Self> {
        let mut values = row_major(values);
        for (index, mut row) in values.rows_mut().into_iter().enumerate() {
            Self::check_row(index, row.iter().map(|&value| value.into()))?;
            row.mapv_inplace(|value| value.clamp(0.0, 1.0));
        }
        Ok(Self(values.into_shared()))
    }

    /// Fails, naming `row`, unless the values are probabilities that sum to 1.
    pub fn check_row(row: usize, values: impl IntoIterator<Item = f64>) -> Result<()> {
        let mut sum = 0.0;
        for value in values {
            if !(-Self::VALUE_TOLERANCE..=1.0 + Self::VALUE_TOLERANCE).contains(&value) {
                return Err(Error::row(row, format!("{} is not a probability", value as f32)));
            }
            sum += value;
        }
        if (sum - 1.0).abs() > Self::SUM_TOLERANCE {
            return Err(Error::row(row, format!("the probabilities sum to {sum:.3}, not 1")));
        }
        Ok(())
    }

    /// The table.
    pub fn view(&self) -> ArrayView2<'_, f32> {
        self.0.view()
    }

    /// Some of the rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self(row_major(self.0.select(Axis(0), rows)).into_shared())
    }
}

/// Instances × dimensions, row-major, all finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Embeddings(ArcArray2<f32>);

impl Embeddings {
    /// Fails, naming the row, on a value that is not finite.
    pub fn new(values: Array2<f32>) -> Result<Self> {
        Self::check(values.view())?;
        Ok(Self(row_major(values).into_shared()))
    }

    /// The check of [`new`](Self::new), on borrowed vectors.
    pub fn check(values: ArrayView2<f32>) -> Result<()> {
        if values.ncols() == 0 && values.nrows() > 0 {
            return Err(Error::Input("the embeddings have no dimensions".into()));
        }
        for (index, row) in values.rows().into_iter().enumerate() {
            if !row.fold(true, |finite, value| finite & value.is_finite()) {
                return Err(Error::row(index, "the embedding holds NaN or infinity"));
            }
        }
        Ok(())
    }

    /// The table.
    pub fn view(&self) -> ArrayView2<'_, f32> {
        self.0.view()
    }

    /// Some of the rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self(row_major(self.0.select(Axis(0), rows)).into_shared())
    }
}

/// Instances × voters, row-major: each a label, or [`NO_LABEL`](crate::NO_LABEL) for a gap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Votes {
    labels: ArcArray2<LabelId>,
    classes: usize,
}

impl Votes {
    /// Fails, naming the row, on a label that is not below `classes`.
    pub fn new(labels: Array2<LabelId>, classes: usize) -> Result<Self> {
        super::check_known(labels.indexed_iter().map(|((row, _), &label)| (row, label)), classes)?;
        Ok(Self { labels: row_major(labels).into_shared(), classes })
    }

    /// The table.
    pub fn view(&self) -> ArrayView2<'_, LabelId> {
        self.labels.view()
    }

    /// The number of labels to vote for.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Some of the rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let labels = row_major(self.labels.select(Axis(0), rows)).into_shared();
        Self { labels, classes: self.classes }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn refusal(second_row: [f32; 2]) -> String {
        Probabilities::new(array![[0.5, 0.5], second_row]).unwrap_err().to_string()
    }

    #[test]
    fn bad_probabilities_name_their_row() {
        assert_eq!(refusal([f32::NAN, 1.0]), "row 1: NaN is not a probability");
        assert_eq!(refusal([1.5, -0.5]), "row 1: 1.5 is not a probability");
        assert_eq!(refusal([0.9, 0.9]), "row 1: the probabilities sum to 1.800, not 1");
        assert_eq!(refusal([0.0, 0.0]), "row 1: the probabilities sum to 0.000, not 1");
    }

    #[test]
    fn rounding_is_tolerated() {
        let probabilities = Probabilities::new(array![[1.00001, -0.00001]]).unwrap();
        assert_eq!(probabilities.view(), array![[1.0, 0.0]]);
    }
}
