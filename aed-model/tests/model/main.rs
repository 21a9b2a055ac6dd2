//! The family's contract, its agreement with cleanlab, and inputs that trip other tools.

mod cases;
mod cleanlab;

use aed_core::{NO_LABEL, RaggedArray, Registry, conformance};
use aed_model::tokens::{self, TokenIssue};
use aed_model::{classification_entropy, dropout_uncertainty, prediction_margin, triage};
use ndarray::array;

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-6);
    assert!(close && found.len() == expected.len(), "{found:?}\nis not\n{expected:?}");
}

fn flagged(flags: &[bool]) -> Vec<usize> {
    (0..flags.len()).filter(|&row| flags[row]).collect()
}

#[test]
fn every_detector_conforms() {
    let registry = Registry::linked().unwrap();
    assert_eq!(registry.detectors().count(), 9);
    conformance::check_all(&registry).unwrap();
    let label_blind = ["classification-entropy", "dropout-uncertainty", "prediction-margin"];
    for detector in registry.detectors().filter(|one| !label_blind.contains(&one.name())) {
        conformance::check_finds_errors(detector).unwrap();
    }
}

#[test]
fn uncertainty_by_hand() {
    let table = array![[0.5, 0.25, 0.25], [0.0, 1.0, 0.0]];
    let ln_2 = 2.0_f64.ln();
    assert_close(&classification_entropy::score(table.view()).unwrap(), &[1.5 * ln_2, 0.0]);
    assert_close(&prediction_margin::score(table.view()).unwrap(), &[0.75, 0.0]);
    assert_close(&triage::label_scores(&[1, 1], table.view()).unwrap(), &[0.25, -1.0]);
    assert_close(&triage::data_scores(table.view()).unwrap(), &[0.75, 0.0]);
    let passes = array![[[1.0, 0.0], [0.0, 1.0]], [[1.0, 0.0], [1.0, 0.0]]];
    assert_close(&dropout_uncertainty::score(passes.view()).unwrap(), &[ln_2, 0.0]);
}

#[test]
fn merged_classes_are_renormalised_only_when_one_is_dropped() {
    let table = array![[0.5, 0.25, 0.25], [1.0, 0.0, 0.0]];
    let merge = |merged: [u32; 3]| aed_model::merge_classes(table.view(), &merged).unwrap();
    assert_eq!(merge([0, 1, 1]), array![[0.5, 0.5], [1.0, 0.0]]);
    assert_eq!(merge([NO_LABEL, 0, 1]), array![[0.5, 0.5], [0.5, 0.5]]);
}

#[test]
fn issues_are_counted_and_filtered_by_word_and_labels() {
    let words: RaggedArray<_> =
        [["May", "run"], ["run", "may"], ["run", "."]].into_iter().collect();
    let issues = [(0, 0, 1), (0, 1, 1), (1, 0, 2), (1, 1, 1), (2, 0, 2)].map(
        |(sentence, token, predicted)| TokenIssue {
            sentence,
            token,
            given: 0,
            predicted,
            confidence: 0.0,
        },
    );
    let common = tokens::common_issues(&issues, &words).unwrap();
    let counts = Vec::from_iter(common.iter().map(|issue| (issue.word, issue.count)));
    assert_eq!(counts, [("run", 3), ("May", 1), ("may", 1)]);
    assert_eq!(common[0].confusions, [((0, 2), 2), ((0, 1), 1)]);
    assert_eq!(tokens::filter_by_word(&issues, &words, "MAY").unwrap(), [issues[0], issues[3]]);
    assert_eq!(tokens::filter_by_pairs(&issues, &[(0, 2)]), [issues[2], issues[4]]);
    assert_eq!(tokens::exclude_pairs(&issues, &[(0, 1)]), [issues[2], issues[4]]);
    assert!(tokens::common_issues(&issues, &RaggedArray::<&str>::new()).is_err());
}
