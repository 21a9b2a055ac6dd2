//! Weighted discrepancy (Hollenstein, Schneider and Webber 2016): a form's (largest count −
//! smallest count) × occurrences / number of labels.
//!
//! **Weak spots.** It sees no context, frequent words dominate, and an evenly split form scores 0.
//!
//! **Departures.** The paper ranks forms. This gives the score to the occurrences with a minority
//! label, and 0 to the rest.

use aed_core::{DetectorSpec, LabelId, NO_LABEL, Result, Scores, Setting, Task};
use aed_math::tally::Tally;

use crate::forms::{caseless, score_minorities, surfaces};
use crate::without_evidence::scorer;

/// The score of each occurrence, suggesting its form's commonest label.
pub fn score(forms: &[impl AsRef<str>], labels: &[LabelId]) -> Result<Scores> {
    score_minorities(forms, labels, |form| {
        f64::from(form.largest - form.smallest) * f64::from(form.total) / f64::from(form.distinct)
    })
}

/// The paper's variant for multiword spans, where label 0 marks an unannotated occurrence. The
/// rarer side scores |annotated − unannotated| × annotated, whatever the types.
pub fn score_multiword(forms: &[impl AsRef<str>], labels: &[LabelId]) -> Result<Scores> {
    let forms = caseless(forms);
    let side = |&label: &LabelId| if label == NO_LABEL { label } else { label.min(1) };
    let sides = Vec::from_iter(labels.iter().map(side));
    let tally = Tally::new(&forms, &sides)?;
    let values = (0..labels.len()).map(|row| {
        let form = tally.group(row);
        let annotated = if sides[row] == 0 { form.largest } else { form.smallest };
        let discrepancy = f64::from(form.largest - form.smallest) * f64::from(annotated);
        if tally.is_contested(row) { discrepancy } else { 0.0 }
    });
    let suggestions = Some(Tally::new(&forms, labels)?.majorities());
    Ok(Scores { values: values.collect(), suggestions })
}

aed_core::register!(DetectorSpec {
    name: "weighted-discrepancy",
    summary: "Rare labels of a form, weighted by how frequent and lopsided the form is",
    reference: "Hollenstein et al. 2016",
    tasks: Task::SEQUENCES,
    settings: &[Setting {
        name: "multiword",
        default: "false",
        help: "For spans, compare only annotated with unannotated occurrences",
    }],
    build: |settings| {
        let multiword = settings.switch("multiword")?;
        scorer(move |view| match view.task() {
            Task::Span if multiword => score_multiword(&surfaces(view), view.labels()),
            _ => score(&surfaces(view), view.labels()),
        })
    },
});
