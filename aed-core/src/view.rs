use std::sync::Arc;

use crate::{Error, Instance, LabelId, LabelSet, RaggedArray, Result, Target, Task, Texts};

/// A label that is wrong in form, whatever the text says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The row or sentence.
    pub item: u32,
    /// Where in the item.
    pub target: Target,
    /// Which rule it breaks.
    pub kind: FaultKind,
    /// What the file says.
    pub found: String,
    /// What it should say.
    pub expected: String,
}

/// The ways in which a label can be wrong in form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A tag that the file's scheme does not allow at that place.
    InvalidTag,
    /// A label that differs from a commoner one only in letter case or surrounding spaces.
    Spelling,
}

/// A corpus as one flat list of instances, in item order, with one label set.
///
/// In span, multi-label and aspect views, label 0 means that nothing was annotated: an
/// unannotated candidate span, or an absent class.
#[derive(Clone, Debug)]
pub struct View {
    task: Task,
    texts: Arc<Texts>,
    label_set: LabelSet,
    instances: RaggedArray<Instance>,
    labels: Vec<LabelId>,
    faults: Vec<Fault>,
}

impl View {
    /// Checks that row `i` of `instances` points into item `i` and uses known labels.
    pub fn new(
        task: Task,
        texts: Arc<Texts>,
        label_set: LabelSet,
        instances: RaggedArray<Instance>,
    ) -> Result<Self> {
        Error::check_length("items with instances", texts.len(), instances.len())?;
        for (item, (row, length)) in instances.rows().zip(texts.tokens().sizes()).enumerate() {
            for instance in row {
                let outside = |run: std::ops::Range<usize>| run.is_empty() || run.end > length;
                if instance.item as usize != item || instance.target.tokens().is_some_and(outside) {
                    return Err(Error::row(item, format!("{instance:?} lies outside this item")));
                }
                if instance.label as usize >= label_set.len() {
                    let (label, count) = (instance.label, label_set.len());
                    return Err(Error::row(item, format!("label {label} is not below {count}")));
                }
            }
        }
        let labels = instances.flatten().iter().map(|instance| instance.label).collect();
        Ok(Self { task, texts, label_set, instances, labels, faults: Vec::new() })
    }

    /// Adds the faults that were noticed while the corpus was read.
    #[must_use]
    pub fn with_faults(self, faults: Vec<Fault>) -> Self {
        Self { faults, ..self }
    }

    /// What the corpus labels.
    pub fn task(&self) -> Task {
        self.task
    }

    /// The items. Some may have no instances.
    pub fn texts(&self) -> &Texts {
        &self.texts
    }

    /// The names of the labels.
    pub fn label_set(&self) -> &LabelSet {
        &self.label_set
    }

    /// All instances.
    pub fn instances(&self) -> &[Instance] {
        self.instances.flatten()
    }

    /// The instances of each item.
    pub fn by_item(&self) -> &RaggedArray<Instance> {
        &self.instances
    }

    /// The given label of each instance.
    pub fn labels(&self) -> &[LabelId] {
        &self.labels
    }

    /// Labels that are wrong in form, in item order.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// The text that an instance covers.
    pub fn surface(&self, instance: &Instance) -> &str {
        self.texts.surface(instance.item as usize, instance.target)
    }

    /// The number of instances.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether there are no instances.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }
}
