use aed_core::{Embedder, Error, Silent, Texts, Unit};
use aed_math::random::derive;
use ndarray::{Array2, s};

use super::*;
use crate::{EmbeddingCache, Usage};

/// Distinct sentences of one to six short words.
fn sentences(count: u64) -> Vec<Vec<String>> {
    let words =
        |at: u64| (0..derive(1, at) % 6).map(move |word| (derive(at, word) % 500).to_string());
    (0..count).map(|at| words(at).chain([at.to_string()]).collect()).collect()
}

fn cached(tiny: &Tiny, cache: &TempDir) -> Encoder {
    let options = EncoderOptions { cache: Some(cache.path().into()), ..EncoderOptions::default() };
    Encoder::open(tiny.name(), &options).unwrap()
}

/// The vectors, and how many pieces had to be encoded for them.
fn counted(encoder: &Encoder, texts: &Texts, unit: Unit) -> (Array2<f32>, u64) {
    let counter = Counter::default();
    let vectors = encoder.embed(texts, unit, &counter).unwrap();
    assert_eq!(counter.planned.load(Ordering::Relaxed), counter.done());
    (vectors, counter.done())
}

#[test]
fn a_text_has_the_same_bits_in_any_company_and_on_any_threads() {
    let (tiny, all) =
        (Tiny::new("roberta"), Vec::from_iter(sentences(150).iter().map(|words| words.join(" "))));
    for options in [exact(), EncoderOptions::default()] {
        let encoder = Encoder::open(tiny.name(), &options).unwrap();
        let embed = |texts: &[String]| {
            encoder.embed(&Texts::from_texts(texts), Unit::Text, &Silent).unwrap()
        };
        let together = on_threads(1, || embed(&all));
        assert_eq!(on_threads(3, || embed(&all)), together);
        for at in (0..150).step_by(13) {
            assert_eq!(embed(&all[at..=at]).row(0), together.row(at));
        }
    }
}

#[test]
fn every_word_of_a_long_input_is_read() {
    let (encoder, words) = (Tiny::new("bert").encoder(), sentences(60).concat());
    let embed = |words: &[String], unit| {
        encoder.embed(&Texts::from_sentences([words]), unit, &Silent).unwrap()
    };
    let (text, tokens) = (embed(&words, Unit::Text), embed(&words, Unit::Token));
    assert_eq!((text.nrows(), tokens.nrows()), (1, words.len()));
    for at in (0..words.len()).step_by(17).chain([words.len() - 1]) {
        let mut edited = words.clone();
        edited[at] = "x".repeat(words[at].len());
        assert_ne!(embed(&edited, Unit::Text), text);
        let moved =
            (embed(&edited, Unit::Token) - &tokens).mapv(f32::abs).sum_axis(ndarray::Axis(1));
        assert!(moved[at] > 0.0);
        assert!(
            moved.indexed_iter().all(|(other, &moved)| moved == 0.0 || other.abs_diff(at) < 30)
        );
    }
}

#[test]
fn odd_inputs_each_get_a_row() {
    let (encoder, long) = (Tiny::new("bert").encoder(), ".".repeat(500));
    let texts =
        Texts::from_sentences([vec![], vec!["\u{200b}", "", "北京", &long, "[SEP]"], vec![]]);
    assert_eq!(encoder.embed(&texts, Unit::Token, &Silent).unwrap().dim(), (5, 24));
    assert_eq!(encoder.embed(&texts, Unit::Text, &Silent).unwrap().dim(), (3, 24));
    assert_eq!(encoder.embed(&Texts::default(), Unit::Text, &Silent).unwrap().dim(), (0, 24));
    assert_eq!(encoder.hidden_states("[SEP]").unwrap(), encoder.hidden_states("[ sep ]").unwrap());
}

#[test]
fn a_sentence_sees_its_own_document_only() {
    let encoder = Tiny::new("bert").encoder();
    let first_rows =
        |texts: &Texts| encoder.embed(texts, Unit::Token, &Silent).unwrap().slice_move(s![..2, ..]);
    let alone = Texts::from_sentences([["the", "cat"]]);
    assert_ne!(
        first_rows(&Texts::from_sentences([["the", "cat"], ["a", "dog"]])),
        first_rows(&alone)
    );
    let mut apart = alone.clone();
    apart.append(&Texts::from_sentences([["a", "dog"]]));
    assert_eq!(first_rows(&apart), first_rows(&alone));
}

