//! Learners that need no pretrained model, and cross-validation for any learner.
//!
//! ```
//! use aed_core::{Dataset, Learner, Silent, Texts, Unit};
//! use aed_learn::{CrossValidation, Folds, Logistic};
//!
//! let topics = ["play jazz", "will it rain"];
//! let texts = Texts::from_texts((0..40).map(|item| format!("{} {item}", topics[item % 2])));
//! let mut labels: Vec<u32> = (0..40).map(|item| item % 2).collect();
//! labels[6] = 1;
//!
//! let dataset = Dataset::new(&texts, Unit::Text, 2);
//! let items: Vec<u32> = (0..40).collect();
//! let folds = Folds::new(dataset, &items, &[], &labels, 5, 0)?;
//! let trainer = Logistic::default().prepare(dataset)?;
//! let validation =
//!     CrossValidation { trainer: &*trainer, folds: &folds, labels: &labels, weights: None, seed: 0 };
//! assert_eq!(validation.run(&Silent)?.labels[6], 0);
//! # Ok::<(), aed_core::Error>(())
//! ```

pub mod baseline;
pub mod bayes;
pub mod calibration;
pub mod chain;
pub mod embedder;
pub mod fasttext;
pub mod features;
mod folds;
mod linear;
pub mod robust;
pub mod trees;
mod validation;

pub use folds::Folds;
pub use linear::{Crf, LinearOptions, Logistic, MaxEnt, check_examples, check_items};
pub use validation::CrossValidation;
