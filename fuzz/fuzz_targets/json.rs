//! JSON records and the exports of annotation tools, with offsets and tokenising.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| aed_fuzz::exercise(&["corpus.json"], data));
