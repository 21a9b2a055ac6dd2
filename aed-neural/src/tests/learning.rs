//! What both learners promise, for texts, several heads and tokens.

use aed_core::{
    Dataset, Error, Examples, Inputs, Learner, NO_LABEL, Prediction, Silent, Texts, Unit,
};
use aed_math::random::derive;
use ndarray::Array2;

use super::*;

const WORDS: [&str; 6] = ["the", "cat", "and", "x", "y", "z"];
const SHAPES: [(Unit, usize); 3] = [(Unit::Text, 1), (Unit::Text, 2), (Unit::Token, 1)];

/// A text's heads ask whether it has "cat" and "x"; a word's label is the parity of its number.
struct Toy {
    texts: Texts,
    labels: Vec<u32>,
    shape: (Unit, usize),
    items: Vec<u32>,
}

impl Toy {
    fn new(shape: (Unit, usize), count: u64) -> Self {
        let (mut texts, mut labels) = (Texts::default(), Vec::new());
        for item in 0..count {
            let words = Vec::from_iter((0..item % 5).map(|at| (derive(item, at) % 6) as usize));
            texts.push_words(words.iter().map(|&word| WORDS[word]));
            match shape {
                (Unit::Token, _) => labels.extend(words.iter().map(|&word| word as u32 % 2)),
                (_, heads) => labels
                    .extend([1, 3][..heads].iter().map(|word| u32::from(words.contains(word)))),
            }
        }
        Self { texts, labels, shape, items: (0..count as u32).collect() }
    }

    fn dataset(&self) -> Dataset<'_> {
        Dataset { heads: self.shape.1, ..Dataset::new(&self.texts, self.shape.0, 3) }
    }

    fn examples(&self) -> Examples<'_> {
        Examples::new(&self.items, &self.labels)
    }

    #[track_caller]
    fn assert_learned(&self, prediction: &Prediction) {
        let right =
            prediction.labels.iter().zip(&self.labels).filter(|(found, given)| found == given);
        assert!(right.count() * 100 >= self.labels.len() * 95, "{:?}", self.shape);
        assert!(
            prediction.probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-4)
        );
    }
}

fn learner(name: &str, values: &[(&str, &str)]) -> Box<dyn Learner> {
    let build = Registry::linked().unwrap().learner(name).unwrap().build;
    build(&settings(name, &[&[("batch", "8"), ("dropout", "0.05")], values].concat())).unwrap()
}

fn learners(tiny: &Tiny, epochs: &str, precision: &str) -> [Box<dyn Learner>; 2] {
    let shared = [("epochs", epochs), ("precision", precision)];
    let tuned = [("encoder", tiny.name()), ("rate", "0.004")];
    let recurrent = [("hidden", "8"), ("dimensions", "8"), ("rate", "0.03")];
    [
        learner("transformer", &[&shared[..], &tuned].concat()),
        learner("bilstm", &[&shared[..], &recurrent].concat()),
    ]
}

fn largest_difference(a: &Array2<f32>, b: &Array2<f32>) -> f32 {
    (a - b).fold(0.0, |largest, difference| difference.abs().max(largest))
}

#[test]
fn models_learn_and_predict_alike_after_loading() {
    let tiny = Tiny::new("roberta");
    for toy in SHAPES.map(|shape| Toy::new(shape, 160)) {
        for learner in learners(&tiny, "12", "auto") {
            let trainer = learner.prepare(toy.dataset()).unwrap();
            let model = on_threads(1, || trainer.fit(toy.examples(), 0, &Silent)).unwrap();
            let prediction = model.predict(&toy.items).unwrap();
            toy.assert_learned(&prediction);

            let mut saved = model.save().unwrap();
            let again =
                learner.load(&saved).unwrap().predict(toy.dataset().inputs, &Silent).unwrap();
            assert!(largest_difference(&again.probabilities, &prediction.probabilities) < 1e-5);
            assert!(learner.load(&saved[..saved.len() / 2]).is_err());
            *saved.last_mut().unwrap() ^= 1;
            assert!(learner.load(&saved).err().unwrap().to_string().contains("checksum"));
        }
    }
}

#[test]
fn seeds_fix_training_and_dropout_on_any_threads() {
    let (tiny, toy) = (Tiny::new("bert"), Toy::new(SHAPES[2], 40));
    for learner in ["auto", "f32"].into_iter().flat_map(|precision| learners(&tiny, "1", precision))
    {
        let trainer = learner.prepare(toy.dataset()).unwrap();
        let run = |seed, pass| {
            let model = trainer.fit(toy.examples(), seed, &Silent).unwrap();
            model.predict_with_dropout(&toy.items, pass).unwrap()
        };
        let first = on_threads(1, || run(1, 1));
        assert_eq!(on_threads(3, || run(1, 1)), first);
        assert!(run(2, 1) != first && run(1, 2) != first);
    }
}

