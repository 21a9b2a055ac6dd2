//! Item response theory (Rodriguez et al. 2021). Model j agrees with the label of instance i with
//! probability σ(aᵢ·(θⱼ − bᵢ)), for its ability θ and the instance's discrimination a and
//! difficulty b. A negative discrimination means that abler models agree less, and is flagged.
//!
//! **Weak spots.** A handful of models says little about each instance, so the flags are close to
//! a vote weighted by ability.
//!
//! **Departures.** The fit is the posterior mode, not a variational one, so it needs no seed. The
//! model is the same if all signs flip; holding the mean ability at 1 fixes the sign and the scale,
//! so that ability rises with accuracy. The priors are a ~ N(0, 2²), b ~ N(0, 0.3²), θ ~ N(1, 1).

use aed_core::{Detector, DetectorSpec, Error, Flags, LabelId, NO_LABEL, Result, Task};
use aed_math::ranking;
use aed_math::votes::{Ballots, Pattern};
use ndarray::{Array2, ArrayView2};

use crate::diverse_ensemble::{self, OfVotes};

/// The precisions, or inverse variances, of the priors.
const DISCRIMINATION: f64 = 1.0 / 4.0;
const DIFFICULTY: f64 = 1.0 / 0.09;
const ABILITY: f64 = 1.0;
const ROUNDS: usize = 200;

/// The fitted parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// θ of each model.
    pub ability: Vec<f64>,
    /// a of each instance; 0 for one without a label or without votes.
    pub discrimination: Vec<f64>,
    /// b of each instance.
    pub difficulty: Vec<f64>,
}

/// Fits the model to instances × models predictions, with [`NO_LABEL`] for a gap.
pub fn fit(labels: &[LabelId], votes: ArrayView2<LabelId>) -> Result<Fit> {
    Error::check_length("rows of votes", labels.len(), votes.nrows())?;
    let agreements =
        Array2::from_shape_fn(votes.dim(), |cell| match (votes[cell], labels[cell.0]) {
            (NO_LABEL, _) | (_, NO_LABEL) => NO_LABEL,
            (vote, label) => LabelId::from(vote == label),
        });
    // Instances with the same responses get the same parameters, so each pattern is fitted once.
    let responses = Ballots::from_table(agreements.view(), 2)?;
    let mut items = vec![Item::default(); responses.patterns().len()];
    let mut ability = vec![1.0; votes.ncols()];
    for _ in 0..ROUNDS {
        let mut steps =
            Vec::from_iter(ability.iter().map(|theta| Step::prior(theta - 1.0, ABILITY)));
        let mut moved = 0.0_f64;
        for (item, pattern) in items.iter_mut().zip(responses.patterns()) {
            moved = moved.max(item.improve(pattern, &ability));
            for &(model, agrees) in pattern.votes {
                let residual = item.residual(ability[model as usize], agrees);
                steps[model as usize].add(pattern.weight, item.a, residual);
            }
        }
        // The step with which the mean ability stays where it is.
        let slack: f64 = steps.iter().map(|step| step.curvature.recip()).sum();
        let pull = steps.iter().map(Step::size).sum::<f64>() / slack;
        for (theta, step) in ability.iter_mut().zip(steps) {
            *theta += step.size() - pull / step.curvature;
        }
        if moved < 1e-5 {
            break;
        }
    }
    let of_instances = responses.pattern_numbers().iter().map(|&number| items[number as usize]);
    let (discrimination, difficulty) = of_instances.map(|item| (item.a, item.b)).unzip();
    Ok(Fit { ability, discrimination, difficulty })
}

/// Flags the instances of negative discrimination, the lowest first, suggesting the plurality.
pub fn flag(labels: &[LabelId], votes: ArrayView2<LabelId>) -> Result<Flags> {
    let Fit { discrimination, .. } = fit(labels, votes)?;
    let flagged = Vec::from_iter(discrimination.iter().map(|&a| a < -1e-9));
    let scores = ranking::flags_first(&flagged, discrimination.iter().map(|&a| logistic(-a)));
    Ok(Flags { flagged, scores: Some(scores), ..diverse_ensemble::flag(labels, votes)? })
}

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// A Newton step on one parameter. The logistic's curvature is taken at its largest, ¼, so that no
/// step overshoots.
struct Step {
    gradient: f64,
    curvature: f64,
}

impl Step {
    fn prior(offset: f64, precision: f64) -> Self {
        Self { gradient: -offset * precision, curvature: precision }
    }

    fn add(&mut self, weight: f64, slope: f64, residual: f64) {
        self.gradient += weight * slope * residual;
        self.curvature += weight * slope * slope / 4.0;
    }

    fn size(&self) -> f64 {
        self.gradient / self.curvature
    }
}

#[derive(Clone, Copy, Default)]
struct Item {
    a: f64,
    b: f64,
}

impl Item {
    fn residual(self, ability: f64, agrees: LabelId) -> f64 {
        f64::from(agrees) - logistic(self.a * (ability - self.b))
    }

    /// One step on each parameter. Returns how far the discrimination moved.
    fn improve(&mut self, pattern: Pattern, ability: &[f64]) -> f64 {
        let responses =
            pattern.votes.iter().map(|&(model, agrees)| (ability[model as usize], agrees));
        let mut on_a = Step::prior(self.a, DISCRIMINATION);
        responses
            .clone()
            .for_each(|(theta, y)| on_a.add(1.0, theta - self.b, self.residual(theta, y)));
        self.a += on_a.size();
        let mut on_b = Step::prior(self.b, DIFFICULTY);
        responses.for_each(|(theta, y)| on_b.add(1.0, -self.a, self.residual(theta, y)));
        self.b += on_b.size();
        on_a.size().abs()
    }
}

aed_core::register!(DetectorSpec {
    name: "item-response",
    summary: "The abler a learner is, the less it agrees with the label",
    reference: "Rodriguez et al. 2021",
    tasks: Task::ALL,
    settings: &[],
    build: |_| Ok(Detector::flagger(OfVotes(flag))),
});
