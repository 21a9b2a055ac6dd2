//! The outputs of the user's own models: read in place of training, and written on export.
//!
//! Each has one row for each text or token of the checked files, in file order.

mod align;
mod columns;
mod export;
mod fitter;

use aed_core::{LabelId, LabelSet};
use ndarray::{Array2, Array3, Axis};

pub(crate) use align::{Aligned, align_model};
pub use export::ExportFormat;

use crate::{OutputFiles, Result};

/// Probabilities with the meaning of their columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// What errors call it, such as its path.
    pub name: String,
    /// The label of each column; without names, the corpus's labels in sorted order.
    ///
    /// A span corpus has tags or types, a multi-label corpus classes, and an aspect corpus
    /// `class:label` pairs.
    pub columns: Option<Vec<String>>,
    /// Passes or epochs × rows × columns. The first axis has length 1 for plain probabilities.
    pub values: Array3<f32>,
    /// The number of rows of each sentence, if the source says; checked against the corpus.
    pub sentence_lengths: Option<Vec<usize>>,
}

impl Table {
    /// Plain probabilities, rows × columns.
    pub fn new(name: &str, columns: Option<Vec<String>>, values: Array2<f32>) -> Self {
        Self {
            name: name.to_owned(),
            columns,
            values: values.insert_axis(Axis(0)),
            sentence_lengths: None,
        }
    }
}

/// Predicted labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// What errors call them.
    pub name: String,
    /// The names of the ids in `votes`.
    pub labels: LabelSet,
    /// Rows × models, with [`NO_LABEL`](aed_core::NO_LABEL) for a gap.
    pub votes: Array2<LabelId>,
}

/// Model outputs in memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs {
    /// Held-out probabilities of each model.
    pub probabilities: Vec<Table>,
    /// Rows × dimensions; with rows for the trusted files too, if there are any.
    pub embeddings: Option<Array2<f32>>,
    /// Held-out predicted labels.
    pub predictions: Vec<Predictions>,
    /// The probabilities of several passes with dropout.
    pub dropout_samples: Option<Table>,
    /// The probabilities after each epoch of one training run.
    pub epochs: Option<Table>,
}

impl Outputs {
    /// Adds the contents of files. `labels` are those that their headers are expected to name.
    pub(crate) fn read(mut self, files: &OutputFiles, labels: &LabelSet) -> Result<Self> {
        let table = |path: &std::path::PathBuf| -> Result<Table> {
            let read = aed_io::arrays::read_probabilities(path, labels)?;
            Ok(Table {
                name: path.display().to_string(),
                columns: read.columns.map(Vec::from),
                values: read.values,
                sentence_lengths: read.sentence_lengths,
            })
        };
        for path in &files.probs {
            self.probabilities.push(table(path)?);
        }
        for path in &files.predictions {
            let (labels, votes) = aed_io::arrays::read_predictions(path)?;
            self.predictions.push(Predictions { name: path.display().to_string(), labels, votes });
        }
        let embeddings = files.embeddings.as_deref().map(aed_io::arrays::read_embeddings);
        self.embeddings = embeddings.transpose()?.or(self.embeddings);
        self.dropout_samples =
            files.dropout_samples.as_ref().map(table).transpose()?.or(self.dropout_samples);
        self.epochs = files.epoch_probs.as_ref().map(table).transpose()?.or(self.epochs);
        Ok(self)
    }
}
