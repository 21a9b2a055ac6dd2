//! Cutting running text into tokens, so that every span starts and ends with one.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

/// The byte ranges of a text's tokens: the `given` ones, or else its words and punctuation by the
/// Unicode rules, which cut unspaced scripts into characters. Tokens are cut again at the edges of
/// `spans`, and a part of a span that no token covers becomes one.
pub(crate) fn tokenise(
    text: &str,
    given: Option<&[Range<usize>]>,
    spans: &[Range<usize>],
) -> Vec<Range<u32>> {
    let mut cuts = Vec::from_iter(spans.iter().flat_map(|span| [span.start, span.end]));
    match given {
        Some(tokens) => cuts.extend(tokens.iter().flat_map(|token| [token.start, token.end])),
        None => cuts.extend(text.split_word_bound_indices().map(|(start, _)| start)),
    }
    cuts.extend([0, text.len()]);
    cuts.sort();
    let pieces = cuts.windows(2).map(|cut| trimmed(text, cut[0]..cut[1]));
    pieces
        .filter(|piece| !piece.is_empty())
        .map(|piece| piece.start as u32..piece.end as u32)
        .collect()
}

/// A range without the white space at its ends.
pub(crate) fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_start();
    let start = range.end - rest.len();
    start..start + rest.trim_end().len()
}

/// The first token of a span, and the one after its last.
pub(crate) fn covering(tokens: &[Range<u32>], span: &Range<usize>) -> (u32, u32) {
    let start = tokens.partition_point(|token| token.end as usize <= span.start);
    let end = tokens.partition_point(|token| (token.start as usize) < span.end);
    (start as u32, end as u32)
}

/// Finds each word in the text, after the one before it.
pub(crate) fn align(
    text: &str,
    words: impl IntoIterator<Item: AsRef<str>>,
) -> Option<Vec<Range<usize>>> {
    let mut end = 0;
    let mut find = |word: &str| {
        let start = end + text[end..].find(word)?;
        end = start + word.len();
        Some(start..end)
    };
    words.into_iter().map(|word| find(word.as_ref())).collect()
}
