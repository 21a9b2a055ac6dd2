//! Orders that are the same on every platform: a tie goes to the lower index.

/// The indices of the values, lowest value first.
pub fn ascending(values: &[f64]) -> Vec<usize> {
    ascending_among(values, 0..values.len())
}

/// Some indices of the values, lowest value first.
pub fn ascending_among(values: &[f64], indices: impl IntoIterator<Item = usize>) -> Vec<usize> {
    // Adding zero turns −0 into 0, which `total_cmp` would tell apart.
    let mut keyed = Vec::from_iter(indices.into_iter().map(|index| (values[index] + 0.0, index)));
    keyed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    keyed.into_iter().map(|(_, index)| index).collect()
}

/// The rank of each value, from 1 for the lowest. Equal values share their mean rank.
pub fn mean_ranks(values: &[f64]) -> Vec<f64> {
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in ascending(values).chunk_by(|&a, &b| values[a] == values[b]) {
        tied.iter().for_each(|&index| ranks[index] = below as f64 + (tied.len() + 1) as f64 / 2.0);
        below += tied.len();
    }
    ranks
}

/// Scores that put every flagged instance above the others, and order each group by a suspicion
/// from 0 to 1.
pub fn flags_first(flagged: &[bool], suspicion: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let score = |(&flag, suspicion): (&bool, f64)| (2.0 * f64::from(flag) + suspicion) / 3.0;
    flagged.iter().zip(suspicion).map(score).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_keep_their_order() {
        assert_eq!(ascending(&[0.5, 0.0, -0.0, -1.0]), [3, 1, 2, 0]);
    }

    #[test]
    fn the_weakest_flag_outranks_the_strongest_doubt() {
        let scores = flags_first(&[true, false], [0.0, 1.0]);
        assert!(scores[0] > scores[1]);
    }
}
