//! Tables with one token in each row, and sentences told apart by a column or by empty rows.

use std::borrow::Cow;

use aed_core::Target;

use super::CellWriter;
use crate::Format;
use crate::columns::LABEL;
use crate::delimited::{Rows, cells_of};
use crate::draft::{Draft, Shape};
use crate::error::Parsed;
use crate::file::{Layout, Record};
use crate::grid::Table;
use crate::patch::{Patches, spanning};
use crate::wanted::Wanted;

#[derive(Debug)]
pub(super) struct TokenTable {
    format: Format,
    cells: CellWriter,
    label: usize,
    header: String,
    description: String,
}

pub(super) fn read(
    table: &Table,
    format: Format,
    (token, sentence): (usize, Option<usize>),
    draft: &mut Draft,
) -> Parsed<TokenTable> {
    let label = LABEL.find(&table.names, draft.options.label_column.as_deref())?;
    let label = label.ok_or_else(|| LABEL.missing(&table.names))?;
    draft.shape = Shape::Tags;
    let (mut words, mut rows, mut current) = (Vec::new(), None, Cow::from(""));
    let end_sentence =
        |draft: &mut Draft, words: &mut Vec<Cow<str>>, rows: Option<(&str, &str)>| {
            if let Some((first, last)) = rows {
                draft.texts.push_words(words.drain(..));
                draft.end_item(spanning(first, last, table.body), true);
            }
        };
    let mut guards = false;
    table.for_each_row(|row, cells| {
        let is_empty = cells.iter().all(|cell| cell.is_blank());
        // The number may stand on a sentence's first row only.
        let number = sentence.map(|column| cells[column]).filter(|cell| !cell.is_blank());
        let starts =
            number.is_some_and(|cell| std::mem::replace(&mut current, cell.value()) != current);
        if starts || (is_empty && sentence.is_none()) {
            end_sentence(draft, &mut words, rows.take());
        }
        if !is_empty {
            words.push(cells[token].value());
            guards |= cells[label].inner().starts_with("'-");
            draft.tag(cells[label].value().trim(), row)?;
            rows.get_or_insert((row, row)).1 = row;
        }
        Ok(())
    })?;
    end_sentence(draft, &mut words, rows);
    Ok(TokenTable {
        format,
        cells: CellWriter { dialect: table.dialect, guards },
        label,
        header: table.header.unwrap_or_default().trim_ascii_end().to_owned(),
        description: format!("tokens in {}, labels in {}", table.title(token), table.title(label)),
    })
}

impl TokenTable {
    fn rows<'a>(&self, record: &Record<'a>) -> impl Iterator<Item = &'a str> {
        let (mut rows, mut cells) = (Rows::new(record.text, self.cells.dialect), Vec::new());
        std::iter::from_fn(move || rows.next_filled(&mut cells))
            .filter(|row| row.trim_ascii_end().trim_start_matches('\u{feff}') != self.header)
    }
}

impl Layout for TokenTable {
    fn format(&self) -> Format {
        self.format
    }

    fn describe(&self) -> String {
        self.description.clone()
    }

    fn locate<'a>(&self, record: &Record<'a>, target: Target) -> Option<&'a str> {
        let row = self.rows(record).nth(target.tokens()?.start)?;
        Some(cells_of(row, self.cells.dialect).get(self.label).map_or(row, |cell| cell.inner()))
    }

    fn edit(&self, record: &Record, wanted: &Wanted, patches: &mut Patches) -> Parsed<()> {
        let Wanted::Tags(tags) = wanted else { return Ok(()) };
        for (row, tag) in self.rows(record).zip(tags) {
            if let Some(tag) = tag {
                self.cells.set(record, row, &[(self.label, tag.clone())], patches);
            }
        }
        Ok(())
    }
}
