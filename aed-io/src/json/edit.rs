//! Finding and changing the labels of a JSON record.

use std::ops::Range;

use aed_core::Target;

use super::marks::set_score;
use super::records::fields;
use super::schema::{Holds, Schema};
use super::spans::{self, Entry};
use super::value::{self, Json, Object, set_label};
use super::{Labelled, Ruler, negated, studio};
use crate::error::{Parsed, Problem, listed, quoted};
use crate::file::{Layout, Record};
use crate::patch::{Patches, spanning};
use crate::wanted::{Mark, Wanted};
use crate::{Format, OffsetUnit};

impl Layout for Schema {
    fn format(&self) -> Format {
        self.format
    }

    fn describe(&self) -> String {
        let input = match (&self.text, &self.tokens) {
            (Some(text), _) if self.holds != Holds::Tags => format!("text in {}", quoted(text)),
            (_, tokens) => format!("tokens in {}", quoted(tokens.as_deref().unwrap_or_default())),
        };
        let field = quoted(&self.label);
        match &self.holds {
            Holds::Nothing => format!("{input}, no labels"),
            Holds::Verdict(label) => format!("{input}, {} accepted or rejected", quoted(label)),
            Holds::Indicators(classes) => {
                format!("{input}, a field for each of {}", listed(classes))
            }
            Holds::Spans if self.unit == OffsetUnit::Chars => format!("{input}, spans in {field}"),
            Holds::Spans => format!("{input}, spans in {field}, offsets in {}", self.unit),
            Holds::Marks(_) | Holds::Tags => format!("{input}, labels in {field}"),
        }
    }

    fn locate<'a>(&self, record: &Record<'a>, target: Target) -> Option<&'a str> {
        let object = fields(record.text).ok()?;
        let Labelled { field, spans, .. } = self.labelled(&object).ok()?;
        let exact = || match &self.holds {
            Holds::Nothing => None,
            Holds::Marks(form) => {
                let class = match target {
                    Target::Class(class) if record.corpus.task() == aed_core::Task::Aspect => {
                        record.corpus.classes().get(class).map(str::to_owned)
                    }
                    _ => record.class(target),
                };
                form.locate(field?, class.as_deref())
            }
            Holds::Verdict(_) => Some(object.get("answer")?.content()),
            Holds::Indicators(_) => Some(object.get(&record.class(target)?)?.0),
            Holds::Tags => {
                let tags = field?.items().ok()?;
                let tags = tags.get(target.tokens()?)?;
                Some(spanning(tags.first()?.content(), tags.last()?.content(), record.text))
            }
            Holds::Spans => {
                let texts = record.corpus.texts();
                let ruler = Ruler::new(texts.text(record.item), self.unit);
                spans::locate(&spans, &ruler, &texts.extent(record.item, target))
            }
        };
        exact().or(field.map(|field| field.0))
    }

    fn edit(&self, record: &Record, wanted: &Wanted, patches: &mut Patches) -> Parsed<()> {
        let object = fields(record.text)?;
        let found = self.labelled(&object)?;
        let mut answer = "accept";
        match (&self.holds, wanted) {
            (Holds::Marks(form), Wanted::Marks(marks)) => {
                let new = form.write(found.field, Json(&self.model), marks, self.style)?;
                self.set_field(&object, found.field, new, patches)?;
                if let Some(key) = &self.companion {
                    object.set(
                        key,
                        value::string(record.conventions.name_of(marks)),
                        self.style,
                        patches,
                    );
                }
            }
            (Holds::Verdict(label), Wanted::Marks(marks)) => {
                answer = verdict(label, marks)?;
                if found.field.is_none() {
                    object.set(&self.label, value::string(label), self.style, patches);
                }
            }
            (Holds::Indicators(classes), Wanted::Marks(marks)) => {
                self.set_indicators(&object, classes, marks, patches)?
            }
            (Holds::Tags, Wanted::Tags(tags)) => {
                self.set_tags(&object, found.field, tags, patches)?
            }
            (Holds::Spans, Wanted::Spans(spans)) => {
                self.set_spans(record, &object, &found, spans, patches)?
            }
            _ => return Err(Problem::new("the file has no field for these labels")),
        }
        if self.format == Format::Prodigy && (object.get("answer").is_some() || answer != "accept")
        {
            object.set("answer", value::string(answer), self.style, patches);
        }
        Ok(())
    }

    fn remove(
        &self,
        whole: &str,
        records: &[Range<usize>],
        items: &[usize],
        patches: &mut Patches,
    ) {
        // In an array, a record goes with the comma after it; those at the end, with the one before.
        let at_end =
            items.iter().rev().zip((0..records.len()).rev()).take_while(|(a, b)| **a == *b).count();
        for &item in items {
            let Range { start, end } = records[item];
            let range = match item.checked_sub(1) {
                _ if !self.in_array => start..end,
                _ if item < records.len() - at_end => start..records[item + 1].start,
                Some(previous) => records[previous].end..end,
                None => start..end,
            };
            patches.replace(&whole[range], "");
        }
    }
}

