//! An answer in the making.

use std::collections::BTreeSet;
use std::ops::Range;

use aed_core::Task;
use aed_task::{Annotation, Corpus, sort_labels};

use super::Question;
use super::regions::{has_overlaps, overlap, tokens_of};

/// One end of a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The first token.
    Start,
    /// The last token.
    End,
}

/// The annotations that a question is about to be answered with, and the tokens being edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    task: Task,
    length: u32,
    /// Whether spans may overlap, as the given ones do.
    nests: bool,
    labels: Vec<Annotation>,
    selection: Range<u32>,
}

impl Draft {
    /// The suggestion, with the worst doubt selected.
    pub fn new(question: &Question) -> Self {
        let mut draft = Self {
            task: question.task,
            length: question.tokens.len().max(1) as u32,
            nests: question.task == Task::Span && has_overlaps(&question.given),
            labels: question.suggested.clone(),
            selection: 0..1,
        };
        draft
            .select(question.doubts.first().and_then(|doubt| doubt.tokens.clone()).unwrap_or(0..1));
        draft
    }

    /// The annotations so far.
    pub fn labels(&self) -> &[Annotation] {
        &self.labels
    }

    /// The selected tokens.
    pub fn selection(&self) -> Range<u32> {
        self.selection.clone()
    }

    /// Starts again from other annotations.
    pub fn reset(&mut self, labels: &[Annotation]) {
        self.labels = labels.to_vec();
        self.select(self.selection.start as usize..self.selection.end as usize);
    }

    /// Selects some tokens or, unless they are a span, the span that starts on or covers the first.
    pub fn select(&mut self, tokens: Range<usize>) {
        let start = (tokens.start as u32).min(self.length - 1);
        self.selection = start..(tokens.end as u32).clamp(start + 1, self.length);
        let covering = self.labels.iter().map(tokens_of).rfind(|span| span.contains(&start));
        self.selection = covering.filter(|_| self.selected().is_none()).unwrap_or(self.selection());
    }

    /// Selects the next or the previous token or span.
    pub fn step(&mut self, forward: bool) {
        let token =
            if forward { self.selection.end } else { self.selection.start.saturating_sub(1) };
        self.select(token as usize..token as usize + 1);
    }

    /// Moves one end of the selection by a token, and with it the selected span.
    pub fn move_edge(&mut self, edge: Edge, forward: bool) {
        let (Range { mut start, mut end }, by) = (self.selection(), if forward { 1 } else { -1 });
        let moved = if edge == Edge::Start { &mut start } else { &mut end };
        *moved = moved.saturating_add_signed(by);
        if self.task != Task::Span || start >= end || end > self.length {
            return;
        }
        let span = self.selected().map(|index| self.labels.remove(index));
        self.selection = start..end;
        if let Some(span) = span {
            self.pick(&span);
        }
    }

    /// Gives the text or the selection one of the [choices](super::Session::choices). Picking a
    /// class that the text has takes it away.
    pub fn pick(&mut self, choice: &Annotation) {
        let (label, Range { start, end }) = (choice.to_string(), self.selection());
        let new = match self.task {
            Task::Text => Annotation::Text { label },
            Task::Token => Annotation::Token { token: start, label },
            Task::Span => Annotation::Span { start, end, label },
            Task::MultiLabel | Task::Aspect => choice.clone(),
        };
        let is_taken_away = self.task.has_classes() && self.labels.contains(&new);
        self.labels.retain(|old| match (old, &new) {
            (Annotation::Class { class, .. }, Annotation::Class { class: picked, .. }) => {
                class != picked
            }
            _ if self.nests => tokens_of(old) != (start..end),
            _ => !overlap(&tokens_of(old), &(start..end)),
        });
        self.labels.extend((!is_taken_away).then_some(new));
        self.labels.sort();
    }

    /// Removes the selected span.
    pub fn remove(&mut self) {
        if let Some(index) = self.selected().filter(|_| self.task == Task::Span) {
            self.labels.remove(index);
        }
    }

    /// The choice that a typed name stands for; for an aspect, the name is `class: label`.
    pub fn choice_named(&self, name: &str) -> Option<Annotation> {
        let word = |word: &str| Some(word.trim().to_owned()).filter(|word| !word.is_empty());
        Some(match self.task {
            Task::MultiLabel => Annotation::Class { class: word(name)?, label: None },
            Task::Aspect => {
                let (class, label) = name.rsplit_once(':')?;
                Annotation::Class { class: word(class)?, label: Some(word(label)?) }
            }
            Task::Span if name.trim() == aed_task::Scheme::OUTSIDE => return None,
            _ => Annotation::Text { label: word(name)? },
        })
    }

    fn selected(&self) -> Option<usize> {
        self.labels.iter().position(|annotation| tokens_of(annotation) == self.selection)
    }
}

/// The corpus's labels in sorted order, then those that only answers have used.
pub(super) fn choices<'a>(
    corpus: &Corpus,
    answered: impl Iterator<Item = &'a Annotation>,
) -> Vec<Annotation> {
    let [labels, classes] = [corpus.labels(), corpus.classes()].map(|set| {
        let mut names = set.names().to_vec();
        sort_labels(&mut names);
        names
    });
    let pair = |class: &String, label: &String| Annotation::Class {
        class: class.clone(),
        label: (corpus.task() == Task::Aspect).then(|| label.clone()),
    };
    let mut choices: Vec<_> = match corpus.task().has_classes() {
        true => classes
            .iter()
            .flat_map(|class| labels.iter().map(move |label| pair(class, label)))
            .collect(),
        false => labels.iter().cloned().map(|label| Annotation::Text { label }).collect(),
    };
    let mut known = BTreeSet::from_iter(choices.iter().cloned());
    let answered = answered.map(|annotation| match annotation {
        Annotation::Class { .. } => annotation.clone(),
        other => Annotation::Text { label: other.to_string() },
    });
    choices.extend(answered.filter(|choice| known.insert(choice.clone())));
    choices
}
