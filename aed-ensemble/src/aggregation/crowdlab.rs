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
//! judged on all items, and the annotators count as reliable. The label is the best of the final
//! posterior, where cleanlab keeps that of its first pass.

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
    let shares = ballots.shares();
    let majority = ballots.pattern_numbers().iter().zip(table.rows()).map(|(&pattern, row)| {
        argmax(&Vec::from_iter(shares.row(pattern as usize).iter().zip(row)))
    });
    // The weights are judged against the majority, and then again against the labels that gives.
    let first = Weights::judge(ballots, &table, &Vec::from_iter(majority));
    let labels = best_labels(&first.blend(ballots, &table));
    let weights = Weights::judge(ballots, &table, &labels);
    let posteriors = weights.blend(ballots, &table);
    let Weights { model, annotators, .. } = weights;
    let crowd = mean(annotators.iter().copied()).unwrap_or(0.0) * votes_per_item(ballots);
    let competence = quality(ballots, &posteriors, &labels, model / (model + crowd));
    let consensus = Consensus::new(posteriors, (0..ballots.len() as u32).collect(), competence);
    Ok(Crowdlab { consensus, model_weight: model, annotator_weights: annotators })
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

fn best_labels(table: &Array2<f64>) -> Vec<usize> {
    table.rows().into_iter().map(|row| argmax(row.to_slice().unwrap_or_default())).collect()
}

/// The mean over the items that have any.
fn votes_per_item(ballots: &Ballots) -> f64 {
    let counts = (0..ballots.len()).map(|item| ballots.of_item(item).votes.len() as f64);
    mean(counts.filter(|&count| count > 0.0)).unwrap_or(1.0)
}

struct Weights {
    /// The mean share of an item's votes that go to its label.
    agreement: f64,
    model: f64,
    annotators: Vec<f64>,
}

impl Weights {
    /// From how the votes, a constant guess and the classifier fare against some labels.
    fn judge(ballots: &Ballots, table: &Array2<f64>, labels: &[usize]) -> Self {
        let least_votes = if ballots.patterns().any(|p| p.votes.len() > 1) { 2 } else { 1 };
        let (mut wins, mut agreement, mut misses) = (vec![0.0; ballots.classes()], 0.0, 0.0);
        for (item, (&label, predicted)) in labels.iter().zip(best_labels(table)).enumerate() {
            let votes = ballots.of_item(item).votes;
            if votes.len() >= least_votes {
                wins[label] += 1.0;
                agreement +=
                    mean(votes.iter().map(|v| (v.1 as usize == label).into())).unwrap_or(0.0);
                misses += f64::from(predicted != label);
            }
        }
        let items = wins.iter().sum::<f64>().max(1.0);
        let baseline_error = (1.0 - wins[argmax(&wins)] / items).max(FLOOR);
        let merit = |error: f64| (1.0 - error / baseline_error).max(FLOOR);
        Self {
            agreement: agreement / items,
            model: merit(misses / items) * votes_per_item(ballots).sqrt(),
            annotators: peer_agreement(ballots).iter().map(|share| merit(1.0 - share)).collect(),
        }
    }

    /// The weighted mean of the classifier's probabilities and the votes.
    fn blend(&self, ballots: &Ballots, table: &Array2<f64>) -> Array2<f64> {
        let elsewhere = (1.0 - self.agreement) / (ballots.classes() - 1).max(1) as f64;
        let mut posteriors = table * self.model;
        for (item, mut row) in posteriors.rows_mut().into_iter().enumerate() {
            let (pattern, mut total) = (ballots.of_item(item), 0.0);
            for &(annotator, label) in pattern.votes {
                let weight = self.annotators[annotator as usize];
                row[label as usize] += weight * (self.agreement - elsewhere);
                total += weight;
            }
            row.mapv_inplace(|sum| (sum + total * elsewhere) / (self.model + total));
            if let Some(label) = pattern.control {
                row.fill(0.0);
                row[label] = 1.0;
            }
        }
        posteriors
    }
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
fn quality(
    ballots: &Ballots,
    posteriors: &Array2<f64>,
    labels: &[usize],
    blend: f64,
) -> Vec<Option<f64>> {
    let mut sums = vec![[0.0; 3]; ballots.annotators()];
    for (item, row) in posteriors.rows().into_iter().enumerate() {
        let (votes, best) = (ballots.of_item(item).votes, labels[item]);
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
