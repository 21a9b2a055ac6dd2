use aed_math::random::derive;
use aed_math::vector::vectorised;

/// A dropout mask that is a function of its seed, so the backward pass need not store it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dropout {
    pub rate: f32,
    pub seed: u64,
}

impl Dropout {
    /// An independent mask for one place in the network.
    pub fn at(self, place: usize) -> Self {
        Self { seed: derive(self.seed, place as u64), ..self }
    }

    /// Zeroes a share `rate` of the values, and scales up the rest to keep their expectation.
    pub fn apply(self, values: &mut [f32]) {
        if self.rate == 0.0 {
            return;
        }
        let threshold = (f64::from(self.rate) * f64::from(u32::MAX)) as u32;
        let (scale, offset, salt) = ((1.0 - self.rate).recip(), self.seed as u32, self.seed >> 32);
        vectorised(
            #[inline(always)]
            || {
                for (at, value) in values.iter_mut().enumerate() {
                    // MurmurHash3's finaliser, which needs only 32-bit lanes.
                    let bits = offset.wrapping_add(at as u32);
                    let bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b) ^ salt as u32;
                    let bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
                    *value *= if bits ^ bits >> 16 < threshold { 0.0 } else { scale };
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_drop_their_share_independently() {
        let dropout = Dropout { rate: 0.2, seed: 7 };
        let mut values = vec![1.0; 100_000];
        let kept =
            |values: &[f32]| values.iter().filter(|&&value| value > 0.0).count() as f32 / 1e5;
        dropout.at(0).apply(&mut values);
        assert!((kept(&values) - 0.8).abs() < 0.005);
        dropout.at(1).apply(&mut values);
        assert!((kept(&values) - 0.64).abs() < 0.005);
        assert!((values.iter().sum::<f32>() / 1e5 - 1.0).abs() < 0.01);
    }
}
