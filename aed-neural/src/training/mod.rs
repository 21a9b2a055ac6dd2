//! The training loop that both neural learners share: batches, schedule, loss and optimiser.

mod output;

use aed_core::{
    Dataset, Error, Examples, Model, Monitor, Network, Prediction, Result, Settings, Trainer, Unit,
};
use aed_learn::{check_examples, check_items};
use aed_math::random::{self, Rng};
use aed_math::vector::scale;
use ndarray::Array2;
use rand::RngExt;
use rand::seq::SliceRandom;

pub(crate) use output::Output;

use crate::Precision;
use crate::layers::{AdamW, Trainable};

/// The share of a training over which the learning rate rises; it then falls evenly to 0.
const WARM_UP: f32 = 0.1;
const WEIGHT_DECAY: f32 = 0.01;
const LONGEST_GRADIENT: f32 = 1.0;

/// A network from a dataset's items to their logits: rows × classes, in the items' order.
pub(crate) trait Net: Send + Sync {
    /// With a seed, dropout stays on.
    fn logits(&self, items: &[u32], dropout: Option<u64>) -> Vec<f32>;

    /// Adds to the gradient of all weights. `loss` overwrites the logits with their gradient.
    fn gather(&mut self, items: &[u32], dropout: u64, loss: &mut dyn FnMut(&mut [f32]));

    /// All that training changes, each with its factor on the learning rate.
    fn parts(&mut self) -> Vec<(&mut dyn Trainable, f32)>;

    fn save(&self, output: &Output) -> Result<Vec<u8>>;
}

/// What is made of a dataset once, for all its trainings.
pub(crate) trait Prepared: Send + Sync {
    fn start(&self, rng: &mut Rng) -> Box<dyn Net + '_>;
}

/// The settings that both learners have. `None` leaves the choice to the learner.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choices {
    pub epochs: Option<usize>,
    pub batch: usize,
    pub rate: Option<f32>,
    pub dropout: f32,
    pub precision: Precision,
}

impl Choices {
    pub fn read(settings: &Settings) -> Result<Self> {
        Ok(Self {
            epochs: settings.number_or_auto("epochs", 1..=10_000)?,
            batch: settings.number("batch", 1..=4096)?,
            rate: settings.number_or_auto("rate", 0.0..=0.1)?,
            dropout: settings.number("dropout", 0.0..=0.9)?,
            precision: settings.choice("precision", Precision::NAMES)?,
        })
    }
}

/// How a model is trained, with nothing left to choose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub epochs: usize,
    pub batch: usize,
    pub rate: f32,
    /// Whether a conditional random field ties a sentence's labels together.
    pub chained: bool,
}

/// Fails on a dataset that has nothing to predict, before any slow work is done for it.
pub(crate) fn check_shape(dataset: Dataset) -> Result<()> {
    if dataset.classes == 0 || dataset.heads == 0 {
        return Err(Error::Input("there are no labels to learn".into()));
    }
    if dataset.unit == Unit::Token && dataset.heads > 1 {
        return Err(Error::Unsupported("a neural learner gives each token one label".into()));
    }
    let vectors = dataset.inputs.embeddings.map_or(dataset.unit_count(), |vectors| vectors.nrows());
    Error::check_length("embeddings", dataset.unit_count(), vectors)
}

pub(crate) struct NeuralTrainer<'a, P> {
    pub dataset: Dataset<'a>,
    pub schedule: Schedule,
    pub prepared: P,
}

impl<P: Prepared> Trainer for NeuralTrainer<'_, P> {
    fn dataset(&self) -> Dataset<'_> {
        self.dataset
    }

    fn epochs(&self) -> usize {
        self.schedule.epochs
    }

    fn start(&self, seed: u64) -> Result<Box<dyn Model + '_>> {
        let (dataset, schedule, mut rng) = (self.dataset(), self.schedule, random::stream(seed, 0));
        Ok(Box::new(NeuralModel {
            dataset,
            schedule,
            net: self.prepared.start(&mut rng),
            output: Output::new(dataset, schedule.chained),
            optimiser: AdamW::new(WEIGHT_DECAY, LONGEST_GRADIENT),
            rng,
        }))
    }
}

struct NeuralModel<'a> {
    dataset: Dataset<'a>,
    schedule: Schedule,
    net: Box<dyn Net + 'a>,
    output: Output,
    optimiser: AdamW,
    rng: Rng,
}

