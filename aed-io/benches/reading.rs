//! Reads each file given and prints a line of JSON: what it holds, and the best of five times.
//! `bench/reading.py` makes the files and the comparison.

use std::time::Instant;

use aed_io::{ReadOptions, read};

fn main() -> aed_io::Result<()> {
    for path in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        let mut seconds = f64::INFINITY;
        let mut counts = serde_json::Value::Null;
        for _ in 0..5 {
            let start = Instant::now();
            let file = read(path.as_ref(), &ReadOptions::default())?;
            seconds = seconds.min(start.elapsed().as_secs_f64());
            let corpus = file.corpus();
            counts = serde_json::json!({
                "items": corpus.len(),
                "tokens": corpus.texts().tokens().flatten().len(),
                "annotations": corpus.instances().flatten().len(),
                "labels": if corpus.task().has_classes() { corpus.classes() } else { corpus.labels() }.len(),
            });
        }
        println!("{}", serde_json::json!({ "seconds": seconds, "counts": counts }));
    }
    Ok(())
}
