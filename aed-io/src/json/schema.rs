//! Works out which tool wrote a JSON file, and where its records keep text and labels.

use aed_core::Task;

use super::marks::{Form, applies};
use super::records::{Records, fields};
use super::spans::START;
use super::studio::{self, Control};
use super::value::{Json, Object, Style};
use crate::columns::{self, LABEL, Role, TEXT, TOKENS};
use crate::error::{Parsed, Problem};
use crate::grid::SAMPLE_ROWS;
use crate::{Format, OffsetUnit, ReadOptions};

/// What the label field holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Holds {
    Nothing,
    Marks(Form),
    Tags,
    Spans,
    /// Prodigy's yes or no to one label, which is the same in the whole file.
    Verdict(String),
    /// A field for each of these classes.
    Indicators(Vec<String>),
}

#[derive(Debug)]
pub(crate) struct Schema {
    pub(super) format: Format,
    pub(super) in_array: bool,
    pub(super) style: Style,
    /// Paths of fields.
    pub(super) text: Option<String>,
    pub(super) tokens: Option<String>,
    pub(super) label: String,
    pub(super) holds: Holds,
    /// A field with the names of the label field's numbers, which must change with them.
    pub(super) companion: Option<String>,
    /// In Label Studio, what stands in place of a label field.
    pub(super) control: Option<Control>,
    /// The first filled label field, whose manner new ones copy.
    pub(super) model: String,
    pub(super) unit: OffsetUnit,
}

/// The first records, and the names of their fields.
struct Sample<'a> {
    records: Vec<Object<'a>>,
    names: Vec<String>,
}

impl<'a> Sample<'a> {
    fn new(records: Vec<Object<'a>>) -> Self {
        let keys = records.iter().flat_map(|record| &record.fields).map(|(key, _)| key);
        let names = aed_core::LabelSet::from_iter(keys.take(crate::limits::COLUMNS)).into();
        Self { records, names }
    }

    fn values(&self, path: &str) -> impl Iterator<Item = Json<'a>> {
        self.records
            .iter()
            .filter_map(move |record| record.at(path))
            .filter(|value| !value.is_empty())
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    /// The field that the user chose, or else one with a usual name and a fitting first value.
    fn find(
        &self,
        role: &Role,
        chosen: Option<&str>,
        fits: impl Fn(&str, Json) -> bool,
    ) -> Parsed<Option<String>> {
        if let Some(path) = chosen.filter(|path| self.values(path).next().is_some()) {
            return Ok(Some(path.to_owned()));
        }
        let is_eligible = |index: usize| {
            let name = &self.names[index];
            role.matches(name) && self.values(name).next().is_some_and(|value| fits(name, value))
        };
        Ok(role
            .find_among(&self.names, chosen, is_eligible)?
            .map(|index| self.names[index].clone()))
    }

    /// The text field, which may also be the only one with strings.
    fn text(&self, chosen: Option<&str>, label: Option<&str>) -> Parsed<Option<String>> {
        let found =
            self.find(&TEXT, chosen, |name, value| value.is_string() && Some(name) != label)?;
        let is_prose = |name: &&String| {
            Some(name.as_str()) != label
                && self.values(name).any(|v| v.is_string() && v.0.contains(' '))
        };
        Ok(found.or_else(
            || match Vec::from_iter(self.names.iter().take(100).filter(is_prose))[..] {
                [only] => Some(only.clone()),
                _ => None,
            },
        ))
    }

    fn tool(&self) -> Option<Format> {
        let answers =
            |record: &Object| matches!(&*record.word("answer"), "accept" | "reject" | "ignore");
        if self.records.iter().any(studio::is_task) {
            Some(Format::LabelStudio)
        } else if self.records.iter().any(answers)
            && ["spans", "accept", "label", "_input_hash"].iter().any(|key| self.has(key))
        {
            Some(Format::Prodigy)
        } else if self.has("Comments") {
            Some(Format::Doccano)
        } else {
            self.values("cats").next().filter(|cats| cats.is_object()).map(|_| Format::Spacy)
        }
    }
}

