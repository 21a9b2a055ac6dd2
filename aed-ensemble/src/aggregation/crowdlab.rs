//! CROWDLAB (Goh, Tkachenko and Mueller 2022), as in cleanlab 2.9: a weighted mean of a
//! classifier's held-out probabilities and of the annotators' votes.
//!
//! The classifier and each annotator weigh more the further they beat always giving the commonest
//! label. It helps most where items have one or two votes.
//!
//! **Weak spots.** Where one label dominates, few beat that baseline, and all weights fall to their
//! floor.
//!
//! **Departures.** Items without votes get the classifier's probabilities. A tied majority goes to
//! the classifier's choice, and then to the lowest label. If no item has two votes, the weights are
//! judged on all items, and the annotators count as reliable.

use aed_core::{Error, Probabilities, Result};
use aed_math::vector::argmax;
use ndarray::{Array2, ArrayView2};

use super::agreement::agreeing;
use super::{Ballots, Consensus};

/// The least weight.
const FLOOR: f64 = 1e-6;

/// The result of CROWDLAB.
#[derive(Clone, Debug, PartialEq)]
pub struct Crowdlab {
    /// The labels. Competence is cleanlab's annotator quality.
    pub consensus: Consensus,
    /// The weight of the classifier.
    pub model_weight: f64,
    /// The weight of each annotator.
    pub annotator_weights: Vec<f64>,
}

/// Combines the votes with items × labels held-out probabilities.
pub fn fit<F: Copy + Into<f64>>(
    ballots: &Ballots,
    probabilities: ArrayView2<F>,
) -> Result<Crowdlab> {
    Error::check_length("rows of probabilities", ballots.len(), probabilities.nrows())?;
    Error::check_length("columns of probabilities", ballots.classes(), probabilities.ncols())?;
    let mut table = Array2::from_shape_fn(probabilities.dim(), |cell| probabilities[cell].into());
    for (item, mut row) in table.rows_mut().into_iter().enumerate() {
        Probabilities::check_row(item, row.iter().copied())?;
        row.mapv_inplace(|value| value.clamp(0.0, 1.0));
    }
    let Judgement { agreement, baseline_error, model_error } = judge(ballots, &table);
    let merit = |error: f64| (1.0 - error / baseline_error).max(FLOOR);
    let annotator_weights = Vec::from_iter(peer_agreement(ballots).iter().map(|a| merit(1.0 - a)));
    let votes_per_item = mean(
        (0..ballots.len())
            .map(|item| ballots.of_item(item).votes.len() as f64)
            .filter(|&n| n > 0.0),
    )
    .unwrap_or(1.0);
    let model_weight = merit(model_error) * votes_per_item.sqrt();
    let elsewhere = (1.0 - agreement) / (ballots.classes() - 1).max(1) as f64;
    for (item, mut row) in table.rows_mut().into_iter().enumerate() {
        let pattern = ballots.of_item(item);
        let weight: f64 = pattern.votes.iter().map(|vote| annotator_weights[vote.0 as usize]).sum();
        row.mapv_inplace(|p| p * model_weight + weight * elsewhere);
        for &(annotator, label) in pattern.votes {
            row[label as usize] += annotator_weights[annotator as usize] * (agreement - elsewhere);
        }
        row /= model_weight + weight;
        if let Some(label) = pattern.control {
            row.fill(0.0);
            row[label] = 1.0;
        }
    }
    let crowd_weight = mean(annotator_weights.iter().copied()).unwrap_or(0.0) * votes_per_item;
    let competence = quality(ballots, &table, model_weight / (model_weight + crowd_weight));
    let consensus = Consensus::new(table, (0..ballots.len() as u32).collect(), competence);
    Ok(Crowdlab { consensus, model_weight, annotator_weights })
}

