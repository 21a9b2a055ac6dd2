use aed_core::{Need, Task};
use aed_task::Problem;

use crate::evidence::Members;
use crate::outputs::Aligned;
use crate::plan::Plan;
use crate::{Pipeline, Result, pretrained};

/// What is left to make of a plan once the user's own outputs are counted, and who makes it.
pub(super) struct Brief {
    pub plan: Plan,
    pub members: Members,
    pub encoder: Option<String>,
    /// Whether the embeddings come from an encoder or from the user, and so are worth learning on.
    pub has_vectors: bool,
    to_make: Vec<Need>,
}

impl Brief {
    /// Fails if the learner cannot make what is lacking.
    pub fn new(
        pipeline: &Pipeline,
        plan: Plan,
        problem: &Problem,
        supplied: &Aligned,
    ) -> Result<Self> {
        let encoder = pretrained::encoder_name(pipeline.config, problem);
        let has_vectors = encoder.is_some() || supplied.embeddings.is_some();
        let members = Members::new(pipeline, problem.task(), encoder.as_deref(), has_vectors)?;
        let abilities = pipeline.abilities(&members.main.learner, problem.task())?;
        // Only a model sees the spans that nobody annotated, and every detector should judge them.
        let wants_candidates =
            problem.task() == Task::Span && !abilities.slow && supplied.embeddings.is_none();
        let wants_prediction =
            plan.has(&Need::Probabilities) || plan.has(&Need::Predictions) || wants_candidates;
        let lacking = [
            (Need::Votes, supplied.votes.is_none()),
            (Need::DropoutSamples, supplied.passes.is_none()),
            (Need::Dynamics, supplied.epochs.is_empty()),
            (Need::Embeddings, supplied.embeddings.is_none()),
            (Need::Trainer, true),
        ];
        let lacking = lacking.into_iter().filter(|(need, lacks)| *lacks && plan.has(need));
        let mut to_make = Vec::from_iter(lacking.map(|(need, _)| need));
        to_make.extend(
            (wants_prediction && supplied.prediction.is_none()).then_some(Need::Probabilities),
        );
        to_make.iter().try_for_each(|need| members.check_able(need, abilities))?;
        Ok(Self { plan, members, encoder, has_vectors, to_make })
    }

    /// Whether this evidence has to be made. Predictions come with the probabilities.
    pub fn makes(&self, need: &Need) -> bool {
        self.to_make.contains(need)
    }

    pub fn trains(&self) -> bool {
        self.to_make.iter().any(|need| *need != Need::Embeddings)
    }

    /// Whether a detector reads embeddings, or a member learns on them.
    pub fn uses_embeddings(&self) -> bool {
        let Members { chosen, main, voters } = &self.members;
        self.to_make.iter().any(|need| match need {
            Need::Embeddings => true,
            Need::Votes => voters.iter().any(|voter| voter.on_embeddings),
            Need::Probabilities if chosen.is_empty() => self.has_vectors,
            Need::Probabilities => chosen.iter().any(|member| member.on_embeddings),
            _ => main.on_embeddings,
        })
    }
}
