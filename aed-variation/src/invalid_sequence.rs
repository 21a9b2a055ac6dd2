//! Flags a tag that the file's scheme does not allow at its place, such as `I-LOC` after `O` in
//! BIO2. The reader notices these, and this flags the tokens or annotated spans that hold one.
//!
//! **Weak spots.** It finds faults of form only: the span itself may well be right.

use aed_core::{DetectorSpec, FaultKind, Flags, Task, View};

use crate::without_evidence::flagger;

/// Flags the instances that hold an invalid tag.
pub fn flag(view: &View) -> Flags {
    crate::faults::flag(view, FaultKind::InvalidTag)
}

aed_core::register!(DetectorSpec {
    name: "invalid-sequence",
    summary: "A tag that the file's scheme does not allow at that place",
    reference: "",
    tasks: Task::SEQUENCES,
    settings: &[],
    build: |_| flagger(|view| Ok(flag(view))),
});
