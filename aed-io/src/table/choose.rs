//! Works out which columns of a table hold the text and the labels.

use aed_core::Task;
use foldhash::HashSet;

use super::list::ListStyle;
use crate::columns::{self, LABEL, SENTENCE, TEXT, TOKENS, indicator};
use crate::error::{Parsed, Problem};
use crate::grid::{Grid, Row, Table};
use crate::notes::Notes;
use crate::{Format, ReadOptions};

/// Where a table has its labels.
#[derive(Debug)]
pub(super) enum Labels {
    None,
    Single(usize),
    List(usize, ListStyle),
    /// A yes or a no for each of these classes. The string is a yes as the file writes it.
    Indicators(Vec<(usize, String)>, String),
    /// A label, or nothing, for each of these classes.
    Aspects(Vec<(usize, String)>),
}

/// Whether a header cell names a column that the corpus could be read from.
pub(crate) fn is_column_name(cell: &str, options: &ReadOptions) -> bool {
    let chosen = [&options.text_column, &options.label_column].into_iter().flatten();
    let mut chosen = chosen.flat_map(|names| names.split(',').chain([&**names]));
    let is_chosen = |name: &str| {
        name.parse::<usize>().is_err() && name.trim().eq_ignore_ascii_case(cell.trim())
    };
    columns::is_usual_name(cell) || chosen.any(is_chosen)
}

pub(crate) fn open<'a>(
    text: &'a str,
    format: Format,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Parsed<Table<'a>> {
    let grid = Grid::sniff(text, Some(format), &|cell| is_column_name(cell, options));
    let named = grid.named_row.filter(|_| options.header != Some(false));
    let first = named.unwrap_or_else(|| grid.first_full_row());
    // Under names that we do not know, a header shows by being short and unlike the rows below.
    let looks_like_header = |row: &Row| {
        let is_name = |column: usize| {
            let cell = row.cell(column);
            let is_prose = cell.split_whitespace().count() > 2 || cell.ends_with(['.', '?', '!']);
            !is_prose && cell.parse::<f64>().is_err() && !grid.recurs(first, column)
        };
        (0..row.cells.len()).all(is_name)
    };
    let has_header = named.is_some() || grid.rows.get(first).is_some_and(looks_like_header);
    let is_data =
        !grid.rows.is_empty() && (0..grid.width()).any(|column| grid.recurs(first, column));
    if named.is_none() && !is_data && options.header.is_none() {
        let taken = if has_header { "a header" } else { "data" };
        notes.say(format!(
            "the first row is taken for {taken}; if not, pass --header {}",
            !has_header
        ));
    }
    grid.table(first, options.header.unwrap_or(has_header), notes)
}

fn filled<'a>(table: &'a Table, column: usize) -> Vec<&'a str> {
    table.sample.iter().map(|row| row.cell(column)).filter(|cell| !cell.is_empty()).collect()
}

fn distinct(table: &Table, column: usize) -> usize {
    HashSet::from_iter(filled(table, column)).len()
}

/// The columns of a table that has one token in each row: tokens, and sentence numbers if any.
pub(super) fn token_columns(
    table: &Table,
    options: &ReadOptions,
) -> Option<(usize, Option<usize>)> {
    let tokens = TOKENS.find(&table.names, None).ok()??;
    let sentences = SENTENCE.find(&table.names, None).ok()?;
    let is_chosen = options
        .text_column
        .as_deref()
        .is_none_or(|name| columns::named(&table.names, name).ok() == Some(tokens));
    let is_sequence = options.task.map_or(sentences.is_some(), Task::is_sequence);
    (is_chosen && is_sequence && table.header.is_some()).then_some((tokens, sentences))
}

