//! The encoder's weights under the names that `transformers` gives them.

use aed_math::parallel;
use aed_math::vector::add_scaled;

use super::layer::Layer;
use super::{Config, Family, Transformer};
use crate::ModelError;
use crate::files::{Tensors, Weights};
use crate::kernel::Arithmetic;
use crate::layers::{Linear, Norm, Table};

const PIECES: &str = "embeddings.word_embeddings.weight";
const POSITIONS: &str = "embeddings.position_embeddings.weight";
const SEGMENTS: &str = "embeddings.token_type_embeddings.weight";
const NORM: &str = "embeddings.LayerNorm";

/// The names within a layer. Query, key and value are three tensors but one product.
struct Names {
    layers: &'static str,
    linears: [&'static [&'static str]; 4],
    norms: [&'static str; 2],
}

const BERT: Names = Names {
    layers: "encoder.layer",
    linears: [
        &["attention.self.query", "attention.self.key", "attention.self.value"],
        &["attention.output.dense"],
        &["intermediate.dense"],
        &["output.dense"],
    ],
    norms: ["attention.output.LayerNorm", "output.LayerNorm"],
};

const DISTILBERT: Names = Names {
    layers: "transformer.layer",
    linears: [
        &["attention.q_lin", "attention.k_lin", "attention.v_lin"],
        &["attention.out_lin"],
        &["ffn.lin1"],
        &["ffn.lin2"],
    ],
    norms: ["sa_layer_norm", "output_layer_norm"],
};

/// Whether a backward pass will follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Predict,
    Train,
}

/// Reads an encoder from a weights file.
pub(crate) struct Loader {
    pub weights: Weights,
    pub config: Config,
    /// A model with a head keeps its encoder under its family's name.
    pub prefix: &'static str,
}

impl Loader {
    pub fn new(weights: Weights, config: Config) -> Result<Self, ModelError> {
        let mut prefixes = ["bert.", "distilbert.", "roberta."].into_iter();
        let prefix =
            prefixes.find(|prefix| weights.has(&format!("{prefix}{PIECES}"))).unwrap_or("");
        let loader = Self { weights, config, prefix };
        loader.pieces(&[])?;
        Ok(loader)
    }

    /// The vectors of some pieces, whose ids must be below the size of the vocabulary.
    pub fn pieces(&self, ids: &[u32]) -> Result<Table, ModelError> {
        let Config { vocabulary, width, .. } = self.config;
        let name = format!("{}{PIECES}", self.prefix);
        Ok(Table::new(self.weights.rows(&name, [vocabulary, width], ids)?, width))
    }

    pub fn transformer(
        &self,
        arithmetic: Arithmetic,
        purpose: Purpose,
    ) -> Result<Transformer, ModelError> {
        let (config, prefix, width) = (self.config.clone(), self.prefix, self.config.width);
        let mut positions =
            self.weights.read(&format!("{prefix}{POSITIONS}"), &[config.positions, width])?;
        positions.drain(..config.first_position() * width);
        if config.family != Family::Distilbert {
            let name = format!("{prefix}{SEGMENTS}");
            let segments =
                self.weights.read(&name, &[self.weights.length(&name)?.max(1), width])?;
            positions.chunks_exact_mut(width).for_each(|row| add_scaled(row, 1.0, &segments));
        }
        Ok(Transformer {
            positions: Table::new(positions, width),
            norm: self.norm(&format!("{prefix}{NORM}"))?,
            layers: parallel::try_map(0..config.layers, |at| self.layer(at, arithmetic, purpose))?,
            config,
        })
    }

    fn layer(
        &self,
        layer: usize,
        arithmetic: Arithmetic,
        purpose: Purpose,
    ) -> Result<Layer, ModelError> {
        let (names, Config { width, inner_width, .. }) = (Names::of(&self.config), &self.config);
        let path = |name: &str| format!("{}{}.{layer}.{name}", self.prefix, names.layers);
        let mut buffer = Vec::new();
        let mut linear = |at: usize, shape: [usize; 2]| {
            let mut bias = Vec::new();
            buffer.clear();
            for name in names.linears[at] {
                self.weights.append(&format!("{}.weight", path(name)), &shape, &mut buffer)?;
                self.weights.append(&format!("{}.bias", path(name)), &shape[..1], &mut bias)?;
            }
            Ok::<_, ModelError>(match purpose {
                Purpose::Predict => Linear::frozen(arithmetic, &buffer, bias),
                Purpose::Train => Linear::new(arithmetic, buffer.clone(), bias),
            })
        };
        let (square, up, down) = ([*width; 2], [*inner_width, *width], [*width, *inner_width]);
        Ok(Layer {
            linears: [linear(0, square)?, linear(1, square)?, linear(2, up)?, linear(3, down)?],
            norms: [self.norm(&path(names.norms[0]))?, self.norm(&path(names.norms[1]))?],
        })
    }

    fn norm(&self, name: &str) -> Result<Norm, ModelError> {
        // The first BERT checkpoints still use TensorFlow's names.
        let old = self.weights.has(&format!("{name}.gamma"));
        let [scale, shift] = (if old { ["gamma", "beta"] } else { ["weight", "bias"] })
            .map(|part| self.weights.read(&format!("{name}.{part}"), &[self.config.width]));
        Ok(Norm { scale: scale?.into(), shift: shift?.into(), epsilon: self.config.epsilon })
    }
}

impl Names {
    fn of(config: &Config) -> Self {
        if config.family == Family::Distilbert { DISTILBERT } else { BERT }
    }
}

impl Transformer {
    /// The tensors from which a [`Loader`] reads this trainable encoder again.
    pub fn tensors(&self, pieces: Vec<f32>) -> Tensors {
        let (names, width) = (Names::of(&self.config), self.config.width);
        let mut tensors = Tensors::default();
        tensors.add_rows(PIECES, pieces, width);
        let unused = vec![0.0; self.config.first_position() * width];
        tensors.add_rows(POSITIONS, [&unused[..], &self.positions.rows.values].concat(), width);
        tensors.add_rows(SEGMENTS, vec![0.0; width], width);
        let mut norms = vec![(NORM.to_owned(), &self.norm)];
        for (at, layer) in self.layers.iter().enumerate() {
            let path = |name: &str| format!("{}.{at}.{name}", names.layers);
            norms.extend(names.norms.map(path).into_iter().zip(&layer.norms));
            for (names, linear) in names.linears.iter().zip(&layer.linears) {
                let outputs = linear.outputs() / names.len();
                let weights = linear.weights.values.chunks(outputs * linear.inputs());
                for (name, (weights, bias)) in
                    names.iter().zip(weights.zip(linear.bias.values.chunks(outputs)))
                {
                    tensors.add_linear(&path(name), weights, bias);
                }
            }
        }
        for (name, norm) in norms {
            tensors.add(&format!("{name}.weight"), norm.scale.values.clone());
            tensors.add(&format!("{name}.bias"), norm.shift.values.clone());
        }
        tensors
    }
}
