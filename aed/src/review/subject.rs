//! Tells a corpus from votes.

use std::path::PathBuf;

use crate::aggregate::Poll;
use crate::{Corpora, Pipeline, Result};

/// What a review is about.
pub enum Subject {
    /// One labelled corpus.
    Corpus(Box<Corpora>),
    /// The labels of several annotators or taggers.
    Votes(Box<Poll>),
}

impl Subject {
    /// Reads votes if told to, if there are several files, or if the only file is no corpus but
    /// clearly holds votes.
    pub fn read(pipeline: &Pipeline, files: &[PathBuf], as_votes: bool) -> Result<Self> {
        let votes = || Poll::read(files, pipeline.config);
        if as_votes || files.len() != 1 {
            return Ok(Self::Votes(votes()?.into()));
        }
        pipeline.read(files).map(|corpora| Self::Corpus(corpora.into())).or_else(|error| {
            // A column of texts, taken for an annotator, would give nearly each item its own label.
            let repeats = |poll: &Poll| 2 * poll.table().labels.len() <= poll.table().items.len();
            let poll = files[0].is_file().then(votes).and_then(Result::ok).filter(repeats);
            poll.map(|poll| Self::Votes(poll.into())).ok_or(error)
        })
    }
}
