//! A change to one item as lines of text, the same for every file format.

use aed_core::{Fault, Target};
use aed_task::{Annotation, Corpus, Edit};
use serde::Serialize;

use crate::Corpora;
use crate::review::tokens_of;

/// One item before and after its change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// The row or sentence.
    pub item: u32,
    /// Its file and line.
    pub place: String,
    /// Its text, unless the lines below show it.
    pub context: Option<String>,
    /// What goes. In a sentence, each label that changes stands as `[words](label)`.
    pub removed: Vec<String>,
    /// What comes; nothing if the item is dropped.
    pub added: Vec<String>,
}

/// The item's labels that are wrong in form. Writing the item again mends them.
pub(crate) fn faults(corpus: &Corpus, item: u32) -> &[Fault] {
    let from = &corpus.faults()[corpus.faults().partition_point(|fault| fault.item < item)..];
    &from[..from.partition_point(|fault| fault.item == item)]
}

impl Difference {
    pub(super) fn new(corpora: &Corpora, edit: &Edit) -> Self {
        let (corpus, item) = (corpora.corpus(), edit.item as usize);
        let (text, given) = (corpus.texts().text(item).to_owned(), corpus.annotations(item));
        let bare = Self {
            item: edit.item,
            place: corpora.name_of(item),
            context: None,
            removed: Vec::new(),
            added: Vec::new(),
        };
        let Some(answer) = &edit.annotations else { return Self { removed: vec![text], ..bare } };
        let is_inline = corpus.task().is_sequence() && given != *answer;
        let lines = |own: &[Annotation], other: &[Annotation]| {
            let changed = own.iter().filter(|annotation| other.binary_search(annotation).is_err());
            if is_inline {
                vec![bracketed(corpus, item, changed)]
            } else {
                changed.map(ToString::to_string).collect()
            }
        };
        let (mut removed, mut added) = (lines(&given, answer), lines(answer, &given));
        for fault in faults(corpus, edit.item).iter().filter(|_| given == *answer) {
            removed.push(fault.found.clone());
            added.push(fault.expected.clone());
        }
        Self { context: (!is_inline).then_some(text), removed, added, ..bare }
    }
}

fn bracketed<'a>(
    corpus: &Corpus,
    item: usize,
    annotations: impl Iterator<Item = &'a Annotation>,
) -> String {
    let mut marks = Vec::new();
    for annotation in annotations {
        let tokens = tokens_of(annotation);
        let bytes =
            corpus.texts().extent(item, Target::Span { start: tokens.start, end: tokens.end });
        marks.extend([
            (bytes.start, true, "[".to_owned()),
            (bytes.end, false, format!("]({annotation})")),
        ]);
    }
    marks.sort();
    let (text, mut line, mut done) = (corpus.texts().text(item), String::new(), 0);
    for (at, _, mark) in marks {
        line.extend([&text[std::mem::replace(&mut done, at)..at], &mark]);
    }
    line + &text[done..]
}
