//! Counts of labels within groups of instances, such as those with the same words.

use std::hash::Hash;

use aed_core::{Error, Flags, LabelId, NO_LABEL, Result};
use foldhash::HashMap;

use crate::information::entropy;
use crate::ranking::flags_first;

/// Gives equal keys equal numbers, from 0 in order of first appearance.
pub fn number<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Vec<u32> {
    let mut numbers = HashMap::default();
    let number = |key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// The labels of one group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Group {
    /// The number of labelled instances.
    pub total: u32,
    /// The number of different labels.
    pub distinct: u32,
    /// The count of the commonest label.
    pub largest: u32,
    /// The count of the rarest label.
    pub smallest: u32,
    /// The commonest label; none on a tie.
    pub majority: Option<LabelId>,
    /// The entropy of the labels, in nats.
    pub entropy: f64,
}

/// The labels of each instance's group. Instances with [`NO_LABEL`] are not counted.
#[derive(Clone, Debug)]
pub struct Tally<'a> {
    labels: &'a [LabelId],
    group_of: Vec<u32>,
    groups: Vec<Group>,
    counts: HashMap<(u32, LabelId), u32>,
}

impl<'a> Tally<'a> {
    /// Groups the instances by their keys.
    pub fn new(keys: impl IntoIterator<Item: Hash + Eq>, labels: &'a [LabelId]) -> Result<Self> {
        let group_of = number(keys);
        Error::check_length("labels", group_of.len(), labels.len())?;
        let mut counts = HashMap::<_, u32>::default();
        for (&group, &label) in group_of.iter().zip(labels).filter(|pair| *pair.1 != NO_LABEL) {
            *counts.entry((group, label)).or_default() += 1;
        }
        let mut sorted = Vec::from_iter(counts.iter().map(|(&(g, label), &n)| (g, n, label)));
        sorted.sort_unstable();
        let mut groups =
            vec![Group::default(); group_of.iter().max().map_or(0, |&g| g as usize + 1)];
        for run in sorted.chunk_by(|a, b| a.0 == b.0) {
            let (group, largest, commonest) = run[run.len() - 1];
            let tied = run.len() > 1 && run[run.len() - 2].1 == largest;
            groups[group as usize] = Group {
                total: run.iter().map(|entry| entry.1).sum(),
                distinct: run.len() as u32,
                largest,
                smallest: run[0].1,
                majority: (!tied).then_some(commonest),
                entropy: entropy(run.iter().map(|entry| f64::from(entry.1))),
            };
        }
        Ok(Self { labels, group_of, groups, counts })
    }

    /// The number of an instance's group.
    pub fn group_number(&self, instance: usize) -> u32 {
        self.group_of[instance]
    }

    /// An instance's group.
    pub fn group(&self, instance: usize) -> &Group {
        &self.groups[self.group_of[instance] as usize]
    }

    /// How many instances of its group have this instance's label.
    pub fn count(&self, instance: usize) -> u32 {
        self.counts.get(&(self.group_of[instance], self.labels[instance])).map_or(0, |&n| n)
    }

    /// Whether an instance has a label, and another one is at least as common in its group.
    pub fn is_contested(&self, instance: usize) -> bool {
        let label = self.labels[instance];
        label != NO_LABEL && self.group(instance).majority != Some(label)
    }

    /// For a contested instance, how sure one can be from the counts that its label is the wrong
    /// one: ½ on a tie, and towards 1 as the majority grows. 0 for any other instance.
    pub fn doubt(&self, instance: usize) -> f64 {
        if !self.is_contested(instance) {
            return 0.0;
        }
        let (own, largest) = (self.count(instance), self.group(instance).largest);
        f64::from(largest) / (f64::from(own) + f64::from(largest))
    }

    /// The majority label of each instance's group, or [`NO_LABEL`] on a tie.
    pub fn majorities(&self) -> Vec<LabelId> {
        (0..self.labels.len()).map(|row| self.group(row).majority.unwrap_or(NO_LABEL)).collect()
    }

    /// The flags of `is_wrong`, ordered by [`doubt`](Self::doubt), suggesting the majority.
    pub fn flags(&self, is_wrong: impl Fn(usize) -> bool) -> Flags {
        let rows = 0..self.labels.len();
        let flagged = Vec::from_iter(rows.clone().map(is_wrong));
        let scores = Some(flags_first(&flagged, rows.map(|row| self.doubt(row))));
        Flags { flagged, suggestions: Some(self.majorities()), scores }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_contests_both_labels_and_has_no_majority() {
        let tally = Tally::new("aaabbb".chars(), &[0, 0, 1, 0, 1, NO_LABEL]).unwrap();
        let flags = tally.flags(|row| tally.is_contested(row));
        assert_eq!(flags.flagged, [false, false, true, true, true, false]);
        assert_eq!(flags.suggestions.unwrap()[2..4], [0, NO_LABEL]);
        assert_eq!((tally.doubt(2), tally.doubt(3)), (2.0 / 3.0, 0.5));
    }
}
