//! The lines of a column file, and how a sample of them shows its dialect.

use crate::delimited::{Dialect, cells_of};
use crate::grid::commonest;

pub(crate) const DOCUMENT_START: &str = "-DOCSTART-";

/// How many lines show what a file is like.
const SAMPLE_LINES: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Line {
    Blank,
    Comment,
    DocumentStart,
    /// A multiword token or an empty node of CoNLL-U, which is no syntactic word.
    NotAWord,
    Token,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Syntax {
    /// A tab, a space for any white space, or the comma or semicolon of a spreadsheet.
    pub separator: u8,
    /// The usual number of fields in a token's line.
    pub width: usize,
    /// Whether the first field counts the tokens of each sentence.
    pub is_indexed: bool,
}

/// The first lines of a file.
pub(crate) struct Sample<'a> {
    pub syntax: Syntax,
    /// The fields of the lines that have the usual number of them.
    pub tokens: Vec<Vec<&'a str>>,
    /// The lines that have another number.
    pub misfits: usize,
    /// Empty lines between tokens.
    pub breaks: usize,
    pub has_documents: bool,
}

impl<'a> Sample<'a> {
    pub fn of(text: &'a str) -> Self {
        let lines = || text.lines().take(SAMPLE_LINES);
        let is_plain = |line: &&str| !line.trim_ascii().is_empty() && !line.starts_with('#');
        let plain = Vec::from_iter(lines().filter(is_plain));
        let is_usual = |&separator: &u8| {
            let with =
                plain.iter().filter(|line| line.trim_ascii().as_bytes().contains(&separator));
            with.count() * 2 > plain.len()
        };
        let separator = b"\t ;,".iter().copied().find(is_usual).unwrap_or(b' ');
        let mut syntax = Syntax { separator, width: 0, is_indexed: false };

        let mut fields = Vec::new();
        let split = plain.iter().map(|line| {
            syntax.split(line, &mut fields);
            let first = fields.first().copied().unwrap_or_default();
            let is_range = first
                .split_once(['-', '.'])
                .is_some_and(|(a, b)| a.parse::<u32>().is_ok() && b.parse::<u32>().is_ok());
            (
                if is_range && fields.len() == 10 { 0 } else { fields.len() },
                first.parse::<usize>().ok(),
            )
        });
        let split = Vec::from_iter(split.filter(|&(width, _)| width > 0));
        let widths = split.iter().map(|&(width, _)| width);
        syntax.width = commonest(widths.skip(split.len().min(8) / 2)).unwrap_or(1);
        let numbers = Vec::from_iter(split.iter().filter_map(|&(_, number)| number));
        let counted =
            numbers.windows(2).filter(|pair| pair[1] <= 1 || pair[1] - 1 == pair[0]).count();
        syntax.is_indexed =
            syntax.width > 2 && (counted + 1) * 3 > split.len() * 2 && !numbers.is_empty();

        let mut sample =
            Self { syntax, tokens: Vec::new(), misfits: 0, breaks: 0, has_documents: false };
        let mut after_break = false;
        for line in lines() {
            match syntax.classify(line, &mut fields) {
                Line::Token if fields.len() == syntax.width => {
                    sample.breaks += usize::from(std::mem::take(&mut after_break));
                    sample.tokens.push(fields.clone());
                }
                Line::Token => sample.misfits += 1,
                Line::Blank => after_break = !sample.tokens.is_empty(),
                Line::DocumentStart => sample.has_documents = true,
                Line::Comment | Line::NotAWord => {}
            }
        }
        sample
    }

    /// Whether nine in ten of a column's values pass a test.
    pub fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        let passing =
            self.tokens.iter().filter(|fields| fields.get(column).is_some_and(|f| test(f))).count();
        passing > 0 && passing * 10 + 10 > self.tokens.len() * 9 && passing * 2 > self.tokens.len()
    }

    pub fn is_conllu(&self) -> bool {
        self.syntax.is_indexed && self.syntax.width == 10
    }
}

/// The next tab or line feed, or the end. Fields are too short for `memchr` to pay, and too uneven
/// for a branch on each byte.
#[inline(always)]
fn next_break(text: &[u8], mut from: usize) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(&word) = text[from..].first_chunk() {
        let marks = |byte: u8| {
            let zeroed = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
            zeroed.wrapping_sub(ONES) & !zeroed & (ONES << 7)
        };
        match marks(b'\t') | marks(b'\n') {
            0 => from += 8,
            found => return from + found.trailing_zeros() as usize / 8,
        }
    }
    from + text[from..].iter().take_while(|byte| !matches!(byte, b'\t' | b'\n')).count()
}

impl Syntax {
    /// Fills `fields` from the first line of `text`, without spaces around them and without empty
    /// ones at the end. Returns the line's length with its line feed.
    #[inline(always)]
    fn split<'a>(&self, text: &'a str, fields: &mut Vec<&'a str>) -> usize {
        fields.clear();
        let bytes = text.as_bytes();
        let mut end = 0;
        if self.separator == b'\t' {
            loop {
                let start = end;
                end = next_break(bytes, start);
                fields.push(text[start..end].trim_ascii());
                if bytes.get(end) != Some(&b'\t') {
                    break;
                }
                end += 1;
            }
        } else {
            end = memchr::memchr(b'\n', bytes).unwrap_or(text.len());
            match (self.separator, text[..end].trim_ascii_end()) {
                (b' ', line) => fields.extend(line.split_ascii_whitespace()),
                (delimiter, line) => {
                    let cells = cells_of(line, Dialect { delimiter, width: 0 });
                    fields.extend(cells.iter().map(|cell| cell.inner().trim_ascii()));
                }
            }
        }
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        text.len().min(end + 1)
    }

    /// The first line of `text`, and what it is. Fills `fields`.
    #[inline(always)]
    pub fn first_line<'a>(&self, text: &'a str, fields: &mut Vec<&'a str>) -> (&'a str, Line) {
        (&text[..self.split(text, fields)], self.kind_of(fields))
    }

    /// Says what a line is, and fills `fields`.
    pub fn classify<'a>(&self, line: &'a str, fields: &mut Vec<&'a str>) -> Line {
        self.first_line(line, fields).1
    }

    #[inline(always)]
    fn kind_of(&self, fields: &mut Vec<&str>) -> Line {
        let Some(&first) = fields.first() else { return Line::Blank };
        match first.as_bytes().first() {
            Some(b'#') if self.is_comment(fields) => Line::Comment,
            Some(b'-') if first.starts_with(DOCUMENT_START) => Line::DocumentStart,
            Some(b'0'..=b'9') if self.is_indexed && first.contains(['-', '.']) => Line::NotAWord,
            _ => {
                // A line that was typed with spaces into a file of tabs.
                if fields.len() == 1
                    && self.width > 1
                    && first.split_ascii_whitespace().count() == self.width
                {
                    fields.clear();
                    fields.extend(first.split_ascii_whitespace());
                }
                Line::Token
            }
        }
    }

    /// `#` and hashtags are tokens too, so without an index only the other fields can tell.
    fn is_comment(&self, fields: &[&str]) -> bool {
        self.is_indexed
            || fields.len() != self.width
            || fields[0].starts_with("# ")
            || fields.get(2) == Some(&"=")
    }
}
