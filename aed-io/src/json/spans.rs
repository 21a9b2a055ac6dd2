//! Spans by offset, as lists `[start, end, type]` or as objects.

use std::ops::Range;

use aed_core::Target;

use super::offsets::Ruler;
use super::value::{self, Json, Object, Style, set_label};
use crate::OffsetUnit;
use crate::draft::Draft;
use crate::error::{Parsed, Problem};
use crate::patch::Patches;
use crate::spelling::integer;
use crate::tokenise::{covering, tokenise, trimmed};
use crate::wanted::pair_up;

pub(super) const START: &[&str] = &["start", "start_offset", "startOffset", "start_char", "begin"];
const END: &[&str] = &["end", "end_offset", "endOffset", "end_char"];
const LABEL: &[&str] = &["label", "labels", "type", "tag", "entity_type", "entity_group", "entity"];

/// One span as written.
pub(super) struct Entry<'a> {
    /// The item of the list.
    pub whole: Json<'a>,
    /// The object that has the offsets; in Label Studio, the `value` of `whole`.
    holder: Option<Object<'a>>,
    start: Json<'a>,
    end: Json<'a>,
    label: Json<'a>,
}

/// One text with the ranges of the tokens that its file gives.
pub(super) struct Passage<'a> {
    pub ruler: Ruler<'a>,
    pub tokens: Option<Vec<Range<usize>>>,
}

impl<'a> Entry<'a> {
    pub fn parse(whole: Json<'a>) -> Parsed<Self> {
        let (holder, parts) = if whole.is_object() {
            let object = whole.object()?;
            let holder =
                object.get("value").and_then(|value| value.object().ok()).unwrap_or(object);
            let parts =
                [START, END, LABEL].into_iter().filter_map(|keys| holder.any(keys)).collect();
            (Some(holder), parts)
        } else {
            (None, whole.items()?)
        };
        match parts[..] {
            [start, end, label, ..] => Ok(Self { whole, holder, start, end, label }),
            _ => Err(whole.unexpected("a span with a start, an end and a label")),
        }
    }

    fn field(&self, key: &str) -> Option<Json<'a>> {
        self.holder.as_ref()?.get(key).filter(|value| !value.is_null())
    }

    /// The span's bytes, if its offsets lie in the text and agree with any copy of the span's text.
    pub fn bytes(&self, ruler: &Ruler) -> Option<Range<usize>> {
        let offset = |value: Json| usize::try_from(integer(value.content())?).ok();
        let bytes = ruler.bytes(&(offset(self.start)?..offset(self.end)?))?;
        let Some(copy) = self.field("text") else { return Some(bytes) };
        // Label Studio writes a line break in its copy as a backslash and an `n`.
        let squeezed = |text: &str| text.replace("\\n", "").replace(char::is_whitespace, "");
        let (copy, own) = (copy.scalar().ok()?, &ruler.text[bytes.clone()]);
        (copy == own || squeezed(&copy) == squeezed(own)).then_some(bytes)
    }

    /// The entry's text with other types, and at other bytes if it is to move.
    fn rewritten(
        &self,
        to: Option<&Range<usize>>,
        labels: &[&str],
        passage: &Passage,
        style: Style,
    ) -> Parsed<String> {
        let mut patches = Patches::new(self.whole.0);
        for (key, new) in to.map(|bytes| placement(bytes, passage)).unwrap_or_default() {
            let old = match key {
                "start" => Some(self.start),
                "end" => Some(self.end),
                _ => self.field(key),
            };
            old.into_iter().for_each(|old| patches.replace(old.0, &new));
        }
        match (&self.label.items()?[..], labels) {
            (&[old], &[new]) => set_label(old, new, &mut patches)?,
            (old, _) => {
                let old = Vec::from_iter(old.iter().map(|label| label.0));
                let new = Vec::from_iter(labels.iter().map(|label| value::string(label)));
                patches.replace(self.label.0, self.label.with_entries(&old, &new, style.comma()));
            }
        }
        Ok(patches.apply())
    }

    /// A new span in the form of this one, without what was true of this one only.
    fn imitated(
        &self,
        bytes: &Range<usize>,
        label: &str,
        id: usize,
        passage: &Passage,
        style: Style,
    ) -> Parsed<String> {
        let place = placement(bytes, passage);
        let placed =
            |key: &str| place.iter().find(|(name, _)| *name == key).map(|(_, value)| value.clone());
        let bare = self.label.items()?.first().is_some_and(|label| !label.is_string());
        let label = value::label(label, bare);
        let label = if self.label.is_list() { format!("[{label}]") } else { label };
        let Some(holder) = &self.holder else {
            let parts =
                Vec::from_iter(placed("start").into_iter().chain(placed("end")).chain([label]));
            return Ok(format!("[{}]", parts.join(style.comma())));
        };
        let own = |key: &str, old: Json| match key {
            _ if START.contains(&key) => placed("start"),
            _ if END.contains(&key) => placed("end"),
            _ if std::ptr::eq(old.0, self.label.0) => Some(label.clone()),
            "id" if old.is_string() => Some(format!("\"aed{id}\"")),
            "id" => Some(id.to_string()),
            "from_name" | "to_name" | "type" => Some(old.0.to_owned()),
            _ => placed(key),
        };
        let copy = |object: &Object, own: &dyn Fn(&str, Json) -> Option<String>| {
            style.object(
                object.fields.iter().filter_map(|(key, old)| Some((&**key, own(key, *old)?))),
            )
        };
        let outer = |key: &str, old: Json| {
            if std::ptr::eq(old.0, holder.text) { Some(copy(holder, &own)) } else { own(key, old) }
        };
        Ok(copy(&self.whole.object()?, &outer))
    }
}

