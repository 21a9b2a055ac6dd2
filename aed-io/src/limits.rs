//! The largest input that is read. Anything beyond is refused with a message.

/// Bytes in a file, after decompression.
pub const FILE_BYTES: u64 = 4 << 30;

/// How many times larger than its file the decompressed content may be, once it passes
/// [`ALWAYS_DECOMPRESSED_BYTES`]. Text compresses by a factor of 3 to 30.
pub const COMPRESSION_RATIO: u64 = 200;

/// Decompressed bytes that are accepted from a file of any size.
pub const ALWAYS_DECOMPRESSED_BYTES: u64 = 64 << 20;

/// Bytes in one line, or in one record of a JSON array.
pub const LINE_BYTES: usize = 16 << 20;

/// Lists and objects inside one another in a JSON record.
pub const NESTING: usize = 128;

/// Columns of a table.
pub const COLUMNS: usize = 100_000;

/// Distinct labels in a file.
pub const LABELS: usize = 50_000;

/// Past this many distinct labels, a file in which nine labels in ten are new is taken for a column
/// of ids.
pub const UNIQUE_LABELS: usize = 1_000;

#[cfg(any(feature = "gzip", feature = "parquet", feature = "xlsx"))]
pub(crate) fn check_decompressed(compressed: usize, decompressed: u64) -> crate::error::Parsed<()> {
    let limit = decompressed_bytes(compressed);
    if decompressed <= limit {
        return Ok(());
    }
    Err(crate::error::Problem::new(format!(
        "the content decompresses to over {} MiB, the limit for a file of this size",
        limit >> 20
    )))
}

#[cfg(any(feature = "gzip", feature = "parquet", feature = "xlsx"))]
pub(crate) fn decompressed_bytes(compressed: usize) -> u64 {
    (compressed as u64 * COMPRESSION_RATIO).clamp(ALWAYS_DECOMPRESSED_BYTES, FILE_BYTES)
}
