//! Sparse votes with equal items merged, and the consensus that a method draws from them.

use aed_core::{Error, LabelId, NO_LABEL, RaggedArray, Result};
use foldhash::HashMap;
use ndarray::{Array2, ArrayView2};

use crate::information::entropy;
use crate::vector::argmax;

/// An annotator, numbered from 0, and the label that they gave.
pub type Vote = (u32, LabelId);

/// The most numbers that one table of a method may hold: 4 GiB of them.
const MAX_CELLS: usize = 1 << 29;

/// The votes on each item. Items with the same votes share one *pattern*, which a method works
/// out once; tokens, where most voters agree, have far fewer patterns than items.
#[derive(Clone, Debug, PartialEq)]
pub struct Ballots {
    patterns: RaggedArray<Vote>,
    weights: Vec<u32>,
    controls: Vec<LabelId>,
    pattern_of: Vec<u32>,
    annotators: usize,
    classes: usize,
}

/// The votes that some items share.
#[derive(Clone, Copy, Debug)]
pub struct Pattern<'a> {
    /// In order of annotator.
    pub votes: &'a [Vote],
    /// The number of items; 0 for a pattern that its items have left.
    pub weight: f64,
    /// The items' true label, if it is known.
    pub control: Option<usize>,
}

impl Pattern<'_> {
    /// Whether nothing at all is known about the items.
    pub fn is_blank(&self) -> bool {
        self.votes.is_empty() && self.control.is_none()
    }
}

impl Ballots {
    /// Fails, naming the item as a row, on an annotator or label that is not below its count.
    pub fn new(votes: &RaggedArray<Vote>, annotators: usize, classes: usize) -> Result<Self> {
        Self::merge(votes.rows().map(|row| row.iter().copied()), annotators, classes)
    }

    /// The votes of a table of items × annotators, with [`NO_LABEL`] for a gap.
    pub fn from_table(votes: ArrayView2<LabelId>, classes: usize) -> Result<Self> {
        let rows = votes.rows().into_iter().map(|row| (0..).zip(row.into_iter().copied()));
        Self::merge(rows, votes.ncols(), classes)
    }

    fn merge(
        items: impl Iterator<Item: Iterator<Item = Vote>>,
        annotators: usize,
        classes: usize,
    ) -> Result<Self> {
        let (mut numbers, mut pattern_of) = (HashMap::<Vec<Vote>, u32>::default(), Vec::new());
        let (mut patterns, mut weights, mut votes) = (RaggedArray::new(), Vec::new(), Vec::new());
        for (item, row) in items.enumerate() {
            votes.clear();
            votes.extend(row.filter(|vote| vote.1 != NO_LABEL));
            votes.sort_unstable();
            let pattern = match numbers.get(&votes) {
                Some(&pattern) => pattern,
                None => {
                    check_votes(item, &votes, annotators, classes)?;
                    numbers.insert(votes.clone(), weights.len() as u32);
                    patterns.push(votes.iter().copied());
                    weights.push(0);
                    weights.len() as u32 - 1
                }
            };
            weights[pattern as usize] += 1;
            pattern_of.push(pattern);
        }
        check_size(weights.len().max(annotators).max(1), classes)?;
        let controls = vec![NO_LABEL; weights.len()];
        Ok(Self { patterns, weights, controls, pattern_of, annotators, classes: classes.max(1) })
    }

    /// Gives an item other votes, and a known true label or [`NO_LABEL`].
    pub fn replace(&mut self, item: usize, votes: &[Vote], control: LabelId) -> Result<()> {
        self.check_item(item)?;
        check_votes(item, votes, self.annotators, self.classes)?;
        if control != NO_LABEL {
            check_votes(item, &[(0, control)], 1, self.classes)?;
        }
        let old = std::mem::replace(&mut self.pattern_of[item], self.weights.len() as u32);
        self.weights[old as usize] -= 1;
        self.patterns.push(votes.iter().copied());
        self.patterns[self.weights.len()].sort_unstable();
        self.weights.push(1);
        self.controls.push(control);
        Ok(())
    }

    /// Fixes an item's true label. Methods keep it, and judge the annotators by it.
    pub fn set_control(&mut self, item: usize, label: LabelId) -> Result<()> {
        self.check_item(item)?;
        let votes = self.of_item(item).votes.to_vec();
        self.replace(item, &votes, label)
    }

    /// Fails unless the item exists.
    pub fn check_item(&self, item: usize) -> Result<()> {
        let missing = || Error::Input(format!("there is no item {item} among {}", self.len()));
        self.pattern_of.get(item).map(|_| ()).ok_or_else(missing)
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.pattern_of.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.pattern_of.is_empty()
    }

    /// The number of annotators, with or without votes.
    pub fn annotators(&self) -> usize {
        self.annotators
    }

