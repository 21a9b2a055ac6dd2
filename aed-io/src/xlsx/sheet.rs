//! Changes to a worksheet's XML that leave styles, formulas and all other cells alone.

use std::collections::BTreeMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::damaged;
use crate::error::{Parsed, Problem};
use crate::patch::Patches;

pub(super) enum RowChange {
    Dropped,
    /// New values by column.
    Cells(BTreeMap<usize, String>),
}

/// An element, as slices of its document.
struct Element<'a> {
    tag: BytesStart<'a>,
    whole: &'a str,
    opening: &'a str,
    inside: &'a str,
}

impl<'a> Element<'a> {
    /// The elements of this name, in any namespace, that are not inside one another.
    fn all(xml: &'a str, name: &str) -> Parsed<Vec<Self>> {
        let xml = xml.trim_start_matches('\u{feff}');
        let (mut reader, mut found) = (Reader::from_str(xml), Vec::new());
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(damaged)?;
            let opened = reader.buffer_position() as usize;
            let (tag, closing) = match event {
                Event::Eof => return Ok(found),
                Event::Empty(tag) if tag.local_name().as_ref() == name => (tag, opened),
                Event::Start(tag) if tag.local_name().as_ref() == name => {
                    let closing = reader.read_to_end(tag.name()).map_err(damaged)?.end as usize;
                    (tag, closing)
                }
                _ => continue,
            };
            let whole = &xml[start..reader.buffer_position() as usize];
            found.push(Self {
                tag,
                whole,
                opening: &xml[start..opened],
                inside: &xml[opened..closing],
            });
        }
    }

    fn attribute(&self, name: &str) -> Option<String> {
        let found = self
            .tag
            .attributes()
            .flatten()
            .find(|attribute| attribute.key.local_name().as_ref() == name)?;
        Some(found.normalized_value(XmlVersion::default()).ok()?.into_owned())
    }

    /// Makes the element say that it is at another place.
    fn renumber(&self, reference: &str, patches: &mut Patches) {
        if let Some(old) = self.attribute("r") {
            patches.replace(
                self.opening,
                self.opening.replacen(&format!(r#"r="{old}""#), &format!(r#"r="{reference}""#), 1),
            );
        }
    }
}

/// Where in the archive a sheet is.
pub(super) fn path(workbook: &str, relations: &str, name: &str) -> Parsed<String> {
    let lookup = |xml: &str, element: &str, (key, value): (&str, &str), wanted: &str| {
        let found = Element::all(xml, element)?
            .into_iter()
            .find(|element| element.attribute(key).as_deref() == Some(value));
        found
            .and_then(|element| element.attribute(wanted))
            .ok_or_else(|| damaged("a sheet is missing"))
    };
    let id = lookup(workbook, "sheet", ("name", name), "id")?;
    let target = lookup(relations, "Relationship", ("Id", &id), "Target")?;
    Ok(target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned))
}

/// A cell's name, such as `B7`, from its row and column counted from 0.
fn reference((row, column): (usize, usize)) -> String {
    let digits = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters = Vec::from_iter(digits.map(|rest| char::from(b'A' + (rest % 26) as u8)));
    format!("{}{}", String::from_iter(letters.iter().rev()), row + 1)
}

fn column_of(reference: &str) -> Option<usize> {
    let letters = reference.bytes().take_while(u8::is_ascii_alphabetic).take(3);
    letters
        .fold(0, |column, letter| column * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1)
        .checked_sub(1)
}

