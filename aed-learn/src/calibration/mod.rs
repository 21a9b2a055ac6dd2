//! Rescales held-out probabilities so that they say how often the given labels agree with them.
//!
//! ```
//! use aed_learn::calibration::{Calibration, calibrate};
//!
//! // The model is sure four times, and right three times.
//! let mut probabilities = ndarray::Array2::from_shape_fn((4, 2), |(_, k)| [0.99, 0.01][k]);
//! calibrate(Calibration::Temperature, probabilities.view_mut(), &[0, 0, 0, 1])?;
//! assert!((probabilities[[0, 0]] - 0.75).abs() < 0.001);
//! # Ok::<(), aed_core::Error>(())
//! ```

mod isotonic;
mod platt;
mod temperature;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

use aed_core::{Error, LabelId, NO_LABEL, Result};
use aed_math::parallel;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use serde::{Deserialize, Serialize};

/// The share of the original probabilities that stays in the result. It orders the rows that a
/// flat or saturated map would tie, and detectors rank by that order.
const ORIGINAL_SHARE: f32 = 1e-3;

/// Probabilities are raised to this before their logarithm is taken.
const SMALLEST: f32 = 1e-12;

/// A way to calibrate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Calibration {
    /// One power for all probabilities. It never changes a row's most probable label.
    Temperature,
    /// For each class, a logistic curve over its log-odds.
    Platt,
    /// For each class, any rising curve. It needs hundreds of examples of each class.
    Isotonic,
}

impl Calibration {
    /// Every method.
    pub const ALL: &[Self] = &[Self::Temperature, Self::Platt, Self::Isotonic];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Temperature => "temperature",
            Self::Platt => "platt",
            Self::Isotonic => "isotonic",
        }
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Calibration {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|method| method.name() == name).ok_or_else(|| {
            let known = Self::ALL.iter().map(Self::to_string).collect();
            Error::Unknown { what: "calibration", name: name.to_owned(), known }
        })
    }
}

/// Fits `method` to held-out `probabilities` (rows × classes) and applies it to them.
///
/// Rows with [`NO_LABEL`] are calibrated too, but take no part in the fit. Each row of the result
/// sums to one.
pub fn calibrate(
    method: Calibration,
    mut probabilities: ArrayViewMut2<f32>,
    labels: &[LabelId],
) -> Result<()> {
    check(probabilities.view(), labels)?;
    if probabilities.ncols() < 2 || labels.iter().all(|&label| label == NO_LABEL) {
        return Ok(());
    }
    let mapped = match method {
        Calibration::Temperature => temperature::map(probabilities.view(), labels),
        Calibration::Platt => by_class(probabilities.view(), labels, platt::map),
        Calibration::Isotonic => by_class(probabilities.view(), labels, isotonic::map),
    };
    for (mut row, mapped) in probabilities.rows_mut().into_iter().zip(mapped.rows()) {
        let (total, mapped_total) = (row.sum(), mapped.sum());
        if mapped_total > SMALLEST {
            let (old, new) = (ORIGINAL_SHARE / total, (1.0 - ORIGINAL_SHARE) / mapped_total);
            row.zip_mut_with(&mapped, |p, mapped| *p = (old * *p + new * mapped).min(1.0));
        } else {
            row /= total;
        }
    }
    Ok(())
}

fn check(probabilities: ArrayView2<f32>, labels: &[LabelId]) -> Result<()> {
    Error::check_length("labels", probabilities.nrows(), labels.len())?;
    for (index, (row, &label)) in probabilities.rows().into_iter().zip(labels).enumerate() {
        if label != NO_LABEL && label as usize >= row.len() {
            return Err(Error::row(index, format!("label {label} is not below {}", row.len())));
        }
        if let Some(value) = row.iter().find(|value| !(0.0..=1.001).contains(*value)) {
            return Err(Error::row(index, format!("{value} is not a probability")));
        }
        if row.sum() < SMALLEST {
            return Err(Error::row(index, "all probabilities are zero"));
        }
    }
    Ok(())
}

/// Maps each column on its own. `map` gets a class's probabilities and, for each labelled row,
/// whether it has that class.
fn by_class(
    probabilities: ArrayView2<f32>,
    labels: &[LabelId],
    map: fn(&mut [f32], &[Option<bool>]),
) -> Array2<f32> {
    let mut columns = probabilities.t().as_standard_layout().into_owned();
    parallel::map((0..).zip(columns.axis_iter_mut(Axis(0))), |(class, mut column)| {
        let hit = |&label: &LabelId| (label != NO_LABEL).then_some(label == class);
        let hits: Vec<_> = labels.iter().map(hit).collect();
        map(column.as_slice_mut().expect("rows of a standard layout are contiguous"), &hits);
    });
    columns.reversed_axes()
}