    /// The number of labels to vote for, at least 1.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The pattern with this number.
    #[inline]
    pub fn pattern(&self, number: usize) -> Pattern<'_> {
        let control = Some(self.controls[number]).filter(|&label| label != NO_LABEL);
        let (votes, weight) = (&self.patterns[number], self.weights[number].into());
        Pattern { votes, weight, control: control.map(|label| label as usize) }
    }

    /// All patterns, by number.
    pub fn patterns(&self) -> impl ExactSizeIterator<Item = Pattern<'_>> + Clone {
        (0..self.weights.len()).map(|number| self.pattern(number))
    }

    /// The number of each item's pattern.
    pub fn pattern_numbers(&self) -> &[u32] {
        &self.pattern_of
    }

    /// An item's pattern.
    pub fn of_item(&self, item: usize) -> Pattern<'_> {
        self.pattern(self.pattern_of[item] as usize)
    }

    /// How many votes each annotator gave.
    pub fn vote_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.annotators];
        for Pattern { votes, weight, .. } in self.patterns() {
            votes.iter().for_each(|&(voter, _)| counts[voter as usize] += weight as usize);
        }
        counts
    }

    /// Patterns × classes: each label's share of the votes. A control has all of it.
    pub fn shares(&self) -> Array2<f64> {
        let mut shares = Array2::zeros((self.weights.len(), self.classes));
        for (pattern, mut row) in self.patterns().zip(shares.rows_mut()) {
            if let Some(label) = pattern.control {
                row[label] = 1.0;
            } else if !pattern.votes.is_empty() {
                pattern.votes.iter().for_each(|&(_, label)| row[label as usize] += 1.0);
                row /= pattern.votes.len() as f64;
            }
        }
        shares
    }

    /// For each annotator, the mean over their votes of the posterior of the label that they gave.
    pub fn expected_accuracy(&self, posteriors: ArrayView2<f64>) -> Vec<Option<f64>> {
        let mut sums = vec![0.0; self.annotators];
        for (pattern, posterior) in self.patterns().zip(posteriors.rows()) {
            for &(voter, label) in pattern.votes {
                sums[voter as usize] += pattern.weight * posterior[label as usize];
            }
        }
        let mean = |(sum, count): (f64, usize)| (count > 0).then(|| sum / count as f64);
        sums.into_iter().zip(self.vote_counts()).map(mean).collect()
    }
}

fn check_votes(item: usize, votes: &[Vote], annotators: usize, classes: usize) -> Result<()> {
    for &(voter, label) in votes {
        if voter as usize >= annotators {
            return Err(Error::row(item, format!("annotator {voter} is not below {annotators}")));
        }
        if label as usize >= classes {
            return Err(Error::row(item, format!("label {label} is not below {classes}")));
        }
    }
    Ok(())
}

/// Refuses a table of `rows` × `classes` numbers that would not fit in memory.
pub fn check_size(rows: usize, classes: usize) -> Result<()> {
    if rows.saturating_mul(classes) <= MAX_CELLS {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{classes} different labels are too many to aggregate: a table of {rows} × {classes} \
         numbers is past the limit of {MAX_CELLS}"
    )))
}

/// What a method concludes about one item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// The most probable label; on a tie, the lowest.
    pub label: LabelId,
    /// Its probability.
    pub posterior: f64,
    /// The entropy of all labels' probabilities, in nats.
    pub entropy: f64,
    /// Whether another label is as probable.
    pub tied: bool,
}

impl Verdict {
    /// The verdict of a posterior; none if it is all zero.
    pub fn of(posteriors: &[f64]) -> Option<Self> {
        let best = posteriors.get(argmax(posteriors)).copied().filter(|&best| best > 0.0)?;
        let mut leaders = (0..).zip(posteriors).filter(|(_, p)| best - **p <= 1e-12);
        let (label, &posterior) = leaders.next()?;
        let entropy = entropy(posteriors.iter().copied());
        Some(Self { label, posterior, entropy, tied: leaders.next().is_some() })
    }
}

/// The result of any method of aggregation. An item without votes has no verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Consensus {
    posteriors: Array2<f64>,
    verdicts: Vec<Option<Verdict>>,
    row_of: Vec<u32>,
    competence: Vec<Option<f64>>,
}

impl Consensus {
    /// From rows of posteriors, all zero where there is no verdict, and the row of each item.
    pub fn new(posteriors: Array2<f64>, row_of: Vec<u32>, competence: Vec<Option<f64>>) -> Self {
        let verdict = |row| Verdict::of(posteriors.row(row).to_slice()?);
        let verdicts = crate::parallel::tabulate(posteriors.nrows(), verdict);
        Self { posteriors, verdicts, row_of, competence }
    }

    /// From one posterior for each pattern, with each annotator's expected accuracy as competence.
    pub fn of_patterns(ballots: &Ballots, posteriors: Array2<f64>) -> Self {
        let competence = ballots.expected_accuracy(posteriors.view());
        Self::new(posteriors, ballots.pattern_of.clone(), competence)
    }

    /// The verdict on each item.
    pub fn verdicts(&self) -> impl ExactSizeIterator<Item = Option<Verdict>> + Clone {
        self.row_of.iter().map(|&row| self.verdicts[row as usize])
    }

    /// The verdict on one item.
    pub fn verdict(&self, item: usize) -> Option<Verdict> {
        self.verdicts[*self.row_of.get(item)? as usize]
    }

    /// The label of each item, or [`NO_LABEL`].
    pub fn labels(&self) -> Vec<LabelId> {
        self.verdicts().map(|verdict| verdict.map_or(NO_LABEL, |v| v.label)).collect()
    }

    /// An item's probability of each label; empty if the item has no verdict.
    pub fn posterior(&self, item: usize) -> &[f64] {
        let row = self.verdict(item).map(|_| self.posteriors.row(self.row_of[item] as usize));
        row.and_then(|row| row.to_slice()).unwrap_or_default()
    }

    /// How far each annotator can be trusted, from 0 to 1; none for one without votes.
    pub fn competence(&self) -> &[Option<f64>] {
        &self.competence
    }

    /// Whether each item is among the given share of those with the lowest entropy, ties included.
    pub fn most_certain(&self, share: f64) -> Vec<bool> {
        let mut entropies = Vec::from_iter(self.verdicts().flatten().map(|v| v.entropy));
        entropies.sort_unstable_by(f64::total_cmp);
        let position = (entropies.len() as f64 * share) as usize;
        let limit = entropies.get(position).copied().unwrap_or(f64::INFINITY);
        self.verdicts().map(|verdict| verdict.is_some_and(|v| v.entropy <= limit)).collect()
    }
}
