//! Corpora in JSON: plain records, and the exports of Label Studio, doccano, Prodigy and spaCy.

mod edit;
mod marks;
mod offsets;
mod records;
mod schema;
mod spans;
mod studio;
pub(crate) mod value;

use std::borrow::Cow;

use aed_core::{LabelSet, Target, Task};

use self::marks::{Form, applies};
pub(crate) use self::offsets::Ruler;
pub(crate) use self::records::starts_like_json;
use self::records::{Records, fields};
use self::schema::{Holds, Schema};
use self::spans::{Entry, Passage, UnitEvidence};
use self::value::{Json, Object};
use crate::Format;
use crate::draft::{Draft, Shape};
use crate::error::{Parsed, Problem, quoted};
use crate::source::Source;
use crate::spelling::Pairing;
use crate::tokenise::align;

/// Whether a format is read by this module.
pub(crate) fn holds(format: Format) -> bool {
    use Format::*;
    matches!(format, JsonLines | Json | Parquet | LabelStudio | Doccano | Prodigy | Spacy)
}

/// The label of a text that Prodigy's annotator rejected for `label`.
fn negated(label: &str) -> String {
    format!("not {label}")
}

pub(crate) fn read(source: &Source, format: Format, draft: &mut Draft) -> Parsed<Schema> {
    let records = records::split(&source.text)?;
    let mut schema = Schema::infer(&records, format, draft.options)?;
    draft.label_names = draft.label_names.take().or_else(|| source.label_names(&schema.label));
    draft.shape = match schema.holds {
        Holds::Tags => Shape::Tags,
        Holds::Nothing
            if schema.tokens.is_some() && draft.options.task.is_none_or(Task::is_sequence) =>
        {
            Shape::Tags
        }
        Holds::Spans => Shape::Spans,
        Holds::Marks(Form::Pairs | Form::PairMap) => Shape::Pairs,
        Holds::Marks(Form::MultiHot | Form::Scores) | Holds::Indicators(_) => Shape::Indicators,
        _ => Shape::Labels,
    };
    if schema.holds == Holds::Spans {
        schema.unit = schema.unit_evidence(&records)?.unit(draft.options.offset_unit)?;
    }
    let mut pairing = Pairing::default();
    for &record in &records.texts {
        let read = fields(record).and_then(|fields| {
            if let Some(names) = &schema.companion {
                pairing.add(&fields.word(&schema.label), &fields.word(names));
            }
            schema.read(&fields, draft)
        });
        let annotated = read.map_err(|problem| problem.within(record))?;
        draft.end_item(record, annotated);
    }
    match pairing.finish() {
        Some(names) => draft.label_names = draft.label_names.take().or(Some(names)),
        None => schema.companion = None,
    }
    Ok(schema)
}

/// Records as the rows of a table, with the first record's fields as its columns.
pub(crate) fn as_csv(text: &str) -> Parsed<String> {
    let (mut csv, mut names) = (String::new(), Vec::new());
    let mut push_row = |cells: &mut dyn Iterator<Item = Cow<str>>| {
        for (column, cell) in cells.enumerate() {
            csv.push_str(if column > 0 { "," } else { "" });
            crate::delimited::push_cell(&mut csv, &cell, b',', true);
        }
        csv.push('\n');
    };
    for record in records::split(text)?.texts {
        let record = fields(record)?;
        if names.is_empty() {
            names.extend(record.fields.iter().map(|(name, _)| name.clone()));
            push_row(&mut names.iter().cloned());
        }
        push_row(&mut names.iter().map(|name| record.word(name)));
    }
    Ok(csv)
}

pub(crate) fn is_studio_export(text: &str) -> bool {
    let is_task = |record: &&str| fields(record).is_ok_and(|record| studio::is_task(&record));
    records::split(text).is_ok_and(|records| records.texts.first().is_some_and(is_task))
}

/// Everybody who submitted an annotation to a Label Studio export, and each task's id.
pub(crate) fn studio_annotators(text: &str) -> Parsed<(LabelSet, Vec<String>)> {
    let (mut annotators, mut ids) = (LabelSet::default(), Vec::new());
    for (index, record) in records::split(text)?.texts.into_iter().enumerate() {
        let task = fields(record)?;
        ids.push(task.get("id").map_or_else(|| index.to_string(), |id| id.content().to_owned()));
        for annotation in studio::submitted(&task)? {
            annotators.intern(&studio::annotator(&annotation));
        }
    }
    Ok((annotators, ids))
}

/// What one record says about labels.
struct Labelled<'a> {
    /// The label field; for Label Studio's spans, the whole list of results.
    field: Option<Json<'a>>,
    spans: Vec<Entry<'a>>,
    /// The spans of annotations that are not read.
    other_spans: Vec<Entry<'a>>,
    /// Whether somebody settled all of the record's labels.
    is_annotated: bool,
    note: Option<&'static str>,
}

