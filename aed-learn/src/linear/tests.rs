use aed_core::{Examples, Inputs, LabelId, NO_LABEL, Silent, Texts};
use aed_math::random;
use ndarray::{Array2, s};
use rand::RngExt;

use super::*;
use crate::{CrossValidation, Folds};

/// Texts about three topics, with `gap` between their words.
fn topics(words: [[&str; 4]; 3], gap: &str) -> (Texts, Vec<LabelId>) {
    let mut rng = random::stream(0, 0);
    let labels = Vec::from_iter((0..90).map(|item| item % 3));
    let text =
        |&label: &u32| [(); 4].map(|()| words[label as usize][rng.random_range(0..4)]).join(gap);
    (Texts::from_texts(labels.iter().map(text)), labels)
}

fn english() -> (Texts, Vec<LabelId>) {
    let words = ["rain sun wind snow", "jazz rock song drum", "bank loan card cash"];
    topics(words.map(|line| Vec::from_iter(line.split(' ')).try_into().unwrap()), " ")
}

/// Sentences in which "watch" is tagged by the word before it.
fn sentences() -> (Texts, Vec<LabelId>) {
    let cue = |item: usize| if item.is_multiple_of(2) { "the" } else { "they" };
    let words = |item| [item_name(item), cue(item).into(), "watch".into()];
    (
        Texts::from_sentences((0..60).map(words)),
        (0..60).flat_map(|item| [0, 0, 1 + item % 2]).collect(),
    )
}

fn item_name(item: usize) -> String {
    "x".repeat(1 + item / 2)
}

fn all_items(dataset: Dataset) -> Vec<u32> {
    (0..dataset.item_count() as u32).collect()
}

fn held_out(
    learner: &dyn Learner,
    dataset: Dataset,
    labels: &[LabelId],
    weights: Option<&[f32]>,
) -> Vec<LabelId> {
    let folds = Folds::new(dataset, &all_items(dataset), &[], labels, 4, 0).unwrap();
    let trainer = learner.prepare(dataset).unwrap();
    let validation =
        CrossValidation { trainer: &*trainer, folds: &folds, labels, weights, seed: 0 };
    let prediction = validation.run(&Silent).unwrap();
    assert_eq!(prediction.probabilities.dim(), (labels.len(), dataset.classes));
    assert!(prediction.probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-4));
    prediction.labels
}

#[test]
fn wrong_and_missing_labels_are_put_right_in_any_script() {
    let chinese = [
        ["下雨", "晴天", "刮风", "大雪"],
        ["音乐", "唱歌", "钢琴", "打鼓"],
        ["银行", "贷款", "现金", "存钱"],
    ];
    let thai = [
        ["ฝนตก", "แดดออก", "ลมแรง", "หิมะ"],
        ["ดนตรี", "ร้องเพลง", "เปียโน", "กลอง"],
        ["ธนาคาร", "เงินกู้", "บัตร", "เงินสด"],
    ];
    for (texts, truth) in [english(), topics(chinese, ""), topics(thai, "")] {
        let mut labels = truth.clone();
        (labels[0], labels[1]) = (2, NO_LABEL);
        // The fourth class never occurs, and keeps its column.
        assert_eq!(
            held_out(&Logistic::default(), Dataset::new(&texts, Unit::Text, 4), &labels, None),
            truth
        );
    }
}

#[test]
fn heads_are_learned_side_by_side() {
    let (texts, topics) = english();
    let labels =
        Vec::from_iter(topics.iter().flat_map(|&topic| [topic == 0, topic != 1].map(u32::from)));
    let dataset = Dataset { heads: 2, ..Dataset::new(&texts, Unit::Text, 2) };
    assert_eq!(held_out(&Logistic::default(), dataset, &labels, None), labels);
}

#[test]
fn taggers_read_the_context_and_ignore_rows_without_weight() {
    let (texts, truth) = sentences();
    let is_spoilt = |row: usize| row % 3 == 2 && row % 9 != 2;
    let labels = Vec::from_iter(
        (0..180).map(|row| if is_spoilt(row) { 3 - truth[row] } else { truth[row] }),
    );
    let weights = Vec::from_iter((0..180).map(|row| f32::from(!is_spoilt(row))));
    for learner in [&MaxEnt::default() as &dyn Learner, &Crf::default()] {
        assert_eq!(
            held_out(learner, Dataset::new(&texts, Unit::Token, 3), &labels, Some(&weights)),
            truth
        );
    }
}

#[test]
fn embeddings_are_learned_on_any_scale() {
    let (texts, labels) = english();
    let mut rng = random::stream(1, 0);
    let value = |(row, column): (usize, usize)| match column {
        0 => 7.0,
        _ => 50.0 + 1e-2 * (f32::from(row % 3 == column % 3) + rng.random_range(-0.5..0.5)),
    };
    let vectors = Array2::from_shape_fn((90, 20), value);
    let dataset = Dataset::new(&texts, Unit::Text, 3).with_embeddings(vectors.view()).unwrap();
    assert_eq!(held_out(&Logistic::default(), dataset, &labels, None), labels);
}

#[test]
fn a_loaded_model_predicts_the_same_and_a_damaged_one_is_refused() {
    let ((texts, topics), (sentences, tags)) = (english(), sentences());
    let vectors = Array2::from_shape_fn((90, 3), |(row, column)| (row * column % 5) as f32);
    let on_words = Dataset::new(&texts, Unit::Text, 3);
    let cases: [(&dyn Learner, _, _); 3] = [
        (&Logistic::default(), on_words, &topics),
        (&Logistic::default(), on_words.with_embeddings(vectors.view()).unwrap(), &topics),
        (&Crf::default(), Dataset::new(&sentences, Unit::Token, 3), &tags),
    ];
    for (learner, dataset, labels) in cases {
        let (trainer, items) = (learner.prepare(dataset).unwrap(), all_items(dataset));
        let model = trainer.fit(Examples::new(&items, labels), 0, &Silent).unwrap();
        let (saved, expected) = (model.save().unwrap(), model.predict(&[0, 1]).unwrap());

        let old = dataset.inputs.texts;
        let new = match dataset.unit {
            Unit::Text => Texts::from_texts([old.text(0), old.text(1)]),
            Unit::Token => Texts::from_sentences([old.words(0), old.words(1)]),
        };
        let embeddings = dataset.inputs.embeddings.map(|_| vectors.slice(s![..2, ..]));
        let loaded = learner.load(&saved).unwrap();
        assert_eq!(loaded.predict(Inputs { texts: &new, embeddings }, &Silent).unwrap(), expected);

        assert!((0..saved.len()).step_by(97).all(|end| learner.load(&saved[..end]).is_err()));
        let sample = |seed| model.predict_with_dropout(&items, seed).unwrap();
        assert!(sample(1) == sample(1) && sample(1) != sample(2));
    }
}
