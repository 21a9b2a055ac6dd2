//! A question's text and labels as lines of a given width.

use aed::Task;
use aed::review::{Draft, Question, tokens_of};
use aed::task::Annotation;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::render::style::safe;

pub const PLAIN: Style = Style::new();
pub const DIM: Style = PLAIN.add_modifier(Modifier::DIM);
pub const BOLD: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const SELECTED: Style = PLAIN.add_modifier(Modifier::REVERSED);
pub const GIVEN: Style = BOLD.fg(Color::Red);
pub const ANSWER: Style = BOLD.fg(Color::Green);
pub const DOUBT: Style = BOLD.fg(Color::Yellow);

/// What stands before the rows of words, given labels and answers.
const MARGINS: [&str; 3] = ["        ", "given   ", "answer  "];

/// Text from a file, made safe for the terminal.
pub fn span(text: &str, style: Style) -> Span<'static> {
    Span::styled(safe(text).into_owned(), style)
}

/// Breaks styled text into lines, at spaces where it can. Later lines are indented like the first.
pub fn wrap(margin: Span<'static>, parts: &[(&str, Style)], width: usize) -> Vec<Line<'static>> {
    let indent = margin.width();
    let room = width.saturating_sub(indent).max(2);
    let (mut lines, mut line, mut used) = (Vec::new(), Line::from(margin), 0);
    for &(text, style) in parts {
        for mut word in safe(text).split_inclusive(' ') {
            while !word.is_empty() {
                let mut columns = 0;
                let end = word.char_indices().find(|&(_, c)| {
                    columns += c.width().unwrap_or(0).min(room);
                    columns > room && c != ' '
                });
                let (fitting, rest) = word.split_at(end.map_or(word.len(), |(at, _)| at));
                if used > 0 && used + fitting.trim_end().width() > room {
                    lines.push(std::mem::replace(&mut line, Line::raw(" ".repeat(indent))));
                    used = 0;
                }
                line.push_span(Span::styled(fitting.to_owned(), style));
                (used, word) = (used + fitting.width(), rest);
            }
        }
    }
    lines.push(line);
    lines
}

/// The lines for a screen of `height` lines, and the first to show. The selection is in sight, and
/// the sentence comes before its context.
pub fn text(
    question: &Question,
    draft: &Draft,
    width: usize,
    height: usize,
) -> (Vec<Line<'static>>, usize) {
    if !question.task.is_sequence() {
        let (text, focus) = (&question.text, question.focus.clone().unwrap_or(0..0));
        let parts = [
            (&text[..focus.start], PLAIN),
            (&text[focus.clone()], SELECTED),
            (&text[focus.end..], PLAIN),
        ];
        let lines = wrap(Span::raw(""), &parts, width);
        let at = lines
            .iter()
            .position(|line| line.iter().any(|span| span.style == SELECTED))
            .unwrap_or(0);
        return (lines, (at + 1).saturating_sub(height));
    }
    let context = |text: &Option<String>| {
        Vec::from_iter(
            text.iter().flat_map(|text| wrap(Span::raw(MARGINS[0]), &[(text, DIM)], width)),
        )
    };
    let mut lines = context(&question.before);
    lines.extend((!lines.is_empty()).then(Line::default));
    let start = lines.len();
    let selection_end = grid(question, draft, width, &mut lines) + MARGINS.len();
    let first = (lines.len() - 1).saturating_sub(height).min(start);
    lines.extend(context(&question.after));
    lines.pop_if(|last| last.spans.is_empty());
    (lines, first.max(selection_end.saturating_sub(height)))
}

/// The given labels and the answer of a whole text.
pub fn labels(question: &Question, draft: &Draft, width: usize) -> Vec<Line<'static>> {
    let versions = [
        (&question.given[..], draft.labels(), GIVEN),
        (draft.labels(), &question.given[..], ANSWER),
    ];
    let rows =
        versions.into_iter().zip(&MARGINS[1..]).flat_map(|((own, other, changed), margin)| {
            let named = own.iter().map(|label| {
                (format!("{label}   "), if other.contains(label) { PLAIN } else { changed })
            });
            let named =
                Vec::from_iter(named.chain(own.is_empty().then(|| ("no label".to_owned(), DIM))));
            wrap(
                span(margin, DIM),
                &Vec::from_iter(named.iter().map(|(name, style)| (name.as_str(), *style))),
                width,
            )
        });
    rows.collect()
}

/// What stands under one token.
#[derive(Clone, Default)]
struct Cell {
    text: String,
    style: Style,
    is_covered: bool,
    /// The span goes on to the next token.
    runs_on: bool,
}

fn cells(own: &[Annotation], other: &[Annotation], changed: Style, length: usize) -> Vec<Cell> {
    let mut cells = vec![Cell::default(); length];
    for annotation in own {
        let (tokens, is_shared) = (tokens_of(annotation), other.binary_search(annotation).is_ok());
        for (token, cell) in tokens.clone().zip(cells.iter_mut().skip(tokens.start as usize)) {
            if token == tokens.start {
                cell.text += &format!(
                    "{}{}",
                    if cell.text.is_empty() { "" } else { "+" },
                    safe(&annotation.to_string())
                );
            }
            cell.style = if is_shared { cell.style } else { changed };
            cell.is_covered = true;
            cell.runs_on |= token + 1 < tokens.end;
        }
    }
    cells
}

/// Adds the words with both versions of their labels below. Returns the selection's first line.
fn grid(question: &Question, draft: &Draft, width: usize, lines: &mut Vec<Line<'static>>) -> usize {
    let (length, selection) = (question.tokens.len(), draft.selection());
    let rows = [
        cells(&question.given, draft.labels(), GIVEN, length),
        cells(draft.labels(), &question.given, ANSWER, length),
    ];
    let empty = || MARGINS.map(|margin| Line::from(span(margin, DIM)));
    let (mut block, mut used, mut selected) = (empty(), MARGINS[0].len(), 0);
    for (token, bytes) in question.tokens.iter().enumerate() {
        let word = safe(&question.text[bytes.start as usize..bytes.end as usize]);
        let columns = rows.iter().map(|row| row[token].text.width()).fold(word.width(), usize::max);
        if used > MARGINS[0].len() && used + columns > width {
            lines.extend(
                std::mem::replace(&mut block, empty()).into_iter().chain([Line::default()]),
            );
            used = MARGINS[0].len();
        }
        used += columns + 1;
        let is_selected = |token: usize| selection.contains(&(token as u32));
        let is_doubted = question
            .doubts
            .iter()
            .any(|doubt| doubt.tokens.as_ref().is_some_and(|own| own.contains(&token)));
        let style = if is_selected(token) {
            SELECTED
        } else if is_doubted {
            DOUBT
        } else {
            PLAIN
        };
        selected = if token as u32 == selection.start { lines.len() } else { selected };
        let gap = if is_selected(token) && is_selected(token + 1) { SELECTED } else { PLAIN };
        block[0].extend([span(&word, style), span(&" ".repeat(columns + 1 - word.width()), gap)]);
        for (line, row) in block[1..].iter_mut().zip(&rows) {
            let Cell { text, style, is_covered, runs_on } = &row[token];
            let rule =
                |is_drawn: bool| if is_drawn && question.task == Task::Span { "─" } else { " " };
            let rest = rule(*is_covered).repeat(columns - text.width());
            line.push_span(span(&format!("{text}{rest}{}", rule(*runs_on)), *style));
        }
    }
    lines.extend(block.into_iter().chain([Line::default()]));
    selected
}
