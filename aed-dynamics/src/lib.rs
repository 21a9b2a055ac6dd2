//! Detectors that watch a model learn: it fits wrong labels late, or not at all.
//!
//! [`data_map`] and [`aum`] read a record of one training run, as tables of epochs × instances in
//! `f32` or `f64`. The two spotters choose each epoch's examples themselves; drive a [`Spotter`]
//! from your own training loop, or let [`steer`] drive a [`Trainer`](aed_core::Trainer).
//!
//! ```
//! // The probability of each instance's label, after each of two epochs.
//! let given = ndarray::array![[0.5, 0.25], [1.0, 0.25]];
//! assert_eq!(aed_dynamics::data_map::score(given.view())?, [0.25, 0.75]);
//! # Ok::<(), aed_core::Error>(())
//! ```

pub mod aum;
pub mod curriculum_spotter;
pub mod data_map;
pub mod leitner_spotter;
mod record;
mod spotter;

pub use spotter::{Outcome, Spotter, steer};
