//! The matrix product on AVX-512 BF16: inputs rounded to 16 bits, sums kept in 32.
//!
//! One instruction multiplies two neighbours along the depth at once, so both factors are stored
//! as *pairs*: two rounded values in a `u32`, the earlier one in the low half.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};

use aed_math::vector::vectorised;

use super::Start;
use super::transpose::{BAND, Band};

/// Columns of a panel, and of a tile of the result.
const PANEL: usize = 64;

/// Proof that this processor has the instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bf16(());

impl Bf16 {
    pub fn detect() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("avx512bw") {
            return Some(Self(()));
        }
        None
    }
}

/// One pair for each column of a panel, aligned to cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Step([u32; PANEL]);

/// The right factor, cut into panels of [`PANEL`] columns that are each read front to back.
#[derive(Clone)]
pub(crate) struct Panels {
    proof: Bf16,
    depth: usize,
    columns: usize,
    steps: Vec<Step>,
}

/// A left factor: the pair of `row` at `step` is `pairs[row * row_stride + step * step_stride]`.
#[derive(Clone, Copy)]
struct Left<'a> {
    pairs: &'a [u32],
    row_stride: usize,
    step_stride: usize,
}

thread_local! {
    static LEFT: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
static RIGHT: Cell<Vec<Step>> = const { Cell::new(Vec::new()) };
}

/// Rounds both values to the nearest, ties to even.
#[inline(always)]
fn pair(low: f32, high: f32) -> u32 {
    let rounded = |value: f32| value.to_bits().wrapping_add(0x7fff + (value.to_bits() >> 16 & 1));
    rounded(low) >> 16 | rounded(high) & 0xffff_0000
}

/// Pairs the values of two rows; the row after an odd last one is all zero.
#[inline(always)]
fn pair_rows(target: &mut [u32], low: &[f32], high: Option<&[f32]>) {
    let pairs = target.iter_mut().zip(low);
    match high {
        Some(high) => pairs.zip(high).for_each(|((both, &low), &high)| *both = pair(low, high)),
        None => pairs.for_each(|(both, &low)| *both = pair(low, 0.0)),
    }
}

/// Pairs the neighbours within each row of `depth` values.
fn pair_neighbours(proof: Bf16, target: &mut Vec<u32>, values: &[f32], depth: usize) {
    let steps = depth.div_ceil(2);
    let length = values.len() / depth * steps;
    target.resize(target.len().max(length), 0);
    for (pairs, row) in target.chunks_exact_mut(steps).zip(values.chunks_exact(depth)) {
        let done = instructions::pair_blocks(proof, pairs, row);
        for (both, two) in pairs[done / 2..].iter_mut().zip(row[done..].chunks(2)) {
            *both = pair(two[0], two.get(1).copied().unwrap_or(0.0));
        }
    }
}

impl Panels {
    /// A factor of zeros.
    pub fn new(proof: Bf16, depth: usize, columns: usize) -> Self {
        let steps = vec![Step([0; PANEL]); columns.div_ceil(PANEL) * depth.div_ceil(2)];
        Self { proof, depth, columns, steps }
    }

    /// Lends `work` a factor of any values, in memory that this thread keeps.
    pub fn borrow(proof: Bf16, depth: usize, columns: usize, work: impl FnOnce(&mut Self)) {
        let mut panels = Self { proof, depth, columns, steps: RIGHT.take() };
        let length = columns.div_ceil(PANEL) * depth.div_ceil(2);
        panels.steps.resize(length.max(panels.steps.len()), Step([0; PANEL]));
        work(&mut panels);
        RIGHT.set(panels.steps);
    }

