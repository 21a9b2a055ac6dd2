//! What detectors reason from. Row `i` of every piece is instance `i` of the view.

mod arrays;
mod training;

use std::collections::BTreeMap;
use std::fmt;

pub use arrays::{Embeddings, Probabilities, Votes};
pub use training::{DropoutSamples, Dynamics, Training};

use crate::{Error, LabelId, NO_LABEL, Result, View};

/// A piece of evidence that a detector can ask for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    /// Held-out predicted labels.
    Predictions,
    /// Held-out [`Probabilities`].
    Probabilities,
    /// Held-out [`DropoutSamples`].
    DropoutSamples,
    /// The [`Votes`] of several learners or annotators.
    Votes,
    /// [`Embeddings`] of the instances.
    Embeddings,
    /// The [`Dynamics`] of one training run on everything.
    Dynamics,
    /// A [`Training`] that the detector steers itself.
    Trainer,
    /// The scores of the detector with this name.
    Scores(String),
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Predictions => "predictions",
            Self::Probabilities => "probabilities",
            Self::DropoutSamples => "dropout samples",
            Self::Votes => "votes",
            Self::Embeddings => "embeddings",
            Self::Dynamics => "training dynamics",
            Self::Trainer => "trainer",
            Self::Scores(name) => return write!(f, "scores of {name}"),
        })
    }
}

/// The pieces of evidence at hand. Each getter fails with [`Error::Missing`] if its piece is not.
#[derive(Clone, Default)]
pub struct Evidence<'a> {
    /// See [`Need::Predictions`].
    pub predictions: Option<Vec<LabelId>>,
    /// See [`Need::Probabilities`].
    pub probabilities: Option<Probabilities>,
    /// See [`Need::DropoutSamples`].
    pub dropout_samples: Option<DropoutSamples>,
    /// See [`Need::Votes`].
    pub votes: Option<Votes>,
    /// See [`Need::Embeddings`].
    pub embeddings: Option<Embeddings>,
    /// See [`Need::Dynamics`].
    pub dynamics: Option<Dynamics>,
    /// See [`Need::Trainer`].
    pub training: Option<Training<'a>>,
    /// See [`Need::Scores`].
    pub scores: BTreeMap<String, Vec<f64>>,
}

impl<'a> Evidence<'a> {
    /// Held-out predicted labels.
    pub fn predictions(&self) -> Result<&[LabelId]> {
        self.predictions.as_deref().ok_or(Error::Missing(Need::Predictions))
    }

    /// Held-out probabilities.
    pub fn probabilities(&self) -> Result<&Probabilities> {
        self.probabilities.as_ref().ok_or(Error::Missing(Need::Probabilities))
    }

    /// Held-out passes with dropout left on.
    pub fn dropout_samples(&self) -> Result<&DropoutSamples> {
        self.dropout_samples.as_ref().ok_or(Error::Missing(Need::DropoutSamples))
    }

    /// The labels of several learners or annotators.
    pub fn votes(&self) -> Result<&Votes> {
        self.votes.as_ref().ok_or(Error::Missing(Need::Votes))
    }

    /// One vector for each instance.
    pub fn embeddings(&self) -> Result<&Embeddings> {
        self.embeddings.as_ref().ok_or(Error::Missing(Need::Embeddings))
    }

    /// How one training run fared on each instance.
    pub fn dynamics(&self) -> Result<&Dynamics> {
        self.dynamics.as_ref().ok_or(Error::Missing(Need::Dynamics))
    }

    /// A factory of models for the instances.
    pub fn training(&self) -> Result<Training<'a>> {
        self.training.ok_or(Error::Missing(Need::Trainer))
    }

    /// Another detector's scores.
    pub fn scores(&self, detector: &str) -> Result<&[f64]> {
        let scores = self.scores.get(detector).map(Vec::as_slice);
        scores.ok_or_else(|| Error::Missing(Need::Scores(detector.to_owned())))
    }

    /// Fails unless every piece has one row per instance and uses the view's labels.
    pub fn check(&self, view: &View) -> Result<()> {
        let rows = |what, found| Error::check_length(what, view.len(), found);
        let table = |probabilities: &Probabilities| {
            let (found, columns) = probabilities.view().dim();
            rows("rows of probabilities", found)?;
            Error::check_length("columns of probabilities", view.label_set().len(), columns)
        };
        let ballot = |votes: &Votes| {
            rows("rows of votes", votes.view().nrows())?;
            Error::check_length("labels to vote for", view.label_set().len(), votes.classes())
        };
        self.probabilities.iter().try_for_each(table)?;
        self.votes.iter().try_for_each(ballot)?;
        if let Some(predictions) = &self.predictions {
            check_label_column("predictions", predictions, view)?;
        }
        if let Some(samples) = &self.dropout_samples {
            table(&samples.mean)?;
            ballot(&samples.votes)?;
        }
        if let Some(embeddings) = &self.embeddings {
            rows("embeddings", embeddings.view().nrows())?;
        }
        if let Some(dynamics) = &self.dynamics {
            rows("rows of training dynamics", dynamics.given().ncols())?;
        }
        self.scores.values().try_for_each(|scores| rows("scores", scores.len()))
    }
}

pub(crate) fn check_label_column(
    what: &'static str,
    labels: &[LabelId],
    view: &View,
) -> Result<()> {
    Error::check_length(what, view.len(), labels.len())?;
    check_known(labels.iter().copied().enumerate(), view.label_set().len())
}

fn check_known(mut labels: impl Iterator<Item = (usize, LabelId)>, classes: usize) -> Result<()> {
    match labels.find(|&(_, label)| label != NO_LABEL && label as usize >= classes) {
        Some((row, label)) => Err(Error::row(row, format!("label {label} is not below {classes}"))),
        None => Ok(()),
    }
}
