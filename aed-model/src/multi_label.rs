//! Multi-label classification, with each class as a yes-or-no problem of its own.
//!
//! Labels are the list of classes of each item, which may be empty. Probabilities are items ×
//! classes, and a row need not sum to 1.

use aed_core::{Error, LabelId, Probabilities, RaggedArray, Result};
use aed_math::parallel;
use ndarray::Array2;

use crate::Table;
use crate::confident_learning::{self, Options};
use crate::quality::{self, Pooling, Quality};
use crate::table::check_label;

/// One class as the two columns (absent, present).
#[derive(Clone, Copy)]
struct OneClass<T>(T, usize);

impl<T: Table> Table for OneClass<T> {
    fn row_count(self) -> usize {
        self.0.row_count()
    }

    fn class_count(self) -> usize {
        2
    }

    fn visit_row(self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let present = self.0.probability(row, self.1);
        visit(0, 1.0 - present);
        visit(1, present);
    }

    fn probability(self, row: usize, class: usize) -> f64 {
        let present = self.0.probability(row, self.1);
        if class == 1 { present } else { 1.0 - present }
    }
}

/// What `solve` makes of each class's problem, one class after the other.
fn by_class<T: Table, V: Send>(
    labels: &RaggedArray<LabelId>,
    probabilities: T,
    solve: impl Fn(&[LabelId], OneClass<T>) -> Result<V> + Send + Sync,
) -> Result<Vec<V>> {
    Error::check_length("rows of probabilities", labels.len(), probabilities.row_count())?;
    let classes = probabilities.class_count();
    for (row, given) in labels.rows().enumerate() {
        given.iter().try_for_each(|&label| check_label(row, label, classes))?;
        let mut checked = Ok(());
        probabilities.visit_row(row, |_, value| {
            if checked.is_ok() && !(0.0..=1.0).contains(&value) {
                checked = Probabilities::check_row(row, [value, 1.0 - value]);
            }
        });
        checked?;
    }
    parallel::try_map(0..classes, |class| {
        let has = |given: &[LabelId]| LabelId::from(given.contains(&(class as LabelId)));
        solve(&Vec::from_iter(labels.rows().map(has)), OneClass(probabilities, class))
    })
}

/// For each item, the classes that confident learning finds wrongly present or absent.
pub fn find_class_issues(
    labels: &RaggedArray<LabelId>,
    probabilities: impl Table,
    options: &Options,
) -> Result<RaggedArray<LabelId>> {
    let flagged = by_class(labels, probabilities, |labels, table| {
        let flags = confident_learning::find_issues(labels, table, options)?;
        Ok(Vec::from_iter((0..flags.len()).filter(|&item| flags[item])))
    })?;
    let mut classes = vec![Vec::new(); labels.len()];
    for (class, items) in (0..).zip(flagged) {
        items.into_iter().for_each(|item| classes[item].push(class));
    }
    Ok(classes.into_iter().collect())
}

/// Whether any class of each item is thought wrong.
pub fn find_issues(
    labels: &RaggedArray<LabelId>,
    probabilities: impl Table,
    options: &Options,
) -> Result<Vec<bool>> {
    Ok(find_class_issues(labels, probabilities, options)?.sizes().map(|n| n > 0).collect())
}

/// The quality of each item's presence or absence of each class: items × classes.
pub fn class_scores(
    labels: &RaggedArray<LabelId>,
    probabilities: impl Table,
    quality: Quality,
) -> Result<Array2<f64>> {
    let rate = |labels: &[LabelId], table| quality::scores(labels, table, quality);
    let columns = by_class(labels, probabilities, rate)?;
    Ok(Array2::from_shape_fn((labels.len(), columns.len()), |(item, class)| columns[class][item]))
}

/// The quality of each item's set of classes. Low is suspicious.
pub fn scores(
    labels: &RaggedArray<LabelId>,
    probabilities: impl Table,
    quality: Quality,
    pooling: Pooling,
) -> Result<Vec<f64>> {
    let table = class_scores(labels, probabilities, quality)?;
    pooling.pool_all(labels.len(), |item| table.row(item).to_slice().unwrap_or_default())
}
