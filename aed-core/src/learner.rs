use ndarray::Array2;

use crate::{Dataset, Error, Examples, Inputs, LabelId, Monitor, Result};

/// A kind of model with its settings.
pub trait Learner: Send + Sync {
    /// Does the work that needs no labels, such as extracting features, once for all trainings.
    fn prepare<'a>(&self, dataset: Dataset<'a>) -> Result<Box<dyn Trainer + 'a>>;

    /// Reads what [`Model::save`] wrote. Damaged bytes are an error.
    fn load(&self, _saved: &[u8]) -> Result<Box<dyn Predictor>> {
        Err(Error::Unsupported("this learner cannot load a model".into()))
    }
}

/// Makes fresh models for one dataset.
pub trait Trainer: Send + Sync {
    /// The dataset that this trainer was prepared for.
    fn dataset(&self) -> Dataset<'_>;

    /// How many epochs a full training takes; 1 for a learner that fits in one go.
    fn epochs(&self) -> usize {
        1
    }

    /// An untrained model. The seed fixes all its randomness, on any number of threads.
    fn start(&self, seed: u64) -> Result<Box<dyn Model + '_>>;

    /// A fully trained model. The monitor advances one step per epoch.
    fn fit(
        &self,
        examples: Examples,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Box<dyn Model + '_>> {
        self.dataset().check_labels(examples.labels)?;
        let (mut model, epochs) = (self.start(seed)?, self.epochs());
        for epoch in 0..epochs {
            model.train_epoch(examples, epoch, epochs, monitor)?;
            monitor.step(1)?;
        }
        Ok(model)
    }
}

/// What a model makes of some items: their rows, in the order in which the items were given.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// Rows × classes.
    pub probabilities: Array2<f32>,
    /// The label of each row. A CRF's best path need not be the most probable label of each row.
    pub labels: Vec<LabelId>,
}

impl Prediction {
    /// Predicts the most probable label of each row; a tie goes to the lowest.
    pub fn most_probable(probabilities: Array2<f32>) -> Self {
        let best = |row: ndarray::ArrayView1<f32>| {
            let first = (0, f32::NEG_INFINITY);
            (0..)
                .zip(row)
                .fold(first, |best, (label, &p)| if p > best.1 { (label, p) } else { best })
                .0
        };
        let labels = probabilities.rows().into_iter().map(best).collect();
        Self { probabilities, labels }
    }
}

/// A model of one dataset, at some point of its training.
pub trait Model: Send + Sync {
    /// Makes pass number `epoch`, from 0, of the `epochs` that the caller plans.
    ///
    /// A slow learner calls `monitor.step(0)` now and then, so that it can be cancelled.
    fn train_epoch(
        &mut self,
        examples: Examples,
        epoch: usize,
        epochs: usize,
        monitor: &dyn Monitor,
    ) -> Result<()>;

    /// Predicts items of the dataset.
    fn predict(&self, items: &[u32]) -> Result<Prediction>;

    /// The probabilities of one pass with dropout left on.
    fn predict_with_dropout(&self, _items: &[u32], _seed: u64) -> Result<Array2<f32>> {
        Err(Error::Unsupported("this learner has no dropout".into()))
    }

    /// Access to single gradient steps, if the model has a softmax over logits for each row.
    fn network(&mut self) -> Option<&mut dyn Network> {
        None
    }

    /// All that [`Learner::load`] needs to predict new texts.
    fn save(&self) -> Result<Vec<u8>> {
        Err(Error::Unsupported("this learner cannot save a model".into()))
    }
}

/// A model that can be trained on any loss of its logits.
pub trait Network {
    /// How many items one step should take.
    fn batch_size(&self) -> usize;

    /// One update on `items`, with `progress` rising from 0 to 1 over the whole training.
    ///
    /// `loss` is called once with the logits of the items' rows (rows × classes, row-major) and
    /// overwrites each row with the gradient of that row's own loss.
    fn step(&mut self, items: &[u32], progress: f32, loss: &mut dyn FnMut(&mut [f32]));
}

/// A saved model, loaded to predict texts that it has not seen.
pub trait Predictor: Send + Sync {
    /// Predicts every row of the inputs.
    fn predict(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Prediction>;
}
