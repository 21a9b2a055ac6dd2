//! Votes in long and wide tables.

use aed_core::{LabelSet, RaggedArray, Target, Texts};
use foldhash::{HashMap, HashSet};

use super::VoteTable;
use crate::columns::{self, ANNOTATOR, ITEM, LABEL, TEXT, TOKENS, is_among};
use crate::error::{Parsed, Problem, listed, quoted};
use crate::grid::{Grid, Table};
use crate::notes::Notes;
use crate::spelling::{Vocabulary, Written, integer, name_integers};
use crate::{Format, Note, ReadOptions};

const GOLD: &str = "gold truth goldlabel truelabel groundtruth";
const VOTE: &str = "vote answer response judgment judgement";

fn is_name(cell: &str) -> bool {
    ITEM.matches(cell) || ANNOTATOR.matches(cell) || columns::is_usual_name(cell)
}

fn open<'a>(
    text: &'a str,
    format: Option<Format>,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Parsed<Table<'a>> {
    let grid = Grid::sniff(text, format, &is_name);
    // Annotators' names differ from each other, and are not among the labels below them.
    let is_header = |&row: &usize| {
        let names = Vec::from_iter(
            grid.rows[row].cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty()),
        );
        let below = HashSet::from_iter(
            grid.rows[row + 1..].iter().flat_map(|row| &row.cells).map(|cell| cell.trim()),
        );
        let are_distinct = HashSet::from_iter(&names).len() == names.len();
        are_distinct
            && names.len() + 1 >= grid.width()
            && names.iter().filter(|name| below.contains(*name)).count() * 2 < names.len()
    };
    let full = Some(grid.first_full_row()).filter(|&row| row < grid.rows.len());
    let header = match options.header {
        Some(false) => None,
        Some(true) => grid.named_row.or(full),
        None => grid.named_row.or(full.filter(is_header)),
    };
    // A sparse first row of votes is no title.
    let first =
        header.or(grid.rows.iter().position(|row| row.cells.len() >= grid.width())).unwrap_or(0);
    let mut table = grid.table(first, header.is_some(), notes)?;
    if header.is_none() && first == 0 {
        table.body = text;
    }
    Ok(table)
}

fn label_column(table: &Table, options: &ReadOptions) -> Parsed<Option<usize>> {
    let is_vote = |column: usize| !is_among(&table.names[column], GOLD);
    let found = LABEL.find_among(&table.names, options.label_column.as_deref(), is_vote)?;
    Ok(found.or(table.names.iter().position(|name| is_among(name, VOTE))))
}

pub(super) fn is_long(text: &str, format: Option<Format>) -> bool {
    let table = open(text, format, &ReadOptions::default(), &mut Notes::default());
    table.is_ok_and(|table| table.names.iter().any(|name| ANNOTATOR.matches(name)))
}

/// Names numbered in order of first appearance.
#[derive(Default)]
struct Roll {
    ids: HashMap<Box<str>, u32>,
    names: Vec<String>,
}

impl Roll {
    fn id(&mut self, name: &str) -> u32 {
        self.ids.get(name).copied().unwrap_or_else(|| {
            self.ids.insert(name.into(), self.names.len() as u32);
            self.add(name)
        })
    }

    /// A new entry, even if the name is taken.
    fn add(&mut self, name: &str) -> u32 {
        self.names.push(name.to_owned());
        self.names.len() as u32 - 1
    }
}

/// The votes of one or more tables, with their labels as written.
#[derive(Default)]
pub(super) struct Ballots {
    items: Roll,
    annotators: Roll,
    labels: Written,
    /// Item, annotator and label.
    votes: Vec<[u32; 3]>,
    texts: Texts,
}

