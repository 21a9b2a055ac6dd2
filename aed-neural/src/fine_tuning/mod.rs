//! The `transformer` learner: a pretrained encoder, fine-tuned with a linear layer on top.
//!
//! A text or a word is the mean of its pieces in the last layer. Training follows Devlin et al.
//! (2019): AdamW with weight decay 0.01, a rate that rises over the first tenth and then falls, and
//! dropout on the embeddings, the attention weights and both branches of each layer. It departs in
//! three ways: the new layer learns faster than the encoder, only the rows of an embedding table
//! that a batch used are updated, and the first segment's vector is folded into the positions.

mod net;
mod saved;
#[cfg(test)]
mod tests;

use aed_core::{
    Abilities, Dataset, Learner, LearnerSpec, Predictor, Result, Setting, Settings, Silent, Task,
    Trainer, Unit,
};

use net::Corpus;

use crate::pretrained::Pretrained;
use crate::training::{Choices, NeuralTrainer, Schedule, check_shape};
use crate::transformer::Purpose;
use crate::{EncoderOptions, default_encoder};

const NAME: &str = "transformer";

/// A small corpus gets more epochs, so that it sees about this many steps.
const LEAST_STEPS: usize = 300;

aed_core::register!(LearnerSpec {
    name: NAME,
    summary: "A pretrained encoder, fine-tuned on the labels",
    tasks: Task::ALL,
    abilities: Abilities {
        epochs: true,
        dropout: true,
        any_loss: true,
        embeddings: false,
        slow: true
    },
    settings: &[
        Setting {
            name: "encoder",
            default: "auto",
            help: "The model to start from: a name or a folder"
        },
        Setting {
            name: "epochs",
            default: "auto",
            help: "Passes over the data: 3, and up to 10 on a small corpus"
        },
        Setting { name: "batch", default: "32", help: "Texts or sentences for each step" },
        Setting {
            name: "rate",
            default: "auto",
            help: "The peak learning rate; lower for a wider encoder"
        },
        Setting {
            name: "dropout",
            default: "0.1",
            help: "The share of values hidden at each step"
        },
        Setting {
            name: "window",
            default: "256",
            help: "The most pieces read at once; longer inputs take several"
        },
        Setting {
            name: "precision",
            default: "auto",
            help: "auto uses BF16 products where it can; f32 never does"
        },
    ],
    build: |settings| Ok(Box::new(FineTuning::new(settings)?)),
});

struct FineTuning {
    encoder: String,
    window: usize,
    choices: Choices,
}

impl FineTuning {
    fn new(settings: &Settings) -> Result<Self> {
        let (encoder, window) =
            (settings.text("encoder")?.into(), settings.number("window", 8..=8192)?);
        Ok(Self { encoder, window, choices: Choices::read(settings)? })
    }

    fn corpus(&self, dataset: Dataset) -> Result<Corpus> {
        let task = if dataset.unit == Unit::Token { Task::Token } else { Task::Text };
        let name = match &*self.encoder {
            "auto" => default_encoder(task, dataset.inputs.texts),
            name => name,
        };
        let options =
            EncoderOptions { precision: self.choices.precision, ..EncoderOptions::default() };
        let model =
            Pretrained::open(&options.hub.locate(name, &Silent)?, &options, Purpose::Train)?;
        Corpus::new(model, dataset, self.window, self.choices.dropout)
    }
}

impl Learner for FineTuning {
    fn prepare<'a>(&self, dataset: Dataset<'a>) -> Result<Box<dyn Trainer + 'a>> {
        check_shape(dataset)?;
        let (prepared, Choices { epochs, batch, rate, .. }) = (self.corpus(dataset)?, self.choices);
        let enough = (LEAST_STEPS * batch).div_ceil(dataset.item_count().max(1));
        let schedule = Schedule {
            epochs: epochs.unwrap_or(enough.clamp(3, 10)),
            batch,
            // 1e-4 for MiniLM, 5e-5 for a base model.
            rate: rate.unwrap_or(0.0384 / prepared.width().max(128) as f32),
            chained: false,
        };
        Ok(Box::new(NeuralTrainer { dataset, schedule, prepared }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Predictor>> {
        saved::load(saved, self.choices.precision)
    }
}
