//! Gradient-boosted trees of LightGBM's kind (Ke et al. 2017): histograms, the best leaf first, and
//! one tree for each class in each round.
//!
//! They ask whether a sparse feature is present, or whether a dimension of an embedding reaches one
//! of its quantiles. Two shortcuts keep many classes and many features cheap: a tree learns from a
//! weighted sample of the units with small gradients, and below its root it considers only the
//! features that did best at the root.

mod boost;
mod conditions;
mod grow;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use aed_core::{
    Abilities, Dataset, Embeddings, Error, Examples, Inputs, Learner, LearnerSpec, Model, Monitor,
    Prediction, Predictor, Result, Setting, Settings, Task, Trainer, Unit,
};
use serde::{Deserialize, Serialize};

use crate::features::{FeatureOptions, Featuriser, SparseRows};
use crate::linear::{check_examples, check_items, decode, encode};
use boost::{Booster, Scores, Series, Targets};
use conditions::{BINS, Conditions, MOST_FEATURES};

/// An epoch is this many rounds, so that training can be watched and stopped early.
const ROUNDS_PER_EPOCH: usize = 10;

aed_core::register!(LearnerSpec {
    name: "trees",
    summary: "Gradient-boosted trees of LightGBM's kind, on words and n-grams or on embeddings",
    tasks: Task::ALL,
    abilities: Abilities {
        epochs: true,
        dropout: false,
        any_loss: false,
        embeddings: true,
        slow: false
    },
    settings: &[
        Setting { name: "epochs", default: "6", help: "Groups of ten trees for each label" },
        Setting {
            name: "rate",
            default: "0.2",
            help: "The share of each tree's step that is taken"
        },
        Setting { name: "leaves", default: "31", help: "The most leaves of a tree" },
        Setting { name: "penalty", default: "1", help: "The weight of the leaves' squared values" },
        Setting {
            name: "sample-below",
            default: "auto",
            help: "Examples with a smaller gradient are sampled in proportion to it; auto is 0.05, \
                   and up to 0.25 on large corpora",
        },
        Setting {
            name: "shortlist",
            default: "auto",
            help: "The features that a tree considers; auto is 512 n-grams or 32 dimensions",
        },
        Setting { name: "min-count", default: "3", help: "Rarer features are left out" },
    ],
    build: |settings| Ok(Box::new(Options::new(settings)?)),
});

#[derive(Clone, Copy, Debug)]
struct Options {
    epochs: usize,
    rate: f32,
    leaves: usize,
    penalty: f32,
    sample_below: Option<f32>,
    shortlist: Option<usize>,
    min_count: u32,
}

impl Options {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            epochs: settings.number("epochs", 1..=1000)?,
            rate: settings.number("rate", 1e-4..=1.0)?,
            leaves: settings.number("leaves", 2..=255)?,
            penalty: settings.number("penalty", 1e-3..=1e6)?,
            sample_below: settings.number_or_auto("sample-below", 1e-6..=1.0)?,
            shortlist: settings.number_or_auto("shortlist", 1..=60_000)?,
            min_count: settings.number("min-count", 1..=1_000_000)?,
        })
    }
}

