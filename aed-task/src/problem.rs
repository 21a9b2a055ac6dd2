use std::cmp::Reverse;
use std::sync::Arc;

use aed_core::{
    Dataset, Error, Fault, Instance, LabelId, LabelSet, NO_LABEL, Result, Target, Task, Texts, Unit,
};

use crate::{Annotation, Corpus, Scheme, Span, tags};

/// The label of a class that a multi-label or aspect text does not mention.
pub const ABSENT: &str = "absent";

/// The choices that turn a corpus into a [`Problem`].
#[derive(Clone, Debug, Default)]
pub struct Framing {
    /// How many items at the corpus's end are trusted: learned from, but not checked.
    pub trusted: usize,
    /// The label of the classes that an aspect text does not mention, in place of [`ABSENT`].
    pub standard_label: Option<String>,
    /// Labels, span types or multi-label classes that a model knows and the corpus may not use.
    pub further_labels: Vec<String>,
}

/// A corpus laid out for learning, as the rows of a [`Dataset`].
///
/// Labels are numbered in sorted order, so the order of a file's rows does not change their ids.
/// In span, multi-label and aspect problems, label 0 comes before them and means "not annotated".
#[derive(Clone, Debug)]
pub struct Problem {
    task: Task,
    texts: Arc<Texts>,
    labels: LabelSet,
    row_labels: LabelSet,
    classes: LabelSet,
    given: Vec<LabelId>,
    checked: Vec<u32>,
    trusted: Vec<u32>,
    hidden: Vec<Instance>,
    faults: Vec<Fault>,
}

/// Sorts label names: by value if all are integers, otherwise by code point.
pub fn sort_labels(names: &mut [String]) {
    names.sort();
    if names.iter().all(|name| name.parse::<i64>().is_ok()) {
        names.sort_by_key(|name| name.parse::<i64>().ok());
    }
}

fn sorted(first: Option<&str>, used: &LabelSet, further: &[String]) -> LabelSet {
    let mut names = [used.names(), further].concat();
    sort_labels(&mut names);
    first.into_iter().chain(names.iter().map(String::as_str)).collect()
}

impl Problem {
    /// The most rows × labels that a problem may have: 8 GB of probabilities.
    pub const MAX_CELLS: usize = 2_000_000_000;
    /// The most rows that a problem may have.
    pub const MAX_ROWS: usize = 100_000_000;

    /// Lays a corpus out, or refuses one that is past the limits.
    pub fn new(corpus: &Corpus, framing: &Framing) -> Result<Self> {
        let task = corpus.task();
        let unannotated = match task {
            Task::Text | Task::Token => None,
            Task::Span => Some(Scheme::OUTSIDE),
            Task::MultiLabel => Some(ABSENT),
            Task::Aspect => Some(framing.standard_label.as_deref().unwrap_or(ABSENT)),
        };
        let further = framing.further_labels.as_slice();
        let (further_labels, further_classes) =
            if task == Task::MultiLabel { (&[][..], further) } else { (further, &[][..]) };
        let labels = sorted(unannotated, corpus.labels(), further_labels);
        let checked_items = corpus.len().saturating_sub(framing.trusted) as u32;
        let faults = corpus.faults().iter().filter(|fault| fault.item < checked_items);
        let mut problem = Self {
            task,
            texts: corpus.texts().clone(),
            row_labels: if task == Task::Span { tags::names(&labels) } else { labels.clone() },
            labels,
            classes: sorted(None, corpus.classes(), further_classes),
            given: Vec::new(),
            checked: Vec::new(),
            trusted: Vec::new(),
            hidden: Vec::new(),
            faults: faults.cloned().collect(),
        };
        let (rows, columns) = (problem.dataset().row_count(), problem.row_labels.len());
        if rows > Self::MAX_ROWS || rows.saturating_mul(columns) > Self::MAX_CELLS {
            return Err(Error::Input(format!(
                "{rows} labelled places with {columns} labels each is past the limit of {} places \
                 and {} places × labels; check the corpus in parts",
                Self::MAX_ROWS,
                Self::MAX_CELLS
            )));
        }
        (problem.given, problem.hidden) = problem.lay_out(corpus);
        let dataset = problem.dataset();
        let has_label =
            |&item: &u32| problem.given[dataset.rows(item)].iter().any(|&l| l != NO_LABEL);
        let labelled = (0..corpus.len() as u32).filter(has_label);
        (problem.checked, problem.trusted) = labelled.partition(|&item| item < checked_items);
        Ok(problem)
    }

