use std::path::PathBuf;

use aed::learn::calibration::Calibration;
use aed::{Config, SentenceScore};
use clap::Args;

use super::{replace_if_any, replace_if_given};

const OWN_OUTPUTS: &str = "Your own model outputs (.npy or tables, one row for each text or token)";

#[derive(Args)]
#[command(next_help_heading = "Detecting")]
pub struct Detecting {
    /// Use this detector in place of the default ranking; repeat for several, or say `all`
    #[arg(long = "detector", value_name = "NAME", value_delimiter = ',')]
    detectors: Vec<String>,
    /// Load further detectors from this shared library
    #[arg(long = "plugin", value_name = "LIB")]
    plugins: Vec<PathBuf>,
    /// Also ask a classifier that is already trained for these labels
    #[arg(long, value_name = "NAME|DIR|FILE")]
    model: Option<String>,
    /// Flag the scores from this one up
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    cutoff: Option<f64>,
    /// Let a scorer flag this share of the rows or sentences [default: 0.1]
    #[arg(long, value_name = "SHARE", conflicts_with = "cutoff")]
    flag_share: Option<f64>,
    /// Rank a sentence by its worst token, or by a softmin over all [default: minimum]
    #[arg(long, value_name = "minimum|softmin")]
    sentence_score: Option<SentenceScore>,
    /// Calibrate the held-out probabilities
    #[arg(long, value_name = "temperature|platt|isotonic")]
    calibration: Option<Calibration>,
    /// Passes with dropout, for the detectors that read them [default: 50]
    #[arg(long, value_name = "N")]
    dropout_passes: Option<usize>,

    /// Held-out probabilities, with a column for each label; repeat for several models
    #[arg(long, value_name = "FILE", help_heading = OWN_OUTPUTS)]
    probs: Vec<PathBuf>,
    /// Vectors to compare and to learn on
    #[arg(long, value_name = "FILE", help_heading = OWN_OUTPUTS)]
    embeddings: Option<PathBuf>,
    /// Held-out predicted labels, with a column for each model
    #[arg(long, value_name = "FILE", help_heading = OWN_OUTPUTS)]
    predictions: Vec<PathBuf>,
    /// The probabilities of several passes with dropout
    #[arg(long, value_name = "FILE", help_heading = OWN_OUTPUTS)]
    dropout_samples: Option<PathBuf>,
    /// The probabilities after each epoch of a training run
    #[arg(long, value_name = "FILE", help_heading = OWN_OUTPUTS)]
    epoch_probs: Option<PathBuf>,
    /// The label of each column of probabilities that have no header [default: sorted labels]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', help_heading = OWN_OUTPUTS)]
    columns: Option<Vec<String>>,
}

impl Detecting {
    pub fn apply(self, config: &mut Config) {
        replace_if_any(&mut config.detectors, self.detectors);
        config.plugins.extend(self.plugins);
        replace_if_given(&mut config.model, self.model);
        replace_if_given(&mut config.cutoff, self.cutoff);
        replace_if_given(&mut config.calibration, self.calibration);
        config.flag_share = self.flag_share.unwrap_or(config.flag_share);
        config.sentence_score = self.sentence_score.unwrap_or(config.sentence_score);
        config.dropout_passes = self.dropout_passes.unwrap_or(config.dropout_passes);
        let outputs = &mut config.outputs;
        replace_if_any(&mut outputs.probs, self.probs);
        replace_if_any(&mut outputs.predictions, self.predictions);
        replace_if_given(&mut outputs.embeddings, self.embeddings);
        replace_if_given(&mut outputs.dropout_samples, self.dropout_samples);
        replace_if_given(&mut outputs.epoch_probs, self.epoch_probs);
        replace_if_given(&mut outputs.columns, self.columns);
    }
}