    /// Takes the factor's values from its `depth` rows.
    pub fn set_rows<'a>(&mut self, mut rows: impl Iterator<Item = &'a [f32]>) {
        let steps = self.depth.div_ceil(2);
        vectorised(
            #[inline(always)]
            || {
                for step in 0..steps {
                    let (low, high) = (rows.next().unwrap_or_default(), rows.next());
                    for (panel, low) in low.chunks(PANEL).enumerate() {
                        let high = high.map(|high| &high[panel * PANEL..]);
                        pair_rows(&mut self.steps[panel * steps + step].0, low, high);
                    }
                }
            },
        );
    }

    /// Takes the factor's values from its columns, one after the other.
    pub fn set_columns(&mut self, values: &[f32]) {
        let steps = self.depth.div_ceil(2);
        LEFT.with_borrow_mut(|pairs| {
            let panels = self.steps.chunks_exact_mut(steps);
            for (panel, columns) in panels.zip(values.chunks(PANEL * self.depth)) {
                for (line, columns) in columns.chunks(BAND * self.depth).enumerate() {
                    pair_neighbours(self.proof, pairs, columns, self.depth);
                    let band = Band {
                        values: pairs,
                        stride: steps,
                        rows: columns.len() / self.depth,
                        length: steps,
                    };
                    band.columns(
                        #[inline(always)]
                        |step, pairs| panel[step].0.as_chunks_mut().0[line] = pairs,
                    );
                }
            }
        });
    }

    /// `target = start + left · self`, all row after row.
    pub fn multiply(&self, left: &[f32], start: Start, target: &mut [f32]) {
        LEFT.with_borrow_mut(|pairs| {
            pair_neighbours(self.proof, pairs, left, self.depth);
            let left = Left { pairs, row_stride: self.depth.div_ceil(2), step_stride: 1 };
            instructions::multiply(left, self, start, target);
        });
    }

    /// `target += leftᵀ · self`, where `left` has `depth` rows.
    pub fn add_transposed<'a>(
        &self,
        mut left: impl Iterator<Item = &'a [f32]>,
        target: &mut [f32],
    ) {
        // An odd number of cache lines keeps the steps from competing for the same cache sets.
        let step_stride = ((target.len() / self.columns).div_ceil(16) | 1) * 16;
        let steps = self.depth.div_ceil(2);
        LEFT.with_borrow_mut(|pairs| {
            pairs.resize(pairs.len().max(steps * step_stride), 0);
            vectorised(
                #[inline(always)]
                || {
                    for both in pairs.chunks_exact_mut(step_stride).take(steps) {
                        pair_rows(both, left.next().unwrap_or_default(), left.next());
                    }
                },
            );
            let left = Left { pairs, row_stride: 1, step_stride };
            instructions::multiply(left, self, Start::Kept, target);
        });
    }
}

