//! CoNLL, CoNLL-U, fastText and plain lines, and telling formats apart.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| aed_fuzz::exercise(&["corpus.conll", "corpus"], data));
