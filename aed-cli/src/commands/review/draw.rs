//! Lays the screen out.

use aed::Task;
use aed::review::{Draft, Like, Question};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, Padding, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::keys::{DIGITS, Mode, Screen};
use super::outcome::{error_rate, tally};
use super::sentence::{self, ANSWER, BOLD, DIM, DOUBT, GIVEN, PLAIN, SELECTED, span, wrap};
use crate::render::style::counted;

const KEY: Style = BOLD.fg(Color::Cyan);
const HELP: [(&str, &str); 14] = [
    ("enter, a", "accept the answer as it is shown"),
    ("k", "keep the given labels"),
    ("l, 1-9", "pick a label; picking a class again takes it away"),
    ("← →", "select a token or span; tab goes to the next doubt"),
    ("[ ]", "move the start of the span"),
    (", .", "move the end of the span"),
    ("x", "remove the span"),
    ("r", "start again from the given or the suggested labels"),
    ("m", "give the last answer to its like occurrences"),
    ("s", "skip"),
    ("d", "drop this row or sentence from the corpus"),
    ("u", "undo the last answer"),
    ("↑ ↓", "scroll"),
    ("q", "quit; every answer is already in the log"),
];

pub fn draw(frame: &mut Frame, screen: &mut Screen, is_refitting: bool) {
    let area = frame.area().inner(Margin::new(1, 0));
    let footer = footer(screen, area.width.into());
    let heights =
        [Constraint::Length(3), Constraint::Fill(1), Constraint::Length(footer.len() as u16 + 1)];
    let [top, body, bottom] = Layout::vertical(heights).areas(area);
    let rule = |side| Block::new().borders(side).border_style(DIM);
    header(frame, top, screen, is_refitting);
    frame.render_widget(rule(Borders::BOTTOM), Rect { height: top.height.min(2), ..top });
    frame.render_widget(Paragraph::new(footer).block(rule(Borders::TOP)), bottom);
    let used = match &screen.asking {
        Some((question, draft)) => asking(frame, body, question, draft, &mut screen.scroll),
        None if screen.is_over_budget() => {
            put(frame, body, vec![Line::raw("The budget of questions is used up.")])
        }
        None => put(frame, body, vec![Line::raw("Nothing is left to ask.")]),
    };
    match &screen.mode {
        Mode::Asking => {}
        Mode::Picking { typed, row } => {
            let rows = screen.matches(typed).into_iter().map(|(choice, is_new)| {
                Line::from(vec![
                    span(&choice.to_string(), PLAIN),
                    span(if is_new { "  (new label)" } else { "" }, DOUBT),
                ])
            });
            let height = body.height.saturating_sub(used).max(8).min(body.height);
            let below = Rect { y: body.bottom() - height, height, ..body };
            list(frame, below, &format!("Label: {typed}_"), rows, Some(*row));
        }
        Mode::Like { chosen, row } => {
            let rows = screen
                .session
                .like()
                .iter()
                .zip(chosen)
                .map(|(like, &is_chosen)| occurrence(like, is_chosen, body.width.into()));
            let count = chosen.iter().filter(|&&is_chosen| is_chosen).count();
            let title = format!("Like occurrences: {count} of {} chosen", chosen.len());
            list(frame, body, &title, rows, Some(*row));
        }
        Mode::Help => {
            let rows = HELP.iter().map(|(key, what)| {
                Line::from(vec![span(&format!("{key:<10}"), KEY), span(what, PLAIN)])
            });
            list(frame, body, "Keys", rows, None);
        }
    }
}

/// Returns the number of lines.
fn put(frame: &mut Frame, area: Rect, lines: Vec<Line>) -> u16 {
    let height = lines.len().min(area.height.into()) as u16;
    frame.render_widget(Paragraph::new(lines), area);
    height
}

fn header(frame: &mut Frame, area: Rect, screen: &Screen, is_refitting: bool) {
    let mut figures = tally(&screen.session.tally());
    if is_refitting {
        figures.push("refitting…".to_owned());
    } else if screen.refits > 0 {
        figures.push(counted(screen.refits, "refit"));
    }
    let place = screen.asking.as_ref().map_or("aed review", |(question, _)| &question.place);
    while figures.len() > 2
        && figures.join(" · ").width() + place.width().min(30) + 3 > area.width.into()
    {
        figures.remove(1);
    }
    let figures = figures.join(" · ");
    // A long path loses its start, since the name and the line are at its end.
    let room = usize::from(area.width).saturating_sub(figures.width() + 3).max(12);
    let fitting = place
        .char_indices()
        .map(|(at, _)| &place[at..])
        .find(|rest| rest.width() <= room)
        .unwrap_or("");
    put(frame, area, vec![Line::from(span(&figures, DIM)).right_aligned()]);
    let cut = if fitting.len() < place.len() { "…" } else { "" };
    put(frame, area, vec![Line::from(span(&format!("{cut}{fitting} "), BOLD))]);
}

