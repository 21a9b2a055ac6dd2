//! Answers from corrected labels, to measure what a review is worth.

use aed_task::{Annotation, Corpus};
use serde::Serialize;

use super::{Action, Answer, Session};
use crate::apply::faults;
use crate::{Corpora, Pipeline, Result};

/// The right annotations of a session's items. They are only ever used to answer and to count.
pub struct Oracle {
    /// None where the right labels are unknown.
    pub(super) truths: Vec<Option<Truth>>,
}

pub(super) struct Truth {
    pub labels: Vec<Annotation>,
    /// The labels are spelt wrongly in the reviewed file only.
    pub needs_mending: bool,
}

/// The state of a review after some of an oracle's answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Progress {
    /// The questions so far.
    pub asked: usize,
    /// Those whose labels were wrong.
    pub found: usize,
    /// The items that are wrong now. With votes, an answer can also change other items.
    pub wrong: usize,
}

impl Oracle {
    /// Fails unless `gold` labels the same texts as the corpus under review.
    pub fn new(reviewed: &Corpora, gold: &Corpora) -> Result<Self> {
        let (noisy, as_written) = (reviewed.corpus(), gold.corpus());
        let gold: &Corpus = &gold.labels_for(reviewed)?;
        let truths = (0..reviewed.checked_len()).map(|item| {
            (gold.is_labelled(item) && noisy.is_labelled(item)).then(|| Truth {
                labels: gold.annotations(item),
                needs_mending: !faults(noisy, item as u32).is_empty()
                    && faults(as_written, item as u32).is_empty(),
            })
        });
        Ok(Self { truths: truths.collect() })
    }

    /// Answers up to `budget` questions, with each refit done before the next one.
    ///
    /// Returns the progress at the start, after 10, 20, 50, 100 and so on answers, and at the end.
    pub fn run(
        &self,
        session: &mut dyn Session,
        pipeline: &Pipeline,
        budget: usize,
    ) -> Result<Vec<Progress>> {
        let mut now = Progress { wrong: self.count_wrong(session), ..Progress::default() };
        let mut curve = vec![now];
        while now.asked < budget {
            if let Some(refit) = session.refit() {
                session.adopt(refit.run(pipeline)?);
            }
            let Some(question) = session.question() else { break };
            pipeline.monitor.step(0)?;
            let answer = match self.truths.get(question.item as usize).and_then(Option::as_ref) {
                Some(truth) if truth.needs_mending || truth.labels != question.given => {
                    Answer::Label(truth.labels.clone())
                }
                Some(_) => Answer::Keep,
                None => Answer::Skip,
            };
            now.found += usize::from(session.answer(&question, answer)? == Action::Change);
            now.asked += 1;
            let magnitude = 10_usize.pow(now.asked.ilog10().max(1));
            if now.asked.is_multiple_of(magnitude) && [1, 2, 5].contains(&(now.asked / magnitude)) {
                curve.push(Progress { wrong: self.count_wrong(session), ..now });
            }
        }
        if curve.last().is_some_and(|last| last.asked < now.asked) {
            curve.push(Progress { wrong: self.count_wrong(session), ..now });
        }
        Ok(curve)
    }

    fn count_wrong(&self, session: &dyn Session) -> usize {
        let is_wrong = |item: u32, truth: &Truth| {
            let is_mended = session.decisions().standing(item).is_some_and(|own| own.is_corrected);
            truth.needs_mending && !is_mended || session.labels(item) != truth.labels
        };
        (0..)
            .zip(&self.truths)
            .filter(|(item, truth)| truth.as_ref().is_some_and(|truth| is_wrong(*item, truth)))
            .count()
    }
}
