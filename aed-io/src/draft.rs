//! What every reader fills in: items with their labels as written. The task, the label set and the
//! faults can only be settled once the whole file is known.

use std::ops::Range;

use aed_core::{LabelId, RaggedArray, Target, Task, Texts};
use aed_task::{Corpus, CorpusBuilder};

use crate::ReadOptions;
use crate::error::{Parsed, Problem};
use crate::notes::Notes;
use crate::patch::range_of;
use crate::spelling::{Vocabulary, Written, integer, name_integers};
use crate::tags::{self, Tagging};
use crate::tokenise::tokenise;
use crate::wanted::Conventions;

/// PyTorch's and Hugging Face's label for a token that is not to be learned from.
const IGNORED_TOKEN: &str = "-100";

/// Labels of whole texts with up to this many characters may really differ by letter case.
const SHORT_LABEL: usize = 2;

/// What a file's labels are attached to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Whole texts. They have sets of labels if any has more than one.
    Labels,
    /// Whole texts, each with a yes or a no for every class. An empty set is a decision too.
    Indicators,
    /// Whole texts, with (class, label) pairs.
    Pairs,
    /// One tag for each token.
    Tags,
    /// Runs of tokens.
    Spans,
}

pub(crate) struct Draft<'a> {
    pub options: &'a ReadOptions,
    pub shape: Shape,
    pub texts: Texts,
    pub notes: Notes,
    /// The names of integer labels.
    pub label_names: Option<Vec<String>>,
    /// The format's own mark for "not annotated".
    pub blank: Option<&'static str>,
    whole: &'a str,
    records: Vec<Range<usize>>,
    labels: Written,
    classes: Written,
    tags: Vec<u32>,
    marks: RaggedArray<(Target, u32)>,
    pending: Vec<(Target, u32)>,
    annotated: Vec<bool>,
}

pub(crate) struct Finished {
    pub corpus: Corpus,
    /// The text of each item in the file, with whatever goes when the item is dropped.
    pub records: Vec<Range<usize>>,
    pub conventions: Conventions,
    pub notes: Notes,
}

impl<'a> Draft<'a> {
    pub fn new(whole: &'a str, options: &'a ReadOptions) -> Self {
        Self {
            options,
            shape: Shape::Labels,
            texts: Texts::default(),
            notes: Notes::default(),
            label_names: options.label_names.clone(),
            blank: None,
            whole,
            records: Vec::new(),
            labels: Written::default(),
            classes: Written::default(),
            tags: Vec::new(),
            marks: RaggedArray::new(),
            pending: Vec::new(),
            annotated: Vec::new(),
        }
    }

    /// Adds a whole text, cut into tokens if a tagger is to read it.
    pub fn push_text(&mut self, text: &str) -> Parsed<()> {
        if self.options.task.is_some_and(Task::is_sequence) {
            self.texts.push_tokenised(text, &tokenise(text, None, &[]))?;
        } else {
            self.texts.push_text(text);
        }
        Ok(())
    }

    /// Gives the current item a label, which stands at `at`.
    pub fn mark(&mut self, target: Target, label: &str, at: &str) -> Parsed<()> {
        self.pending.push((target, self.labels.count(label, at)?));
        Ok(())
    }

    pub fn mark_pair(&mut self, class: &str, label: &str, at: &str) -> Parsed<()> {
        let class = self.classes.count(class, at)?;
        self.mark(Target::Class(class), label, at)
    }

    /// Called when an entry is a pair in a file of plain labels, or the reverse. Only the file's
    /// first entry can settle which it has.
    pub fn switch_to_pairs(&mut self, is_pair: bool) -> Parsed<()> {
        if !is_pair || !self.labels.entries.is_empty() {
            return Err(Problem::new("the file mixes plain labels with (class, label) pairs"));
        }
        self.shape = Shape::Pairs;
        Ok(())
    }

    /// Makes room for the tokens of some text, so that the tables are not copied as they grow.
    pub fn reserve(&mut self, bytes: usize, tokens: usize) {
        self.texts.reserve(bytes, tokens);
        self.tags.reserve(tokens);
    }

    /// Gives the next token its tag.
    #[inline(always)]
    pub fn tag(&mut self, tag: &str, at: &str) -> Parsed<()> {
        self.tags.push(self.labels.count(tag, at)?);
        Ok(())
    }

    /// Ends the current item. One that is not `annotated` loses its marks.
    pub fn end_item(&mut self, record: &str, annotated: bool) {
        self.records.push(range_of(record, self.whole));
        if self.shape != Shape::Tags {
            self.marks.push(self.pending.drain(..).filter(|_| annotated));
            self.annotated.push(annotated);
        }
    }

    pub fn finish(mut self) -> Parsed<Finished> {
        if self.records.is_empty() {
            return Err(Problem::new("the file has no rows or sentences"));
        }
        self.labels.check_not_unique()?;
        let mut conventions = self.resolve_blanks_and_numbers()?;
        let task = if self.shape == Shape::Tags {
            tags::task(&self.labels.entries, self.options)?
        } else {
            conventions.labels = Vocabulary::new(&self.labels.entries, SHORT_LABEL);
            conventions.classes = Vocabulary::new(&self.classes.entries, SHORT_LABEL);
            self.task(&conventions.labels)?
        };

        let mut builder = CorpusBuilder::new(task);
        builder.texts = std::mem::take(&mut self.texts);
        if self.shape == Shape::Tags {
            let (entries, scheme) = (&self.labels.entries, self.options.scheme);
            conventions.tagging =
                Some(tags::build(&mut builder, task, &self.tags, entries, scheme));
        } else {
            self.build_marks(&mut builder, task, &conventions)?;
        }
        let corpus = builder.finish()?;
        self.note_gaps(&corpus, conventions.tagging.as_ref())?;
        Ok(Finished { corpus, records: self.records, conventions, notes: self.notes })
    }

