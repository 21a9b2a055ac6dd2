//! Measures detectors against corrected labels, which nothing else ever sees.

mod metrics;

use std::str::FromStr;

use aed_core::{LabelId, NO_LABEL, Target, Task, View};
use aed_task::{Corpus, Framing, Problem, tags};
pub use metrics::{FlagMetrics, RankMetrics};
use serde::Serialize;

use crate::investigate::{Investigation, Outcome};
use crate::{Corpora, Error, Pipeline, Result, Verdicts};

/// What is counted as right or wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Rows or sentences. One is wrong if any label in it is.
    #[default]
    Item,
    /// Tokens, or the classes of each text. A span's verdict counts for each of its tokens.
    Label,
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "item" => Ok(Self::Item),
            "label" => Ok(Self::Label),
            _ => Err(Error::setting("level", "expected item or label")),
        }
    }
}

/// How well each detector finds the wrong labels of one corpus.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// What the corpus labels.
    pub task: Task,
    /// What was counted.
    pub level: Level,
    /// How many of those there are.
    pub total: usize,
    /// How many differ from the corrected corpus.
    pub wrong: usize,
    /// The detectors in the order asked for.
    pub detectors: Vec<Measurement>,
}

/// How well one detector did.
#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    /// Its name.
    pub detector: String,
    /// The quality of its flags.
    #[serde(flatten)]
    pub flags: FlagMetrics,
    /// The quality of its ranking.
    #[serde(flatten)]
    pub ranking: RankMetrics,
    /// The share of the flagged wrong labels whose suggestion is right; none if it suggests none.
    pub fixed: Option<f64>,
    /// Its time, with that of all the evidence that it needs.
    pub seconds: f64,
}

impl Pipeline<'_> {
    /// Runs the detectors on `noisy`, and scores them by where `gold` labels the same texts otherwise.
    pub fn evaluate(&self, noisy: &Corpora, gold: &Corpora, level: Level) -> Result<Evaluation> {
        let truth = Truth::new(noisy, gold, self.config.standard_label.clone())?;
        let Investigation { problem, view, outcomes, .. } =
            self.on_threads(|| self.investigate(noisy))?;
        let items = Vec::from_iter(
            problem
                .checked()
                .iter()
                .copied()
                .filter(|&item| gold.corpus().is_labelled(item as usize)),
        );
        let dataset = truth.both.dataset();
        let rows = Vec::from_iter(
            dataset.rows_of(&items).filter(|&row| truth.both.given()[row] != NO_LABEL),
        );
        let wrong: Vec<bool> = match level {
            Level::Item => items
                .iter()
                .map(|&item| dataset.rows(item).any(|row| truth.is_wrong(row)))
                .collect(),
            Level::Label => rows.iter().map(|&row| truth.is_wrong(row)).collect(),
        };
        if !wrong.contains(&true) {
            return Err(Error::input(
                "the gold labels equal the given ones, so there is no error to find",
            ));
        }
        let measure = |Outcome { detector, detection, time }| {
            let verdicts = Verdicts::new(&detector, detection, &view, self.config);
            let (by_row, fixed) = truth.spread(&verdicts, &view, &problem);
            let by_item = verdicts.item_scores(&view, self.config.sentence_score)?;
            let of_item = |&item: &u32| {
                (
                    by_item[item as usize],
                    verdicts.flagged[view.by_item().range(item as usize)].contains(&true),
                )
            };
            let (scores, flagged): (Vec<_>, Vec<_>) = match level {
                Level::Item => items.iter().map(of_item).unzip(),
                Level::Label => rows.iter().map(|&row| by_row[row]).unzip(),
            };
            let (flags, ranking) =
                (FlagMetrics::new(&flagged, &wrong)?, RankMetrics::new(&scores, &wrong)?);
            Ok(Measurement { detector, flags, ranking, fixed, seconds: time.as_secs_f64() })
        };
        let detectors = outcomes.into_iter().map(measure).collect::<Result<_>>()?;
        let errors = wrong.iter().filter(|&&wrong| wrong).count();
        Ok(Evaluation { task: problem.task(), level, total: wrong.len(), wrong: errors, detectors })
    }
}

/// The given and the gold labels, numbered alike: one problem with the gold rows after the others.
struct Truth {
    both: Problem,
    gold_offset: usize,
}

impl Truth {
    fn new(noisy: &Corpora, gold: &Corpora, standard_label: Option<String>) -> Result<Self> {
        let both = Corpus::concatenate(&[noisy.corpus(), &gold.labels_for(noisy)?])?;
        let both = Problem::new(&both, &Framing { standard_label, ..Framing::default() })?;
        let gold_offset = both.dataset().rows(noisy.corpus().len() as u32).start;
        Ok(Self { both, gold_offset })
    }

    fn gold(&self, row: usize) -> LabelId {
        self.both.given()[self.gold_offset + row]
    }

    fn is_wrong(&self, row: usize) -> bool {
        self.gold(row) != NO_LABEL && self.gold(row) != self.both.given()[row]
    }

    /// The (score, flag) of each row, and the share of right suggestions.
    fn spread(
        &self,
        verdicts: &Verdicts,
        view: &View,
        problem: &Problem,
    ) -> (Vec<(f64, bool)>, Option<f64>) {
        let kind = |label| if view.task() == Task::Span { tags::span_type(label) } else { label };
        let mut by_row = vec![(f64::NEG_INFINITY, false); self.gold_offset];
        let (mut suggested, mut right) = (0_u32, 0_u32);
        for (index, instance) in view.instances().iter().enumerate() {
            let positions = match instance.target {
                Target::Class(class) => match self.both.classes().id(&problem.classes()[class]) {
                    Some(head) => head as usize..head as usize + 1,
                    None => continue,
                },
                other => other.tokens().unwrap_or(0..1),
            };
            let first = self.both.dataset().rows(instance.item).start;
            let suggestion = view
                .label_set()
                .get(verdicts.suggestions[index])
                .filter(|_| verdicts.flagged[index]);
            for row in positions.map(|position| first + position) {
                by_row[row] = (
                    by_row[row].0.max(verdicts.scores[index]),
                    by_row[row].1 | verdicts.flagged[index],
                );
                if suggestion.is_some()
                    && self.is_wrong(row)
                    && kind(self.gold(row)) != kind(self.both.given()[row])
                {
                    suggested += 1;
                    right += u32::from(suggestion == self.both.labels().get(kind(self.gold(row))));
                }
            }
        }
        (by_row, (suggested > 0).then(|| f64::from(right) / f64::from(suggested)))
    }
}
