use std::path::{Path, PathBuf};

use aed::{AUTO_ENCODER, Config};
use clap::Args;

use super::{replace_if_any, replace_if_given};

#[derive(Args)]
#[command(next_help_heading = "Learning")]
pub struct Learning {
    /// Train this learner; repeat for a committee (`aed learners` lists them)
    #[arg(long = "learner", value_name = "NAME", value_delimiter = ',')]
    learners: Vec<String>,
    /// Learn on a pretrained encoder, downloaded if need be; without a name, pick one
    #[arg(long, value_name = "NAME|DIR", num_args = 0..=1, default_missing_value = AUTO_ENCODER)]
    encoder: Option<String>,
    /// Also learn from this file, but do not check it
    #[arg(long, value_name = "FILE")]
    trusted: Vec<PathBuf>,
    /// Cross-validate with this many folds
    #[arg(long, value_name = "N")]
    folds: Option<usize>,
    /// The label of the classes that an aspect text does not mention
    #[arg(long, value_name = "LABEL")]
    standard_label: Option<String>,
    /// Keep no embeddings or folds on disk
    #[arg(long)]
    no_cache: bool,
}

impl Learning {
    /// In `--encoder train.csv` the file is the corpus, since an encoder is a name or a folder.
    pub fn take_corpus(&mut self) -> Option<PathBuf> {
        let encoder = self.encoder.as_mut().filter(|name| Path::new(name).is_file())?;
        Some(std::mem::replace(encoder, AUTO_ENCODER.to_owned()).into())
    }

    pub fn apply(self, config: &mut Config) {
        replace_if_any(&mut config.learners, self.learners);
        replace_if_any(&mut config.trusted, self.trusted);
        replace_if_given(&mut config.encoder, self.encoder);
        replace_if_given(&mut config.folds, self.folds);
        replace_if_given(&mut config.standard_label, self.standard_label);
        config.no_cache |= self.no_cache;
    }
}
