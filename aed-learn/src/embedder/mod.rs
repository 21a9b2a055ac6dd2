//! Vectors for texts and tokens without a pretrained model.
//!
//! ```
//! use aed_core::{Embedder, Silent, Texts, Unit};
//! use aed_learn::embedder::OfflineEmbedder;
//!
//! let texts = Texts::from_texts(["play some jazz", "rain today", "play more jazz", "rain tonight"]);
//! let vectors = OfflineEmbedder::default().embed(&texts, Unit::Text, &Silent)?;
//! assert!(vectors.row(0).dot(&vectors.row(2)) > vectors.row(0).dot(&vectors.row(1)));
//! # Ok::<(), aed_core::Error>(())
//! ```

use aed_core::{Embedder, Error, Monitor, Result, Texts, Unit};
use aed_math::vector::{self, vectorised};
use aed_math::{matmul, parallel, random};
use ndarray::{Array2, ArrayView2, Axis};

use crate::features::{FeatureOptions, Featuriser, SparseRows};

/// The directions are found on this many rows at most, evenly spread over the corpus.
const MOST_FITTED_ROWS: usize = 60_000;
const BLOCK_ROWS: usize = 512;

/// Latent semantic analysis of the learners' features: each text or token is projected on the
/// directions in which the corpus's features vary most, and scaled to unit length.
///
/// Features that occur together share directions, so two texts can be close without a common word.
/// The directions come from the texts that are embedded: vectors of two calls cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OfflineEmbedder {
    /// Fixes the random directions that the search starts from.
    pub seed: u64,
    /// The length of a vector, from 1 to 1024.
    pub dimensions: usize,
}

impl Default for OfflineEmbedder {
    fn default() -> Self {
        Self { seed: 0, dimensions: 128 }
    }
}

impl Embedder for OfflineEmbedder {
    fn embed(&self, texts: &Texts, unit: Unit, monitor: &dyn Monitor) -> Result<Array2<f32>> {
        let dimensions = self.dimensions;
        if !(1..=1024).contains(&dimensions) {
            let problem = format!("expected a number from 1 to 1024, found {dimensions}");
            return Err(Error::Setting { name: "dimensions".into(), problem });
        }
        let options = FeatureOptions {
            pairs: 0.5,
            // What a token is says more about its label than where it stands.
            neighbours: 0.5,
            document: 0.0,
            max_features: 1 << 16,
            ..FeatureOptions::default()
        };
        let (_, rows) = Featuriser::fit(texts, unit, options);
        let sign = |place: usize| {
            if random::derive(self.seed, place as u64) & 1 == 0 { 1.0 } else { -1.0 }
        };
        let directions =
            Array2::from_shape_fn((rows.width(), dimensions), |(feature, dimension)| {
                sign(feature * dimensions + dimension)
            });
        let stride = rows.len().div_ceil(MOST_FITTED_ROWS).max(1);
        // One step of subspace iteration. More steps find neighbours with the same label no better.
        monitor.step(0)?;
        let sample = orthonormal(project(&rows, stride, directions.view()).view());
        let directions = orthonormal(project_back(&rows, stride, sample.view()).view());
        monitor.step(0)?;
        let mut vectors = project(&rows, 1, directions.view());
        parallel::map(vectors.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS), |mut block| {
            let values = block.as_slice_mut().expect("made in standard layout");
            values.chunks_mut(dimensions).for_each(vector::normalise);
        });
        Ok(vectors)
    }
}

/// Every `stride`-th row times `directions`, which is features × dimensions.
fn project(rows: &SparseRows, stride: usize, directions: ArrayView2<f32>) -> Array2<f32> {
    let (count, dimensions) = (rows.len().div_ceil(stride), directions.ncols());
    let directions = directions.as_slice().expect("made in standard layout");
    let mut product = vec![0.0; count * dimensions];
    parallel::for_chunks(&mut product, BLOCK_ROWS * dimensions, |start, block| {
        vectorised(
            #[inline(always)]
            || {
                for (row, sum) in (start / dimensions..).zip(block.chunks_mut(dimensions)) {
                    for (feature, value) in rows.entries(row * stride) {
                        vector::add_scaled(
                            sum,
                            value,
                            &directions[feature as usize * dimensions..],
                        );
                    }
                }
            },
        );
    });
    Array2::from_shape_vec((count, dimensions), product).expect("one vector for each row")
}