/// A cell's XML. Text is stored as an inline string, which is never run as a formula. A `typed`
/// value is stored as the number or boolean that it spells.
pub(super) fn cell(
    prefix: &str,
    place: (usize, usize),
    style: Option<String>,
    value: &str,
    typed: bool,
) -> String {
    let style = style
        .and_then(|style| style.parse::<u32>().ok())
        .map_or(String::new(), |style| format!(r#" s="{style}""#));
    let start = format!(r#"<{prefix}c r="{}"{style}"#, reference(place));
    let plain = |kind: &str, value: &str| {
        format!("{start}{kind}><{prefix}v>{value}</{prefix}v></{prefix}c>")
    };
    match value {
        "" => format!("{start}/>"),
        "TRUE" | "FALSE" if typed => plain(r#" t="b""#, if value == "TRUE" { "1" } else { "0" }),
        _ if typed
            && value
                .parse::<f64>()
                .is_ok_and(|number| number.is_finite() && number.to_string() == value) =>
        {
            plain("", value)
        }
        _ => {
            // XML has no way to write most control characters, so Excel has one of its own.
            let escaped = |c: char| match c {
                '\0'..' ' if c != '\n' && c != '\t' => format!("_x{:04X}_", u32::from(c)),
                _ => c.to_string(),
            };
            let text = String::from_iter(
                quick_xml::escape::escape(value.replace("_x", "_x005F_x")).chars().map(escaped),
            );
            format!(
                r#"{start} t="inlineStr"><{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is></{prefix}c>"#
            )
        }
    }
}

/// The sheet with its rows changed. Later rows move up into a dropped one only if nothing refers to
/// cells by their place; otherwise the row is left empty.
pub(super) fn changed(
    xml: &str,
    changes: &BTreeMap<usize, RowChange>,
    stands_alone: bool,
) -> Parsed<String> {
    let references = [
        "<f>",
        "<f ",
        ":f>",
        "mergeCell ",
        "hyperlink ",
        "tablePart ",
        "conditionalFormatting ",
        "dataValidation ",
        "rawing ",
    ];
    let moves_up = stands_alone && !references.iter().any(|mark| xml.contains(mark));
    let (mut patches, mut row, mut dropped) = (Patches::new(xml), 0, 0);
    for element in Element::all(xml, "row")? {
        row = element
            .attribute("r")
            .and_then(|number| number.parse::<usize>().ok()?.checked_sub(1))
            .unwrap_or(row);
        let to = row.saturating_sub(dropped);
        match changes.get(&row) {
            Some(RowChange::Dropped) if element.inside.contains("<f") => {
                return Err(Problem::new(format!(
                    "row {} has a formula, so it is not dropped",
                    row + 1
                )));
            }
            Some(RowChange::Dropped) if moves_up => {
                patches.replace(element.whole, "");
                dropped += 1;
            }
            Some(RowChange::Dropped) => patches.replace(element.inside, ""),
            Some(RowChange::Cells(values)) => {
                change_row(&element, to, values.clone(), &mut patches)?
            }
            None if dropped > 0 => change_row(&element, to, BTreeMap::new(), &mut patches)?,
            None => {}
        }
        row += 1;
    }
    Ok(patches.apply())
}

fn change_row(
    element: &Element,
    row: usize,
    mut values: BTreeMap<usize, String>,
    patches: &mut Patches,
) -> Parsed<()> {
    let name = element.tag.name();
    let prefix = name.0.strip_suffix("row").unwrap_or_default();
    element.renumber(&(row + 1).to_string(), patches);
    let added = |(column, value): (usize, String)| cell(prefix, (row, column), None, &value, true);
    let mut column = 0;
    for old in Element::all(element.inside, "c")? {
        column = old.attribute("r").and_then(|reference| column_of(&reference)).unwrap_or(column);
        patches.replace(
            &old.whole[..0],
            String::from_iter(values.extract_if(..column, |_, _| true).map(added)),
        );
        match values.remove(&column) {
            None => old.renumber(&reference((row, column)), patches),
            Some(_) if !Element::all(old.inside, "f")?.is_empty() => {
                return Err(Problem::new(format!(
                    "cell {} is a formula, so it is not changed",
                    reference((row, column))
                )));
            }
            Some(value) => {
                let typed = old.attribute("t").is_none_or(|kind| kind == "n" || kind == "b");
                patches.replace(
                    old.whole,
                    cell(prefix, (row, column), old.attribute("s"), &value, typed),
                );
            }
        }
        column += 1;
    }
    patches.replace(
        crate::patch::end_of(element.inside),
        String::from_iter(values.into_iter().map(added)),
    );
    Ok(())
}