impl Learner for Options {
    fn prepare<'a>(&self, dataset: Dataset<'a>) -> Result<Box<dyn Trainer + 'a>> {
        let Dataset { inputs, unit, heads, classes } = dataset;
        if heads * classes == 0 {
            return Err(Error::Input("there are no labels to learn".into()));
        }
        let (reader, conditions) = if let Some(embeddings) = inputs.embeddings {
            let reader = Reader::Vectors(unit, conditions::quantiles(embeddings));
            reader.read(inputs).map(|conditions| (reader, conditions))?
        } else {
            let features = FeatureOptions {
                character_lengths: (4, 4),
                min_count: self.min_count,
                max_features: MOST_FEATURES,
                ..FeatureOptions::default()
            };
            let (featuriser, rows) = Featuriser::fit(inputs.texts, unit, features);
            (Reader::Words(featuriser), presence(&rows))
        };
        Ok(Box::new(Prepared { options: *self, dataset, reader, conditions }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Predictor>> {
        Ok(Box::new(decode(saved, |Saved { reader, classes, forest }: &Saved| {
            let conditions = match &**reader {
                Reader::Words(featuriser) => featuriser.width(),
                Reader::Vectors(_, edges) => edges.len() * BINS,
            };
            !forest.is_empty()
                && !matches!(&**reader, Reader::Words(words) if words.width() > MOST_FEATURES)
                && forest.len().is_multiple_of(*classes)
                && forest.iter().flat_map(|series| &series.trees).all(|tree| tree.fits(conditions))
        })?))
    }
}

/// How inputs become conditions.
#[derive(Clone, Serialize, Deserialize)]
enum Reader {
    Words(Featuriser),
    Vectors(Unit, Vec<[f32; BINS - 1]>),
}

impl Reader {
    fn read(&self, inputs: Inputs) -> Result<Conditions> {
        match (self, inputs.embeddings) {
            (Self::Words(featuriser), _) => Ok(presence(&featuriser.transform(inputs.texts))),
            (Self::Vectors(unit, edges), Some(embeddings)) => {
                Dataset::new(inputs.texts, *unit, 1).with_embeddings(embeddings)?;
                Error::check_length("dimensions", edges.len(), embeddings.ncols())?;
                Embeddings::check(embeddings)?;
                Ok(Conditions::dense(embeddings, edges))
            }
            (Self::Vectors(..), None) => {
                Err(Error::Input("these trees split on embeddings, and none are given".into()))
            }
        }
    }
}

fn presence(rows: &SparseRows) -> Conditions {
    let by_unit = (0..rows.len()).map(|row| rows.features(row).iter().map(|&id| id as u16));
    Conditions::sparse(by_unit.collect(), rows.width())
}

struct Prepared<'a> {
    options: Options,
    dataset: Dataset<'a>,
    reader: Reader,
    conditions: Conditions,
}

impl Trainer for Prepared<'_> {
    fn dataset(&self) -> Dataset<'_> {
        self.dataset
    }

    fn epochs(&self) -> usize {
        self.options.epochs
    }

    fn start(&self, seed: u64) -> Result<Box<dyn Model + '_>> {
        let booster = Booster::new(&self.conditions, &self.options, self.dataset, seed);
        Ok(Box::new(Training { trainer: self, booster }))
    }
}

struct Training<'a, 'd> {
    trainer: &'a Prepared<'d>,
    booster: Booster<'a>,
}

impl Model for Training<'_, '_> {
    fn train_epoch(
        &mut self,
        examples: Examples,
        _: usize,
        _: usize,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let dataset = self.trainer.dataset;
        check_examples(dataset, examples)?;
        if self.booster.rounds == 0 {
            self.booster.set_biases(dataset, examples);
        }
        let targets = Targets::by_head(dataset, examples);
        for _ in 0..ROUNDS_PER_EPOCH {
            monitor.step(0)?;
            self.booster.round(&targets);
        }
        Ok(())
    }

    fn predict(&self, items: &[u32]) -> Result<Prediction> {
        let dataset = self.trainer.dataset;
        check_items(dataset, items)?;
        Ok(self.booster.scores.predict(items.iter().flat_map(|&item| dataset.units(item))))
    }

    fn save(&self) -> Result<Vec<u8>> {
        let (reader, forest) =
            (Cow::Borrowed(&self.trainer.reader), Cow::from(&self.booster.forest));
        encode(&Saved { reader, classes: self.trainer.dataset.classes, forest })
    }
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    reader: Cow<'a, Reader>,
    classes: usize,
    forest: Cow<'a, [Series]>,
}

impl Predictor for Saved<'_> {
    fn predict(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Prediction> {
        let conditions = self.reader.read(inputs)?;
        monitor.step(0)?;
        Ok(Scores::of(&self.forest, &conditions, self.classes).predict(0..conditions.units()))
    }
}
