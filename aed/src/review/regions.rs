//! Stretches of an item and their annotations. A whole text counts as one token here.

use std::ops::Range;

use aed_task::Annotation;

/// The tokens that an annotation covers; `0..1` for one on a whole text.
pub fn tokens_of(annotation: &Annotation) -> Range<u32> {
    match *annotation {
        Annotation::Token { token, .. } => token..token + 1,
        Annotation::Span { start, end, .. } => start..end,
        Annotation::Text { .. } | Annotation::Class { .. } => 0..1,
    }
}

pub(super) fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

pub(super) fn has_overlaps(sorted: &[Annotation]) -> bool {
    sorted.windows(2).any(|pair| overlap(&tokens_of(&pair[0]), &tokens_of(&pair[1])))
}

/// The annotation when token `from` becomes token `to`.
fn moved(annotation: &Annotation, from: u32, to: u32) -> Annotation {
    let mut moved = annotation.clone();
    match &mut moved {
        Annotation::Token { token, .. } => *token = *token - from + to,
        Annotation::Span { start, end, .. } => {
            (*start, *end) = (*start - from + to, *end - from + to)
        }
        Annotation::Text { .. } | Annotation::Class { .. } => {}
    }
    moved
}

/// The annotations of a region, counted from its start; none if one crosses its edge.
pub(super) fn within(labels: &[Annotation], region: &Range<u32>) -> Option<Vec<Annotation>> {
    let inside = |annotation: &Annotation| {
        let Range { start, end } = tokens_of(annotation);
        (region.start <= start && end <= region.end).then(|| moved(annotation, region.start, 0))
    };
    labels.iter().filter(|annotation| overlap(&tokens_of(annotation), region)).map(inside).collect()
}

/// Puts annotations that are counted from a region's start in place of those that it has.
pub(super) fn replace(labels: &mut Vec<Annotation>, region: &Range<u32>, new: &[Annotation]) {
    labels.retain(|annotation| !overlap(&tokens_of(annotation), region));
    labels.extend(new.iter().map(|annotation| moved(annotation, 0, region.start)));
    labels.sort();
}

/// The smallest regions that no annotation crosses, and in which the versions are not all alike.
pub(super) fn differing(versions: &[&[Annotation]]) -> Vec<Range<u32>> {
    let mut all = Vec::from_iter(versions.iter().copied().flatten());
    all.sort();
    let (mut regions, mut differing) = (Vec::<Range<u32>>::new(), Vec::new());
    for copies in all.chunk_by(|a, b| a == b) {
        let tokens = tokens_of(copies[0]);
        if regions.last().is_none_or(|last| last.end <= tokens.start) {
            regions.push(tokens.clone());
        }
        let last = regions.len() - 1;
        regions[last].end = regions[last].end.max(tokens.end);
        if copies.len() != versions.len() && differing.last() != Some(&last) {
            differing.push(last);
        }
    }
    differing.into_iter().map(|index| regions[index].clone()).collect()
}

/// Up to `context` characters on each side of some bytes of a text, with `…` where it is cut.
pub(crate) fn around(text: &str, bytes: Range<usize>, context: usize) -> (String, String) {
    let (left, right) = (&text[..bytes.start], &text[bytes.end..]);
    let start = left.char_indices().rev().nth(context).map(|(at, cut)| at + cut.len_utf8());
    let end = right.char_indices().nth(context).map(|(at, _)| at);
    (
        start.map_or_else(|| left.to_owned(), |start| format!("…{}", &left[start..])),
        end.map_or_else(|| right.to_owned(), |end| format!("{}…", &right[..end])),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(spans: &[(u32, u32)]) -> Vec<Annotation> {
        spans
            .iter()
            .map(|&(start, end)| Annotation::Span { start, end, label: "X".into() })
            .collect()
    }

    #[test]
    fn a_change_of_boundaries_is_one_region() {
        let (given, answer) = (spans(&[(0, 1), (2, 4), (4, 5)]), spans(&[(0, 1), (3, 5), (7, 8)]));
        assert_eq!(differing(&[&given, &answer]), [2..5, 7..8]);
        assert_eq!(within(&answer, &(2..5)), Some(spans(&[(1, 3)])));
        assert_eq!(within(&answer, &(4..5)), None);
        let mut labels = given;
        replace(&mut labels, &(2..5), &spans(&[(1, 3)]));
        assert_eq!(labels, spans(&[(0, 1), (3, 5)]));
    }

    #[test]
    fn context_is_cut_between_characters() {
        assert_eq!(around("äöü x ßé", 7..8, 2), ("…ü ".into(), " ß…".into()));
    }
}
