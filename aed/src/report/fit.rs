use aed_core::{LabelId, NO_LABEL};
use aed_task::Problem;
use serde::Serialize;

/// Below this share of the way from guessing to perfect, or this F1, a model is called weak.
const WEAK: f64 = 0.3;

/// How well the predictions behind a ranking agree with the given labels.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fit {
    /// The share of the texts, tokens or classes that are predicted as labelled.
    pub accuracy: f64,
    /// The accuracy of always predicting the commonest label.
    pub baseline: f64,
    /// The F1 of the predicted spans or classes, where most places have none.
    pub f1: Option<f64>,
    /// Whether the model is too weak for its findings to be trusted.
    pub weak: bool,
    /// Whether the predictions came from the user, not from cross-validation.
    pub supplied: bool,
    /// The accuracy of the classifier that was already trained, if there is one.
    pub model_accuracy: Option<f64>,
}

impl Fit {
    /// Compares one predicted label for each row with the checked items' labels.
    pub(crate) fn new(problem: &Problem, predicted: &[LabelId], supplied: bool) -> Self {
        let (dataset, given) = (problem.dataset(), problem.given());
        let (mut counts, mut right) = (vec![0_usize; dataset.classes], 0);
        for row in dataset.rows_of(problem.checked()).filter(|&row| given[row] != NO_LABEL) {
            counts[given[row] as usize] += 1;
            right += usize::from(given[row] == predicted[row]);
        }
        let share = |count: usize| count as f64 / counts.iter().sum::<usize>().max(1) as f64;
        let (accuracy, baseline) = (share(right), share(counts.iter().copied().max().unwrap_or(0)));
        let f1 = problem.has_unannotated_label().then(|| f1(problem, predicted));
        let skill = f1.unwrap_or((accuracy - baseline) / (1.0 - baseline).max(f64::EPSILON));
        Self { accuracy, baseline, f1, weak: skill < WEAK, supplied, model_accuracy: None }
    }
}

fn f1(problem: &Problem, predicted: &[LabelId]) -> f64 {
    let (mut shared, mut total) = (0, 0);
    for &item in problem.checked() {
        let annotated = |labels: &[LabelId]| {
            let mut targets = problem.targets(&labels[problem.dataset().rows(item)]);
            targets.retain(|&(_, label)| label != 0);
            targets
        };
        let (given, predicted) = (annotated(problem.given()), annotated(predicted));
        shared += given.iter().filter(|target| predicted.binary_search(target).is_ok()).count();
        total += given.len() + predicted.len();
    }
    2.0 * shared as f64 / total.max(1) as f64
}
