//! Words, pairs of words and character n-grams of whole texts.

use aed_core::{RaggedArray, Texts};
use foldhash::HashMap;

use super::FeatureOptions;
use super::keys::{Extracted, Group, hash, plain_letters};

/// Whether a character continues a word. Marks do, although they are not alphanumeric.
#[inline]
fn joins(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    !matches!(
        character,
        // Punctuation and spaces of Latin, Arabic, Indic, Tibetan, Ethiopic and Ogham text.
        '\u{80}'..='\u{bf}' | '،' | '؛' | '؟' | '۔' | '।' | '॥' | '་' | '།' | '፡'..='፨' | '\u{1680}'
        // Symbols, kana and ideographs. The two joiners are left out.
        | '\u{2000}'..='\u{200b}' | '\u{200e}'..='\u{2bff}' | '\u{2e00}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}' | '\u{fe00}'..='\u{fe6f}' | '\u{ff00}'..='\u{ff9f}' | '\u{1f000}'..
    )
}

/// Cuts a text into words. Each punctuation mark, symbol, kana and ideograph is a word of its own.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let end = rest.find(|character| !joins(character)).unwrap_or(rest.len());
        let word;
        (word, rest) = rest.split_at(end.max(first.len_utf8()));
        Some(word)
    })
}

pub(super) fn extract(texts: &Texts, options: &FeatureOptions) -> Extracted {
    let mut rows = Extracted::default();
    // A word's own features are worked out once for each spelling.
    let mut spellings: HashMap<&str, (u64, usize)> = HashMap::default();
    let mut described = RaggedArray::new();
    let (mut letters, mut ids) = (Vec::new(), Vec::new());
    for item in 0..texts.len() {
        let mut previous = 0;
        for word in split_words(texts.text(item)) {
            let (key, spelling) = *spellings.entry(word).or_insert_with(|| {
                letters.clear();
                letters.push(' ');
                plain_letters(word, &mut letters);
                letters.push(' ');
                let key = hash(word.chars().flat_map(char::to_lowercase));
                ids.push(rows.id(Group::Word, [key]));
                if options.characters > 0.0 {
                    let (shortest, longest) = options.character_lengths;
                    let grams = (shortest.max(1)..=longest).flat_map(|n| letters.windows(n.into()));
                    ids.extend(
                        grams.map(|gram| rows.id(Group::Characters, [hash(gram.iter().copied())])),
                    );
                }
                described.push(ids.drain(..));
                (key, described.len() - 1)
            });
            rows.add_ids(&described[spelling]);
            if options.pairs > 0.0 {
                rows.add(Group::Pair, [previous, key]);
            }
            previous = key;
        }
        rows.end_row();
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_keep_their_marks_and_ideographs_stand_alone() {
        let words = Vec::from_iter(split_words(" Ọ̀rọ̀, हिन्दी। 在北京 it's\u{a0}5🙂"));
        assert_eq!(words, ["Ọ̀rọ̀", ",", "हिन्दी", "।", "在", "北", "京", "it", "'", "s", "5", "🙂"]);
    }
}
