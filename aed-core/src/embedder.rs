use ndarray::Array2;

use crate::{Monitor, Result, Texts, Unit};

/// Turns texts or tokens into vectors. A span's vector is pooled from those of its tokens.
pub trait Embedder: Send + Sync {
    /// Units × dimensions, in item order.
    fn embed(&self, texts: &Texts, unit: Unit, monitor: &dyn Monitor) -> Result<Array2<f32>>;
}
