//! New JSON records, in the form that each tool imports.

use std::ops::Range;

use aed_core::Task;
use aed_task::Annotation;
use serde_json::{Map, Value, json};

use super::Writer;
use crate::error::Parsed;
use crate::json::Ruler;
use crate::{Format, OffsetUnit};

/// A span, in characters and in tokens.
struct Placed<'a> {
    characters: Range<usize>,
    tokens: Range<usize>,
    text: &'a str,
    label: &'a str,
}

impl Writer<'_> {
    pub(super) fn records(&self, format: Format) -> Parsed<Vec<String>> {
        let record = |item: usize| match format {
            Format::LabelStudio => Ok(self.label_studio(item)),
            Format::Doccano => Ok(self.doccano(item)),
            Format::Prodigy => Ok(self.prodigy(item)),
            Format::Spacy => Ok(self.spacy(item)),
            _ => self.plain(item),
        };
        (0..self.corpus.len()).map(|item| Ok(record(item)?.to_string())).collect()
    }

    /// The classes of a multi-label text, or the pairs of an aspect text.
    pub(super) fn classes(&self, item: usize) -> Value {
        let entries =
            self.corpus.annotations(item).into_iter().map(|annotation| match annotation {
                Annotation::Class { class, label: Some(label) } => json!([class, label]),
                Annotation::Class { class: name, .. } | Annotation::Text { label: name } => {
                    json!(name)
                }
                _ => Value::Null,
            });
        entries.collect()
    }

    fn spans(&self, item: usize, write: impl Fn(Placed) -> Value) -> Value {
        let texts = self.corpus.texts();
        let ruler = Ruler::new(texts.text(item), OffsetUnit::Chars);
        let spans = self.corpus.instances()[item].iter().map(|instance| {
            let bytes = texts.extent(item, instance.target);
            write(Placed {
                characters: ruler.offset(bytes.start)..ruler.offset(bytes.end),
                tokens: instance.target.tokens().unwrap_or_default(),
                text: &ruler.text[bytes],
                label: &self.corpus.labels()[instance.label],
            })
        });
        spans.collect()
    }

    fn triples(&self, item: usize) -> Value {
        self.spans(item, |span| json!([span.characters.start, span.characters.end, span.label]))
    }

    /// A record with the text, and the labels unless nobody annotated it.
    fn record(&self, item: usize, key: &str, labels: Value) -> Value {
        json!({ "text": self.corpus.texts().text(item), key: self.corpus.is_labelled(item).then_some(labels) })
    }

    fn writes_tags(&self) -> bool {
        self.corpus.task() == Task::Token
            || (self.corpus.task() == Task::Span && self.scheme.is_some())
    }

    fn plain(&self, item: usize) -> Parsed<Value> {
        if self.writes_tags() {
            let tags = Vec::from_iter(
                self.tags(item)?.into_iter().map(|tag| Some(tag).filter(|tag| !tag.is_empty())),
            );
            return Ok(
                json!({ "tokens": Vec::from_iter(self.corpus.texts().words(item)), "tags": tags }),
            );
        }
        Ok(match self.corpus.task() {
            Task::Text => self.record(item, "label", json!(self.names(item).next())),
            Task::MultiLabel | Task::Aspect => self.record(item, "labels", self.classes(item)),
            Task::Token | Task::Span => {
                let span = |span: Placed| json!({ "start": span.characters.start, "end": span.characters.end, "label": span.label });
                self.record(item, "spans", self.spans(item, span))
            }
        })
    }

    /// The schema of [`Self::plain`]'s records.
    #[cfg(feature = "parquet")]
    pub(super) fn parquet_schema(&self) -> String {
        let string = |name: &str| format!("optional binary {name} (UTF8);");
        let list = |name: &str, element: &str| {
            format!("optional group {name} (LIST) {{ repeated group list {{ {element} }} }}")
        };
        let span = format!(
            "optional group element {{ optional int64 start; optional int64 end; {} }}",
            string("label")
        );
        let fields = match self.corpus.task() {
            _ if self.writes_tags() => {
                [list("tokens", &string("element")), list("tags", &string("element"))]
            }
            Task::Text => [string("text"), string("label")],
            Task::MultiLabel => [string("text"), list("labels", &string("element"))],
            Task::Aspect => [string("text"), list("labels", &list("element", &string("element")))],
            Task::Token | Task::Span => [string("text"), list("spans", &span)],
        };
        format!("message corpus {{ {} }}", fields.join(" "))
    }

    fn has_spans(&self) -> bool {
        self.corpus.task() == Task::Span
    }

    fn doccano(&self, item: usize) -> Value {
        self.record(
            item,
            "label",
            if self.has_spans() { self.triples(item) } else { self.classes(item) },
        )
    }

    fn spacy(&self, item: usize) -> Value {
        if self.has_spans() {
            return self.record(item, "entities", self.triples(item));
        }
        let all = if self.corpus.task() == Task::Text {
            self.corpus.labels()
        } else {
            self.corpus.classes()
        };
        let mut cats = Map::from_iter(all.names().iter().map(|name| (name.clone(), json!(0.0))));
        cats.extend(self.names(item).map(|name| (name, json!(1.0))));
        self.record(item, "cats", cats.into())
    }

    fn prodigy(&self, item: usize) -> Value {
        let texts = self.corpus.texts();
        let text = texts.text(item);
        let answer = if self.corpus.is_labelled(item) { "accept" } else { "ignore" };
        if !self.has_spans() {
            return json!({ "text": text, "accept": self.classes(item), "answer": answer });
        }
        let ruler = Ruler::new(text, OffsetUnit::Chars);
        let tokens = texts.tokens()[item].iter().zip(texts.words(item)).enumerate().map(|(id, (bytes, word))| {
            let (start, end) = (bytes.start as usize, bytes.end as usize);
            let is_spaced = text[end..].starts_with(char::is_whitespace);
            json!({ "text": word, "start": ruler.offset(start), "end": ruler.offset(end), "id": id, "ws": is_spaced })
        });
        let spans = self.spans(item, |Placed { characters, tokens, label, .. }| {
            json!({
                "start": characters.start,
                "end": characters.end,
                "token_start": tokens.start,
                "token_end": tokens.end - 1,
                "label": label,
            })
        });
        json!({ "text": text, "tokens": Value::from_iter(tokens), "spans": spans, "answer": answer })
    }

    fn label_studio(&self, item: usize) -> Value {
        let result = |kind: &str, value: Value| json!({ "from_name": "label", "to_name": "text", "type": kind, "value": value });
        let results = if self.has_spans() {
            self.spans(item, |Placed { characters, text, label, .. }| {
                result("labels", json!({ "start": characters.start, "end": characters.end, "text": text, "labels": [label] }))
            })
        } else {
            let has_labels = !self.corpus.instances()[item].is_empty();
            Value::from_iter(
                has_labels.then(|| result("choices", json!({ "choices": self.classes(item) }))),
            )
        };
        let annotations =
            Vec::from_iter(self.corpus.is_labelled(item).then(|| json!({ "result": results })));
        json!({ "id": item + 1, "data": { "text": self.corpus.texts().text(item) }, "annotations": annotations })
    }
}
