//! JSON values as slices of the file, so that each can be found and replaced where it stands.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer as _;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Parsed, Problem, quoted};
use crate::patch::{Patches, end_of, spanning};

/// The text of one value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Json<'a>(pub &'a str);

/// An object's fields, in order.
#[derive(Clone, Debug)]
pub(crate) struct Object<'a> {
    pub text: &'a str,
    pub fields: Vec<(Cow<'a, str>, Json<'a>)>,
}

/// A parser's error about `text`, placed at its line.
pub(crate) fn malformed(text: &str, error: &serde_json::Error) -> Problem {
    let line = text.split_inclusive('\n').take(error.line().max(1)).last().unwrap_or(text);
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    // Python writes these words unless told not to.
    let found = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    let is_not_finite = found.starts_with("NaN") || found.starts_with("Infinity");
    let hint = if is_not_finite { "; JSON has no NaN or Infinity, so write null" } else { "" };
    Problem::at(line, format!("this is not valid JSON: {cause} at column {}{hint}", error.column()))
}

struct Children;

impl<'a> Visitor<'a> for Children {
    type Value = Vec<Json<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::with_capacity(32);
        while let Some(item) = list.next_element::<&RawValue>()? {
            items.push(Json(item.get()));
        }
        Ok(items)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut parts = Vec::with_capacity(16);
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            parts.extend([Json(key.get()), Json(value.get())]);
        }
        Ok(parts)
    }
}

impl<'a> Json<'a> {
    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// Whether the value is null, or a string, list or object with nothing in it.
    pub fn is_empty(self) -> bool {
        let can_hold = self.is_list() || self.is_object() || self.is_string();
        self.is_null() || (can_hold && self.0[1..].trim_ascii_start().len() == 1)
    }

    pub fn unexpected(self, expected: &str) -> Problem {
        Problem::at(self.0, format!("expected {expected}, found {}", quoted(self.0)))
    }

    /// A string's content, or a number or boolean as written. Null is the empty string.
    #[inline(always)]
    pub fn scalar(self) -> Parsed<Cow<'a, str>> {
        match self.0.as_bytes() {
            [b'"', inner @ .., _] if inner.iter().all(|&byte| byte != b'\\') => {
                Ok(self.0[1..self.0.len() - 1].into())
            }
            [b'"', ..] => {
                serde_json::from_str(self.0).map(Cow::Owned).map_err(|e| malformed(self.0, &e))
            }
            [b'[' | b'{', ..] => Err(self.unexpected("a string or a number")),
            b"null" => Ok("".into()),
            _ => Ok(self.0.into()),
        }
    }

    /// The value without the quotes of a string.
    pub fn content(self) -> &'a str {
        if self.is_string() { &self.0[1..self.0.len() - 1] } else { self.0 }
    }

    /// A list's items, or an object's keys and values in turn.
    pub fn children(self) -> Parsed<Vec<Self>> {
        let mut parser = serde_json::Deserializer::from_str(self.0);
        let children =
            parser.deserialize_any(Children).and_then(|children| parser.end().map(|()| children));
        children.map_err(|error| malformed(self.0, &error))
    }

    /// A list's items. Null has none, and any other value is a list of itself.
    pub fn items(self) -> Parsed<Vec<Self>> {
        match self.is_list() {
            true => self.flat_items().map_or_else(|| self.children(), Ok),
            false => Ok(Vec::from_iter(Some(self).filter(|value| !value.is_null()))),
        }
    }

    /// The items of a list of scalars. Tokens and tags are most of a file, and the parser has already
    /// validated them along with their record, so they only need cutting at the commas.
    fn flat_items(self) -> Option<Vec<Self>> {
        let (bytes, mut items) = (self.0.as_bytes(), Vec::with_capacity(32));
        let mut at = 1;
        loop {
            let start = at;
            at += 1;
            match *bytes.get(start)? {
                b']' => return Some(items),
                b'[' | b'{' => return None,
                b',' | ..=b' ' => continue,
                b'"' => {
                    while *bytes.get(at)? != b'"' {
                        at += if bytes[at] == b'\\' { 2 } else { 1 };
                    }
                    at += 1;
                }
                _ => {
                    at +=
                        bytes[at..].iter().position(|byte| matches!(byte, b',' | b']' | ..=b' '))?
                }
            }
            items.push(Self(self.0.get(start..at)?));
        }
    }

    pub fn object(self) -> Parsed<Object<'a>> {
        if !self.is_object() {
            return Err(self.unexpected("a JSON object"));
        }
        let parts = self.children()?;
        let mut fields = Vec::with_capacity(parts.len() / 2);
        for &[key, value] in parts.as_chunks().0 {
            fields.push((key.scalar()?, value));
        }
        Ok(Object { text: self.0, fields })
    }

    /// A list or object with other entries, laid out as it was.
    pub fn with_entries(self, old: &[&str], new: &[String], comma: &str) -> String {
        let text = self.0;
        let (open, close) = if self.is_object() { ("{", "}") } else { ("[", "]") };
        let (Some(first), Some(last), true) =
            (old.first(), old.last(), text.starts_with(open) && !new.is_empty())
        else {
            return format!("{open}{}{close}", new.join(comma));
        };
        let (before, after) =
            (spanning(&text[..0], &first[..0], text), spanning(end_of(last), text, text));
        let between = match old {
            [first, second, ..] => spanning(end_of(first), &second[..0], text).to_owned(),
            _ if before.contains('\n') => format!(",{}", &before[1..]),
            _ => comma.to_owned(),
        };
        format!("{before}{}{after}", new.join(&between))
    }

    /// This list with more items at its end.
    pub fn with_appended(
        self,
        added: impl IntoIterator<Item = String>,
        comma: &str,
    ) -> Parsed<String> {
        let old = Vec::from_iter(self.items()?.iter().map(|item| item.0));
        let new = Vec::from_iter(old.iter().map(|&item| item.to_owned()).chain(added));
        Ok(self.with_entries(&old, &new, comma))
    }
}

