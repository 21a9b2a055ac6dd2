//! Each gradient against finite differences of its loss, written out again from its definition.

use aed_core::{Dataset, Examples, Registry, Silent, Texts, Unit};
use aed_math::random;
use rand::RngExt;

use super::noise_layer::{self, NoiseLayer};
use super::*;

fn softmax(logits: &[f64]) -> Vec<f64> {
    let total: f64 = logits.iter().map(|logit| logit.exp()).sum();
    logits.iter().map(|logit| logit.exp() / total).collect()
}

fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

/// Two rows of logits and a label, for several numbers of classes.
fn cases() -> impl Iterator<Item = (Vec<f32>, Vec<f32>, usize)> {
    (0..40).map(|seed| {
        let (mut rng, classes) = (random::stream(seed, 0), [2, 3, 7, 20][seed as usize % 4]);
        let mut row = || (0..classes).map(|_| rng.random_range(-3.0..3.0)).collect();
        (row(), row(), seed as usize % classes)
    })
}

#[track_caller]
fn assert_gradient(gradient: &[f32], point: &[f32], loss: impl Fn(&[f64]) -> f64) {
    for (place, &found) in gradient.iter().enumerate() {
        let at = |shift: f64| {
            let mut moved = widen(point);
            moved[place] += shift;
            loss(&moved)
        };
        let expected = (at(1e-5) - at(-1e-5)) / 2e-5;
        assert!((f64::from(found) - expected).abs() < 1e-3, "{found} is not {expected}");
    }
}

#[test]
fn label_smoothing_has_the_gradient_of_its_loss() {
    for (logits, _, label) in cases() {
        let mut gradient = logits.clone();
        losses::smoothed(&mut gradient, label, 0.1);
        assert_gradient(&gradient, &logits, |z| {
            let p = softmax(z);
            -0.9 * p[label].ln() - 0.1 * p.iter().map(|p| p.ln()).sum::<f64>() / p.len() as f64
        });
    }
}

#[test]
fn the_robust_loss_has_the_gradient_of_both_parts() {
    for (normalised, reverse) in [(1.0, 1.0), (100.0, 0.0), (10.0, 0.1)] {
        for (logits, _, label) in cases() {
            let mut gradient = logits.clone();
            ActivePassive { normalised, reverse }.gradient(&mut gradient, label);
            assert_gradient(&gradient, &logits, |z| {
                let p = softmax(z);
                f64::from(normalised) * p[label].ln() / p.iter().map(|p| p.ln()).sum::<f64>()
                    - f64::from(reverse) * 1e-4_f64.ln() * (1.0 - p[label])
            });
        }
    }
}

#[test]
fn the_noise_layer_has_the_gradients_of_its_logits_and_its_matrix() {
    for (logits, other, label) in cases() {
        let loss = |z: &[f64], matrix: &[f64]| {
            let p = softmax(z);
            let noisy =
                matrix.chunks(p.len()).map(|row| row.iter().zip(&p).map(|(a, b)| a * b).sum());
            let squares: f64 = matrix.iter().map(|entry| entry * entry).sum();
            -softmax(&Vec::from_iter(noisy))[label].ln() + 0.1 * squares
        };
        let mut layer = NoiseLayer::new(logits.len(), Some(1.0), 0.1).unwrap();
        layer.matrix[..other.len()].copy_from_slice(&other);
        let (matrix, mut gradient) = (layer.matrix.clone(), logits.clone());
        layer.gradient(&mut gradient, label, 1.0);
        assert_gradient(&gradient, &logits, |z| loss(z, &widen(&matrix)));

        layer.update();
        let step =
            matrix.iter().zip(&layer.matrix).map(|(old, new)| (old - new) / noise_layer::RATE);
        assert_gradient(&Vec::from_iter(step), &matrix, |matrix| loss(&widen(&logits), matrix));
    }
}