/// Draws the text, scrolled if it is long, with the doubts below. Returns the lines of the text.
fn asking(
    frame: &mut Frame,
    area: Rect,
    question: &Question,
    draft: &Draft,
    scroll: &mut isize,
) -> u16 {
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let mut below = vec![Line::default()];
    if !question.task.is_sequence() {
        below.extend(sentence::labels(question, draft, width).into_iter().chain([Line::default()]));
    }
    let labels = below.len();
    // With too many doubts for the screen, that of the selection must be among those shown.
    let (mut doubts, selection) = (Vec::from_iter(&question.doubts), draft.selection());
    doubts.sort_by_key(|doubt| {
        doubt.tokens.as_ref().is_some_and(|own| {
            own.end <= selection.start as usize || selection.end as usize <= own.start
        })
    });
    for doubt in doubts {
        below.extend(wrap(Span::raw(""), &[(&doubt.claim, DOUBT)], width));
        below.extend(
            doubt
                .reasons
                .iter()
                .flat_map(|reason| wrap(Span::raw("  "), &[(reason, PLAIN)], width)),
        );
    }
    let room = height.saturating_sub(below.len().min(labels.max(height / 3))).max(1);
    let (mut text, usual) = sentence::text(question, draft, width, room);
    let most = text.len().saturating_sub(room);
    let first = usual.saturating_add_signed(*scroll).min(most);
    *scroll = first as isize - usual as isize;
    if most > 0 {
        let (up, down) = (if first > 0 { "↑" } else { "" }, if first < most { "↓" } else { "" });
        below[0] = Line::from(span(&format!("{up}{down} more"), DIM)).right_aligned();
    }
    let mut lines = Vec::from_iter(text.drain(first..).take(room));
    let used = lines.len() + labels;
    lines.extend(below);
    put(frame, area, lines).min(used as u16)
}

fn occurrence(like: &Like, is_chosen: bool, width: usize) -> Line<'static> {
    let room = width.saturating_sub(like.change.width() + like.words.width() + 10) / 2;
    let left =
        like.left.char_indices().map(|(at, _)| &like.left[at..]).find(|rest| rest.width() <= room);
    let indent = if like.left.is_empty() && like.right.is_empty() {
        0
    } else {
        room - left.map_or(0, str::width)
    };
    Line::from(vec![
        span(if is_chosen { "[x] " } else { "[ ] " }, PLAIN),
        span(&like.change, if is_chosen { ANSWER } else { DIM }),
        span(&" ".repeat(indent + 2), PLAIN),
        span(left.unwrap_or(""), PLAIN),
        span(&like.words, DOUBT),
        span(&like.right, PLAIN),
    ])
}

/// A box over the screen, scrolled to its current row.
fn list<'a>(
    frame: &mut Frame,
    area: Rect,
    title: &str,
    rows: impl Iterator<Item = Line<'a>>,
    current: Option<usize>,
) {
    let block =
        Block::bordered().title(span(&format!(" {title} "), BOLD)).padding(Padding::horizontal(1));
    let height = usize::from(block.inner(area).height);
    let rows =
        rows.enumerate().skip((current.unwrap_or(0) + 1).saturating_sub(height)).take(height);
    let rows =
        rows.map(|(index, row)| if Some(index) == current { row.style(SELECTED) } else { row });
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(Vec::from_iter(rows)).block(block), area);
}

fn footer(screen: &Screen, width: usize) -> Vec<Line<'static>> {
    let notice = screen
        .notice
        .as_ref()
        .map_or_else(|error| (error.as_str(), GIVEN), |done| (done.as_str(), DIM));
    let offer = match screen.session.like().len() {
        0 => String::new(),
        count => format!(" {}: m decides alike.", counted(count, "like occurrence")),
    };
    let mut lines = wrap(Span::raw(""), &[notice, (&offer, DOUBT)], width);
    let rate =
        screen.session.estimate().map(|estimate| format!("Audit: {}", error_rate(&estimate)));
    lines.extend(rate.map(|rate| Line::from(span(&rate, BOLD))));
    let task = screen.asking.as_ref().map(|(question, _)| question.task);
    let named = |keys: &[(&str, &str)]| {
        hints(keys.iter().map(|&(key, what)| (key.to_owned(), what.to_owned())), width)
    };
    match (&screen.mode, task) {
        (Mode::Help, _) => lines.extend(named(&[("any key", "close")])),
        (Mode::Picking { .. }, _) => lines.extend(named(&[
            ("type", "narrow"),
            ("↑↓", "move"),
            ("enter", "pick"),
            ("esc", "back"),
        ])),
        (Mode::Like { .. }, _) => {
            lines.extend(named(&[
                ("enter", "decide the chosen"),
                ("space", "choose"),
                ("*", "all or none"),
                ("↑↓", "move"),
                ("esc", "back"),
            ]));
        }
        (Mode::Asking, None) => lines.extend(named(&[("u", "undo"), ("q", "quit")])),
        (Mode::Asking, Some(task)) => {
            if screen.choices.len() <= DIGITS {
                lines.extend(hints(
                    (1..)
                        .zip(&screen.choices)
                        .map(|(digit, choice): (u8, _)| (digit.to_string(), choice.to_string())),
                    width,
                ));
            }
            let editing = [
                ("←→", "select"),
                ("tab", "next doubt"),
                ("[ ]", "start"),
                (", .", "end"),
                ("x", "remove"),
            ];
            lines.extend(named(
                &editing[..if task == Task::Span {
                    5
                } else if task == Task::Token {
                    2
                } else {
                    0
                }],
            ));
            lines.extend(named(&[
                ("enter", "accept"),
                ("k", "keep"),
                ("l", "label"),
                ("s", "skip"),
                ("u", "undo"),
                ("?", "help"),
                ("q", "quit"),
            ]));
        }
    }
    lines
}

/// Keys with what they do, in as many lines as they need.
fn hints(keys: impl Iterator<Item = (String, String)>, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::<Line>::new();
    for (key, what) in keys {
        let hint = [span(&key, KEY), span(&format!(" {what}   "), PLAIN)];
        match lines.last_mut().filter(|line| line.width() + key.width() + what.width() < width) {
            Some(line) => line.extend(hint),
            None => lines.push(Line::from_iter(hint)),
        }
    }
    lines
}
