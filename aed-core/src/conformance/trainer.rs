//! The least model that can be trained epoch by epoch.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::Array2;

use crate::{Dataset, Examples, Model, Monitor, Prediction, Result, Texts, Trainer, Unit};

/// Predicts the labels that a text was trained with so far, in proportion to their counts.
pub(super) struct TextCounter {
    texts: Arc<Texts>,
    classes: usize,
    /// The count that each label starts with.
    start: f32,
}

impl TextCounter {
    pub(super) fn new(texts: Arc<Texts>, classes: usize, diverges: bool) -> Self {
        Self { texts, classes, start: if diverges { f32::NAN } else { 1.0 } }
    }
}

impl Trainer for TextCounter {
    fn dataset(&self) -> Dataset<'_> {
        Dataset::new(&self.texts, Unit::Text, self.classes)
    }

    fn epochs(&self) -> usize {
        4
    }

    fn start(&self, _seed: u64) -> Result<Box<dyn Model + '_>> {
        Ok(Box::new(Counts { trainer: self, counts: BTreeMap::new() }))
    }
}

struct Counts<'a> {
    trainer: &'a TextCounter,
    counts: BTreeMap<(&'a str, usize), f32>,
}

impl Model for Counts<'_> {
    fn train_epoch(
        &mut self,
        examples: Examples,
        _: usize,
        _: usize,
        _: &dyn Monitor,
    ) -> Result<()> {
        for item in examples.items.iter().map(|&item| item as usize) {
            let key = (self.trainer.texts.text(item), examples.labels[item] as usize);
            *self.counts.entry(key).or_default() += examples.weight(item);
        }
        Ok(())
    }

    fn predict(&self, items: &[u32]) -> Result<Prediction> {
        let TextCounter { texts, classes, start } = self.trainer;
        let mut table = Array2::from_shape_fn((items.len(), *classes), |(row, class)| {
            start + self.counts.get(&(texts.text(items[row] as usize), class)).unwrap_or(&0.0)
        });
        for mut row in table.rows_mut() {
            row /= row.sum();
        }
        Ok(Prediction::most_probable(table))
    }
}