impl NeuralModel<'_> {
    /// One over the units of a usual batch, so that a token counts the same in any batch.
    fn loss_scale(&self) -> f32 {
        let units = self.dataset.unit_count().max(1) as f32;
        self.dataset.item_count() as f32 / (units * self.schedule.batch as f32)
    }

    fn update(&mut self, progress: f32) {
        // Even the very first step moves a little.
        let rising = (progress / WARM_UP).max(0.01);
        let factor = rising.min((1.0 - progress) / (1.0 - WARM_UP)).max(0.0);
        let mut parts = self.net.parts();
        parts.extend(self.output.part());
        self.optimiser.step(parts, self.schedule.rate * factor);
    }

    fn prediction(&self, items: &[u32], dropout: Option<u64>) -> Result<Prediction> {
        check_items(self.dataset, items)?;
        let lengths = items.iter().map(|&item| self.dataset.rows(item).len());
        self.output.predict(self.net.logits(items, dropout), lengths)
    }
}

impl Model for NeuralModel<'_> {
    fn train_epoch(
        &mut self,
        examples: Examples,
        epoch: usize,
        epochs: usize,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let (dataset, factor) = (self.dataset, self.loss_scale());
        check_examples(dataset, examples)?;
        let mut items = examples.items.to_vec();
        items.retain(|&item| dataset.rows(item).any(|row| examples.weight(row) > 0.0));
        items.shuffle(&mut self.rng);
        let steps = items.len().div_ceil(self.schedule.batch);
        for step in 0..steps {
            monitor.step(0)?;
            // Equal batches, since a last one of a few items would be a noisy step.
            let batch = &items[step * items.len() / steps..(step + 1) * items.len() / steps];
            let loss = &mut |logits: &mut [f32]| {
                self.output.gradient(logits, dataset, batch, examples, factor)
            };
            self.net.gather(batch, self.rng.random(), loss);
            let done = (step as f32 + 0.5) / steps as f32;
            self.update((epoch as f32 + done) / epochs.max(epoch + 1) as f32);
            monitor.partly_done((step + 1) as f64 / steps as f64);
        }
        Ok(())
    }

    fn predict(&self, items: &[u32]) -> Result<Prediction> {
        self.prediction(items, None)
    }

    fn predict_with_dropout(&self, items: &[u32], seed: u64) -> Result<Array2<f32>> {
        Ok(self.prediction(items, Some(seed))?.probabilities)
    }

    /// Such steps leave a tagger's transitions at 0, where its chain is a softmax for each token.
    fn network(&mut self) -> Option<&mut dyn Network> {
        Some(self)
    }

    fn save(&self) -> Result<Vec<u8>> {
        self.net.save(&self.output)
    }
}

impl Network for NeuralModel<'_> {
    fn batch_size(&self) -> usize {
        self.schedule.batch
    }

    fn step(&mut self, items: &[u32], progress: f32, loss: &mut dyn FnMut(&mut [f32])) {
        let factor = self.loss_scale();
        self.net.gather(items, self.rng.random(), &mut |logits| {
            loss(logits);
            scale(logits, factor);
        });
        self.update(progress);
    }
}

/// Checks a net's gradient against central differences along random directions, part by part.
#[cfg(test)]
pub(crate) fn check_gradient(net: &mut dyn Net, items: &[u32]) {
    let draw =
        |seed: u64, at: usize| (random::derive(seed, at as u64) % 2001) as f32 / 1000.0 - 1.0;
    net.gather(items, 5, &mut |logits| {
        logits.iter_mut().enumerate().for_each(|(at, logit)| *logit = draw(0, at));
    });
    let sizes = Vec::from_iter(net.parts().into_iter().map(|part| part.0.parameters().len()));
    for (part, own) in
        sizes.into_iter().enumerate().flat_map(|(at, n)| (0..n).map(move |own| (at, own)))
    {
        let gradient = net.parts()[part].0.parameters()[own].gradient().to_vec();
        let length = aed_math::vector::dot(&gradient, &gradient).sqrt();
        // Half of the direction is the gradient, to stand clear of rounding; half is independent.
        let noise = |at| draw(1 + part as u64, at) / (gradient.len() as f32).sqrt();
        let direction = Vec::from_iter(
            gradient.iter().enumerate().map(|(at, g)| g / length.max(1e-9) + noise(at)),
        );
        let mut loss_after = |shift: f32| {
            let mut parts = net.parts();
            aed_math::vector::add_scaled(
                &mut parts[part].0.parameters()[own].values,
                shift,
                &direction,
            );
            parts[part].0.refresh();
            let logits = net.logits(items, Some(5));
            logits.iter().enumerate().map(|(at, logit)| f64::from(logit * draw(0, at))).sum::<f64>()
        };
        let difference = ((loss_after(0.002) - loss_after(-0.004)) / 0.004) as f32;
        loss_after(0.002);
        let expected = aed_math::vector::dot(&gradient, &direction);
        assert!(
            (difference - expected).abs() < 0.02 * length + 1e-3,
            "{part}.{own}: {difference} {expected}"
        );
    }
}
