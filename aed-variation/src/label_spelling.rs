//! Flags a label that differs from a commoner one only in letter case or surrounding spaces, as
//! the reader noticed it.
//!
//! **Weak spots.** It does not catch other typing mistakes, and a label set in which case carries
//! meaning is flagged wrongly.

use aed_core::{DetectorSpec, FaultKind, Flags, Task, View};

use crate::without_evidence::flagger;

/// Flags the instances whose label is misspelt, suggesting the usual spelling.
pub fn flag(view: &View) -> Flags {
    crate::faults::flag(view, FaultKind::Spelling)
}

aed_core::register!(DetectorSpec {
    name: "label-spelling",
    summary: "A label that differs from a commoner one only in letter case or spaces",
    reference: "",
    tasks: Task::ALL,
    settings: &[],
    build: |_| flagger(|view| Ok(flag(view))),
});
