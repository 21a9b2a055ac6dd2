//! Pretrained encoders and neural learners, on the CPU and in Rust alone.
//!
//! - [`Encoder`] embeds texts or words with BERT, DistilBERT, RoBERTa or XLM-R.
//! - [`Classifier`] runs such a model that was already trained for some labels.
//! - The learners `transformer` and `bilstm` join the [registry](aed_core::Registry) of any program
//!   that links this crate.
//!
//! ```no_run
//! use aed_core::{Embedder, Silent, Task, Texts, Unit};
//! use aed_neural::{Encoder, EncoderOptions, default_encoder};
//!
//! let texts = Texts::from_texts(["My card has not arrived", "Where is my card?"]);
//! let encoder = Encoder::open(default_encoder(Task::Text, &texts), &EncoderOptions::default())?;
//! assert_eq!(encoder.embed(&texts, Unit::Text, &Silent)?.dim(), (2, 384));
//! # Ok::<(), aed_core::Error>(())
//! ```

mod bilstm;
mod cache;
mod choice;
mod classifier;
mod encoder;
mod error;
mod files;
mod fine_tuning;
mod kernel;
mod layers;
mod modules;
mod options;
mod pretrained;
mod readout;
mod splitter;
#[cfg(test)]
mod tests;
mod training;
mod transformer;
mod windows;

pub use cache::{EmbeddingCache, Usage};
pub use choice::default_encoder;
pub use classifier::Classifier;
pub use encoder::Encoder;
pub use error::ModelError;
pub use files::Hub;
pub use options::{EncoderOptions, Precision};