impl Schema {
    pub(super) fn infer(records: &Records, format: Format, options: &ReadOptions) -> Parsed<Self> {
        let all = || records.texts.iter().map(|record| fields(record));
        // Labels may start late in a file that was only partly annotated.
        let stride = records.texts.len() / SAMPLE_ROWS + 1;
        let spread = records
            .texts
            .iter()
            .enumerate()
            .filter(|(index, _)| *index < SAMPLE_ROWS || index % stride == 0);
        let sample = Sample::new(spread.map(|(_, record)| fields(record)).collect::<Parsed<_>>()?);
        let first =
            *records.texts.first().ok_or_else(|| Problem::new("the file has no records"))?;
        let plain = if records.in_array { Format::Json } else { Format::JsonLines };
        let mut schema = Self {
            format: match format {
                Format::Json | Format::JsonLines => sample.tool().unwrap_or(plain),
                _ => format,
            },
            in_array: records.in_array,
            style: Style { spaced: first.contains("\": ") },
            text: None,
            tokens: None,
            label: String::new(),
            holds: Holds::Nothing,
            companion: None,
            control: None,
            model: String::new(),
            unit: OffsetUnit::Chars,
        };
        if schema.format == Format::LabelStudio {
            schema.use_control(Control::choose(all(), options)?, &sample, options)?;
        } else {
            schema.find_fields(&sample, options).map_err(|problem| problem.within(first))?;
        }
        for record in all().take_while(|_| schema.holds != Holds::Nothing) {
            if let Some(model) = schema.first_filled(&record?)? {
                schema.model = model.0.to_owned();
                break;
            }
        }
        if schema.format == Format::Prodigy && schema.holds == Holds::Marks(Form::Single) {
            let label = Json(&schema.model).scalar()?.into_owned();
            if all().flatten().all(|record| {
                record.get(&schema.label).is_none() || record.word(&schema.label) == label
            }) {
                schema.holds = Holds::Verdict(label);
            }
        }
        Ok(schema)
    }

