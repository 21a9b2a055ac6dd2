use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::{Detector, Error, Learner, Result, Setting, SettingValues, Settings, Task};

/// A detector as a crate [registers](crate::register) it.
#[derive(Clone, Copy, Debug)]
pub struct DetectorSpec {
    /// The name on the command line.
    pub name: &'static str,
    /// What it measures, in one line.
    pub summary: &'static str,
    /// The paper that it follows, if any.
    pub reference: &'static str,
    /// The tasks that it works on.
    pub tasks: &'static [Task],
    /// What users can set.
    pub settings: &'static [Setting],
    /// Checks the settings and makes the detector.
    pub build: fn(&Settings) -> Result<Detector>,
}

inventory::collect!(DetectorSpec);

/// A detector in a [`Registry`]: a [`DetectorSpec`], or one that appears only at run time.
pub trait DetectorFactory: Send + Sync {
    /// The name on the command line.
    fn name(&self) -> &str;

    /// What it measures, in one line.
    fn summary(&self) -> &str;

    /// The paper that it follows, if any.
    fn reference(&self) -> &str {
        ""
    }

    /// The tasks that it works on.
    fn tasks(&self) -> &[Task];

    /// What users can set.
    fn settings(&self) -> &[Setting] {
        &[]
    }

    /// Makes the detector from checked settings.
    fn build(&self, settings: &Settings) -> Result<Detector>;

    /// Makes the detector from a user's values.
    fn create(&self, values: &SettingValues) -> Result<Detector> {
        self.build(&Settings::new(self.name(), self.settings(), values)?)
    }
}

impl DetectorFactory for DetectorSpec {
    fn name(&self) -> &str {
        self.name
    }

    fn summary(&self) -> &str {
        self.summary
    }

    fn reference(&self) -> &str {
        self.reference
    }

    fn tasks(&self) -> &[Task] {
        self.tasks
    }

    fn settings(&self) -> &[Setting] {
        self.settings
    }

    fn build(&self, settings: &Settings) -> Result<Detector> {
        (self.build)(settings)
    }
}

/// What a learner can do beyond fitting and predicting, so that a plan can fail before it trains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Abilities {
    /// Its models can be watched and steered epoch by epoch.
    pub epochs: bool,
    /// Its models [predict with dropout](crate::Model::predict_with_dropout).
    pub dropout: bool,
    /// Its models are [`Network`](crate::Network)s.
    pub any_loss: bool,
    /// It learns from [`Inputs::embeddings`](crate::Inputs::embeddings) when they are given.
    pub embeddings: bool,
    /// It trains for minutes, on all threads: folds run in turn and finished ones are kept.
    pub slow: bool,
}

/// A learner as a crate [registers](crate::register) it.
#[derive(Clone, Copy, Debug)]
pub struct LearnerSpec {
    /// The name on the command line.
    pub name: &'static str,
    /// What it is, in one line.
    pub summary: &'static str,
    /// The tasks that it works on.
    pub tasks: &'static [Task],
    /// What it can do.
    pub abilities: Abilities,
    /// What users can set.
    pub settings: &'static [Setting],
    /// Checks the settings and makes the learner.
    pub build: fn(&Settings) -> Result<Box<dyn Learner>>,
}

inventory::collect!(LearnerSpec);

impl LearnerSpec {
    /// Makes the learner from a user's values.
    pub fn create(&self, values: &SettingValues) -> Result<Box<dyn Learner>> {
        (self.build)(&Settings::new(self.name, self.settings, values)?)
    }
}

/// Detectors and learners by name.
#[derive(Clone, Default)]
pub struct Registry {
    detectors: BTreeMap<String, Arc<dyn DetectorFactory>>,
    learners: BTreeMap<String, LearnerSpec>,
}

impl Registry {
    /// All that the program's crates registered. A crate that nothing refers to is not linked and
    /// registers nothing; `use the_crate as _;` is enough.
    pub fn linked() -> Result<Self> {
        let mut registry = Self::default();
        for spec in inventory::iter::<DetectorSpec> {
            registry.add_detector(Arc::new(*spec))?;
        }
        for spec in inventory::iter::<LearnerSpec> {
            insert(&mut registry.learners, spec.name.to_owned(), *spec)?;
        }
        Ok(registry)
    }

    /// Adds a detector, unless its name is taken.
    pub fn add_detector(&mut self, detector: Arc<dyn DetectorFactory>) -> Result<()> {
        insert(&mut self.detectors, detector.name().to_owned(), detector)
    }

    /// The detector with this name.
    pub fn detector(&self, name: &str) -> Result<&dyn DetectorFactory> {
        find(&self.detectors, "detector", name).map(Arc::as_ref)
    }

    /// The learner with this name.
    pub fn learner(&self, name: &str) -> Result<&LearnerSpec> {
        find(&self.learners, "learner", name)
    }

    /// All detectors, sorted by name.
    pub fn detectors(&self) -> impl Iterator<Item = &dyn DetectorFactory> {
        self.detectors.values().map(Arc::as_ref)
    }

    /// All learners, sorted by name.
    pub fn learners(&self) -> impl Iterator<Item = &LearnerSpec> {
        self.learners.values()
    }
}

fn insert<T>(entries: &mut BTreeMap<String, T>, name: String, entry: T) -> Result<()> {
    if entries.contains_key(&name) {
        return Err(Error::Repeated(name));
    }
    entries.insert(name, entry);
    Ok(())
}

fn find<'a, T>(entries: &'a BTreeMap<String, T>, what: &'static str, name: &str) -> Result<&'a T> {
    entries.get(name).ok_or_else(|| Error::Unknown {
        what,
        name: name.to_owned(),
        known: entries.keys().cloned().collect(),
    })
}
