//! The filters that take their counts from the joint.

use std::cmp::Ordering;

use aed_core::LabelId;
use aed_math::parallel;

use super::{Filter, Joint, Options};
use crate::Table;
use crate::ratings::Ratings;

/// Keeps the `count` rows with the lowest keys, in time linear in the rows offered.
struct Lowest {
    count: usize,
    kept: Vec<(f64, usize)>,
    /// A key above this cannot be among the lowest.
    bound: f64,
}

impl Lowest {
    fn new(count: usize) -> Self {
        Self { count, kept: Vec::new(), bound: if count == 0 { f64::MIN } else { f64::MAX } }
    }

    #[inline(always)]
    fn offer(&mut self, key: f64, row: usize) {
        if key <= self.bound {
            self.kept.push((key, row));
            if self.kept.len() >= 2 * self.count {
                self.trim();
            }
        }
    }

    fn trim(&mut self) {
        if self.count > 0 && self.kept.len() >= self.count {
            let order = |a: &(f64, usize), b: &_| a.partial_cmp(b).unwrap_or(Ordering::Equal);
            self.bound = self.kept.select_nth_unstable_by(self.count - 1, order).1.0;
            self.kept.truncate(self.count);
        }
    }

    fn rows(mut self) -> impl Iterator<Item = usize> {
        self.trim();
        self.kept.into_iter().map(|(_, row)| row)
    }
}

/// The `count` rows with the lowest keys, in no order.
pub(super) fn lowest(
    rows: impl Iterator<Item = usize>,
    count: usize,
    key: impl Fn(usize) -> f64,
) -> Vec<usize> {
    let mut lowest = Lowest::new(count);
    rows.for_each(|row| lowest.offer(key(row), row));
    lowest.rows().collect()
}

/// The rows that a pruning filter flags, some of them repeated.
pub(super) fn prune(
    ratings: &Ratings<impl Table>,
    sizes: &[usize],
    joint: &Joint,
    options: &Options,
) -> Vec<usize> {
    let mut members = Vec::from_iter(sizes.iter().map(|&size| Vec::with_capacity(size)));
    ratings.labelled().for_each(|(row, label)| members[label].push(row));
    let classes = (0..).zip(members).filter(|(_, rows)| rows.len() > options.min_per_class);
    let picked = parallel::map(classes, |(class, rows)| {
        let (quotas, kept) = quotas(joint, class, options);
        let surplus = rows.len().saturating_sub(kept);
        let by_class = || lowest(rows.iter().copied(), surplus, |row| ratings.given(row));
        let mut picked = match options.filter {
            Filter::PruneByClass => by_class(),
            _ => by_noise_rate(ratings, &rows, &quotas),
        };
        if options.filter == Filter::Both {
            let mut also = by_class();
            also.sort_unstable();
            picked.retain(|row| also.binary_search(row).is_ok());
        }
        picked.retain(|&row| !ratings.agrees(row));
        picked
    });
    picked.concat()
}

/// How many instances of a class go to each other class, and how many it keeps.
fn quotas(joint: &Joint, class: LabelId, options: &Options) -> (Vec<(usize, usize)>, usize) {
    let (row, diagonal) = (joint.row(class), joint.count(class, class));
    let shortfall = options.min_per_class.saturating_sub(diagonal) as f64;
    let relief = shortfall / row.len().saturating_sub(1).max(1) as f64;
    let (mut quotas, mut spared) = (Vec::new(), 0.0);
    for &(other, count) in row.iter().filter(|entry| entry.0 != class) {
        let wrong = (count as f64 - relief).max(0.0);
        spared += wrong - wrong * options.noise_fraction;
        quotas.push((other as usize, (wrong * options.noise_fraction) as usize));
    }
    quotas.retain(|quota| quota.1 > 0);
    (quotas, diagonal.max(options.min_per_class) + spared as usize)
}

/// For each other class, the rows by which it most outweighs their given label.
fn by_noise_rate(
    ratings: &Ratings<impl Table>,
    rows: &[usize],
    quotas: &[(usize, usize)],
) -> Vec<usize> {
    let mut picks = Vec::from_iter(quotas.iter().map(|&(other, n)| (other, Lowest::new(n))));
    let offer = |picks: &mut [(usize, Lowest)], row: usize| {
        let given = ratings.given(row);
        for (other, lowest) in picks {
            lowest.offer(given - ratings.table.probability(row, *other), row);
        }
    };
    // The doubted rows usually fill every quota, and then the others need not be read.
    let (agreed, doubted): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| ratings.agrees(row));
    doubted.into_iter().for_each(|row| offer(&mut picks, row));
    picks.iter_mut().for_each(|(_, lowest)| lowest.trim());
    let bound = picks.iter().map(|(_, lowest)| lowest.bound).fold(f64::MIN, f64::max);
    let rivals = agreed.into_iter().filter(|&row| ratings.given(row) - ratings.rival(row) <= bound);
    rivals.for_each(|row| offer(&mut picks, row));
    picks.into_iter().flat_map(|(_, lowest)| lowest.rows()).collect()
}
