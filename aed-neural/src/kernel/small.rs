//! Products of attention's size, where packing the factors would cost more than multiplying them.
#![allow(unsafe_code)]

use pulp::Simd;

/// Rows of the right factor and of the result are padded to a multiple of this.
pub(crate) const LANES: usize = 16;

/// Rows of a tile. With two vectors of columns, its sums fit the 16 registers of AVX2.
const ROWS: usize = 6;

/// A left factor: its value at `(row, step)` is `values[row * row_stride + step * step_stride]`.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    values: &'a [f32],
    row_stride: usize,
    step_stride: usize,
}

impl<'a> Left<'a> {
    /// Rows that start `stride` apart.
    pub fn rows(values: &'a [f32], stride: usize) -> Self {
        Self { values, row_stride: stride, step_stride: 1 }
    }

    /// The transpose of rows that start `stride` apart.
    pub fn transposed(values: &'a [f32], stride: usize) -> Self {
        Self { values, row_stride: 1, step_stride: stride }
    }
}

/// `target = left · right`; the last two have `columns` columns, a multiple of [`LANES`].
#[inline(always)]
pub(crate) fn multiply<S: Simd>(
    simd: S,
    left: Left,
    right: &[f32],
    columns: usize,
    target: &mut [f32],
) {
    let (rows, depth) = (target.len() / columns, right.len() / columns);
    assert!(rows > 0 && depth > 0 && columns.is_multiple_of(LANES));
    assert!((rows - 1) * left.row_stride + (depth - 1) * left.step_stride < left.values.len());
    let mut column = 0;
    while column < columns {
        let wide = columns - column >= 2 * S::F32_LANES;
        for row in (0..rows).step_by(ROWS) {
            let tile = Tile { left, right, rows, depth, columns, row, column };
            // SAFETY: the shapes were checked above, and the tile's columns lie within a row.
            unsafe {
                if wide { tile.run::<S, 2>(simd, target) } else { tile.run::<S, 1>(simd, target) }
            }
        }
        column += 2 * S::F32_LANES;
    }
}

struct Tile<'a> {
    left: Left<'a>,
    right: &'a [f32],
    rows: usize,
    depth: usize,
    columns: usize,
    row: usize,
    column: usize,
}

impl Tile<'_> {
    /// # Safety
    /// The factors and `target` must have the tile's shapes, and `V` vectors fit after `column`.
    #[inline(always)]
    unsafe fn run<S: Simd, const V: usize>(&self, simd: S, target: &mut [f32]) {
        // Rows past the end repeat the last one, which spares a kernel for each remainder.
        let rows: [usize; ROWS] = std::array::from_fn(|at| (self.row + at).min(self.rows - 1));
        let mut sums = [[simd.splat_f32s(0.0); V]; ROWS];
        // SAFETY: every row is below `self.rows` and every step below `self.depth`.
        unsafe {
            for step in 0..self.depth {
                let right = self.right.as_ptr().add(step * self.columns + self.column);
                let right = right.cast::<[S::f32s; V]>().read_unaligned();
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let at = row * self.left.row_stride + step * self.left.step_stride;
                    let left = simd.splat_f32s(*self.left.values.get_unchecked(at));
                    for (sum, right) in sums.iter_mut().zip(right) {
                        *sum = simd.mul_add_e_f32s(left, right, *sum);
                    }
                }
            }
            for (sums, row) in sums.into_iter().zip(rows) {
                let at = target.as_mut_ptr().add(row * self.columns + self.column);
                at.cast::<[S::f32s; V]>().write_unaligned(sums);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    fn check<S: Simd>(simd: S) {
        let left = Array2::from_shape_fn((7, 5), |(row, step)| (row * 3 + step) as f32);
        let right = Array2::from_shape_fn((5, 48), |(step, column)| step as f32 - column as f32);
        let transposed: Vec<_> = left.t().iter().copied().collect();
        for factor in [Left::rows(left.as_slice().unwrap(), 5), Left::transposed(&transposed, 7)] {
            let mut found = vec![1.0; 7 * 48];
            multiply(simd, factor, right.as_slice().unwrap(), 48, &mut found);
            assert_eq!(found, left.dot(&right).as_slice().unwrap());
        }
    }

    #[test]
    fn every_instruction_set_multiplies_alike() {
        check(pulp::Scalar::new());
        #[cfg(target_arch = "x86_64")]
        {
            pulp::x86::V3::try_new().into_iter().for_each(check);
            pulp::x86::V4::try_new().into_iter().for_each(check);
        }
    }
}
