//! New corpora from old ones.

use std::collections::BTreeMap;

use aed_core::{Error, Fault, LabelId, LabelSet, Result, Target, Texts};

use crate::{Corpus, CorpusBuilder, Edit};

impl Corpus {
    /// The items of several corpora, one after the other. All must have the same task.
    pub fn concatenate(parts: &[&Self]) -> Result<Self> {
        let task = parts.first().ok_or_else(|| Error::Input("there is no corpus".into()))?.task();
        let mut all = CorpusBuilder::new(task);
        for part in parts {
            if part.task() != task {
                return Err(Error::Input(format!(
                    "a {} corpus cannot join a {task} one",
                    part.task()
                )));
            }
            let offset = all.texts.len() as u32;
            all.texts.append(part.texts());
            let moved = |fault: &Fault| Fault { item: offset + fault.item, ..fault.clone() };
            all.faults.extend(part.faults().iter().map(moved));
            let ids = Renumbering::new(part, &mut all);
            (0..part.len()).for_each(|item| ids.copy_labels(part, item, &mut all));
        }
        all.finish()
    }

    /// The same spans on other tokens of the same texts. A span takes each token that it touches.
    ///
    /// Offset formats are cut at the edges of their spans, so two labellings of a text can differ in tokens.
    pub fn on_tokens_of(&self, texts: &Texts) -> Result<Self> {
        let mut copy = CorpusBuilder::new(self.task());
        (copy.texts, copy.labels, copy.classes) =
            (texts.clone(), self.labels().clone(), self.classes().clone());
        for (item, tokens) in texts.tokens().rows().enumerate() {
            if item >= self.len() || !self.is_labelled(item) {
                copy.push_unlabelled();
                continue;
            }
            copy.push_labels(self.instances()[item].iter().map(|instance| {
                let Target::Span { .. } = instance.target else {
                    return (instance.target, instance.label);
                };
                let bytes = self.texts().extent(item, instance.target);
                let start =
                    tokens.partition_point(|token| token.end as usize <= bytes.start) as u32;
                let end = tokens.partition_point(|token| (token.start as usize) < bytes.end) as u32;
                (Target::Span { start, end }, instance.label)
            }));
        }
        copy.finish()
    }

    /// The corpus after some edits. A dropped item becomes unlabelled, so all keep their index.
    pub fn edited(&self, edits: &[Edit]) -> Result<Self> {
        let edits: BTreeMap<_, _> =
            edits.iter().map(|edit| (edit.item, &edit.annotations)).collect();
        if let Some((&item, _)) = edits.range(self.len() as u32..).next() {
            return Err(Error::row(item as usize, "there is no such item to edit"));
        }
        let mut copy = CorpusBuilder::new(self.task());
        copy.texts = self.texts().as_ref().clone();
        let untouched = self.faults().iter().filter(|fault| !edits.contains_key(&fault.item));
        copy.faults = untouched.cloned().collect();
        let ids = Renumbering::new(self, &mut copy);
        for item in 0..self.len() {
            match edits.get(&(item as u32)) {
                Some(Some(annotations)) => copy.push_annotations(annotations),
                Some(None) => copy.push_unlabelled(),
                None => ids.copy_labels(self, item, &mut copy),
            }
        }
        copy.finish()
    }
}

/// The ids that one corpus's labels and classes have in another.
struct Renumbering {
    labels: Vec<LabelId>,
    classes: Vec<LabelId>,
}

impl Renumbering {
    fn new(from: &Corpus, into: &mut CorpusBuilder) -> Self {
        let ids = |from: &LabelSet, into: &mut LabelSet| {
            from.names().iter().map(|name| into.intern(name)).collect()
        };
        Self {
            labels: ids(from.labels(), &mut into.labels),
            classes: ids(from.classes(), &mut into.classes),
        }
    }

    fn copy_labels(&self, from: &Corpus, item: usize, into: &mut CorpusBuilder) {
        if !from.is_labelled(item) {
            return into.push_unlabelled();
        }
        into.push_labels(from.instances()[item].iter().map(|instance| {
            let target = match instance.target {
                Target::Class(class) => Target::Class(self.classes[class as usize]),
                other => other,
            };
            (target, self.labels[instance.label as usize])
        }));
    }
}
