//! Rows of delimited text. Unlike a CSV library, this keeps each cell's place in the file, and
//! takes a quote that does not close properly as an ordinary character.

use std::borrow::Cow;

use crate::inert::{needs_guard, unguarded};

/// How a file separates its cells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub delimiter: u8,
    /// The usual number of cells in a row; 0 while it is not known.
    pub width: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell<'a> {
    /// As written, with any quotes.
    pub raw: &'a str,
    pub is_quoted: bool,
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn value(self) -> Cow<'a, str> {
        let inner = self.inner();
        if self.is_quoted && inner.contains('"') {
            unguarded(&inner.replace("\"\"", "\"")).to_owned().into()
        } else {
            unguarded(inner).into()
        }
    }

    /// What stands between the quotes.
    pub fn inner(self) -> &'a str {
        let bare = self.raw.trim_matches(' ');
        if self.is_quoted { &bare[1..bare.len() - 1] } else { self.raw }
    }

    pub fn is_blank(self) -> bool {
        self.inner().trim_ascii_start().is_empty()
    }
}

/// Appends a cell, in quotes if it needs them. With `guard`, it cannot run as a formula.
pub(crate) fn push_cell(out: &mut String, text: &str, delimiter: u8, guard: bool) {
    let guard = if guard && needs_guard(text) { "'" } else { "" };
    // A spreadsheet may be set to split at any of these, and must not find a formula after one.
    let hides_formula = |pair: &[u8]| b",;\t".contains(&pair[0]) && b"=@+-".contains(&pair[1]);
    let needs_quotes = text.bytes().any(|b| b == delimiter || matches!(b, b'"' | b'\n' | b'\r'));
    if needs_quotes || text.as_bytes().windows(2).any(hides_formula) {
        out.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
    } else {
        out.extend([guard, text]);
    }
}

pub(crate) struct Rows<'a> {
    rest: &'a str,
    dialect: Dialect,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { rest: text, dialect }
    }

    /// Fills `cells` with the next row, and returns the row with its line break.
    pub fn next_into(&mut self, cells: &mut Vec<Cell<'a>>) -> Option<&'a str> {
        cells.clear();
        let (text, bytes) = (self.rest, self.rest.as_bytes());
        if text.is_empty() {
            return None;
        }
        let mut start = 0;
        let row_end = loop {
            let quoted_end = self.quoted_end(start);
            let from = quoted_end.unwrap_or(start);
            let end = memchr::memchr2(self.dialect.delimiter, b'\n', &bytes[from..]);
            let end = end.map_or(bytes.len(), |at| from + at);
            let is_last = bytes.get(end) != Some(&self.dialect.delimiter);
            let raw = &text[start..end];
            let raw = if is_last { raw.trim_end_matches('\r') } else { raw };
            cells.push(Cell { raw, is_quoted: quoted_end.is_some() });
            if is_last {
                break bytes.len().min(end + 1);
            }
            start = end + 1;
        };
        self.rest = &text[row_end..];
        Some(&text[..row_end])
    }

    /// Like [`Self::next_into`], but passes over empty rows.
    pub fn next_filled(&mut self, cells: &mut Vec<Cell<'a>>) -> Option<&'a str> {
        loop {
            let row = self.next_into(cells)?;
            if !cells.iter().all(|cell| cell.is_blank()) {
                return Some(row);
            }
        }
    }

    /// Where the cell at `start` has its closing quote behind it, if it is properly quoted.
    #[inline]
    fn quoted_end(&self, start: usize) -> Option<usize> {
        let bytes = self.rest.as_bytes();
        let after_spaces = |at: usize| at + bytes[at..].iter().take_while(|&&b| b == b' ').count();
        let opening = after_spaces(start);
        if bytes.get(opening) != Some(&b'"') {
            return None;
        }
        let mut end = opening + 1;
        loop {
            end += memchr::memchr(b'"', &bytes[end..])? + 1;
            if bytes.get(end) != Some(&b'"') {
                break;
            }
            end += 1;
        }
        let closes = match bytes[after_spaces(end)..] {
            [] | [b'\n', ..] | [b'\r'] | [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..] => true,
            [next, ..] => next == self.dialect.delimiter,
        };
        (closes && !self.joins_whole_rows(opening, end)).then_some(end)
    }

    /// Whether two stray quotes in tab-separated text happen to pair up: the lines between them are
    /// complete rows as they stand.
    fn joins_whole_rows(&self, opening: usize, end: usize) -> bool {
        if self.dialect.delimiter != b'\t' || !self.rest[opening..end].contains('\t') {
            return false;
        }
        let line_end = self.rest[end..].find('\n').map_or(self.rest.len(), |at| end + at);
        let mut lines = self.rest[..line_end].lines().filter(|line| !line.trim().is_empty());
        let width = |line: &str| line.trim_end_matches('\t').matches('\t').count() + 1;
        let is_row = |line: &str| match self.dialect.width {
            0 => line.contains('\t'),
            usual => (width(line)..=line.matches('\t').count() + 1).contains(&usual),
        };
        let is_known = self.dialect.width > 0 || self.rest[opening..end].contains('\n');
        is_known && lines.all(is_row)
    }
}

/// The cells of a single row.
pub(crate) fn cells_of(row: &str, dialect: Dialect) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    Rows::new(row, dialect).next_into(&mut cells);
    cells
}
