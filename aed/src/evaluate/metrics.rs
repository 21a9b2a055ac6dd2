//! How well flags and scores find the wrong labels. Tied scores form one step, as in scikit-learn.

use aed_core::{Error, Result};
use serde::Serialize;

/// The quality of a set of flags.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FlagMetrics {
    /// The share of the flagged that is wrong; 0 if nothing is flagged.
    pub precision: f64,
    /// The share of the wrong that is flagged.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// The share of everything that is flagged.
    pub share_flagged: f64,
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn count(values: impl Iterator<Item = bool>) -> f64 {
    values.filter(|&value| value).count() as f64
}

impl FlagMetrics {
    /// Compares flags with the truth.
    pub fn new(flagged: &[bool], wrong: &[bool]) -> Result<Self> {
        Error::check_length("flags", wrong.len(), flagged.len())?;
        let hits = count(flagged.iter().zip(wrong).map(|(flagged, wrong)| flagged & wrong));
        let (flags, errors) = (count(flagged.iter().copied()), count(wrong.iter().copied()));
        Ok(Self {
            precision: ratio(hits, flags),
            recall: ratio(hits, errors),
            f1: ratio(2.0 * hits, flags + errors),
            share_flagged: ratio(flags, wrong.len() as f64),
        })
    }
}

/// The quality of a ranking.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RankMetrics {
    /// The mean, over the wrong ones, of the precision down to their rank.
    pub average_precision: f64,
    /// The chance that a wrong one outranks a right one; 0.5 if there is only one sort.
    pub auroc: f64,
    /// The share of the top tenth that is wrong. A tie across the edge counts in proportion.
    pub precision_at_10: f64,
    /// The share of the wrong ones that is in the top tenth.
    pub recall_at_10: f64,
}

impl RankMetrics {
    /// Compares scores, where higher is more suspicious, with the truth.
    pub fn new(scores: &[f64], wrong: &[bool]) -> Result<Self> {
        Error::check_length("scores", wrong.len(), scores.len())?;
        if let Some(row) = scores.iter().position(|score| score.is_nan()) {
            return Err(Error::row(row, "the score is NaN"));
        }
        let order = aed_math::ranking::ascending(scores);
        let top = (scores.len() as f64 / 10.0).ceil();
        let (mut seen, mut found, mut area, mut outranked, mut in_top) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for tied in order.chunk_by(|&a, &b| scores[a] == scores[b]).rev() {
            let (size, hits) = (tied.len() as f64, count(tied.iter().map(|&index| wrong[index])));
            in_top += hits * ((top - seen) / size).clamp(0.0, 1.0);
            outranked += (size - hits) * (found + hits / 2.0);
            (seen, found) = (seen + size, found + hits);
            area += hits * found / seen;
        }
        let pairs = found * (seen - found);
        Ok(Self {
            average_precision: ratio(area, found),
            auroc: if pairs > 0.0 { outranked / pairs } else { 0.5 },
            precision_at_10: ratio(in_top, top),
            recall_at_10: ratio(in_top, found),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Case {
        scores: Vec<f64>,
        flagged: Vec<bool>,
        wrong: Vec<bool>,
        figures: [f64; 5],
    }

    #[test]
    fn the_figures_are_those_of_scikit_learn() {
        let cases: Vec<Case> =
            serde_json::from_str(include_str!("../../tests/reference/metrics.json")).unwrap();
        for Case { scores, flagged, wrong, figures } in cases {
            let (flags, ranking) = (
                FlagMetrics::new(&flagged, &wrong).unwrap(),
                RankMetrics::new(&scores, &wrong).unwrap(),
            );
            let ours =
                [flags.precision, flags.recall, flags.f1, ranking.average_precision, ranking.auroc];
            assert!(
                ours.iter().zip(figures).all(|(a, b)| (a - b).abs() < 1e-12),
                "{ours:?} {figures:?}"
            );
        }
    }

    #[test]
    fn a_tie_across_the_top_tenth_counts_in_proportion() {
        // Of 20, the top two are one wrong item and a third of three tied ones, of which one is wrong.
        let scores = [[0.9, 0.5, 0.5, 0.5].as_slice(), &[0.0; 16]].concat();
        let wrong = [[true, true, false, false, true].as_slice(), &[false; 15]].concat();
        let metrics = RankMetrics::new(&scores, &wrong).unwrap();
        assert!((metrics.precision_at_10 - 2.0 / 3.0).abs() < 1e-12);
        assert!((metrics.recall_at_10 - 4.0 / 9.0).abs() < 1e-12);
    }
}
