//! The parts that the networks are made of, each with its backward pass.
//!
//! Values are plain slices, one row after the other. A backward pass has two halves: the gradient
//! of the inputs, which shards of a batch compute side by side, and the gradient of the weights,
//! which is then gathered from all shards in a fixed order.

pub(crate) mod attention;
mod linear;
mod norm;
mod optimiser;
mod table;

pub(crate) use linear::Linear;
pub(crate) use norm::{Norm, NormTape};
pub(crate) use optimiser::{AdamW, Parameter, Trainable, Update};
pub(crate) use table::Table;

/// The first `length` values of a reused buffer, which may hold anything.
pub(crate) fn sized(buffer: &mut Vec<f32>, length: usize) -> &mut [f32] {
    buffer.resize(length, 0.0);
    buffer
}
