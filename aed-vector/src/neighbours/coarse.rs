//! Dot products of vectors rounded to bfloat16, which AVX-512 BF16 takes at twice the speed.
//!
//! Their error has a known bound, so the exact search uses them to rule out nearly all pairs, and
//! works out the few that remain in full.

use std::ops::Range;

use ndarray::Array2;

/// Rows that are stored side by side: two registers of them.
pub(super) const PANEL: usize = 32;
/// With fewer dimensions the products are not what takes the time.
const LEAST_DIMENSIONS: usize = 48;

/// Two neighbouring dimensions of each row of a panel.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Pairs([u32; PANEL]);

/// Rounded vectors. One exists only if the processor has the instructions.
pub(super) struct Coarse {
    /// Panels × pairs of dimensions, padded with zeros.
    pairs: Vec<Pairs>,
    depth: usize,
}

impl Coarse {
    pub fn new(vectors: &Array2<f32>) -> Option<Self> {
        if vectors.ncols() < LEAST_DIMENSIONS || !is_supported() {
            return None;
        }
        let depth = vectors.ncols().div_ceil(2);
        let mut pairs = vec![Pairs([0; PANEL]); vectors.nrows().div_ceil(PANEL) * depth];
        aed_math::parallel::for_chunks(&mut pairs, depth, |start, panel| {
            let rows = start / depth * PANEL..vectors.nrows();
            for (lane, index) in rows.take(PANEL).enumerate() {
                for (pairs, values) in
                    panel.iter_mut().zip(crate::distinct::row(vectors, index).chunks(2))
                {
                    let round =
                        |at: usize| values.get(at).map_or(0, |x| (x.to_bits() + 0x8000) >> 16);
                    pairs.0[lane] = round(0) | round(1) << 16;
                }
            }
        });
        Some(Self { pairs, depth })
    }

    /// A product is off by at most this share of the two lengths' product: each factor is rounded
    /// by up to 2⁻⁸, and each addition, here and in the full product, by less than 2⁻²³.
    pub fn error(&self) -> f32 {
        0.008 + 4.0 * self.depth as f32 * f32::EPSILON
    }

    /// Fills the top left of a tile with the products of two blocks of rows. Both start a panel,
    /// and the tile has room for whole panels.
    pub fn multiply_into(&self, tile: &mut Array2<f32>, left: Range<usize>, right: Range<usize>) {
        let panels = |rows: &Range<usize>| {
            let panels = self.pairs.chunks(self.depth).skip(rows.start / PANEL);
            (0..).step_by(PANEL).zip(panels.take(rows.len().div_ceil(PANEL)))
        };
        let width = tile.ncols();
        let tile = tile.as_slice_mut().unwrap_or_default();
        for (top, a) in panels(&left) {
            for (side, b) in panels(&right) {
                self.multiply_panels(&mut tile[top * width + side..], width, a, b);
            }
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    fn multiply_panels(&self, tile: &mut [f32], width: usize, a: &[Pairs], b: &[Pairs]) {
        // SAFETY: `self` was only made after the processor was seen to have these instructions.
        unsafe { kernel(tile, width, a, b) }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn multiply_panels(&self, _: &mut [f32], _: usize, _: &[Pairs], _: &[Pairs]) {
        unreachable!("only x86-64 has coarse products")
    }
}

fn is_supported() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Eight rows of `a` at a time against all of `b`, which keeps 16 sums in registers.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bf16")]
#[allow(unsafe_code)]
fn kernel(tile: &mut [f32], width: usize, a: &[Pairs], b: &[Pairs]) {
    use std::arch::x86_64::{__m512, __m512bh, _mm512_dpbf16_ps, _mm512_setzero_ps};
    use std::mem::transmute;

    for first in (0..PANEL).step_by(8) {
        let mut sums = [[_mm512_setzero_ps(); 2]; 8];
        for (a, b) in a.iter().zip(b) {
            // SAFETY: the types have one size, and any bits are a value of each.
            let b = unsafe { transmute::<[u32; PANEL], [__m512bh; 2]>(b.0) };
            for (sums, &pair) in sums.iter_mut().zip(&a.0[first..first + 8]) {
                // SAFETY: as above.
                let a = unsafe { transmute::<[u32; 16], __m512bh>([pair; 16]) };
                *sums = [_mm512_dpbf16_ps(sums[0], a, b[0]), _mm512_dpbf16_ps(sums[1], a, b[1])];
            }
        }
        for (row, sums) in (first..).zip(sums) {
            // SAFETY: as above.
            let sums = unsafe { transmute::<[__m512; 2], [f32; PANEL]>(sums) };
            tile[row * width..][..PANEL].copy_from_slice(&sums);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_bound_holds_where_every_rounding_goes_one_way() {
        let value = |(row, _)| (1.0 + 0.999 / 256.0) * (row as f32 % 5.0).exp2();
        let vectors = Array2::from_shape_fn((70, 49), value);
        let Some(coarse) = Coarse::new(&vectors) else { return };
        let mut tile = Array2::zeros((64, 64));
        coarse.multiply_into(&mut tile, 0..64, 32..70);
        for ((i, j), exact) in
            vectors.dot(&vectors.t()).slice(ndarray::s![..64, 32..]).indexed_iter()
        {
            let error = (tile[(i, j)] / exact - 1.0).abs();
            assert!(0.9 * coarse.error() < error && error < coarse.error(), "{error}");
        }
    }
}
