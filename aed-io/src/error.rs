use std::io;
use std::path::{Path, PathBuf};

use crate::inert;

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("{}: {cause}", shown(path, None))]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The file is malformed, ambiguous or past a limit, or cannot hold what was to be written.
    #[error("{}: {}", shown(path, *line), inert::terminal(problem))]
    Content {
        /// The file.
        path: PathBuf,
        /// The line, or the row of a spreadsheet or Parquet file, from 1.
        line: Option<usize>,
        /// What is wrong, and where possible the remedy.
        problem: String,
    },
    /// An output would replace one of the inputs.
    #[error("{} is also an input; write to another file", shown(path, None))]
    IsInput {
        /// The output.
        path: PathBuf,
    },
}

impl Error {
    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn content(path: &Path, problem: impl ToString) -> Self {
        Self::Content { path: path.to_owned(), line: None, problem: problem.to_string() }
    }

    /// Whether the reader of our output went away, after which a program should end quietly.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

fn shown(path: &Path, line: Option<usize>) -> String {
    let name = inert::terminal(&path.to_string_lossy()).into_owned();
    line.map_or_else(|| name.clone(), |line| format!("{name}:{line}"))
}

/// Where a slice of a file's text starts. Parsers pass slices around and never count lines; the
/// [`Source`](crate::source::Source) turns a place into a line when one is to be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(usize);

impl Place {
    pub fn of(part: &str) -> Self {
        Self(part.as_ptr().addr())
    }

    /// The offset in `whole`, if the place lies there.
    pub fn offset_in(self, whole: &str) -> Option<usize> {
        self.0.checked_sub(whole.as_ptr().addr()).filter(|&offset| offset <= whole.len())
    }
}

/// An [`Error::Content`] that does not yet know its file and line.
#[derive(Debug)]
pub(crate) struct Problem {
    pub place: Option<Place>,
    pub message: String,
}

pub(crate) type Parsed<T> = Result<T, Problem>;

impl Problem {
    pub fn new(message: impl ToString) -> Self {
        Self { place: None, message: message.to_string() }
    }

    pub fn at(part: &str, message: impl ToString) -> Self {
        Self { place: Some(Place::of(part)), message: message.to_string() }
    }

    /// Gives the problem a place unless it has a more exact one.
    pub fn within(mut self, part: &str) -> Self {
        self.place.get_or_insert(Place::of(part));
        self
    }
}

impl From<aed_core::Error> for Problem {
    fn from(error: aed_core::Error) -> Self {
        Self::new(error)
    }
}

/// A user's value, short enough for a message.
pub(crate) fn quoted(value: &str) -> String {
    match value.char_indices().nth(40) {
        Some((end, _)) => format!("`{}…`", &value[..end]),
        None => format!("`{value}`"),
    }
}

/// The first few of a user's values, for a message.
pub(crate) fn listed(values: impl IntoIterator<Item: AsRef<str>>) -> String {
    const SHOWN: usize = 20;
    let mut values = values.into_iter();
    let shown = Vec::from_iter(values.by_ref().take(SHOWN).map(|value| quoted(value.as_ref())));
    match values.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
