use serde::Serialize;

use crate::{Error, Evidence, LabelId, Monitor, NO_LABEL, Need, Result, Silent, View};

/// All that a detector may look at.
///
/// A multi-label or aspect corpus is handed over one class at a time, so the instances of a context
/// always answer the same question.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The instances.
    pub view: &'a View,
    /// At least what the detector declared that it needs.
    pub evidence: &'a Evidence<'a>,
    /// The only source of randomness.
    pub seed: u64,
    /// Progress and cancellation.
    pub monitor: &'a dyn Monitor,
}

impl<'a> Context<'a> {
    /// A context with seed 0 and no monitor. Fails unless the evidence fits the view.
    pub fn new(view: &'a View, evidence: &'a Evidence<'a>) -> Result<Self> {
        evidence.check(view)?;
        Ok(Self { view, evidence, seed: 0, monitor: &Silent })
    }
}

/// A detector that says how suspicious each instance is.
pub trait Scorer: Send + Sync {
    /// The evidence that [`score`](Self::score) reads.
    fn needs(&self) -> Vec<Need>;

    /// One finite score for each instance; higher is more suspicious.
    fn score(&self, context: &Context) -> Result<Scores>;
}

/// A detector that says which instances are wrong.
pub trait Flagger: Send + Sync {
    /// The evidence that [`flag`](Self::flag) reads.
    fn needs(&self) -> Vec<Need>;

    /// One verdict for each instance.
    fn flag(&self, context: &Context) -> Result<Flags>;
}

/// What a [`Scorer`] returns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores {
    /// Higher is more suspicious.
    pub values: Vec<f64>,
    /// The label that each instance should have, or [`NO_LABEL`], if the method implies one.
    pub suggestions: Option<Vec<LabelId>>,
}

impl From<Vec<f64>> for Scores {
    fn from(values: Vec<f64>) -> Self {
        Self { values, suggestions: None }
    }
}

impl FromIterator<f64> for Scores {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

/// What a [`Flagger`] returns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flags {
    /// Whether each instance is thought wrong.
    pub flagged: Vec<bool>,
    /// The label that each instance should have, or [`NO_LABEL`], if the method implies one.
    pub suggestions: Option<Vec<LabelId>>,
    /// Scores that put the flags in order, if the method has any.
    pub scores: Option<Vec<f64>>,
}

impl Flags {
    /// Flags each instance whose proposed label is not the given one, and suggests it.
    pub fn disagreeing(given: &[LabelId], proposed: Vec<LabelId>) -> Result<Self> {
        Error::check_length("proposed labels", given.len(), proposed.len())?;
        let differs = |(given, proposed): (_, &_)| given != proposed && *proposed != NO_LABEL;
        let flagged = given.iter().zip(&proposed).map(differs).collect();
        Ok(Self { flagged, suggestions: Some(proposed), scores: None })
    }
}

impl From<Vec<bool>> for Flags {
    fn from(flagged: Vec<bool>) -> Self {
        Self { flagged, ..Self::default() }
    }
}

/// Which trait a detector implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A [`Flagger`].
    Flagger,
    /// A [`Scorer`].
    Scorer,
}

/// A detector of either kind, with its settings applied.
pub enum Detector {
    /// A [`Flagger`].
    Flagger(Box<dyn Flagger>),
    /// A [`Scorer`].
    Scorer(Box<dyn Scorer>),
}

/// The checked output of either kind of detector.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detection {
    /// Finite, one for each instance. A flagger without scores of its own gives 1 and 0.
    pub scores: Vec<f64>,
    /// A flagger's verdicts.
    pub flagged: Option<Vec<bool>>,
    /// Labels of the view or [`NO_LABEL`], if the method implies any.
    pub suggestions: Option<Vec<LabelId>>,
}

impl Detector {
    /// Boxes a flagger.
    pub fn flagger(flagger: impl Flagger + 'static) -> Self {
        Self::Flagger(Box::new(flagger))
    }

    /// Boxes a scorer.
    pub fn scorer(scorer: impl Scorer + 'static) -> Self {
        Self::Scorer(Box::new(scorer))
    }

    /// Which trait it implements.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Flagger(_) => Kind::Flagger,
            Self::Scorer(_) => Kind::Scorer,
        }
    }

    /// The evidence that it reads.
    pub fn needs(&self) -> Vec<Need> {
        match self {
            Self::Flagger(flagger) => flagger.needs(),
            Self::Scorer(scorer) => scorer.needs(),
        }
    }

    /// Runs the detector, and fails unless it gave one valid result for each instance.
    pub fn run(&self, context: &Context) -> Result<Detection> {
        let detection = match self {
            Self::Scorer(scorer) => {
                let Scores { values, suggestions } = scorer.score(context)?;
                Detection { scores: values, flagged: None, suggestions }
            }
            Self::Flagger(flagger) => {
                let Flags { flagged, suggestions, scores } = flagger.flag(context)?;
                Error::check_length("flags", context.view.len(), flagged.len())?;
                let scores = scores.unwrap_or_else(|| flagged.iter().map(|&f| f.into()).collect());
                Detection { scores, flagged: Some(flagged), suggestions }
            }
        };
        Error::check_length("scores", context.view.len(), detection.scores.len())?;
        if let Some(row) = detection.scores.iter().position(|score| !score.is_finite()) {
            return Err(Error::row(row, format!("the score is {}", detection.scores[row])));
        }
        if let Some(suggestions) = &detection.suggestions {
            crate::evidence::check_label_column("suggestions", suggestions, context.view)?;
        }
        Ok(detection)
    }
}