impl Crowdlab {
    /// ActiveLab's score of each item: the lowest gain most from one more vote. Calibrate the
    /// classifier's probabilities before the fit.
    pub fn priorities(&self, ballots: &Ballots) -> Result<Vec<f64>> {
        Error::check_length("items", self.consensus.verdicts().len(), ballots.len())?;
        Error::check_length("annotators", self.annotator_weights.len(), ballots.annotators())?;
        let newcomer = mean(self.annotator_weights.iter().copied()).unwrap_or(0.0);
        let priority = self.consensus.verdicts().enumerate().map(|(item, verdict)| {
            let votes = ballots.of_item(item).votes.iter();
            let weight =
                votes.fold(self.model_weight, |sum, v| sum + self.annotator_weights[v.0 as usize]);
            let belief = verdict.map_or(0.0, |verdict| verdict.posterior);
            (weight * belief + newcomer / ballots.classes() as f64) / (weight + newcomer)
        });
        Ok(priority.collect())
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// How the votes, a constant guess and the classifier fare against the majority.
struct Judgement {
    agreement: f64,
    baseline_error: f64,
    model_error: f64,
}

fn judge(ballots: &Ballots, table: &Array2<f64>) -> Judgement {
    let least_votes = if ballots.patterns().any(|p| p.votes.len() > 1) { 2 } else { 1 };
    let (shares, mut wins) = (ballots.shares(), vec![0.0; ballots.classes()]);
    let (mut agreement, mut misses) = (0.0, 0.0);
    for (item, &pattern) in ballots.pattern_numbers().iter().enumerate() {
        if ballots.of_item(item).votes.len() >= least_votes {
            let (shares, row) = (shares.row(pattern as usize), table.row(item));
            let winner = argmax(&Vec::from_iter(shares.iter().zip(row)));
            wins[winner] += 1.0;
            agreement += shares[winner];
            misses += f64::from(argmax(row.to_slice().unwrap_or_default()) != winner);
        }
    }
    let items = wins.iter().sum::<f64>().max(1.0);
    let baseline_error = (1.0 - wins[argmax(&wins)] / items).max(FLOOR);
    Judgement { agreement: agreement / items, baseline_error, model_error: misses / items }
}

/// The share of the other votes on an annotator's items that agree with theirs; the mean of that
/// for one who shares no item.
fn peer_agreement(ballots: &Ballots) -> Vec<f64> {
    let (mut pairs, mut counts) =
        (vec![(0.0, 0.0); ballots.annotators()], vec![0; ballots.classes()]);
    for pattern in ballots.patterns() {
        agreeing(pattern.votes, &mut counts, |(annotator, _), same| {
            pairs[annotator as usize].0 += pattern.weight * same;
            pairs[annotator as usize].1 += pattern.weight * (pattern.votes.len() - 1) as f64;
        });
    }
    let shares = pairs.into_iter().map(|(same, all)| (all > 0.0).then(|| same / all));
    let usual = mean(shares.clone().flatten()).unwrap_or(1.0);
    shares.map(|share| share.unwrap_or(usual)).collect()
}

/// A blend of the mean posterior of an annotator's labels, and of how often they match the
/// consensus on items with other votes.
fn quality(ballots: &Ballots, posteriors: &Array2<f64>, blend: f64) -> Vec<Option<f64>> {
    let mut sums = vec![[0.0; 3]; ballots.annotators()];
    for (item, row) in posteriors.rows().into_iter().enumerate() {
        let (votes, best) =
            (ballots.of_item(item).votes, argmax(row.to_slice().unwrap_or_default()));
        for &(annotator, label) in votes {
            let [belief, matches, shared] = &mut sums[annotator as usize];
            *belief += row[label as usize];
            *matches += f64::from(votes.len() > 1 && label as usize == best);
            *shared += f64::from(votes.len() > 1);
        }
    }
    let blended =
        sums.into_iter().zip(ballots.vote_counts()).map(|([belief, matches, shared], votes)| {
            let belief = (votes > 0).then(|| belief / votes as f64)?;
            Some(if shared > 0.0 {
                blend * belief + (1.0 - blend) * matches / shared
            } else {
                belief
            })
        });
    blended.collect()
}
