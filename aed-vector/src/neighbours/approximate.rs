//! Approximate search. PiPNN builds its graph from matrix products over small overlapping
//! partitions, and unlike HNSW it builds the same graph on any number of threads.

use aed_core::{Error, Monitor, Result};
use ann_search_rs::cpu::pipnn::PipnnIndex;
use ann_search_rs::prelude::{Dist, KNN_GRAPH_EMPTY, PipnnKnnRefine, PipnnParams, Verbosity};
use ndarray::Array2;

use super::Search;

/// Rows × k near other rows. There must be more than k rows.
pub(super) fn search(
    vectors: &Array2<f32>,
    &Search { k, seed, .. }: &Search,
    monitor: &dyn Monitor,
) -> Result<Vec<u32>> {
    monitor.begin("Finding approximate neighbours", 1);
    monitor.step(0)?;
    let table = (vectors.as_slice().unwrap_or_default(), vectors.nrows(), vectors.ncols());
    // Vectors for the cosine have unit length by now, so one metric orders them too.
    let graph = PipnnIndex::knn_graph(
        table,
        Dist::SquaredEuclidean,
        k,
        &PipnnParams::default(),
        PipnnKnnRefine::Beam(3 * k),
        false,
        false,
        seed as u32 as usize,
        Verbosity::Quiet,
    );
    let mut rows = graph.map_err(Error::other)?.indices;
    Error::check_length("neighbours", vectors.nrows() * k, rows.len())?;
    // A row in a small island of the graph can come back short; any other rows fill it up.
    for (own, found) in (0..).zip(rows.chunks_mut(k)) {
        while let Some(gap) = found.iter().position(|&row| row == KNN_GRAPH_EMPTY) {
            found[gap] = (0..).find(|row| *row != own && !found.contains(row)).unwrap_or(0);
        }
    }
    monitor.step(1)?;
    Ok(rows)
}
