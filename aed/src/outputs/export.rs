//! Evidence that aed made, in the forms in which it reads a user's.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use aed_core::{LabelId, LabelSet};
use aed_io::arrays;
use aed_task::Problem;
use ndarray::{Array2, Array3, ArrayView2, Axis, aview1, s};

use super::{Aligned, Outputs, Predictions, Table, columns};
use crate::{Corpora, Error, Result};

/// The kind of file that evidence is exported as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExportFormat {
    /// Tables with a header of label names.
    #[default]
    Tsv,
    /// NumPy arrays, with the labels in sorted order. Predicted labels stay a table.
    Npy,
}

impl FromStr for ExportFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "tsv" => Ok(Self::Tsv),
            "npy" => Ok(Self::Npy),
            _ => Err(Error::setting("export-format", "expected tsv or npy")),
        }
    }
}

impl ExportFormat {
    /// The files that an export to `folder` may write.
    pub fn paths(self, folder: &Path) -> [PathBuf; 5] {
        let extension = if self == Self::Npy { "npy" } else { "tsv" };
        let array = |name| folder.join(format!("{name}.{extension}"));
        [
            array("probs"),
            array("dropout-samples"),
            array("epoch-probs"),
            array("embeddings"),
            folder.join("predictions.tsv"),
        ]
    }
}

impl Table {
    /// Layers of probabilities by row, cut to the first `units` texts or tokens.
    pub(crate) fn of_rows(
        name: &str,
        layers: &[ArrayView2<f32>],
        problem: &Problem,
        units: usize,
    ) -> Self {
        let (columns, heads) = (columns::own(problem), problem.dataset().heads);
        let values =
            Array3::from_shape_fn((layers.len(), units, columns.len()), |(layer, unit, column)| {
                let (_, head, label) = columns[column];
                layers[layer][[unit * heads + head, label as usize]]
            });
        let columns = Some(columns.into_iter().map(|column| column.0).collect());
        Self { name: name.to_owned(), columns, values, sentence_lengths: None }
    }
}

impl Predictions {
    pub(crate) fn of_rows(votes: &Array2<LabelId>, problem: &Problem, units: usize) -> Self {
        let votes = votes.slice(s![..units * problem.dataset().heads, ..]).to_owned();
        Self { name: "predictions".to_owned(), labels: problem.row_labels().clone(), votes }
    }
}

impl Outputs {
    /// Evidence by row, in the forms that a later job can take in place of training.
    pub(crate) fn of_rows(
        corpora: &Corpora,
        problem: &Problem,
        rows: &Aligned,
        embeddings: Option<ArrayView2<f32>>,
    ) -> Self {
        let units = problem.dataset().units(corpora.checked_len() as u32 - 1).end;
        let table = |name, layers: Vec<ArrayView2<f32>>| {
            (!layers.is_empty()).then(|| Table::of_rows(name, &layers, problem, units))
        };
        let prediction = rows.prediction.as_ref();
        let best = prediction.map(|all| aview1(&all.labels).insert_axis(Axis(1)).to_owned());
        let votes = rows.votes.as_ref().or(best.as_ref());
        let passes = rows.passes.iter().flat_map(|passes| passes.all.outer_iter());
        Self {
            probabilities: Vec::from_iter(table(
                "probabilities",
                Vec::from_iter(prediction.map(|all| all.probabilities.view())),
            )),
            embeddings: embeddings.map(|vectors| vectors.to_owned()),
            predictions: Vec::from_iter(
                votes.map(|votes| Predictions::of_rows(votes, problem, units)),
            ),
            dropout_samples: table("dropout samples", passes.collect()),
            epochs: table("epochs", rows.epochs.iter().map(|epoch| epoch.view()).collect()),
        }
    }

    /// Writes each piece that there is into `folder`, and returns the files written.
    pub fn export(&self, folder: &Path, format: ExportFormat) -> Result<Vec<PathBuf>> {
        std::fs::create_dir_all(folder)
            .map_err(aed_core::Error::other)
            .map_err(Error::within(folder.display()))?;
        let [probs, samples, epochs, embeddings, predictions] = format.paths(folder);
        let tables = [
            (probs, self.probabilities.first()),
            (samples, self.dropout_samples.as_ref()),
            (epochs, self.epochs.as_ref()),
        ];
        let mut written = Vec::new();
        for (path, table) in tables.into_iter().filter_map(|(path, table)| Some((path, table?))) {
            let labels = LabelSet::from_iter(table.columns.iter().flatten());
            arrays::write_probabilities(&path, &labels, table.values.view())?;
            written.push(path);
        }
        if let Some(vectors) = &self.embeddings {
            arrays::write_embeddings(&embeddings, vectors.view())?;
            written.push(embeddings);
        }
        if let Some(Predictions { labels, votes, .. }) = self.predictions.first() {
            arrays::write_predictions(&predictions, labels, votes.view())?;
            written.push(predictions);
        }
        Ok(written)
    }
}
