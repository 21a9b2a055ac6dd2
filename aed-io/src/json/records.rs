//! Cuts a JSON file into its records.

use serde_json::value::RawValue;

use super::value::{Json, Object, malformed};
use crate::error::{Parsed, Problem};
use crate::limits;
use crate::source::too_long;

pub(super) struct Records<'a> {
    /// Each record, with its line break if it has a line of its own.
    pub texts: Vec<&'a str>,
    pub in_array: bool,
}

/// Whether a text opens as JSON does, and not as a line of text that starts with a bracket.
pub(crate) fn starts_like_json(text: &str) -> bool {
    let mut marks = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b'[' | b'"'))
    )
}

pub(super) fn split(text: &str) -> Parsed<Records<'_>> {
    let lines = || text.split_inclusive('\n').filter(|line| !line.trim_ascii().is_empty());
    let is_record = |line: &str| serde_json::from_str::<&RawValue>(line).is_ok();
    let mut records = Records { texts: Vec::new(), in_array: false };
    if lines().nth(1).is_some() && lines().next().is_some_and(is_record) {
        records.texts.extend(lines());
    } else {
        for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
            records.texts.push(value.map_err(|error| malformed(text, &error))?.get());
        }
        if let [only] = records.texts[..]
            && let Some(list) = wrapped_list(Json(only))
        {
            records = Records {
                texts: list.children()?.iter().map(|item| item.0).collect(),
                in_array: true,
            };
        }
    }
    records.texts.iter().try_for_each(|record| check_limits(record))?;
    Ok(records)
}

/// The array of records that a whole file is, or has under a key such as `data`.
fn wrapped_list(file: Json<'_>) -> Option<Json<'_>> {
    let holds_records =
        |value: &Json| value.is_list() && !value.0[1..].trim_ascii_start().starts_with('"');
    if file.is_list() {
        return Some(file).filter(holds_records);
    }
    let object = file.object().ok()?;
    object.any(&["data", "rows", "records", "examples", "items", "train"]).filter(holds_records)
}

fn check_limits(record: &str) -> Parsed<()> {
    if record.len() > limits::LINE_BYTES {
        return Err(too_long(record));
    }
    if memchr::memchr2_iter(b'[', b'{', record.as_bytes()).nth(limits::NESTING).is_none() {
        return Ok(());
    }
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, record.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > limits::NESTING {
            let limit = limits::NESTING;
            return Err(Problem::at(
                record,
                format!("this record is nested over the limit of {limit} levels"),
            ));
        }
    }
    Ok(())
}

/// A record's fields. spaCy's `[text, {annotations}]` reads as an object with a `text`.
pub(super) fn fields(record: &str) -> Parsed<Object<'_>> {
    let record = Json(record.trim_start_matches('\u{feff}').trim_ascii());
    if record.is_list()
        && let [text, annotations] = record.children()?[..]
        && text.is_string()
        && annotations.is_object()
    {
        let mut object = annotations.object()?;
        object.fields.insert(0, ("text".into(), text));
        return Ok(object);
    }
    record.object()
}
