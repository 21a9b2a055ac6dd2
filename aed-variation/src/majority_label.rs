//! A baseline: flag every label that is rarer than the commonest one in the corpus.
//!
//! **Weak spots.** It knows nothing about the text. It shows what guessing achieves.

use aed_core::{DetectorSpec, Flags, LabelId, Result, Task};
use aed_math::tally::Tally;

use crate::without_evidence::flagger;

/// Flags the labels that are rarer than another, the rarest first.
pub fn flag(labels: &[LabelId]) -> Result<Flags> {
    Ok(outnumbered(&Tally::new(labels.iter().map(|_| ()), labels)?))
}

pub(crate) fn outnumbered(tally: &Tally) -> Flags {
    tally.flags(|row| tally.is_contested(row) && tally.count(row) < tally.group(row).largest)
}

aed_core::register!(DetectorSpec {
    name: "majority-label",
    summary: "Baseline: the label is not the commonest one",
    reference: "",
    tasks: Task::ALL,
    settings: &[],
    build: |_| flagger(|view| flag(view.labels())),
});
