//! One finding, in the manner of a compiler.

use std::io::{self, Write};
use std::ops::Range;

use aed::core::{Target, Texts};
use aed::task::Annotation;
use aed::{Finding, FindingKind};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::style::{BOLD, DIM, GIVEN, SUGGESTED, WARNING, safe};

/// How many lines of a whole text are shown.
const TEXT_LINES: usize = 3;

pub fn write(out: &mut dyn Write, finding: &Finding, texts: &Texts) -> io::Result<()> {
    let place = finding
        .place
        .as_ref()
        .map_or_else(|| format!("item {}", finding.item), ToString::to_string);
    let certainty = match finding.confidence {
        Some(confidence) => format!(" (confidence {:.0}%)", (100.0 * confidence).min(99.0)),
        None if finding.suggested.is_some()
            && finding.add.is_empty()
            && finding.remove.is_empty() =>
        {
            String::new()
        }
        None => format!(" (score {:.3})", finding.score),
    };
    let (kind, change) = (finding.kind, change(finding, texts));
    writeln!(
        out,
        "\n{BOLD}{}:{BOLD:#} {WARNING}{kind}:{WARNING:#} {change}{DIM}{certainty}{DIM:#}",
        safe(&place)
    )?;
    match &finding.tokens {
        Some(tokens) => write_sentence(out, finding, tokens, texts),
        None => write_text(out, &finding.text),
    }
}

fn change(finding: &Finding, texts: &Texts) -> String {
    let given = format!("{GIVEN}{}{GIVEN:#}", safe(&finding.label));
    let suggested =
        finding.suggested.as_ref().map(|label| format!("{SUGGESTED}{}{SUGGESTED:#}", safe(label)));
    let class = finding
        .class
        .as_ref()
        .map_or(String::new(), |class| format!("{BOLD}{}{BOLD:#} ", safe(class)));
    match (finding.kind, suggested) {
        (FindingKind::WrongBoundary, Some(_)) => {
            let spans = |annotations: &[Annotation]| {
                let quoted = annotations.iter().filter_map(|annotation| {
                    let &Annotation::Span { start, end, ref label } = annotation else {
                        return None;
                    };
                    Some(format!(
                        "{label} \"{}\"",
                        texts.surface(finding.item as usize, Target::Span { start, end })
                    ))
                });
                safe(&Vec::from_iter(quoted).join(" + ")).into_owned()
            };
            format!(
                "{GIVEN}{}{GIVEN:#} should be {SUGGESTED}{}{SUGGESTED:#}",
                spans(&finding.remove),
                spans(&finding.add)
            )
        }
        (FindingKind::Missing, Some(_)) if finding.class.is_some() => {
            format!(
                "add {SUGGESTED}{}{SUGGESTED:#}",
                safe(&String::from_iter(finding.add.iter().map(ToString::to_string)))
            )
        }
        (FindingKind::Spurious, Some(_)) if finding.class.is_some() => {
            format!(
                "remove {GIVEN}{}{GIVEN:#}",
                safe(&String::from_iter(finding.remove.iter().map(ToString::to_string)))
            )
        }
        (FindingKind::Spelling, Some(suggested)) => {
            format!("{class}\"{given}\" should be \"{suggested}\"")
        }
        (_, Some(suggested)) => format!("{class}{given} should be {suggested}"),
        (_, None) => format!("{class}{given} is in doubt"),
    }
}

/// The terminal's width, less the margin.
fn columns() -> usize {
    terminal_size::terminal_size().map_or(100, |(width, _)| usize::from(width.0)).clamp(40, 160) - 6
}

/// The first lines of a whole text.
pub fn write_text(out: &mut dyn Write, text: &str) -> io::Result<()> {
    let (mut rest, columns) = (text.trim(), columns());
    for line in 1..=TEXT_LINES {
        let full = fitting(rest.chars(), columns);
        let end = rest[..full].rfind(' ').filter(|_| full < rest.len()).unwrap_or(full);
        let cut = if line == TEXT_LINES && end < rest.len() { " …" } else { "" };
        writeln!(out, "  {DIM}|{DIM:#} {}{cut}", safe(&rest[..end]))?;
        rest = rest[end..].trim_start();
        if rest.is_empty() {
            break;
        }
    }
    Ok(())
}

/// The stretch of the sentence around the finding, with a line of marks for each span in it.
fn write_sentence(
    out: &mut dyn Write,
    finding: &Finding,
    tokens: &Range<usize>,
    texts: &Texts,
) -> io::Result<()> {
    let (item, columns) = (finding.item as usize, columns());
    let bytes = |start, end| texts.extent(item, Target::Span { start, end });
    let marked = |annotations: &[Annotation], mark, style, word: &str| {
        Vec::from_iter(annotations.iter().filter_map(|annotation| match annotation {
            Annotation::Span { start, end, label } => {
                Some((bytes(*start, *end), mark, style, format!(" {word} {}", safe(label))))
            }
            _ => None,
        }))
    };
    let focus = bytes(tokens.start as u32, tokens.end as u32);
    let mut marks = Vec::new();
    if finding.kind == FindingKind::WrongBoundary {
        marks = [
            marked(&finding.remove, "-", GIVEN, "given"),
            marked(&finding.add, "^", SUGGESTED, "suggested"),
        ]
        .concat();
    }
    if marks.is_empty() {
        marks.push((focus.clone(), "^", WARNING, String::new()));
    }
    let text = texts.text(item);
    let spare = columns.saturating_sub(text[focus.clone()].width());
    let after = text[focus.end..][..fitting(text[focus.end..].chars(), spare / 2)].width();
    let start = focus.start - fitting(text[..focus.start].chars().rev(), spare - after.min(spare));
    let end = start + fitting(text[start..].chars(), columns);
    let (before, beyond) =
        (if start > 0 { "…" } else { "" }, if end < text.len() { "…" } else { "" });
    writeln!(out, "  {DIM}|{DIM:#} {before}{}{beyond}", safe(&text[start..end]))?;
    for (span, mark, style, note) in marks {
        let (from, to) = (span.start.clamp(start, end), span.end.clamp(start, end));
        let indent = " ".repeat(before.width() + safe(&text[start..from]).width());
        let line = mark.repeat(safe(&text[from..to]).width().max(1));
        writeln!(out, "  {DIM}|{DIM:#} {indent}{style}{line}{note}{style:#}")?;
    }
    Ok(())
}

/// How many bytes of the characters fit into some columns.
fn fitting(characters: impl Iterator<Item = char>, columns: usize) -> usize {
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(1);
        used <= columns
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}
