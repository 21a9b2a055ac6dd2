use std::ops::Range;

use ndarray::{ArrayBase, ArrayView2, Ix2, ViewRepr};

use crate::{Error, LabelId, NO_LABEL, Result, Texts};

/// What a learner predicts a label for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Unit {
    /// Each whole text.
    Text,
    /// Each token.
    Token,
}

/// An [`ArrayView2`], spelt out so that its lifetime can shorten like that of a reference.
type Vectors<'a> = ArrayBase<ViewRepr<&'a f32>, Ix2, f32>;

/// What a learner reads.
#[derive(Clone, Copy, Debug)]
pub struct Inputs<'a> {
    /// The items.
    pub texts: &'a Texts,
    /// One vector for each unit, if the learner should learn from vectors instead of words.
    pub embeddings: Option<Vectors<'a>>,
}

/// A learning problem without its labels, so that features can be made once for many trainings.
///
/// Labels and predictions are flat, one *row* for each unit and head, in item order. Spans are
/// learned as one tag per token. A multi-label or aspect text has one head per class, each head a
/// choice among `classes` labels; everything else has one head.
#[derive(Clone, Copy, Debug)]
pub struct Dataset<'a> {
    /// The texts, and their vectors if any.
    pub inputs: Inputs<'a>,
    /// What gets a label.
    pub unit: Unit,
    /// Separate choices per unit.
    pub heads: usize,
    /// Labels per choice. Predictions keep all these columns, also for a label never seen.
    pub classes: usize,
}

impl<'a> Dataset<'a> {
    /// One choice among `classes` labels for each unit of `texts`.
    pub fn new(texts: &'a Texts, unit: Unit, classes: usize) -> Self {
        Self { inputs: Inputs { texts, embeddings: None }, unit, heads: 1, classes }
    }

    /// The same problem, learned from one vector for each unit.
    pub fn with_embeddings(mut self, embeddings: ArrayView2<'a, f32>) -> Result<Self> {
        Error::check_length("embeddings", self.unit_count(), embeddings.nrows())?;
        self.inputs.embeddings = Some(embeddings);
        Ok(self)
    }

    /// The number of items.
    pub fn item_count(&self) -> usize {
        self.inputs.texts.len()
    }

    /// The number of texts or tokens.
    pub fn unit_count(&self) -> usize {
        match self.unit {
            Unit::Text => self.item_count(),
            Unit::Token => self.inputs.texts.tokens().flatten().len(),
        }
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.unit_count() * self.heads
    }

    /// An item's units.
    pub fn units(&self, item: u32) -> Range<usize> {
        match self.unit {
            Unit::Text => item as usize..item as usize + 1,
            Unit::Token => self.inputs.texts.tokens().range(item as usize),
        }
    }

    /// An item's rows.
    pub fn rows(&self, item: u32) -> Range<usize> {
        let units = self.units(item);
        units.start * self.heads..units.end * self.heads
    }

    /// The rows of several items, in the order in which a model predicts them.
    pub fn rows_of(&self, items: &[u32]) -> impl Iterator<Item = usize> {
        items.iter().flat_map(|&item| self.rows(item))
    }

    /// Fails unless there is one label per row, each a class or [`NO_LABEL`].
    pub fn check_labels(&self, labels: &[LabelId]) -> Result<()> {
        Error::check_length("labels", self.row_count(), labels.len())?;
        let unknown = |&label: &LabelId| label != NO_LABEL && label as usize >= self.classes;
        labels.iter().position(unknown).map_or(Ok(()), |row| {
            Err(Error::row(row, format!("label {} is not below {}", labels[row], self.classes)))
        })
    }
}

/// The part of a [`Dataset`] to train on.
#[derive(Clone, Copy, Debug)]
pub struct Examples<'a> {
    /// The items to learn from. The learner shuffles them.
    pub items: &'a [u32],
    /// One label for each row of the whole dataset; rows with [`NO_LABEL`] teach nothing.
    pub labels: &'a [LabelId],
    /// One weight for each row of the whole dataset; 1 if none.
    pub weights: Option<&'a [f32]>,
}

impl<'a> Examples<'a> {
    /// Items that all weigh the same.
    pub fn new(items: &'a [u32], labels: &'a [LabelId]) -> Self {
        Self { items, labels, weights: None }
    }

    /// How much a row counts; 0 if it has no label.
    pub fn weight(&self, row: usize) -> f32 {
        if self.labels[row] == NO_LABEL { 0.0 } else { self.weights.map_or(1.0, |all| all[row]) }
    }
}