pub(super) fn choose(
    table: &Table,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Parsed<(usize, Labels)> {
    let (names, chosen_label) = (&table.names, options.label_column.as_deref());
    let classes = columns::several(names, chosen_label)?;
    let chosen_text = options.text_column.as_deref();
    let taken = chosen_text.map(|name| columns::named(names, name)).transpose()?;
    let mut label = match LABEL.find_among(names, chosen_label, |column| Some(column) != taken) {
        _ if classes.is_some() => None,
        Err(_) if options.allow_unlabelled && chosen_label.is_none() => None,
        found => found?,
    };
    let text = TEXT.find_among(names, chosen_text, |column| Some(column) != label)?;

    let is_class =
        |column: &usize| classes.as_ref().is_some_and(|classes| classes.contains(column));
    let mut others = Vec::from_iter(
        (0..names.len()).filter(|column| !table.is_padding(*column) && !is_class(column)),
    );
    others.retain(|&column| Some(column) != label && Some(column) != text);
    let text =
        text.or_else(|| likeliest_text(table, &others)).ok_or_else(|| TEXT.missing(names))?;
    others.retain(|&column| column != text);
    if label == Some(text) {
        return Err(Problem::new("the text and the labels cannot be the same column"));
    }

    let named =
        |columns: Vec<usize>| Vec::from_iter(columns.into_iter().map(|c| (c, names[c].clone())));
    let is_indicator = |&column: &usize| {
        let cells = filled(table, column);
        !cells.is_empty() && cells.iter().all(|cell| indicator(cell).is_some())
    };
    let indicators = |columns: Vec<usize>| {
        let mut cells = columns.iter().flat_map(|&column| filled(table, column));
        let yes = cells.find(|cell| indicator(cell) == Some(true)).unwrap_or("1").to_owned();
        Labels::Indicators(named(columns), yes)
    };
    if let Some(classes) = classes {
        let are_indicators = options.task != Some(Task::Aspect)
            && classes
                .iter()
                .all(|column| is_indicator(column) || filled(table, *column).is_empty());
        return Ok((
            text,
            if are_indicators { indicators(classes) } else { Labels::Aspects(named(classes)) },
        ));
    }

    // One class of many may happen to have a usual name for a label column, such as `topic`.
    others.retain(|&column| {
        !columns::ITEM.matches(&names[column]) && (table.header.is_none() || !table.unnamed[column])
    });
    let mut flags = Vec::from_iter(others.iter().copied().filter(is_indicator));
    let is_flag = |column: &usize| {
        is_indicator(column) && !columns::is_among(&names[*column], "label labels")
    };
    if chosen_label.is_none() && options.task == Some(Task::MultiLabel) && !flags.is_empty() {
        flags.extend(label.take_if(|column| is_flag(column)));
    }
    let repeats = |&column: &usize| {
        distinct(table, column) * 2 <= filled(table, column).len() || table.sample.len() < 20
    };
    others.retain(repeats);
    let labels = match (label, &others[..]) {
        (Some(column), _) => in_one_column(table, column, options, notes),
        (None, _) if options.allow_unlabelled => Labels::None,
        (None, [_, _, ..]) if options.task == Some(Task::Aspect) => Labels::Aspects(named(others)),
        (None, _) if flags.len() > 1 && table.header.is_some() => indicators(flags),
        (None, &[only]) => in_one_column(table, only, options, notes),
        (None, _) => return Err(LABEL.missing(names)),
    };
    Ok((text, labels))
}

/// The only column there is, or the only one with running text.
fn likeliest_text(table: &Table, columns: &[usize]) -> Option<usize> {
    let is_prose = |&column: &usize| {
        let cells = filled(table, column);
        let wordy = cells.iter().filter(|cell| cell.contains(' ') || !cell.is_ascii()).count();
        wordy * 2 > cells.len() && distinct(table, column) * 2 > cells.len()
    };
    match (columns, &Vec::from_iter(columns.iter().copied().filter(is_prose))[..]) {
        (&[only], _) | (_, &[only]) => Some(only),
        _ => None,
    }
}

fn in_one_column(table: &Table, column: usize, options: &ReadOptions, notes: &mut Notes) -> Labels {
    let cells = filled(table, column);
    let pairs = options.task == Some(Task::Aspect);
    let with = |separator: &str| ListStyle::Separated { separator: separator.to_owned(), pairs };
    let is_plural = columns::is_among(
        &table.names[column],
        "labels tags classes categories intents topics emotions aspects",
    );
    let style = match (&options.label_separator, options.task) {
        (Some(separator), _) if !separator.is_empty() => Some(with(separator)),
        (_, Some(Task::Text)) => None,
        (_, Some(Task::MultiLabel | Task::Aspect)) => {
            ListStyle::bracketed(&cells).or(ListStyle::separated(&cells, pairs)).or(Some(with("|")))
        }
        _ => ListStyle::bracketed(&cells).or_else(|| {
            // A label such as "Food, drink" is one label, unless its parts are also used apart.
            let style = ListStyle::separated(&cells, false)?;
            let parts = HashSet::from_iter(
                cells
                    .iter()
                    .flat_map(|cell| style.parse(cell).unwrap_or_default())
                    .map(|mark| mark.name),
            );
            let wholes = HashSet::from_iter(cells.iter().copied());
            let joined = wholes.iter().filter(|cell| !parts.contains(**cell));
            let own_parts: usize =
                joined.map(|cell| style.parse(cell).map_or(0, |marks| marks.len())).sum();
            let alone = wholes.iter().filter(|cell| parts.contains(**cell)).count();
            let parts_recur = own_parts + alone > parts.len();
            if parts_recur && !is_plural {
                notes.say("some cells seem to hold several labels; if so, pass --task multilabel");
            }
            (parts_recur && is_plural).then_some(style)
        }),
    };
    style.map_or(Labels::Single(column), |style| Labels::List(column, style))
}