#[test]
fn limit_has_the_gradients_of_both_networks() {
    for &(_, distance) in Distance::NAMES {
        for (classifier, helper, label) in cases() {
            let (mut first, mut second) = (classifier.clone(), helper.clone());
            let limit = Limit { distance, penalty: 0.5 };
            limit.gradients(&mut first, &mut second, label, &mut helper.clone());
            let (p, q) = (softmax(&widen(&classifier)), softmax(&widen(&helper)));
            assert_gradient(&first, &classifier, |z| {
                softmax(z).iter().zip(&q).map(|(p, q)| -q * p.ln()).sum()
            });
            assert_gradient(&second, &helper, |z| {
                let q = softmax(z);
                let errors = q.iter().enumerate().map(|(class, q)| q - f64::from(class == label));
                let fit = match distance {
                    Distance::Laplace => errors.map(f64::abs).sum(),
                    Distance::Gaussian => errors.map(|error| error * error).sum(),
                    Distance::CrossEntropy => -q[label].ln(),
                };
                fit + 0.5 * p.iter().zip(&q).map(|(p, q)| (p - q).powi(2)).sum::<f64>()
            });
        }
    }
}

/// Accuracy on the true labels of the training texts, a third of which are mislabelled. Each has
/// three words of its topic, and six at random by which a model can memorise its label.
fn memorisation_test(method: Method) -> (f64, Epoch) {
    let mut rng = random::stream(0, 0);
    let texts = Texts::from_texts((0..1200).map(|item| {
        let word = |place| match place {
            0..3 => format!("topic{}x{} ", item % 4, rng.random_range(0..5)),
            _ => format!("word{} ", rng.random_range(0..1500)),
        };
        String::from_iter((0..9).map(word))
    }));
    let truth = Vec::from_iter((0..1200).map(|item| item % 4));
    let shift = |item: u32| if item.is_multiple_of(3) { 1 + item / 12 % 3 } else { 0 };
    let labels = Vec::from_iter((0..1200).map(|item| (item + shift(item)) % 4));
    let settings = [("characters", "0"), ("pairs", "0"), ("epochs", "12"), ("rate", "0.2")];
    let settings = settings.map(|(name, value)| (name.into(), value.into())).into();
    let registry = Registry::linked().unwrap();
    let spec = registry.learner("fasttext").unwrap();
    let learner = spec.create(&settings).unwrap();
    let dataset = Dataset::new(&texts, Unit::Text, 4);
    let (trainer, items) = (learner.prepare(dataset).unwrap(), Vec::from_iter(0..1200));
    let (training, validation) = items.split_at(1000);
    let mut score = None;
    let mut watch = |epoch: Epoch, model: &dyn aed_core::Model| {
        if epoch.keep {
            score = accuracy(model, dataset, training, &truth)?;
        }
        Ok(())
    };
    let (remedy, examples) = (
        Remedy::new(method, spec.abilities, &[].into()).unwrap(),
        Examples::new(training, &labels),
    );
    let kept = remedy.train(&*trainer, examples, validation, 0, &Silent, &mut watch).unwrap();
    (score.unwrap(), kept)
}

#[test]
fn every_method_memorises_less_than_ordinary_training() {
    let (ordinary, kept) = memorisation_test(Method::None);
    assert!(ordinary < 0.75, "{ordinary}");
    assert_eq!(kept, Epoch { number: 12, validation: None, keep: true });
    for &method in &Method::ALL[1..] {
        let (score, kept) = memorisation_test(method);
        assert!(score > ordinary + 0.1, "{method}: {score}");
        assert_eq!(kept.validation.is_some(), method.stops_early());
    }
}

#[test]
fn unsupported_pairs_are_refused() {
    let registry = Registry::linked().unwrap();
    let remedy =
        |method, name| Remedy::new(method, registry.learner(name).unwrap().abilities, &[].into());
    assert!(remedy(Method::EarlyStopping, "trees").is_ok());
    assert_eq!(
        remedy(Method::Limit, "trees").unwrap_err().to_string(),
        "this learner cannot train with `limit`; it can with none, early-stopping"
    );
    assert!(remedy(Method::EarlyStopping, "baseline").is_err());
    assert!(remedy(Method::NoiseLayer, "fasttext").unwrap().check_classes(1001).is_err());
}
