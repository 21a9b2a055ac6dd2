//! Finds a table in delimited text: its delimiter, its header, and any title above.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashSet;

use crate::delimited::{Cell, Dialect, Rows};
use crate::error::{Parsed, Problem, quoted};
use crate::notes::Notes;
use crate::patch::range_of;
use crate::{Format, limits};

/// How many rows show what a file is like.
pub(crate) const SAMPLE_ROWS: usize = 300;

/// How far down a header is looked for.
const HEADER_ROWS: usize = 30;

/// The value that occurs most often; of two such, the smaller.
pub(crate) fn commonest(values: impl IntoIterator<Item = usize>) -> Option<usize> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    values.chunk_by(|a, b| a == b).max_by_key(|run| (run.len(), Reverse(run[0]))).map(|run| run[0])
}

pub(crate) struct Row<'a> {
    pub text: &'a str,
    pub cells: Vec<Cow<'a, str>>,
}

impl Row<'_> {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

/// The first rows of a file under its likeliest delimiter.
pub(crate) struct Grid<'a> {
    whole: &'a str,
    dialect: Dialect,
    /// Without the empty ones.
    pub rows: Vec<Row<'a>>,
    /// The row that has the most known column names, if any has one.
    pub named_row: Option<usize>,
}

impl<'a> Grid<'a> {
    /// `is_name` tells the column names that the caller expects.
    pub fn sniff(text: &'a str, format: Option<Format>, is_name: &dyn Fn(&str) -> bool) -> Self {
        let delimiters: &[u8] = match format {
            Some(Format::Xlsx) => b",",
            Some(Format::Csv) => b"\t;|,",
            _ => b",;|\t",
        };
        // Where all else is equal, the last of the list wins.
        let grids = delimiters.iter().map(|&delimiter| Self::new(text, delimiter, is_name));
        let best = grids.max_by_key(|grid| {
            let names = grid.named_row.map_or(0, |row| grid.names_in(row, is_name));
            let share = grid.regularity();
            // Commas are common in texts and numbers, so another delimiter that fits is the one.
            let rarity = b",|;\t".iter().position(|&delimiter| delimiter == grid.dialect.delimiter);
            (names, share.min(90), rarity.filter(|_| share >= 90))
        });
        best.unwrap_or_else(|| Self::new(text, b',', is_name))
    }

    pub fn new(whole: &'a str, delimiter: u8, is_name: &dyn Fn(&str) -> bool) -> Self {
        let (mut reader, mut cells) =
            (Rows::new(whole, Dialect { delimiter, width: 0 }), Vec::new());
        let (mut rows, mut sampled) = (Vec::new(), 0);
        while rows.len() < SAMPLE_ROWS
            && sampled < limits::COLUMNS * 10
            && let Some(text) = reader.next_filled(&mut cells)
        {
            sampled += cells.len();
            let values = cells.iter().take(limits::COLUMNS + 1).map(|cell| cell.value());
            rows.push(Row { text, cells: values.collect() });
        }
        let widths = Vec::from_iter(rows.iter().map(|row| row.cells.len()));
        // A title can outvote the rows of a very short table, and it is narrower than they are.
        let width = commonest(widths.iter().copied().skip(widths.len() / 2)).unwrap_or(1);
        let mut grid = Self { whole, dialect: Dialect { delimiter, width }, rows, named_row: None };
        let mut most_names = 0;
        for row in 0..grid.rows.len().min(HEADER_ROWS) {
            let names = grid.names_in(row, is_name);
            // A title can have a known name in it, but is never fuller than the header below it.
            let is_as_full = grid
                .named_row
                .is_none_or(|above| grid.rows[above].filled() <= grid.rows[row].filled());
            if names > most_names && is_as_full && grid.could_be_header(row, names) {
                (grid.named_row, most_names) = (Some(row), names);
            }
        }
        grid
    }

    /// How many different known names a row has. A value that comes again further down is data.
    fn names_in(&self, row: usize, is_name: &dyn Fn(&str) -> bool) -> usize {
        let cells = &self.rows[row].cells;
        let names =
            (0..cells.len()).filter(|&column| is_name(&cells[column]) && !self.recurs(row, column));
        HashSet::from_iter(names.map(|column| &cells[column])).len()
    }

    fn could_be_header(&self, row: usize, names: usize) -> bool {
        let filled = self.rows[row].filled();
        let is_topmost = self.rows[..row].iter().all(|above| above.filled() < filled);
        names >= 2 || (names == 1 && is_topmost && (filled > 1 || self.dialect.width == 1))
    }

    /// Whether a cell's value comes again in its column, other than in a copy of its whole row.
    pub fn recurs(&self, row: usize, column: usize) -> bool {
        let (this, value) = (&self.rows[row], self.rows[row].cell(column));
        let mut later = self.rows[row + 1..].iter();
        !value.is_empty()
            && later.any(|other| other.cell(column) == value && other.cells != this.cells)
    }

    /// The usual number of cells in a row.
    pub fn width(&self) -> usize {
        self.dialect.width
    }

