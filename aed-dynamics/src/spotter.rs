//! The training loop that both spotters steer.

use aed_core::{
    Context, Detector, Error, Examples, Monitor, NO_LABEL, Need, Prediction, Result, Scorer,
    Scores, Setting, Settings, Training,
};

/// How a model fares on one instance after an epoch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// Minus the logarithm of the given label's probability.
    pub loss: f64,
    /// Whether the model predicts the given label.
    pub correct: bool,
}

/// Chooses each epoch's instances from the outcomes so far, and scores those that stay hard.
///
/// For each epoch, train on the [`lesson`](Self::lesson), then [`observe`](Self::observe).
pub trait Spotter {
    /// The instances to train on next. It may be empty.
    fn lesson(&self) -> Vec<usize>;

    /// Ends an epoch, with the outcome of every instance.
    fn observe(&mut self, outcomes: &[Outcome]) -> Result<()>;

    /// The score of each instance so far.
    fn scores(&self) -> Vec<f64>;
}

pub(crate) fn check_outcomes(outcomes: &[Outcome], instances: usize) -> Result<()> {
    Error::check_length("outcomes", instances, outcomes.len())?;
    match outcomes.iter().position(|outcome| !(0.0..=f32::MAX.into()).contains(&outcome.loss)) {
        Some(row) => Err(Error::row(row, format!("{} is not a loss", outcomes[row].loss))),
        None => Ok(()),
    }
}

/// Trains a fresh model for some epochs on what a spotter chooses among `items`, and returns its
/// scores with the model's last predictions. Other labelled items join every lesson.
pub fn steer(
    spotter: &mut dyn Spotter,
    Training { trainer, labels }: Training,
    items: &[u32],
    epochs: usize,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Scores> {
    let dataset = trainer.dataset();
    dataset.check_labels(labels)?;
    Error::check_length("labels, one for each text", dataset.item_count(), labels.len())?;
    let mut is_other = Vec::from_iter(labels.iter().map(|&label| label != NO_LABEL));
    for (row, &item) in items.iter().enumerate() {
        if is_other.get_mut(item as usize).map(std::mem::take) != Some(true) {
            return Err(Error::row(row, format!("item {item} is repeated or has no label")));
        }
    }
    if items.is_empty() {
        return Ok(Scores::default());
    }
    let others = Vec::from_iter((0..).zip(is_other).filter_map(|(item, is)| is.then_some(item)));
    let (mut model, mut last) = (trainer.start(seed)?, None::<(Vec<Outcome>, Prediction)>);
    monitor.begin("Training on a schedule", epochs as u64);
    for epoch in 0..epochs {
        let lesson = spotter.lesson().into_iter().filter_map(|row| items.get(row).copied());
        let mut lesson = Vec::from_iter(lesson);
        if !lesson.is_empty() {
            lesson.extend(&others);
            model.train_epoch(Examples::new(&lesson, labels), epoch, epochs, monitor)?;
            let prediction = model.predict(items)?;
            last = Some((outcomes(&prediction, items, labels)?, prediction));
        }
        spotter.observe(last.as_ref().map_or(&[], |last| &last.0))?;
        monitor.step(1)?;
    }
    Ok(Scores { values: spotter.scores(), suggestions: last.map(|last| last.1.labels) })
}

fn outcomes(prediction: &Prediction, items: &[u32], labels: &[u32]) -> Result<Vec<Outcome>> {
    Error::check_length("predictions", items.len(), prediction.labels.len())?;
    let outcome = |(row, &item): (usize, &u32)| {
        let label = labels[item as usize];
        let given = prediction.probabilities.get((row, label as usize)).filter(|p| !p.is_nan());
        let given = given.ok_or_else(|| Error::row(row, "the model gave no probability"))?;
        let loss = f64::from(given.clamp(1e-12, 1.0)).recip().ln();
        Ok(Outcome { loss, correct: prediction.labels[row] == label })
    };
    items.iter().enumerate().map(outcome).collect()
}

pub(crate) const EPOCHS: Setting = Setting {
    name: "epochs",
    default: "auto",
    help: "How many epochs to train; auto is the learner's own number, and at least 10",
};

/// A spotter as a detector. `start` takes the numbers of instances and epochs.
struct Steering<S> {
    start: fn(usize, usize) -> S,
    epochs: Option<usize>,
}

impl<S: Spotter> Scorer for Steering<S> {
    fn needs(&self) -> Vec<Need> {
        vec![Need::Trainer]
    }

    fn score(&self, context: &Context) -> Result<Scores> {
        let training = context.evidence.training()?;
        let epochs = self.epochs.unwrap_or(training.trainer.epochs().max(10));
        let items = Vec::from_iter(context.view.instances().iter().map(|instance| instance.item));
        let mut spotter = (self.start)(items.len(), epochs);
        steer(&mut spotter, training, &items, epochs, context.seed, context.monitor)
    }
}

pub(crate) fn detector<S: Spotter + 'static>(
    settings: &Settings,
    start: fn(usize, usize) -> S,
) -> Result<Detector> {
    let epochs = settings.number_or_auto(EPOCHS.name, 1..=10_000)?;
    Ok(Detector::scorer(Steering { start, epochs }))
}