impl<'a> Object<'a> {
    /// The last field of this name, as in every JSON library.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.fields.iter().rev().find(|(name, _)| name == key).map(|&(_, value)| value)
    }

    /// The first of these fields that the object has.
    pub fn any(&self, keys: &[&str]) -> Option<Json<'a>> {
        keys.iter().find_map(|key| self.get(key))
    }

    /// A field by its name, or by a path such as `meta.label`.
    pub fn at(&self, path: &str) -> Option<Json<'a>> {
        self.get(path).or_else(|| {
            let (key, rest) = path.split_once('.')?;
            self.get(key)?.object().ok()?.at(rest)
        })
    }

    /// A field as text; empty if it is missing or no scalar.
    pub fn word(&self, key: &str) -> Cow<'a, str> {
        self.get(key).and_then(|value| value.scalar().ok()).unwrap_or_default()
    }

    /// The items of a field; none if it is missing.
    pub fn list(&self, key: &str) -> Parsed<Vec<Json<'a>>> {
        self.get(key).map_or(Ok(Vec::new()), Json::items)
    }

    /// Replaces a field's value, or adds the field at the end.
    pub fn set(&self, path: &str, value: String, style: Style, patches: &mut Patches) {
        let inner = || {
            path.split_once('.').and_then(|(key, rest)| Some((self.get(key)?.object().ok()?, rest)))
        };
        if let Some(old) = self.get(path) {
            patches.replace(old.0, value);
        } else if let Some((inner, rest)) = inner() {
            inner.set(rest, value, style, patches);
        } else {
            let before_brace = self.text[..self.text.len() - 1].trim_ascii_end();
            let comma = if before_brace == "{" { "" } else { style.comma() };
            patches.replace(end_of(before_brace), format!("{comma}{}", style.field(path, &value)));
        }
    }
}

/// Whether a file puts a space after commas and colons, as Python does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub spaced: bool,
}

impl Style {
    pub fn comma(self) -> &'static str {
        if self.spaced { ", " } else { "," }
    }

    pub fn field(self, key: &str, value: &str) -> String {
        format!("{}:{}{value}", string(key), if self.spaced { " " } else { "" })
    }

    pub fn object<'a>(self, fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
        let fields = Vec::from_iter(fields.into_iter().map(|(key, value)| self.field(key, &value)));
        format!("{{{}}}", fields.join(self.comma()))
    }
}

pub(crate) fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A label as a number or boolean if the file's labels are `bare`, and else as a string.
pub(crate) fn label(text: &str, bare: bool) -> String {
    let can_be_bare =
        || matches!(text, "true" | "false") || text.parse::<serde_json::Number>().is_ok();
    if bare && can_be_bare() { text.to_owned() } else { string(text) }
}

/// Replaces a scalar by a label of the same JSON type, unless it already says that.
pub(crate) fn set_label(old: Json, new: &str, patches: &mut Patches) -> Parsed<()> {
    if old.scalar()? != new {
        patches.replace(old.0, label(new, !old.is_string()));
    }
    Ok(())
}
