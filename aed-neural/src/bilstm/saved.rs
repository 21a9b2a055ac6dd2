//! A BiLSTM as one safetensors file. It names its file of vectors or its encoder, if it has one.

use aed_core::{Inputs, Monitor, Prediction, Predictor, Result};
use serde::{Deserialize, Serialize};

use super::NAME;
use super::lstm::Lstm;
use super::net::{Layers, Shape};
use super::words::Reader;
use crate::files::{Tensors, Weights};
use crate::kernel::Arithmetic;
use crate::layers::Table;
use crate::training::Output;
use crate::{ModelError, Precision};

const TABLE: &str = "features";
const HEAD: &str = "classifier";
const DIRECTIONS: [[&str; 2]; 2] =
    [["forward.input", "forward.recurrent"], ["backward.input", "backward.recurrent"]];

#[derive(Serialize, Deserialize)]
struct Description {
    shape: Shape,
    reader: Reader,
    output: Output,
}

pub(super) fn save(layers: &Layers, reader: &Reader, output: &Output) -> Result<Vec<u8>> {
    let mut tensors = Tensors::default();
    tensors.add(TABLE, layers.table.rows.values.clone());
    let linears = layers.directions.iter().flat_map(|lstm| [&lstm.input, &lstm.recurrent]);
    for (name, linear) in
        DIRECTIONS.as_flattened().iter().zip(linears).chain([(&HEAD, &layers.head)])
    {
        tensors.add_linear(name, &linear.weights.values, &linear.bias.values);
    }
    tensors.save(
        NAME,
        &Description { shape: layers.shape, reader: reader.clone(), output: output.clone() },
    )
}

pub(super) fn load(saved: &[u8], precision: Precision) -> Result<Box<dyn Predictor>> {
    let (weights, description) = Weights::saved::<Description>(saved, NAME)?;
    let (shape, arithmetic) = (description.shape, Arithmetic::new(precision));
    let misfit = || ModelError::damaged(&weights.file, "its sizes do not fit together");
    if shape.learned.max(shape.hidden) > 1 << 16 || shape.fixed != description.reader.width() {
        return Err(misfit().into());
    }
    let linear = |name: &str, [outputs, inputs]: [usize; 2]| {
        Some(weights.linear(name, inputs, arithmetic)?)
            .filter(|layer| layer.outputs() == outputs)
            .ok_or_else(misfit)
    };
    let [forward, backward] = DIRECTIONS.map(|[input, recurrent]| {
        let input = linear(input, [4 * shape.hidden, shape.inputs()])?;
        linear(recurrent, [4 * shape.hidden, shape.hidden])
            .map(|recurrent| Lstm { input, recurrent })
    });
    let table = weights.read(TABLE, &[description.reader.features() * shape.learned])?;
    let (table, head) =
        (Table::new(table, shape.learned), linear(HEAD, [shape.logits, 2 * shape.hidden])?);
    let layers = Layers { shape, table, directions: [forward?, backward?], head };
    if !description.output.fits(shape.logits) || description.output.unit != shape.unit {
        return Err(misfit().into());
    }
    Ok(Box::new(Loaded { layers, description, precision }))
}

struct Loaded {
    layers: Layers,
    description: Description,
    precision: Precision,
}

impl Predictor for Loaded {
    fn predict(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Prediction> {
        let Description { shape, reader, output } = &self.description;
        let words = reader.read(inputs, shape.unit, self.precision, monitor)?;
        let (items, mut logits) = (Vec::from_iter(0..words.items.len() as u32), Vec::new());
        monitor.begin("predicting", items.len() as u64);
        for items in items.chunks(4096) {
            logits.extend(self.layers.logits(&words, items, None));
            monitor.step(items.len() as u64)?;
        }
        output.predict(logits, inputs.texts.tokens().sizes())
    }
}
