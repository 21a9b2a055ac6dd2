//! Training, prediction and storage.

use std::borrow::Cow;

use aed_core::{
    Dataset, Examples, Inputs, Model, Monitor, Network, Prediction, Predictor, Result, Trainer,
};
use aed_math::random::{self, Rng};
use aed_math::vector::{self, vectorised};
use ndarray::Array2;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::FastText;
use crate::features::{Featuriser, SparseRows};
use crate::linear::{
    LEAST_SAMPLED_DROPOUT, SparseLayer, SparseTape, check_examples, check_items, decode, encode,
    softmax_rows, units_of,
};

/// The output layer's step, against the vectors'.
const OUTPUT_RATE: f32 = 0.05;
/// With many heads, the gradient of a unit's vector is cut to this length.
const LONGEST_GRADIENT: f32 = 4.0;
/// An output with a smaller gradient is not worth an update.
const NEGLIGIBLE: f32 = 1e-3;

pub(super) struct Prepared<'a> {
    pub options: FastText,
    pub dataset: Dataset<'a>,
    pub featuriser: Featuriser,
    pub rows: SparseRows,
    /// Items for each update.
    pub batch: usize,
}

impl Trainer for Prepared<'_> {
    fn dataset(&self) -> Dataset<'_> {
        self.dataset
    }

    fn epochs(&self) -> usize {
        self.options.epochs
    }

    fn start(&self, seed: u64) -> Result<Box<dyn Model + '_>> {
        let (Dataset { heads, classes, .. }, dimensions) = (self.dataset, self.options.dimensions);
        let mut rng = random::stream(seed, 0);
        let mut output =
            Vec::from_iter((0..heads * classes * dimensions).map(|_| rng.random::<f32>() - 0.5));
        output.chunks_mut(dimensions).for_each(vector::normalise);
        let vectors = SparseLayer::new(self.rows.width(), dimensions);
        let weights = Weights { dimensions, classes, vectors, output };
        Ok(Box::new(Training { trainer: self, weights, rng, tape: Tape::default() }))
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Weights {
    dimensions: usize,
    classes: usize,
    vectors: SparseLayer,
    /// (Heads × classes) × dimensions.
    output: Vec<f32>,
}

#[derive(Default)]
struct Tape {
    features: SparseTape,
    hidden: Vec<f32>,
    logits: Vec<f32>,
    gradient: Vec<f32>,
}

impl Weights {
    fn forward(
        &self,
        rows: &SparseRows,
        units: &[u32],
        dropout: Option<(f32, &mut Rng)>,
        tape: &mut Tape,
    ) {
        let outputs = self.output.len() / self.dimensions;
        tape.hidden.resize(units.len() * self.dimensions, 0.0);
        tape.logits.resize(units.len() * outputs, 0.0);
        self.vectors.forward(rows, units, dropout, &mut tape.features, &mut tape.hidden);
        vectorised(
            #[inline(always)]
            || {
                let units =
                    tape.hidden.chunks(self.dimensions).zip(tape.logits.chunks_mut(outputs));
                for (hidden, logits) in units {
                    for (logit, output) in
                        logits.iter_mut().zip(self.output.chunks(self.dimensions))
                    {
                        *logit = vector::dot(hidden, output);
                    }
                }
            },
        );
    }

    /// Steps against the gradient that has replaced the tape's logits.
    fn backward(&mut self, rows: &SparseRows, tape: &mut Tape, rate: f32) {
        let (dimensions, outputs) = (self.dimensions, self.output.len() / self.dimensions);
        tape.gradient.clear();
        tape.gradient.resize(tape.hidden.len(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                let units =
                    tape.hidden.chunks(dimensions).zip(tape.gradient.chunks_mut(dimensions));
                for ((hidden, gradient), errors) in units.zip(tape.logits.chunks(outputs)) {
                    // Dividing by the squared length bounds how far one step moves a logit.
                    let step = rate * OUTPUT_RATE / (1.0 + vector::dot(hidden, hidden));
                    for (&error, output) in errors.iter().zip(self.output.chunks_mut(dimensions)) {
                        if error.abs() > NEGLIGIBLE {
                            vector::add_scaled(gradient, error, output);
                            vector::add_scaled(output, -step * error, hidden);
                        }
                    }
                    let length = vector::dot(gradient, gradient).sqrt();
                    if length > LONGEST_GRADIENT {
                        vector::scale(gradient, LONGEST_GRADIENT / length);
                    }
                }
            },
        );
        self.vectors.backward(rows, &mut tape.features, &tape.gradient, rate);
    }