impl Ballots {
    pub fn read(
        &mut self,
        text: &str,
        format: Option<Format>,
        options: &ReadOptions,
        notes: &mut Notes,
    ) -> Parsed<()> {
        let table = open(text, format, options, notes)?;
        let names = &table.names;
        let distinct = |column: usize| {
            HashSet::from_iter(table.sample.iter().map(|row| row.cell(column))).len()
        };
        // Without a header, ids show by being far more varied than the labels in the last column.
        let holds_ids = |column: usize| {
            table.header.is_none() && distinct(column) > 3 * distinct(names.len() - 1) + 3
        };
        let text = TEXT.find(names, options.text_column.as_deref())?.or(TOKENS.find(names, None)?);
        let item = ITEM.find(names, None)?;
        if let Some(annotator) = ANNOTATOR.find(names, None)? {
            let item = item.or(text).ok_or_else(|| ITEM.missing(names))?;
            let label = label_column(&table, options)?.ok_or_else(|| LABEL.missing(names))?;
            return self.read_long(&table, [item, annotator, label], text, notes);
        }
        if names.len() == 3 && (holds_ids(0) || holds_ids(1)) && distinct(0) < table.sample.len() {
            notes.say(
                "the table has no header; its columns are taken for item, annotator and label",
            );
            return self.read_long(&table, [0, 1, 2], None, notes);
        }
        let is_index = if table.header.is_some() {
            table.unnamed[0] && !table.is_padding(0)
        } else {
            holds_ids(0)
        };
        let item = item.or(is_index.then_some(0));
        let mut voters =
            columns::several(names, options.label_column.as_deref())?.unwrap_or_else(|| {
                let is_voter = |&column: &usize| {
                    Some(column) != item
                        && Some(column) != text
                        && !(table.header.is_some() && table.is_padding(column))
                };
                (0..names.len()).filter(is_voter).collect()
            });
        for gold in voters.extract_if(.., |column| is_among(&names[*column], GOLD)) {
            notes.say(format!("column {} is not counted as an annotator", quoted(&names[gold])));
        }
        self.read_wide(&table, item, text, &voters)
    }

    fn read_long(
        &mut self,
        table: &Table,
        [item, annotator, label]: [usize; 3],
        text: Option<usize>,
        notes: &mut Notes,
    ) -> Parsed<()> {
        table.for_each_filled(|row, cells| {
            if cells[item].is_blank() || cells[annotator].is_blank() {
                notes.count("rows without an item or an annotator, skipped", row);
                return Ok(());
            }
            let id = self.items.id(cells[item].value().trim());
            if let Some(text) = text.filter(|_| id as usize == self.texts.len()) {
                self.texts.push_text(&cells[text].value());
            }
            if cells[label].is_blank() {
                notes.count("rows without a label, skipped", row);
            }
            let annotator = self.annotators.id(cells[annotator].value().trim());
            self.votes.push([id, annotator, self.labels.count(&cells[label].value(), row)?]);
            Ok(())
        })
    }

    fn read_wide(
        &mut self,
        table: &Table,
        item: Option<usize>,
        text: Option<usize>,
        voters: &[usize],
    ) -> Parsed<()> {
        let annotators =
            Vec::from_iter(voters.iter().map(|&column| self.annotators.add(&table.names[column])));
        table.for_each_row(|row, cells| {
            // In MACE's file, a row of commas is an item that nobody labelled, and keeps its number.
            let holds_a_place = table.header.is_none()
                && item.is_none()
                && row.as_bytes().contains(&table.dialect.delimiter);
            if !holds_a_place && cells.iter().all(|cell| cell.is_blank()) {
                return Ok(());
            }
            let name = item.map_or_else(
                || self.items.names.len().to_string().into(),
                |column| cells[column].value(),
            );
            let id = self.items.add(name.trim());
            if let Some(text) = text {
                self.texts.push_text(&cells[text].value());
            }
            for (&column, &annotator) in
                voters.iter().zip(&annotators).filter(|(column, _)| !cells[**column].is_blank())
            {
                self.votes.push([id, annotator, self.labels.count(&cells[column].value(), row)?]);
            }
            Ok(())
        })
    }

