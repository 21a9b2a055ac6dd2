//! The default ranking: which learners it trains, how it pools them, and what it flags.

use aed_core::{Detection, LabelId, Prediction, Task};
use aed_math::vector::{argmax, softmax};
use aed_task::Projection;
use ndarray::Array2;

use crate::Result;
use crate::evidence::{Lab, Member};

/// The learners whose held-out predictions are the votes, unless the user names two or more.
pub(crate) fn voters(task: Task) -> Vec<Member> {
    let others = ["crf", "fasttext", "trees"].map(Member::new);
    [Member::linear(task), Member::linear(task).on_embeddings()].into_iter().chain(others).collect()
}

/// The held-out predictions of the default committee, by row.
///
/// `has_vectors` says that `lab.embeddings` come from a pretrained encoder or from the user.
/// `model` holds the probabilities of a classifier that is already trained for these labels.
pub(crate) fn held_out(
    lab: &Lab,
    has_vectors: bool,
    model: Option<Array2<f32>>,
) -> Result<Prediction> {
    let task = lab.problem.task();
    let mut members =
        vec![if task == Task::Span { Member::new("crf") } else { Member::linear(task) }];
    members.extend(has_vectors.then(|| Member::linear(task).on_embeddings()));
    let mut opinions =
        members.iter().map(|member| lab.held_out(member)).collect::<Result<Vec<_>>>()?;
    opinions.extend(model.map(Prediction::most_probable));
    Ok(pool(opinions))
}

/// Unlike models combine best by the mean of their log-probabilities. There must be at least one.
pub(crate) fn pool(mut opinions: Vec<Prediction>) -> Prediction {
    const FLOOR: f32 = 1e-7;
    if opinions.len() == 1 {
        return opinions.remove(0);
    }
    let share = 1.0 / opinions.len() as f32;
    let mut pooled = Array2::zeros(opinions[0].probabilities.dim());
    for opinion in opinions {
        pooled.zip_mut_with(&opinion.probabilities, |sum: &mut f32, p| {
            *sum += share * p.max(FLOOR).ln()
        });
    }
    let labels = pooled.ncols().max(1);
    for row in pooled.as_slice_mut().into_iter().flat_map(|all| all.chunks_mut(labels)) {
        softmax(row);
    }
    Prediction::most_probable(pooled)
}

/// Scores, flags and suggestions for each instance, from held-out or supplied predictions by row.
pub(crate) fn rank(projection: &Projection, by_row: &Prediction) -> Result<Detection> {
    let (given, labels) = (projection.problem().given(), projection.view().labels());
    let probabilities = projection.probabilities(by_row.probabilities.clone());
    let doubt = |&row: &u32| {
        1.0 - f64::from(by_row.probabilities[[row as usize, given[row as usize] as usize]])
    };
    let scores = (0..labels.len())
        .map(|instance| projection.rows(instance).iter().map(doubt).fold(0.0, f64::max));
    let best = probabilities.rows().into_iter().map(|row| argmax(&row.to_vec()) as LabelId);
    let best = Vec::from_iter(best);
    let flagged = labels.iter().zip(&best).map(|(given, best)| given != best).collect();
    Ok(Detection { scores: scores.collect(), flagged: Some(flagged), suggestions: Some(best) })
}
