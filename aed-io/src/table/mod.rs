//! Corpora in tables: CSV, TSV and worksheets.

mod choose;
mod list;
mod tokens;

use aed_core::{Target, Task};

use self::choose::Labels;
pub(crate) use self::choose::{is_column_name, open};
use self::list::ListStyle;
use crate::Format;
use crate::columns::{indicator, indicator_like, is_companion};
use crate::delimited::{Cell, Dialect, cells_of, push_cell};
use crate::draft::{Draft, Shape};
use crate::error::{Parsed, Problem, listed, quoted};
use crate::file::{Layout, Record};
use crate::grid::Table;
use crate::patch::{Patches, end_of};
use crate::spelling::Pairing;
use crate::wanted::{Mark, Wanted, in_old_order};

#[derive(Debug)]
struct TextTable {
    format: Format,
    cells: CellWriter,
    labels: Labels,
    /// A column with the names of the label column's numbers, which must change with them.
    companion: Option<usize>,
    description: String,
}

/// Writes cells in the manner of one file.
#[derive(Debug)]
pub(crate) struct CellWriter {
    pub dialect: Dialect,
    /// Whether the file puts an apostrophe before labels that look like formulas.
    pub guards: bool,
}

impl CellWriter {
    /// Gives some cells of a row new values, adding cells to a row that is cut short.
    pub fn set(
        &self,
        record: &Record,
        row: &str,
        values: &[(usize, String)],
        patches: &mut Patches,
    ) {
        let (cells, delimiter) = (cells_of(row, self.dialect), self.dialect.delimiter);
        let Some(last) = cells.last() else { return };
        let (mut added, mut width) = (String::new(), cells.len());
        for (column, value) in values {
            // A label that the file already has, such as `-LRB-`, must stay one label for its users.
            let known = [record.corpus.labels(), record.corpus.classes()]
                .iter()
                .any(|set| set.id(value).is_some());
            let mut written = String::new();
            push_cell(&mut written, value, delimiter, self.guards || !known);
            match cells.get(*column) {
                Some(cell) if cell.value() == *value => {}
                Some(cell) if cell.is_quoted && !written.starts_with('"') => {
                    patches.replace(cell.inner(), written)
                }
                Some(cell) => patches.replace(cell.raw, written),
                None if value.is_empty() => {}
                None => {
                    added.extend(std::iter::repeat_n(char::from(delimiter), column + 1 - width));
                    added.push_str(&written);
                    width = column + 1;
                }
            }
        }
        patches.replace(end_of(last.raw), added);
    }
}

pub(crate) fn read(text: &str, format: Format, draft: &mut Draft) -> Parsed<Box<dyn Layout>> {
    let options = draft.options;
    let table = open(text, format, options, &mut draft.notes)?;
    let format = match table.dialect.delimiter {
        _ if format == Format::Xlsx => format,
        b'\t' => Format::Tsv,
        _ => Format::Csv,
    };
    let at_header = |problem: Problem| problem.within(table.header.unwrap_or(table.body));
    if let Some(columns) = choose::token_columns(&table, options) {
        return Ok(Box::new(tokens::read(&table, format, columns, draft).map_err(at_header)?));
    }
    let (text_column, labels) =
        choose::choose(&table, options, &mut draft.notes).map_err(at_header)?;
    let place = match &labels {
        Labels::None => "no labels".to_owned(),
        Labels::Single(column) => format!("labels in {}", table.title(*column)),
        Labels::List(column, _) => format!("lists of labels in {}", table.title(*column)),
        Labels::Indicators(classes, _) | Labels::Aspects(classes) => {
            format!("a column for each of {}", listed(classes.iter().map(|class| &class.1)))
        }
    };
    let description = format!("text in {}, {place}", table.title(text_column));
    draft.shape = match labels {
        Labels::Indicators(..) => Shape::Indicators,
        Labels::Aspects(_) => Shape::Pairs,
        _ => Shape::Labels,
    };

    let mut companion = match labels {
        Labels::Single(label) if draft.label_names.is_none() => {
            table.names.iter().position(|name| is_companion(name, &table.names[label]))
        }
        _ => None,
    };
    let (mut guards, mut pairing) = (false, Pairing::default());
    table.for_each_filled(|row, cells| {
        if let (Some(names), Labels::Single(numbers)) = (companion, &labels) {
            pairing.add(&cells[*numbers].value(), &cells[names].value());
        }
        if let (true, Labels::Single(column)) = (cells[text_column].is_quoted, &labels)
            && seems_to_join_rows(row, *column, &table)
        {
            draft.notes.count(
                "quoted texts whose lines look like rows of their own, as after a stray quote",
                row,
            );
        }
        draft.push_text(&cells[text_column].value())?;
        if let Labels::Single(column) | Labels::List(column, _) = labels {
            guards |= cells[column].inner().starts_with('\'');
        }
        let annotated =
            read_labels(&labels, cells, draft).map_err(|problem| problem.within(row))?;
        draft.end_item(row, annotated);
        Ok(())
    })?;
    match pairing.finish() {
        Some(names) => draft.label_names = Some(names),
        None => companion = None,
    }
    let cells = CellWriter { dialect: table.dialect, guards };
    Ok(Box::new(TextTable { format, cells, labels, companion, description }))
}

