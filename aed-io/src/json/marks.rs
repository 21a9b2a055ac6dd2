//! Labels of whole texts in JSON: one label, a list, pairs, or a value for each class.

use aed_core::Target;

use super::value::{self, Json, Style, set_label};
use crate::columns::{indicator, indicator_like};
use crate::draft::Draft;
use crate::error::{Parsed, Problem, quoted};
use crate::patch::{Patches, spanning};
use crate::wanted::{Mark, pair_marks};

const CLASS_KEYS: &[&str] = &["aspect", "category", "class", "term", "target"];
const LABEL_KEYS: &[&str] = &["polarity", "sentiment", "label", "value"];

/// How a field holds the labels of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// `"a"` or `3`.
    Single,
    /// `["a", "b"]`.
    List,
    /// `[0, 1, 1]`, with a place for each class.
    MultiHot,
    /// `{"a": 1.0, "b": 0.0}`.
    Scores,
    /// `[["room", "POS"]]`, or objects with a class and a label.
    Pairs,
    /// `{"room": "POS"}`.
    PairMap,
}

/// One label, or one class with its label.
struct Entry<'a> {
    whole: &'a str,
    name: Json<'a>,
    value: Option<Json<'a>>,
}

impl Entry<'_> {
    fn mark(&self) -> Parsed<Mark> {
        let value = self.value.map(|value| value.scalar().map(String::from)).transpose()?;
        Ok(Mark { name: self.name.scalar()?.into(), value })
    }
}

/// Whether a score says that its class applies.
pub(super) fn applies(score: Json) -> Parsed<bool> {
    let text = score.scalar()?;
    let number = || text.parse::<f64>().ok().filter(|p| (0.0..=1.0).contains(p)).map(|p| p >= 0.5);
    indicator(&text).or_else(number).ok_or_else(|| score.unexpected("a value from 0 to 1"))
}

/// Makes a score say yes or no, in its own manner.
pub(super) fn set_score(score: Json, wanted: bool, patches: &mut Patches) -> Parsed<()> {
    if applies(score)? != wanted {
        let model = score.scalar()?;
        let new = indicator_like(if model.contains('.') { "1.0" } else { &model }, wanted);
        patches.replace(score.0, value::label(new, !score.is_string()));
    }
    Ok(())
}

