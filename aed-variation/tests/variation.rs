//! The family's contract, and cases worked by hand.

use std::sync::Arc;

use aed_core::{
    Fault, FaultKind, Instance, NO_LABEL, RaggedArray, Registry, Target, Task, Texts, View,
    conformance,
};
use aed_variation::{
    invalid_sequence, label_entropy, label_spelling, majority_label, majority_per_form,
    variation_ngrams, weighted_discrepancy,
};

/// Sentences of `word` or `word/1`; the label is 0 unless it is written.
fn tagged<'a>(sentences: &[&'a str]) -> (RaggedArray<&'a str>, RaggedArray<u32>) {
    let pairs: RaggedArray<_> = sentences.iter().map(|sentence| sentence.split(' ')).collect();
    let pairs = pairs.map(|token| token.split_once('/').unwrap_or((token, "0")));
    (pairs.map(|pair| pair.0), pairs.map(|pair| pair.1.parse().unwrap()))
}

/// A span view with one instance, on tokens 1 to 3, in each sentence.
fn spans(sentences: &[(&str, u32)]) -> View {
    let texts = Texts::from_sentences(sentences.iter().map(|sentence| sentence.0.split(' ')));
    let target = Target::Span { start: 1, end: 3 };
    let instances =
        (0..).zip(sentences).map(|(item, &(_, label))| [Instance { item, target, label }]);
    let labels = ["O", "LOC", "loc"].into_iter().collect();
    View::new(Task::Span, Arc::new(texts), labels, instances.collect()).unwrap()
}

#[test]
fn every_detector_conforms() {
    let registry = Registry::linked().unwrap();
    assert_eq!(registry.detectors().count(), 7);
    conformance::check_all(&registry).unwrap();
    for name in ["label-entropy", "majority-per-form", "variation-ngrams", "weighted-discrepancy"] {
        conformance::check_finds_errors(registry.detector(name).unwrap()).unwrap();
    }
}

#[test]
fn label_entropy_scores_only_the_exceptions() {
    let labels = Vec::from_iter((0..51).map(|row| u32::from(row == 50)));
    let scores = label_entropy::score(&["a"; 51], &labels).unwrap().values;
    assert!((1.0 / scores[50] - 1.139).abs() < 1e-3 && scores[..50] == [0.0; 50]);
    let scores = label_entropy::score(&["x", "X", "x", "x", "y"], &[0, 0, 1, 2, 0]).unwrap();
    assert_eq!(scores.values, [0.0, 0.0, 0.4, 0.4, 0.0]);
    assert_eq!(scores.suggestions.unwrap(), [0; 5]);
}

#[test]
fn the_multiword_discrepancy_goes_to_the_rarer_side() {
    let labels = Vec::from_iter((0..15).map(|row| u32::from(row >= 2)));
    let scores = weighted_discrepancy::score_multiword(&["a lot"; 15], &labels).unwrap();
    assert_eq!(scores.values[..3], [143.0, 143.0, 0.0]);
    assert_eq!(weighted_discrepancy::score(&["a", "a"], &[0, 1]).unwrap().values, [0.0, 0.0]);
}

#[test]
fn baselines_spare_ties_and_ignored_instances() {
    let labels = [0, 0, 1, 2, 0, NO_LABEL];
    let flags = majority_per_form::flag(&["É", "é", "é", "b", "b", "é"], &labels).unwrap();
    assert_eq!(flags.flagged, [false, false, true, false, false, false]);
    assert_eq!(
        majority_label::flag(&labels).unwrap().flagged,
        [false, false, true, true, false, false]
    );
    assert!(majority_per_form::flag(&["a"], &labels).is_err());
}

#[test]
fn a_nucleus_needs_the_same_neighbours_and_longer_contexts_rank_higher() {
    let (words, labels) = tagged(&[
        "a b c d e",
        "a b c d e",
        "a b c/1 d e",
        "p x y z q",
        "r x y z s",
        "t x y/1 z u",
        "m n/1 o",
        "m n/2 o",
        "x c/1 z",
    ]);
    let flags = variation_ngrams::flag_tokens(&words, &labels, 1).unwrap();
    let rows = Vec::from_iter((0..flags.flagged.len()).filter(|&row| flags.flagged[row]));
    assert_eq!(rows, [12, 27, 31, 34]);
    let (scores, suggestions) = (flags.scores.unwrap(), flags.suggestions.unwrap());
    assert!(scores[12] > scores[31] && scores[31] > scores[27]);
    assert_eq!([suggestions[12], suggestions[31]], [0, NO_LABEL]);
    assert!(variation_ngrams::flag_tokens(&words, &labels, 0).unwrap().flagged[37]);
}

#[test]
fn an_unannotated_occurrence_is_a_missing_span() {
    let view = spans(&[
        ("in New York", 1),
        ("in new york", 1),
        ("in New York", 0),
        ("the New York Mets", 0),
    ]);
    let flags = variation_ngrams::flag(&view, 1).unwrap();
    assert_eq!(flags.flagged, [false, false, true, false]);
    assert_eq!(flags.suggestions.unwrap()[2], 1);
}

#[test]
fn each_kind_of_fault_has_its_detector() {
    let fault = |item, token, kind, expected: &str| {
        let (target, found, expected) = (Target::Token(token), String::new(), expected.into());
        Fault { item, target, kind, found, expected }
    };
    let view =
        spans(&[("in New York", 1), ("in New York", 2), ("in New York", 0)]).with_faults(vec![
            fault(0, 1, FaultKind::InvalidTag, "B-LOC"),
            fault(1, 0, FaultKind::InvalidTag, "B-LOC"),
            fault(1, 2, FaultKind::Spelling, "LOC"),
            fault(2, 1, FaultKind::InvalidTag, "B-LOC"),
        ]);
    assert_eq!(invalid_sequence::flag(&view).flagged, [true, false, false]);
    assert_eq!(label_spelling::flag(&view).suggestions.unwrap(), [NO_LABEL, 1, NO_LABEL]);
}
