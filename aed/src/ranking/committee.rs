//! The learners behind the default ranking.

use aed_core::{NO_LABEL, Prediction, Task};
use aed_learn::{CrossValidation, Folds, bayes};
use aed_math::{parallel, random};
use ndarray::Array2;

use super::noise::log_frequencies;
use super::pool::{self, Opinion};
use crate::evidence::{Lab, Member};
use crate::{Error, Result};

/// Past this many rows × labels, more folds add little, and neither does a second round on texts.
const LARGE: usize = 8_000_000;
/// The shares of a trained model, of the tagger on vectors, and of the taggers' second round.
const MODEL_SHARE: f32 = 0.4;
const VECTOR_SHARE: f32 = 0.55;
const SECOND_SHARE: f32 = 0.45;
/// How far a rare tag is favoured when the first round decides which tags to trust.
const RARE_TAG_TRUST: f32 = 0.15;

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
    let learned = match lab.problem.task().is_sequence() {
        true => sequences(lab, has_vectors)?,
        false => texts(lab, has_vectors)?,
    };
    // A weight fitted to the labels would favour a model that was trained on them, errors and all.
    let pooled = match model {
        Some(model) => learned.blend(MODEL_SHARE, &Opinion::of(model)),
        None => learned,
    };
    Ok(pooled.most_probable())
}

fn is_large(lab: &Lab) -> bool {
    let dataset = lab.problem.dataset();
    dataset.row_count() * dataset.classes.max(16) > LARGE
}

/// Logistic regression on words and on vectors, and naive Bayes, weighed by how well they predict.
fn texts(lab: &Lab, has_vectors: bool) -> Result<Opinion> {
    let (problem, linear) = (lab.problem, Member::linear(lab.problem.task()));
    // Making features keeps only one thread busy, so the two learners make theirs side by side.
    let counted = parallel::try_map([false, true], |counts| match counts {
        true => Ok(Some(Opinion(bayes::leave_one_out(problem.dataset(), problem.given())?))),
        false => lab.trainer(&linear).map(|_| None),
    })?;
    let mut words = round(lab, &linear, 0, None)?;
    if !is_large(lab) {
        words = words.blend(0.5, &round(lab, &linear, 1, None)?);
    }
    let vectors = has_vectors.then(|| round(lab, &linear.on_embeddings(), 2, None)).transpose()?;
    let opinions = std::iter::once(words).chain(counted.into_iter().flatten()).chain(vectors);
    Ok(pool::fitted(opinions.collect(), problem))
}

/// A tagger on words and one on vectors, each trained again with less trust in the doubted tags.
fn sequences(lab: &Lab, has_vectors: bool) -> Result<Opinion> {
    let linear = Member::linear(lab.problem.task());
    let committee = |number: u64, trust: Option<&[f32]>| -> Result<Opinion> {
        let words = round(lab, &linear, 2 * number, trust)?;
        let vectors =
            has_vectors.then(|| round(lab, &linear.clone().on_embeddings(), 2 * number + 1, trust));
        Ok(match vectors.transpose()? {
            Some(vectors) => words.blend(VECTOR_SHARE, &vectors),
            None => words,
        })
    };
    let first = committee(0, None)?;
    let second = committee(1, Some(&trust(lab, &first)))?;
    Ok(first.blend(SECOND_SHARE, &second))
}

/// For each row, the probability of its label as a share of the highest.
fn trust(lab: &Lab, opinion: &Opinion) -> Vec<f32> {
    let (problem, frequencies) = (lab.problem, log_frequencies(lab.problem));
    let mut trust = vec![1.0; problem.given().len()];
    for row in problem.dataset().rows_of(problem.checked()) {
        let (logits, given) = (opinion.row(row), problem.given()[row]);
        let logit = |label: usize| logits[label] - RARE_TAG_TRUST * frequencies[label];
        if given != NO_LABEL {
            let highest = (0..logits.len()).map(logit).fold(f32::MIN, f32::max);
            trust[row] = aed_math::vector::exp(logit(given as usize) - highest);
        }
    }
    trust
}

/// One cross-validation. Each has folds of its own, so that the luck of a split averages out.
fn round(lab: &Lab, member: &Member, number: u64, weights: Option<&[f32]>) -> Result<Opinion> {
    let (problem, trainer, monitor) = (lab.problem, lab.trainer(member)?, lab.pipeline.monitor);
    let count = lab.pipeline.config.folds.unwrap_or(if is_large(lab) { 4 } else { 6 });
    let (labels, seed) = (problem.given(), random::derive(lab.seed(member), number));
    let folds =
        Folds::new(problem.dataset(), problem.checked(), problem.trusted(), labels, count, seed)?;
    monitor.begin(&format!("cross-validating {member}"), (folds.len() * trainer.epochs()) as u64);
    let validation =
        CrossValidation { trainer: trainer.as_ref(), folds: &folds, labels, weights, seed };
    Ok(Opinion::of(validation.run(monitor).map_err(Error::within(member))?.probabilities))
}
