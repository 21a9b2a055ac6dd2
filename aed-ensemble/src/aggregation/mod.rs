//! One label for each item, from the votes of several annotators or taggers.
//!
//! Make [`Ballots`] from sparse votes or a table with gaps, and fix any known labels with
//! [`Ballots::set_control`]. Every method returns a [`Consensus`], in which a tie goes to the
//! lowest label and is marked.

pub mod active;
mod agreement;
pub mod crowdlab;
pub mod mace;
pub mod sequence;

pub use aed_math::dawid_skene;
pub use aed_math::votes::{Ballots, Consensus, Pattern, Verdict, Vote};
pub use agreement::krippendorff_alpha;

/// Majority vote. A label's posterior is its share of the item's votes, and an annotator's
/// competence is the mean share of the labels that they gave.
pub fn majority(ballots: &Ballots) -> Consensus {
    Consensus::of_patterns(ballots, ballots.shares())
}
