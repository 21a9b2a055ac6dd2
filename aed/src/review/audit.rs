//! A corpus's error rate, from the answers on a random sample.

use aed_math::random;
use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

use super::decisions::Decisions;
use super::log::Action;

/// The share of the rows or sentences that were wrong before any correction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The labelled rows or sentences.
    pub items: usize,
    /// How many of them were drawn and judged.
    pub sampled: usize,
    /// How many of those were corrected or dropped.
    pub wrong: usize,
    /// `wrong` over `sampled`.
    pub rate: f64,
    /// The lower end of the 95% Clopper-Pearson interval.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// The items in an order that depends only on the seed.
pub(super) fn draw(mut items: Vec<u32>, seed: u64) -> Vec<u32> {
    items.sort_by_cached_key(|&item| random::derive(seed, item.into()));
    items
}

impl Estimate {
    /// Counts the drawn items up to the first that is unanswered. Answers that were given outside
    /// the audit count only within that stretch, so they cannot bias it.
    pub(super) fn of(drawn: &[u32], decisions: &Decisions) -> Option<Self> {
        let answered = drawn
            .iter()
            .map_while(|&item| decisions.standing(item).filter(|own| own.last.is_some()));
        let sample = Vec::from_iter(answered.filter(|standing| standing.is_settled()));
        let wrong =
            sample.iter().filter(|own| own.is_corrected || own.action() == Some(Action::Drop));
        (!sample.is_empty()).then(|| Self::new(drawn.len(), sample.len(), wrong.count()))
    }

    fn new(items: usize, sampled: usize, wrong: usize) -> Self {
        let (errors, right) = (wrong as f64, (sampled - wrong) as f64);
        let quantile = |a, b, share| Beta::new(a, b).ok().map(|beta| beta.inverse_cdf(share));
        // Whatever the other items are, the rate lies between these.
        let (least, most) = (errors / items as f64, 1.0 - right / items as f64);
        Self {
            items,
            sampled,
            wrong,
            rate: errors / sampled as f64,
            low: quantile(errors, right + 1.0, 0.025).unwrap_or(0.0).max(least),
            high: quantile(errors + 1.0, right, 0.975).unwrap_or(1.0).min(most),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_interval(estimate: Estimate, low: f64, high: f64) {
        assert!(
            (estimate.low - low).abs() < 1e-5 && (estimate.high - high).abs() < 1e-5,
            "{estimate:?}"
        );
    }

    #[test]
    fn the_interval_is_clopper_and_pearsons() {
        // From scipy.stats.binomtest(5, 100).proportion_ci(); with no error, 1 − 0.025^(1/n).
        assert_interval(Estimate::new(100_000, 100, 5), 0.016432, 0.112835);
        assert_interval(Estimate::new(100_000, 20, 0), 0.0, 1.0 - 0.025_f64.powf(0.05));
        assert_interval(Estimate::new(40, 40, 10), 0.25, 0.25);
    }
}
