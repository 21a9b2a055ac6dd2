mod aggregate;
mod apply;
mod cache;
mod check;
mod convert;
mod corrupt;
mod evaluate;
mod list;
mod predict;
mod review;
mod study;
mod train;
mod triage;

use std::io::Write;

use clap::Subcommand;

use crate::failure::Result;

/// How a command that ran ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Done,
    /// A limit that the user set was exceeded.
    OverLimit,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the labels that are likely to be wrong, and what they should be
    Check(check::Check),

    /// Decide on the likely errors one by one, in the terminal
    Review(review::Review),

    /// Write a review's decisions into a copy of the file
    Apply(apply::Apply),

    /// Part texts with a wrong label from texts that are ambiguous or nonsense
    Triage(triage::Triage),

    /// Measure detectors against corrected labels
    Evaluate(evaluate::Evaluate),

    /// Plant label errors in a copy of a corpus
    Corrupt(corrupt::Corrupt),

    /// Write a corpus in another format or tag scheme
    Convert(convert::Convert),

    /// Train a model that withstands the wrong labels that remain
    Train(train::Train),

    /// Label texts with a trained model
    Predict(predict::Predict),

    /// Measure which remedy against wrong labels suits a corpus
    Study(study::Study),

    /// Draw one label for each item from the votes of several annotators
    Aggregate(aggregate::Aggregate),

    /// List the detectors and their settings
    Detectors(list::Detectors),

    /// List the learners and their settings
    Learners(list::Learners),

    /// Show or clear the cache of embeddings
    Cache(cache::Cache),
}

impl Command {
    pub fn run(self, out: &mut dyn Write) -> Result<Status> {
        match self {
            Self::Check(command) => return command.run(out),
            Self::Review(command) => command.run(out),
            Self::Apply(command) => command.run(out),
            Self::Triage(command) => command.run(out),
            Self::Evaluate(command) => command.run(out),
            Self::Corrupt(command) => command.run(),
            Self::Convert(command) => command.run(),
            Self::Train(command) => command.run(out),
            Self::Predict(command) => command.run(),
            Self::Study(command) => command.run(out),
            Self::Aggregate(command) => command.run(out),
            Self::Detectors(command) => command.run(out),
            Self::Learners(command) => command.run(out),
            Self::Cache(command) => command.run(out),
        }
        .map(|()| Status::Done)
    }
}
