//! `aed detectors` and `aed learners`.

use std::io::{self, Write};
use std::path::PathBuf;

use aed::core::{Registry, Setting};
use aed::{Config, Pipeline, catalogue};
use clap::Args;

use crate::failure::Result;
use crate::render;
use crate::render::style::{BOLD, DIM, safe};

#[derive(Args)]
pub struct Detectors {
    /// Show only these
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
    /// Print the reference page of all detectors and learners
    #[arg(long, conflicts_with_all = ["json", "names"])]
    markdown: bool,
    /// Load further detectors from this shared library
    #[arg(long = "plugin", value_name = "LIB")]
    plugins: Vec<PathBuf>,
}

impl Detectors {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let config = Config { plugins: self.plugins, ..Config::default() };
        let pipeline = Pipeline::new(&config)?;
        let registry = pipeline.registry();
        if self.markdown {
            return Ok(out.write_all(catalogue::reference(registry)?.as_bytes())?);
        }
        self.names.iter().try_for_each(|name| registry.detector(name).map(drop))?;
        let mut entries = catalogue::detectors(registry)?;
        entries.retain(|entry| self.names.is_empty() || self.names.contains(&entry.name));
        if self.json {
            return Ok(render::json(out, &entries)?);
        }
        Ok(entries
            .iter()
            .try_for_each(|e| print(out, &e.name, &e.summary, e.facts(), &e.settings))?)
    }
}

#[derive(Args)]
pub struct Learners {
    /// Show only these
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

impl Learners {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let registry = &Registry::linked()?;
        self.names.iter().try_for_each(|name| registry.learner(name).map(drop))?;
        let mut entries = catalogue::learners(registry);
        entries.retain(|entry| self.names.is_empty() || self.names.contains(&entry.name));
        if self.json {
            return Ok(render::json(out, &entries)?);
        }
        Ok(entries
            .iter()
            .try_for_each(|e| print(out, &e.name, &e.summary, e.facts(), &e.settings))?)
    }
}

fn print(
    out: &mut dyn Write,
    name: &str,
    summary: &str,
    facts: Vec<(&str, String)>,
    settings: &[Setting],
) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}: {}", safe(name), safe(summary))?;
    let facts = Vec::from_iter(facts.iter().map(|(heading, fact)| format!("{heading}: {fact}")));
    writeln!(out, "  {DIM}{}{DIM:#}", safe(&facts.join("; ")))?;
    for Setting { name: setting, default, help } in settings {
        writeln!(out, "  --set {}", safe(&format!("{name}.{setting}={default}  {help}")))?;
    }
    writeln!(out)
}
