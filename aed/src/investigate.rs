//! Carries out a plan: makes each piece of evidence once, and runs the detectors on it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use aed_core::{
    Context, Detection, DropoutSamples, Dynamics, Embeddings, Evidence, LabelId, Need, Prediction,
    Probabilities, Task, Training, View, Votes,
};
use aed_task::{Problem, Projection};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::evidence::{Lab, Members, Passes};
use crate::outputs::{Aligned, Outputs, Predictions, Table};
use crate::plan::{DEFAULT_RANKING, Plan};
use crate::{Corpora, Error, Fit, Pipeline, Result, detect, pretrained, ranking};

/// All that a plan brought to light.
pub(crate) struct Investigation {
    pub problem: Problem,
    pub view: View,
    pub evidence: Evidence<'static>,
    /// The detectors that were asked for, in that order.
    pub outcomes: Vec<Outcome>,
    pub fit: Option<Fit>,
    pub encoder: Option<String>,
    /// The evidence by row, if the pipeline was asked to keep it.
    pub outputs: Outputs,
}

pub(crate) struct Outcome {
    pub detector: String,
    pub detection: Detection,
    /// With the time of the evidence that it needs, even where others share that.
    pub time: Duration,
}

#[derive(Default)]
struct Stopwatch(BTreeMap<Need, Duration>);

impl Stopwatch {
    fn time<T>(&mut self, need: &Need, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        *self.0.entry(need.clone()).or_default() += started.elapsed();
        result
    }

    fn total(&self, plan: &Plan, detector: &str) -> Duration {
        // Predictions are a by-product of the probabilities.
        let paid = plan
            .behind(detector)
            .map(|need| if *need == Need::Predictions { &Need::Probabilities } else { need });
        std::collections::BTreeSet::from_iter(paid)
            .into_iter()
            .filter_map(|need| self.0.get(need))
            .sum()
    }
}

