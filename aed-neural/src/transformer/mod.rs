//! The encoder that BERT, DistilBERT, RoBERTa and XLM-R share, for inference and for training.

mod config;
mod layer;
mod tensors;

use std::ops::Range;

use aed_math::parallel;

pub(crate) use config::{Config, Family};
use layer::{Layer, LayerTape, Place};
pub(crate) use tensors::{Loader, Purpose};

use crate::kernel::Dropout;
use crate::layers::attention::Scratch;
use crate::layers::{Norm, NormTape, Table, Trainable};

/// One input of the encoder.
#[derive(Clone, Copy)]
pub(crate) struct Sequence<'a> {
    /// Rows of the table of pieces, markers included.
    pub pieces: &'a [u32],
    pub dropout: Option<Dropout>,
}

/// Sequences that one thread encodes together, end to end, with one row for each piece.
pub(crate) struct Batch<'a>(pub Vec<Sequence<'a>>);

impl<'a> Batch<'a> {
    /// Each sequence with its rows.
    pub fn rows(&self) -> impl Iterator<Item = (Sequence<'a>, Range<usize>)> {
        self.0.iter().scan(0, |end, &sequence| {
            let start = std::mem::replace(end, *end + sequence.pieces.len());
            Some((sequence, start..*end))
        })
    }

    fn lengths(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|sequence| sequence.pieces.len())
    }

    /// The position and the piece of each row.
    fn pieces(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0.iter().flat_map(|one| one.pieces.iter().map(|&piece| piece as usize).enumerate())
    }

    fn drop_out(&self, site: usize, values: &mut [f32], width: usize) {
        for (sequence, rows) in self.rows() {
            if let Some(dropout) = sequence.dropout {
                dropout.at(site).apply(&mut values[rows.start * width..rows.end * width]);
            }
        }
    }
}

/// The memory of one batch's passes, worth reusing for the next batch.
#[derive(Clone, Default)]
pub(crate) struct Tape {
    /// The last layer's output. Overwrite it with its gradient before the backward pass.
    pub stream: Vec<f32>,
    embedded: NormTape,
    layers: Vec<LayerTape>,
    scratch: Scratch,
    spare: [Vec<f32>; 2],
}

/// All weights except the table of pieces, of which a corpus needs only a few rows.
#[derive(Clone)]
pub(crate) struct Transformer {
    pub config: Config,
    /// From the first position in use, with the first segment's vector added.
    positions: Table,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Transformer {
    /// Encodes a batch, and shows `watch` the embeddings (0) and each layer's output (from 1).
    pub fn forward(
        &self,
        pieces: &Table,
        batch: &Batch,
        tape: &mut Tape,
        purpose: Purpose,
        mut watch: impl FnMut(usize, &[f32]),
    ) {
        let (config, keep) = (&self.config, purpose == Purpose::Train);
        tape.stream.clear();
        tape.embedded.branch.clear();
        for (position, piece) in batch.pieces() {
            tape.stream.extend_from_slice(pieces.row(piece));
            tape.embedded.branch.extend_from_slice(self.positions.row(position));
        }
        self.norm.forward(&mut tape.stream, &mut tape.embedded);
        batch.drop_out(0, &mut tape.stream, config.width);
        watch(0, &tape.stream);
        tape.layers.resize_with(self.layers.len(), LayerTape::default);
        for (layer, weights) in self.layers.iter().enumerate() {
            let values = &mut tape.layers[if keep { layer } else { 0 }];
            let place = Place { config, batch, layer };
            weights.forward(place, &mut tape.stream, values, &mut tape.scratch, keep);
            watch(layer + 1, &tape.stream);
        }
    }

    /// Carries the gradient in `tape.stream` back through a forward pass made for training.
    pub fn backward(&self, batch: &Batch, tape: &mut Tape) {
        let Tape { stream, embedded, layers, scratch, spare } = tape;
        for (layer, (weights, values)) in self.layers.iter().zip(layers).enumerate().rev() {
            let place = Place { config: &self.config, batch, layer };
            weights.backward(place, stream, values, scratch, spare);
        }
        batch.drop_out(0, stream, self.config.width);
        self.norm.backward(batch.lengths(), stream, embedded);
    }

    /// Adds the gradient of all weights from the tapes of backward passes.
    pub fn gather(&mut self, pieces: &mut Table, batches: &[Batch], tapes: &[Tape]) {
        let linears = self.layers.iter_mut().enumerate().flat_map(|(layer, weights)| {
            weights.linears.iter_mut().enumerate().map(move |(at, linear)| (layer, at, linear))
        });
        parallel::map(linears, |(layer, at, linear)| {
            linear.gather(&Vec::from_iter(tapes.iter().map(|tape| tape.layers[layer].around(at))));
        });
        for (batch, tape) in batches.iter().zip(tapes) {
            for (weights, values) in self.layers.iter_mut().zip(&tape.layers) {
                weights
                    .norms
                    .iter_mut()
                    .zip(&values.norms)
                    .for_each(|(norm, own)| norm.gather(own));
            }
            self.norm.gather(&tape.embedded);
            for ((position, piece), row) in
                batch.pieces().zip(tape.stream.chunks(self.config.width))
            {
                self.positions.gather(position, 1.0, row);
                pieces.gather(piece, 1.0, row);
            }
        }
    }

    /// Everything that training changes, from the input to the output.
    pub fn parts(&mut self) -> Vec<&mut dyn Trainable> {
        let mut parts: Vec<&mut dyn Trainable> = vec![&mut self.positions, &mut self.norm];
        for Layer { linears, norms } in &mut self.layers {
            parts.extend(linears.iter_mut().map(|linear| linear as &mut dyn Trainable));
            parts.extend(norms.iter_mut().map(|norm| norm as &mut dyn Trainable));
        }
        parts
    }
}
