//! Changes to a text that leave every other byte alone.

use std::ops::Range;

use crate::error::Place;

/// The range of `whole` that its slice `part` covers.
pub(crate) fn range_of(part: &str, whole: &str) -> Range<usize> {
    let start =
        Place::of(part).offset_in(whole).expect("parsers pass slices of the text they read");
    start..start + part.len()
}

/// The slice of `whole` from the start of `first` to the end of `last`.
pub(crate) fn spanning<'a>(first: &str, last: &str, whole: &'a str) -> &'a str {
    &whole[range_of(first, whole).start..range_of(last, whole).end]
}

/// The empty slice at the end of `part`, where something can be inserted.
pub(crate) fn end_of(part: &str) -> &str {
    &part[part.len()..]
}

/// Replacements for slices of one text. They must not overlap.
#[derive(Debug)]
pub(crate) struct Patches<'a> {
    whole: &'a str,
    changes: Vec<(Range<usize>, String)>,
}

impl<'a> Patches<'a> {
    pub fn new(whole: &'a str) -> Self {
        Self { whole, changes: Vec::new() }
    }

    pub fn replace(&mut self, part: &str, new: impl Into<String>) {
        let new = new.into();
        if new != part {
            self.changes.push((range_of(part, self.whole), new));
        }
    }

    /// The changes in the order of the text.
    pub fn sorted(mut self) -> Vec<(Range<usize>, String)> {
        self.changes.sort_by_key(|(range, _)| (range.start, range.end));
        self.changes
    }

    pub fn apply(self) -> String {
        let whole = self.whole;
        let mut text = String::with_capacity(whole.len());
        let mut copied = 0;
        for (range, new) in self.sorted() {
            text.push_str(&whole[copied.min(range.start)..range.start]);
            text.push_str(&new);
            copied = copied.max(range.end);
        }
        text + &whole[copied..]
    }
}
