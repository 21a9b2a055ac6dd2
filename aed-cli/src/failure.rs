use std::io;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a command ends with status 2.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Job(#[from] aed::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("{0}")]
    Usage(String),
}

impl Failure {
    /// Whoever read the output has seen enough, which is no error.
    pub fn is_closed_pipe(&self) -> bool {
        match self {
            Self::Output(error) => error.kind() == io::ErrorKind::BrokenPipe,
            Self::Job(aed::Error::File(error)) => error.is_broken_pipe(),
            _ => false,
        }
    }
}

impl From<aed::io::Error> for Failure {
    fn from(error: aed::io::Error) -> Self {
        Self::Job(error.into())
    }
}

impl From<aed::core::Error> for Failure {
    fn from(error: aed::core::Error) -> Self {
        Self::Job(error.into())
    }
}
