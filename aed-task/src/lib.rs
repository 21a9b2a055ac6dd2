//! Labelled corpora of every task, and the way from one to the flat view that detectors see.
//!
//! ```
//! use aed_task::Scheme;
//!
//! let decoded = Scheme::Bio.decode(&["B-PER", "I-PER", "O", "B-LOC"]);
//! assert_eq!(Scheme::Bioes.encode(&decoded.spans, 4)?, ["B-PER", "E-PER", "O", "S-LOC"]);
//! # Ok::<(), aed_core::Error>(())
//! ```

mod annotation;
mod corpus;
mod scheme;

pub use annotation::{Annotation, Edit};
pub use corpus::{Corpus, CorpusBuilder, PRESENT};
pub use scheme::{Decoded, InvalidTag, Scheme, Span};
