//! How far annotators agree.

use super::{Ballots, Vote};

/// For each vote, how many of the other votes have its label. `counts` is all zero before and after.
pub(super) fn agreeing(votes: &[Vote], counts: &mut [u32], mut visit: impl FnMut(Vote, f64)) {
    votes.iter().for_each(|vote| counts[vote.1 as usize] += 1);
    votes.iter().for_each(|&vote| visit(vote, f64::from(counts[vote.1 as usize] - 1)));
    votes.iter().for_each(|vote| counts[vote.1 as usize] = 0);
}

/// Krippendorff's alpha for nominal labels: 1 is full agreement, and 0 is that of chance.
///
/// Only items with two or more votes count. It is undefined unless those hold two different labels.
pub fn krippendorff_alpha(ballots: &Ballots) -> Option<f64> {
    let (mut totals, mut counts) = (vec![0.0; ballots.classes()], vec![0; ballots.classes()]);
    let mut disagreement = 0.0;
    for pattern in ballots.patterns().filter(|pattern| pattern.votes.len() > 1) {
        let others = (pattern.votes.len() - 1) as f64;
        agreeing(pattern.votes, &mut counts, |(_, label), same| {
            totals[label as usize] += pattern.weight;
            disagreement += pattern.weight * (others - same) / others;
        });
    }
    let votes: f64 = totals.iter().sum();
    let by_chance: f64 = totals.iter().map(|total| total * (votes - total)).sum();
    (by_chance > 0.0).then(|| 1.0 - disagreement * (votes - 1.0) / by_chance)
}
