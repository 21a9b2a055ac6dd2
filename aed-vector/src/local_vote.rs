//! What the two detectors that weigh the labels around an instance share.

use aed_core::{
    Context, Detector, LabelId, Monitor, Need, Result, Scorer, Scores, Setting, Settings,
};
use aed_math::parallel;
use ndarray::ArrayView2;

use crate::distinct::check_labelled;
use crate::neighbours::{self, EXACT_LIMIT, Metric, Neighbour, Search};

/// One way to turn a neighbourhood into a score.
#[derive(Clone, Copy)]
pub(crate) struct LocalVote {
    pub metric: Metric,
    /// The weight of the instance itself, from its neighbours.
    pub own_weight: fn(&[Neighbour]) -> f64,
    /// The weight of a neighbour at some distance.
    pub weight: fn(f64) -> f64,
    /// The score, from each label's summed weight. The given label comes first.
    pub score: fn(&[f64]) -> f64,
}

pub(crate) const SETTINGS: &[Setting] = &[
    Setting { name: "k", default: "10", help: "How many instances vote, the checked one included" },
    EXACT_LIMIT,
];

impl LocalVote {
    /// Scores each instance, and suggests the heaviest label; the given one on a tie.
    pub fn run(
        self,
        labels: &[LabelId],
        embeddings: ArrayView2<f32>,
        search: &Search,
        monitor: &dyn Monitor,
    ) -> Result<Scores> {
        check_labelled(labels, embeddings)?;
        let others = Search { k: search.k.saturating_sub(1), ..*search };
        let near = neighbours::nearest(embeddings, self.metric, &others, monitor)?;
        let results = parallel::tabulate(labels.len(), |row| {
            let near = near.row(row).to_slice().unwrap_or_default();
            let (mut seen, mut weights) = (vec![labels[row]], vec![(self.own_weight)(near)]);
            for neighbour in near {
                let label = labels[neighbour.row as usize];
                let weight = (self.weight)(neighbour.distance.into());
                match seen.iter().position(|&other| other == label) {
                    Some(position) => weights[position] += weight,
                    None => {
                        seen.push(label);
                        weights.push(weight);
                    }
                }
            }
            ((self.score)(&weights), seen[aed_math::vector::argmax(&weights)])
        });
        let (values, suggestions) = results.into_iter().unzip();
        Ok(Scores { values, suggestions: Some(suggestions) })
    }

    pub fn detector(self, settings: &Settings) -> Result<Detector> {
        Ok(Detector::scorer(Configured(self, Search::from_settings(settings)?)))
    }
}

struct Configured(LocalVote, Search);

impl Scorer for Configured {
    fn needs(&self) -> Vec<Need> {
        vec![Need::Embeddings]
    }

    fn score(&self, context: &Context) -> Result<Scores> {
        let (embeddings, seed) = (context.evidence.embeddings()?.view(), context.seed);
        self.0.run(context.view.labels(), embeddings, &Search { seed, ..self.1 }, context.monitor)
    }
}
