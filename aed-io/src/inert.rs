//! Keeps users' text from acting as anything but text.

use std::borrow::Cow;

/// Text that is safe to print: no control characters, and nothing that reorders a line.
///
/// Each such character becomes one visible character, and a tab or line break becomes a space, so
/// positions counted in characters stay as they were.
///
/// ```
/// assert_eq!(aed_io::inert::terminal("a\u{1b}[31m\tb"), "a␛[31m b");
/// ```
pub fn terminal(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let visible = text.chars().map(|c| match c {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\0'..='\u{1f}' => char::from_u32(0x2400 + c as u32).unwrap_or('\u{fffd}'),
        _ if is_active(c) => '\u{fffd}',
        _ => c,
    });
    Cow::Owned(visible.collect())
}

fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether a cell needs an apostrophe in front, lest a spreadsheet run it as a formula. A cell that
/// already looks guarded needs one more, so that [`unguarded`] gives it back.
pub(crate) fn needs_guard(cell: &str) -> bool {
    let bare = cell.trim_start_matches('\'').trim_ascii_start();
    match bare.as_bytes() {
        [b'=' | b'@', _, ..] => true,
        [b'+' | b'-', rest @ ..] => !rest.iter().all(|&b| b.is_ascii_digit() || b == b'.'),
        _ => false,
    }
}

/// A cell without the apostrophe that kept it from being a formula.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}