/// Whether a row spans lines, and the second has a label of the table in the label's place. Two
/// stray quotes can make valid CSV, so this can only be pointed out.
fn seems_to_join_rows(row: &str, label: usize, table: &Table) -> bool {
    row.lines().nth(1).is_some_and(|line| {
        let is_label =
            |cell: &str| !cell.is_empty() && table.sample.iter().any(|row| row.cell(label) == cell);
        let cells = Vec::from_iter(line.split(char::from(table.dialect.delimiter)));
        let in_first_line = row
            .lines()
            .next()
            .and_then(|first| first.split(char::from(table.dialect.delimiter)).nth(label));
        cells.len() == table.dialect.width
            && is_label(cells[label])
            && in_first_line.is_some_and(is_label)
    })
}

/// Returns whether anybody annotated the row.
fn read_labels(labels: &Labels, cells: &[Cell], draft: &mut Draft) -> Parsed<bool> {
    match labels {
        Labels::None => Ok(false),
        Labels::Single(column) => {
            let cell = cells[*column];
            draft.mark(Target::Text, &cell.value(), cell.raw)?;
            Ok(true)
        }
        Labels::List(column, style) => {
            let cell = cells[*column];
            for Mark { name, value } in style.parse(&cell.value())? {
                if value.is_some() != (draft.shape == Shape::Pairs) {
                    draft.switch_to_pairs(value.is_some())?;
                }
                match value {
                    Some(label) => draft.mark_pair(&name, &label, cell.raw)?,
                    None => draft.mark(Target::Text, &name, cell.raw)?,
                }
            }
            // Where an empty set would be written `[]`, a blank was never filled in.
            Ok(!cell.is_blank() || matches!(style, ListStyle::Separated { .. }))
        }
        Labels::Indicators(classes, _) => {
            for (column, class) in classes {
                let (cell, value) = (cells[*column], cells[*column].value());
                let problem = || {
                    Problem::new(format!(
                        "{} in column {} is neither 0 nor 1",
                        quoted(&value),
                        quoted(class)
                    ))
                };
                if indicator(&value).ok_or_else(problem)? {
                    draft.mark(Target::Text, class, cell.raw)?;
                }
            }
            Ok(true)
        }
        Labels::Aspects(classes) => {
            for (column, class) in classes.iter().filter(|class| !cells[class.0].is_blank()) {
                draft.mark_pair(class, &cells[*column].value(), cells[*column].raw)?;
            }
            Ok(true)
        }
    }
}

impl Layout for TextTable {
    fn format(&self) -> Format {
        self.format
    }

    fn describe(&self) -> String {
        self.description.clone()
    }

    fn locate<'a>(&self, record: &Record<'a>, target: Target) -> Option<&'a str> {
        let column = match &self.labels {
            Labels::None => return None,
            Labels::Single(column) | Labels::List(column, _) => *column,
            Labels::Indicators(classes, _) | Labels::Aspects(classes) => {
                let class = record.class(target)?;
                classes.iter().find(|(_, name)| *name == class)?.0
            }
        };
        Some(cells_of(record.text, self.cells.dialect).get(column)?.inner())
    }

    fn edit(&self, record: &Record, wanted: &Wanted, patches: &mut Patches) -> Parsed<()> {
        let (Wanted::Marks(marks), false) = (wanted, matches!(self.labels, Labels::None)) else {
            return Err(Problem::new("the table has no column for these labels"));
        };
        let cells = cells_of(record.text, self.cells.dialect);
        let old = |column: usize| cells.get(column).map(|cell| cell.value()).unwrap_or_default();
        let mut values = Vec::new();
        match &self.labels {
            Labels::None => {}
            Labels::Single(column) => {
                values.push((
                    *column,
                    marks.first().map(|mark| mark.name.clone()).unwrap_or_default(),
                ));
            }
            Labels::List(column, style) => {
                values.push((
                    *column,
                    style.write(&in_old_order(&style.parse(&old(*column))?, marks))?,
                ));
            }
            Labels::Indicators(classes, _) | Labels::Aspects(classes) => {
                if let Some(lost) =
                    marks.iter().find(|mark| classes.iter().all(|class| class.1 != mark.name))
                {
                    return Err(Problem::new(format!(
                        "the table has no column for {}",
                        quoted(&lost.name)
                    )));
                }
                for (column, class) in classes {
                    let mut own = marks.iter().filter(|mark| mark.name == *class);
                    let mark = own.next();
                    if record.corpus.task() == Task::Aspect && own.next().is_some() {
                        return Err(Problem::new(format!(
                            "column {} holds only one label",
                            quoted(class)
                        )));
                    }
                    match &self.labels {
                        Labels::Indicators(..)
                            if indicator(&old(*column)) == Some(mark.is_some()) => {}
                        Labels::Indicators(_, yes) => {
                            values.push((*column, indicator_like(yes, mark.is_some()).into()))
                        }
                        _ => values.push((
                            *column,
                            mark.and_then(|mark| mark.value.clone()).unwrap_or_default(),
                        )),
                    }
                }
            }
        }
        values.extend(
            self.companion.map(|column| (column, record.conventions.name_of(marks).to_owned())),
        );
        values.sort();
        self.cells.set(record, record.text, &values, patches);
        Ok(())
    }
}