/// The fields that say where a span is.
fn placement(
    bytes: &Range<usize>,
    Passage { ruler, tokens }: &Passage,
) -> Vec<(&'static str, String)> {
    let mut fields = vec![
        ("start", ruler.offset(bytes.start).to_string()),
        ("end", ruler.offset(bytes.end).to_string()),
        ("text", value::string(&ruler.text[bytes.clone()])),
    ];
    if let Some(tokens) = tokens {
        let first = tokens.partition_point(|token| token.end <= bytes.start);
        let last = tokens.partition_point(|token| token.start < bytes.end).saturating_sub(1);
        fields.extend([("token_start", first.to_string()), ("token_end", last.to_string())]);
    }
    fields
}

/// Counts, for each unit, the spans that speak against it.
#[derive(Default)]
pub(super) struct UnitEvidence {
    misplaced: [usize; 3],
    ragged: [usize; 3],
}

impl UnitEvidence {
    const UNITS: [OffsetUnit; 3] = [OffsetUnit::Chars, OffsetUnit::Utf16, OffsetUnit::Bytes];

    pub fn add(&mut self, text: &str, entries: &[Entry]) {
        for (index, unit) in Self::UNITS.into_iter().enumerate() {
            let ruler = Ruler::new(text, unit);
            for entry in entries {
                match entry.bytes(&ruler) {
                    None => self.misplaced[index] += 1,
                    Some(bytes) if entry.field("text").is_none() && ruler.is_ragged(&bytes) => {
                        self.ragged[index] += 1
                    }
                    Some(_) => {}
                }
            }
        }
    }

    /// The declared unit, unless it misplaces spans that another one places; else the best fit.
    pub fn unit(&self, declared: Option<OffsetUnit>) -> Parsed<OffsetUnit> {
        // Any offset is valid in bytes, so they must fit without exception.
        let is_candidate = |&index: &usize| index < 2 || self.misplaced[2] + self.ragged[2] == 0;
        let best = (0..3)
            .filter(is_candidate)
            .min_by_key(|&i| self.misplaced[i] + self.ragged[i])
            .unwrap_or(0);
        let own = Self::UNITS.iter().position(|&unit| Some(unit) == declared).unwrap_or(best);
        if self.misplaced[own] > 0 && self.misplaced[best] == 0 {
            let (own, best) = (Self::UNITS[own], Self::UNITS[best]);
            return Err(Problem::new(format!(
                "the spans do not fit their texts in {own}, but do with --offset-unit {best}"
            )));
        }
        Ok(Self::UNITS[own])
    }
}

/// Adds a text with its spans. Tokens also end at the edges of `others`, the spans of other
/// annotators, so that all of them see the same tokens. Returns whether every span found its place.
pub(super) fn read(
    passage: &Passage,
    entries: &[Entry],
    others: &[Entry],
    draft: &mut Draft,
) -> Parsed<bool> {
    let text = passage.ruler.text;
    let (mut spans, mut all_placed) = (Vec::new(), true);
    for entry in entries {
        let Some(written) = entry.bytes(&passage.ruler) else {
            draft.notes.count_unread(
                "spans whose offsets do not fit the text, so that the text is not checked",
                entry.whole.0,
            );
            all_placed = false;
            continue;
        };
        let bytes = trimmed(text, written.clone());
        if bytes.is_empty() {
            draft.notes.count("spans with nothing in them, not checked", entry.whole.0);
            continue;
        }
        if bytes != written {
            draft
                .notes
                .count("spans that start or end with white space, read without it", entry.whole.0);
        }
        spans.push((bytes, entry));
    }
    let mut edges = Vec::from_iter(spans.iter().map(|(bytes, _)| bytes.clone()));
    edges.sort_by_key(|bytes| bytes.start);
    if let Some((_, first)) =
        spans.first().filter(|_| edges.windows(2).any(|pair| pair[1].start < pair[0].end))
    {
        draft.notes.count("texts with nested or overlapping spans, all kept", first.whole.0);
    }
    edges.extend(others.iter().filter_map(|entry| entry.bytes(&passage.ruler)));
    let tokens = tokenise(text, passage.tokens.as_deref(), &edges);
    draft.texts.push_tokenised(text, &tokens)?;
    for (bytes, entry) in spans {
        let (start, end) = covering(&tokens, &bytes);
        for label in entry.label.items()? {
            draft.mark(Target::Span { start, end }, &label.scalar()?, label.0)?;
        }
    }
    Ok(all_placed)
}

