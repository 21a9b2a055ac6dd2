//! The vocabulary that every part of aed shares. It holds no algorithms.
//!
//! A corpus is flattened into a [`View`]: one [`Instance`] per labelled thing, whatever the task.
//! Row `i` of all [`Evidence`] is instance `i`, so a [`Scorer`] or [`Flagger`] is written once for
//! texts, tokens and spans. Higher always means more suspicious.
//!
//! A detector is one type and one registration:
//!
//! ```
//! use aed_core::{Context, Detector, DetectorSpec, Need, Result, Scorer, Scores, Task};
//!
//! struct Doubt;
//!
//! impl Scorer for Doubt {
//!     fn needs(&self) -> Vec<Need> {
//!         vec![Need::Probabilities]
//!     }
//!
//!     fn score(&self, context: &Context) -> Result<Scores> {
//!         let probabilities = context.evidence.probabilities()?.view();
//!         let rows = probabilities.rows().into_iter().zip(context.view.labels());
//!         Ok(rows.map(|(row, &label)| 1.0 - f64::from(row[label as usize])).collect())
//!     }
//! }
//!
//! aed_core::register!(DetectorSpec {
//!     name: "doubt",
//!     summary: "One minus the probability of the given label",
//!     reference: "",
//!     tasks: Task::ALL,
//!     settings: &[],
//!     build: |_| Ok(Detector::scorer(Doubt)),
//! });
//!
//! assert!(aed_core::Registry::linked()?.detector("doubt").is_ok());
//! # Ok::<(), aed_core::Error>(())
//! ```

#[cfg(feature = "conformance")]
pub mod conformance;
mod dataset;
mod detector;
mod embedder;
mod error;
mod evidence;
mod instance;
mod labels;
mod learner;
mod monitor;
mod ragged;
mod registry;
mod settings;
mod texts;
mod view;

pub use dataset::{Dataset, Examples, Inputs, Unit};
pub use detector::{Context, Detection, Detector, Flagger, Flags, Kind, Scorer, Scores};
pub use embedder::Embedder;
pub use error::{Error, Result};
pub use evidence::{
    DropoutSamples, Dynamics, Embeddings, Evidence, Need, Probabilities, Training, Votes,
};
pub use instance::{Instance, Target, Task};
pub use labels::{LabelId, LabelSet, NO_LABEL};
pub use learner::{Learner, Model, Network, Prediction, Predictor, Trainer};
pub use monitor::{Monitor, Silent};
pub use ragged::RaggedArray;
pub use registry::{Abilities, DetectorFactory, DetectorSpec, LearnerSpec, Registry};
pub use settings::{Setting, SettingValues, Settings};
pub use texts::Texts;
pub use view::{Fault, FaultKind, View};

/// Registers a [`DetectorSpec`] or a [`LearnerSpec`] with every program that links this crate.
pub use inventory::submit as register;
pub use ndarray;
