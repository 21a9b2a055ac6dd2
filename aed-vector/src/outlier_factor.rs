//! The local outlier factor (Breunig et al. 2000).

use aed_core::{Monitor, Result};
use ndarray::ArrayView2;

use crate::distinct::Distinct;
use crate::neighbours::{Metric, Search, among_distinct};

/// How much denser each row's neighbours lie than the row itself; about 1 inside a cluster.
/// Equal rows count once, since their density would be infinite.
pub(crate) fn score(
    embeddings: ArrayView2<f32>,
    search: &Search,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>> {
    let Distinct { vectors, group_of, .. } = Distinct::new(embeddings)?;
    let near = among_distinct(vectors, Metric::Euclidean, search, monitor)?;
    let k = near.ncols();
    if k == 0 {
        return Ok(vec![1.0; group_of.len()]);
    }
    let densities = Vec::from_iter(near.rows().into_iter().map(|row| {
        let reaches = row.iter().map(|n| n.distance.max(near[(n.row as usize, k - 1)].distance));
        1.0 / (reaches.map(f64::from).sum::<f64>() / k as f64 + 1e-10)
    }));
    let factor = |&group: &u32| {
        let around: f64 = near.row(group as usize).iter().map(|n| densities[n.row as usize]).sum();
        around / k as f64 / densities[group as usize]
    };
    Ok(group_of.iter().map(factor).collect())
}
