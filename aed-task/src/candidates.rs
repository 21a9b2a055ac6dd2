//! Spans that nobody annotated but that may be real. Without them a missed entity has no instance.

use std::cmp::Reverse;

use aed_core::{LabelId, NO_LABEL, Prediction};
use aed_math::vector::argmax;
use foldhash::HashMap;

use crate::{Problem, Span, tags};

/// A token is worth a candidate when a model gives spans at least this probability.
const FAINT: f32 = 0.01;
/// Words are worth a candidate when at least one in this many occurrences is annotated.
const ANNOTATED_ONE_IN: usize = 3;
/// Longer spans are not looked for elsewhere.
const LONGEST_PHRASE: u32 = 8;

/// The spans of a model's best path, then those that it faintly sees on the remaining tokens.
pub fn seen(given: &[LabelId], first_row: usize, prediction: &Prediction) -> Vec<Span<LabelId>> {
    let path = &prediction.labels[first_row..first_row + given.len()];
    let faint = (first_row..).zip(given).zip(path).map(|((row, &given), &best)| {
        let row = prediction.probabilities.row(row);
        match row.as_slice() {
            Some([outside, inside @ ..]) if given == 0 && best == 0 && 1.0 - outside >= FAINT => {
                1 + argmax(inside) as LabelId
            }
            _ => tags::OUTSIDE,
        }
    });
    [tags::spans(path), tags::spans(&Vec::from_iter(faint))].concat()
}

/// A word sequence that is annotated somewhere, or the start of one.
#[derive(Default)]
struct Phrase {
    label: LabelId,
    annotated: usize,
    unannotated: Vec<(u32, u32, u32)>,
}

/// The unannotated occurrences of word sequences that are annotated elsewhere, by item. One that
/// lies within another is left out.
pub fn repeated(problem: &Problem) -> Vec<(u32, Span<LabelId>)> {
    let (texts, dataset) = (problem.texts(), problem.dataset());
    let mut phrases = vec![Phrase::default()];
    let mut longer: HashMap<(usize, &str), usize> = HashMap::default();
    for item in problem.labelled() {
        let words = Vec::from_iter(texts.words(item as usize));
        for Span { start, end, label } in tags::spans(&problem.given()[dataset.rows(item)]) {
            if end - start <= LONGEST_PHRASE {
                let phrase = words[start as usize..end as usize].iter().fold(0, |phrase, word| {
                    *longer.entry((phrase, word)).or_insert_with(|| {
                        phrases.push(Phrase::default());
                        phrases.len() - 1
                    })
                });
                phrases[phrase].label = label;
                phrases[phrase].annotated += 1;
            }
        }
    }
    for &item in problem.checked() {
        let words = Vec::from_iter(texts.words(item as usize));
        let given = &problem.given()[dataset.rows(item)];
        for start in 0..words.len() {
            let mut phrase = 0;
            for end in (start..words.len()).take_while(|&end| matches!(given[end], 0 | NO_LABEL)) {
                let Some(&next) = longer.get(&(phrase, words[end])) else { break };
                phrase = next;
                phrases[phrase].unannotated.push((item, start as u32, end as u32 + 1));
            }
        }
    }
    let usual =
        |phrase: &&Phrase| phrase.unannotated.len() <= phrase.annotated * (ANNOTATED_ONE_IN - 1);
    let occurrences =
        phrases.iter().filter(usual).flat_map(|Phrase { label, unannotated, .. }| {
            unannotated.iter().map(|&(item, start, end)| (item, Span { start, end, label: *label }))
        });
    let mut occurrences = Vec::from_iter(occurrences);
    occurrences.sort_unstable_by_key(|&(item, span)| (item, span.start, Reverse(span.end)));
    occurrences
        .dedup_by(|(item, span), (outer_item, outer)| item == outer_item && span.end <= outer.end);
    occurrences
}
