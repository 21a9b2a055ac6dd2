//! Which learner makes which evidence.

use std::fmt;

use aed_core::{Abilities, Need, SettingValues, Task};

use crate::{Error, Pipeline, Result, ranking};

/// A learner in a job, with what it learns from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Member {
    pub learner: String,
    /// Values in place of the learner's defaults. The user's own still win.
    pub settings: SettingValues,
    /// Learns from the job's embeddings instead of words.
    pub on_embeddings: bool,
}

impl Member {
    pub fn new(learner: &str) -> Self {
        Self { learner: learner.to_owned(), settings: SettingValues::new(), on_embeddings: false }
    }

    pub fn on_embeddings(self) -> Self {
        Self { on_embeddings: true, ..self }
    }

    pub fn with(mut self, setting: &str, value: impl ToString) -> Self {
        self.settings.insert(setting.to_owned(), value.to_string());
        self
    }

    /// The task's plain linear learner.
    pub fn linear(task: Task) -> Self {
        Self::new(if task.is_sequence() { "maxent" } else { "logistic" })
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.learner, if self.on_embeddings { " on embeddings" } else { "" })
    }
}

/// The members of a job.
pub(crate) struct Members {
    /// The learners that the user named. If there are none, the default ranking chooses.
    pub chosen: Vec<Member>,
    /// The one whose training is sampled, watched or steered.
    pub main: Member,
    /// Those whose predictions are the votes.
    pub voters: Vec<Member>,
}

impl Members {
    /// `encoder` is the pretrained one, if any; `has_vectors` also counts supplied embeddings.
    pub fn new(
        pipeline: &Pipeline,
        task: Task,
        encoder: Option<&str>,
        has_vectors: bool,
    ) -> Result<Self> {
        let member = |name: &String| {
            let abilities = pipeline.abilities(name, task)?;
            let spec = pipeline.registry.learner(name).ok();
            let opens_encoder =
                spec.is_some_and(|spec| spec.settings.iter().any(|s| s.name == "encoder"));
            Ok(match encoder {
                Some(encoder) if opens_encoder => Member::new(name).with("encoder", encoder),
                _ if has_vectors && abilities.embeddings => Member::new(name).on_embeddings(),
                _ => Member::new(name),
            })
        };
        let chosen = pipeline.config.learners.iter().map(member).collect::<Result<Vec<_>>>()?;
        let main = chosen
            .first()
            .cloned()
            .unwrap_or(Member { on_embeddings: has_vectors, ..Member::linear(task) });
        let mut voters = chosen.clone();
        if voters.len() < 2 {
            let usual = ranking::voters(task).into_iter().filter(|voter| !chosen.contains(voter));
            voters.extend(usual.filter(|voter| pipeline.abilities(&voter.learner, task).is_ok()));
        }
        Ok(Self { chosen, main, voters })
    }

    /// Fails unless the main member can make this evidence.
    pub fn check_able(&self, need: &Need, abilities: Abilities) -> Result<()> {
        let lack = match need {
            Need::DropoutSamples if !abilities.dropout => "has no dropout",
            Need::Dynamics | Need::Trainer if !abilities.epochs => "does not train in epochs",
            _ => return Ok(()),
        };
        Err(Error::unsupported(format!(
            "a detector needs {need}, but the learner {} {lack}; `aed learners` lists those that do",
            self.main.learner
        )))
    }
}
