//! A learner that ignores the text: what every other learner has to beat.

use aed_core::{
    Abilities, Dataset, Error, Examples, Inputs, Learner, LearnerSpec, Model, Monitor, NO_LABEL,
    Prediction, Predictor, Result, Task, Trainer, Unit,
};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::linear::{check_examples, check_items, decode, encode};

aed_core::register!(LearnerSpec {
    name: "baseline",
    summary: "The frequency of each label in the training data, whatever the text",
    tasks: Task::ALL,
    abilities: Abilities {
        epochs: false,
        dropout: false,
        any_loss: false,
        embeddings: false,
        slow: false
    },
    settings: &[],
    build: |_| Ok(Box::new(Baseline)),
});

/// Predicts the weighted frequency of each label, for each head on its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Baseline;

impl Learner for Baseline {
    fn prepare<'a>(&self, dataset: Dataset<'a>) -> Result<Box<dyn Trainer + 'a>> {
        Ok(Box::new(Prepared(dataset)))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Predictor>> {
        Ok(Box::new(decode(saved, |Frequencies { classes, shares, .. }| {
            !shares.is_empty() && shares.len().is_multiple_of(*classes)
        })?))
    }
}

struct Prepared<'a>(Dataset<'a>);

impl Trainer for Prepared<'_> {
    fn dataset(&self) -> Dataset<'_> {
        self.0
    }

    fn start(&self, _seed: u64) -> Result<Box<dyn Model + '_>> {
        let Dataset { unit, heads, classes, .. } = self.0;
        let shares = vec![1.0 / classes as f32; heads * classes];
        Ok(Box::new(Fitted {
            dataset: self.dataset(),
            frequencies: Frequencies { unit, classes, shares },
        }))
    }
}

#[derive(Serialize, Deserialize)]
struct Frequencies {
    unit: Unit,
    classes: usize,
    /// Heads × classes.
    shares: Vec<f32>,
}

impl Frequencies {
    fn repeat(&self, units: usize) -> Result<Prediction> {
        let shape = (units * self.shares.len() / self.classes.max(1), self.classes);
        let table = Array2::from_shape_vec(shape, self.shares.repeat(units));
        table.map(Prediction::most_probable).map_err(Error::other)
    }
}

impl Predictor for Frequencies {
    fn predict(&self, inputs: Inputs, _monitor: &dyn Monitor) -> Result<Prediction> {
        self.repeat(Dataset::new(inputs.texts, self.unit, self.classes).unit_count())
    }
}

struct Fitted<'a> {
    dataset: Dataset<'a>,
    frequencies: Frequencies,
}

impl Model for Fitted<'_> {
    fn train_epoch(
        &mut self,
        examples: Examples,
        _: usize,
        _: usize,
        _: &dyn Monitor,
    ) -> Result<()> {
        check_examples(self.dataset, examples)?;
        self.frequencies.shares = label_shares(self.dataset, examples);
        Ok(())
    }

    fn predict(&self, items: &[u32]) -> Result<Prediction> {
        check_items(self.dataset, items)?;
        self.frequencies.repeat(items.iter().map(|&item| self.dataset.units(item).len()).sum())
    }

    fn save(&self) -> Result<Vec<u8>> {
        encode(&self.frequencies)
    }
}

/// Heads × classes: each label's share of its head's weight. One further example is spread over
/// the labels, so that none is impossible.
pub(crate) fn label_shares(dataset: Dataset, examples: Examples) -> Vec<f32> {
    let Dataset { heads, classes, .. } = dataset;
    let mut weights = vec![1.0 / classes as f64; heads * classes];
    for row in dataset.rows_of(examples.items).filter(|&row| examples.labels[row] != NO_LABEL) {
        let column = row % heads * classes + examples.labels[row] as usize;
        weights[column] += f64::from(examples.weight(row));
    }
    let shares = weights.chunks(classes.max(1)).flat_map(|head| {
        let total: f64 = head.iter().sum();
        head.iter().map(move |weight| (weight / total) as f32)
    });
    shares.collect()
}

#[cfg(test)]
mod tests {
    use aed_core::{Silent, Texts};
    use ndarray::array;

    use super::*;

    #[test]
    fn each_head_gets_its_own_weighted_frequencies() {
        let texts = Texts::from_texts(["a", "b", "c"]);
        let dataset = Dataset { heads: 2, ..Dataset::new(&texts, Unit::Text, 2) };
        let trainer = Baseline.prepare(dataset).unwrap();
        let (labels, weights) = ([0, 1, 1, NO_LABEL, 1, 0], [2.0, 1.0, 1.0, 1.0, 9.0, 9.0]);
        let examples = Examples { items: &[0, 1], labels: &labels, weights: Some(&weights) };
        let model = trainer.fit(examples, 0, &Silent).unwrap();
        assert_eq!(
            model.predict(&[2]).unwrap().probabilities,
            array![[0.625, 0.375], [0.25, 0.75]]
        );

        let loaded = Baseline.load(&model.save().unwrap()).unwrap();
        let again = loaded.predict(dataset.inputs, &Silent).unwrap();
        assert_eq!(again, model.predict(&[0, 1, 2]).unwrap());
    }
}
