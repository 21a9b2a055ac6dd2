//! The frame of every binary file that aed stores: eight magic bytes, the format version (u32), the
//! body's length and its XXH3 checksum (u64 each, all little-endian), then the body.

use std::io::Read;
use std::path::Path;

use aed_core::{Error, Result};
use xxhash_rust::xxh3::xxh3_64;

/// One kind of stored file.
pub(crate) struct Envelope {
    pub magic: &'static [u8; 8],
    pub version: u32,
    /// What messages call the file, such as "model".
    pub what: &'static str,
}

impl Envelope {
    pub fn seal(&self, body: &[u8]) -> Vec<u8> {
        let (length, checksum) = ((body.len() as u64).to_le_bytes(), xxh3_64(body).to_le_bytes());
        [&self.magic[..], &self.version.to_le_bytes(), &length, &checksum, body].concat()
    }

    /// The body, or what is wrong with the file.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        let what = self.what;
        let foreign = || Error::Input(format!("this is not a {what} that aed saved"));
        let truncated = || Error::Input(format!("the {what} file is truncated"));
        let rest = bytes.strip_prefix(self.magic).ok_or_else(foreign)?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
        let version = u32::from_le_bytes(*version);
        if version != self.version {
            return Err(Error::Input(format!(
                "the {what} has format version {version}, and this aed reads version {}; upgrade aed",
                self.version
            )));
        }
        let (length, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
        let (checksum, body) = rest.split_first_chunk().ok_or_else(truncated)?;
        match (body.len() as u64).cmp(&u64::from_le_bytes(*length)) {
            std::cmp::Ordering::Less => Err(truncated()),
            std::cmp::Ordering::Equal if xxh3_64(body).to_le_bytes() == *checksum => Ok(body),
            _ => Err(Error::Input(format!(
                "the {what} file is damaged: its checksum does not match"
            ))),
        }
    }

    /// A file's bytes, to [`open`](Self::open). Of a file of another kind, only the first are read.
    pub fn read(&self, path: &Path) -> aed_io::Result<Vec<u8>> {
        let read = || {
            let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
            file.by_ref().take(self.magic.len() as u64).read_to_end(&mut bytes)?;
            if bytes == self.magic {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        read().map_err(|cause| aed_io::Error::Io { path: path.to_owned(), cause })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_truncation_and_every_changed_byte_is_refused() {
        let envelope = Envelope { magic: b"testfile", version: 1, what: "test" };
        let bytes = envelope.seal(b"body");
        assert_eq!(envelope.open(&bytes).unwrap(), b"body");
        for end in 8..bytes.len() {
            assert!(envelope.open(&bytes[..end]).unwrap_err().to_string().contains("truncated"));
        }
        for place in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[place] ^= 4;
            assert!(envelope.open(&changed).is_err(), "byte {place}");
        }
    }
}
