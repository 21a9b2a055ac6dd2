//! A classifier of fastText's kind (Joulin et al. 2017): the sum of one learned vector for each
//! word, word pair and character n-gram, then a linear layer and a softmax.
//!
//! It departs from fastText in three ways that let it learn in few epochs. Features are weighted by
//! rarity; the vectors start at zero and the output layer at random, so a feature never trained on
//! adds nothing; and each feature has its own vector, without hash buckets.

mod model;
#[cfg(test)]
mod tests;

use aed_core::{
    Abilities, Dataset, Error, Learner, LearnerSpec, Predictor, Result, Setting, Settings, Task,
    Trainer, Unit,
};

use crate::features::{FeatureOptions, Featuriser};
use crate::linear::MOST_WEIGHTS;

aed_core::register!(LearnerSpec {
    name: "fasttext",
    summary: "Summed vectors of words and n-grams under a linear layer, as in fastText",
    tasks: Task::ALL,
    abilities: Abilities {
        epochs: true,
        dropout: true,
        any_loss: true,
        embeddings: false,
        slow: false
    },
    settings: &[
        Setting { name: "dimensions", default: "32", help: "The length of each feature's vector" },
        Setting { name: "epochs", default: "5", help: "Passes over the data" },
        Setting { name: "rate", default: "1", help: "The first step size; lower regularises more" },
        Setting {
            name: "dropout",
            default: "0.2",
            help: "The share of features hidden at each step"
        },
        Setting {
            name: "pairs",
            default: "0.7",
            help: "The weight of word pairs; 0 leaves them out"
        },
        Setting {
            name: "characters",
            default: "0.5",
            help: "The weight of parts of words; 0 leaves them out",
        },
        Setting { name: "min-count", default: "2", help: "Rarer features are left out" },
    ],
    build: |settings| Ok(Box::new(FastText::new(settings)?)),
});

#[derive(Clone, Copy, Debug)]
struct FastText {
    dimensions: usize,
    epochs: usize,
    rate: f32,
    dropout: f32,
    features: FeatureOptions,
}

impl FastText {
    fn new(settings: &Settings) -> Result<Self> {
        let dimensions = settings.number("dimensions", 2..=1024)?;
        Ok(Self {
            dimensions,
            epochs: settings.number("epochs", 1..=10_000)?,
            rate: settings.number("rate", 1e-6..=100.0)?,
            dropout: settings.number("dropout", 0.0..=0.9)?,
            features: FeatureOptions {
                pairs: settings.number("pairs", 0.0..=10.0)?,
                characters: settings.number("characters", 0.0..=10.0)?,
                character_lengths: (4, 4),
                min_count: settings.number("min-count", 1..=1_000_000)?,
                max_features: MOST_WEIGHTS / dimensions,
                // A narrower view than the linear taggers' makes it a different committee member.
                document: 0.0,
                ..FeatureOptions::default()
            },
        })
    }
}

impl Learner for FastText {
    fn prepare<'a>(&self, dataset: Dataset<'a>) -> Result<Box<dyn Trainer + 'a>> {
        if dataset.heads * dataset.classes == 0 {
            return Err(Error::Input("there are no labels to learn".into()));
        }
        let (featuriser, rows) = Featuriser::fit(dataset.inputs.texts, dataset.unit, self.features);
        let batch = if dataset.unit == Unit::Text { 4 } else { 1 };
        Ok(Box::new(model::Prepared { options: *self, dataset, featuriser, rows, batch }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Predictor>> {
        model::load(saved)
    }
}
