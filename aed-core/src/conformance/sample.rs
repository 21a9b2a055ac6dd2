//! Small synthetic corpora with planted errors, and evidence that fits them.

use std::sync::Arc;

use ndarray::Array2;

use super::trainer::TextCounter;
use crate::{
    Context, Detection, Detector, DropoutSamples, Dynamics, Embeddings, Evidence, Instance,
    LabelId, NO_LABEL, Need, Probabilities, RaggedArray, Result, Target, Task, Texts, Training,
    View, Votes,
};

/// The kinds of data that a detector meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Case {
    /// Well-separated classes, a few wrong labels, and some items without instances.
    Ordinary,
    /// No items.
    Empty,
    /// One item.
    OneItem,
    /// The label set has a single label.
    OneLabel,
    /// There are several labels, but only one is ever given.
    OneClass,
    /// Equal texts, uniform probabilities, zero vectors, and no votes.
    Blank,
    /// Probabilities of exactly 0 and 1, and very long vectors.
    Extreme,
    /// NaN wherever the types admit it: in other detectors' scores and a model's output.
    NaN,
}

impl Case {
    /// Every case.
    pub const ALL: [Self; 8] = [
        Self::Ordinary,
        Self::Empty,
        Self::OneItem,
        Self::OneLabel,
        Self::OneClass,
        Self::Blank,
        Self::Extreme,
        Self::NaN,
    ];
}

/// A view whose true labels are known. Its evidence points to those.
pub struct Sample {
    case: Case,
    view: View,
    truth: Vec<LabelId>,
    item_labels: Vec<LabelId>,
    trainer: TextCounter,
}

impl Sample {
    /// The same sample on every call.
    pub fn new(task: Task, case: Case) -> Result<Self> {
        let items = match case {
            Case::Empty => 0,
            Case::OneItem => 1,
            _ => 90,
        };
        let classes = match (case, task) {
            (Case::OneLabel, _) => 1,
            (_, Task::MultiLabel) => 2,
            _ => 3,
        };
        let target = match task {
            Task::Text => Target::Text,
            Task::Token => Target::Token(1),
            Task::Span => Target::Span { start: 1, end: 3 },
            Task::MultiLabel | Task::Aspect => Target::Class(0),
        };
        let (mut texts, mut instances) = (Texts::default(), RaggedArray::new());
        let (mut truth, mut item_labels) = (Vec::new(), Vec::new());
        for item in 0..items {
            let class = item % classes;
            let noun = if case == Case::Blank {
                ""
            } else {
                ["rain", "Zürich", "北京"][class as usize]
            };
            let words = ["the", noun, "report", ["today", "again"][(item / 45) as usize]];
            if task.is_sequence() {
                texts.push_words(words)
            } else {
                texts.push_text(&words.join(" "))
            }
            let label = match case {
                Case::OneClass => 0,
                _ => (class + u32::from(item % 13 == 5)) % classes,
            };
            let is_labelled = item % 29 != 28;
            instances.push(is_labelled.then_some(Instance { item, target, label }));
            item_labels.push(if is_labelled { label } else { NO_LABEL });
            truth.extend(is_labelled.then_some(class));
        }
        let (texts, names) = (Arc::new(texts), ["O", "A", "B"].into_iter().take(classes as usize));
        let trainer = TextCounter::new(texts.clone(), classes as usize, case == Case::NaN);
        let view = View::new(task, texts, names.collect(), instances)?;
        Ok(Self { case, view, truth, item_labels, trainer })
    }

    /// The instances with their given labels.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// Whether each given label is a planted error.
    pub fn errors(&self) -> Vec<bool> {
        self.view.labels().iter().zip(&self.truth).map(|(given, truth)| given != truth).collect()
    }

    /// Runs a detector on the evidence that it declares.
    pub fn run(&self, detector: &Detector, seed: u64) -> Result<Detection> {
        let evidence = self.evidence(&detector.needs())?;
        detector.run(&Context { seed, ..Context::new(&self.view, &evidence)? })
    }

