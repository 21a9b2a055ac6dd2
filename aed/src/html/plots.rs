//! The numbers behind the page's plots.

use serde::Serialize;

use crate::{Report, Result};

const BINS: usize = 25;

/// The scores of the rows or sentences, in equal bins.
#[derive(Serialize)]
pub(super) struct Histogram {
    low: f64,
    high: f64,
    /// The items without and with a finding.
    bins: Vec<[usize; 2]>,
}

/// Variability, confidence, and whether the label is flagged.
pub(super) type Point = (f32, f32, bool);

pub(super) fn histogram(report: &Report) -> Histogram {
    let scored =
        || report.item_scores.iter().copied().enumerate().filter(|(_, score)| score.is_finite());
    let low = scored().map(|(_, score)| score).reduce(f64::min).unwrap_or(0.0);
    let high = scored().map(|(_, score)| score).fold(low, f64::max);
    let mut bins = vec![[0; 2]; BINS];
    for (item, score) in scored() {
        let bin = ((score - low) / (high - low) * BINS as f64) as usize;
        let is_flagged = report.verdicts.flagged[report.view.by_item().range(item)].contains(&true);
        bins[bin.min(BINS - 1)][usize::from(is_flagged)] += 1;
    }
    Histogram { low, high, bins }
}

/// An even sample of the flagged labels and one of the others, if there are training dynamics.
#[cfg(feature = "dynamics")]
pub(super) fn data_map(report: &Report) -> Result<Option<Vec<Point>>> {
    const MOST_OF_EACH: usize = 3000;
    let Some(dynamics) = &report.evidence.dynamics else { return Ok(None) };
    let flagged = &report.verdicts.flagged;
    let sample = |wanted: bool| {
        let all = (0..flagged.len()).filter(move |&instance| flagged[instance] == wanted);
        all.clone().step_by(all.count().div_ceil(MOST_OF_EACH).max(1))
    };
    let instances = Vec::from_iter(sample(false).chain(sample(true)));
    let sampled = dynamics.select(&instances);
    let map = aed_dynamics::data_map::map(sampled.given(), sampled.rival())?;
    let rounded = |value: f64| ((value * 1000.0).round() / 1000.0) as f32;
    let points = instances.iter().enumerate().map(|(at, &instance)| {
        (rounded(map.variability[at]), rounded(map.confidence[at]), flagged[instance])
    });
    Ok(Some(points.collect()))
}

#[cfg(not(feature = "dynamics"))]
pub(super) fn data_map(_: &Report) -> Result<Option<Vec<Point>>> {
    Ok(None)
}
