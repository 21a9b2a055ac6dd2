use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use aed_core::SettingValues;
use aed_io::ReadOptions;
use aed_learn::calibration::Calibration;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// All that a user can choose. The keys of a settings file are these fields, with hyphens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// How to read the files, where that should not be worked out from them.
    pub reading: ReadOptions,
    /// Further training data that is not checked.
    pub trusted: Vec<PathBuf>,
    /// The label of the classes that an aspect text does not mention.
    pub standard_label: Option<String>,
    /// The detectors whose output is the result; the default ranking if empty.
    pub detectors: Vec<String>,
    /// Shared libraries with further detectors. Their code runs, so name only those that you trust.
    pub plugins: Vec<PathBuf>,
    /// The learners that make the evidence; the task's default committee if empty.
    pub learners: Vec<String>,
    /// Settings by the name of their detector or learner.
    #[serde(deserialize_with = "settings_as_text")]
    pub settings: BTreeMap<String, SettingValues>,
    /// A pretrained encoder to learn on: a name, a folder, or [`AUTO_ENCODER`](crate::AUTO_ENCODER).
    pub encoder: Option<String>,
    /// A classifier that is already trained for these labels: a name, a folder or a model file.
    pub model: Option<String>,
    /// Files with the outputs of the user's own models.
    pub outputs: OutputFiles,
    /// The number of cross-validation folds; chosen for the learner if none.
    pub folds: Option<usize>,
    /// How to calibrate the held-out probabilities before detectors read them.
    pub calibration: Option<Calibration>,
    /// How many passes with dropout a detector gets.
    pub dropout_passes: usize,
    /// A scorer flags scores from this one up. Without it, see `flag_share`.
    pub cutoff: Option<f64>,
    /// A scorer without a cut-off flags this share of the rows or sentences.
    pub flag_share: f64,
    /// How a sentence's scores become one.
    pub sentence_score: SentenceScore,
    /// Which findings to keep.
    pub filter: FindingFilter,
    /// The folder for embeddings and unfinished cross-validations; the user's cache if none.
    pub cache: Option<PathBuf>,
    /// Keeps nothing on disk between runs.
    pub no_cache: bool,
    /// Fixes all randomness.
    pub seed: u64,
    /// The number of threads, which never changes a result; all cores if none.
    pub threads: Option<usize>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            reading: ReadOptions::default(),
            trusted: Vec::new(),
            standard_label: None,
            detectors: Vec::new(),
            plugins: Vec::new(),
            learners: Vec::new(),
            settings: BTreeMap::new(),
            encoder: None,
            model: None,
            outputs: OutputFiles::default(),
            folds: None,
            calibration: None,
            dropout_passes: 50,
            cutoff: None,
            flag_share: 0.1,
            sentence_score: SentenceScore::default(),
            filter: FindingFilter::default(),
            cache: None,
            no_cache: false,
            seed: 0,
            threads: None,
        }
    }
}

impl Config {
    /// Sets `OWNER.SETTING`, such as `knn-entropy.neighbours`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let unowned = || Error::setting(key, "expected DETECTOR.SETTING or LEARNER.SETTING");
        let (owner, name) = key.split_once('.').ok_or_else(unowned)?;
        self.settings
            .entry(owner.to_owned())
            .or_default()
            .insert(name.to_owned(), value.to_owned());
        Ok(())
    }

    /// The files that a job with this configuration reads, apart from its corpus.
    pub fn input_files(&self) -> Vec<PathBuf> {
        let OutputFiles { probs, embeddings, predictions, dropout_samples, epoch_probs, .. } =
            &self.outputs;
        let single = [embeddings, dropout_samples, epoch_probs].into_iter().flatten();
        let files = self
            .trusted
            .iter()
            .chain(&self.plugins)
            .chain(probs)
            .chain(predictions)
            .chain(single)
            .cloned();
        files.chain(self.model.iter().map(PathBuf::from)).collect()
    }

    pub(crate) fn values_of(&self, owner: &str) -> SettingValues {
        self.settings.get(owner).cloned().unwrap_or_default()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let count = |name, value: Option<usize>, least, most| match value {
            Some(value) if !(least..=most).contains(&value) => {
                Err(Error::setting(name, format!("expected {least} to {most}, found {value}")))
            }
            _ => Ok(()),
        };
        count("folds", self.folds, 2, 1000)?;
        count("threads", self.threads, 1, 1024)?;
        count("dropout-passes", Some(self.dropout_passes), 1, 1000)?;
        if self.cutoff.is_some_and(f64::is_nan) {
            return Err(Error::setting("cutoff", "expected a number"));
        }
        check_share("flag-share", self.flag_share)
    }
}

