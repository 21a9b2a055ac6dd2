//! Transposing a band of up to 16 rows.

use bytemuck::Pod;

pub(crate) const BAND: usize = 16;

/// Rows of `length` 32-bit values that start `stride` apart.
#[derive(Clone, Copy)]
pub(crate) struct Band<'a, T> {
    pub values: &'a [T],
    pub stride: usize,
    /// From 1 to [`BAND`]. The last row stands in for the missing ones.
    pub rows: usize,
    pub length: usize,
}

impl<T: Pod> Band<'_, T> {
    /// Hands `write` each column with its number.
    #[inline(always)]
    pub fn columns(self, mut write: impl FnMut(usize, [T; BAND])) {
        let value = |row: usize, column: usize| row.min(self.rows - 1) * self.stride + column;
        #[allow(unused_mut)]
        let mut done = 0;
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V4::try_new() {
            done = self.length / BAND * BAND;
            simd.vectorize(
                #[inline(always)]
                || {
                    for first in (0..done).step_by(BAND) {
                        let mut block = [bytemuck::Zeroable::zeroed(); BAND];
                        for (row, vector) in block.iter_mut().enumerate() {
                            let values = &self.values[value(row, first)..][..BAND];
                            *vector = bytemuck::pod_read_unaligned(bytemuck::cast_slice(values));
                        }
                        let block =
                            shuffle(simd, shuffle(simd, shuffle(simd, shuffle(simd, block))));
                        for (column, vector) in block.into_iter().enumerate() {
                            write(first + column, bytemuck::cast(vector));
                        }
                    }
                },
            );
        }
        for column in done..self.length {
            write(column, std::array::from_fn(|row| self.values[value(row, column)]));
        }
    }
}

/// Riffles the two halves of a block together. Four such shuffles transpose it.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn shuffle(simd: pulp::x86::V4, block: [[u32; BAND]; BAND]) -> [[u32; BAND]; BAND] {
    use bytemuck::cast;

    const FRONTS: [u32; BAND] = [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23];
    const BACKS: [u32; BAND] = [8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31];
    let mut shuffled = block;
    for row in 0..BAND / 2 {
        let (upper, lower) = (cast(block[row]), cast(block[row + BAND / 2]));
        shuffled[2 * row] =
            cast(simd.avx512f._mm512_permutex2var_epi32(upper, cast(FRONTS), lower));
        shuffled[2 * row + 1] =
            cast(simd.avx512f._mm512_permutex2var_epi32(upper, cast(BACKS), lower));
    }
    shuffled
}
