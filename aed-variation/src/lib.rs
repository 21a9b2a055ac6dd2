//! Detectors that need no model: they look for the same words with different labels, and for
//! labels that are wrong in form.
//!
//! Each is registered by name, and is also a plain function. Words are compared in lower case,
//! and an instance labelled [`NO_LABEL`](aed_core::NO_LABEL) is ignored.
//!
//! ```
//! let words = ["the", "The", "the", "the", "cat"];
//! let tags = [0, 0, 0, 1, 1];
//! let scores = aed_variation::weighted_discrepancy::score(&words, &tags)?;
//! assert_eq!(scores.values, [0.0, 0.0, 0.0, 4.0, 0.0]);
//! # Ok::<(), aed_core::Error>(())
//! ```

mod faults;
mod forms;
pub mod invalid_sequence;
pub mod label_entropy;
pub mod label_spelling;
pub mod majority_label;
pub mod majority_per_form;
pub mod variation_ngrams;
pub mod weighted_discrepancy;
mod without_evidence;