#[test]
fn only_what_changed_is_encoded_again() {
    let (tiny, cache, mut all) = (Tiny::new("bert"), TempDir::new().unwrap(), sentences(400));
    let fresh = Encoder::open(tiny.name(), &EncoderOptions::default()).unwrap();
    for unit in [Unit::Text, Unit::Token] {
        let (vectors, cold) = counted(&cached(&tiny, &cache), &Texts::from_sentences(&all), unit);
        assert_eq!(
            counted(&cached(&tiny, &cache), &Texts::from_sentences(&all), unit),
            (vectors, 0)
        );
        all.insert(200, vec!["new".into(), format!("{unit:?}")]);
        let (vectors, warm) = counted(&cached(&tiny, &cache), &Texts::from_sentences(&all), unit);
        assert!(0 < warm && warm < cold / 8, "{warm} of {cold}");
        assert_eq!(vectors, counted(&fresh, &Texts::from_sentences(&all), unit).0);
    }
}

#[test]
fn another_model_shares_no_entries() {
    let (cache, texts) = (TempDir::new().unwrap(), Texts::from_texts(["a", "a", "b"]));
    assert_eq!(counted(&cached(&Tiny::new("bert"), &cache), &texts, Unit::Text).1, 6);
    for name in ["bert.embeddings.word_embeddings.weight", "bert.encoder.layer.2.output.dense.bias"]
    {
        let other = Tiny::edited("bert", |tensors| {
            aed_math::vector::scale(&mut tensors.0.get_mut(name).unwrap().1, 2.0)
        });
        assert_eq!(counted(&cached(&other, &cache), &texts, Unit::Text).1, 6);
    }
}

#[test]
fn a_damaged_cache_is_rebuilt_and_clearing_spares_other_files() {
    let (cache, texts) = (TempDir::new().unwrap(), Texts::from_texts(TEXTS));
    let (encoder, folder) = (cached(&Tiny::new("bert"), &cache), cache.path().join("embeddings"));
    let expected = counted(&encoder, &texts, Unit::Text).0;
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.truncate(50),
        |bytes| bytes[8..].fill(255),
        |bytes| bytes[200] ^= 1,
        Vec::clear,
    ];
    for damage in damages {
        let file = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
        #[cfg(unix)]
        for path in [&folder, &file] {
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o77, 0);
        }
        let mut bytes = std::fs::read(&file).unwrap();
        damage(&mut bytes);
        std::fs::write(file, bytes).unwrap();
        let (vectors, encoded) = counted(&encoder, &texts, Unit::Text);
        assert!(vectors == expected && encoded > 0);
        assert_eq!(counted(&encoder, &texts, Unit::Text).1, 0);
    }
    std::fs::write(folder.join("notes.txt"), "mine").unwrap();
    let usage = Usage { files: 1, bytes: 16 + 3 * (32 + 24 * 4) };
    assert_eq!(EmbeddingCache::usage(cache.path()).unwrap(), usage);
    assert_eq!(EmbeddingCache::clear(cache.path()).unwrap(), usage);
    assert_eq!(EmbeddingCache::usage(cache.path()).unwrap(), Usage::default());
    assert!(folder.join("notes.txt").exists());
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let cache = TempDir::new().unwrap();
    std::fs::write(cache.path().join("embeddings"), "in the way").unwrap();
    assert_eq!(
        counted(&cached(&Tiny::new("bert"), &cache), &Texts::from_texts(["a"]), Unit::Text).1,
        3
    );
}

#[test]
fn a_cancelled_job_keeps_what_it_finished() {
    let (cache, texts) = (TempDir::new().unwrap(), Texts::from_sentences(sentences(500)));
    let (encoder, counter) = (cached(&Tiny::new("bert"), &cache), Counter::stopping_at(500));
    assert!(matches!(
        on_threads(1, || encoder.embed(&texts, Unit::Text, &counter)),
        Err(Error::Cancelled)
    ));
    assert_eq!(
        counted(&encoder, &texts, Unit::Text).1 + counter.done(),
        counter.planned.into_inner()
    );
}
