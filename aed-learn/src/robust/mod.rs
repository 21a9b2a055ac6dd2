//! Training that withstands wrong labels. Each method works with any
//! [`Network`](aed_core::Network), and early stopping with any learner that has epochs.
//!
//! ```
//! use aed_core::{Dataset, Examples, Registry, SettingValues, Silent, Texts, Unit};
//! use aed_learn::robust::{Method, Remedy};
//!
//! let texts = Texts::from_texts(["play jazz", "play rock", "rain today", "rain tonight"]);
//! let (registry, defaults) = (Registry::linked()?, SettingValues::new());
//! let learner = registry.learner("fasttext")?;
//! let remedy = Remedy::new(Method::RobustLoss, learner.abilities, &defaults)?;
//! let trainer = learner.create(&defaults)?.prepare(Dataset::new(&texts, Unit::Text, 2))?;
//! let examples = Examples::new(&[0, 1, 2, 3], &[0, 0, 1, 1]);
//! let mut labels = Vec::new();
//! remedy.train(&*trainer, examples, &[], 0, &Silent, &mut |epoch, model| {
//!     if epoch.keep {
//!         labels = model.predict(&[0, 3])?.labels;
//!     }
//!     Ok(())
//! })?;
//! assert_eq!(labels, [0, 1]);
//! # Ok::<(), aed_core::Error>(())
//! ```

mod limit;
mod losses;
mod noise_layer;
#[cfg(test)]
mod tests;
mod training;

use std::fmt;
use std::str::FromStr;

use aed_core::{Abilities, Error, Result, Setting, SettingValues, Settings, Trainer};
use serde::{Deserialize, Serialize};

use limit::{Distance, Limit};
use losses::ActivePassive;
pub use training::{Epoch, accuracy};

/// A way to train on labels of which some are wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The learner's ordinary training.
    None,
    /// Keeps the epoch that agrees best with the noisy validation labels.
    EarlyStopping,
    /// Cross-entropy against softened labels, with early stopping.
    LabelSmoothing,
    /// A learned layer turns true into noisy labels during training (Jindal et al. 2019), with
    /// early stopping.
    NoiseLayer,
    /// Normalised plus reverse cross-entropy (Ma et al. 2020).
    RobustLoss,
    /// The classifier follows gradients that a second network predicts, and never sees a label
    /// (Harutyunyan et al. 2020).
    Limit,
}

impl Method {
    /// Every method.
    pub const ALL: &[Self] = &[
        Self::None,
        Self::EarlyStopping,
        Self::LabelSmoothing,
        Self::NoiseLayer,
        Self::RobustLoss,
        Self::Limit,
    ];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::EarlyStopping => "early-stopping",
            Self::LabelSmoothing => "label-smoothing",
            Self::NoiseLayer => "noise-layer",
            Self::RobustLoss => "robust-loss",
            Self::Limit => "limit",
        }
    }

    /// Whether it chooses an epoch, and so needs validation items.
    pub fn stops_early(self) -> bool {
        matches!(self, Self::EarlyStopping | Self::LabelSmoothing | Self::NoiseLayer)
    }

    /// Whether it works with a learner.
    pub fn suits(self, learner: Abilities) -> bool {
        match self {
            Self::None => true,
            Self::EarlyStopping => learner.epochs,
            _ => learner.any_loss,
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|method| method.name() == name).ok_or_else(|| {
            let known = Self::ALL.iter().map(Self::to_string).collect();
            Error::Unknown { what: "robust method", name: name.to_owned(), known }
        })
    }
}

/// A [`Method`] with checked settings.
#[derive(Clone, Copy, Debug)]
pub struct Remedy {
    method: Method,
    /// Whether the method replaces the learner's own epochs with steps on its own loss.
    steers: bool,
    stretch: usize,
    patience: usize,
    warm_up: Option<f32>,
    smoothing: f32,
    noise_scale: Option<f32>,
    noise_penalty: f32,
    loss: ActivePassive,
    limit: Limit,
}

