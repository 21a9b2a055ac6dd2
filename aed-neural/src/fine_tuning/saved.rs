//! A fine-tuned model as one safetensors file, which needs nothing else to predict.

use aed_core::{Inputs, Monitor, Prediction, Predictor, Result};
use serde::{Deserialize, Serialize};

use super::NAME;
use super::net::Tuned;
use crate::files::Weights;
use crate::kernel::{Activation, Arithmetic};
use crate::pretrained::Pretrained;
use crate::readout::{Pooling, Readout};
use crate::splitter::Splitter;
use crate::training::Output;
use crate::transformer::{Config, Loader, Purpose};
use crate::{ModelError, Precision};

const HEAD: &str = "classifier";

#[derive(Serialize, Deserialize)]
struct Description {
    config: Config,
    splitter: Splitter,
    window: usize,
    output: Output,
}

pub(super) fn save(tuned: &Tuned, output: &Output) -> Result<Vec<u8>> {
    let corpus = tuned.corpus;
    let (config, splitter) = (corpus.model.config().clone(), corpus.model.splitter.clone());
    // New texts bring pieces that training never saw, and those keep their pretrained vectors.
    let pieces = corpus.model.loader.pieces(&Vec::from_iter(0..config.vocabulary as u32))?;
    let mut tensors = tuned.transformer.tensors(tuned.pieces_over(pieces.rows.values));
    tensors.add_linear(HEAD, &tuned.head.weights.values, &tuned.head.bias.values);
    tensors.save(
        NAME,
        &Description { config, splitter, window: corpus.longest, output: output.clone() },
    )
}

pub(super) fn load(saved: &[u8], precision: Precision) -> Result<Box<dyn Predictor>> {
    let (weights, Description { config, splitter, window, output }) = Weights::saved(saved, NAME)?;
    let head = weights.linear(HEAD, config.width, Arithmetic::F32)?;
    if !(config.is_possible()
        && output.fits(head.outputs())
        && (8..=config.longest_input()).contains(&window))
    {
        return Err(ModelError::damaged(&weights.file, "its sizes do not fit together").into());
    }
    let mut readout = Readout::new(output.unit, Pooling::Mean, window);
    readout.head.push((head, Activation::Linear));
    let (loader, arithmetic) = (Loader::new(weights, config)?, Arithmetic::new(precision));
    let transformer = loader.transformer(arithmetic, Purpose::Predict)?;
    let model =
        Pretrained { loader, splitter: splitter.literal(), transformer, arithmetic, cache: None };
    Ok(Box::new(Loaded { model, readout, output }))
}

struct Loaded {
    model: Pretrained,
    readout: Readout,
    output: Output,
}

impl Predictor for Loaded {
    fn predict(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Prediction> {
        let logits = self.model.run(inputs.texts, &self.readout, "predicting", monitor)?;
        self.output.predict(logits.into_raw_vec_and_offset().0, inputs.texts.tokens().sizes())
    }
}
