//! Like occurrences: the same words with the same labels, in other rows or sentences.

use std::ops::Range;

use aed_core::Target;
use aed_task::{Annotation, Corpus};
use serde::Serialize;

use super::concordance::Concordance;
use super::regions::{around, tokens_of, within};

/// How many characters stand on each side of a like occurrence.
const CONTEXT: usize = 60;

/// What an answer said about one region of its item.
#[derive(Clone, Debug)]
pub(super) struct Verdict {
    pub item: u32,
    pub region: Range<u32>,
    /// The region's annotations as they were, counted from its start.
    pub before: Vec<Annotation>,
    pub after: Vec<Annotation>,
}

impl Verdict {
    pub fn new(
        item: u32,
        region: Range<u32>,
        given: &[Annotation],
        answer: &[Annotation],
    ) -> Option<Self> {
        Some(Self {
            item,
            before: within(given, &region)?,
            after: within(answer, &region)?,
            region,
        })
    }

    /// The regions with the same words, and with `context` of the same words on each side.
    pub fn same_words(&self, concordance: &Concordance, context: u32) -> Vec<(u32, Range<u32>)> {
        let Range { start, end } = self.region;
        let first = start.saturating_sub(context);
        let places = concordance.occurrences(self.item, first..end + context).into_iter();
        places.map(|(item, at)| (item, at + start - first..at + end - first)).collect()
    }

    /// Whether a region has the labels that this verdict is about.
    pub fn fits(&self, labels: &[Annotation], region: &Range<u32>) -> bool {
        within(labels, region).as_ref() == Some(&self.before)
    }

    /// The bytes of its text that a region covers.
    pub fn extent(corpus: &Corpus, item: u32, region: &Range<u32>) -> Range<usize> {
        let span = Target::Span { start: region.start, end: region.end };
        corpus
            .texts()
            .extent(item as usize, if corpus.task().is_sequence() { span } else { Target::Text })
    }

    /// Such as `LOC → ORG`.
    pub fn describe(&self, corpus: &Corpus) -> String {
        let named = |annotation: &Annotation| match tokens_of(annotation) {
            tokens if tokens.len() == self.region.len() => annotation.to_string(),
            Range { start, end } => {
                let tokens = self.region.start + start..self.region.start + end;
                let words = &corpus.texts().text(self.item as usize)
                    [Self::extent(corpus, self.item, &tokens)];
                format!("{annotation} on “{words}”")
            }
        };
        let [before, after] = [&self.before, &self.after].map(|labels| match labels.is_empty() {
            true => "no label".to_owned(),
            false => Vec::from_iter(labels.iter().map(named)).join(", "),
        });
        if self.before == self.after {
            format!("keep {before}")
        } else {
            format!("{before} → {after}")
        }
    }
}

/// Another place that an answer would fit.
#[derive(Clone, Debug, Serialize)]
pub struct Like {
    /// The row or sentence.
    pub item: u32,
    /// The text before the words.
    pub left: String,
    /// The words, or the whole text.
    pub words: String,
    /// The text after the words.
    pub right: String,
    /// What would be decided, in words.
    pub change: String,
    #[serde(skip)]
    pub(super) region: Range<u32>,
    #[serde(skip)]
    pub(super) verdict: Verdict,
}

impl Like {
    pub(super) fn new(corpus: &Corpus, item: u32, region: Range<u32>, verdict: &Verdict) -> Self {
        let (text, bytes) =
            (corpus.texts().text(item as usize), Verdict::extent(corpus, item, &region));
        let (left, right) = around(text, bytes.clone(), CONTEXT);
        let (words, change) = (text[bytes].to_owned(), verdict.describe(corpus));
        Self { item, left, words, right, change, region, verdict: verdict.clone() }
    }
}
