//! Offsets in characters, UTF-16 units or bytes.

use std::ops::Range;

use crate::OffsetUnit;

/// Converts between one text's bytes and its offsets in a unit.
pub(crate) struct Ruler<'a> {
    pub text: &'a str,
    /// The byte at which each unit's character starts; none if units are bytes.
    starts: Option<Vec<u32>>,
}

impl<'a> Ruler<'a> {
    pub fn new(text: &'a str, unit: OffsetUnit) -> Self {
        let units = |(start, c): (usize, char)| {
            std::iter::repeat_n(
                start as u32,
                if unit == OffsetUnit::Utf16 { c.len_utf16() } else { 1 },
            )
        };
        let starts = (unit != OffsetUnit::Bytes && !text.is_ascii())
            .then(|| text.char_indices().flat_map(units).chain([text.len() as u32]).collect());
        Self { text, starts }
    }

    /// None if the range leaves the text or cuts a character.
    pub fn bytes(&self, offsets: &Range<usize>) -> Option<Range<usize>> {
        let byte = |offset: usize| match &self.starts {
            None => Some(offset),
            Some(starts) => {
                Some(*starts.get(offset)? as usize).filter(|&byte| self.offset(byte) == offset)
            }
        };
        let bytes = byte(offsets.start)?..byte(offsets.end)?;
        self.text.get(bytes.clone()).map(|_| bytes)
    }

    pub fn offset(&self, byte: usize) -> usize {
        self.starts
            .as_ref()
            .map_or(byte, |starts| starts.partition_point(|&start| (start as usize) < byte))
    }

    /// Whether a span has white space at an end, or starts or ends inside a word of a spaced script.
    pub fn is_ragged(&self, span: &Range<usize>) -> bool {
        let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_lowercase() || c.is_uppercase());
        let cuts_word = |at: usize| {
            is_letter(self.text[..at].chars().next_back())
                && is_letter(self.text[at..].chars().next())
        };
        let inside = &self.text[span.clone()];
        inside.trim() != inside || cuts_word(span.start) || cuts_word(span.end)
    }
}
