//! Equal vectors, found once so that no search has to tell them apart.

use aed_core::{Embeddings, Error, LabelId, NO_LABEL, RaggedArray, Result};
use aed_math::tally::number;
use ndarray::{Array2, ArrayView2, Axis};

/// Checks the vectors, and that there is a label for each.
pub(crate) fn check_labelled(labels: &[LabelId], embeddings: ArrayView2<f32>) -> Result<()> {
    Error::check_length("embeddings", labels.len(), embeddings.nrows())?;
    match labels.iter().position(|&label| label == NO_LABEL) {
        Some(row) => Err(Error::row(row, "the instance has no label")),
        None => check(embeddings),
    }
}

/// Fails on a value that is not finite, or whose square would not be.
pub(crate) fn check(embeddings: ArrayView2<f32>) -> Result<()> {
    const LIMIT: f32 = 1e15;
    Embeddings::check(embeddings)?;
    let fits = |row: ndarray::ArrayView1<f32>| row.fold(true, |fits, x| fits & (x.abs() <= LIMIT));
    match embeddings.rows().into_iter().position(|row| !fits(row)) {
        Some(row) => Err(Error::row(row, format!("the embedding holds a value beyond {LIMIT:e}"))),
        None => Ok(()),
    }
}

/// The rows of each group in ascending order, from group numbers that start at 0.
pub(crate) fn members(group_of: &[u32]) -> Result<RaggedArray<u32>> {
    let mut sizes = vec![0; group_of.iter().max().map_or(0, |&last| last as usize + 1)];
    group_of.iter().for_each(|&group| sizes[group as usize] += 1);
    let mut rows = Vec::from_iter(0..group_of.len() as u32);
    rows.sort_by_key(|&row| group_of[row as usize]);
    RaggedArray::unflatten(rows, sizes)
}

/// A row of a table in standard layout.
#[inline(always)]
pub(crate) fn row(table: &Array2<f32>, index: usize) -> &[f32] {
    table.row(index).to_slice().unwrap_or_default()
}

/// The different vectors of a table, in order of first appearance.
pub(crate) struct Distinct {
    /// In standard layout.
    pub vectors: Array2<f32>,
    /// Which of them each row of the table is.
    pub group_of: Vec<u32>,
    /// The rows of the table that hold each of them.
    pub members: RaggedArray<u32>,
}

impl Distinct {
    pub fn new(embeddings: ArrayView2<f32>) -> Result<Self> {
        let table = embeddings.as_standard_layout();
        let rows = || table.axis_iter(Axis(0)).map(|row| row.to_slice().unwrap_or_default());
        let group_of = number(rows().map(bytemuck::cast_slice::<f32, u8>));
        let members = members(&group_of)?;
        let mut values = Vec::with_capacity(members.len() * table.ncols());
        for (index, row) in rows().enumerate() {
            if members[group_of[index] as usize][0] as usize == index {
                values.extend_from_slice(row);
            }
        }
        let shape = (members.len(), table.ncols());
        let vectors = Array2::from_shape_vec(shape, values).map_err(Error::other)?;
        Ok(Self { vectors, group_of, members })
    }
}
