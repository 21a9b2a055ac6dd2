//! From the hidden states of a window's pieces to one row for each of its texts or words.

use aed_core::Unit;
use aed_math::vector::{add_scaled, scale};

use crate::kernel::Activation;
use crate::layers::Linear;
use crate::windows::Context;

/// How the pieces of a span become one vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pooling {
    First,
    Largest,
    Mean,
    /// The sum over the root of the number of pieces.
    RootMean,
}

impl Pooling {
    /// Adds `weight` times the pooled rows to `target`, which is one row wide.
    pub fn add(self, rows: &[f32], weight: f32, target: &mut [f32]) {
        let (width, count) = (target.len(), (rows.len() / target.len()) as f32);
        let mut pooled = rows[..width].to_vec();
        for row in rows.chunks_exact(width).skip(1) {
            match self {
                Self::First => break,
                Self::Largest => pooled.iter_mut().zip(row).for_each(|(a, b)| *a = a.max(*b)),
                Self::Mean | Self::RootMean => add_scaled(&mut pooled, 1.0, row),
            }
        }
        match self {
            Self::Mean => scale(&mut pooled, count.recip()),
            Self::RootMean => scale(&mut pooled, count.sqrt().recip()),
            Self::First | Self::Largest => {}
        }
        add_scaled(target, weight, &pooled);
    }
}

/// What is asked of a pretrained model.
#[derive(Clone)]
pub(crate) struct Readout {
    pub unit: Unit,
    pub context: Context,
    /// The most pieces in a window.
    pub longest: usize,
    /// How many of the last layers are averaged.
    pub layers: usize,
    /// The results of these stand side by side.
    pub poolings: Vec<Pooling>,
    /// Applied in turn to the pooled vectors.
    pub head: Vec<(Linear, Activation)>,
    /// A hash of the head's weights that come from other files than the encoder's.
    pub foreign_weights: u64,
}

impl Readout {
    /// The last layer of each sentence or text alone, pooled in one way.
    pub fn new(unit: Unit, pooling: Pooling, longest: usize) -> Self {
        let (context, poolings) = (Context::Sentence, vec![pooling]);
        Self { unit, context, longest, layers: 1, poolings, head: Vec::new(), foreign_weights: 0 }
    }

    /// The width of a result, for hidden states of width `hidden`.
    pub fn width(&self, hidden: usize) -> usize {
        self.head.last().map_or(hidden * self.poolings.len(), |(linear, _)| linear.outputs())
    }

    /// Tells readouts of one model apart.
    pub fn describe(&self) -> String {
        let activations = Vec::from_iter(self.head.iter().map(|(_, activation)| activation));
        format!("{} {:?} {activations:?} {}", self.layers, self.poolings, self.foreign_weights)
    }

    pub fn apply_head(&self, mut rows: Vec<f32>) -> Vec<f32> {
        for (linear, activation) in &self.head {
            linear.forward(&std::mem::take(&mut rows), &mut rows);
            activation.apply(&mut rows);
        }
        rows
    }
}