    /// One label for each row, and the annotations that no row can hold.
    fn lay_out(&self, corpus: &Corpus) -> (Vec<LabelId>, Vec<Instance>) {
        let ids = |from: &LabelSet, to: &LabelSet| -> Vec<LabelId> {
            from.names().iter().map(|name| to.id(name).unwrap_or(NO_LABEL)).collect()
        };
        let (labels, classes) =
            (ids(corpus.labels(), &self.labels), ids(corpus.classes(), &self.classes));
        let dataset = self.dataset();
        let (mut given, mut hidden) = (vec![NO_LABEL; dataset.row_count()], Vec::new());
        let mut instances = Vec::new();
        for item in (0..corpus.len()).filter(|&item| corpus.is_labelled(item)) {
            let rows = &mut given[dataset.rows(item as u32)];
            if self.has_unannotated_label() {
                rows.fill(0);
            }
            corpus.instances()[item].clone_into(&mut instances);
            if self.task == Task::Span {
                instances.sort_by_key(|span| Reverse(span.target.tokens().map(|run| run.len())));
            }
            for &instance in &instances {
                let label = labels[instance.label as usize];
                match instance.target {
                    Target::Text => rows[0] = label,
                    Target::Token(token) => rows[token as usize] = label,
                    Target::Class(class) => match &mut rows[classes[class as usize] as usize] {
                        row if *row == 0 || *row == label => *row = label,
                        _ => hidden.push(instance),
                    },
                    Target::Span { start, end } => {
                        if rows[start as usize..end as usize]
                            .iter()
                            .all(|&tag| tag == tags::OUTSIDE)
                        {
                            tags::overwrite(rows, Span { start, end, label });
                        } else {
                            hidden.push(instance);
                        }
                    }
                }
            }
        }
        (given, hidden)
    }

    /// What the corpus labels.
    pub fn task(&self) -> Task {
        self.task
    }

    /// The items.
    pub fn texts(&self) -> &Arc<Texts> {
        &self.texts
    }

    /// The shape of the problem, for a learner.
    pub fn dataset(&self) -> Dataset<'_> {
        let unit = if self.task.is_sequence() { Unit::Token } else { Unit::Text };
        let heads = if self.task.has_classes() { self.classes.len() } else { 1 };
        Dataset { heads, ..Dataset::new(&self.texts, unit, self.row_labels.len()) }
    }

    /// Whether label 0 means that nothing was annotated.
    pub fn has_unannotated_label(&self) -> bool {
        self.task == Task::Span || self.task.has_classes()
    }

    /// The labels of instances; for spans, the types.
    pub fn labels(&self) -> &LabelSet {
        &self.labels
    }

    /// The labels of rows; for spans, the [`tags`].
    pub fn row_labels(&self) -> &LabelSet {
        &self.row_labels
    }

    /// The class of each head of a multi-label or aspect problem.
    pub fn classes(&self) -> &LabelSet {
        &self.classes
    }

    /// The given label of each row, or [`NO_LABEL`].
    pub fn given(&self) -> &[LabelId] {
        &self.given
    }

    /// The labelled items that are checked, in order.
    pub fn checked(&self) -> &[u32] {
        &self.checked
    }

    /// The labelled items that are only learned from, in order.
    pub fn trusted(&self) -> &[u32] {
        &self.trusted
    }

    /// All items to learn from: the checked, then the trusted.
    pub fn labelled(&self) -> Vec<u32> {
        [self.checked.as_slice(), &self.trusted].concat()
    }

    /// The corpus's instances that cannot be checked: a span that overlaps a longer one, or a second
    /// label for one class.
    pub fn hidden(&self) -> &[Instance] {
        &self.hidden
    }

    /// The labels of checked items that are wrong in form.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// A label on a target by name; none if it stands for "not annotated".
    pub fn annotation(&self, target: Target, label: LabelId) -> Option<Annotation> {
        if label == 0 && self.has_unannotated_label() {
            return None;
        }
        let label = self.labels.get(label)?.to_owned();
        Some(match target {
            Target::Text => Annotation::Text { label },
            Target::Token(token) => Annotation::Token { token, label },
            Target::Span { start, end } => Annotation::Span { start, end, label },
            Target::Class(class) => Annotation::Class {
                class: self.classes.get(class)?.to_owned(),
                label: (self.task == Task::Aspect).then_some(label),
            },
        })
    }

    /// What the labels of one item's rows stand for, as (target, label of an instance).
    pub fn targets(&self, rows: &[LabelId]) -> Vec<(Target, LabelId)> {
        if self.task == Task::Span {
            let spans = tags::spans(rows).into_iter();
            return spans
                .map(|Span { start, end, label }| (Target::Span { start, end }, label))
                .collect();
        }
        let labelled = (0..).zip(rows).filter(|&(_, &label)| label != NO_LABEL);
        labelled.map(|(position, &label)| (self.target_of_row(position), label)).collect()
    }

    /// The labels of one item's rows, by name and sorted.
    pub fn annotations(&self, rows: &[LabelId]) -> Vec<Annotation> {
        let named = self
            .targets(rows)
            .into_iter()
            .filter_map(|(target, label)| self.annotation(target, label));
        let mut annotations = Vec::from_iter(named);
        annotations.sort();
        annotations
    }

    /// What the row at this position in its item is about.
    pub fn target_of_row(&self, position: u32) -> Target {
        match self.task {
            Task::Text => Target::Text,
            Task::Token | Task::Span => Target::Token(position),
            Task::MultiLabel | Task::Aspect => Target::Class(position),
        }
    }
}
