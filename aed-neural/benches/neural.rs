//! The Rust side of `bench/neural.py`: reads one job as JSON, and answers in JSON.

use std::time::Instant;

use aed_core::{Dataset, Embedder, Examples, Registry, Silent, Texts, Unit};
use aed_neural::{Classifier, Encoder, EncoderOptions, Precision};
use serde::Deserialize;
use serde_json::{Value, json};

type Outcome = Result<Value, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
struct Job {
    kind: String,
    model: String,
    f32: bool,
    texts: Vec<String>,
    /// Whether the texts are sentences of words between spaces.
    #[serde(default)]
    words: bool,
    #[serde(default)]
    labels: Vec<u32>,
}

impl Job {
    fn options(&self) -> EncoderOptions {
        let precision = if self.f32 { Precision::F32 } else { Precision::Auto };
        EncoderOptions { precision, ..EncoderOptions::default() }
    }

    fn inputs(&self) -> (Texts, Unit) {
        if self.words {
            (Texts::from_sentences(self.texts.iter().map(|text| text.split(' '))), Unit::Token)
        } else {
            (Texts::from_texts(&self.texts), Unit::Text)
        }
    }

    fn states(&self) -> Outcome {
        let encoder = Encoder::open(&self.model, &self.options())?;
        let states = |text: &String| Ok(Vec::from_iter(encoder.hidden_states(text)?));
        Ok(json!(self.texts.iter().map(states).collect::<aed_core::Result<Vec<_>>>()?))
    }

    fn classify(&self) -> Outcome {
        let classifier = Classifier::open(&self.model, &self.options())?;
        Ok(json!(Vec::from_iter(classifier.predict(&self.inputs().0, &Silent)?)))
    }

    /// Times the second epoch, so that the optimiser's memory exists already, as for the peer.
    fn train(&self) -> Outcome {
        let precision = if self.f32 { "f32" } else { "auto" };
        let settings = [("encoder", &*self.model), ("precision", precision), ("batch", "32")];
        let settings = settings.map(|(name, value)| (name.into(), value.into())).into();
        let learner = Registry::linked()?.learner("transformer")?.create(&settings)?;
        let (texts, unit) = self.inputs();
        let classes = self.labels.iter().max().map_or(0, |&last| last as usize + 1);
        let trainer = learner.prepare(Dataset::new(&texts, unit, classes))?;
        let (mut model, items) = (trainer.start(0)?, Vec::from_iter(0..texts.len() as u32));
        model.train_epoch(Examples::new(&items[..32], &self.labels), 0, 2, &Silent)?;
        let started = Instant::now();
        model.train_epoch(Examples::new(&items, &self.labels), 1, 2, &Silent)?;
        Ok(json!({"seconds": started.elapsed().as_secs_f64()}))
    }

    fn embed(&self) -> Outcome {
        let ((texts, unit), started) = (self.inputs(), Instant::now());
        let encoder = Encoder::open(&self.model, &self.options())?;
        let opening = started.elapsed().as_secs_f64();
        let vectors = encoder.embed(&texts, unit, &Silent)?;
        let seconds = started.elapsed().as_secs_f64() - opening;
        let (first, arithmetic) = (vectors.row(0).to_vec(), encoder.arithmetic());
        Ok(
            json!({"opening": opening, "seconds": seconds, "first": first, "arithmetic": arithmetic}),
        )
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(file) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        println!("run bench/neural.py, which hands this program its jobs");
        return Ok(());
    };
    let job: Job = serde_json::from_slice(&std::fs::read(file)?)?;
    let answer = match job.kind.as_str() {
        "states" => job.states(),
        "classify" => job.classify(),
        "train" => job.train(),
        "embed" => job.embed(),
        other => Err(format!("there is no job `{other}`").into()),
    };
    println!("{}", answer?);
    Ok(())
}
