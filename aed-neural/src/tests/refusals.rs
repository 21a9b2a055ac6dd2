use aed_core::{Embedder, Silent, Texts, Unit};

use super::*;
use crate::Classifier;

#[track_caller]
fn assert_refused(tiny: &Tiny, expected: &str) {
    let embed = |encoder: Encoder| encoder.embed(&Texts::from_texts(TEXTS), Unit::Text, &Silent);
    let error = Encoder::open(tiny.name(), &exact()).and_then(embed).unwrap_err().to_string();
    assert!(error.starts_with(tiny.name()) && error.contains(expected), "{error}");
}

#[test]
fn other_architectures_and_impossible_sizes_are_named() {
    let cases: [(&str, Value, &str); 8] = [
        ("model_type", "gpt2".into(), "architecture is \"gpt2\"; aed runs BERT"),
        ("position_embedding_type", "relative_key".into(), "positions are \"relative_key\""),
        ("hidden_act", "mish".into(), "unknown variant `mish`"),
        ("is_decoder", true.into(), "it is a decoder"),
        ("num_attention_heads", 0.into(), "sizes do not fit"),
        ("num_attention_heads", 5.into(), "sizes do not fit"),
        (
            "intermediate_size",
            41.into(),
            "has the shape [40, 24]; the configuration needs [41, 24]",
        ),
        ("num_hidden_layers", 4.into(), "no tensor `bert.encoder.layer.3."),
    ];
    for (field, value, expected) in cases {
        let tiny = Tiny::new("bert");
        tiny.configure(field, value);
        assert_refused(&tiny, expected);
    }
}

#[test]
fn damaged_weights_are_named() {
    let tiny = Tiny::new("bert");
    let sound = tiny.read(WEIGHTS);
    let pointer = b"version https://git-lfs.github.com/spec/v1\n";
    for (bytes, expected) in [
        (&sound[..sound.len() - 1], "model.safetensors is damaged: it has"),
        (&sound[..100], "does not start with a safetensors header"),
        (pointer, "does not start with a safetensors header"),
        (b"", "does not start with a safetensors header"),
        (&[&sound[..8], b"x", &sound[9..]].concat(), "its header is invalid"),
    ] {
        tiny.write(WEIGHTS, bytes);
        assert_refused(&tiny, expected);
    }
    for name in
        ["bert.embeddings.word_embeddings.weight", "bert.encoder.layer.1.output.dense.weight"]
    {
        let tiny =
            Tiny::edited("bert", |tensors| tensors.0.get_mut(name).unwrap().1[50] = f32::NAN);
        assert_refused(&tiny, &format!("`{name}` holds NaN"));
    }
}

#[test]
fn missing_and_mismatched_files_are_named() {
    for (file, expected) in [
        (WEIGHTS, "no model.safetensors"),
        ("vocab.txt", "no tokenizer.json"),
        ("config.json", "config.json: "),
    ] {
        let tiny = Tiny::new("bert");
        std::fs::remove_file(tiny.0.path().join(file)).unwrap();
        assert_refused(&tiny, expected);
    }
    let tiny = Tiny::new("bert");
    tiny.write("vocab.txt", [&tiny.read("vocab.txt")[..], b"\nhens"].concat());
    assert_refused(&tiny, "more pieces than it has vectors");
    tiny.write("tokenizer.json", "{");
    assert_refused(&tiny, "tokenizer.json is damaged");
}

#[test]
fn an_encoder_is_no_classifier() {
    let tiny = Tiny::new("bert");
    tiny.configure("architectures", ["BertForMaskedLM"]);
    let error = Classifier::open(tiny.name(), &exact()).err().unwrap().to_string();
    assert!(error.ends_with("it is no trained classifier; use it as an encoder"), "{error}");
}
