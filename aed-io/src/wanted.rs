//! Turns an edit's annotations into what a file is to say, in the file's own spelling.

use std::ops::Range;

use aed_core::{Target, Task};
use aed_task::{Annotation, Corpus, Scheme, Span};

use crate::error::{Parsed, Problem, quoted};
use crate::spelling::{Vocabulary, number_of};
use crate::tags::Tagging;

/// How a file writes its labels.
#[derive(Debug, Default)]
pub(crate) struct Conventions {
    pub labels: Vocabulary,
    pub classes: Vocabulary,
    /// Set if the file has a tag for each token.
    pub tagging: Option<Tagging>,
    /// The labels in the order of their numbers, if the file has the numbers.
    pub numbers: Option<Vec<String>>,
    /// The file's mark for "not annotated".
    pub blank: Option<String>,
}

/// A label of a whole text, or a class with its label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub name: String,
    pub value: Option<String>,
}

/// All that one item is to say.
#[derive(Debug)]
pub(crate) enum Wanted {
    Marks(Vec<Mark>),
    /// One for each token; none leaves a token that has no tag as it is.
    Tags(Vec<Option<String>>),
    /// Bytes of the item's text, with their type.
    Spans(Vec<(Range<usize>, String)>),
}

impl Conventions {
    /// The name of the first of these marks, in a file that writes them as numbers.
    pub fn name_of(&self, marks: &[Mark]) -> &str {
        let number = marks.first().and_then(|mark| mark.name.parse::<usize>().ok());
        self.numbers
            .as_ref()
            .zip(number)
            .and_then(|(names, number)| names.get(number))
            .map_or("", |name| name)
    }

    /// The file's string for a label.
    pub fn written(&self, label: &str) -> Parsed<String> {
        if label.trim().is_empty() {
            return Err(Problem::new("a label cannot be blank"));
        }
        let usual = self.labels.usual(label);
        self.numbers.as_ref().map_or_else(|| Ok(usual.to_owned()), |names| number_of(usual, names))
    }

    pub fn translate(
        &self,
        corpus: &Corpus,
        item: usize,
        annotations: &[Annotation],
        scheme: Option<Scheme>,
    ) -> Parsed<Wanted> {
        let (task, length) = (corpus.task(), corpus.texts().tokens()[item].len());
        let (mut marks, mut spans) = (Vec::new(), Vec::new());
        for annotation in annotations {
            match (task, annotation) {
                (Task::Text, Annotation::Text { label: name }) if annotations.len() == 1 => {
                    marks.push(Mark { name: self.written(name)?, value: None });
                }
                (Task::MultiLabel, Annotation::Class { class, label: None }) => {
                    marks.push(Mark { name: self.written(class)?, value: None });
                }
                (Task::Aspect, Annotation::Class { class, label: Some(label) }) => {
                    let name = self.classes.usual(class).to_owned();
                    marks.push(Mark { name, value: Some(self.written(label)?) });
                }
                (Task::Token, &Annotation::Token { token, ref label })
                    if (token as usize) < length =>
                {
                    spans.push(Span { start: token, end: token + 1, label: label.as_str() });
                }
                (Task::Span, &Annotation::Span { start, end, ref label })
                    if start < end && end as usize <= length =>
                {
                    spans.push(Span { start, end, label: label.as_str() });
                }
                _ => {
                    return Err(Problem::new(format!(
                        "{annotation:?} does not fit this {task} item"
                    )));
                }
            }
        }
        spans.sort();
        spans.dedup();
        Ok(match &self.tagging {
            Some(tagging) => {
                Wanted::Tags(self.tags(tagging, task, item as u32, length, &spans, scheme)?)
            }
            None if task.is_sequence() => {
                let placed = spans.iter().map(|&Span { start, end, label }| {
                    Ok((
                        corpus.texts().extent(item, Target::Span { start, end }),
                        self.written(label)?,
                    ))
                });
                Wanted::Spans(placed.collect::<Parsed<_>>()?)
            }
            None => Wanted::Marks(marks),
        })
    }

    fn tags(
        &self,
        tagging: &Tagging,
        task: Task,
        item: u32,
        length: usize,
        spans: &[Span<&str>],
        scheme: Option<Scheme>,
    ) -> Parsed<Vec<Option<String>>> {
        let is_untagged = |token: u32| tagging.untagged.binary_search(&(item, token)).is_ok();
        let mut tags = vec![None; length];
        if let Some(style) = tagging.style.as_ref().filter(|_| task == Task::Span) {
            // An ignored token stays ignored, unless a span is to start or end on it.
            let is_new = (0..length as u32).all(is_untagged);
            let is_edge =
                |token| spans.iter().any(|span| span.start == token || span.end == token + 1);
            let kept =
                (0..length as u32).filter(|&token| is_new || !is_untagged(token) || is_edge(token));
            let kept = Vec::from_iter(kept);
            let rank = |token: u32| kept.partition_point(|&other| other < token) as u32;
            let ranked =
                spans.iter().map(|s| Span { start: rank(s.start), end: rank(s.end), ..*s });
            for (&token, tag) in
                kept.iter().zip(style.encode(&Vec::from_iter(ranked), kept.len(), scheme)?)
            {
                tags[token as usize] = Some(self.written(&tag)?);
            }
            return Ok(tags);
        }
        for span in spans {
            if tags[span.start as usize].replace(self.written(span.label)?).is_some() {
                let (token, label) = (span.start, quoted(span.label));
                return Err(Problem::new(format!(
                    "token {token} cannot have {label} and another label"
                )));
            }
        }
        for (token, tag) in (0..).zip(&mut tags) {
            if tag.is_none() && !is_untagged(token) {
                let problem = || Problem::new(format!("token {token} needs a label in this file"));
                *tag = Some(self.blank.clone().ok_or_else(problem)?);
            }
        }
        Ok(tags)
    }
}

/// For each old entry of a list, the wanted entry that takes its place; then the wanted entries that
/// are left to append. Each test pairs what the ones before it left over, so the first should ask
/// for equality and the later ones for likeness.
pub(crate) fn pair_up(
    old: usize,
    wanted: usize,
    tests: &[&dyn Fn(usize, usize) -> bool],
) -> (Vec<Option<usize>>, Vec<usize>) {
    let (mut successors, mut left) = (vec![None; old], Vec::from_iter(0..wanted));
    for test in tests {
        for (index, successor) in successors.iter_mut().enumerate().filter(|(_, s)| s.is_none()) {
            *successor = left.iter().position(|&new| test(index, new)).map(|at| left.remove(at));
        }
    }
    (successors, left)
}

/// [`pair_up`] for labels: the same mark, then the same class, then any.
pub(crate) fn pair_marks(old: &[Mark], wanted: &[Mark]) -> (Vec<Option<usize>>, Vec<usize>) {
    let same = |a: usize, b: usize| old[a] == wanted[b];
    let alike = |a: usize, b: usize| old[a].name.trim().eq_ignore_ascii_case(wanted[b].name.trim());
    pair_up(old.len(), wanted.len(), &[&same, &alike, &|_, _| true])
}

/// The wanted marks, in the order of the old ones as far as they stay.
pub(crate) fn in_old_order<'a>(old: &[Mark], wanted: &'a [Mark]) -> Vec<&'a Mark> {
    let (successors, added) = pair_marks(old, wanted);
    successors.into_iter().flatten().chain(added).map(|index| &wanted[index]).collect()
}