impl Pipeline<'_> {
    pub(crate) fn investigate(&self, corpora: &Corpora) -> Result<Investigation> {
        self.check_settings()?;
        let plan = Plan::new(self, corpora.corpus().task())?;
        let (mut supplied, problem) = Aligned::new(self, corpora)?;
        corpora.check_comparable(&problem)?;
        let encoder = pretrained::encoder_name(self.config, &problem);
        let has_vectors = encoder.is_some() || supplied.embeddings.is_some();
        let members = Members::new(self, problem.task(), encoder.as_deref(), has_vectors)?;
        let given_prediction = supplied.take_prediction(problem.row_labels().len());
        let to_make =
            self.to_make(&plan, &problem, &supplied, given_prediction.is_some(), &members)?;

        let mut clock = Stopwatch::default();
        let model =
            self.config.model.as_ref().filter(|_| {
                plan.has(&Need::Probabilities) || to_make.contains(&Need::Probabilities)
            });
        let classify = |name: &String| pretrained::classify(self, name, corpora, &problem);
        let model = clock.time(&Need::Probabilities, || model.map(classify)).transpose()?;
        let mut embeddings = supplied.embeddings.take();
        if embeddings.is_none() && needs_embeddings(&to_make, &members, has_vectors) {
            embeddings = Some(clock.time(&Need::Embeddings, || {
                pretrained::embed(self, encoder.as_deref(), &problem)
            })?);
        }
        let trains = to_make.iter().any(|need| *need != Need::Embeddings);
        let vectors = embeddings.as_ref().map(|table| table.view());
        let lab = trains.then(|| Lab::new(self, &problem, vectors)).transpose()?;
        let lab_for = |need: Need| lab.as_ref().filter(|_| to_make.contains(&need));

        // Dropout comes first, since a slow learner's predictions then come from the same models.
        if let Some(lab) = lab_for(Need::DropoutSamples) {
            supplied.passes = Some(clock.time(&Need::DropoutSamples, || {
                lab.dropout_passes(&members.main, self.keeps_outputs)
            })?);
        }
        let held_out = clock.time(&Need::Probabilities, || {
            self.held_out(
                lab_for(Need::Probabilities),
                &members,
                has_vectors,
                given_prediction,
                model,
                &problem,
            )
        })?;
        let (prediction, fit) = held_out.unzip();
        if let Some(lab) = lab_for(Need::Votes) {
            supplied.votes = Some(clock.time(&Need::Votes, || lab.votes(&members.voters))?);
        }

        let projection = Projection::new(&problem, prediction.as_ref())?;
        let mut evidence = Evidence::default();
        if plan.has(&Need::Dynamics) {
            let watched = lab_for(Need::Dynamics).map(|lab| (lab, &members));
            evidence.dynamics = Some(clock.time(&Need::Dynamics, || {
                self.dynamics(watched, &mut supplied.epochs, &projection)
            })?);
        }
        let outputs = match self.keeps_outputs {
            true => kept(corpora, &problem, prediction.as_ref(), vectors, &supplied),
            false => Outputs::default(),
        };
        let mut detections = BTreeMap::new();
        let default = Need::Scores(DEFAULT_RANKING.to_owned());
        if let Some(prediction) = prediction.as_ref().filter(|_| plan.has(&default)) {
            let detection = clock.time(&default, || ranking::rank(&projection, prediction))?;
            evidence.scores.insert(DEFAULT_RANKING.to_owned(), detection.scores.clone());
            detections.insert(DEFAULT_RANKING, detection);
        }
        project(&plan, &projection, prediction, vectors, supplied, &mut evidence)?;

        let trainer = lab_for(Need::Trainer).map(|lab| lab.trainer(&members.main)).transpose()?;
        let training =
            trainer.as_deref().map(|trainer| Training { trainer, labels: problem.given() });
        for need in &plan.order {
            let Need::Scores(name) = need else { continue };
            let Some(detector) = plan.detectors.get(name) else { continue };
            self.monitor.begin(name, 0);
            self.monitor.step(0)?;
            let whole = Evidence { training, ..evidence.clone() };
            let context = Context {
                view: projection.view(),
                evidence: &whole,
                seed: self.config.seed,
                monitor: self.monitor,
            };
            let detection = clock
                .time(need, || detect::run(detector, &problem, &context))
                .map_err(Error::within(name))?;
            evidence.scores.insert(name.clone(), detection.scores.clone());
            detections.insert(name, detection);
        }
        let outcomes = plan.wanted.iter().filter_map(|name| {
            let detection = detections.remove(name.as_str())?;
            Some(Outcome { detector: name.clone(), detection, time: clock.total(&plan, name) })
        });
        let (outcomes, view) = (outcomes.collect(), projection.into_view());
        drop((trainer, lab));
        Ok(Investigation { problem, view, evidence, outcomes, fit, encoder, outputs })
    }

    /// The evidence that nobody supplied. Fails if the learner cannot make it.
    fn to_make(
        &self,
        plan: &Plan,
        problem: &Problem,
        supplied: &Aligned,
        has_prediction: bool,
        members: &Members,
    ) -> Result<Vec<Need>> {
        let abilities = self.abilities(&members.main.learner, problem.task())?;
        // Only a model sees the spans that nobody annotated, which every detector should get to judge.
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
        let lacking = lacking
            .into_iter()
            .filter(|(need, lacks)| *lacks && plan.has(need))
            .map(|(need, _)| need);
        let needs = Vec::from_iter(
            lacking.chain((wants_prediction && !has_prediction).then_some(Need::Probabilities)),
        );
        needs.iter().try_for_each(|need| members.check_able(need, abilities))?;
        Ok(needs)
    }

    /// The prediction that detectors get, by row, and how well it agrees with the labels.
    fn held_out(
        &self,
        lab: Option<&Lab>,
        members: &Members,
        has_vectors: bool,
        supplied: Option<Prediction>,
        model: Option<Array2<f32>>,
        problem: &Problem,
    ) -> Result<Option<(Prediction, Fit)>> {
        let model_labels = model.clone().map(|model| Prediction::most_probable(model).labels);
        let mut prediction = match lab {
            Some(lab) if members.chosen.is_empty() => ranking::held_out(lab, has_vectors, model)?,
            _ => {
                let trained = lab
                    .iter()
                    .flat_map(|lab| members.chosen.iter().map(|member| lab.held_out(member)));
                let others = supplied.into_iter().chain(model.map(Prediction::most_probable));
                let opinions = trained.chain(others.map(Ok)).collect::<Result<Vec<_>>>()?;
                if opinions.is_empty() {
                    return Ok(None);
                }
                ranking::pool(opinions)
            }
        };
        if let Some(method) = self.config.calibration {
            // Trusted items were never held out, so their rows say nothing about calibration.
            let mut labels = problem.given().to_vec();
            problem
                .dataset()
                .rows_of(problem.trusted())
                .for_each(|row| labels[row] = aed_core::NO_LABEL);
            aed_learn::calibration::calibrate(
                method,
                prediction.probabilities.view_mut(),
                &labels,
            )?;
        }
        let mut fit = Fit::new(problem, &prediction.labels, lab.is_none());
        fit.model_accuracy = model_labels.map(|labels| Fit::new(problem, &labels, true).accuracy);
        Ok(Some((prediction, fit)))
    }

    /// Dynamics from a training run, whose epochs are added to `epochs` if they are to be kept, or else from `epochs`.
    fn dynamics(
        &self,
        watched: Option<(&Lab, &Members)>,
        epochs: &mut Vec<Array2<f32>>,
        projection: &Projection,
    ) -> Result<Dynamics> {
        let mut dynamics = Dynamics::new(projection.view().len());
        let mut record = |by_row| -> Result<()> {
            Ok(dynamics.record(
                &Probabilities::new(projection.probabilities(by_row))?,
                projection.view().labels(),
            )?)
        };
        match watched {
            Some((lab, members)) => lab.watch_epochs(&members.main, |by_row| {
                epochs.extend(self.keeps_outputs.then(|| by_row.clone()));
                record(by_row)
            })?,
            None => epochs.iter().cloned().try_for_each(record)?,
        }
        Ok(dynamics)
    }
}

