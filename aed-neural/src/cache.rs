//! Keeps a model's results on disk under a hash of all that they depend on.
//!
//! A file is written once and never changed, so runs can share the folder. It holds [`MAGIC`], the
//! number of entries, each entry's key, length and checksum, and then the entries' values.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use aed_core::Result;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::ModelError;

const MAGIC: u64 = u64::from_le_bytes(*b"aedvec01");
const SUBFOLDER: &str = "embeddings";
const SUFFIX: &str = ".aed-vectors";

/// Beyond this many bytes, the files that have gone unused the longest are removed.
const CAPACITY: u64 = 8 << 30;

pub(crate) type Key = [u64; 2];

/// The size of a cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Usage {
    /// The number of files.
    pub files: usize,
    /// Their size together.
    pub bytes: u64,
}

/// Embeddings on disk, so that a second check encodes only what has changed.
///
/// Only their owner can read the files. They hold vectors and hashes, and no text. A damaged file
/// is dropped and its entries are made again; a folder that cannot be written only costs time.
pub struct EmbeddingCache {
    folder: PathBuf,
    /// Starts the names of one model's files.
    prefix: String,
}

struct Stored {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

fn checksum(key: Key, values: &[f32]) -> u64 {
    xxh3_64_with_seed(bytemuck::cast_slice(values), key[0] ^ key[1])
}

/// Our files in `folder` whose names start with `prefix`.
fn stored(folder: &Path, prefix: &str) -> io::Result<Vec<Stored>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let describe = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let ours = name.starts_with(prefix) && name.ends_with(SUFFIX);
        let metadata = ours.then(|| entry.metadata().ok())?.filter(fs::Metadata::is_file)?;
        Some(Stored { path: entry.path(), bytes: metadata.len(), used: metadata.modified().ok()? })
    };
    Ok(entries.flatten().filter_map(describe).collect())
}

impl Usage {
    fn of(files: &[Stored]) -> Self {
        Self { files: files.len(), bytes: files.iter().map(|file| file.bytes).sum() }
    }
}

impl EmbeddingCache {
    /// `AED_CACHE` if it is set, or `aed` in the platform's folder for caches.
    pub fn default_folder() -> Option<PathBuf> {
        let chosen = std::env::var_os("AED_CACHE").filter(|folder| !folder.is_empty());
        chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("aed")))
    }

    /// How much the cache in `folder` holds; nothing if the folder does not exist.
    pub fn usage(folder: &Path) -> Result<Usage> {
        Ok(Usage::of(&Self::files(folder)?))
    }

    /// Removes the cache's own files from `folder`, and returns how much that was.
    pub fn clear(folder: &Path) -> Result<Usage> {
        let files = Self::files(folder)?;
        for file in &files {
            fs::remove_file(&file.path).map_err(|error| ModelError::io(&file.path, error))?;
        }
        Ok(Usage::of(&files))
    }

    fn files(folder: &Path) -> Result<Vec<Stored>, ModelError> {
        stored(&folder.join(SUBFOLDER), "").map_err(|error| ModelError::io(folder, error))
    }

    /// The entries of the model with this fingerprint.
    pub(crate) fn new(folder: &Path, model: u64) -> Self {
        Self { folder: folder.join(SUBFOLDER), prefix: format!("{model:016x}-") }
    }

    /// Copies the entries that it has to their place in `target`, and strikes them off `wanted`.
    pub(crate) fn fill(&self, wanted: &mut HashMap<Key, Range<usize>>, target: &mut [f32]) {
        for file in stored(&self.folder, &self.prefix).unwrap_or_default() {
            let before = wanted.len();
            if before == 0 {
                break;
            }
            // Failing to tidy up harms nothing.
            let _ = match read(&file, wanted, target) {
                Err(_) => fs::remove_file(&file.path),
                Ok(()) if wanted.len() == before => Ok(()),
                Ok(()) => (File::options().append(true).open(&file.path))
                    .and_then(|file| file.set_modified(SystemTime::now())),
            };
        }
    }

    /// Adds entries as one new file.
    pub(crate) fn store(&self, entries: &[(Key, &[f32])]) -> io::Result<()> {
        let Some(([name, _], _)) = entries.first() else { return Ok(()) };
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        let mut index = vec![MAGIC, entries.len() as u64];
        for &(key, values) in entries {
            index.extend([key[0], key[1], values.len() as u64, checksum(key, values)]);
        }
        let file =
            tempfile::Builder::new().prefix("partial-").suffix(SUFFIX).tempfile_in(&self.folder)?;
        let mut writer = BufWriter::with_capacity(1 << 18, file);
        writer.write_all(bytemuck::cast_slice(&index))?;
        entries.iter().try_for_each(|entry| writer.write_all(bytemuck::cast_slice(entry.1)))?;
        writer
            .into_inner()?
            .persist(self.folder.join(format!("{}{name:016x}{SUFFIX}", self.prefix)))?;
        self.shrink_to(CAPACITY)
    }

    fn shrink_to(&self, capacity: u64) -> io::Result<()> {
        let (mut files, mut total) = (stored(&self.folder, "")?, 0);
        files.sort_by_key(|file| std::cmp::Reverse(file.used));
        files.iter().try_for_each(|file| {
            total += file.bytes;
            if total > capacity { fs::remove_file(&file.path) } else { Ok(()) }
        })
    }
}

fn read(
    file: &Stored,
    wanted: &mut HashMap<Key, Range<usize>>,
    target: &mut [f32],
) -> io::Result<()> {
    let ensure =
        |sound: bool| if sound { Ok(()) } else { Err(io::Error::from(io::ErrorKind::InvalidData)) };
    let mut reader = BufReader::with_capacity(1 << 16, File::open(&file.path)?);
    let mut head = [0_u64; 2];
    reader.read_exact(bytemuck::cast_slice_mut(&mut head))?;
    ensure(head[0] == MAGIC && head[1] <= file.bytes / 32)?;
    let mut index = vec![[0_u64; 4]; head[1] as usize];
    reader.read_exact(bytemuck::cast_slice_mut(&mut index))?;
    let values = index.iter().fold(0_u64, |total, entry| total.saturating_add(entry[2]));
    ensure(values.saturating_mul(4).saturating_add(16 + 32 * head[1]) == file.bytes)?;
    let mut skipped = 0;
    for [first, second, length, expected] in index {
        let key = [first, second];
        let Some(place) = wanted.get(&key) else {
            skipped += 4 * length as i64;
            continue;
        };
        let values = &mut target[place.clone()];
        reader.seek_relative(std::mem::take(&mut skipped))?;
        reader.read_exact(bytemuck::cast_slice_mut(values))?;
        ensure(checksum(key, values) == expected)?;
        wanted.remove(&key);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_file_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = EmbeddingCache::new(folder.path(), 1);
        (1..=2).for_each(|key| cache.store(&[([key, 0], &[key as f32])]).unwrap());
        for file in stored(&cache.folder, "").unwrap() {
            let file = File::options().append(true).open(file.path).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let look_up = |key| {
            let mut found = [0.0];
            cache.fill(&mut [([key, 0], 0..1)].into_iter().collect(), &mut found);
            found[0]
        };
        assert_eq!(look_up(1), 1.0);
        cache.shrink_to(60).unwrap();
        assert_eq!((look_up(1), look_up(2)), (1.0, 0.0));
    }
}
