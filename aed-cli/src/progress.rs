//! A progress line on standard error, if that is a terminal.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use aed::Monitor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::render::style::safe;

/// Positions on the bar for each step, so that part of a long step shows.
const TICKS: u64 = 1000;

/// Clears its line when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    steps_done: AtomicU64,
}

impl Progress {
    pub fn new() -> Self {
        Self {
            bar: ProgressBar::new(0).with_finish(ProgressFinish::AndClear),
            steps_done: AtomicU64::new(0),
        }
    }

    /// Clears the line now, before something else is printed.
    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Monitor for Progress {
    fn begin(&self, stage: &str, steps: u64) {
        let template = if steps == 0 { "{msg}" } else { "{msg} [{bar:30}] {percent}%, {eta} left" };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        self.steps_done.store(0, Relaxed);
        self.bar.reset();
        self.bar.set_length(steps * TICKS);
        self.bar.set_message(safe(stage).into_owned());
    }

    fn advance(&self, steps: u64) {
        if steps > 0 {
            self.bar.set_position((self.steps_done.fetch_add(steps, Relaxed) + steps) * TICKS);
        }
    }

    fn partly_done(&self, share: f64) {
        self.bar
            .set_position(self.steps_done.load(Relaxed) * TICKS + (share * TICKS as f64) as u64);
    }
}
