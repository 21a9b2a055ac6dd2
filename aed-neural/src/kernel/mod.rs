//! The arithmetic of the networks. Each row's result is the same whatever rows share its call.

pub(crate) mod activation;
mod bf16;
mod dropout;
mod product;
pub(crate) mod small;
pub(crate) mod transpose;

pub(crate) use activation::Activation;
pub(crate) use dropout::Dropout;
pub(crate) use product::{Arithmetic, Factor, Start};
