//! Whether an answer fits its item, and where else it would.

use std::collections::BTreeSet;

use aed_core::Task;
use aed_task::{Annotation, CorpusBuilder, Edit};

use super::Review;
use crate::review::like::{Like, Verdict};
use crate::review::{Question, Session, regions};
use crate::{Error, Finding, Result};

impl Review {
    /// Fails on annotations that do not fit the item, or that its file could not hold.
    pub(super) fn check_answer(&self, item: u32, labels: &[Annotation]) -> Result<()> {
        let (corpus, texts) = (self.corpus(), self.corpus().texts());
        let mut alone = CorpusBuilder::new(corpus.task());
        alone.texts.push_tokenised(texts.text(item as usize), &texts.tokens()[item as usize])?;
        alone.push_annotations(labels);
        let overlaps = corpus.task().is_sequence() && regions::has_overlaps(labels);
        let alone = alone
            .finish()
            .ok()
            .filter(|alone| alone.is_labelled(0) && !(overlaps && corpus.task() == Task::Token));
        let misfit = || {
            Error::input(format!(
                "{}: these labels do not fit a {} item",
                self.corpora.name_of(item as usize),
                corpus.task()
            ))
        };
        let alone = alone.ok_or_else(misfit)?;
        let is_new = |own: &aed_core::LabelSet, known: &aed_core::LabelSet| {
            own.names().iter().any(|name| known.id(name).is_none())
        };
        let is_unusual = overlaps
            || corpus.task() == Task::Token
                && labels.len() < corpus.instances()[item as usize].len()
            || is_new(alone.labels(), corpus.labels())
            || is_new(alone.classes(), corpus.classes());
        if let Some((file, index)) = self.corpora.origin(item as usize).filter(|_| is_unusual) {
            file.rewrite(&[Edit { item: index as u32, annotations: Some(labels.to_vec()) }])?;
        }
        Ok(())
    }

    /// The open places with the words and labels of a region that was changed, or kept against a
    /// suggestion.
    pub(super) fn find_like(&self, question: &Question, answer: &[Annotation]) -> Vec<Like> {
        let decided =
            regions::differing(&[&question.given, &question.suggested, answer]).into_iter();
        let (mut like, mut offered) = (Vec::new(), BTreeSet::new());
        for verdict in decided
            .filter_map(|region| Verdict::new(question.item, region, &question.given, answer))
        {
            // A word takes many tags, and most places never needed confirming.
            let needs_finding = question.task == Task::Token || verdict.before == verdict.after;
            for (item, region) in verdict.same_words(&self.concordance, 0) {
                let tokens = region.start as usize..region.end as usize;
                let is_here = |finding: &Finding| {
                    finding
                        .tokens
                        .as_ref()
                        .is_none_or(|own| own.start < tokens.end && tokens.start < own.end)
                };
                if self.is_open(item)
                    && (!needs_finding || self.findings(item).any(is_here))
                    && self
                        .decisions
                        .standing(item)
                        .is_none_or(|own| !own.has_judged(Some(tokens.clone())))
                    && verdict.fits(&self.labels(item), &region)
                    && offered.insert((item, region.start))
                {
                    like.push(Like::new(self.corpus(), item, region, &verdict));
                }
            }
        }
        like
    }
}
