use aed_core::Texts;
use aed_math::random;
use aed_math::vector::softmax;

use super::*;
use crate::layers::Trainable;
use crate::tests::{REFERENCE, TEXTS, Tiny, assert_digest, pattern, settings};
use crate::training::{Net, check_gradient};

fn corpus(name: &str, dataset: Dataset, values: &[(&str, &str)]) -> Corpus {
    let tiny = Tiny::new(name);
    let settings = settings(NAME, &[&[("encoder", tiny.name())], values].concat());
    FineTuning::new(&settings).unwrap().corpus(dataset).unwrap()
}

#[test]
fn gradients_match_pytorch() {
    let texts = Texts::from_texts(TEXTS);
    let cases = [("bert", "f32"), ("distilbert", "f32"), ("roberta", "f32"), ("bert", "auto")];
    for (name, precision) in cases {
        let values = [("precision", precision), ("dropout", "0")];
        let corpus = corpus(name, Dataset::new(&texts, Unit::Text, 3), &values);
        let mut net = corpus.tuned(&mut random::stream(0, 0));
        net.head.weights.values = pattern("head", 3 * 24);
        net.head.refresh();
        net.gather(&[0, 1, 2], 0, &mut |logits| {
            for (row, label) in logits.chunks_mut(3).zip([2, 0, 1]) {
                softmax(row);
                row[label] -= 1.0;
            }
        });
        for parameter in net.parts().into_iter().flat_map(|(part, _)| part.parameters()) {
            parameter.values = parameter.gradient().to_vec();
        }
        let found =
            net.transformer
                .tensors(net.pieces_over(vec![0.0; corpus.model.config().vocabulary * 24]));
        let expected = REFERENCE[name]["gradients"].as_object().unwrap();
        assert_eq!(found.0.len(), expected.len() + 1, "all but the segments");
        // The keys' bias has no gradient, so what BF16 leaves there is rounding alone.
        for (tensor, expected) in expected
            .iter()
            .filter(|(tensor, _)| precision == "f32" || !tensor.ends_with("key.bias"))
        {
            assert_digest(
                &found.0[tensor].1,
                expected,
                if precision == "f32" { 1e-4 } else { 5e-2 },
            );
        }
    }
}

/// With dropout, inputs of several windows, and a batch too large for one set of tapes.
#[test]
fn gradients_match_finite_differences() {
    let sentences = ["the cat and a dog ran far away from all of us", "", "a", "hens and the cat"];
    let texts = Texts::from_sentences(sentences.map(str::split_whitespace));
    for (unit, tape_pieces) in [(Unit::Text, 1000), (Unit::Token, 1000), (Unit::Text, 20)] {
        let values = [("precision", "f32"), ("window", "20")];
        let mut corpus = corpus("bert", Dataset::new(&texts, unit, 3), &values);
        corpus.tape_pieces = tape_pieces;
        let mut net = corpus.tuned(&mut random::stream(0, 0));
        net.head.weights.values = pattern("head", 3 * 24);
        net.head.refresh();
        check_gradient(&mut net, &[3, 0, 1, 2]);
    }
}