    /// Whether a detector returns a result at all, valid or not.
    pub(super) fn answers(&self, detector: &Detector, seed: u64) -> bool {
        self.evidence(&detector.needs()).is_ok_and(|evidence| {
            let context =
                Context { view: &self.view, evidence: &evidence, seed, monitor: &crate::Silent };
            match detector {
                Detector::Flagger(flagger) => flagger.flag(&context).is_ok(),
                Detector::Scorer(scorer) => scorer.score(&context).is_ok(),
            }
        })
    }

    /// Exactly these pieces of evidence.
    pub fn evidence(&self, needs: &[Need]) -> Result<Evidence<'_>> {
        let mut evidence = Evidence::default();
        for need in needs {
            match need {
                Need::Predictions => evidence.predictions = Some(self.truth.clone()),
                Need::Probabilities => evidence.probabilities = Some(self.probabilities(0)?),
                Need::DropoutSamples => {
                    let (mean, votes) = (self.probabilities(1)?, self.votes()?);
                    evidence.dropout_samples = Some(DropoutSamples { mean, votes });
                }
                Need::Votes => evidence.votes = Some(self.votes()?),
                Need::Embeddings => evidence.embeddings = Some(self.embeddings()?),
                Need::Dynamics => {
                    let dynamics = evidence.dynamics.insert(Dynamics::new(self.view.len()));
                    for epoch in 0..4 {
                        dynamics.record(&self.probabilities(epoch)?, self.view.labels())?;
                    }
                }
                Need::Trainer => {
                    let (trainer, labels) = (&self.trainer, &self.item_labels);
                    evidence.training = Some(Training { trainer, labels });
                }
                Need::Scores(name) => {
                    let scores =
                        self.errors().into_iter().enumerate().map(|(row, wrong)| match self.case {
                            Case::Blank => 0.0,
                            Case::NaN if row == 3 => f64::NAN,
                            _ => f64::from(wrong) + f64::from(jitter(row, name.len())),
                        });
                    evidence.scores.insert(name.clone(), scores.collect());
                }
            }
        }
        Ok(evidence)
    }

    fn probabilities(&self, draw: usize) -> Result<Probabilities> {
        let classes = self.view.label_set().len();
        let mut table = Array2::from_shape_fn((self.view.len(), classes), |(row, class)| {
            let is_true = f32::from(self.truth[row] as usize == class);
            match self.case {
                Case::Blank => 1.0,
                Case::Extreme => is_true,
                _ => 8.0 * is_true + jitter(row, draw * classes + class),
            }
        });
        for mut row in table.rows_mut() {
            row /= row.sum();
        }
        Probabilities::new(table)
    }

    /// Five voters. Now and then one of them errs or abstains.
    fn votes(&self) -> Result<Votes> {
        let classes = self.view.label_set().len();
        let vote = |(row, voter): (usize, usize)| match (row + voter) % 11 {
            _ if self.case == Case::Blank => NO_LABEL,
            0 => (self.truth[row] + 1) % classes as LabelId,
            6 => NO_LABEL,
            _ => self.truth[row],
        };
        Votes::new(Array2::from_shape_fn((self.view.len(), 5), vote), classes)
    }

    fn embeddings(&self) -> Result<Embeddings> {
        let scale = match self.case {
            Case::Blank => 0.0,
            Case::Extreme => 1e30,
            _ => 1.0,
        };
        Embeddings::new(Array2::from_shape_fn((self.view.len(), 6), |(row, axis)| {
            scale * (f32::from(self.truth[row] as usize == axis) + 0.2 * jitter(row, axis))
        }))
    }
}

/// A fixed number from 0 to 1 that looks random.
fn jitter(row: usize, column: usize) -> f32 {
    let cell = (row * 131 + column + 1) as u32;
    (cell.wrapping_mul(cell).wrapping_mul(2_654_435_761) >> 8) as f32 / (1 << 24) as f32
}