#[cfg(target_arch = "x86_64")]
mod instructions {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Bf16, Left, PANEL, Panels, Start, Step};

    /// Rows of a tile: 6 × 4 sums and 4 loaded vectors fill most of the 32 registers.
    const ROWS: usize = 6;
    const VECTORS: usize = PANEL / 16;

    /// Pairs whole blocks of 32 values, and returns how many values that covered.
    pub fn pair_blocks(_proof: Bf16, pairs: &mut [u32], values: &[f32]) -> usize {
        #[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
        fn run(pairs: &mut [[u32; 16]], values: &[[f32; 32]]) {
            for (pairs, values) in pairs.iter_mut().zip(values) {
                // SAFETY: these are plain numbers of the same size, valid for any bits.
                unsafe {
                    let [low, high] = transmute::<[f32; 32], [__m512; 2]>(*values);
                    *pairs = transmute::<__m512bh, [u32; 16]>(_mm512_cvtne2ps_pbh(high, low));
                }
            }
        }
        // SAFETY: a `Bf16` exists only where the instructions do.
        unsafe { run(pairs.as_chunks_mut().0, values.as_chunks().0) };
        values.len() / 32 * 32
    }

    pub fn multiply(left: Left, right: &Panels, start: Start, target: &mut [f32]) {
        let (steps, columns) = (right.depth.div_ceil(2), right.columns);
        let rows = target.len() / columns;
        if rows == 0 || steps == 0 {
            return;
        }
        assert!((rows - 1) * left.row_stride + (steps - 1) * left.step_stride < left.pairs.len());
        assert!(!matches!(start, Start::Bias(bias) if bias.len() != columns));
        for (panel, first) in right.steps.chunks_exact(steps).zip((0..columns).step_by(PANEL)) {
            let width = PANEL.min(columns - first);
            for row in (0..rows).step_by(ROWS) {
                let corner = target[row * columns + first..].as_mut_ptr();
                let initial = match start {
                    Start::Zero => None,
                    Start::Bias(bias) => Some((bias[first..].as_ptr(), 0)),
                    Start::Kept => Some((corner.cast_const(), columns)),
                };
                // The first 16 tiles each fetch a sixteenth of the next panel from memory.
                let ahead = size_of_val(panel) / 16 * (row / ROWS).min(15);
                let tile = Tile {
                    left: Left { pairs: &left.pairs[row * left.row_stride..], ..left },
                    panel,
                    ahead: panel.as_ptr_range().end.cast::<i8>().wrapping_add(ahead),
                    initial,
                    corner,
                    columns,
                    mask: u64::MAX >> (PANEL - width),
                };
                // SAFETY: `right` holds a `Bf16`, so the instructions exist. The tile's rows and
                // masked columns lie inside `target`; `left` and the bias were checked above.
                unsafe {
                    match rows - row {
                        1 => tile.run::<1>(),
                        2 => tile.run::<2>(),
                        3 => tile.run::<3>(),
                        4 => tile.run::<4>(),
                        5 => tile.run::<5>(),
                        _ => tile.run::<ROWS>(),
                    }
                }
            }
        }
    }

    struct Tile<'a> {
        left: Left<'a>,
        panel: &'a [Step],
        /// Memory to prefetch, which need not be valid.
        ahead: *const i8,
        /// The first row of the values that the sums are added to, and their row stride.
        initial: Option<(*const f32, usize)>,
        corner: *mut f32,
        columns: usize,
        /// One bit for each column that exists.
        mask: u64,
    }

    impl Tile<'_> {
        /// # Safety
        /// `left`, `initial` and `corner` must hold `R` rows.
        #[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
        unsafe fn run<const R: usize>(&self) {
            let mask = |vector: usize| (self.mask >> (16 * vector)) as u16;
            let mut sums = [[_mm512_setzero_ps(); VECTORS]; R];
            // SAFETY: the caller vouches for the rows, and masked-off columns are never touched.
            unsafe {
                // The result's lines arrive while the sums are made.
                for row in 0..R {
                    for vector in 0..=VECTORS {
                        _mm_prefetch::<_MM_HINT_T0>(
                            self.corner.wrapping_add(row * self.columns + 16 * vector).cast(),
                        );
                    }
                }
                let (mut left, mut ahead) = (self.left.pairs.as_ptr(), self.ahead);
                for step in self.panel {
                    let right = transmute::<Step, [__m512bh; VECTORS]>(*step);
                    _mm_prefetch::<_MM_HINT_T1>(ahead);
                    for (row, sums) in sums.iter_mut().enumerate() {
                        let pair = _mm512_set1_epi32(*left.add(row * self.left.row_stride) as i32);
                        let pair = transmute::<__m512i, __m512bh>(pair);
                        for (sum, right) in sums.iter_mut().zip(right) {
                            *sum = _mm512_dpbf16_ps(*sum, pair, right);
                        }
                    }
                    left = left.wrapping_add(self.left.step_stride);
                    ahead = ahead.wrapping_add(size_of::<Step>() / 16);
                }
                if let Some((initial, stride)) = self.initial {
                    for (row, sums) in sums.iter_mut().enumerate() {
                        for (vector, sum) in sums.iter_mut().enumerate() {
                            let at = initial.wrapping_add(row * stride + 16 * vector);
                            *sum = _mm512_add_ps(*sum, _mm512_maskz_loadu_ps(mask(vector), at));
                        }
                    }
                }
                for (row, sums) in sums.iter().enumerate() {
                    for (vector, &sum) in sums.iter().enumerate() {
                        let at = self.corner.wrapping_add(row * self.columns + 16 * vector);
                        _mm512_mask_storeu_ps(at, mask(vector), sum);
                    }
                }
            }
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[allow(dead_code)]
mod instructions {
    use super::{Bf16, Left, Panels, Start};

    pub fn pair_blocks(_: Bf16, _: &mut [u32], _: &[f32]) -> usize {
        0
    }

    pub fn multiply(left: Left, _: &Panels, _: Start, _: &mut [f32]) {
        let _ = (left.pairs, left.row_stride, left.step_stride);
        unreachable!("only x86-64 makes a `Bf16`")
    }
}
