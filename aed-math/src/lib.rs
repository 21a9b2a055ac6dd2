//! The one home of routines that several families of aed need.
//!
//! ```
//! let mut row = [0.0, 2.0_f32.ln(), 0.0];
//! aed_math::vector::softmax(&mut row);
//! assert!((row[1] - 0.5).abs() < 1e-6);
//! assert_eq!(aed_math::vector::argmax(&row), 1);
//! ```

pub mod dawid_skene;
pub mod information;
#[cfg(feature = "matmul")]
pub mod matmul;
pub mod parallel;
pub mod random;
pub mod ranking;
pub mod tally;
pub mod vector;
pub mod votes;