    pub fn finish(mut self, options: &ReadOptions) -> Parsed<VoteTable> {
        self.labels.check_not_unique()?;
        let entries = &mut self.labels.entries;
        // Among numbers, these are what R and pandas write for a gap. Among words they are words.
        let is_missing = |text: &str| ["NA", "NaN", "nan"].contains(&text);
        let are_numbers = entries
            .iter()
            .map(|entry| entry.text.trim())
            .all(|text| text.is_empty() || is_missing(text) || integer(text).is_some());
        let is_gap = |text: &str| {
            Some(text) == options.ignore_label.as_deref() || (are_numbers && is_missing(text))
        };
        name_integers(entries, options.label_names.as_deref(), is_gap)?;
        let vocabulary = Vocabulary::new(entries, 2);

        let mut notes = Vec::new();
        let mut say = |message: String| notes.push(Note { line: None, message });
        let slips = Vec::from_iter(
            (0..entries.len() as u32)
                .filter_map(|written| vocabulary.fault(written, 0, Target::Text)),
        );
        if !slips.is_empty() {
            say(format!(
                "read as the commoner label that differs only in case or spaces: {}",
                listed(slips.iter().map(|slip| &slip.found))
            ));
        }
        let labelled = |&[item, annotator, written]: &[u32; 3]| {
            Some([item, annotator, vocabulary.label(written)?])
        };
        let mut votes = Vec::from_iter(self.votes.iter().rev().filter_map(labelled));
        let given = votes.len();
        votes.sort_by_key(|&[item, annotator, _]| (item, annotator));
        votes.dedup_by_key(|&mut [item, annotator, _]| (item, annotator));
        if votes.is_empty() {
            return Err(Problem::new("the table has no votes"));
        } else if votes.len() < given {
            say(format!(
                "votes replaced by the same annotator's later one: {}",
                given - votes.len()
            ));
        }

        let (mut sizes, mut has_voted) =
            (vec![0; self.items.names.len()], vec![false; self.annotators.names.len()]);
        for &[item, annotator, _] in &votes {
            sizes[item as usize] += 1;
            has_voted[annotator as usize] = true;
        }
        let (mut annotators, mut idle, mut new_ids) = (Vec::new(), Vec::new(), Vec::new());
        for (name, has_voted) in self.annotators.names.into_iter().zip(has_voted) {
            new_ids.push(annotators.len() as u32);
            if has_voted { annotators.push(name) } else { idle.push(name) }
        }
        if !idle.is_empty() {
            say(format!("annotators without any label, ignored: {}", listed(idle)));
        }
        let votes = votes.iter().map(|&[_, annotator, label]| (new_ids[annotator as usize], label));
        let (items, labels): (_, LabelSet) = (self.items.names, vocabulary.labels);
        let texts = Some(self.texts).filter(|texts| texts.len() == items.len());
        let targets = texts
            .as_ref()
            .map(|_| (0..items.len() as u32).map(|item| (item, Target::Text)).collect());
        let votes = RaggedArray::unflatten(votes.collect(), sizes)?;
        Ok(VoteTable { items, annotators, labels, votes, texts, targets, notes })
    }
}

pub(super) fn item_labels(
    text: &str,
    format: Option<Format>,
    options: &ReadOptions,
) -> Parsed<Vec<(String, String)>> {
    let grid = Grid::sniff(text, format, &is_name);
    let header = grid.named_row.filter(|_| options.header != Some(false));
    let mut table = grid.table(header.unwrap_or(0), header.is_some(), &mut Notes::default())?;
    table.body = if header.is_some() { table.body } else { text };
    let names = &table.names;
    let (item, label) =
        match (ITEM.find(names, None)?, LABEL.find(names, options.label_column.as_deref())?) {
            (None, _) if names.len() == 1 => (None, 0),
            (None, None) if names.len() == 2 => (Some(0), 1),
            (Some(item), None) if names.len() == 2 => (Some(item), 1 - item),
            (item, Some(label)) => (item, label),
            (_, None) => return Err(LABEL.missing(names)),
        };
    let (mut written, mut pairs, mut count) = (Written::default(), Vec::new(), 0_usize);
    table.for_each_row(|row, cells| {
        let name = item
            .map_or_else(|| count.to_string(), |column| cells[column].value().trim().to_owned());
        count += usize::from(names.len() == 1 || !cells.iter().all(|cell| cell.is_blank()));
        pairs.push((name, written.count(&cells[label].value(), row)?));
        Ok(())
    })?;
    name_integers(&mut written.entries, options.label_names.as_deref(), |text| {
        Some(text) == options.ignore_label.as_deref()
    })?;
    let vocabulary = Vocabulary::new(&written.entries, 2);
    Ok(pairs
        .into_iter()
        .filter_map(|(item, id)| Some((item, vocabulary.labels[vocabulary.label(id)?].to_owned())))
        .collect())
}
