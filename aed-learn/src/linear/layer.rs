//! From the units of a dataset to logits and back, whether they are words or vectors.

use aed_core::{Embeddings, Error, Inputs, Result, Unit};
use aed_math::random::Rng;
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::dense::{DenseLayer, DenseTape, Standardiser};
use super::sparse::{SparseLayer, SparseTape};
use crate::features::{FeatureOptions, Featuriser, SparseRows};

/// How inputs become numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Reader {
    Words(Featuriser),
    Vectors(Standardiser),
}

/// The numbers of all units of a dataset.
pub(super) enum Table<'a> {
    Words(SparseRows),
    Vectors(ArrayView2<'a, f32>, Standardiser),
}

impl Reader {
    pub fn fit(inputs: Inputs, unit: Unit, options: FeatureOptions) -> Result<(Self, Table)> {
        if let Some(vectors) = inputs.embeddings {
            let reader = Self::Vectors(Standardiser::fit(vectors));
            return reader.read(inputs, unit).map(|table| (reader, table));
        }
        let (featuriser, rows) = Featuriser::fit(inputs.texts, unit, options);
        Ok((Self::Words(featuriser), Table::Words(rows)))
    }

    pub fn read<'a>(&self, inputs: Inputs<'a>, unit: Unit) -> Result<Table<'a>> {
        match (self, inputs.embeddings) {
            (Self::Words(featuriser), _) => Ok(Table::Words(featuriser.transform(inputs.texts))),
            (Self::Vectors(standardiser), Some(vectors)) => {
                aed_core::Dataset::new(inputs.texts, unit, 1).with_embeddings(vectors)?;
                Error::check_length("dimensions", standardiser.width(), vectors.ncols())?;
                Embeddings::check(vectors)?;
                Ok(Table::Vectors(vectors, standardiser.clone()))
            }
            (Self::Vectors(_), None) => {
                Err(Error::Input("this model learned from embeddings, and needs them".into()))
            }
        }
    }
}

/// The weights for one kind of [`Table`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Layer {
    Words(SparseLayer),
    Vectors(DenseLayer),
}

/// The logits of a forward pass, which a loss turns into their gradient for the backward pass.
#[derive(Default)]
pub(super) struct Tape {
    pub logits: Vec<f32>,
    sparse: SparseTape,
    dense: DenseTape,
}

impl Layer {
    pub fn new(table: &Table, outputs: usize) -> Self {
        match table {
            Table::Words(rows) => Self::Words(SparseLayer::new(rows.width(), outputs)),
            Table::Vectors(vectors, _) => Self::Vectors(DenseLayer::new(vectors.ncols(), outputs)),
        }
    }

    /// Whether loaded weights belong with a loaded reader.
    pub fn fits(&self, reader: &Reader, unit: Unit, outputs: usize) -> bool {
        match (self, reader) {
            (Self::Words(layer), Reader::Words(words)) => {
                words.unit() == unit && layer.fits(words.width(), outputs)
            }
            (Self::Vectors(layer), Reader::Vectors(vectors)) => {
                layer.fits(vectors.width(), outputs)
            }
            _ => false,
        }
    }

    /// Puts the `outputs` logits of each unit on the tape.
    pub fn forward(
        &self,
        table: &Table,
        units: &[u32],
        outputs: usize,
        dropout: Option<(f32, &mut Rng)>,
        tape: &mut Tape,
    ) {
        let dropout = dropout.filter(|(share, _)| *share > 0.0);
        tape.logits.resize(units.len() * outputs, 0.0);
        match (self, table) {
            (Self::Words(layer), Table::Words(rows)) => {
                layer.forward(rows, units, dropout, &mut tape.sparse, &mut tape.logits);
            }
            (Self::Vectors(layer), Table::Vectors(vectors, scaling)) => {
                let inputs = (*vectors, scaling);
                layer.forward(inputs, units, dropout, &mut tape.dense, &mut tape.logits);
            }
            _ => unreachable!("a layer is made for its table"),
        }
    }

    /// Steps against the gradient that has replaced the tape's logits.
    pub fn backward(&mut self, table: &Table, tape: &mut Tape, rate: f32) {
        match (self, table) {
            (Self::Words(layer), Table::Words(rows)) => {
                layer.backward(rows, &mut tape.sparse, &tape.logits, rate);
            }
            (Self::Vectors(layer), _) => layer.backward(&mut tape.dense, &tape.logits, rate),
            _ => unreachable!("a layer is made for its table"),
        }
    }
}
