//! Exact search, one tile of the matrix of dot products at a time.
//!
//! The matrix is symmetric, so only the tiles on and above its diagonal are computed, and each
//! serves the rows on both of its sides. The k best under a total order do not depend on the order
//! in which they are offered, so the threads may take the tiles as they come.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aed_core::{Monitor, Result};
use aed_math::{matmul, parallel, vector};
use ndarray::{Array2, s};

use super::coarse::{Coarse, PANEL};
use super::{Metric, Neighbour};
use crate::distinct::row;

/// The side of a tile: long enough for the product to run at full speed, while the tile stays in cache.
const SIDE: usize = 24 * PANEL;
/// Products that are tested against their bounds at once.
const LANES: usize = 64;

/// The best so far for one block of rows, keyed by half the squared distance.
struct Best {
    rows: Range<usize>,
    k: usize,
    /// Rows × k, nearest first.
    kept: Vec<Neighbour>,
    /// The key of each row's last neighbour.
    bounds: Vec<f32>,
}

impl Best {
    fn new(rows: Range<usize>, k: usize) -> Self {
        let nobody = Neighbour { distance: f32::INFINITY, row: u32::MAX };
        Self {
            kept: vec![nobody; rows.len() * k],
            bounds: vec![f32::INFINITY; rows.len()],
            rows,
            k,
        }
    }

    #[inline(always)]
    fn offer(&mut self, position: usize, distance: f32, row: usize) {
        if distance > self.bounds[position] {
            return;
        }
        let kept = &mut self.kept[position * self.k..][..self.k];
        let (new, mut place) = (Neighbour { distance, row: row as u32 }, kept.len() - 1);
        if new < kept[place] {
            while place > 0 && new < kept[place - 1] {
                kept[place] = kept[place - 1];
                place -= 1;
            }
            kept[place] = new;
            self.bounds[position] = kept[kept.len() - 1].distance;
        }
    }
}

fn lock(best: &Mutex<Best>) -> MutexGuard<'_, Best> {
    best.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Rows × k nearest other rows. There must be more than k rows.
pub(super) fn search(
    vectors: &Array2<f32>,
    metric: Metric,
    k: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<u32>> {
    let halves = parallel::tabulate(vectors.nrows(), |index| match metric {
        Metric::Euclidean => vector::dot(row(vectors, index), row(vectors, index)) / 2.0,
        Metric::Cosine => 0.5,
    });
    let blocks = Vec::from_iter(parallel::blocks(vectors.nrows(), SIDE));
    let best = Vec::from_iter(blocks.iter().map(|rows| Mutex::new(Best::new(rows.clone(), k))));
    let coarse = (blocks.len() > 1).then(|| Coarse::new(vectors)).flatten();
    // Two lengths' product is at most the sum of their halved squares, so with these in place of
    // `halves` a coarse key is never too high.
    let slack = coarse.as_ref().map_or(0.0, Coarse::error);
    let lows = Vec::from_iter(halves.iter().map(|half| half * (1.0 - slack)));
    monitor.begin("Finding neighbours", (blocks.len() * (blocks.len() + 1) / 2) as u64);
    parallel::try_map(0..blocks.len(), |first| {
        let mut tile = Array2::zeros((blocks[first].len(), blocks[first].len()));
        for second in first..blocks.len() {
            let side = |block: usize| vectors.slice(s![blocks[block].clone(), ..]);
            if let Some(coarse) = coarse.as_ref().filter(|_| first != second) {
                coarse.multiply_into(&mut tile, blocks[first].clone(), blocks[second].clone());
            } else {
                let products = tile.slice_mut(s![.., ..blocks[second].len()]);
                matmul::multiply_into(products, 0.0, side(first), side(second).t());
            }
            // Locks are taken in ascending order, so no two threads wait for each other.
            let mut left = lock(&best[first]);
            if first == second {
                scan_diagonal(&tile, &halves, &mut left);
            } else {
                let mut right = lock(&best[second]);
                vector::vectorised(
                    #[inline(always)]
                    || {
                        scan(
                            &tile,
                            &lows,
                            coarse.is_some().then_some((vectors, &halves)),
                            &mut left,
                            &mut right,
                        )
                    },
                );
            }
            drop(left);
            monitor.step(1)?;
        }
        Ok::<_, aed_core::Error>(())
    })?;
    let kept = best.iter().flat_map(|best| std::mem::take(&mut lock(best).kept));
    Ok(kept.map(|neighbour| neighbour.row).collect())
}

fn scan_diagonal(tile: &Array2<f32>, halves: &[f32], best: &mut Best) {
    let (start, halves) = (best.rows.start, &halves[best.rows.clone()]);
    for (i, half) in halves.iter().enumerate() {
        for (j, (product, other)) in row(tile, i).iter().zip(halves).enumerate() {
            if i != j {
                best.offer(i, half + other - product, start + j);
            }
        }
    }
}

/// Offers each pair whose key can be within a bound. With `full` vectors and halves, the tile only
/// gives a key's lower limit, and the key is worked out from them.
#[inline(always)]
fn scan(
    tile: &Array2<f32>,
    halves: &[f32],
    full: Option<(&Array2<f32>, &[f32])>,
    left: &mut Best,
    right: &mut Best,
) {
    let others = &halves[right.rows.clone()];
    for (i, &half) in halves[left.rows.clone()].iter().enumerate() {
        let products = &row(tile, i)[..others.len()];
        for start in (0..others.len()).step_by(LANES) {
            let lanes = start..others.len().min(start + LANES);
            let (bound, bounds) = (left.bounds[i], &right.bounds[lanes.clone()]);
            let mut hits = 0_u64;
            let cells = products[lanes.clone()].iter().zip(&others[lanes]).zip(bounds);
            for (lane, ((product, other), &other_bound)) in cells.enumerate() {
                let key = half + other - product;
                hits |= u64::from((key <= bound) | (key <= other_bound)) << lane;
            }
            while hits != 0 {
                let j = start + hits.trailing_zeros() as usize;
                let (a, b) = (left.rows.start + i, right.rows.start + j);
                let key = match full {
                    Some((all, halves)) => {
                        halves[a] + halves[b] - vector::dot(row(all, a), row(all, b))
                    }
                    None => half + others[j] - products[j],
                };
                left.offer(i, key, b);
                right.offer(j, key, a);
                hits &= hits - 1;
            }
        }
    }
}
