use aed_core::{Detection, Fault, FaultKind, Instance, LabelId, NO_LABEL, RaggedArray, Task, View};
use aed_model::quality::Pooling;

use crate::{Config, DEFAULT_RANKING, Result, SentenceScore};

/// A score, a flag and a suggestion for each instance of a view.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdicts {
    /// Higher is more suspicious.
    pub scores: Vec<f64>,
    /// Whether the label is thought wrong.
    pub flagged: Vec<bool>,
    /// Another label than the given one, or [`NO_LABEL`].
    pub suggestions: Vec<LabelId>,
}

impl Verdicts {
    /// Completes a detector's output: a scorer flags by the configured cut-off.
    pub(crate) fn new(detector: &str, detection: Detection, view: &View, config: &Config) -> Self {
        let Detection { scores, flagged, suggestions } = detection;
        let mut suggestions = suggestions.unwrap_or_else(|| vec![NO_LABEL; view.len()]);
        let unchanged =
            suggestions.iter_mut().zip(view.labels()).filter(|(new, given)| **new == **given);
        unchanged.for_each(|(new, _)| *new = NO_LABEL);
        let flagged = flagged.filter(|_| config.cutoff.is_none()).unwrap_or_else(|| {
            let cutoff =
                config.cutoff.unwrap_or_else(|| cutoff_for_share(&scores, view, config.flag_share));
            scores.iter().map(|&score| score >= cutoff).collect()
        });
        let mut verdicts = Self { scores, flagged, suggestions };
        if detector == DEFAULT_RANKING {
            verdicts.flag_faults(view);
        }
        verdicts
    }

    /// A fault is certain. An invalid tag hints at a wrong span, so it ranks first. A misspelt label
    /// is usually one of many, which would hide all else, so it keeps its rank.
    fn flag_faults(&mut self, view: &View) {
        let highest = self.scores.iter().copied().fold(1.0, f64::max);
        for fault in view.faults() {
            for instance in view.by_item().range(fault.item as usize) {
                if is_at(fault, &view.instances()[instance], view.task()) {
                    self.flagged[instance] = true;
                    if fault.kind == FaultKind::InvalidTag {
                        self.scores[instance] = highest;
                    }
                }
            }
        }
    }

    /// Several detectors as one: the mean of their ranks as a share, flagged where at least half
    /// flag, with the first suggestion that any makes.
    pub(crate) fn merge(mut each: Vec<Self>) -> Self {
        if each.len() <= 1 {
            return each.pop().unwrap_or_default();
        }
        let (count, length) = (each.len(), each[0].scores.len());
        let mut scores = vec![0.0; length];
        for verdicts in &each {
            let ranks = aed_math::ranking::mean_ranks(&verdicts.scores);
            scores
                .iter_mut()
                .zip(ranks)
                .for_each(|(score, rank)| *score += rank / (count * length) as f64);
        }
        let flagged =
            (0..length).map(|i| 2 * each.iter().filter(|v| v.flagged[i]).count() >= count);
        let suggestion =
            |i: usize| each.iter().map(|v| v.suggestions[i]).find(|&label| label != NO_LABEL);
        let suggestions = (0..length).map(|i| suggestion(i).unwrap_or(NO_LABEL));
        Self { scores, flagged: flagged.collect(), suggestions: suggestions.collect() }
    }

    /// One score for each item; negative infinity for one without instances.
    pub fn item_scores(&self, view: &View, pooling: SentenceScore) -> Result<Vec<f64>> {
        let worst = worst_by_item(&self.scores, view);
        if pooling == SentenceScore::Minimum {
            return Ok(worst);
        }
        let qualities = self.scores.iter().map(|score| 1.0 - score).collect();
        let qualities = RaggedArray::unflatten(qualities, view.by_item().sizes())?;
        let pooled = aed_model::tokens::sentence_scores(&qualities, Pooling::Softmin(0.05))?;
        Ok(pooled.iter().zip(worst).map(|(quality, worst)| worst.min(1.0 - quality)).collect())
    }
}

/// Whether a fault lies on this instance, which is never a mere candidate.
pub(super) fn is_at(fault: &Fault, instance: &Instance, task: Task) -> bool {
    let is_candidate = task == Task::Span && instance.label == 0;
    fault.item == instance.item && fault.target.overlaps(instance.target) && !is_candidate
}

fn worst_by_item(scores: &[f64], view: &View) -> Vec<f64> {
    let of_item =
        |item| scores[view.by_item().range(item)].iter().copied().fold(f64::NEG_INFINITY, f64::max);
    (0..view.by_item().len()).map(of_item).collect()
}

/// The cut-off that flags at most `share` of the items: scores tied across it are left out.
fn cutoff_for_share(scores: &[f64], view: &View, share: f64) -> f64 {
    let mut worst = worst_by_item(scores, view);
    let last_checked = view.instances().last().map_or(0, |instance| instance.item as usize + 1);
    worst.truncate(last_checked);
    worst.sort_unstable_by(|a, b| b.total_cmp(a));
    let count = (share * worst.len() as f64).round() as usize;
    let lowest = scores.iter().copied().fold(f64::INFINITY, f64::min);
    worst.get(count).map_or(lowest, |first_unflagged| first_unflagged.max(lowest).next_up())
}