fn pair(entry: Json<'_>) -> Parsed<Entry<'_>> {
    let parts = if entry.is_object() {
        let object = entry.object()?;
        Vec::from_iter([CLASS_KEYS, LABEL_KEYS].into_iter().filter_map(|keys| object.any(keys)))
    } else {
        entry.items()?
    };
    match parts[..] {
        [name, label] => Ok(Entry { whole: entry.0, name, value: Some(label) }),
        _ => Err(entry.unexpected("a class and its label")),
    }
}

impl Form {
    fn entries(self, field: Json<'_>) -> Parsed<Vec<Entry<'_>>> {
        match self {
            _ if field.is_null() => Ok(Vec::new()),
            Self::Pairs => field.items()?.into_iter().map(pair).collect(),
            Self::Scores | Self::PairMap if !field.is_object() => {
                Err(field.unexpected("a JSON object"))
            }
            Self::Scores | Self::PairMap => {
                let entry = |&[name, value]: &[Json<'_>; 2]| {
                    (spanning(name.0, value.0, field.0), name.0.len(), value.0.len())
                };
                let slices = Vec::from_iter(field.children()?.as_chunks().0.iter().map(entry));
                Ok(Vec::from_iter(slices.into_iter().map(|(whole, name, value)| Entry {
                    whole,
                    name: Json(&whole[..name]),
                    value: Some(Json(&whole[whole.len() - value..])),
                })))
            }
            _ => Ok(field
                .items()?
                .into_iter()
                .map(|name| Entry { whole: name.0, name, value: None })
                .collect()),
        }
    }

    pub fn read(self, field: Json, draft: &mut Draft) -> Parsed<()> {
        if self == Self::Single && !field.is_list() {
            return draft.mark(Target::Text, &field.scalar()?, field.0);
        }
        for (place, Entry { whole, name, value }) in self.entries(field)?.into_iter().enumerate() {
            match (self, value) {
                (Self::MultiHot, _) if applies(name)? => {
                    draft.mark(Target::Text, &place.to_string(), whole)?
                }
                (Self::MultiHot, _) => {}
                (Self::Scores, Some(score)) if !applies(score)? => {}
                (Self::Pairs | Self::PairMap, Some(label)) => {
                    draft.mark_pair(&name.scalar()?, &label.scalar()?, whole)?
                }
                _ => draft.mark(Target::Text, &name.scalar()?, whole)?,
            }
        }
        Ok(())
    }

    /// The label of a class, or the text's only label.
    pub fn locate<'a>(self, field: Json<'a>, class: Option<&str>) -> Option<&'a str> {
        let is_wanted = |entry: &Entry| match (class, entry.value) {
            (Some(class), _) => {
                entry.name.scalar().is_ok_and(|name| name.trim().eq_ignore_ascii_case(class))
            }
            (None, Some(score)) => applies(score).unwrap_or(false),
            (None, None) => true,
        };
        let entry = self
            .entries(field)
            .ok()?
            .into_iter()
            .find(is_wanted)
            .filter(|_| self != Self::MultiHot)?;
        Some(entry.value.filter(|_| self != Self::Scores).unwrap_or(entry.name).content())
    }

    /// The field's new text. `model` is a filled field of the same file, whose manner is copied.
    pub fn write(
        self,
        field: Option<Json>,
        model: Json,
        marks: &[Mark],
        style: Style,
    ) -> Parsed<String> {
        let models = self.entries(model)?;
        let model_entry = models
            .first()
            .ok_or_else(|| Problem::new("the file has no label to copy the form of"))?;
        match (self, field.filter(|field| !field.is_null())) {
            (Self::MultiHot | Self::Scores, Some(field)) if !field.is_empty() => {
                self.write_scores(field, marks, style)
            }
            (Self::MultiHot | Self::Scores, _) => self.write_scores(model, marks, style),
            (Self::Single | Self::List, field)
                if marks.len() <= 1 && !field.unwrap_or(model).is_list() =>
            {
                let new = |mark: &Mark| {
                    value::label(&mark.name, !field.unwrap_or(model_entry.name).is_string())
                };
                Ok(marks
                    .first()
                    .map_or_else(|| if self == Self::List { "[]" } else { "null" }.to_owned(), new))
            }
            (_, field) => {
                let field = field.unwrap_or(Json(if self == Self::PairMap { "{}" } else { "[]" }));
                let entries = self.entries(field)?;
                let old = entries.iter().map(Entry::mark).collect::<Parsed<Vec<_>>>()?;
                let (successors, added) = pair_marks(&old, marks);
                let mut new = Vec::new();
                for (entry, successor) in entries.iter().zip(successors) {
                    if let Some(mark) = successor.map(|index| &marks[index]) {
                        new.push(rewritten(entry, mark)?);
                    } else if entry.value.unwrap_or(entry.name).is_empty() {
                        new.push(entry.whole.to_owned());
                    }
                }
                for index in added {
                    new.push(rewritten(model_entry, &marks[index])?);
                }
                if self == Self::PairMap
                    && marks.windows(2).any(|pair| pair[0].name == pair[1].name)
                {
                    return Err(Problem::new("this field holds only one label for each class"));
                }
                let old = Vec::from_iter(entries.iter().map(|entry| entry.whole));
                Ok(field.with_entries(&old, &new, style.comma()))
            }
        }
    }

    fn write_scores(self, field: Json, marks: &[Mark], style: Style) -> Parsed<String> {
        let mut left = Vec::from_iter(marks.iter().map(|mark| &*mark.name));
        let (entries, mut new) = (self.entries(field)?, Vec::new());
        for (place, entry) in entries.iter().enumerate() {
            let mut patches = Patches::new(entry.whole);
            let class =
                if self == Self::Scores { entry.name.scalar()? } else { place.to_string().into() };
            let is_exact = left.contains(&&*class);
            let found = left.iter().position(|name| match is_exact {
                true => *name == class,
                false => {
                    name.eq_ignore_ascii_case(class.trim())
                        && entries.iter().all(|other| other.name.content() != *name)
                }
            });
            if let Some(name) = found.map(|at| left.remove(at)).filter(|_| self == Self::Scores) {
                set_label(entry.name, name, &mut patches)?;
            }
            set_score(entry.value.unwrap_or(entry.name), found.is_some(), &mut patches)?;
            new.push(patches.apply());
        }
        for class in left {
            let model = entries.first().and_then(|entry| entry.value);
            let model = model.ok_or_else(|| {
                Problem::new(format!("the list has no place for {}", quoted(class)))
            })?;
            new.push(style.field(
                class,
                &value::label(indicator_like(model.content(), true), !model.is_string()),
            ));
        }
        let old = Vec::from_iter(entries.iter().map(|entry| entry.whole));
        Ok(field.with_entries(&old, &new, style.comma()))
    }
}

/// An entry's text with another mark.
fn rewritten(entry: &Entry, mark: &Mark) -> Parsed<String> {
    let mut patches = Patches::new(entry.whole);
    // An object's other fields, such as offsets, are about its old class.
    if let (true, Some(label)) = (Json(entry.whole).is_object(), &mark.value)
        && !entry.name.scalar()?.trim().eq_ignore_ascii_case(mark.name.trim())
    {
        let object = Json(entry.whole).object()?;
        let key = |keys: &[&'static str]| {
            keys.iter().copied().find(|key| object.get(key).is_some()).unwrap_or(keys[0])
        };
        let bare = entry.value.is_some_and(|value| !value.is_string());
        let fields = [
            (key(CLASS_KEYS), value::string(&mark.name)),
            (key(LABEL_KEYS), value::label(label, bare)),
        ];
        return Ok(Style { spaced: entry.whole.contains("\": ") }.object(fields));
    }
    set_label(entry.name, &mark.name, &mut patches)?;
    if let Some((old, new)) = entry.value.zip(mark.value.as_ref()) {
        set_label(old, new, &mut patches)?;
    }
    Ok(patches.apply())
}
