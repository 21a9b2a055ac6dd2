//! Tests of whole models, on tiny ones that are made here. `tests/reference/pytorch.py` makes the
//! same models, and records what PyTorch computes for them.

#[cfg(feature = "hub")]
mod downloading;
mod embedding;
mod learning;
mod parity;
mod refusals;

use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use aed_core::{Monitor, Registry, Settings};
use serde_json::Value;
use tempfile::TempDir;

use crate::files::{Tensors, WEIGHTS};
use crate::{Encoder, EncoderOptions, Precision};

pub(crate) const TEXTS: [&str; 3] = ["The cat sat.", "a", "Dogs, and hens, ran"];

pub(crate) static REFERENCE: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../tests/reference/pytorch.json")).unwrap()
});

/// Values within ±0.5 that depend only on the name and the position.
pub(crate) fn pattern(name: &str, length: usize) -> Vec<f32> {
    let seed: u64 = (1..).zip(name.bytes()).map(|(at, byte)| at * u64::from(byte)).sum();
    let value = |at: u64| ((at * at * 31 + at * 7) % 10007) as f32 / 10007.0 - 0.5;
    (seed..seed + length as u64).map(value).collect()
}

#[track_caller]
pub(crate) fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f32>,
    expected: &Value,
    tolerance: f32,
) {
    let found = Vec::from_iter(found);
    let expected: Vec<f32> = serde_json::from_value(expected.clone()).unwrap();
    let close =
        found.iter().zip(&expected).all(|(found, expected)| (*found - expected).abs() <= tolerance);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// Compares three projections of the values; `tolerance` is relative to their length.
#[track_caller]
pub(crate) fn assert_digest<'a>(
    found: impl IntoIterator<Item = &'a f32>,
    expected: &Value,
    tolerance: f32,
) {
    let found = Vec::from_iter(found.into_iter().copied());
    let digest =
        ["a", "b", "c"].map(|name| aed_math::vector::dot(&found, &pattern(name, found.len())));
    assert_close(
        &digest,
        expected,
        tolerance * aed_math::vector::dot(&found, &found).sqrt() + 2e-6,
    );
}

/// Checked settings of one of our learners.
pub(crate) fn settings(learner: &str, values: &[(&str, &str)]) -> Settings {
    let values = values.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Settings::new(learner, Registry::linked().unwrap().learner(learner).unwrap().settings, &values)
        .unwrap()
}

fn exact() -> EncoderOptions {
    EncoderOptions { precision: Precision::F32, ..EncoderOptions::default() }
}

fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

/// A folder with one of the reference's tiny models.
pub(crate) struct Tiny(TempDir);

impl Tiny {
    pub fn new(name: &str) -> Self {
        Self::edited(name, |_| {})
    }

    fn edited(name: &str, edit: impl FnOnce(&mut Tensors)) -> Self {
        let (tiny, mut tensors) = (Self(TempDir::new().unwrap()), Tensors::default());
        for (file, text) in REFERENCE[name]["files"].as_object().unwrap() {
            tiny.write(file, text.as_str().unwrap());
        }
        for (name, shape) in REFERENCE[name]["shapes"].as_object().unwrap() {
            let shape: Vec<usize> = serde_json::from_value(shape.clone()).unwrap();
            let offset = f32::from(name.to_lowercase().contains("norm.weight"));
            let values =
                pattern(name, shape.iter().product()).into_iter().map(|value| value + offset);
            tensors.0.insert(name.clone(), (shape, values.collect()));
        }
        edit(&mut tensors);
        tiny.write(WEIGHTS, tensors.to_bytes(String::new()).unwrap());
        tiny
    }

    pub fn name(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    fn read(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(file)).unwrap()
    }

    fn write(&self, file: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Sets one field of `config.json`.
    fn configure(&self, field: &str, value: impl Into<Value>) {
        let mut config: Value = serde_json::from_slice(&self.read("config.json")).unwrap();
        config[field] = value.into();
        self.write("config.json", config.to_string());
    }

    fn encoder(&self) -> Encoder {
        Encoder::open(self.name(), &exact()).unwrap()
    }
}

/// Counts the steps of the last stage, and cancels once `limit` of them are done.
#[derive(Default)]
struct Counter {
    planned: AtomicU64,
    done: AtomicU64,
    limit: Option<u64>,
}

impl Counter {
    fn stopping_at(limit: u64) -> Self {
        Self { limit: Some(limit), ..Self::default() }
    }

    fn done(&self) -> u64 {
        self.done.load(Ordering::Relaxed)
    }
}

impl Monitor for Counter {
    fn begin(&self, _stage: &str, steps: u64) {
        self.planned.store(steps, Ordering::Relaxed);
        self.done.store(0, Ordering::Relaxed);
    }

    fn advance(&self, steps: u64) {
        self.done.fetch_add(steps, Ordering::Relaxed);
    }

    fn partly_done(&self, share: f64) {
        assert!((0.0..=1.0).contains(&share));
        self.advance(1);
    }

    fn is_cancelled(&self) -> bool {
        self.limit.is_some_and(|limit| self.done() >= limit)
    }
}
