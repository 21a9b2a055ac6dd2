//! Surface forms as numbers.

use aed_core::{LabelId, Result, Scores, View};
use aed_math::tally::{Group, Tally, number};

/// The text of each instance.
pub(crate) fn surfaces(view: &View) -> Vec<&str> {
    view.instances().iter().map(|instance| view.surface(instance)).collect()
}

/// Equal numbers for forms that are equal in lower case. Each spelling is lowered only once.
pub(crate) fn caseless(forms: &[impl AsRef<str>]) -> Vec<u32> {
    let spellings = number(forms.iter().map(AsRef::as_ref));
    let mut lowered = Vec::new();
    for (form, &spelling) in forms.iter().zip(&spellings) {
        if spelling as usize == lowered.len() {
            lowered.push(form.as_ref().to_lowercase());
        }
    }
    let merged = number(lowered);
    spellings.into_iter().map(|spelling| merged[spelling as usize]).collect()
}

/// Gives each occurrence whose label is not its form's sole commonest one the form's score, and
/// all others 0.
pub(crate) fn score_minorities(
    forms: &[impl AsRef<str>],
    labels: &[LabelId],
    score: impl Fn(&Group) -> f64,
) -> Result<Scores> {
    let tally = Tally::new(caseless(forms), labels)?;
    let value = |row| if tally.is_contested(row) { score(tally.group(row)) } else { 0.0 };
    let values = (0..labels.len()).map(value).collect();
    Ok(Scores { values, suggestions: Some(tally.majorities()) })
}
