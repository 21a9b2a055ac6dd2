//! The order of the questions: a check of the corpus with the corrections so far.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use aed_task::{Annotation, Edit};

use super::decisions::Standing;
use crate::{Corpora, Finding, Pipeline, Report, Result};

/// How much of an item's score is carried over to the next ranking.
const CARRIED_OVER: f64 = 2.0 / 3.0;

/// The work of training the learners again on the corrected labels.
pub struct Refit {
    pub(super) corpora: Arc<Corpora>,
    pub(super) edits: Vec<Edit>,
}

impl Refit {
    /// Takes as long as a check. The pipeline's monitor can cancel it.
    pub fn run(self, pipeline: &Pipeline) -> Result<Ranking> {
        let is_edited = !self.edits.is_empty();
        let corpora =
            if is_edited { Arc::new(self.corpora.edited(&self.edits)?) } else { self.corpora };
        let report = pipeline.check(&corpora)?;
        let ranges = report.by_item().scan(0, |end, findings| {
            let start = std::mem::replace(end, *end + findings.len());
            Some((findings[0].item, start..*end))
        });
        Ok(Ranking { findings: ranges.collect(), report, corpora })
    }
}

/// The result of a [`Refit`].
pub struct Ranking {
    pub(super) report: Report,
    pub(super) corpora: Arc<Corpora>,
    findings: HashMap<u32, Range<usize>>,
}

impl Ranking {
    /// Each refit deals the folds anew. Taken alone, its top items would be those that are left
    /// over and scored high by chance, so the scores are averaged over the refits.
    pub(super) fn follow(&mut self, earlier: &Self) {
        for (new, old) in self.report.item_scores.iter_mut().zip(&earlier.report.item_scores) {
            if old.is_finite() && new.is_finite() {
                *new += CARRIED_OVER * (old - *new);
            }
        }
    }

    pub(super) fn findings(&self, item: u32) -> &[Finding] {
        self.findings.get(&item).map_or(&[], |range| &self.report.findings[range.clone()])
    }

    /// The item's most suspicious instance that was not judged on its own.
    pub(super) fn worst(&self, item: u32, standing: Option<&Standing>) -> Option<usize> {
        let (view, scores) = (&self.report.view, &self.report.verdicts.scores);
        let open = view.by_item().range(item as usize).filter(|&instance| {
            standing.is_none_or(|own| !own.has_judged(view.instances()[instance].target.tokens()))
        });
        open.reduce(|worst, next| if scores[next] > scores[worst] { next } else { worst })
    }

    pub(super) fn score(&self, item: u32, standing: Option<&Standing>) -> f64 {
        if standing.is_none_or(|standing| standing.places.is_empty()) {
            return self.report.item_scores[item as usize];
        }
        let worst = self.worst(item, standing);
        worst.map_or(f64::NEG_INFINITY, |instance| self.report.verdicts.scores[instance])
    }
}

/// An item's annotations with the suggestions of its findings taken, as far as they still apply.
pub(crate) fn with_suggestions<'a>(
    mut labels: Vec<Annotation>,
    findings: impl IntoIterator<Item = &'a Finding>,
) -> Vec<Annotation> {
    for Finding { remove, add, .. } in findings {
        if remove.iter().all(|old| labels.contains(old)) {
            labels.retain(|label| !remove.contains(label) && !add.contains(label));
            labels.extend(add.iter().cloned());
        }
    }
    labels.sort();
    labels
}