/// The type of the span at these bytes.
pub(super) fn locate<'a>(
    entries: &[Entry<'a>],
    ruler: &Ruler,
    bytes: &Range<usize>,
) -> Option<&'a str> {
    let is_there =
        |entry: &&Entry| entry.bytes(ruler).is_some_and(|own| trimmed(ruler.text, own) == *bytes);
    Some(entries.iter().find(is_there)?.label.items().ok()?.first()?.content())
}

/// What becomes of a list of spans.
pub(super) struct Changes {
    /// For each entry, its new text; none if it goes.
    pub kept: Vec<Option<String>>,
    pub added: Vec<String>,
}

/// A span that changes its type or moves an edge keeps its entry, and so its id and relations.
/// `free_id` and those after it are not in use.
pub(super) fn change(
    entries: &[Entry],
    wanted: &[(Range<usize>, String)],
    (model, free_id): (&Entry, usize),
    passage: &Passage,
    style: Style,
) -> Parsed<Changes> {
    let mut old = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let bytes = entry.bytes(&passage.ruler).map(|bytes| trimmed(passage.ruler.text, bytes));
        if let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) {
            let labels = entry.label.items()?;
            for label in &labels {
                old.push((index, bytes.clone(), label.scalar()?, labels.len() == 1));
            }
        }
    }
    let same_place = |a: usize, b: usize| old[a].1 == wanted[b].0;
    let same = |a: usize, b: usize| same_place(a, b) && old[a].2 == wanted[b].1;
    let overlap = |a: usize, b: usize| {
        old[a].3 && old[a].1.start < wanted[b].0.end && wanted[b].0.start < old[a].1.end
    };
    let (successors, added) = pair_up(old.len(), wanted.len(), &[&same, &same_place, &overlap]);

    let mut kept = Vec::from_iter(entries.iter().map(|entry| Some(entry.whole.0.to_owned())));
    for own in Vec::from_iter(old.iter().zip(successors)).chunk_by(|a, b| a.0.0 == b.0.0) {
        let (index, bytes) = (own[0].0.0, &own[0].0.1);
        let spans =
            Vec::from_iter(own.iter().filter_map(|(_, successor)| Some(&wanted[(*successor)?])));
        let labels = Vec::from_iter(spans.iter().map(|(_, label)| label.as_str()));
        let rewrite = |(to, _): &&(Range<usize>, String)| {
            entries[index].rewritten((to != bytes).then_some(to), &labels, passage, style)
        };
        kept[index] = spans.first().map(rewrite).transpose()?;
    }
    let new = |(id, index): (usize, usize)| {
        model.imitated(&wanted[index].0, &wanted[index].1, id, passage, style)
    };
    Ok(Changes { kept, added: (free_id..).zip(added).map(new).collect::<Parsed<_>>()? })
}

fn id_of(item: Json<'_>) -> Option<&str> {
    Some(item.object().ok()?.get("id")?.content())
}

/// A number above that of every id among these items.
pub(super) fn free_id(items: &[Json]) -> usize {
    let number = |&item: &Json| id_of(item)?.trim_start_matches("aed").parse::<u32>().ok();
    items.iter().filter_map(number).max().map_or(0, |highest| highest as usize + 1)
}

impl Changes {
    /// The new text of a list that holds the entries, or relations between them, among other
    /// things. A relation goes with either of its spans.
    pub fn applied_to(
        &self,
        list: Json,
        entries: &[Entry],
        added: &[String],
        style: Style,
    ) -> Parsed<String> {
        let gone = entries.iter().zip(&self.kept).filter(|(_, new)| new.is_none());
        let gone = Vec::from_iter(gone.filter_map(|(entry, _)| id_of(entry.whole)));
        let dangles = |item: Json| {
            let ends = item.object().map(|object| ["from_id", "to_id"].map(|key| object.get(key)));
            ends.is_ok_and(|ends| ends.iter().flatten().any(|end| gone.contains(&end.content())))
        };
        let old = Vec::from_iter(list.items()?.iter().map(|item| item.0));
        let mut changed = entries.iter().zip(&self.kept).peekable();
        let new = old.iter().filter_map(|&item| {
            match changed.next_if(|(entry, _)| std::ptr::eq(entry.whole.0, item)) {
                Some((_, new)) => new.clone(),
                None => (!dangles(Json(item))).then(|| item.to_owned()),
            }
        });
        let new = Vec::from_iter(new.chain(added.iter().cloned()));
        Ok(if new == old {
            list.0.to_owned()
        } else {
            list.with_entries(&old, &new, style.comma())
        })
    }
}
