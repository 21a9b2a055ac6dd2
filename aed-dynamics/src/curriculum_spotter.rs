//! The curriculum spotter (Amiri, Miller and Savova 2018): teach the easy instances first.
//!
//! The first epoch trains on everything. After epoch e of E, an instance is easy if its loss is at
//! most the mean loss of those predicted as labelled. The next epoch trains on the easy ones and on
//! H, the share e/E of the others with the lowest loss. Each instance in H gains its loss + 1/|H|.
//!
//! **Weak spots.** The very hardest instances join H only at the end and gain once, while fairly
//! hard ones gain in every epoch and can overtake them.
//!
//! **Departures.** An instance that never gains takes its final loss. If nothing is predicted as
//! labelled, the mean of all losses parts easy from hard.

use aed_core::{DetectorSpec, Result, Task};

use crate::spotter::{self, Outcome, Spotter};

/// The next lesson, and the scores so far.
#[derive(Clone, Debug)]
pub struct Curriculum {
    finished: usize,
    epochs: usize,
    lesson: Vec<usize>,
    gains: Vec<f64>,
    losses: Vec<f64>,
}

impl Curriculum {
    /// A curriculum that admits all hard instances after `epochs` epochs.
    pub fn new(instances: usize, epochs: usize) -> Self {
        let (lesson, zeros) = ((0..instances).collect(), vec![0.0; instances]);
        Self { finished: 0, epochs: epochs.max(1), lesson, gains: zeros.clone(), losses: zeros }
    }
}

impl Spotter for Curriculum {
    fn lesson(&self) -> Vec<usize> {
        self.lesson.clone()
    }

    fn observe(&mut self, outcomes: &[Outcome]) -> Result<()> {
        spotter::check_outcomes(outcomes, self.gains.len())?;
        self.finished = self.epochs.min(self.finished + 1);
        self.losses = outcomes.iter().map(|outcome| outcome.loss).collect();
        let any_correct = outcomes.iter().any(|outcome| outcome.correct);
        let learned = outcomes.iter().filter(|outcome| outcome.correct || !any_correct);
        let limit = learned.clone().map(|o| o.loss).sum::<f64>() / learned.count() as f64;
        let (easy, mut hard): (Vec<_>, Vec<_>) =
            (0..outcomes.len()).partition(|&row| self.losses[row] <= limit);
        hard.sort_by(|&a, &b| self.losses[a].total_cmp(&self.losses[b]));
        hard.truncate(hard.len() * self.finished / self.epochs);
        for &row in &hard {
            self.gains[row] += self.losses[row] + 1.0 / hard.len() as f64;
        }
        self.lesson = [easy, hard].concat();
        self.lesson.sort_unstable();
        Ok(())
    }

    fn scores(&self) -> Vec<f64> {
        let score = |(&gain, &loss): (&f64, &f64)| if gain > 0.0 { gain } else { loss };
        self.gains.iter().zip(&self.losses).map(score).collect()
    }
}

aed_core::register!(DetectorSpec {
    name: "curriculum-spotter",
    summary: "The loss that an instance gathers while a curriculum counts it as hard",
    reference: "Amiri et al. 2018",
    tasks: &[Task::Text],
    settings: &[spotter::EPOCHS],
    build: |settings| spotter::detector(settings, Curriculum::new),
});
