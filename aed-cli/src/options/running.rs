use std::path::PathBuf;

use aed::Config;
use clap::Args;

use super::replace_if_given;
use crate::failure::{Failure, Result};

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// Read options and settings from a TOML file; arguments win over it
    #[arg(long = "config", value_name = "FILE.toml")]
    settings_file: Option<PathBuf>,
    /// Change a setting of a detector or learner, such as logistic.epochs=10
    #[arg(long, value_name = "NAME.SETTING=VALUE")]
    set: Vec<String>,
    /// Fix all randomness [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Use this many threads; the result stays the same [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

impl Running {
    /// The settings file's configuration, or the default one, with these arguments laid over it.
    pub fn config(self) -> Result<Config> {
        let mut config = match &self.settings_file {
            Some(path) => {
                let refuse = |problem: String| {
                    Failure::Usage(format!("{}: {}", path.display(), problem.trim_end()))
                };
                let text =
                    std::fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
                toml::from_str(&text).map_err(|error| refuse(error.to_string()))?
            }
            None => Config::default(),
        };
        for assignment in &self.set {
            let malformed =
                || Failure::Usage(format!("--set {assignment}: expected NAME.SETTING=VALUE"));
            let (key, value) = assignment.split_once('=').ok_or_else(malformed)?;
            config.set(key, value)?;
        }
        config.seed = self.seed.unwrap_or(config.seed);
        replace_if_given(&mut config.threads, self.threads);
        Ok(config)
    }
}