fn needs_embeddings(to_make: &[Need], members: &Members, has_vectors: bool) -> bool {
    to_make.iter().any(|need| match need {
        Need::Embeddings => true,
        Need::Votes => members.voters.iter().any(|voter| voter.on_embeddings),
        Need::Probabilities if members.chosen.is_empty() => has_vectors,
        Need::Probabilities => members.chosen.iter().any(|member| member.on_embeddings),
        _ => members.main.on_embeddings,
    })
}

/// Carries the evidence by row over to the view's instances.
fn project(
    plan: &Plan,
    projection: &Projection,
    prediction: Option<Prediction>,
    embeddings: Option<ArrayView2<f32>>,
    by_row: Aligned,
    evidence: &mut Evidence,
) -> Result<()> {
    let probabilities = |by_row| Probabilities::new(projection.probabilities(by_row));
    let votes = |by_row: Array2<LabelId>| {
        let columns =
            Vec::from_iter(by_row.columns().into_iter().map(|column| projection.labels(column)));
        let shape = (projection.view().len(), columns.len());
        Votes::new(
            Array2::from_shape_fn(shape, |(row, voter)| columns[voter][row]),
            projection.view().label_set().len(),
        )
    };
    if let Some(prediction) = prediction {
        evidence.predictions = Some(projection.labels(ArrayView1::from(&prediction.labels)));
        evidence.probabilities = Some(probabilities(prediction.probabilities)?);
    }
    if let Some(Passes { mean, votes: by_pass, .. }) = by_row.passes {
        evidence.dropout_samples =
            Some(DropoutSamples { mean: probabilities(mean)?, votes: votes(by_pass)? });
    }
    evidence.votes = by_row.votes.filter(|_| plan.has(&Need::Votes)).map(votes).transpose()?;
    let embeddings = embeddings.filter(|_| plan.has(&Need::Embeddings));
    evidence.embeddings =
        embeddings.map(|by_unit| Embeddings::new(projection.embeddings(by_unit))).transpose()?;
    Ok(())
}

/// The evidence by row, in the forms that a later job can take in place of training.
fn kept(
    corpora: &Corpora,
    problem: &Problem,
    prediction: Option<&Prediction>,
    embeddings: Option<ArrayView2<f32>>,
    by_row: &Aligned,
) -> Outputs {
    let units = problem.dataset().units(corpora.checked_len() as u32 - 1).end;
    let table = |name, layers: Vec<ArrayView2<f32>>| {
        (!layers.is_empty()).then(|| Table::of_rows(name, &layers, problem, units))
    };
    let own_votes =
        prediction.map(|p| ArrayView1::from(&p.labels).insert_axis(ndarray::Axis(1)).to_owned());
    let votes = by_row.votes.as_ref().or(own_votes.as_ref());
    Outputs {
        probabilities: table(
            "probabilities",
            Vec::from_iter(prediction.map(|p| p.probabilities.view())),
        )
        .into_iter()
        .collect(),
        embeddings: embeddings.map(|vectors| vectors.to_owned()),
        predictions: Vec::from_iter(votes.map(|votes| Predictions::of_rows(votes, problem, units))),
        dropout_samples: table(
            "dropout samples",
            by_row.passes.iter().flat_map(|passes| passes.all.outer_iter()).collect(),
        ),
        epochs: table("epochs", by_row.epochs.iter().map(|table| table.view()).collect()),
    }
}
