//! Portable random streams. Each fold, member and restart draws from its own, so that the number
//! of threads never changes a result.

use rand::SeedableRng;

/// The generator: the same numbers on every platform.
pub type Rng = rand_pcg::Pcg64Mcg;

/// The seed of sub-job `index` of the job with `seed`.
pub fn derive(seed: u64, index: u64) -> u64 {
    mix(mix(seed) ^ index)
}

/// The generator of sub-job `index` of the job with `seed`.
pub fn stream(seed: u64, index: u64) -> Rng {
    Rng::seed_from_u64(derive(seed, index))
}

/// SplitMix64's scrambler: every input bit affects every output bit.
#[inline]
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
