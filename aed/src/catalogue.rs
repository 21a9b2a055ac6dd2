//! The detectors and learners of a registry, as data and as the reference page.

use std::fmt::Write;

use aed_core::{Abilities, Kind, Registry, Setting, SettingValues, Task};
use serde::Serialize;

use crate::Result;

/// A detector as `aed detectors` lists it.
#[derive(Clone, Debug, Serialize)]
pub struct DetectorEntry {
    /// The name on the command line.
    pub name: String,
    /// Flagger or scorer.
    pub kind: Kind,
    /// The tasks that it works on.
    pub tasks: Vec<Task>,
    /// The evidence that it reads with its default settings.
    pub needs: Vec<String>,
    /// What it measures.
    pub summary: String,
    /// The paper that it follows, if any.
    pub reference: String,
    /// What users can set.
    pub settings: Vec<Setting>,
}

/// A learner as `aed learners` lists it.
#[derive(Clone, Debug, Serialize)]
pub struct LearnerEntry {
    /// The name on the command line.
    pub name: String,
    /// The tasks that it works on.
    pub tasks: Vec<Task>,
    /// What it is.
    pub summary: String,
    /// What it can do.
    pub abilities: Abilities,
    /// What users can set.
    pub settings: Vec<Setting>,
}

impl DetectorEntry {
    /// Kind, tasks and needs, each with its heading.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let kind = if self.kind == Kind::Flagger { "flagger" } else { "scorer" };
        let facts = [
            ("kind", kind.to_owned()),
            ("tasks", task_names(&self.tasks)),
            ("needs", self.needs.join(", ")),
            ("paper", self.reference.clone()),
        ];
        facts.into_iter().filter(|(_, fact)| !fact.is_empty()).collect()
    }
}

impl LearnerEntry {
    /// Tasks and abilities, each with its heading.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let Abilities { epochs, dropout, any_loss, embeddings, slow } = self.abilities;
        let abilities = [
            (epochs, "epochs"),
            (dropout, "dropout"),
            (any_loss, "robust losses"),
            (embeddings, "embeddings as input"),
            (slow, "resumable folds"),
        ];
        let abilities =
            Vec::from_iter(abilities.into_iter().filter_map(|(has, name)| has.then_some(name)));
        let facts = [("tasks", task_names(&self.tasks)), ("offers", abilities.join(", "))];
        facts.into_iter().filter(|(_, fact)| !fact.is_empty()).collect()
    }
}

fn task_names(tasks: &[Task]) -> String {
    Vec::from_iter(tasks.iter().map(|task| task.name())).join(", ")
}

/// All detectors, sorted by name.
pub fn detectors(registry: &Registry) -> Result<Vec<DetectorEntry>> {
    let entries = registry.detectors().map(|factory| {
        let detector = factory.create(&SettingValues::new())?;
        Ok(DetectorEntry {
            name: factory.name().to_owned(),
            kind: detector.kind(),
            tasks: factory.tasks().to_vec(),
            needs: detector.needs().iter().map(ToString::to_string).collect(),
            summary: factory.summary().to_owned(),
            reference: factory.reference().to_owned(),
            settings: factory.settings().to_vec(),
        })
    });
    entries.collect()
}

/// All learners, sorted by name.
pub fn learners(registry: &Registry) -> Vec<LearnerEntry> {
    let entries = registry.learners().map(|spec| LearnerEntry {
        name: spec.name.to_owned(),
        tasks: spec.tasks.to_vec(),
        summary: spec.summary.to_owned(),
        abilities: spec.abilities,
        settings: spec.settings.to_vec(),
    });
    entries.collect()
}

/// The reference page, in Markdown.
pub fn reference(registry: &Registry) -> Result<String> {
    let mut page = String::from(
        "# Detectors and learners\n\n\
         `aed detectors --markdown` generates this page. Choose with `--detector NAME` and\n\
         `--learner NAME`, and change a setting with `--set NAME.SETTING=VALUE`.\n\n## Detectors\n",
    );
    for entry in detectors(registry)? {
        section(&mut page, &entry.name, &entry.summary, entry.facts(), &entry.settings)
            .map_err(aed_core::Error::other)?;
    }
    page.push_str("\n## Learners\n");
    for entry in learners(registry) {
        section(&mut page, &entry.name, &entry.summary, entry.facts(), &entry.settings)
            .map_err(aed_core::Error::other)?;
    }
    Ok(page)
}

fn section(
    page: &mut String,
    name: &str,
    summary: &str,
    facts: Vec<(&str, String)>,
    settings: &[Setting],
) -> std::fmt::Result {
    writeln!(page, "\n### {name}\n\n{}.\n", summary.trim_end_matches('.'))?;
    facts.iter().try_for_each(|(heading, fact)| writeln!(page, "- {heading}: {fact}"))?;
    if !settings.is_empty() {
        writeln!(page, "\n| Setting | Default | Meaning |\n|---|---|---|")?;
    }
    settings.iter().try_for_each(|Setting { name, default, help }| {
        let default = if default.is_empty() { "none".to_owned() } else { format!("`{default}`") };
        writeln!(page, "| `{name}` | {default} | {} |", help.replace('|', "\\|"))
    })
}
