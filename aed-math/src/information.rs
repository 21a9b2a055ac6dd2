//! Entropy.

/// One probability's part of an entropy, −p·ln p; 0 where p is not positive.
#[inline]
pub fn surprise(probability: f64) -> f64 {
    if probability > 0.0 { -probability * probability.ln() } else { 0.0 }
}

/// The entropy, in nats, of the distribution that is proportional to the weights.
pub fn entropy(weights: impl IntoIterator<Item = f64, IntoIter: Clone>) -> f64 {
    let weights = weights.into_iter();
    let total: f64 = weights.clone().sum();
    weights.fold(0.0, |sum, weight| sum + surprise(weight / total))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_normalised_and_zeros_add_nothing() {
        assert!((entropy([3.0, 0.0, 3.0]) - 2.0_f64.ln()).abs() < 1e-15);
        assert_eq!(entropy([0.0, 0.0]), 0.0);
    }
}
