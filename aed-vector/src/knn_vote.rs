//! The nearest neighbours' vote, or SimiFeat (Zhu, Dong and Liu 2022). The k nearest instances
//! vote with their cosine similarity. The checked one is among them, at distance 2·d₁ − d₂ from its
//! two nearest others. The sums by label are scaled to unit length, and the score is
//! −ln(the given label's entry + 10⁻⁸).
//!
//! **Weak spots.** It is as good as the embeddings, and a class with fewer than k instances is
//! outvoted. Among many equal vectors, the first k vote.
//!
//! **Departures.** A negative similarity counts as 0.

use aed_core::{DetectorSpec, LabelId, Monitor, Result, Scores, Task};
use ndarray::ArrayView2;

use crate::local_vote::{LocalVote, SETTINGS};
use crate::neighbours::{Metric, Search};

fn similarity(distance: f64) -> f64 {
    (1.0 - distance).max(0.0)
}

const METHOD: LocalVote = LocalVote {
    metric: Metric::Cosine,
    own_weight: |near| match near {
        [first, second, ..] => similarity(f64::from(2.0 * first.distance - second.distance)),
        _ => 1.0,
    },
    weight: similarity,
    score: |weights| {
        let length = weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
        // An instance that resembles nothing has nobody against it.
        let support = if length > 0.0 { weights[0] / length } else { 1.0 };
        -(support + 1e-8).ln()
    },
};

/// How little support each label has around it, suggesting the winner of the vote. `search.k`
/// counts the instance.
pub fn score(
    labels: &[LabelId],
    embeddings: ArrayView2<f32>,
    search: &Search,
    monitor: &dyn Monitor,
) -> Result<Scores> {
    METHOD.run(labels, embeddings, search, monitor)
}

aed_core::register!(DetectorSpec {
    name: "knn-vote",
    summary: "How little the nearest instances support the label",
    reference: "Zhu et al. 2022",
    tasks: Task::ALL,
    settings: SETTINGS,
    build: |settings| METHOD.detector(settings),
});
