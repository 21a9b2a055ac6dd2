//! CSV and TSV, with their headers and their lists of labels in a cell.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| aed_fuzz::exercise(&["corpus.csv", "corpus.tsv"], data));
