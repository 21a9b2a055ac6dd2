//! Carries the evidence by row over to the view's instances.

use aed_core::{
    DropoutSamples, Dynamics, Embeddings, Evidence, LabelId, Need, Probabilities, Votes,
};
use aed_task::Projection;
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::Result;
use crate::evidence::{Lab, Member, Passes};
use crate::outputs::Aligned;
use crate::plan::Plan;

/// All but the dynamics.
pub(super) fn project(
    plan: &Plan,
    projection: &Projection,
    rows: Aligned,
    embeddings: Option<ArrayView2<f32>>,
) -> Result<Evidence<'static>> {
    let probabilities = |by_row| Probabilities::new(projection.probabilities(by_row));
    let votes = |by_row: Array2<LabelId>| {
        let columns =
            Vec::from_iter(by_row.columns().into_iter().map(|column| projection.labels(column)));
        let shape = (projection.view().len(), columns.len());
        let by_instance = Array2::from_shape_fn(shape, |(row, voter)| columns[voter][row]);
        Votes::new(by_instance, projection.view().label_set().len())
    };
    let mut evidence = Evidence::default();
    if let Some(prediction) = rows.prediction {
        evidence.predictions = Some(projection.labels(ArrayView1::from(&prediction.labels)));
        evidence.probabilities = Some(probabilities(prediction.probabilities)?);
    }
    if let Some(Passes { mean, votes: by_pass, .. }) = rows.passes {
        evidence.dropout_samples =
            Some(DropoutSamples { mean: probabilities(mean)?, votes: votes(by_pass)? });
    }
    evidence.votes = rows.votes.filter(|_| plan.has(&Need::Votes)).map(votes).transpose()?;
    let embeddings = embeddings.filter(|_| plan.has(&Need::Embeddings));
    evidence.embeddings =
        embeddings.map(|by_unit| Embeddings::new(projection.embeddings(by_unit))).transpose()?;
    Ok(evidence)
}

/// The dynamics of a member's training run, or else of `epochs`.
///
/// A run is projected epoch by epoch, and added to `epochs` only if it is to be exported.
pub(super) fn dynamics(
    watched: Option<(&Lab, &Member)>,
    epochs: &mut Vec<Array2<f32>>,
    projection: &Projection,
) -> Result<Dynamics> {
    let mut dynamics = Dynamics::new(projection.view().len());
    let mut record = |by_row| -> Result<()> {
        let probabilities = Probabilities::new(projection.probabilities(by_row))?;
        Ok(dynamics.record(&probabilities, projection.view().labels())?)
    };
    match watched {
        Some((lab, member)) => lab.watch_epochs(member, |by_row| {
            epochs.extend(lab.pipeline.keeps_outputs.then(|| by_row.clone()));
            record(by_row)
        })?,
        None => epochs.iter().cloned().try_for_each(record)?,
    }
    Ok(dynamics)
}
