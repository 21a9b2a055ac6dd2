//! The linear learners: a softmax or a chain over sparse features, or over embeddings.

mod dense;
mod layer;
mod model;
mod saved;
mod sparse;
#[cfg(test)]
mod tests;

use aed_core::{
    Abilities, Dataset, Error, Learner, LearnerSpec, Predictor, Result, Setting, Settings, Task,
    Trainer, Unit,
};

use crate::features::FeatureOptions;
use layer::Reader;
use model::{LinearTrainer, Schedule};
pub use model::{check_examples, check_items};
pub(crate) use model::{softmax_rows, units_of};
pub(crate) use saved::{decode, encode};
pub(crate) use sparse::{SparseLayer, SparseTape};

/// A model keeps fewer features rather than more weights than this.
pub(crate) const MOST_WEIGHTS: usize = 1 << 25;
/// Passes with dropout must differ, even if training used none.
pub(crate) const LEAST_SAMPLED_DROPOUT: f32 = 0.1;

/// The settings of a linear learner. What is left open is chosen to suit the data.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinearOptions {
    /// Passes over the data.
    pub epochs: Option<usize>,
    /// The first step size; it falls evenly to 0. A lower one regularises more.
    pub rate: Option<f32>,
    /// The share of the features hidden at each step.
    pub dropout: Option<f32>,
    /// The features, unless the dataset has embeddings.
    pub features: Option<FeatureOptions>,
}

const SETTINGS: &[Setting] = &[
    Setting { name: "epochs", default: "auto", help: "Passes over the data" },
    Setting { name: "rate", default: "auto", help: "The first step size; lower regularises more" },
    Setting { name: "dropout", default: "auto", help: "The share of features hidden at each step" },
    Setting { name: "pairs", default: "auto", help: "The weight of word pairs; 0 leaves them out" },
    Setting {
        name: "characters",
        default: "auto",
        help: "The weight of parts of words; 0 leaves them out",
    },
    Setting { name: "min-count", default: "2", help: "Rarer features are left out" },
];

impl LinearOptions {
    fn from_settings(settings: &Settings, unit: Unit) -> Result<Self> {
        let usual = FeatureOptions::for_linear(unit);
        Ok(Self {
            epochs: settings.number_or_auto("epochs", 1..=10_000)?,
            rate: settings.number_or_auto("rate", 1e-6..=100.0)?,
            dropout: settings.number_or_auto("dropout", 0.0..=0.9)?,
            features: Some(FeatureOptions {
                pairs: settings.number_or_auto("pairs", 0.0..=10.0)?.unwrap_or(usual.pairs),
                characters: settings
                    .number_or_auto("characters", 0.0..=10.0)?
                    .unwrap_or(usual.characters),
                min_count: settings.number("min-count", 1..=1_000_000)?,
                ..usual
            }),
        })
    }

    fn schedule(&self, dataset: Dataset) -> Result<Schedule> {
        // In a large corpus, each feature comes round often enough in fewer passes.
        let units = dataset.unit_count();
        let epochs = |most: usize, plenty: usize| {
            (most as f32 * (plenty as f32 / units.max(plenty) as f32).sqrt()).ceil().max(2.0)
                as usize
        };
        let usual = match (dataset.inputs.embeddings, dataset.unit) {
            (Some(_), _) => {
                let batch = (units / 64).clamp(8, 128);
                Schedule { epochs: epochs(6, 20_000), rate: 0.4, dropout: 0.2, batch }
            }
            (None, Unit::Text) => {
                // The more labels there are, the fewer examples each has to learn from, and a
                // class that few texts have is the same.
                let choices =
                    if dataset.heads > 1 { dataset.classes.max(4) } else { dataset.classes };
                let rate = 0.7 * (choices as f32).log2().max(1.0);
                Schedule { epochs: epochs(5, 50_000), rate, dropout: 0.4, batch: 4 }
            }
            (None, Unit::Token) => {
                Schedule { epochs: epochs(9, 100_000), rate: 1.2, dropout: 0.5, batch: 8 }
            }
        };
        let schedule = Schedule {
            epochs: self.epochs.unwrap_or(usual.epochs),
            rate: self.rate.unwrap_or(usual.rate),
            dropout: self.dropout.unwrap_or(usual.dropout),
            ..usual
        };
        let refuse = |name: &str, problem: &str| {
            Err(Error::Setting { name: name.into(), problem: problem.into() })
        };
        match schedule {
            Schedule { rate, .. } if !(1e-6..=100.0).contains(&rate) => {
                refuse("rate", "expected a number above 0, up to 100")
            }
            Schedule { dropout, .. } if !(0.0..=0.9).contains(&dropout) => {
                refuse("dropout", "expected a number from 0 to 0.9")
            }
            _ => Ok(schedule),
        }
    }

    fn prepare<'a>(&self, dataset: Dataset<'a>, chained: bool) -> Result<Box<dyn Trainer + 'a>> {
        let outputs = dataset.heads * dataset.classes;
        if outputs == 0 {
            return Err(Error::Input("there are no labels to learn".into()));
        }
        if chained && (dataset.unit != Unit::Token || dataset.heads != 1) {
            return Err(Error::Unsupported("a CRF learns one label for each token".into()));
        }
        let schedule = self.schedule(dataset)?;
        let features = self.features.unwrap_or(FeatureOptions::for_linear(dataset.unit));
        let max_features = features.max_features.min(MOST_WEIGHTS / outputs);
        let features = FeatureOptions { max_features, ..features };
        let (reader, table) = Reader::fit(dataset.inputs, dataset.unit, features)?;
        Ok(Box::new(LinearTrainer { dataset, reader, table, schedule, chained }))
    }
}

macro_rules! linear_learner {
    ($type:ident, $name:literal, $summary:literal, $tasks:expr, chained: $chained:literal) => {
        #[doc = concat!($summary, ".")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $type(pub LinearOptions);

        impl Learner for $type {
            fn prepare<'a>(&self, dataset: Dataset<'a>) -> Result<Box<dyn Trainer + 'a>> {
                self.0.prepare(dataset, $chained)
            }

            fn load(&self, saved: &[u8]) -> Result<Box<dyn Predictor>> {
                saved::load(saved)
            }
        }

        aed_core::register!(LearnerSpec {
            name: $name,
            summary: $summary,
            tasks: $tasks,
            abilities: Abilities {
                epochs: true,
                dropout: true,
                any_loss: !$chained,
                embeddings: true,
                slow: false,
            },
            settings: SETTINGS,
            build: |settings| {
                let unit = if $tasks[0].is_sequence() { Unit::Token } else { Unit::Text };
                Ok(Box::new($type(LinearOptions::from_settings(settings, unit)?)))
            },
        });
    };
}

linear_learner!(
    Logistic,
    "logistic",
    "Logistic regression on word and character n-grams, or on embeddings",
    Task::TEXTS,
    chained: false
);
linear_learner!(
    MaxEnt,
    "maxent",
    "A maximum-entropy tagger on a window of words, or on embeddings",
    Task::SEQUENCES,
    chained: false
);
linear_learner!(
    Crf,
    "crf",
    "A linear-chain conditional random field on a window of words, or on embeddings",
    Task::SEQUENCES,
    chained: true
);
