/// The result of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] aed_io::Error),
    /// The data or the settings cannot be used, or the job was cancelled.
    #[error(transparent)]
    Core(#[from] aed_core::Error),
    /// Like [`Core`](Self::Core), in a named input or detector.
    #[error("{name}: {error}")]
    In {
        /// A file, a place in one, or a detector.
        name: String,
        /// What went wrong there.
        error: aed_core::Error,
    },
}

impl Error {
    /// Whether the monitor stopped the job.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Core(aed_core::Error::Cancelled))
    }

    /// Data that cannot be used.
    pub(crate) fn input(problem: impl Into<String>) -> Self {
        aed_core::Error::Input(problem.into()).into()
    }

    /// Parts that do not work together.
    pub(crate) fn unsupported(problem: impl Into<String>) -> Self {
        aed_core::Error::Unsupported(problem.into()).into()
    }

    /// An option with a value that cannot be used.
    pub(crate) fn setting(name: &str, problem: impl Into<String>) -> Self {
        aed_core::Error::Setting { name: name.to_owned(), problem: problem.into() }.into()
    }

    /// Says where an error arose, for `map_err`.
    pub(crate) fn within(name: impl std::fmt::Display) -> impl Fn(aed_core::Error) -> Self {
        move |error| match error {
            aed_core::Error::Cancelled => error.into(),
            _ => Self::In { name: name.to_string(), error },
        }
    }
}
