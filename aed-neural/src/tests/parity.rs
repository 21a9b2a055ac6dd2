use aed_core::{Embedder, Silent, Texts, Unit};
use ndarray::{Axis, s};
use serde_json::{Value, json};

use super::*;
use crate::Classifier;

fn sentence() -> Texts {
    Texts::from_sentences([TEXTS[2].split(' ')])
}

/// Checks both arithmetics; where there is no BF16, the second is the first again.
fn check_encoder(name: &str, expected: &Value) {
    for (options, tolerance) in [(exact(), 2e-5), (EncoderOptions::default(), 2e-2)] {
        let encoder = Encoder::open(name, &options).unwrap();
        for (at, text) in TEXTS.iter().enumerate() {
            assert_digest(
                &encoder.hidden_states(text).unwrap(),
                &expected["states"][at],
                tolerance,
            );
        }
        let texts = encoder.embed(&Texts::from_texts(TEXTS), Unit::Text, &Silent).unwrap();
        assert_digest(&texts, &expected["texts"], tolerance);
        let words = encoder.embed(&sentence(), Unit::Token, &Silent).unwrap();
        assert_digest(&words, &expected["words"], tolerance);
    }
}

#[test]
fn tiny_encoders_match_transformers() {
    for name in ["bert", "distilbert", "roberta"] {
        check_encoder(Tiny::new(name).name(), &REFERENCE[name]);
    }
}

#[test]
#[ignore = "downloads all-MiniLM-L6-v2 unless it is in the cache"]
fn minilm_matches_transformers() {
    check_encoder("sentence-transformers/all-MiniLM-L6-v2", &REFERENCE["minilm"]);
}

#[test]
fn classifiers_match_transformers() {
    for name in ["bert", "distilbert", "roberta", "tagger"] {
        let classifier = Classifier::open(Tiny::new(name).name(), &exact()).unwrap();
        assert_eq!(classifier.labels().names(), ["no", "maybe", "yes"]);
        assert_eq!(classifier.unit() == Unit::Token, name == "tagger");
        let texts = if name == "tagger" { sentence() } else { Texts::from_texts(TEXTS) };
        assert_close(
            &classifier.predict(&texts, &Silent).unwrap(),
            &REFERENCE[name]["probabilities"],
            1e-5,
        );
    }
}

#[test]
fn a_multi_label_classifier_has_a_sigmoid_for_each_label() {
    let tiny = Tiny::new("bert");
    tiny.configure("problem_type", "multi_label_classification");
    let classifier = Classifier::open(tiny.name(), &exact()).unwrap();
    let odds =
        classifier.predict(&Texts::from_texts(TEXTS), &Silent).unwrap().mapv(|p| p / (1.0 - p));
    let softmax = &odds / &odds.sum_axis(Axis(1)).insert_axis(Axis(1));
    assert_close(&softmax, &REFERENCE["bert"]["probabilities"], 1e-5);
}

#[test]
fn old_names_of_norms_are_read() {
    let tiny = Tiny::edited("bert", |tensors| {
        let rename = |name: String| {
            name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        };
        tensors.0 = std::mem::take(&mut tensors.0)
            .into_iter()
            .map(|(name, tensor)| (rename(name), tensor))
            .collect();
    });
    check_encoder(tiny.name(), &REFERENCE["bert"]);
}

#[test]
fn half_precision_weights_are_widened() {
    use safetensors::Dtype::{BF16, F16};
    use safetensors::tensor::TensorView;

    let halves = [(F16, [0x00, 0x3e, 0x00, 0xc0]), (BF16, [0xc0, 0x3f, 0x00, 0xc0])];
    for (dtype, bytes) in halves {
        let (view, file) =
            (TensorView::new(dtype, vec![2, 1], &bytes), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, safetensors::serialize([("t", view.unwrap())], None).unwrap())
            .unwrap();
        let weights = crate::files::Weights::open(file.path()).unwrap();
        assert_eq!(weights.read("t", &[2, 1]).unwrap(), [1.5, -2.0]);
        assert_eq!(weights.rows("t", [2, 1], &[1]).unwrap(), [-2.0]);
    }
}

#[test]
fn a_sentence_model_sets_its_own_pooling() {
    let (tiny, mut dense) = (Tiny::new("bert"), Tensors::default());
    let last = tiny.encoder().hidden_states(TEXTS[0]).unwrap().slice_move(s![-1, .., ..]);
    let largest = last.fold_axis(Axis(0), f32::MIN, |a, b| a.max(*b));
    let pooled = ndarray::concatenate![Axis(0), last.row(0), largest];
    let weights = ndarray::Array2::from_shape_vec((5, 48), pattern("dense", 240)).unwrap();
    let mapped = (weights.dot(&pooled) + 0.25).mapv(f32::tanh);

    let module = |path, class| json!({"path": path, "type": format!("sentence_transformers.models.{class}")});
    let modules = [
        module("", "Transformer"),
        module("1_P", "Pooling"),
        module("2_D", "Dense"),
        module("3_N", "Normalize"),
    ];
    dense.add_linear("linear", weights.as_slice().unwrap(), &[0.25; 5]);
    tiny.write("modules.json", json!(modules).to_string());
    tiny.write(
        "1_P/config.json",
        r#"{"pooling_mode_max_tokens": true, "pooling_mode_cls_token": true}"#,
    );
    tiny.write("2_D/config.json", r#"{"activation_function": "torch.nn.modules.activation.Tanh"}"#);
    tiny.write("2_D/model.safetensors", dense.to_bytes(String::new()).unwrap());
    let found = tiny.encoder().embed(&Texts::from_texts(&TEXTS[..1]), Unit::Text, &Silent).unwrap();
    assert_close(&found, &json!((&mapped / mapped.dot(&mapped).sqrt()).to_vec()), 1e-5);
}

#[test]
fn adamw_matches_pytorch() {
    use crate::kernel::Arithmetic;
    use crate::layers::{AdamW, Linear};

    let mut layer = Linear::new(Arithmetic::F32, pattern("weight", 6), pattern("bias", 2));
    let mut optimiser = AdamW::new(0.2, 1.0);
    for step in 1..5 {
        aed_math::vector::add_scaled(
            layer.weights.gradient(),
            step as f32,
            &pattern(&format!("weight {step}"), 6),
        );
        layer.bias.gradient().copy_from_slice(&pattern(&format!("bias {step}"), 2));
        optimiser.step(vec![(&mut layer, 1.0)], 0.1);
    }
    assert_close(layer.weights.values.iter().chain(&layer.bias.values), &REFERENCE["adamw"], 1e-5);
}
