use std::collections::HashMap;
use std::path::{Path, PathBuf};

use aed_core::{LabelId, LabelSet, Target, Texts};
use aed_ensemble::aggregation::Ballots;
use aed_io::ReadOptions;
use aed_io::votes::{VoteTable, read_item_labels, read_votes};

use crate::{Config, Error, Result};

/// Votes with the names of their items, annotators and labels.
///
/// Labels are numbered in sorted order, so the order of a file's rows does not decide a tie.
#[derive(Clone, Debug)]
pub struct Poll {
    table: VoteTable,
    ballots: Ballots,
}

impl Poll {
    /// Reads any of the forms that [`read_votes`] knows.
    pub fn read(paths: &[PathBuf], config: &Config) -> Result<Self> {
        Self::new(read_votes(paths, &config.reading)?)
    }

    /// Fails if there are no votes, or if the table's parts do not fit together.
    pub fn new(mut table: VoteTable) -> Result<Self> {
        aed_core::Error::check_length("items with votes", table.items.len(), table.votes.len())?;
        if table.votes.flatten().is_empty() {
            return Err(Error::input("there are no votes"));
        }
        let mut names = table.labels.names().to_vec();
        aed_task::sort_labels(&mut names);
        let unsorted = std::mem::replace(&mut table.labels, LabelSet::from(names));
        let ids = Vec::from_iter(unsorted.names().iter().filter_map(|name| table.labels.id(name)));
        for (_, label) in table.votes.flatten_mut() {
            *label = ids.get(*label as usize).copied().unwrap_or(*label);
        }
        let ballots = Ballots::new(&table.votes, table.annotators.len(), table.labels.len())?;
        Ok(Self { table, ballots })
    }

    /// Fixes the true label of some items, by name, in place of any earlier controls. A label need
    /// not be one that anybody gave.
    pub fn with_controls(mut self, controls: &[(String, String)]) -> Result<Self> {
        for (_, label) in controls {
            self.table.labels.intern(label);
        }
        let mut poll = Self::new(self.table)?;
        for (item, label) in poll.match_items(controls)?.into_iter().enumerate() {
            if let Some(label) = label.and_then(|label| poll.table.labels.id(label)) {
                poll.ballots.set_control(item, label)?;
            }
        }
        Ok(poll)
    }

    /// Gives the items their texts, by name, for a classifier to learn from.
    pub fn with_texts(mut self, texts: &[(String, String)]) -> Result<Self> {
        let texts = self.match_items(texts)?.into_iter().map(Option::unwrap_or_default);
        self.table.texts = Some(Texts::from_texts(texts));
        self.table.targets =
            Some((0..self.ballots.len() as u32).map(|item| (item, Target::Text)).collect());
        Ok(self)
    }

    /// Reads (item, value) pairs for [`with_controls`](Self::with_controls) and its like: a table
    /// with a column `item` and a label column or the one named, or else one value on each line.
    /// Fails, naming the file, on an item that the poll lacks.
    pub fn read_pairs(
        &self,
        path: &Path,
        column: Option<&str>,
        config: &Config,
    ) -> Result<Vec<(String, String)>> {
        let ReadOptions { encoding, label_names, .. } = config.reading.clone();
        let label_names = label_names.filter(|_| column.is_none());
        let options = ReadOptions {
            encoding,
            label_names,
            label_column: column.map(String::from),
            ..ReadOptions::default()
        };
        let pairs = read_item_labels(path, &options)?;
        self.match_items(&pairs).map_err(Error::within(path.display()))?;
        Ok(pairs)
    }

    /// The names and the votes as they were read.
    pub fn table(&self) -> &VoteTable {
        &self.table
    }

    /// The votes and controls, as the methods take them.
    pub fn ballots(&self) -> &Ballots {
        &self.ballots
    }

    /// The name of a label.
    pub fn label(&self, label: LabelId) -> Option<&str> {
        self.table.labels.get(label)
    }

    /// The text, or the token, that an item is about, if the files have it.
    pub fn text(&self, item: usize) -> Option<&str> {
        let &(row, target) = self.table.targets.as_ref()?.get(item)?;
        Some(self.table.texts.as_ref()?.surface(row as usize, target))
    }

    /// The value of each item, from (item, value) pairs. Fails on an unknown item, or on one with
    /// two different values.
    pub fn match_items<'v>(
        &self,
        pairs: &'v [(String, String)],
    ) -> aed_core::Result<Vec<Option<&'v str>>> {
        let numbers: HashMap<_, _> = self.table.items.iter().zip(0_usize..).collect();
        let mut values = vec![None; self.table.items.len()];
        for (item, value) in pairs {
            let refuse = |problem| aed_core::Error::Input(format!("the item `{item}` {problem}"));
            let &number = numbers.get(item).ok_or_else(|| refuse("is not among the votes"))?;
            if *values[number].get_or_insert(value.as_str()) != value {
                return Err(refuse("is listed twice, with different values"));
            }
        }
        Ok(values)
    }
}
