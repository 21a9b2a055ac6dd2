//! Linear models as bytes.

use std::borrow::Cow;

use aed_core::{Dataset, Error, Inputs, Monitor, Prediction, Predictor, Result, Unit};
use aed_math::parallel;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::layer::Reader;
use super::model::Weights;
use crate::chain::transition_count;

/// The first byte of a saved model.
const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    unit: Unit,
    heads: u32,
    classes: u32,
    reader: Cow<'a, Reader>,
    weights: Cow<'a, Weights>,
}

pub(super) fn save(dataset: Dataset, reader: &Reader, weights: &Weights) -> Result<Vec<u8>> {
    let (unit, heads, classes) = (dataset.unit, dataset.heads as u32, dataset.classes as u32);
    let (reader, weights) = (Cow::Borrowed(reader), Cow::Borrowed(weights));
    encode(&Saved { unit, heads, classes, reader, weights })
}

/// Any learner's model as bytes.
pub(crate) fn encode(model: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(&(VERSION, model)).map_err(Error::other)
}

/// Reads what [`encode`] wrote, if its parts fit together.
pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    is_whole: impl FnOnce(&T) -> bool,
) -> Result<T> {
    match bytes.strip_prefix(&[VERSION]).map(postcard::take_from_bytes) {
        Some(Ok((model, []))) if is_whole(&model) => Ok(model),
        _ => Err(Error::Input("the model is damaged, or from a later version of aed".into())),
    }
}

pub(super) fn load(bytes: &[u8]) -> Result<Box<dyn Predictor>> {
    Ok(Box::new(decode(bytes, |saved: &Saved| {
        let (heads, classes) = (saved.heads as usize, saved.classes as usize);
        let outputs = saved.heads.checked_mul(saved.classes).filter(|&outputs| outputs > 0);
        outputs.is_some_and(|n| saved.weights.layer.fits(&saved.reader, saved.unit, n as usize))
            && saved.weights.transitions.as_ref().is_none_or(|scores| {
                heads == 1
                    && scores.len() == transition_count(classes)
                    && scores.iter().all(|x| x.is_finite())
            })
    })?))
}

impl Predictor for Saved<'_> {
    fn predict(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Prediction> {
        let (heads, classes) = (self.heads as usize, self.classes as usize);
        let dataset = Dataset { inputs, unit: self.unit, heads, classes };
        let table = self.reader.read(inputs, self.unit)?;
        let parts = parallel::try_map(parallel::blocks(dataset.item_count(), 2048), |items| {
            let items = Vec::from_iter(items.map(|item| item as u32));
            monitor.step(0).map(|()| self.weights.predict(dataset, &table, &items, None))
        })?;
        let mut all =
            Prediction { probabilities: ndarray::Array2::zeros((0, classes)), labels: vec![] };
        for part in parts {
            all.probabilities
                .append(ndarray::Axis(0), part.probabilities.view())
                .map_err(Error::other)?;
            all.labels.extend(part.labels);
        }
        Ok(all)
    }
}