#[test]
fn single_steps_follow_any_loss() {
    let (tiny, toy) = (Tiny::new("bert"), Toy::new(SHAPES[2], 80));
    for learner in learners(&tiny, "1", "auto") {
        let trainer = learner.prepare(toy.dataset()).unwrap();
        let mut model = trainer.start(0).unwrap();
        let network = model.network().unwrap();
        for (step, items) in toy.items.chunks(network.batch_size()).cycle().take(100).enumerate() {
            // Squared error against one-hot rows.
            network.step(items, step as f32 / 100.0, &mut |logits| {
                for (logits, row) in logits.chunks_mut(3).zip(toy.dataset().rows_of(items)) {
                    logits[toy.labels[row] as usize] -= 1.0;
                }
            });
        }
        network.step(&[0], 1.0, &mut |logits| assert!(logits.is_empty()));
        toy.assert_learned(&model.predict(&toy.items).unwrap());
    }
}

#[test]
fn a_weight_of_zero_hides_a_label() {
    let tiny = Tiny::new("bert");
    for toy in SHAPES.map(|shape| Toy::new(shape, 30)) {
        let weights = Vec::from_iter((0..toy.labels.len()).map(|row| f32::from(row % 3 > 0)));
        let hidden = toy
            .labels
            .iter()
            .zip(&weights)
            .map(|(&label, &weight)| if weight > 0.0 { label } else { NO_LABEL });
        let hidden = Vec::from_iter(hidden);
        for learner in learners(&tiny, "1", "auto") {
            let trainer = learner.prepare(toy.dataset()).unwrap();
            let run =
                |examples| trainer.fit(examples, 0, &Silent).unwrap().predict(&toy.items).unwrap();
            let weighted = run(Examples { weights: Some(&weights), ..toy.examples() });
            assert_eq!(weighted, run(Examples::new(&toy.items, &hidden)));
            assert_ne!(weighted, run(toy.examples()));
        }
    }
}

#[test]
fn an_epoch_reports_its_steps_and_bad_input_is_refused() {
    let (tiny, toy) = (Tiny::new("bert"), Toy::new(SHAPES[0], 80));
    for learner in learners(&tiny, "1", "auto") {
        let (trainer, counter) = (learner.prepare(toy.dataset()).unwrap(), Counter::stopping_at(3));
        assert!(matches!(trainer.fit(toy.examples(), 0, &counter), Err(Error::Cancelled)));
        assert_eq!(counter.done(), 3);
        assert!(trainer.fit(Examples::new(&[80], &toy.labels), 0, &Silent).is_err());
        let untrained = trainer.fit(Examples::new(&[], &toy.labels), 0, &Silent).unwrap();
        assert!(
            untrained.predict(&[80]).is_err() && untrained.predict(&[]).unwrap().labels.is_empty()
        );
        assert!(learner.prepare(Dataset::new(&toy.texts, Unit::Text, 0)).is_err());
    }
}

#[test]
fn a_bilstm_learns_from_fixed_vectors_alone() {
    let (tiny, toy) = (Tiny::new("bert"), Toy::new(SHAPES[2], 160));
    tiny.write("glove.txt", "the 1 0\ncat 0 1\nand 1 0\nx 0 1\ny 1 0\nz 0 1\n");
    let given = Array2::from_shape_fn((toy.labels.len(), 1), |(row, _)| toy.labels[row] as f32);
    let (file, texts) = (format!("{}/glove.txt", tiny.name()), Toy::new(SHAPES[0], 160));
    for (toy, source) in [
        (&toy, ("vectors", &*file)),
        (&toy, ("encoder", "none")),
        (&texts, ("encoder", tiny.name())),
    ] {
        let learner = learner(
            "bilstm",
            &[source, ("dimensions", "0"), ("hidden", "16"), ("rate", "0.03"), ("epochs", "10")],
        );
        let inputs =
            Inputs { texts: &toy.texts, embeddings: (source.1 == "none").then(|| given.view()) };
        let trainer = learner.prepare(Dataset { inputs, ..toy.dataset() }).unwrap();
        let saved =
            on_threads(1, || trainer.fit(toy.examples(), 0, &Silent)).unwrap().save().unwrap();
        toy.assert_learned(&learner.load(&saved).unwrap().predict(inputs, &Silent).unwrap());
    }
    assert!(learner("bilstm", &[("dimensions", "0")]).prepare(toy.dataset()).is_err());
}

#[test]
fn models_of_format_1_still_open() {
    let toy = Toy::new(SHAPES[2], 20);
    let stored: [(&str, &[u8]); 2] = [
        ("transformer", include_bytes!("../../tests/stored/transformer-1.safetensors")),
        ("bilstm", include_bytes!("../../tests/stored/bilstm-1.safetensors")),
    ];
    for (name, saved) in stored {
        let predictor = learner(name, &[]).load(saved).unwrap();
        toy.assert_learned(&predictor.predict(toy.dataset().inputs, &Silent).unwrap());
    }
    let error = learner("bilstm", &[]).load(stored[0].1).err().unwrap().to_string();
    assert!(error.ends_with("it is a \"transformer\" model of format 1"), "{error}");
}