impl Remedy {
    /// The name before the dot in a setting, as in `robust.patience`.
    pub const OWNER: &str = "robust";

    /// What users can set.
    pub const SETTINGS: &[Setting] = &[
        Setting {
            name: "stretch",
            default: "auto",
            help: "Early stopping trains this many times as long, with steps that start small; \
                   auto is 4, or 1 for a slow learner",
        },
        Setting {
            name: "warm-up",
            default: "auto",
            help: "The share of training with cross-entropy before a bounded loss takes over; \
                   auto is 0.2, or one epoch if that is less",
        },
        Setting {
            name: "patience",
            default: "5",
            help: "Epochs without a better validation accuracy before training stops",
        },
        Setting {
            name: "smoothing",
            default: "0.1",
            help: "The share of each label that label-smoothing spreads over all labels",
        },
        Setting {
            name: "noise-scale",
            default: "auto",
            help: "The noise layer starts as this multiple of the identity; auto is 1 + ln(labels)",
        },
        Setting {
            name: "noise-penalty",
            default: "0.01",
            help: "The weight of the noise layer's squared entries in the loss",
        },
        Setting {
            name: "normalised-weight",
            default: "1",
            help: "The weight of normalised cross-entropy in robust-loss",
        },
        Setting {
            name: "reverse-weight",
            default: "1",
            help: "The weight of reverse cross-entropy in robust-loss",
        },
        Setting {
            name: "limit-distance",
            default: "laplace",
            help: "The loss of LIMIT's helper: laplace, gaussian or cross-entropy",
        },
        Setting {
            name: "limit-penalty",
            default: "0",
            help: "The weight of the predicted gradient's squared length in the helper's loss",
        },
    ];

    /// Checks a user's values for [`SETTINGS`](Self::SETTINGS), and that the method suits the
    /// learner.
    pub fn new(method: Method, learner: Abilities, values: &SettingValues) -> Result<Self> {
        if !method.suits(learner) {
            let suitable = Method::ALL.iter().filter(|method| method.suits(learner));
            let names = Vec::from_iter(suitable.map(|method| method.name())).join(", ");
            return Err(Error::Unsupported(format!(
                "this learner cannot train with `{method}`; it can with {names}"
            )));
        }
        let settings = Settings::new(Self::OWNER, Self::SETTINGS, values)?;
        let steers = method != Method::None && learner.any_loss;
        let stretch = settings.number_or_auto("stretch", 1..=100)?;
        let stretch = stretch.unwrap_or(if learner.slow { 1 } else { 4 });
        Ok(Self {
            method,
            steers,
            stretch: if steers && method.stops_early() { stretch } else { 1 },
            warm_up: settings.number_or_auto("warm-up", 0.0..=1.0)?,
            patience: settings.number("patience", 1..=10_000)?,
            smoothing: settings.number("smoothing", 0.0..=0.99)?,
            noise_scale: settings.number_or_auto("noise-scale", 0.01..=1000.0)?,
            noise_penalty: settings.number("noise-penalty", 0.0..=1.0)?,
            loss: ActivePassive {
                normalised: settings.number("normalised-weight", 0.0..=1000.0)?,
                reverse: settings.number("reverse-weight", 0.0..=1000.0)?,
            },
            limit: Limit {
                distance: settings.choice("limit-distance", Distance::NAMES)?,
                penalty: settings.number("limit-penalty", 0.0..=1000.0)?,
            },
        })
    }

    /// The method.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The most epochs that training takes.
    pub fn epochs(&self, trainer: &dyn Trainer) -> usize {
        self.stretch * trainer.epochs()
    }

    /// Fails if the method cannot handle this many labels.
    pub fn check_classes(&self, classes: usize) -> Result<()> {
        if self.method == Method::NoiseLayer { noise_layer::check_size(classes) } else { Ok(()) }
    }
}
