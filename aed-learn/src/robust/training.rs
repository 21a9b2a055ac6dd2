//! The epoch loop that all methods share.

use aed_core::{
    Dataset, Error, Examples, LabelId, Model, Monitor, NO_LABEL, Network, Result, Trainer,
};
use aed_math::{random, vector};
use rand::seq::SliceRandom;

use super::limit::{Distance, Limit};
use super::losses::{self, ActivePassive};
use super::noise_layer::NoiseLayer;
use super::{Method, Remedy};

/// The size of the warm-up's steps: enough to learn rare labels, too little to memorise wrong ones.
const WARM_UP_PACE: f32 = 0.4;

/// An epoch that has just ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epoch {
    /// Its number, from 1.
    pub number: usize,
    /// The accuracy on the validation items' noisy labels, if the method stops early.
    pub validation: Option<f64>,
    /// Whether the model as it is now is the result, unless a later epoch says so too.
    pub keep: bool,
}

/// The share of the labelled rows of `items` that a model predicts as labelled; none without any.
pub fn accuracy(
    model: &dyn Model,
    dataset: Dataset,
    items: &[u32],
    labels: &[LabelId],
) -> Result<Option<f64>> {
    let (mut right, mut labelled) = (0_u64, 0_u64);
    for (predicted, row) in model.predict(items)?.labels.into_iter().zip(dataset.rows_of(items)) {
        right += u64::from(predicted == labels[row]);
        labelled += u64::from(labels[row] != NO_LABEL);
    }
    Ok((labelled > 0).then(|| right as f64 / labelled as f64))
}

/// What a method minimises, with the state that only training needs.
enum Objective<'a> {
    Smoothed(f32),
    NoiseLayer(NoiseLayer),
    ActivePassive(ActivePassive),
    Limit(Limit, Box<dyn Model + 'a>),
}

impl Remedy {
    /// Trains a fresh model, and shows it to `watch` after each epoch. The result is the model as
    /// it was at the last epoch marked [`keep`](Epoch::keep), and that epoch is returned.
    ///
    /// `validation` holds items that are not among the examples, with labels in the same array.
    /// Without any, no method stops early. The monitor advances by [`epochs`](Self::epochs) in all.
    pub fn train(
        &self,
        trainer: &dyn Trainer,
        examples: Examples,
        validation: &[u32],
        seed: u64,
        monitor: &dyn Monitor,
        watch: &mut dyn FnMut(Epoch, &dyn Model) -> Result<()>,
    ) -> Result<Epoch> {
        let (dataset, epochs) = (trainer.dataset(), self.epochs(trainer));
        dataset.check_labels(examples.labels)?;
        let mut model = trainer.start(seed)?;
        let mut objective = self.objective(trainer, seed)?;
        let (mut order, mut shuffler) = (examples.items.to_vec(), random::stream(seed, 1));
        let mut kept = Epoch { number: 0, validation: None, keep: false };
        for number in 1..=epochs {
            if let Some(objective) = &mut objective {
                order.shuffle(&mut shuffler);
                let pass = Pass { remedy: self, dataset, examples, order: &order, number, epochs };
                pass.run(network(&mut *model)?, objective, monitor)?;
            } else {
                model.train_epoch(examples, number - 1, epochs, monitor)?;
            }
            let validation = match self.method.stops_early() {
                true => accuracy(&*model, dataset, validation, examples.labels)?,
                false => None,
            };
            // A tie goes to the longer training: accuracy can stay flat while the model improves.
            let keep = validation.map_or(number == epochs, |_| validation >= kept.validation);
            let epoch = Epoch { number, validation, keep };
            watch(epoch, &*model)?;
            monitor.step(1)?;
            if keep {
                kept = epoch;
            } else if validation.is_some() && number - kept.number >= self.patience {
                monitor.step((epochs - number) as u64)?;
                break;
            }
        }
        Ok(kept)
    }

