use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a model could not be opened. It reaches callers inside [`aed_core::Error::Other`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// There is no such folder or model.
    #[error("cannot find the model `{name}`: {reason}")]
    NotFound {
        /// The name or folder asked for.
        name: String,
        /// Where it was looked for.
        reason: String,
    },
    /// A download failed. No partial file is left in the cache.
    #[error(
        "cannot download `{name}`: {problem}; try again, or give a folder that holds the model"
    )]
    Download {
        /// The model's name.
        name: String,
        /// What went wrong.
        problem: String,
    },
    /// The model is sound, but aed cannot run it.
    #[error("{}: this model is not supported: {problem}", file.display())]
    Unsupported {
        /// The file that shows it.
        file: PathBuf,
        /// What aed lacks.
        problem: String,
    },
    /// A file is not what its name promises.
    #[error("{} is damaged: {problem}; replace it with a sound copy", file.display())]
    Damaged {
        /// The file.
        file: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A file could not be read or written.
    #[error("{}: {error}", file.display())]
    Io {
        /// The file.
        file: PathBuf,
        /// What the system said.
        error: std::io::Error,
    },
}

impl ModelError {
    pub(crate) fn unsupported(file: &Path, problem: impl Display) -> Self {
        Self::Unsupported { file: file.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn damaged(file: &Path, problem: impl Display) -> Self {
        Self::Damaged { file: file.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn io(file: &Path, error: std::io::Error) -> Self {
        Self::Io { file: file.to_owned(), error }
    }
}

impl From<ModelError> for aed_core::Error {
    fn from(error: ModelError) -> Self {
        Self::other(error)
    }
}