fn entries(items: Vec<Json<'_>>) -> Parsed<Vec<Entry<'_>>> {
    items.into_iter().map(Entry::parse).collect()
}

impl Schema {
    fn labelled<'a>(&self, record: &Object<'a>) -> Parsed<Labelled<'a>> {
        let mut found = Labelled {
            field: None,
            spans: Vec::new(),
            other_spans: Vec::new(),
            is_annotated: false,
            note: None,
        };
        if let Some(control) = &self.control {
            let all = studio::submitted(record)?;
            if let Some(annotation) = control.annotation(&all) {
                let results = control.results(annotation)?;
                found.is_annotated = true;
                if control.has_spans {
                    (found.field, found.spans) = (annotation.get("result"), entries(results)?);
                } else if let Some(result) = results.first() {
                    found.field = result.object()?.at("value.choices");
                }
            }
            for annotation in
                all.iter().filter(|_| control.has_spans && (all.len() > 1 || !found.is_annotated))
            {
                found.other_spans.extend(entries(control.results(annotation)?)?);
            }
            found.note = (all.len() > 1).then_some(
                "tasks with several annotations, of which one is read (see --annotator)",
            );
            return Ok(found);
        }

        found.field = record.at(&self.label).filter(|field| !field.is_null());
        found.is_annotated = found.field.is_some();
        if let (Some(field), Holds::Spans) = (found.field, &self.holds) {
            found.spans = entries(field.items()?)?;
        }
        if self.format == Format::Prodigy {
            // A yes or no to one suggested span says nothing about the rest of the text.
            let is_partial = self.holds == Holds::Spans && record.word("_view_id") == "ner";
            (found.is_annotated, found.note) = match &*record.word("answer") {
                _ if is_partial => {
                    (false, Some("yes-or-no answers about one span, which leave the rest open"))
                }
                "accept" | "" => (true, None),
                "reject" if matches!(self.holds, Holds::Verdict(_)) => (true, None),
                "reject" => (false, Some("rejected examples, whose right label is not known")),
                _ => (false, Some("ignored examples")),
            };
        }
        Ok(found)
    }

    fn text<'a>(&self, record: &Object<'a>) -> Parsed<Cow<'a, str>> {
        match &self.text {
            Some(path) => required(record, path)?.scalar(),
            None => Ok(self.words(record)?.join(" ").into()),
        }
    }

    fn words<'a>(&self, record: &Object<'a>) -> Parsed<Vec<Cow<'a, str>>> {
        let tokens = required(record, self.tokens.as_deref().unwrap_or_default())?.items()?;
        let mut words = Vec::with_capacity(tokens.len());
        for token in tokens {
            words.push(if token.is_object() {
                token.object()?.word("text")
            } else {
                token.scalar()?
            });
        }
        Ok(words)
    }

    fn passage<'a>(&self, record: &Object, text: &'a str) -> Passage<'a> {
        let words = self
            .tokens
            .as_ref()
            .and_then(|_| self.words(record).ok())
            .filter(|words| !words.is_empty());
        Passage {
            ruler: Ruler::new(text, self.unit),
            tokens: words.and_then(|words| align(text, words)),
        }
    }

    fn unit_evidence(&self, records: &Records) -> Parsed<UnitEvidence> {
        let mut evidence = UnitEvidence::default();
        for &record in
            records.texts.iter().filter(|record| !record.is_ascii() || record.contains("\\u"))
        {
            let record = fields(record)?;
            let text = self.text(&record)?;
            if !text.is_ascii() {
                let Labelled { spans, other_spans, .. } = self.labelled(&record)?;
                evidence.add(&text, if other_spans.is_empty() { &spans } else { &other_spans });
            }
        }
        Ok(evidence)
    }

    /// Returns whether the record was annotated.
    fn read(&self, record: &Object, draft: &mut Draft) -> Parsed<bool> {
        let Labelled { field, spans, other_spans, is_annotated, note } = self.labelled(record)?;
        if let Some(note) = note.filter(|_| draft.options.annotator.is_none()) {
            draft.notes.count_unread(note, record.text);
        }
        let field = field.filter(|_| is_annotated);
        if draft.shape == Shape::Tags {
            return self.read_tags(record, field, draft).map(|()| true);
        }
        let text = self.text(record)?;
        if self.holds == Holds::Spans {
            return Ok(spans::read(&self.passage(record, &text), &spans, &other_spans, draft)?
                && is_annotated);
        }
        draft.push_text(&text)?;
        match (&self.holds, field) {
            (Holds::Marks(form), Some(field)) => form.read(field, draft)?,
            (Holds::Verdict(label), Some(field)) => {
                let is_rejected = record.word("answer") == "reject";
                draft.mark(
                    Target::Text,
                    &if is_rejected { negated(label) } else { label.clone() },
                    field.0,
                )?;
            }
            (Holds::Indicators(classes), _) => {
                for (class, value) in
                    classes.iter().filter_map(|class| Some((class, record.get(class)?)))
                {
                    if applies(value)? {
                        draft.mark(Target::Text, class, value.0)?;
                    }
                }
                return Ok(classes
                    .iter()
                    .any(|class| record.get(class).is_some_and(|value| !value.is_null())));
            }
            _ => {}
        }
        // spaCy takes a class that `cats` does not mention as unknown.
        Ok(is_annotated
            && !(self.holds == Holds::Marks(Form::Scores) && field.is_none_or(Json::is_empty)))
    }

    fn read_tags(&self, record: &Object, field: Option<Json>, draft: &mut Draft) -> Parsed<()> {
        let words = self.words(record)?;
        let tags = field.map_or(Ok(Vec::new()), Json::items)?;
        if tags.is_empty() {
            words.iter().try_for_each(|_| draft.tag("", record.text))?;
        } else if tags.len() != words.len() {
            return Err(Problem::new(format!(
                "this sentence has {} tokens but {} tags",
                words.len(),
                tags.len()
            )));
        }
        tags.iter().try_for_each(|tag| draft.tag(&tag.scalar()?, tag.0))?;
        draft.texts.push_words(words);
        Ok(())
    }
}

fn required<'a>(record: &Object<'a>, path: &str) -> Parsed<Json<'a>> {
    record.at(path).ok_or_else(|| {
        Problem::at(record.text, format!("this record has no field {}", quoted(path)))
    })
}
