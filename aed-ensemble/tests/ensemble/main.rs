//! The family's contract, and its detectors on cases worked by hand.

mod aggregation;

use aed_core::{NO_LABEL, Registry, conformance};
use aed_ensemble::{borda_count, diverse_ensemble, item_response};
use ndarray::{Array2, array};

#[test]
fn every_detector_conforms_and_finds_the_planted_errors() {
    let registry = Registry::linked().unwrap();
    assert_eq!(registry.detectors().count(), 3 + usize::from(cfg!(feature = "projection")));
    conformance::check_all(&registry).unwrap();
    registry.detectors().try_for_each(conformance::check_finds_errors).unwrap();
}

#[test]
fn tied_scores_share_their_mean_rank() {
    let scores = array![[7.0, 7.0, 7.0, 7.0], [0.1, 0.9, 0.1, 0.5]];
    assert_eq!(borda_count::score(scores.rows()).unwrap(), [4.0, 6.5, 4.0, 5.5]);
    assert!(borda_count::score(array![[f64::NAN]].rows()).is_err());
}

#[test]
fn a_label_that_ties_for_the_most_votes_stands() {
    let votes = array![[0, 0, 1, 1], [2, 2, 0, 0], [0, 1, 0, NO_LABEL], [NO_LABEL; 4]];
    let flags = diverse_ensemble::flag(&[1; 4], votes.view()).unwrap();
    assert_eq!(flags.flagged, [false, true, true, false]);
    assert_eq!(flags.suggestions.unwrap(), [1, 0, 0, 1]);
}

#[test]
fn ability_rises_with_accuracy_and_outweighs_a_headcount() {
    let error_rates = [2, 5, 10, 35, 40, 45];
    let errs = |(row, model): (usize, usize)| {
        aed_math::random::mix((6 * row + model) as u64) % 100 < error_rates[model]
    };
    let mut votes = Array2::from_shape_fn((2000, 6), |cell| u32::from(errs(cell)));
    votes.row_mut(0).assign(&array![1, 1, 1, 0, 0, 0]);
    votes.row_mut(1).assign(&array![0, 0, 1, 1, 1, 1]);
    let fit = item_response::fit(&[0; 2000], votes.view()).unwrap();
    assert!(fit.ability.is_sorted_by(|a, b| a > b), "{:?}", fit.ability);
    assert!(fit.discrimination[0] < 0.0 && fit.discrimination[1] > 0.0);
}