    /// Whether nearly all rows have the same number of cells, and more than one.
    pub fn is_regular(&self) -> bool {
        self.regularity() >= 80
    }

    pub fn is_tabbed(&self) -> bool {
        self.dialect.delimiter == b'\t' && self.is_regular()
    }

    /// The percentage of rows that have the usual number of cells; 0 for a single column.
    fn regularity(&self) -> usize {
        let fitting = self.rows.iter().filter(|row| row.cells.len() == self.dialect.width).count();
        if self.dialect.width > 1 { fitting * 100 / self.rows.len() } else { 0 }
    }

    /// The first row that is not a title: it is as wide as the rest, and not mostly empty.
    pub fn first_full_row(&self) -> usize {
        let least = self.rows.iter().skip(self.rows.len() / 2).map(Row::filled).min().unwrap_or(0);
        let is_full =
            |row: &Row| row.cells.len() >= self.dialect.width && row.filled() >= least.min(2);
        let is_setting = |row: &Row| row.text.starts_with("sep=");
        let mut rows = self.rows.iter().take(HEADER_ROWS);
        rows.position(|row| is_full(row) && !is_setting(row)).unwrap_or(0)
    }

    /// The table that starts at row `first`, which is its header or its first row of data.
    pub fn table(mut self, first: usize, has_header: bool, notes: &mut Notes) -> Parsed<Table<'a>> {
        let top = self.rows.get(first).ok_or_else(|| Problem::new("the file is empty"))?;
        let width =
            if has_header { top.cells.len() } else { self.dialect.width.max(top.cells.len()) };
        if width > limits::COLUMNS {
            let limit = limits::COLUMNS;
            return Err(Problem::at(
                top.text,
                format!("this row is over the limit of {limit} columns"),
            ));
        }
        let name = |column: usize| match top.cell(column) {
            name if has_header && !name.is_empty() => name.to_owned(),
            _ => (column + 1).to_string(),
        };
        let names = (0..width).map(name).collect();
        let unnamed = (0..width).map(|column| !has_header || top.cell(column).is_empty()).collect();
        let place = range_of(top.text, self.whole);
        let header = has_header.then_some(top.text);
        let body = &self.whole[if has_header { place.end } else { place.start }..];
        for title in self.rows.drain(..first + usize::from(has_header)).take(first) {
            notes.count("lines above the table, skipped", title.text);
        }
        let dialect = Dialect { width, ..self.dialect };
        Ok(Table { dialect, names, unnamed, header, body, sample: self.rows })
    }
}

pub(crate) struct Table<'a> {
    pub dialect: Dialect,
    /// The header's names; a column without one is called by its number.
    pub names: Vec<String>,
    pub unnamed: Vec<bool>,
    pub header: Option<&'a str>,
    pub body: &'a str,
    /// The first rows of data.
    pub sample: Vec<Row<'a>>,
}

impl<'a> Table<'a> {
    /// Whether a column is there only because of a stray delimiter.
    pub fn is_padding(&self, column: usize) -> bool {
        self.unnamed[column] && self.sample.iter().all(|row| row.cell(column).is_empty())
    }

    /// A column in words.
    pub fn title(&self, column: usize) -> String {
        if self.unnamed[column] {
            format!("column {}", column + 1)
        } else {
            quoted(&self.names[column])
        }
    }

    /// Visits every row, empty ones too, as its text and one cell for each column. A copy of the
    /// header, as where files were joined, is passed over.
    pub fn for_each_row(
        &self,
        mut visit: impl FnMut(&'a str, &[Cell<'a>]) -> Parsed<()>,
    ) -> Parsed<()> {
        let (mut rows, mut cells) = (Rows::new(self.body, self.dialect), Vec::new());
        // Joined files repeat their header. One of numbers, such as `0,1`, can also be a row of data.
        let header = self.header.filter(|header| header.contains(char::is_alphabetic));
        let (header, width) = (header.map(str::trim_ascii_end), self.dialect.width);
        while let Some(row) = rows.next_into(&mut cells) {
            if cells.iter().skip(width).any(|cell| !cell.is_blank()) {
                return Err(Problem::at(
                    row,
                    format!(
                        "this row has {} cells, but the table has {width} columns; a text that contains \
                     {:?} needs quotes around it",
                        cells.len(),
                        char::from(self.dialect.delimiter)
                    ),
                ));
            }
            cells.resize(width, Cell { raw: &row[..0], is_quoted: false });
            if header != Some(row.trim_ascii_end().trim_start_matches('\u{feff}')) {
                visit(row, &cells)?;
            }
        }
        Ok(())
    }

    /// Visits every row that is not empty.
    pub fn for_each_filled(
        &self,
        mut visit: impl FnMut(&'a str, &[Cell<'a>]) -> Parsed<()>,
    ) -> Parsed<()> {
        self.for_each_row(|row, cells| match cells.iter().all(|cell| cell.is_blank()) {
            true => Ok(()),
            false => visit(row, cells),
        })
    }
}
