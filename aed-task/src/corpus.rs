use std::sync::Arc;

use aed_core::{
    Error, Fault, Instance, LabelId, LabelSet, RaggedArray, Result, Target, Task, Texts,
};

use crate::Annotation;

/// The one label of a multi-label corpus: the class applies.
pub const PRESENT: &str = "present";

/// Texts with what was annotated on them, and nothing that was not.
///
/// An item is *unlabelled* if nobody annotated it. That differs from a sentence without entities or
/// a text without classes. An unlabelled item keeps its index, and is neither learned from nor
/// checked. A token without an annotation is ignored in the same way.
#[derive(Clone, Debug, PartialEq)]
pub struct Corpus {
    task: Task,
    texts: Arc<Texts>,
    labels: LabelSet,
    classes: LabelSet,
    instances: RaggedArray<Instance>,
    labelled: Vec<bool>,
    faults: Vec<Fault>,
}

impl Corpus {
    /// What the corpus labels.
    pub fn task(&self) -> Task {
        self.task
    }

    /// The items.
    pub fn texts(&self) -> &Arc<Texts> {
        &self.texts
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.labelled.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.labelled.is_empty()
    }

    /// The labels, or span types, in order of first appearance.
    pub fn labels(&self) -> &LabelSet {
        &self.labels
    }

    /// The classes of a multi-label or aspect corpus.
    pub fn classes(&self) -> &LabelSet {
        &self.classes
    }

    /// What was annotated on each item, sorted by target. Spans may overlap.
    pub fn instances(&self) -> &RaggedArray<Instance> {
        &self.instances
    }

    /// Whether anybody annotated the item.
    pub fn is_labelled(&self, item: usize) -> bool {
        self.labelled[item]
    }

    /// Labels that are wrong in form, in item order.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// What was annotated on an item, by name and sorted.
    pub fn annotations(&self, item: usize) -> Vec<Annotation> {
        let named = self.instances[item].iter().map(|instance| {
            let label = self.labels[instance.label].to_owned();
            match instance.target {
                Target::Text => Annotation::Text { label },
                Target::Token(token) => Annotation::Token { token, label },
                Target::Span { start, end } => Annotation::Span { start, end, label },
                Target::Class(class) => Annotation::Class {
                    class: self.classes[class].to_owned(),
                    label: (self.task == Task::Aspect).then_some(label),
                },
            }
        });
        let mut annotations = Vec::from_iter(named);
        annotations.sort();
        annotations
    }
}

/// Collects a [`Corpus`]: for each item, push its text and then its labels.
///
/// ```
/// use aed_core::{Target, Task};
/// use aed_task::CorpusBuilder;
///
/// let mut builder = CorpusBuilder::new(Task::Text);
/// builder.texts.push_text("play some jazz");
/// let music = builder.labels.intern("music");
/// builder.push_labels([(Target::Text, music)]);
/// assert_eq!(builder.finish()?.len(), 1);
/// # Ok::<(), aed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CorpusBuilder {
    /// The items so far.
    pub texts: Texts,
    /// The labels so far. A multi-label corpus has only [`PRESENT`], with id 0.
    pub labels: LabelSet,
    /// The classes so far, in a multi-label or aspect corpus.
    pub classes: LabelSet,
    /// The faults so far.
    pub faults: Vec<Fault>,
    task: Task,
    instances: RaggedArray<Instance>,
    labelled: Vec<bool>,
}

impl CorpusBuilder {
    /// A corpus without items.
    pub fn new(task: Task) -> Self {
        Self {
            texts: Texts::default(),
            labels: (task == Task::MultiLabel).then_some(PRESENT).into_iter().collect(),
            classes: LabelSet::default(),
            faults: Vec::new(),
            task,
            instances: RaggedArray::new(),
            labelled: Vec::new(),
        }
    }

    /// Gives the next item its labels, by id.
    pub fn push_labels(&mut self, labels: impl IntoIterator<Item = (Target, LabelId)>) {
        let index = self.labelled.len();
        let item = index as u32;
        self.instances.push(labels.into_iter().map(|(target, label)| Instance {
            item,
            target,
            label,
        }));
        self.instances[index].sort_unstable();
        self.labelled.push(self.task != Task::Text || !self.instances[index].is_empty());
    }

    /// Gives the next item its labels, by name.
    pub fn push_annotations(&mut self, annotations: &[Annotation]) {
        let numbered = annotations.iter().map(|annotation| {
            let (target, label) = match annotation {
                Annotation::Text { label } => (Target::Text, label.as_str()),
                Annotation::Token { token, label } => (Target::Token(*token), label.as_str()),
                &Annotation::Span { start, end, ref label } => {
                    (Target::Span { start, end }, &**label)
                }
                Annotation::Class { class, label } => {
                    (Target::Class(self.classes.intern(class)), label.as_deref().unwrap_or(PRESENT))
                }
            };
            (target, self.labels.intern(label))
        });
        let numbered = Vec::from_iter(numbered);
        self.push_labels(numbered);
    }

    /// Marks the next item as one that nobody annotated.
    pub fn push_unlabelled(&mut self) {
        self.instances.push([]);
        self.labelled.push(false);
    }

    /// Fails, naming the item as a row, if a label does not fit the task or lies outside its item.
    pub fn finish(self) -> Result<Corpus> {
        let texts = Arc::new(self.texts);
        let Self { task, labels, classes, mut faults, instances, labelled, .. } = self;
        faults.sort_by_key(|fault| (fault.item, fault.target));
        let corpus = Corpus { task, texts, labels, classes, instances, labelled, faults };
        corpus.check()?;
        Ok(corpus)
    }
}

impl Corpus {
    fn check(&self) -> Result<()> {
        Error::check_length("labelled items", self.texts.len(), self.len())?;
        for (item, (row, length)) in
            self.instances.rows().zip(self.texts.tokens().sizes()).enumerate()
        {
            let fits = |instance: &Instance| match instance.target {
                _ if instance.label as usize >= self.labels.len() => false,
                Target::Text => self.task == Task::Text && row.len() == 1,
                Target::Token(token) => self.task == Task::Token && (token as usize) < length,
                Target::Span { start, end } => {
                    self.task == Task::Span && start < end && end as usize <= length
                }
                Target::Class(class) => {
                    self.task.has_classes() && (class as usize) < self.classes.len()
                }
            };
            if let Some(misfit) = row.iter().find(|instance| !fits(instance)) {
                let (target, task) = (misfit.target, self.task);
                return Err(Error::row(
                    item,
                    format!("a label on {target:?} does not fit this {task} item"),
                ));
            }
        }
        Ok(())
    }
}
