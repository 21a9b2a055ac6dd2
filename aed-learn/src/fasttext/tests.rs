//! What fasttext shares with the trees, on texts and tokens.

use aed_core::{Examples, NO_LABEL, Registry, Silent, Texts};

use super::*;

const COLOURS: [&str; 3] = ["red", "green", "blue"];
const ANIMALS: [&str; 2] = ["cat", "dog"];

fn learners() -> [Box<dyn Learner>; 2] {
    let registry = Registry::linked().unwrap();
    ["fasttext", "trees"].map(|name| registry.learner(name).unwrap().create(&[].into()).unwrap())
}

fn sentences() -> Texts {
    Texts::from_sentences((0..120).map(|item| [COLOURS[item % 3], ANIMALS[item % 2]]))
}

#[test]
fn heads_and_tokens_are_learned_and_survive_saving() {
    let (texts, items) = (sentences(), Vec::from_iter(0..120));
    let by_head = Vec::from_iter((0..120).flat_map(|item| [item % 3, item % 2]));
    let by_token = Vec::from_iter((0..120).flat_map(|item| [item % 3, 3]));
    let two_heads = Dataset { heads: 2, ..Dataset::new(&texts, Unit::Text, 4) };
    for (dataset, labels) in
        [(two_heads, by_head), (Dataset::new(&texts, Unit::Token, 4), by_token)]
    {
        for learner in learners() {
            let trainer = learner.prepare(dataset).unwrap();
            let fit = || trainer.fit(Examples::new(&items[6..], &labels), 1, &Silent).unwrap();
            let (prediction, saved) = (fit().predict(&items).unwrap(), fit().save().unwrap());
            assert_eq!(prediction.labels, labels);
            let loaded = learner.load(&saved).unwrap();
            assert_eq!(loaded.predict(dataset.inputs, &Silent).unwrap(), prediction);
            assert!((0..saved.len()).step_by(97).all(|end| learner.load(&saved[..end]).is_err()));
        }
    }
}

#[test]
fn weights_decide_between_conflicting_labels() {
    let (texts, items) = (Texts::from_texts(["the same"; 90]), Vec::from_iter(0..90));
    let labels = [0, 0, 1, 0, NO_LABEL].repeat(18);
    let weights = [0.1, 0.1, 1.0, 0.1, 9.0].repeat(18);
    for learner in learners() {
        let trainer = learner.prepare(Dataset::new(&texts, Unit::Text, 2)).unwrap();
        let examples = Examples { items: &items, labels: &labels, weights: Some(&weights) };
        let prediction = trainer.fit(examples, 0, &Silent).unwrap().predict(&[0]).unwrap();
        assert!((prediction.probabilities[[0, 1]] - 1.0 / 1.3).abs() < 0.06, "{prediction:?}");
    }
}

#[test]
fn texts_without_features_and_one_label_are_no_error() {
    for (texts, classes) in [(Texts::from_texts(["", "x"]), 2), (sentences(), 1)] {
        for learner in learners() {
            let trainer = learner.prepare(Dataset::new(&texts, Unit::Text, classes)).unwrap();
            let labels = vec![0; texts.len()];
            for items in [&[][..], &[0, 1]] {
                let model = trainer.fit(Examples::new(items, &labels), 0, &Silent).unwrap();
                assert!((model.predict(&[0]).unwrap().probabilities.sum() - 1.0).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn dropout_depends_on_its_seed_alone() {
    let (texts, items) = (sentences(), Vec::from_iter(0..120));
    let labels = Vec::from_iter(items.iter().map(|item| item % 3));
    let trainer = learners()[0].prepare(Dataset::new(&texts, Unit::Text, 3)).unwrap();
    let model = trainer.fit(Examples::new(&items, &labels), 0, &Silent).unwrap();
    let pass = |seed| model.predict_with_dropout(&items, seed).unwrap();
    assert_eq!(pass(1), pass(1));
    assert_ne!(pass(1), pass(2));
}