/// Lets a settings file write `epochs = 5` as well as `epochs = "5"`.
fn settings_as_text<'de, D: serde::Deserializer<'de>>(
    source: D,
) -> Result<BTreeMap<String, SettingValues>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a setting must be a string, a number, true or false")]
    enum Value {
        Text(String),
        Integer(i64),
        Number(f64),
        Switch(bool),
    }
    let text = |(name, value)| match value {
        Value::Text(text) => (name, text),
        Value::Integer(integer) => (name, integer.to_string()),
        Value::Number(number) => (name, number.to_string()),
        Value::Switch(switch) => (name, switch.to_string()),
    };
    let owners = BTreeMap::<String, BTreeMap<String, Value>>::deserialize(source)?;
    Ok(owners
        .into_iter()
        .map(|(owner, values)| (owner, values.into_iter().map(text).collect()))
        .collect())
}

pub(crate) fn check_share(name: &str, share: f64) -> Result<()> {
    if (0.0..=1.0).contains(&share) {
        return Ok(());
    }
    Err(Error::setting(name, format!("expected a share from 0 to 1, found {share}")))
}

/// Files with the outputs of the user's own models, one row for each text or token.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct OutputFiles {
    /// Held-out probabilities, one file for each model.
    pub probs: Vec<PathBuf>,
    /// Vectors.
    pub embeddings: Option<PathBuf>,
    /// Held-out predicted labels, one column for each model.
    pub predictions: Vec<PathBuf>,
    /// The probabilities of several passes with dropout.
    pub dropout_samples: Option<PathBuf>,
    /// The probabilities after each epoch of one training run.
    pub epoch_probs: Option<PathBuf>,
    /// The label of each column, for arrays that name none; otherwise the labels in sorted order.
    pub columns: Option<Vec<String>>,
}

/// How the scores of a sentence's tokens or spans, or of a text's classes, become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SentenceScore {
    /// The worst of them: the minimum of their qualities.
    #[default]
    #[serde(alias = "min")]
    Minimum,
    /// Their mean, weighted towards the worst by a softmin with temperature 0.05.
    Softmin,
}

impl FromStr for SentenceScore {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "minimum" | "min" => Ok(Self::Minimum),
            "softmin" => Ok(Self::Softmin),
            _ => Err(Error::setting("sentence-score", "expected minimum or softmin")),
        }
    }
}

/// Which findings to keep. An empty list keeps all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct FindingFilter {
    /// Only findings on one of these words, in any letter case.
    pub words: Vec<String>,
    /// Only findings with one of these pairs of labels.
    pub pairs: Vec<LabelPair>,
    /// No findings with one of these pairs of labels.
    pub exclude_pairs: Vec<LabelPair>,
}

/// A given and a suggested label, written `GIVEN->SUGGESTED`. `*` stands for any label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LabelPair {
    given: String,
    suggested: String,
}

impl LabelPair {
    pub(crate) fn matches(&self, given: &str, suggested: Option<&str>) -> bool {
        (self.given == "*" || self.given == given)
            && (self.suggested == "*" || Some(self.suggested.as_str()) == suggested)
    }
}

impl FromStr for LabelPair {
    type Err = Error;

    fn from_str(pair: &str) -> Result<Self> {
        let malformed =
            || Error::setting("pair", format!("expected GIVEN->SUGGESTED, found `{pair}`"));
        let (given, suggested) = pair.split_once("->").ok_or_else(malformed)?;
        Ok(Self { given: given.trim().to_owned(), suggested: suggested.trim().to_owned() })
    }
}

impl TryFrom<String> for LabelPair {
    type Error = Error;

    fn try_from(pair: String) -> Result<Self> {
        pair.parse()
    }
}

impl From<LabelPair> for String {
    fn from(pair: LabelPair) -> Self {
        format!("{}->{}", pair.given, pair.suggested)
    }
}
