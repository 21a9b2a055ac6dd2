//! Trains a model through the label errors that remain, saves it, and predicts with it.
//!
//! ```
//! use aed::task::{Annotation, CorpusBuilder};
//! use aed::train::SavedModel;
//! use aed::{Config, Corpora, Pipeline, Task};
//!
//! let mut corpus = CorpusBuilder::new(Task::Text);
//! for (text, label) in [("play some jazz", "music"), ("will it rain", "weather")].repeat(20) {
//!     corpus.texts.push_text(text);
//!     corpus.push_annotations(&[Annotation::Text { label: label.into() }]);
//! }
//! let (corpora, config) = (Corpora::new(corpus.finish()?), Config::default());
//! let pipeline = Pipeline::new(&config)?;
//! let bytes = pipeline.train(&corpora, None)?.model.to_bytes()?;
//!
//! let predictions = pipeline.predict(&SavedModel::from_bytes(&bytes)?, corpora.corpus())?;
//! assert_eq!(predictions.of_item(1)[0].label, "weather");
//! # Ok::<(), aed::Error>(())
//! ```

mod course;
mod predict;
mod saved;
mod study;

use std::fmt;
use std::str::FromStr;

use aed_core::{Abilities, Setting, SettingValues, Settings, Task};
pub use aed_learn::robust::Method;
use aed_learn::robust::Remedy;
use serde::Serialize;

pub use course::Progress;
use course::{Course, Lesson};
pub(crate) use predict::classifier;
pub use predict::{Predicted, Predictions};
pub use saved::SavedModel;
pub use study::{Curve, Design, Level, Outcome, Study};

use crate::{Corpora, Pipeline, Result};

/// The name before the dot in the remedies' settings, as in `robust.patience`.
pub const SETTINGS_OWNER: &str = Remedy::OWNER;

const OWN_SETTINGS: &[Setting] = &[
    Setting {
        name: "validation",
        default: "0.1",
        help: "The share of the items that is set aside to stop early, rounded to one in N",
    },
    Setting {
        name: "flagged-weight",
        default: "0",
        help: "The weight of a label that `aed check` flags, under clean; 0 drops it",
    },
];

/// The settings of all remedies.
pub fn settings() -> Vec<Setting> {
    [OWN_SETTINGS, Remedy::SETTINGS].concat()
}

/// The user's values for [`settings`], checked.
pub(crate) struct RemedySettings {
    validation: f64,
    flagged_weight: f32,
    of_methods: SettingValues,
}

impl RemedySettings {
    pub fn new(values: &SettingValues) -> Result<Self> {
        let checked = Settings::new(SETTINGS_OWNER, &settings(), values)?;
        let mut of_methods = values.clone();
        of_methods.retain(|name, _| OWN_SETTINGS.iter().all(|own| own.name != name));
        Remedy::new(Method::None, Abilities::default(), &of_methods)?;
        Ok(Self {
            validation: checked.number("validation", 0.001..=0.5)?,
            flagged_weight: checked.number("flagged-weight", 0.0..=1.0)?,
            of_methods,
        })
    }
}

/// What to do about wrong labels in training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Robust {
    /// Changes how the learner trains.
    Method(Method),
    /// Drops or reweights what [`Pipeline::check`] flags, and then trains as usual.
    Clean,
}

impl Robust {
    /// The learner's ordinary training.
    pub const NONE: Self = Self::Method(Method::None);

    /// Every choice.
    pub fn all() -> impl Iterator<Item = Self> {
        Method::ALL.iter().copied().map(Self::Method).chain([Self::Clean])
    }

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Method(method) => method.name(),
            Self::Clean => "clean",
        }
    }

    /// The remedy that did best on the whole for such a task and learner; see `docs/figures.md`.
    fn usual(task: Task, learner: Abilities) -> Self {
        let wanted = if task == Task::Text { Method::RobustLoss } else { Method::None };
        Self::Method(if wanted.suits(learner) { wanted } else { Method::None })
    }

    fn method(self) -> Method {
        match self {
            Self::Method(method) => method,
            Self::Clean => Method::None,
        }
    }
}

impl From<Robust> for &str {
    fn from(robust: Robust) -> Self {
        robust.name()
    }
}

impl fmt::Display for Robust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Robust {
    type Err = crate::Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = || Self::all().map(|robust| robust.to_string()).collect();
        let unknown =
            || aed_core::Error::Unknown { what: "remedy", name: name.to_owned(), known: known() };
        Ok(Self::all().find(|robust| robust.name() == name).ok_or_else(unknown)?)
    }
}

/// A trained model, and how it came about.
#[derive(Clone, Debug, Serialize)]
pub struct Trained {
    /// The model.
    #[serde(skip)]
    pub model: SavedModel,
    /// What it labels.
    pub task: Task,
    /// The learner, and whether it learned from embeddings.
    pub learner: String,
    /// The remedy against wrong labels.
    pub robust: Robust,
    /// How the training went.
    #[serde(flatten)]
    pub progress: Progress,
}

impl Pipeline<'_> {
    /// Trains the configured learner on all labelled items. Without `robust`, the remedy is the
    /// one that usually does best. A pair that does not work together is refused before training.
    pub fn train(&self, corpora: &Corpora, robust: Option<Robust>) -> Result<Trained> {
        self.on_threads(|| {
            let problem = corpora.problem(self.config)?;
            let course = Course::new(self, corpora, &problem, robust.as_slice())?;
            let robust = robust.unwrap_or(Robust::usual(problem.task(), course.abilities));
            let embeddings = course.embed()?;
            let trainer = course.prepare(embeddings.as_ref())?;
            let (labels, seed) = (problem.given(), self.config.seed);
            let lesson = Lesson {
                corpora,
                labels,
                checked: problem.checked(),
                trusted: problem.trusted(),
                seed,
            };
            let mut weights = Vec::new();
            let progress =
                course.teach(&*trainer, robust, &lesson, self.monitor, &mut |epoch, model| {
                    if epoch.keep {
                        weights = model.save()?;
                    }
                    Ok(())
                })?;
            let model =
                SavedModel::new(&problem, &course.member.learner, course.encoder.clone(), weights);
            Ok(Trained {
                model,
                task: problem.task(),
                learner: course.member.to_string(),
                robust,
                progress,
            })
        })
    }
}
