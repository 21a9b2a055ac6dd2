//! The Rust side of `bench/neural.py`: reads one job as JSON, and answers in JSON.

use std::time::Instant;

use aed_core::{Embedder, Silent, Texts, Unit};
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
        "embed" => job.embed(),
        other => Err(format!("there is no job `{other}`").into()),
    };
    println!("{}", answer?);
    Ok(())
}
