//! The family's contract, and cases worked by hand.

use aed_core::{Registry, conformance};
use aed_dynamics::curriculum_spotter::Curriculum;
use aed_dynamics::leitner_spotter::Leitner;
use aed_dynamics::{Outcome, Spotter, aum, data_map};
use ndarray::array;

/// An instance counts as predicted rightly if its loss is at most 1.
fn outcomes(losses: &[f64]) -> Vec<Outcome> {
    losses.iter().map(|&loss| Outcome { loss, correct: loss <= 1.0 }).collect()
}

#[test]
fn every_detector_conforms_and_finds_the_planted_errors() {
    let registry = Registry::linked().unwrap();
    assert_eq!(registry.detectors().count(), 4);
    conformance::check_all(&registry).unwrap();
    for name in ["aum", "data-map", "leitner-spotter"] {
        conformance::check_finds_errors(registry.detector(name).unwrap()).unwrap();
    }
}

#[test]
fn the_map_and_the_margin() {
    let (given, rival) = (array![[0.25, 0.0], [0.75, 0.0]], array![[0.5, 1.0], [0.125, 1.0]]);
    let map = data_map::map(given.view(), rival.view()).unwrap();
    assert_eq!(
        [map.confidence, map.variability, map.correctness],
        [[0.5, 0.0], [0.25, 0.0], [0.5, 0.0]]
    );
    let scores = aum::score(given.view(), rival.view()).unwrap();
    assert!((scores[0] + 3.0_f64.ln() / 2.0).abs() < 1e-12 && scores[1].is_finite());
    let error = data_map::score(array![[0.5, f32::NAN]].view()).unwrap_err();
    assert_eq!(error.to_string(), "row 1: NaN is not a probability");
}

#[test]
fn leitner_promotes_demotes_and_keeps_resting_instances() {
    let mut leitner = Leitner::new(3);
    let mut lessons = Vec::new();
    for losses in [[0.5, 2.0, 0.5], [0.5, 0.5, 3.0], [9.0, 9.0, 2.0], [1.0, 2.0, 4.0]] {
        lessons.push(leitner.lesson());
        leitner.observe(&outcomes(&losses)).unwrap();
    }
    assert_eq!(lessons, [vec![0, 1, 2], vec![0, 1, 2], vec![2], vec![0, 1, 2]]);
    assert_eq!(leitner.scores(), [-0.5, 3.0 + 2.5, 4.0 + 3.0 + 4.5]);
    assert!(leitner.observe(&outcomes(&[f64::NAN; 3])).is_err());
}

#[test]
fn the_curriculum_admits_a_growing_share_of_the_hard_instances() {
    let (mut curriculum, losses) = (Curriculum::new(5, 2), outcomes(&[0.25, 5.0, 0.75, 2.0, 3.0]));
    curriculum.observe(&losses).unwrap();
    assert_eq!(curriculum.lesson(), [0, 2, 3]);
    curriculum.observe(&losses).unwrap();
    assert_eq!(curriculum.scores(), [0.25, 5.25, 1.25 + 1.0, 2.5 + 2.25, 3.25]);
}

#[test]
fn the_curriculum_copes_without_hard_or_without_learned_instances() {
    for (losses, scores) in [([0.5, 0.5], [0.5, 0.5]), ([2.0, 4.0], [2.0, 5.0])] {
        let mut curriculum = Curriculum::new(2, 1);
        curriculum.observe(&outcomes(&losses)).unwrap();
        assert_eq!(curriculum.scores(), scores);
    }
}
