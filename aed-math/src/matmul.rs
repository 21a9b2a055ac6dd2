//! The matrix product, on one thread, with vector instructions chosen at run time.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};

/// `target = keep * target + a · b`, for views with any strides; pass `b.t()` to transpose.
///
/// # Panics
/// If the shapes do not fit, which is the caller's bug.
#[allow(unsafe_code)]
pub fn multiply_into(
    mut target: ArrayViewMut2<f32>,
    keep: f32,
    a: ArrayView2<f32>,
    b: ArrayView2<f32>,
) {
    let ((rows, depth), columns) = (a.dim(), b.ncols());
    assert_eq!((b.nrows(), target.dim()), (depth, (rows, columns)), "shapes of a matrix product");
    let strides = |strides: &[isize]| (strides[0], strides[1]);
    let (t, l, r) = (strides(target.strides()), strides(a.strides()), strides(b.strides()));
    // SAFETY: the pointers, shapes and strides all come from live views whose shapes were just
    // compared, and `target` is borrowed uniquely, so it aliases neither input.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            rows, columns, depth,
            target.as_mut_ptr(), t.1, t.0, keep != 0.0,
            a.as_ptr(), l.1, l.0,
            b.as_ptr(), r.1, r.0,
            keep, 1.0, false, false, false, gemm::Parallelism::None,
        );
    };
}

/// `a · b`.
pub fn multiply(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Array2<f32> {
    let mut product = Array2::zeros((a.nrows(), b.ncols()));
    multiply_into(product.view_mut(), 0.0, a, b);
    product
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn transposed_views_multiply_and_accumulate() {
        let a = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
        let mut gram = multiply(a.view(), a.t());
        assert_eq!(gram, array![[14.0, 32.0], [32.0, 77.0]]);
        multiply_into(gram.view_mut(), 2.0, a.view(), a.t());
        assert_eq!(gram, array![[42.0, 96.0], [96.0, 231.0]]);
    }
}
