//! Arrays, tables of numbers, votes, and files with gold labels.

#![no_main]

use aed_core::LabelSet;
use aed_io::{ReadOptions, arrays, read_with_gold, votes};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (path, options) = (file.path(), ReadOptions::default());
    std::fs::write(path, data).unwrap();
    drop(arrays::read_probabilities(path, &LabelSet::from_iter(["a", "b", "0"])));
    drop(arrays::read_embeddings(path));
    drop(arrays::read_predictions(path));
    drop(votes::read_votes(&[path.into(), path.into()], &options));
    drop(votes::read_votes(&[path.into()], &options));
    drop(votes::read_item_labels(path, &options));
    drop(read_with_gold(path, &options));
});
