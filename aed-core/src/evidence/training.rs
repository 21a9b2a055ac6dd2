//! Evidence about a model while it trains or samples.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use crate::{Error, LabelId, Probabilities, Result, Trainer, Votes};

/// What detectors use of several passes with dropout left on.
///
/// The passes themselves would take instances × passes × labels numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct DropoutSamples {
    /// The mean probabilities over the passes.
    pub mean: Probabilities,
    /// The most probable label of each pass.
    pub votes: Votes,
}

/// How a model rated each given label after each epoch. Both tables are epochs × instances.
#[derive(Clone, Debug, PartialEq)]
pub struct Dynamics {
    given: Array2<f32>,
    rival: Array2<f32>,
}

impl Dynamics {
    /// A record of no epochs.
    pub fn new(instances: usize) -> Self {
        Self { given: Array2::zeros((0, instances)), rival: Array2::zeros((0, instances)) }
    }

    /// A finished record. Fails unless both tables have one shape and hold probabilities.
    pub fn from_tables(given: Array2<f32>, rival: Array2<f32>) -> Result<Self> {
        let in_range = given.iter().chain(&rival).all(|value| (0.0..=1.0).contains(value));
        if given.dim() != rival.dim() || !in_range {
            return Err(Error::Input(
                "dynamics are two tables of probabilities of one shape".into(),
            ));
        }
        Ok(Self { given, rival })
    }

    /// Adds an epoch.
    pub fn record(&mut self, probabilities: &Probabilities, labels: &[LabelId]) -> Result<()> {
        let table = probabilities.view();
        Error::check_length("rows of probabilities", self.given.ncols(), table.nrows())?;
        Error::check_length("labels", self.given.ncols(), labels.len())?;
        let (mut given, mut rival) = (Vec::new(), Vec::new());
        for (index, (row, &label)) in table.rows().into_iter().zip(labels).enumerate() {
            let unknown = || Error::row(index, format!("label {label} is not below {}", row.len()));
            given.push(*row.get(label as usize).ok_or_else(unknown)?);
            let others = (0..).zip(row).filter(|&(other, _)| other != label);
            rival.push(others.fold(0.0_f32, |largest, (_, &p)| largest.max(p)));
        }
        self.given.push_row(ArrayView1::from(&given)).map_err(Error::other)?;
        self.rival.push_row(ArrayView1::from(&rival)).map_err(Error::other)
    }

    /// The probability of the given label.
    pub fn given(&self) -> ArrayView2<'_, f32> {
        self.given.view()
    }

    /// The largest probability of another label.
    pub fn rival(&self) -> ArrayView2<'_, f32> {
        self.rival.view()
    }

    /// Some of the instances.
    #[must_use]
    pub fn select(&self, instances: &[usize]) -> Self {
        let pick = |table: &Array2<f32>| table.select(Axis(1), instances);
        Self { given: pick(&self.given), rival: pick(&self.rival) }
    }
}

/// A trainer whose items are the view's items, for detectors that choose each epoch's examples.
///
/// It exists for the text task only, where instance, item and row are one thing. Items without an
/// instance, such as trusted ones, may still have a label.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// Makes fresh models.
    pub trainer: &'a dyn Trainer,
    /// One label for each item, or [`NO_LABEL`](crate::NO_LABEL).
    pub labels: &'a [LabelId],
}
