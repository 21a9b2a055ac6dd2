//! The folder that holds embeddings, and the finished folds of interrupted cross-validations.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{Config, Error, Result};

pub(crate) const FOLDS: &str = "folds";
pub(crate) const FOLD_EXTENSION: &str = "fold";

/// How much a cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// The number of files.
    pub files: usize,
    /// Their size together.
    pub bytes: u64,
}

/// The cache of a job with this configuration, if it has one.
pub fn folder(config: &Config) -> Option<PathBuf> {
    let folder = config.cache.clone();
    #[cfg(feature = "neural")]
    let folder = folder.or_else(aed_neural::EmbeddingCache::default_folder);
    folder.filter(|_| !config.no_cache)
}

/// How much a cache holds.
pub fn usage(folder: &Path) -> Result<Usage> {
    let folds = kept_folds(folder);
    let bytes = folds.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum();
    let usage = Usage { files: folds.len(), bytes };
    #[cfg(feature = "neural")]
    let usage = {
        let embeddings = aed_neural::EmbeddingCache::usage(folder)?;
        Usage { files: usage.files + embeddings.files, bytes: usage.bytes + embeddings.bytes }
    };
    Ok(usage)
}

/// Removes aed's own files from a cache, and returns what it held.
pub fn clear(folder: &Path) -> Result<Usage> {
    let held = usage(folder)?;
    for path in kept_folds(folder) {
        std::fs::remove_file(&path)
            .map_err(aed_core::Error::other)
            .map_err(Error::within(path.display()))?;
    }
    #[cfg(feature = "neural")]
    aed_neural::EmbeddingCache::clear(folder)?;
    Ok(held)
}

fn kept_folds(folder: &Path) -> Vec<PathBuf> {
    let files = std::fs::read_dir(folder.join(FOLDS)).into_iter().flatten().flatten();
    files
        .map(|file| file.path())
        .filter(|path| path.extension().is_some_and(|end| end == FOLD_EXTENSION))
        .collect()
}
