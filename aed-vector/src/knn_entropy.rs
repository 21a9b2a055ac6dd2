//! Nearest-neighbour entropy (Grivas et al. 2020). The k nearest instances, the checked one
//! included, are weighted by a softmax over minus their squared Euclidean distances. The weights
//! are summed by label, and the score is the entropy of those sums.
//!
//! **Weak spots.** It finds mixed neighbourhoods, so the right neighbours of a wrong label score
//! high too. It depends on the scale of the vectors: where they lie far apart, all weight falls on
//! the instance itself.

use aed_core::{DetectorSpec, LabelId, Monitor, Result, Scores, Task};
use aed_math::information::entropy;
use ndarray::ArrayView2;

use crate::local_vote::{LocalVote, SETTINGS};
use crate::neighbours::{Metric, Search};

const METHOD: LocalVote = LocalVote {
    metric: Metric::Euclidean,
    own_weight: |_| 1.0,
    weight: |distance| (-distance * distance).exp(),
    score: |weights| entropy(weights.iter().copied()),
};

/// The entropy, in nats, of the labels around each instance. `search.k` counts the instance.
pub fn score(
    labels: &[LabelId],
    embeddings: ArrayView2<f32>,
    search: &Search,
    monitor: &dyn Monitor,
) -> Result<Scores> {
    METHOD.run(labels, embeddings, search, monitor)
}

aed_core::register!(DetectorSpec {
    name: "knn-entropy",
    summary: "How mixed the labels of the nearest instances are",
    reference: "Grivas et al. 2020",
    tasks: Task::ALL,
    settings: SETTINGS,
    build: |settings| METHOD.detector(settings),
});
