use std::ops::{Index, IndexMut, Range};

use crate::{Error, Result};

/// Rows of different lengths, stored end to end.
///
/// ```
/// use aed_core::RaggedArray;
///
/// let tags: RaggedArray<_> = [vec!["DET", "NOUN"], vec!["INTJ"]].into_iter().collect();
/// assert_eq!(tags.flatten(), ["DET", "NOUN", "INTJ"]);
///
/// let scores = RaggedArray::unflatten(vec![0.1, 0.2, 0.9], tags.sizes())?;
/// assert_eq!(scores[1], [0.9]);
/// # Ok::<(), aed_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RaggedArray<T> {
    values: Vec<T>,
    offsets: Vec<usize>,
}

impl<T> RaggedArray<T> {
    /// An array without rows.
    pub fn new() -> Self {
        Self { values: Vec::new(), offsets: vec![0] }
    }

    /// Cuts flat values into rows of the given sizes, which must use them all.
    pub fn unflatten(values: Vec<T>, sizes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut end = 0_usize;
        let ends = sizes.into_iter().map(|size| {
            end = end.saturating_add(size);
            end
        });
        let offsets = std::iter::once(0).chain(ends).collect();
        Error::check_length("values", end, values.len())?;
        Ok(Self { values, offsets })
    }

    /// Makes room for this many more values.
    pub fn reserve(&mut self, values: usize) {
        self.values.reserve(values);
    }

    /// Appends a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.values.extend(row);
        self.offsets.push(self.values.len());
    }

    /// Appends all rows of another array.
    pub fn append(&mut self, other: Self) {
        let base = self.values.len();
        self.offsets.extend(other.offsets[1..].iter().map(|offset| base + offset));
        self.values.extend(other.values);
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// All values, row after row.
    pub fn flatten(&self) -> &[T] {
        &self.values
    }

    /// All values, to change in place.
    pub fn flatten_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The length of each row.
    pub fn sizes(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0])
    }

    /// Where a row lies among the flat values.
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    /// The rows in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        self.offsets.windows(2).map(|ends| &self.values[ends[0]..ends[1]])
    }

    /// An array of the same shape with each value converted.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> RaggedArray<U> {
        let values = self.values.iter().map(convert).collect();
        RaggedArray { values, offsets: self.offsets.clone() }
    }
}

impl<T> Default for RaggedArray<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Index<usize> for RaggedArray<T> {
    type Output = [T];

    fn index(&self, row: usize) -> &[T] {
        &self.values[self.range(row)]
    }
}

impl<T> IndexMut<usize> for RaggedArray<T> {
    fn index_mut(&mut self, row: usize) -> &mut [T] {
        let range = self.range(row);
        &mut self.values[range]
    }
}

impl<T, Row: IntoIterator<Item = T>> FromIterator<Row> for RaggedArray<T> {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        let mut array = Self::new();
        rows.into_iter().for_each(|row| array.push(row));
        array
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_rows_keep_their_place() {
        let mut array: RaggedArray<u8> = [vec![], vec![1, 2]].into_iter().collect();
        array.append([vec![], vec![3]].into_iter().collect());
        assert_eq!(array.sizes().collect::<Vec<_>>(), [0, 2, 0, 1]);
        assert_eq!(RaggedArray::unflatten(array.flatten().to_vec(), array.sizes()).unwrap(), array);
    }

    #[test]
    fn sizes_must_use_every_value() {
        let error = RaggedArray::unflatten(vec![1, 2, 3], [1, 1]).unwrap_err();
        assert_eq!(error.to_string(), "expected 2 values, found 3");
    }
}