    /// None for the learner's own loss.
    fn objective<'a>(&self, trainer: &'a dyn Trainer, seed: u64) -> Result<Option<Objective<'a>>> {
        Ok(Some(match self.method {
            _ if !self.steers => return Ok(None),
            Method::None | Method::EarlyStopping => Objective::Smoothed(0.0),
            Method::LabelSmoothing => Objective::Smoothed(self.smoothing),
            Method::NoiseLayer => {
                let classes = trainer.dataset().classes;
                Objective::NoiseLayer(NoiseLayer::new(
                    classes,
                    self.noise_scale,
                    self.noise_penalty,
                )?)
            }
            Method::RobustLoss => Objective::ActivePassive(self.loss),
            Method::Limit => Objective::Limit(self.limit, trainer.start(random::derive(seed, 2))?),
        }))
    }
}

fn network(model: &mut dyn Model) -> Result<&mut dyn Network> {
    model.network().ok_or_else(|| Error::Unsupported("this learner has one fixed loss".into()))
}

/// Overwrites a row's logits with their gradient, given its label, weight and place in the batch.
type RowLoss<'a> = dyn FnMut(&mut [f32], usize, f32, usize) + 'a;

/// One epoch of gradient steps.
struct Pass<'a, 'd> {
    remedy: &'a Remedy,
    dataset: Dataset<'d>,
    examples: Examples<'a>,
    order: &'a [u32],
    number: usize,
    epochs: usize,
}

impl Pass<'_, '_> {
    fn run(
        &self,
        classifier: &mut dyn Network,
        objective: &mut Objective,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        const ITEMS_PER_REPORT: usize = 64;
        let (classes, size) = (self.dataset.classes, classifier.batch_size().max(1));
        let one_epoch = self.remedy.stretch as f32 / self.epochs as f32;
        let warm_up = self.remedy.warm_up.unwrap_or(one_epoch.min(0.2));
        let mut scratch = vec![0.0; classes];
        for (index, batch) in self.order.chunks(size).enumerate() {
            let share = (index * size) as f32 / self.order.len() as f32;
            if index * size % ITEMS_PER_REPORT < size {
                monitor.partly_done(share.into());
                monitor.step(0)?;
            }
            let progress = ((self.number - 1) as f32 + share) / self.epochs as f32;
            // Bounded losses ignore a label that the model finds unlikely. From a cold start they
            // would give up on every rare one.
            let warming = progress < warm_up;
            let pace = match self.remedy.stretch {
                1 if warming && !matches!(objective, Objective::Smoothed(_)) => WARM_UP_PACE,
                1 => 1.0,
                // At full pace, a fast learner has memorised before its first epoch ends.
                _ => self.number as f32 / self.epochs as f32,
            };
            let mut step = |loss: &mut RowLoss| {
                classifier
                    .step(batch, progress, &mut |logits| self.each_row(batch, pace, logits, loss));
            };
            match objective {
                Objective::Smoothed(smoothing) => {
                    step(&mut |row, label, _, _| losses::smoothed(row, label, *smoothing));
                }
                Objective::NoiseLayer(_) | Objective::ActivePassive(_) if warming => {
                    step(&mut |row, label, _, _| losses::smoothed(row, label, 0.0));
                }
                Objective::NoiseLayer(layer) => {
                    step(&mut |row, label, weight, _| layer.gradient(row, label, weight));
                }
                Objective::ActivePassive(loss) => {
                    step(&mut |row, label, _, _| loss.gradient(row, label));
                }
                Objective::Limit(limit, helper) => {
                    let distance = if warming { Distance::CrossEntropy } else { limit.distance };
                    let limit = Limit { distance, ..*limit };
                    network(&mut **helper)?.step(batch, progress, &mut |helper| {
                        step(&mut |row, label, _, position| {
                            let helper = &mut helper[position * classes..][..classes];
                            limit.gradients(row, helper, label, &mut scratch);
                        });
                        self.each_row(batch, pace, helper, &mut |_, _, _, _| {});
                    });
                }
            }
        }
        Ok(())
    }

    /// Calls `loss` on each labelled row, and weighs the gradient that it leaves.
    fn each_row(&self, batch: &[u32], pace: f32, logits: &mut [f32], loss: &mut RowLoss) {
        let rows = self.dataset.rows_of(batch).zip(logits.chunks_mut(self.dataset.classes));
        for (position, (row, logits)) in rows.enumerate() {
            let weight = self.examples.weight(row);
            if weight > 0.0 {
                loss(logits, self.examples.labels[row] as usize, weight, position);
            }
            vector::scale(logits, pace * weight);
        }
    }
}
