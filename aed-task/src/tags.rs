//! The numbered BIO tags that spans are learned as.
//!
//! Type 0 is "no span" and has tag 0. Type `t` has the tags `2t − 1` (begin) and `2t` (inside).

use aed_core::{LabelId, LabelSet, NO_LABEL};

use crate::Span;

/// The tag, and the type, of a token outside any span.
pub const OUTSIDE: LabelId = 0;

/// The tag of a token of a span of this type.
pub fn tag(span_type: LabelId, begins: bool) -> LabelId {
    (2 * span_type).saturating_sub(begins.into())
}

/// The type of the span that a tag lies in.
pub fn span_type(tag: LabelId) -> LabelId {
    tag.div_ceil(2)
}

/// The names of the tags of these types, whose first is "no span".
pub fn names(types: &LabelSet) -> LabelSet {
    let pairs =
        types.names().iter().skip(1).flat_map(|name| [format!("B-{name}"), format!("I-{name}")]);
    types.names().iter().take(1).cloned().chain(pairs).collect()
}

/// The spans of a sentence. An inside tag that continues nothing begins a span.
pub fn spans(tags: &[LabelId]) -> Vec<Span<LabelId>> {
    let mut spans: Vec<Span<LabelId>> = Vec::new();
    for (token, &current) in (0..).zip(tags) {
        if current == OUTSIDE || current == NO_LABEL {
            continue;
        }
        match spans.last_mut() {
            Some(span) if span.end == token && current == tag(span.label, false) => span.end += 1,
            _ => spans.push(Span { start: token, end: token + 1, label: span_type(current) }),
        }
    }
    spans
}

/// Writes a span into a sentence's tags, and removes whole any span that it overlaps.
pub fn overwrite(tags: &mut [LabelId], new: Span<LabelId>) {
    let continues = |token: usize| tags.get(token).is_some_and(|&t| t != OUTSIDE && t % 2 == 0);
    let first = (0..=new.start as usize).rev().find(|&token| !continues(token)).unwrap_or(0);
    let end = (new.end as usize..tags.len()).find(|&token| !continues(token)).unwrap_or(tags.len());
    tags[first..end].fill(OUTSIDE);
    for token in new.start..new.end {
        tags[token as usize] = tag(new.label, token == new.start);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_span_replaces_those_that_it_overlaps() {
        let mut tags = [1, 2, 2, 3, 4, 1];
        overwrite(&mut tags, Span { start: 2, end: 4, label: 2 });
        assert_eq!(tags, [0, 0, 3, 4, 0, 1]);
        assert_eq!(
            spans(&tags),
            [Span { start: 2, end: 4, label: 2 }, Span { start: 5, end: 6, label: 1 }]
        );
    }
}
