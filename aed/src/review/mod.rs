//! Asks about one row or sentence at a time, and learns from the answers.
//!
//! A [`Review`] of a corpus and a `VoteReview` of several annotators' votes are both a [`Session`].
//! Each answer is in the [`Log`] before the call returns, and a session that is given an old log
//! goes on where that ended.
//!
//! ```
//! use aed::review::{Answer, Log, Options, Review, Session};
//! use aed::task::{Annotation, CorpusBuilder};
//! use aed::{Config, Corpora, Pipeline, Task};
//!
//! let mut corpus = CorpusBuilder::new(Task::Text);
//! for n in 0..80 {
//!     let (text, label) = if n % 2 == 0 { ("play song", "music") } else { ("rain on day", "weather") };
//!     corpus.texts.push_text(&format!("{text} {n}"));
//!     let label = if n == 6 { "weather" } else { label };
//!     corpus.push_annotations(&[Annotation::Text { label: label.into() }]);
//! }
//! let (corpora, config) = (Corpora::new(corpus.finish()?), Config::default());
//! let log = Log::in_memory(); // or Log::open(path)?
//! let mut review = Review::new(&Pipeline::new(&config)?, corpora, log, Options::default())?;
//!
//! let question = review.question().expect("nothing is answered yet");
//! review.answer(&question, Answer::Accept)?;
//! assert_eq!(review.labels(6), [Annotation::Text { label: "music".into() }]);
//! # Ok::<(), aed::Error>(())
//! ```

mod anchors;
mod audit;
mod concordance;
mod corpus;
mod decisions;
mod draft;
mod leads;
mod like;
mod log;
mod oracle;
mod ranking;
mod reasons;
mod regions;
#[cfg(feature = "ensemble")]
mod subject;
#[cfg(feature = "ensemble")]
mod votes;

use std::ops::Range;

use aed_core::Task;
use aed_task::Annotation;
pub use audit::Estimate;
pub(crate) use concordance::Concordance;
pub use corpus::Review;
pub use decisions::{Decisions, Misfit};
pub use draft::{Draft, Edge};
pub use like::Like;
pub use log::{Action, Log};
pub use oracle::{Oracle, Progress};
pub(crate) use ranking::with_suggestions;
pub use ranking::{Ranking, Refit};
pub(crate) use reasons::Reasons;
pub(crate) use regions::around;
pub use regions::tokens_of;
use serde::Serialize;
#[cfg(feature = "ensemble")]
pub use subject::Subject;
#[cfg(feature = "ensemble")]
pub use votes::VoteReview;

use crate::Result;

/// In which order a corpus is asked about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The most suspicious first, ranked anew as the answers come in.
    #[default]
    Learning,
    /// The order of a check at the start of the session.
    Fixed,
    /// At random and without suggestions, to estimate the error rate.
    Audit,
}

/// The choices of a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// In which order to ask.
    pub order: Order,
    /// After how many answers a [`Refit`] is due; never if 0.
    pub refit_every: usize,
    /// Asks again about what earlier sessions skipped.
    pub revisit_skipped: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { order: Order::default(), refit_every: 50, revisit_skipped: false }
    }
}

/// One row or sentence, with all that helps to judge it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Question {
    /// The row or sentence, from 0.
    pub item: u32,
    /// What kind of annotations it takes. Votes are asked about as [`Task::Text`].
    pub task: Task,
    /// Its file and line, or its name.
    pub place: String,
    /// Its text.
    pub text: String,
    /// The bytes of each token; none for a whole text.
    pub tokens: Vec<Range<u32>>,
    /// The bytes that a question on votes is about, where the rest of the text is context.
    pub focus: Option<Range<usize>>,
    /// The sentence before it in its document.
    pub before: Option<String>,
    /// The sentence after it in its document.
    pub after: Option<String>,
    /// Its annotations as they stand.
    pub given: Vec<Annotation>,
    /// Its annotations with every suggestion taken.
    pub suggested: Vec<Annotation>,
    /// What is in doubt, the worst first.
    pub doubts: Vec<Doubt>,
    #[serde(skip)]
    origin: log::Origin,
}

/// One thing that may be wrong in a row or sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Doubt {
    /// The tokens; none for a whole text.
    pub tokens: Option<Range<usize>>,
    /// What seems to be wrong, in words.
    pub claim: String,
    /// Why, in sentences.
    pub reasons: Vec<String>,
}

/// The reply to a [`Question`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The suggested annotations are right.
    Accept,
    /// The given annotations are right.
    Keep,
    /// These are all the right annotations.
    Label(Vec<Annotation>),
    /// The row or sentence should leave the corpus.
    Drop,
    /// No decision.
    Skip,
}

/// How far a review has come, earlier sessions included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Items whose labels were changed.
    pub corrected: usize,
    /// Items that were found right.
    pub kept: usize,
    /// Items that are to be dropped.
    pub dropped: usize,
    /// Items that were skipped.
    pub skipped: usize,
    /// Open items with a finding; none where nothing is flagged.
    pub flagged: Option<usize>,
}

/// A review in progress.
pub trait Session {
    /// What to ask now; none when nothing is left.
    fn question(&self) -> Option<Question>;

    /// Logs an answer, and says what it came to. On an error nothing has changed.
    fn answer(&mut self, question: &Question, answer: Answer) -> Result<Action>;

    /// Takes back the last answer that stands, whose question comes next. False if there is none.
    fn undo(&mut self) -> Result<bool>;

    /// An item's annotations as they stand.
    ///
    /// # Panics
    /// If there is no such item.
    fn labels(&self, item: u32) -> Vec<Annotation>;

    /// The labels on offer, for [`Draft::pick`].
    fn choices(&self) -> Vec<Annotation>;

    /// The log's decisions as they bear on the data.
    fn decisions(&self) -> &Decisions;

    /// How far the review has come.
    fn tally(&self) -> Tally {
        self.decisions().tally()
    }

    /// The other places that the last answer would fit.
    fn like(&self) -> &[Like] {
        &[]
    }

    /// Gives the last answer to some of [`like`](Self::like), by index, as one step.
    fn answer_like(&mut self, _chosen: &[usize]) -> Result<()> {
        Ok(())
    }

    /// The work of learning from the answers, if it is due. Run it on any thread, and hand its
    /// result to [`adopt`](Self::adopt); answering can go on meanwhile.
    fn refit(&mut self) -> Option<Refit> {
        None
    }

    /// Asks in a new order from now on.
    fn adopt(&mut self, _ranking: Ranking) {}

    /// The error rate, in an audit with at least one answer.
    fn estimate(&self) -> Option<Estimate> {
        None
    }
}
