//! Labelled corpora of every task, and the way from one to the flat view that detectors see.
//!
//! A [`Corpus`] holds what was annotated. A [`Problem`] lays that out as rows for a learner, and a
//! [`Projection`] carries what the learner says about rows over to the instances of a view.
//!
//! ```
//! use aed_task::Scheme;
//!
//! let decoded = Scheme::Bio.decode(&["B-PER", "I-PER", "O", "B-LOC"]);
//! assert_eq!(Scheme::Bioes.encode(&decoded.spans, 4)?, ["B-PER", "E-PER", "O", "S-LOC"]);
//! # Ok::<(), aed_core::Error>(())
//! ```

mod annotation;
mod candidates;
mod combine;
mod corpus;
mod problem;
mod projection;
mod scheme;
pub mod tags;

pub use annotation::{Annotation, Edit};
pub use corpus::{Corpus, CorpusBuilder, PRESENT};
pub use problem::{ABSENT, Framing, Problem, sort_labels};
pub use projection::Projection;
pub use scheme::{Decoded, InvalidTag, Scheme, Span};
