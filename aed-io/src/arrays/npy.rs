//! NumPy's `.npy` files, of any numeric type.

use std::io::{self, Write};

use ndarray::{ArrayD, ArrayView, Dimension, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::Header;
use ndarray_npy::{WritableElement, WriteNpyExt};

use crate::error::{Parsed, Problem};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

pub(super) fn read(bytes: &[u8]) -> Parsed<ArrayD<f32>> {
    let not_numbers = || Problem::new("the array does not hold plain numbers; save it as float32");
    // The header's parser recurses on brackets, and an array of numbers has two pairs.
    let header_text = bytes.iter().skip(10).take_while(|&&byte| byte != b'\n');
    if header_text.filter(|byte| b"([{".contains(byte)).count() > 4 {
        return Err(not_numbers());
    }
    let mut data = bytes;
    let damaged =
        |cause: &dyn std::fmt::Display| Problem::new(format!("the .npy file is damaged: {cause}"));
    let header = Header::from_reader(&mut data).map_err(|cause| damaged(&cause))?;
    let descriptor = header.type_descriptor.as_string().ok_or_else(not_numbers)?;
    let (order, kind) = descriptor.split_at_checked(1).ok_or_else(not_numbers)?;
    macro_rules! values {
        ($type:ty) => {{
            let from = if order == ">" { <$type>::from_be_bytes } else { <$type>::from_le_bytes };
            Vec::from_iter(data.as_chunks().0.iter().map(|&bytes| from(bytes) as f32))
        }};
    }
    let values = match kind {
        "f4" => values!(f32),
        "f8" => values!(f64),
        "f2" => values!(u16).into_iter().map(|bits| from_half(bits as u16)).collect(),
        "i1" => values!(i8),
        "i2" => values!(i16),
        "i4" => values!(i32),
        "i8" => values!(i64),
        "u1" | "b1" => values!(u8),
        "u2" => values!(u16),
        "u4" => values!(u32),
        "u8" => values!(u64),
        _ => return Err(not_numbers()),
    };
    let count = values.len();
    let array =
        ArrayD::from_shape_vec(IxDyn(&header.shape).set_f(header.layout.is_fortran()), values)
            .map_err(|_| {
                damaged(&format!("{count} values do not fill the shape {:?}", header.shape))
            })?;
    if array.is_empty() {
        return Err(Problem::new("the array is empty"));
    }
    Ok(if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() })
}

fn from_half(bits: u16) -> f32 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f32::from(bits & 0x3ff) / 1024.0);
    let size = match exponent {
        0 => fraction * 2_f32.powi(-14),
        0x1f if fraction == 0.0 => f32::INFINITY,
        0x1f => f32::NAN,
        _ => (1.0 + fraction) * 2_f32.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -size } else { size }
}

pub(super) fn write<T: WritableElement, D: Dimension>(
    out: &mut dyn Write,
    array: ArrayView<T, D>,
) -> io::Result<()> {
    array.write_npy(out).map_err(|error| match error {
        ndarray_npy::WriteNpyError::Io(cause) => cause,
        other => io::Error::other(other),
    })
}
