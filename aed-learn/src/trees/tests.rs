use std::collections::BTreeMap;

use aed_core::{LabelId, Registry, Silent, Texts};
use ndarray::{Array2, s};

use super::*;

fn trees(settings: &[(&str, &str)]) -> Box<dyn Learner> {
    let values = settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Registry::linked().unwrap().learner("trees").unwrap().create(&values).unwrap()
}

#[test]
fn without_sampling_the_trees_are_those_of_lightgbm() {
    let reference: BTreeMap<String, Vec<f32>> =
        serde_json::from_str(include_str!("../../tests/reference/trees.json")).unwrap();
    let table = Array2::from_shape_vec((90, 3), reference["table"].clone()).unwrap();
    let labels = Vec::from_iter(reference["labels"].iter().map(|&label| label as LabelId));
    let (texts, items) = (Texts::from_texts([""; 90]), Vec::from_iter(0..90));
    let dataset = Dataset::new(&texts, Unit::Text, 2).with_embeddings(table.view()).unwrap();
    let learner = trees(&[("epochs", "1"), ("leaves", "4"), ("sample-below", "0.000001")]);
    let trainer = learner.prepare(dataset).unwrap();
    let examples =
        Examples { items: &items, labels: &labels, weights: Some(&reference["weights"]) };
    let model = trainer.fit(examples, 0, &Silent).unwrap();
    let prediction = model.predict(&items).unwrap();
    for (found, expected) in
        prediction.probabilities.column(1).iter().zip(&reference["probabilities"])
    {
        assert!((found - expected).abs() < 1e-4, "{found} is not {expected}");
    }

    let loaded = learner.load(&model.save().unwrap()).unwrap();
    assert_eq!(loaded.predict(dataset.inputs, &Silent).unwrap(), prediction);
    let narrow = Inputs { texts: &texts, embeddings: Some(table.slice(s![.., ..2])) };
    let refusal = loaded.predict(narrow, &Silent).unwrap_err();
    assert_eq!(refusal.to_string(), "expected 3 dimensions, found 2");
}

#[test]
fn trees_learn_what_no_linear_model_can() {
    // The label says whether exactly one of two distant words occurs.
    let cases = [("a", "a", 0), ("not", "a", 1), ("a", "bad", 1), ("not", "bad", 0), ("a", "a", 0)];
    let cases = || cases.iter().cycle().take(100);
    let texts = Texts::from_texts(cases().map(|(first, last, _)| format!("{first} so {last}")));
    let (labels, items) = (Vec::from_iter(cases().map(|case| case.2)), Vec::from_iter(0..100));
    let trainer = trees(&[]).prepare(Dataset::new(&texts, Unit::Text, 3)).unwrap();
    let model = trainer.fit(Examples::new(&items[5..], &labels), 0, &Silent).unwrap();
    assert_eq!(model.predict(&items[..5]).unwrap().labels, labels[..5]);
}
