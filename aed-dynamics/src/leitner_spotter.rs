//! The Leitner spotter (Amiri, Miller and Savova 2018): spaced repetition for a model.
//!
//! There are five queues, and queue i is trained on every 2ⁱ epochs. An instance that is then
//! predicted as labelled moves up one queue; any other goes back to queue 0. After each epoch,
//! each instance in queue 0 gains its loss + 1 / the size of that queue.
//!
//! **Weak spots.** It drills the model on exactly the wrong labels, so a flexible model soon
//! memorises them, and the first few epochs decide the ranking.
//!
//! **Departures.** Instances that never fall back rank last, by their final loss, with scores
//! below 0; the paper leaves them unranked. The authors' code adds a further 1 at each fall.

use aed_core::{DetectorSpec, Result, Task};

use crate::spotter::{self, Outcome, Spotter};

const LAST_QUEUE: u8 = 4;

/// The queues, and the scores so far.
#[derive(Clone, Debug)]
pub struct Leitner {
    /// The coming epoch, from 1.
    epoch: usize,
    queues: Vec<u8>,
    gains: Vec<f64>,
    losses: Vec<f64>,
}

impl Leitner {
    /// Every instance in queue 0.
    pub fn new(instances: usize) -> Self {
        let zeros = vec![0.0; instances];
        Self { epoch: 1, queues: vec![0; instances], gains: zeros.clone(), losses: zeros }
    }
}

impl Spotter for Leitner {
    fn lesson(&self) -> Vec<usize> {
        let is_due = |&row: &usize| self.epoch.is_multiple_of(1 << self.queues[row]);
        (0..self.queues.len()).filter(is_due).collect()
    }

    fn observe(&mut self, outcomes: &[Outcome]) -> Result<()> {
        spotter::check_outcomes(outcomes, self.queues.len())?;
        for row in self.lesson() {
            let promoted = LAST_QUEUE.min(self.queues[row] + 1);
            self.queues[row] = if outcomes[row].correct { promoted } else { 0 };
        }
        let failed = Vec::from_iter((0..outcomes.len()).filter(|&row| self.queues[row] == 0));
        for &row in &failed {
            self.gains[row] += outcomes[row].loss + 1.0 / failed.len() as f64;
        }
        self.losses = outcomes.iter().map(|outcome| outcome.loss).collect();
        self.epoch += 1;
        Ok(())
    }

    fn scores(&self) -> Vec<f64> {
        let score =
            |(&gain, loss): (&f64, &f64)| if gain > 0.0 { gain } else { -1.0 / (1.0 + loss) };
        self.gains.iter().zip(&self.losses).map(score).collect()
    }
}

aed_core::register!(DetectorSpec {
    name: "leitner-spotter",
    summary: "The loss that an instance gathers while spaced repetition fails to teach it",
    reference: "Amiri et al. 2018",
    tasks: &[Task::Text],
    settings: &[spotter::EPOCHS],
    build: |settings| spotter::detector(settings, |instances, _| Leitner::new(instances)),
});
