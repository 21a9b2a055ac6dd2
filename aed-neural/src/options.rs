use std::path::PathBuf;

use crate::Hub;

/// How a model's matrix products are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// With 16-bit inputs and 32-bit sums where the processor has AVX-512 BF16, which is about
    /// twice as fast; otherwise as [`F32`](Self::F32).
    #[default]
    Auto,
    /// In 32 bits throughout.
    F32,
}

impl Precision {
    /// Each choice under the name that users give it.
    pub const NAMES: &[(&str, Self)] = &[("auto", Self::Auto), ("f32", Self::F32)];
}

/// How to open an [`Encoder`](crate::Encoder) or a [`Classifier`](crate::Classifier).
#[derive(Clone, Debug, Default)]
pub struct EncoderOptions {
    /// The folder of the [`EmbeddingCache`](crate::EmbeddingCache); none keeps nothing on disk.
    pub cache: Option<PathBuf>,
    /// How products are computed.
    pub precision: Precision,
    /// Where models are found by name.
    pub hub: Hub,
}