    fn resolve_blanks_and_numbers(&mut self) -> Parsed<Conventions> {
        let for_tokens = (self.shape == Shape::Tags).then_some(IGNORED_TOKEN);
        let blanks = [self.options.ignore_label.as_deref(), self.blank, for_tokens];
        let entries = &mut self.labels.entries;
        let is_used = |blank: &&str| entries.iter().any(|entry| entry.text == *blank);
        let blank = blanks.into_iter().flatten().find(is_used).or(self.blank).map(str::to_owned);
        let is_number = |text: &str| integer(text).is_some_and(|number| number >= 0);
        let numbered = entries.iter().any(|entry| is_number(&entry.text));
        let numbers = self.label_names.take().filter(|_| numbered);
        name_integers(entries, numbers.as_deref(), |text| blanks.contains(&Some(text)))?;
        let all_numbers =
            entries.iter().all(|entry| entry.text.is_empty() || is_number(&entry.text));
        if self.shape == Shape::Tags && numbered && all_numbers {
            let remedy =
                "the tags are numbers; name them with --label-names to check them as spans";
            if self.options.task == Some(Task::Span) {
                return Err(Problem::new(remedy));
            }
            self.notes.say(remedy);
        }
        Ok(Conventions { numbers, blank, ..Conventions::default() })
    }

    fn task(&self, labels: &Vocabulary) -> Parsed<Task> {
        let distinct = |row: &[(Target, u32)]| {
            let mut ids = row.iter().filter_map(|&(_, written)| labels.label(written));
            ids.next().map_or(0, |first| 1 + usize::from(ids.any(|id| id != first)))
        };
        let mut sizes =
            self.marks.rows().zip(&self.annotated).filter(|row| *row.1).map(|row| distinct(row.0));
        let found = match self.shape {
            Shape::Spans | Shape::Tags => Task::Span,
            Shape::Pairs => Task::Aspect,
            Shape::Labels if sizes.any(|size| size > 1) => Task::MultiLabel,
            Shape::Indicators if sizes.any(|size| size != 1) => Task::MultiLabel,
            Shape::Labels | Shape::Indicators => Task::Text,
        };
        match (found, self.options.task.unwrap_or(found)) {
            (_, asked) if asked == found || labels.labels.is_empty() => Ok(asked),
            // Building a text corpus names the first row that has several labels.
            (Task::Text | Task::MultiLabel, asked @ (Task::Text | Task::MultiLabel)) => Ok(asked),
            (Task::Span, Task::Token) => Err(Problem::new(
                "the file has spans by offset, not tags; to check tags, convert it to CoNLL first",
            )),
            (_, asked) => Err(Problem::new(format!(
                "the file's labels fit the {found} task, not the {asked} task"
            ))),
        }
    }

    fn build_marks(
        &self,
        builder: &mut CorpusBuilder,
        task: Task,
        conventions: &Conventions,
    ) -> Parsed<()> {
        let Conventions { labels, classes, .. } = conventions;
        if task == Task::MultiLabel {
            builder.classes = labels.labels.clone();
        } else {
            (builder.labels, builder.classes) = (labels.labels.clone(), classes.labels.clone());
        }
        let mut row: Vec<(Target, LabelId)> = Vec::new();
        for (item, marks) in self.marks.rows().enumerate() {
            for &(target, written) in marks {
                let Some(label) = labels.label(written) else { continue };
                let mark = match target {
                    Target::Text if task == Task::MultiLabel => (Target::Class(label), 0),
                    Target::Class(written_class) => {
                        let Some(class) = classes.label(written_class) else { continue };
                        builder.faults.extend(classes.fault(
                            written_class,
                            item,
                            Target::Class(class),
                        ));
                        (Target::Class(class), label)
                    }
                    _ => (target, label),
                };
                builder.faults.extend(labels.fault(written, item, mark.0));
                row.push(mark);
            }
            row.sort_unstable();
            row.dedup();
            if task == Task::Text && row.len() > 1 {
                let problem = "this row has several labels, so the task is multilabel, not text";
                return Err(Problem::at(self.record(item), problem));
            }
            if self.annotated[item] {
                builder.push_labels(row.drain(..))
            } else {
                builder.push_unlabelled()
            }
        }
        Ok(())
    }

    fn record(&self, item: usize) -> &'a str {
        self.whole[self.records[item].clone()].trim_ascii_start()
    }

    fn note_gaps(&mut self, corpus: &Corpus, tagging: Option<&Tagging>) -> Parsed<()> {
        if self.options.allow_unlabelled {
            return Ok(());
        }
        if !(0..corpus.len()).any(|item| corpus.is_labelled(item)) {
            return Err(Problem::new("nothing in the file has a label"));
        }
        let what = match corpus.task().is_sequence() {
            true => "sentences without annotation, not checked",
            false => "rows without a label, not checked",
        };
        for item in (0..corpus.len()).filter(|&item| !corpus.is_labelled(item)) {
            self.notes.count(what, self.record(item));
        }
        let untagged = tagging.iter().flat_map(|tagging| &tagging.untagged);
        for &(item, _) in untagged.filter(|(item, _)| corpus.is_labelled(*item as usize)) {
            self.notes.count("tokens without a label, not checked", self.record(item as usize));
        }
        Ok(())
    }
}
