//! Finding a model's files, and reading them.

#[cfg(feature = "hub")]
mod download;
mod hub;
mod weights;

use std::path::Path;

pub use hub::Hub;
use serde::de::DeserializeOwned;
pub(crate) use weights::{Tensors, Weights};

use crate::ModelError;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const SENTENCE_CONFIG: &str = "sentence_bert_config.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";

/// The ways to store a tokenizer, the best first.
pub(crate) const TOKENIZERS: [&[&str]; 3] =
    [&["tokenizer.json"], &["vocab.txt"], &["vocab.json", "merges.txt"]];

pub(crate) fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T, ModelError> {
    let bytes = std::fs::read(file).map_err(|error| ModelError::io(file, error))?;
    serde_json::from_slice(&bytes).map_err(|error| ModelError::damaged(file, error))
}

/// The default value if there is no such file.
pub(crate) fn read_optional_json<T: DeserializeOwned + Default>(
    file: &Path,
) -> Result<T, ModelError> {
    if file.exists() { read_json(file) } else { Ok(T::default()) }
}
