//! Votes from several corpora over the same texts.

use std::cmp::Reverse;
use std::ops::Range;

use aed_core::{LabelSet, Target, Task, Texts};
use aed_task::{Annotation, Corpus, PRESENT, Scheme, Span};

use super::VoteTable;
use crate::Note;
use crate::error::{Parsed, Problem};
use crate::tokenise::{covering, tokenise};

/// The vote of somebody who labelled a text and did not give it a class.
const ABSENT: &str = "absent";

/// `ids` name the texts, which are otherwise numbered.
pub(super) fn combine(
    corpora: &[&Corpus],
    annotators: Vec<String>,
    ids: Option<Vec<String>>,
) -> Parsed<VoteTable> {
    let first = corpora.first().ok_or_else(|| Problem::new("nobody has annotated the file"))?;
    let task = first.task();
    let texts =
        if task.is_sequence() { common_tokens(corpora)? } else { Texts::clone(first.texts()) };
    let classes = LabelSet::from_iter(corpora.iter().flat_map(|corpus| corpus.classes().names()));
    let mut table = VoteTable { annotators, ..VoteTable::default() };
    let (mut targets, mut hidden) = (Vec::new(), 0);
    for item in 0..texts.len() {
        let id = ids.as_ref().map_or_else(|| item.to_string(), |ids| ids[item].clone());
        let parts: Vec<(Target, String)> = match task {
            Task::Text => vec![(Target::Text, id)],
            Task::Token | Task::Span => (0..texts.tokens()[item].len() as u32)
                .map(|t| (Target::Token(t), format!("{id}:{t}")))
                .collect(),
            _ => (0..)
                .zip(classes.names())
                .map(|(c, name)| (Target::Class(c), format!("{id}:{name}")))
                .collect(),
        };
        let mut rows = vec![Vec::new(); parts.len()];
        for (annotator, corpus) in (0..).zip(corpora).filter(|(_, corpus)| corpus.is_labelled(item))
        {
            let labels = match task.is_sequence() {
                true => tags(corpus, item, &texts.tokens()[item], &mut hidden)?,
                false => text_labels(corpus, item, &classes),
            };
            for (row, label) in rows.iter_mut().zip(labels).filter(|(_, label)| !label.is_empty()) {
                row.push((annotator, table.labels.intern(&label)));
            }
        }
        for ((target, name), row) in parts.into_iter().zip(rows) {
            table.items.push(name);
            table.votes.push(row);
            targets.push((item as u32, target));
        }
    }
    if hidden > 0 {
        let message = format!(
            "spans that overlap an earlier or longer one by the same annotator, not counted: {hidden}"
        );
        table.notes.push(Note { line: None, message });
    }
    Ok(VoteTable { texts: Some(texts), targets: Some(targets), ..table })
}

/// The texts cut wherever any corpus cuts them, since spans by offset can split words.
fn common_tokens(corpora: &[&Corpus]) -> Parsed<Texts> {
    let first = corpora[0].texts();
    if corpora.iter().all(|corpus| corpus.texts().tokens() == first.tokens()) {
        return Ok(Texts::clone(first));
    }
    let mut texts = Texts::default();
    for document in first.documents() {
        texts.start_document();
        for item in document {
            let all = corpora.iter().flat_map(|corpus| &corpus.texts().tokens()[item]);
            let all = Vec::from_iter(all.map(|token| token.start as usize..token.end as usize));
            texts.push_tokenised(first.text(item), &tokenise(first.text(item), Some(&all), &[]))?;
        }
    }
    Ok(texts)
}

/// One annotator's tag for each of `tokens`; empty where they gave none.
fn tags(
    corpus: &Corpus,
    item: usize,
    tokens: &[Range<u32>],
    hidden: &mut usize,
) -> Parsed<Vec<String>> {
    let mut spans = Vec::from_iter(corpus.instances()[item].iter().map(|instance| {
        let (start, end) = match instance.target.tokens() {
            Some(run) if corpus.texts().tokens()[item] == *tokens => {
                (run.start as u32, run.end as u32)
            }
            _ => covering(tokens, &corpus.texts().extent(item, instance.target)),
        };
        Span { start, end, label: &corpus.labels()[instance.label] }
    }));
    if corpus.task() == Task::Token {
        let mut tags = vec![String::new(); tokens.len()];
        spans.iter().for_each(|span| {
            (span.start..span.end).for_each(|token| tags[token as usize] = span.label.to_owned())
        });
        return Ok(tags);
    }
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    let given = spans.len();
    spans.dedup_by(|later, earlier| later.start < earlier.end);
    *hidden += given - spans.len();
    Ok(Scheme::Bio.encode(&spans, tokens.len())?)
}

/// One annotator's label for a text, or for each of its classes.
fn text_labels(corpus: &Corpus, item: usize, classes: &LabelSet) -> Vec<String> {
    let mut labels = vec![ABSENT.to_owned(); classes.len()];
    for annotation in corpus.annotations(item) {
        match annotation {
            Annotation::Text { label } => labels.push(label),
            Annotation::Class { class, label } => {
                if let Some(id) = classes.id(&class) {
                    labels[id as usize] = label.unwrap_or_else(|| PRESENT.to_owned());
                }
            }
            Annotation::Token { .. } | Annotation::Span { .. } => {}
        }
    }
    labels
}
