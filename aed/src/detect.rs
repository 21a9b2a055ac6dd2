//! Runs one detector. A multi-label or aspect corpus is handed to it one class at a time.

use aed_core::{
    Context, Detection, Detector, DropoutSamples, Evidence, NO_LABEL, Need, RaggedArray, Result,
    Silent, View,
};
use aed_math::{parallel, random};
use aed_task::Problem;

pub(crate) fn run(detector: &Detector, problem: &Problem, whole: &Context) -> Result<Detection> {
    if !problem.task().has_classes() {
        return detector.run(whole);
    }
    let (classes, needs) = (problem.classes().len(), detector.needs());
    whole.monitor.begin("checking each class", classes as u64);
    let parts = parallel::try_map(0..classes, |class| {
        whole.monitor.step(1)?;
        let by_item = whole.view.by_item().rows().map(|row| row.get(class).copied());
        let instances = RaggedArray::from_iter(by_item);
        let view = View::new(
            problem.task(),
            problem.texts().clone(),
            problem.labels().clone(),
            instances,
        )?
        .with_faults(problem.faults().to_vec());
        let rows = Vec::from_iter((class..whole.view.len()).step_by(classes));
        let evidence = select(whole.evidence, &needs, &rows);
        let seed = random::derive(whole.seed, class as u64);
        detector.run(&Context { view: &view, evidence: &evidence, seed, monitor: &Silent })
    })?;
    let part = |instance: usize| (&parts[instance % classes], instance / classes);
    let each = || (0..whole.view.len()).map(part);
    let flag = |(part, row): (&Detection, usize)| part.flagged.as_ref().map(|flags| flags[row]);
    let suggestion = |(part, row): (&Detection, usize)| {
        part.suggestions.as_ref().map_or(NO_LABEL, |all| all[row])
    };
    Ok(Detection {
        scores: each().map(|(part, row)| part.scores[row]).collect(),
        flagged: each().map(flag).collect(),
        suggestions: Some(each().map(suggestion).collect()),
    })
}

/// The needed evidence on one class. All classes of a text share its embedding.
fn select(whole: &Evidence, needs: &[Need], rows: &[usize]) -> Evidence<'static> {
    fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
        rows.iter().map(|&row| values[row]).collect()
    }
    let mut part = Evidence::default();
    for need in needs {
        match need {
            Need::Predictions => {
                part.predictions = whole.predictions.as_ref().map(|all| pick(all, rows))
            }
            Need::Probabilities => {
                part.probabilities = whole.probabilities.as_ref().map(|all| all.select(rows))
            }
            Need::Votes => part.votes = whole.votes.as_ref().map(|all| all.select(rows)),
            Need::Dynamics => part.dynamics = whole.dynamics.as_ref().map(|all| all.select(rows)),
            Need::Embeddings => part.embeddings.clone_from(&whole.embeddings),
            Need::DropoutSamples => {
                part.dropout_samples = whole.dropout_samples.as_ref().map(|all| DropoutSamples {
                    mean: all.mean.select(rows),
                    votes: all.votes.select(rows),
                });
            }
            Need::Scores(name) => part
                .scores
                .extend(whole.scores.get(name).map(|all| (name.clone(), pick(all, rows)))),
            Need::Trainer => {}
        }
    }
    part
}
