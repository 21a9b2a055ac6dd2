//! A baseline: flag every label that is rarer than the commonest one of its word, span or text.
//!
//! **Weak spots.** It flags each right but rarer sense of an ambiguous word, and cannot judge a
//! form that occurs once. Labels that tie for the commonest are not flagged.

use aed_core::{DetectorSpec, Flags, LabelId, Result, Task};
use aed_math::tally::Tally;

use crate::forms::{caseless, surfaces};
use crate::majority_label::outnumbered;
use crate::without_evidence::flagger;

/// Flags the labels that are rarer than another label of the same form, the most lopsided first.
pub fn flag(forms: &[impl AsRef<str>], labels: &[LabelId]) -> Result<Flags> {
    Ok(outnumbered(&Tally::new(caseless(forms), labels)?))
}

aed_core::register!(DetectorSpec {
    name: "majority-per-form",
    summary: "Baseline: the label is not the commonest one for these words",
    reference: "",
    tasks: Task::ALL,
    settings: &[],
    build: |_| flagger(|view| flag(&surfaces(view), view.labels())),
});
