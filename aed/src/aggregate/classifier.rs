//! The held-out probabilities that CROWDLAB blends with the votes.

use aed_core::{Dataset, LabelSet, Probabilities, SettingValues, Unit};
use aed_ensemble::aggregation::majority;
use aed_learn::{CrossValidation, Folds};
use ndarray::{Array2, Axis};

use super::{Poll, is_on_tokens};
use crate::outputs::Table;
use crate::{Error, Pipeline, Result};

const FOLDS: usize = 5;

/// Items × labels: the mean of the tables that the user gave, or else a learner's predictions.
pub(super) fn probabilities(pipeline: &Pipeline, poll: &Poll) -> Result<Array2<f32>> {
    let labels = &poll.table().labels;
    let tables = pipeline.outputs.clone().read(&pipeline.config.outputs, labels)?.probabilities;
    if tables.is_empty() {
        return cross_validate(pipeline, poll);
    }
    let mut mean = Array2::zeros((poll.ballots().len(), labels.len()));
    for table in &tables {
        let aligned = align(table, mean.nrows(), labels).map_err(Error::within(&table.name))?;
        mean.scaled_add(1.0 / tables.len() as f32, &aligned.view());
    }
    Ok(mean)
}

/// Puts the columns in the order of the labels. Unnamed ones are taken to be in it already.
fn align(table: &Table, items: usize, labels: &LabelSet) -> aed_core::Result<Probabilities> {
    let (passes, rows, width) = table.values.dim();
    aed_core::Error::check_length("table of probabilities", 1, passes)?;
    aed_core::Error::check_length("rows, one for each item", items, rows)?;
    let names = table.columns.as_deref().unwrap_or(labels.names());
    aed_core::Error::check_length("columns, one for each label", names.len(), width)?;
    let column = |label: &String| {
        let lacking = || aed_core::Error::Input(format!("no column is named `{label}`"));
        names.iter().position(|name| name == label).ok_or_else(lacking)
    };
    let columns = labels.names().iter().map(column).collect::<aed_core::Result<Vec<_>>>()?;
    Probabilities::new(table.values.index_axis(Axis(0), 0).select(Axis(1), &columns))
}

/// Learns the majority's labels.
fn cross_validate(pipeline: &Pipeline, poll: &Poll) -> Result<Array2<f32>> {
    let lacking =
        "CROWDLAB needs a classifier's opinion: give its probabilities, or the items' texts";
    let texts = poll.table().texts.as_ref().ok_or_else(|| Error::unsupported(lacking))?;
    let (unit, usual) =
        if is_on_tokens(poll) { (Unit::Token, "maxent") } else { (Unit::Text, "logistic") };
    let mut dataset = Dataset::new(texts, unit, poll.ballots().classes());
    // A multi-label text is one item for each class.
    dataset.heads = poll.ballots().len() / dataset.unit_count().max(1);
    let (labels, config) = (majority(poll.ballots()).labels(), pipeline.config);
    let items = Vec::from_iter(0..texts.len() as u32);
    let folds =
        Folds::new(dataset, &items, &[], &labels, config.folds.unwrap_or(FOLDS), config.seed)?;
    let name = config.learners.first().map_or(usual, String::as_str);
    let trainer = pipeline.learner(name, &SettingValues::new())?.prepare(dataset)?;
    pipeline.monitor.begin(name, (folds.len() * trainer.epochs()) as u64);
    let (trainer, folds, labels) = (&*trainer, &folds, &labels);
    let validation = CrossValidation { trainer, folds, labels, weights: None, seed: config.seed };
    Ok(validation.run(pipeline.monitor)?.probabilities)
}