fn verdict(label: &str, marks: &[Mark]) -> Parsed<&'static str> {
    match marks {
        [] => Ok("ignore"),
        [mark] if mark.name == label => Ok("accept"),
        [mark] if mark.name == negated(label) => Ok("reject"),
        _ => Err(Problem::new(format!("the file can only accept or reject {}", quoted(label)))),
    }
}

impl Schema {
    fn set_field(
        &self,
        record: &Object,
        old: Option<Json>,
        new: String,
        patches: &mut Patches,
    ) -> Parsed<()> {
        match (old, &self.control) {
            (Some(old), _) => patches.replace(old.0, new),
            (None, None) => record.set(&self.label, new, self.style, patches),
            (None, Some(control)) => {
                let results = control
                    .annotation(&studio::submitted(record)?)
                    .and_then(|own| own.get("result"));
                let added = [control.new_choices(new, self.style)];
                let results =
                    results.unwrap_or(Json("[]")).with_appended(added, self.style.comma())?;
                control.set_results(record, results, self.style, patches)?;
            }
        }
        Ok(())
    }

    fn set_indicators(
        &self,
        record: &Object,
        classes: &[String],
        marks: &[Mark],
        patches: &mut Patches,
    ) -> Parsed<()> {
        if let Some(lost) = marks.iter().find(|mark| !classes.contains(&mark.name)) {
            return Err(Problem::new(format!("the file has no field for {}", quoted(&lost.name))));
        }
        for class in classes {
            let is_wanted = marks.iter().any(|mark| mark.name == *class);
            match record.get(class).filter(|value| !value.is_null()) {
                Some(old) => set_score(old, is_wanted, patches)?,
                None if is_wanted => record.set(class, "1".to_owned(), self.style, patches),
                None => {}
            }
        }
        Ok(())
    }

    fn set_tags(
        &self,
        record: &Object,
        field: Option<Json>,
        tags: &[Option<String>],
        patches: &mut Patches,
    ) -> Parsed<()> {
        let old = field.map_or(Ok(Vec::new()), Json::items)?;
        if old.is_empty() {
            let bare = !self.model.contains('"');
            let new = tags
                .iter()
                .map(|tag| tag.as_ref().map_or("null".to_owned(), |tag| value::label(tag, bare)));
            return self.set_field(
                record,
                field,
                Json("[]").with_appended(new, self.style.comma())?,
                patches,
            );
        }
        let mut changed =
            old.into_iter().zip(tags).filter_map(|(old, new)| Some((old, new.as_ref()?)));
        changed.try_for_each(|(old, new)| set_label(old, new, patches))
    }

    fn set_spans(
        &self,
        record: &Record,
        object: &Object,
        found: &Labelled,
        wanted: &[(Range<usize>, String)],
        patches: &mut Patches,
    ) -> Parsed<()> {
        let passage = self.passage(object, record.corpus.texts().text(record.item));
        let list = found.field.unwrap_or(Json("[]"));
        let model = Json(&self.model).items()?.into_iter().next();
        let model = Entry::parse(
            model.ok_or_else(|| Problem::new("the file has no span to copy the form of"))?,
        )?;
        let model = (&model, spans::free_id(&list.items()?));
        let changes = spans::change(&found.spans, wanted, model, &passage, self.style)?;
        let new = changes.applied_to(list, &found.spans, &changes.added, self.style)?;
        if let Some(control) = &self.control {
            return control.set_results(object, new, self.style, patches);
        }
        if let Some(relations) = object.get("relations").filter(|relations| relations.is_list()) {
            patches.replace(
                relations.0,
                changes.applied_to(relations, &found.spans, &[], self.style)?,
            );
        }
        self.set_field(object, found.field, new, patches)
    }
}
