//! Where words occur. A whole text counts as one word here, but is also split into cues.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use aed_core::Texts;
use aed_task::Corpus;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) struct Concordance {
    texts: Arc<Texts>,
    is_sequence: bool,
    /// (digest of the word, item, position), sorted.
    places: Vec<(u64, u32, u32)>,
    cues: OnceLock<HashMap<String, Vec<u32>>>,
}

impl Concordance {
    pub fn new(corpus: &Corpus) -> Self {
        let (texts, is_sequence) = (corpus.texts().clone(), corpus.task().is_sequence());
        let mut index = Self { texts, is_sequence, places: Vec::new(), cues: OnceLock::new() };
        let mut places = Vec::new();
        for item in (0..corpus.len() as u32).filter(|&item| corpus.is_labelled(item as usize)) {
            let words = (0..).map_while(|at| Some((index.word(item, at)?, at)));
            places.extend(words.map(|(word, at)| (xxh3_64(word.as_bytes()), item, at)));
        }
        places.sort_unstable();
        index.places = places;
        index
    }

    pub(super) fn word(&self, item: u32, position: u32) -> Option<&str> {
        let text = self.texts.text(item as usize);
        if !self.is_sequence {
            return (position == 0).then_some(text);
        }
        let token = self.texts.tokens()[item as usize].get(position as usize)?;
        Some(&text[token.start as usize..token.end as usize])
    }

    /// Each (item, position) at which a labelled item has the words at these positions of `item`.
    pub(super) fn occurrences(
        &self,
        item: u32,
        positions: std::ops::Range<u32>,
    ) -> Vec<(u32, u32)> {
        let words = Vec::from_iter(positions.map_while(|position| self.word(item, position)));
        let postings = (0..).zip(&words).map(|(offset, word)| {
            let digest = xxh3_64(word.as_bytes());
            let from = &self.places[self.places.partition_point(|place| place.0 < digest)..];
            (offset, &from[..from.partition_point(|place| place.0 == digest)])
        });
        let Some((offset, rarest)) = postings.min_by_key(|(_, places)| places.len()) else {
            return Vec::new();
        };
        let starts =
            rarest.iter().filter_map(|&(_, item, at)| Some((item, at.checked_sub(offset)?)));
        let has_all = |&(item, start): &(u32, u32)| {
            (start..).zip(&words).all(|(position, &word)| self.word(item, position) == Some(word))
        };
        starts.filter(has_all).collect()
    }

    /// The texts that have one of the [`cues`].
    pub(super) fn with_cue(&self, cue: &str) -> &[u32] {
        let index = self.cues.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::new();
            for item in 0..self.texts.len() {
                for cue in cues(self.texts.text(item)) {
                    index.entry(cue).or_default().push(item as u32);
                }
            }
            index
        });
        index.get(cue).map_or(&[], Vec::as_slice)
    }
}

/// The distinct words of a whole text, in lower case.
pub(super) fn cues(text: &str) -> BTreeSet<String> {
    let words =
        text.split_whitespace().map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
