use std::io::Write;

use aed::{Config, cache};
use clap::{Args, ValueEnum};

use crate::failure::{Failure, Result};
use crate::render::style::{counted, safe};

#[derive(Args)]
pub struct Cache {
    /// What to do with the cache, whose folder AED_CACHE can set
    #[arg(value_enum, default_value_t = Action::Show)]
    action: Action,
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    Show,
    Clear,
}

impl Cache {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let nowhere = || Failure::Usage("there is no cache folder; set AED_CACHE".into());
        let folder = cache::folder(&Config::default()).ok_or_else(nowhere)?;
        let (verb, usage) = match self.action {
            Action::Show => ("holds", cache::usage(&folder)?),
            Action::Clear => ("no longer holds", cache::clear(&folder)?),
        };
        let (files, megabytes) = (counted(usage.files, "file"), usage.bytes as f64 / 1e6);
        Ok(writeln!(out, "{} {verb} {files}, {megabytes:.1} MB.", safe(&folder.to_string_lossy()))?)
    }
}