/// The transpose of every `stride`-th row, times one vector for each of them.
fn project_back(rows: &SparseRows, stride: usize, vectors: ArrayView2<f32>) -> Array2<f32> {
    let dimensions = vectors.ncols();
    let vectors = vectors.as_slice().expect("made in standard layout");
    let mut product = vec![0.0; rows.width() * dimensions];
    vectorised(
        #[inline(always)]
        || {
            for (row, vector) in vectors.chunks(dimensions).enumerate() {
                for (feature, value) in rows.entries(row * stride) {
                    vector::add_scaled(
                        &mut product[feature as usize * dimensions..],
                        value,
                        vector,
                    );
                }
            }
        },
    );
    Array2::from_shape_vec((rows.width(), dimensions), product)
        .expect("one vector for each feature")
}

/// Orthonormal columns with the same span. A column that adds nothing to the span becomes zero.
///
/// Gram-Schmidt runs on the small matrix of the columns' products, and one product applies it.
fn orthonormal(tall: ArrayView2<f32>) -> Array2<f32> {
    let gram = matmul::multiply(tall.t(), tall).mapv(f64::from);
    let mut mixes = Array2::<f64>::zeros(gram.dim());
    for column in 0..gram.nrows() {
        let overlaps = mixes.dot(&gram.row(column));
        let remainder = gram[[column, column]] - overlaps.dot(&overlaps);
        if remainder > 1e-4 * gram[[column, column]] {
            let mut mix = -overlaps.dot(&mixes);
            mix[column] += 1.0;
            mixes.row_mut(column).assign(&(mix / remainder.sqrt()));
        }
    }
    matmul::multiply(tall, mixes.mapv(|share| share as f32).t())
}

#[cfg(test)]
mod tests {
    use aed_core::Silent;
    use ndarray::array;
    use rand::seq::IndexedRandom;

    use super::*;

    /// Whether each vector's nearest other has the same label.
    fn neighbours_agree(vectors: &Array2<f32>, label: impl Fn(usize) -> usize) -> bool {
        let mut similarities = vectors.dot(&vectors.t());
        similarities.diag_mut().fill(-1.0);
        let nearest = similarities.rows().into_iter().map(|row| vector::argmax(&row.to_vec()));
        nearest.enumerate().all(|(unit, other)| label(unit) == label(other))
    }

    #[test]
    fn neighbours_share_a_topic_in_any_script() {
        let topics = [
            ["雨", "雪", "风", "云"],
            ["гол", "матч", "мяч", "счёт"],
            ["ਦਾਲ", "ਰੋਟੀ", "ਸਾਗ", "ਖੀਰ"],
        ];
        let mut rng = random::stream(0, 0);
        let sentences = (0..60).map(|item| Vec::from_iter(topics[item % 3].sample(&mut rng, 2)));
        let texts = Texts::from_sentences(sentences);
        let embedder = OfflineEmbedder { seed: 3, dimensions: 8 };
        let embed = |unit| embedder.embed(&texts, unit, &Silent).unwrap();
        assert!(neighbours_agree(&embed(Unit::Text), |item| item % 3));
        assert!(neighbours_agree(&embed(Unit::Token), |token| token / 2 % 3));
        assert!(
            embed(Unit::Token).rows().into_iter().all(|row| (row.dot(&row) - 1.0).abs() < 1e-5)
        );
    }

    #[test]
    fn texts_without_shared_features_get_zeros() {
        for texts in [Texts::default(), Texts::from_texts(["", "once"])] {
            let vectors = OfflineEmbedder::default().embed(&texts, Unit::Text, &Silent).unwrap();
            assert_eq!(vectors, Array2::<f32>::zeros((texts.len(), 128)));
        }
    }

    #[test]
    fn a_dependent_column_becomes_zero() {
        let basis = orthonormal(array![[3.0, 6.0, 1.0], [4.0, 8.0, 0.0]].view());
        let gap = basis - array![[0.6, 0.0, 0.8], [0.8, 0.0, -0.6]];
        assert!(gap.iter().all(|gap| gap.abs() < 1e-5), "{gap}");
    }
}
