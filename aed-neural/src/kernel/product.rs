//! The three products of a dense layer, in either arithmetic.

use aed_math::matmul::multiply_into;
use ndarray::{ArrayView2, ArrayViewMut2};

use super::bf16::{Bf16, Panels};
use super::transpose::{BAND, Band};
use crate::Precision;

/// How products are computed on this processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    F32,
    Bf16(Bf16),
}

/// What a product is added to.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Zero,
    /// The same values for each row.
    Bias(&'a [f32]),
    /// What the target already holds.
    Kept,
}

fn matrix(values: &[f32], columns: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / columns, columns), values).expect("whole rows")
}

fn matrix_mut(values: &mut [f32], columns: usize) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((values.len() / columns, columns), values).expect("whole rows")
}

impl Arithmetic {
    pub fn new(precision: Precision) -> Self {
        Bf16::detect().filter(|_| precision == Precision::Auto).map_or(Self::F32, Self::Bf16)
    }

    pub fn name(self) -> &'static str {
        if self == Self::F32 { "f32" } else { "bf16" }
    }

    /// Enough rows for a product to repay reading its weights. In f32 they are also repacked.
    pub fn batch_rows(self) -> usize {
        if self == Self::F32 { 480 } else { 192 }
    }

    /// `target += leftᵀ · right`. Each part holds some rows of `left` and the same of `right`.
    pub fn add_transposed(self, parts: &[(&[f32], &[f32])], columns: usize, target: &mut [f32]) {
        let rows = target.len() / columns;
        match self {
            Self::F32 => {
                let (left, right): (Vec<_>, Vec<_>) = parts.iter().copied().unzip();
                let (left, right) = (left.concat(), right.concat());
                let (left, right) = (matrix(&left, rows), matrix(&right, columns));
                multiply_into(matrix_mut(target, columns), 1.0, left.t(), right);
            }
            Self::Bf16(proof) => {
                let depth = parts.iter().map(|part| part.1.len() / columns).sum();
                Panels::borrow(proof, depth, columns, |right| {
                    right.set_rows(parts.iter().flat_map(|part| part.1.chunks_exact(columns)));
                    right.add_transposed(
                        parts.iter().flat_map(|part| part.0.chunks_exact(rows)),
                        target,
                    );
                });
            }
        }
    }
}

/// A right factor, laid out once for many products.
#[derive(Clone)]
pub(crate) enum Factor {
    F32 { values: Vec<f32>, columns: usize },
    Bf16(Panels),
}

impl Factor {
    /// A factor of zeros.
    pub fn new(arithmetic: Arithmetic, depth: usize, columns: usize) -> Self {
        match arithmetic {
            Arithmetic::F32 => Self::F32 { values: vec![0.0; depth * columns], columns },
            Arithmetic::Bf16(proof) => Self::Bf16(Panels::new(proof, depth, columns)),
        }
    }

    /// Takes the values row after row, each `width` long.
    pub fn set_rows(&mut self, rows: &[f32], width: usize) {
        match self {
            Self::F32 { values, .. } => values.copy_from_slice(rows),
            Self::Bf16(panels) => panels.set_rows(rows.chunks_exact(width)),
        }
    }

    /// Takes the values column after column.
    pub fn set_columns(&mut self, source: &[f32]) {
        match self {
            Self::F32 { values, columns } => {
                let depth = values.len() / *columns;
                for (band, source) in source.chunks(BAND * depth).enumerate() {
                    let rows = source.len() / depth;
                    Band { values: source, stride: depth, rows, length: depth }.columns(
                        #[inline(always)]
                        |step, line| {
                            let target = &mut values[step * *columns + band * BAND..][..rows];
                            match <&mut [f32; BAND]>::try_from(&mut *target) {
                                Ok(whole) => *whole = line,
                                Err(_) => target.copy_from_slice(&line[..rows]),
                            }
                        },
                    );
                }
            }
            Self::Bf16(panels) => panels.set_columns(source),
        }
    }

    /// `target = start + left · self`, all row after row.
    pub fn multiply(&self, left: &[f32], start: Start, target: &mut [f32]) {
        match self {
            Self::F32 { values, columns } => {
                if let Start::Bias(bias) = start {
                    target.chunks_exact_mut(*columns).for_each(|row| row.copy_from_slice(bias));
                }
                let keep = if matches!(start, Start::Zero) { 0.0 } else { 1.0 };
                let right = matrix(values, *columns);
                multiply_into(
                    matrix_mut(target, *columns),
                    keep,
                    matrix(left, right.nrows()),
                    right,
                );
            }
            Self::Bf16(panels) => panels.multiply(left, start, target),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, which both arithmetics multiply exactly.
    fn numbers(count: usize, seed: u64) -> Vec<f32> {
        (0..count as u64).map(|at| (aed_math::random::derive(seed, at) % 17) as f32 - 8.0).collect()
    }

    #[test]
    fn products_of_any_shape_are_exact_on_whole_numbers() {
        for arithmetic in [Arithmetic::F32, Arithmetic::new(Precision::Auto)] {
            for (rows, depth, columns) in [(1, 1, 1), (5, 33, 17), (13, 64, 64), (20, 7, 150)] {
                let (left, right) = (numbers(rows * depth, 1), numbers(depth * columns, 2));
                let (a, b, bias) =
                    (matrix(&left, depth), matrix(&right, columns), numbers(columns, 3));
                let product = a.dot(&b);
                let mut factor = Factor::new(arithmetic, depth, columns);
                let mut found = vec![9.0; rows * columns];

                factor.set_rows(&right, columns);
                factor.multiply(&left, Start::Zero, &mut found);
                assert_eq!(matrix(&found, columns), product);

                factor.set_columns(&b.t().iter().copied().collect::<Vec<_>>());
                factor.multiply(&left, Start::Bias(&bias), &mut found);
                factor.multiply(&left, Start::Kept, &mut found);
                assert_eq!(matrix(&found, columns), 2.0 * &product + matrix(&bias, columns));

                let transposed: Vec<_> = a.t().iter().copied().collect();
                let (l, r) = (transposed.split_at(rows), right.split_at(columns));
                found.fill(1.0);
                arithmetic.add_transposed(&[(l.0, r.0), (l.1, r.1)], columns, &mut found);
                assert_eq!(matrix(&found, columns), product + 1.0);
            }
        }
    }
}
