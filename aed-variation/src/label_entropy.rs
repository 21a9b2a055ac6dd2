//! Label entropy (Hollenstein, Schneider and Webber 2016). A form that nearly always has one label
//! has a low entropy H, in bits, and its exceptions are suspicious. They score 1 / (1 + H).
//!
//! **Weak spots.** It sees no context, so a rare but right sense of a word scores as an error, and
//! a form that occurs once is never scored.
//!
//! **Departures.** The paper ranks forms. This scores their occurrences: those with a minority
//! label, and all that tie for the commonest one. The rest score 0.

use aed_core::{DetectorSpec, LabelId, Result, Scores, Task};

use crate::forms::{score_minorities, surfaces};
use crate::without_evidence::scorer;

/// The score of each occurrence, suggesting its form's commonest label.
pub fn score(forms: &[impl AsRef<str>], labels: &[LabelId]) -> Result<Scores> {
    score_minorities(forms, labels, |form| 1.0 / (1.0 + form.entropy / std::f64::consts::LN_2))
}

aed_core::register!(DetectorSpec {
    name: "label-entropy",
    summary: "Exceptions to a form that nearly always has one label",
    reference: "Hollenstein et al. 2016",
    tasks: Task::SEQUENCES,
    settings: &[],
    build: |_| scorer(|view| score(&surfaces(view), view.labels())),
});