    fn predict(
        &self,
        rows: &SparseRows,
        units: &[u32],
        mut dropout: Option<(f32, Rng)>,
    ) -> Array2<f32> {
        let (mut values, mut tape) = (Vec::new(), Tape::default());
        for block in units.chunks(128) {
            self.forward(
                rows,
                block,
                dropout.as_mut().map(|(share, rng)| (*share, rng)),
                &mut tape,
            );
            values.extend(&tape.logits);
        }
        softmax_rows(&mut values, self.classes);
        let shape = (values.len() / self.classes, self.classes);
        Array2::from_shape_vec(shape, values).expect("each unit has whole heads")
    }
}

struct Training<'a, 'd> {
    trainer: &'a Prepared<'d>,
    weights: Weights,
    rng: Rng,
    tape: Tape,
}

impl Training<'_, '_> {
    fn update(&mut self, units: &[u32], progress: f32, loss: &mut dyn FnMut(&mut [f32])) {
        let Prepared { options, rows, .. } = self.trainer;
        let dropout = (options.dropout > 0.0).then_some((options.dropout, &mut self.rng));
        self.weights.forward(rows, units, dropout, &mut self.tape);
        loss(&mut self.tape.logits);
        self.weights.backward(rows, &mut self.tape, options.rate * (1.0 - progress).max(0.0));
    }
}

impl Model for Training<'_, '_> {
    fn train_epoch(
        &mut self,
        examples: Examples,
        epoch: usize,
        epochs: usize,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        const BATCH: usize = 4;
        let dataset @ Dataset { heads, classes, .. } = self.trainer.dataset;
        check_examples(dataset, examples)?;
        let mut items = examples.items.to_vec();
        items.shuffle(&mut self.rng);
        let units = units_of(dataset, &items);
        for (done, batch) in (0..).step_by(BATCH).zip(units.chunks(BATCH)) {
            if done % (1 << 14) == 0 {
                monitor.step(0)?;
            }
            let progress =
                (epoch as f32 + done as f32 / units.len() as f32) / epochs.max(epoch + 1) as f32;
            self.update(batch, progress, &mut |logits| {
                softmax_rows(logits, classes);
                let rows = batch.iter().flat_map(|&unit| (unit as usize * heads..).take(heads));
                for (row, gradient) in rows.zip(logits.chunks_mut(classes)) {
                    if let Some(given) = gradient.get_mut(examples.labels[row] as usize) {
                        *given -= 1.0;
                    }
                    vector::scale(gradient, examples.weight(row));
                }
            });
        }
        Ok(())
    }

    fn predict(&self, items: &[u32]) -> Result<Prediction> {
        let Prepared { dataset, rows, .. } = self.trainer;
        check_items(*dataset, items)?;
        Ok(Prediction::most_probable(self.weights.predict(rows, &units_of(*dataset, items), None)))
    }

    fn predict_with_dropout(&self, items: &[u32], seed: u64) -> Result<Array2<f32>> {
        let Prepared { dataset, rows, options, .. } = self.trainer;
        check_items(*dataset, items)?;
        let dropout = (options.dropout.max(LEAST_SAMPLED_DROPOUT), random::stream(seed, 0));
        Ok(self.weights.predict(rows, &units_of(*dataset, items), Some(dropout)))
    }

    fn network(&mut self) -> Option<&mut dyn Network> {
        Some(self)
    }

    fn save(&self) -> Result<Vec<u8>> {
        let featuriser = Cow::Borrowed(&self.trainer.featuriser);
        encode(&Saved { featuriser, weights: Cow::Borrowed(&self.weights) })
    }
}

impl Network for Training<'_, '_> {
    fn batch_size(&self) -> usize {
        self.trainer.batch
    }

    fn step(&mut self, items: &[u32], progress: f32, loss: &mut dyn FnMut(&mut [f32])) {
        self.update(&units_of(self.trainer.dataset, items), progress, loss);
    }
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    featuriser: Cow<'a, Featuriser>,
    weights: Cow<'a, Weights>,
}

pub(super) fn load(bytes: &[u8]) -> Result<Box<dyn Predictor>> {
    Ok(Box::new(decode(bytes, |Saved { featuriser, weights }: &Saved| {
        let Weights { dimensions, classes, vectors, output } = &**weights;
        vectors.fits(featuriser.width(), *dimensions)
            && !output.is_empty()
            && output.len().is_multiple_of(dimensions.saturating_mul(*classes))
            && output.iter().all(|weight| weight.is_finite())
    })?))
}

impl Predictor for Saved<'_> {
    fn predict(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Prediction> {
        let rows = self.featuriser.transform(inputs.texts);
        monitor.step(0)?;
        let units = Vec::from_iter(0..rows.len() as u32);
        Ok(Prediction::most_probable(self.weights.predict(&rows, &units, None)))
    }
}
