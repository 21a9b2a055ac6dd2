use std::fmt;

/// The result of anything in aed that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a detector, a learner or the registry could not do its work.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The data as a whole cannot be used, such as a corpus with one label.
    Input(String),
    /// One row of an array cannot be used.
    Row {
        /// The row, from 0.
        row: usize,
        /// What is wrong with it.
        problem: String,
    },
    /// Two things that must be equally long are not.
    Length {
        /// What was counted.
        what: &'static str,
        /// How many there must be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// A setting has a value that cannot be used.
    Setting {
        /// The setting, as the user writes it.
        name: String,
        /// What is wrong with its value.
        problem: String,
    },
    /// Nothing has this name.
    Unknown {
        /// What was looked for, such as "detector".
        what: &'static str,
        /// The name asked for.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// Two detectors, or two learners, share this name.
    Repeated(String),
    /// A detector read evidence that it did not declare, or that nobody made.
    Missing(crate::Need),
    /// The parts asked for do not work together.
    Unsupported(String),
    /// The [`Monitor`](crate::Monitor) asked to stop.
    Cancelled,
    /// The own error of a learner, embedder or plugin.
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps another crate's error.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }

    /// An error about one row of an array.
    pub fn row(row: usize, problem: impl Into<String>) -> Self {
        Self::Row { row, problem: problem.into() }
    }

    /// Fails with [`Error::Length`] unless the two counts of `what` agree.
    pub fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Length { what, expected, found }) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(problem) | Self::Unsupported(problem) => f.write_str(problem),
            Self::Row { row, problem } => write!(f, "row {row}: {problem}"),
            Self::Length { what, expected, found } => {
                write!(f, "expected {expected} {what}, found {found}")
            }
            Self::Setting { name, problem } => write!(f, "setting `{name}`: {problem}"),
            Self::Unknown { what, name, known } if known.is_empty() => {
                write!(f, "there is no {what} `{name}`")
            }
            Self::Unknown { what, name, known } => {
                write!(f, "there is no {what} `{name}`; choose from {}", known.join(", "))
            }
            Self::Repeated(name) => write!(f, "the name `{name}` is registered twice"),
            Self::Missing(need) => write!(f, "the evidence has no {need}"),
            Self::Cancelled => f.write_str("cancelled"),
            Self::Other(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Other(error) => error.source(),
            _ => None,
        }
    }
}
