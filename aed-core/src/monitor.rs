use crate::{Error, Result};

/// Hears how far a job has come, and can stop it. It is called from any thread.
pub trait Monitor: Sync {
    /// A stage of `steps` equal steps begins.
    fn begin(&self, _stage: &str, _steps: u64) {}

    /// Some steps of the current stage are done.
    fn advance(&self, _steps: u64) {}

    /// The one step that is running is `share` done, from 0 to 1. A slow learner reports this
    /// inside an epoch, so that the time left is known early; [`advance`](Self::advance) follows.
    fn partly_done(&self, _share: f64) {}

    /// Whether the job should stop.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Reports finished steps, and fails with [`Error::Cancelled`] if the job should stop.
    fn step(&self, steps: u64) -> Result<()> {
        self.advance(steps);
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// A monitor that hears nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Monitor for Silent {}