    fn first_filled<'a>(&self, record: &Object<'a>) -> Parsed<Option<Json<'a>>> {
        let Some(control) = &self.control else {
            return Ok(record.at(&self.label).filter(|value| !value.is_empty()));
        };
        for annotation in studio::submitted(record)? {
            if let Some(&result) = control.results(&annotation)?.first() {
                let model = if control.has_spans {
                    Some(result)
                } else {
                    result.object()?.at("value.choices")
                };
                return Ok(model.filter(|value| !value.is_empty()));
            }
        }
        Ok(None)
    }

    fn use_control(
        &mut self,
        control: Control,
        tasks: &Sample,
        options: &ReadOptions,
    ) -> Parsed<()> {
        let data = Sample::new(tasks.values("data").map(Json::object).collect::<Parsed<_>>()?);
        let chosen = options.text_column.as_deref().map(|path| path.trim_start_matches("data."));
        let chosen = chosen.or(Some(&*control.to_name).filter(|name| data.has(name)));
        let text = data.text(chosen, None)?.ok_or_else(|| TEXT.missing(&data.names))?;
        self.text = Some(format!("data.{text}"));
        self.label = control.name.clone();
        self.holds = if control.has_spans { Holds::Spans } else { Holds::Marks(Form::List) };
        self.control = Some(control);
        Ok(())
    }

    fn find_fields(&mut self, sample: &Sample, options: &ReadOptions) -> Parsed<()> {
        let (chosen_text, chosen_label) =
            (options.text_column.as_deref(), options.label_column.as_deref());
        let names_tokens =
            chosen_text.is_some_and(|path| sample.values(path).next().is_some_and(Json::is_list));
        self.tokens = sample
            .find(&TOKENS, chosen_text.filter(|_| names_tokens), |_, value| value.is_list())?;
        if self.tokens.is_none() && chosen_text.is_none() {
            self.tokens = sample.find(&TEXT, None, |_, value| value.is_list())?;
        }

        let classes = columns::several(&sample.names, chosen_label)?;
        let wants_tokens = options.task.map(Task::is_sequence);
        let fits_task = |name: &str, _: Json| {
            wants_tokens.is_none_or(|wanted| {
                wanted == matches!(self.classify(sample, name), Holds::Tags | Holds::Spans)
            })
        };
        let by_prodigy = ["spans", "accept", "label"]
            .into_iter()
            .filter(|_| self.format == Format::Prodigy && chosen_label.is_none());
        let mut by_prodigy = by_prodigy
            .filter(|key| sample.values(key).next().is_some_and(|value| fits_task(key, value)));
        let label = match by_prodigy.next() {
            _ if classes.is_some() => None,
            Some(key) => Some(key.to_owned()),
            None => match sample.find(&LABEL, chosen_label, fits_task)? {
                None if !options.allow_unlabelled => sample.find(&LABEL, None, |_, _| true)?,
                found => found,
            },
        };
        if !names_tokens {
            self.text = sample.text(chosen_text, label.as_deref())?;
        }
        if self.text.is_none() && self.tokens.is_none() {
            return Err(TEXT.missing(&sample.names));
        }

        let is_flag = |name: &&String| {
            let mut values = sample.values(name).peekable();
            !columns::ITEM.matches(name)
                && values.peek().is_some()
                && values.all(|v| columns::indicator(v.0).is_some())
        };
        let classes = match (classes, &label) {
            (Some(classes), _) => {
                classes.iter().map(|&index| sample.names[index].clone()).collect()
            }
            (None, None) if !options.allow_unlabelled => {
                Vec::from_iter(sample.names.iter().take(2_000).filter(is_flag).cloned())
            }
            _ => Vec::new(),
        };
        self.holds = match &label {
            Some(label) => self.classify(sample, label),
            None if classes.len() > 1 => Holds::Indicators(classes),
            None if options.allow_unlabelled => Holds::Nothing,
            None => return Err(LABEL.missing(&sample.names)),
        };
        if self.holds == Holds::Spans && self.text.is_none() {
            return Err(Problem::new(
                "spans by offset need the text that they point into; name it with --text-column",
            ));
        }
        self.label = label.unwrap_or_default();
        if self.holds == Holds::Marks(Form::Single) && options.label_names.is_none() {
            self.companion =
                sample.names.iter().find(|name| columns::is_companion(name, &self.label)).cloned();
        }
        Ok(())
    }

    fn classify(&self, sample: &Sample, label: &str) -> Holds {
        let Some(first) = sample.values(label).next() else { return Holds::Marks(Form::Single) };
        let parts = first.children().unwrap_or_default();
        let Some(&part) = parts.first() else { return Holds::Marks(Form::Single) };
        let lists = || sample.values(label).map(|value| value.items().unwrap_or_default());
        let has_tag_per_token = |tokens: &String| {
            let length = |record: &Object, path: &str| Some(record.at(path)?.items().ok()?.len());
            let equal = sample
                .records
                .iter()
                .filter(|record| length(record, tokens) == length(record, label));
            equal.count() * 2 >= lists().count()
        };
        let is_multi_hot = |list: Vec<Json>| {
            list.len() == parts.len()
                && list.iter().all(|&v| !v.is_string() && columns::indicator(v.0).is_some())
        };
        let has_start = |object: Object| object.any(START).is_some();
        if first.is_object() {
            let are_scores = parts
                .iter()
                .skip(1)
                .step_by(2)
                .all(|&value| !value.is_string() && applies(value).is_ok());
            Holds::Marks(if are_scores { Form::Scores } else { Form::PairMap })
        } else if part.is_list() || part.is_object() {
            let is_span = part.object().is_ok_and(has_start)
                || (part.is_list() && part.children().is_ok_and(|parts| parts.len() > 2));
            if is_span { Holds::Spans } else { Holds::Marks(Form::Pairs) }
        } else if self
            .tokens
            .as_ref()
            .is_some_and(|tokens| label.contains("tags") || has_tag_per_token(tokens))
        {
            Holds::Tags
        } else {
            Holds::Marks(if parts.len() > 1 && lists().all(is_multi_hot) {
                Form::MultiHot
            } else {
                Form::List
            })
        }
    }
}
