//! Variation n-grams (Dickinson and Meurers 2003; for spans, Larson et al. 2020): the same words,
//! in the same context, with different labels.
//!
//! A token or span is a *nucleus* if it has other labels elsewhere with the same word on either
//! side. Those with a minority label are flagged, with the majority as the suggestion. A tie flags
//! all of them, without a suggestion. The longer the context that still varies, the higher the rank.
//!
//! **Weak spots.** It needs repeated text, so recall is low, and a mistake that is always made in
//! the same way is invisible.
//!
//! **Departures.** Words are compared in lower case, and a sentence's edge counts as a word.
//! Contexts are followed for up to [`LONGEST`] words on each side. Unannotated candidate spans
//! count as occurrences, so that a missing span can be found.

use std::ops::Range;

use aed_core::{DetectorSpec, Error, Flags, LabelId, RaggedArray, Result, Setting, Task, View};
use aed_math::ranking::flags_first;
use aed_math::tally::{Tally, number};

use crate::forms::caseless;
use crate::without_evidence::flagger;

/// The most words of context on each side.
pub const LONGEST: usize = 8;

/// Flags the tokens or spans of a view that vary with `context` equal words on each side. 1 is the
/// paper's non-fringe heuristic, and 0 turns it off.
pub fn flag(view: &View, context: usize) -> Result<Flags> {
    let texts = view.texts();
    let words = Vec::from_iter((0..texts.len()).flat_map(|item| texts.words(item)));
    let sites = view.instances().iter().map(|instance| {
        let whole = || Error::Unsupported("variation n-grams need tokens or spans".into());
        let tokens = instance.target.tokens().ok_or_else(whole)?;
        Ok(Site::new(texts.tokens().range(instance.item as usize), tokens))
    });
    let sites = sites.collect::<Result<_>>()?;
    Corpus { words: caseless(&words), sites, labels: view.labels() }.flag(context)
}

/// [`flag`] for sentences of words and their tags. The flags are flat, in token order.
pub fn flag_tokens(
    words: &RaggedArray<impl AsRef<str>>,
    labels: &RaggedArray<LabelId>,
    context: usize,
) -> Result<Flags> {
    Error::check_length("sentences of labels", words.len(), labels.len())?;
    let mut sites = Vec::new();
    for (sentence, (length, tags)) in words.sizes().zip(labels.sizes()).enumerate() {
        if length != tags {
            return Err(Error::row(sentence, format!("{length} words have {tags} labels")));
        }
        sites.extend((0..length).map(|token| Site::new(words.range(sentence), token..token + 1)));
    }
    Corpus { words: caseless(words.flatten()), sites, labels: labels.flatten() }.flag(context)
}

/// Where an instance lies among all words, and how many words of its sentence flank it.
struct Site {
    words: Range<usize>,
    room: [usize; 2],
}

impl Site {
    fn new(sentence: Range<usize>, tokens: Range<usize>) -> Self {
        let words = sentence.start + tokens.start..sentence.start + tokens.end;
        Self { words, room: [tokens.start, sentence.len() - tokens.end] }
    }
}

const LEFT: usize = 0;
const RIGHT: usize = 1;

struct Corpus<'a> {
    words: Vec<u32>,
    sites: Vec<Site>,
    labels: &'a [LabelId],
}

/// Instances, each with the number of its n-gram.
type Occurrences = Vec<(usize, u32)>;

impl Corpus<'_> {
    fn flag(&self, context: usize) -> Result<Flags> {
        if context > LONGEST {
            let problem = format!("expected a number from 0 to {LONGEST}, found {context}");
            return Err(Error::Setting { name: "context".into(), problem });
        }
        let mut ngrams = number(self.sites.iter().map(|site| &self.words[site.words.clone()]));
        for distance in 1..=context {
            let flanks = |row| [LEFT, RIGHT].map(|side| self.neighbour(row, side, distance));
            ngrams = number(ngrams.iter().enumerate().map(|(row, ngram)| (ngram, flanks(row))));
        }
        let tally = Tally::new(ngrams, self.labels)?;
        let rows = 0..self.labels.len();
        let nuclei = rows.clone().filter(|&row| tally.group(row).distinct > 1);
        let nuclei = nuclei.map(|row| (row, tally.group_number(row))).collect();
        let lengths = self.longest_contexts(nuclei, context)?;
        let flagged = Vec::from_iter(rows.clone().map(|row| tally.is_contested(row)));
        let strength = rows.map(|row| {
            let length = if flagged[row] { f64::from(lengths[row]) } else { 0.0 };
            (length + tally.doubt(row)) / (2 * LONGEST + 1) as f64
        });
        let scores = Some(flags_first(&flagged, strength));
        Ok(Flags { flagged, suggestions: Some(tally.majorities()), scores })
    }

    /// The word at some distance from an instance; none beyond the sentence.
    fn neighbour(&self, row: usize, side: usize, distance: usize) -> Option<u32> {
        let Site { words, room } = &self.sites[row];
        let position =
            || if side == LEFT { words.start - distance } else { words.end + distance - 1 };
        (distance <= room[side]).then(|| self.words[position()])
    }

    /// For each instance, the most words around it with which its n-gram still varies.
    fn longest_contexts(&self, mut nuclei: Occurrences, context: usize) -> Result<Vec<u8>> {
        let mut lengths = vec![0; self.labels.len()];
        for left in context..=LONGEST {
            let mut varying = nuclei.clone();
            for right in context..=LONGEST {
                for &(row, _) in &varying {
                    let room = self.sites[row].room;
                    let length = left.min(room[LEFT] + 1) + right.min(room[RIGHT] + 1);
                    lengths[row] = lengths[row].max(length as u8);
                }
                varying = self.extend(&varying, RIGHT, right + 1)?;
            }
            nuclei = self.extend(&nuclei, LEFT, left + 1)?;
        }
        Ok(lengths)
    }

    /// Lengthens the n-grams by one word, and keeps those that still vary. An n-gram that has
    /// passed the sentence's edge cannot grow on that side.
    fn extend(&self, ngrams: &Occurrences, side: usize, distance: usize) -> Result<Occurrences> {
        let growing = ngrams.iter().filter(|&&(row, _)| distance <= self.sites[row].room[side] + 1);
        let labels = Vec::from_iter(growing.clone().map(|&(row, _)| self.labels[row]));
        let keys =
            growing.clone().map(|&(row, ngram)| (ngram, self.neighbour(row, side, distance)));
        let tally = Tally::new(keys, &labels)?;
        let varying = growing.enumerate().filter(|&(index, _)| tally.group(index).distinct > 1);
        Ok(varying.map(|(index, &(row, _))| (row, tally.group_number(index))).collect())
    }
}

aed_core::register!(DetectorSpec {
    name: "variation-ngrams",
    summary: "The same words in the same context have another label elsewhere",
    reference: "Dickinson & Meurers 2003",
    tasks: Task::SEQUENCES,
    settings: &[Setting {
        name: "context",
        default: "1",
        help: "How many words on each side must be the same",
    }],
    build: |settings| {
        let context = settings.number("context", 0..=LONGEST)?;
        flagger(move |view| flag(view, context))
    },
});
