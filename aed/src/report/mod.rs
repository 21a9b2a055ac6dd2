//! The result of a check: a verdict on every instance, the findings among them, and a summary.

mod findings;
mod fit;
mod scores;
mod summary;
mod verdicts;

use aed_core::{Evidence, View};
use aed_task::Problem;
pub use findings::{Finding, FindingKind};
pub use fit::Fit;
pub use summary::{CommonWord, Confusion, FileSummary, Summary};
pub use verdicts::Verdicts;

use crate::investigate::Investigation;
use crate::outputs::Outputs;
use crate::{Config, Corpora, Result};

/// What [`Pipeline::check`](crate::Pipeline::check) found.
pub struct Report {
    /// What was read and how much was found.
    pub summary: Summary,
    /// The likely errors. Rows or sentences come in rank order, each with its worst finding first.
    pub findings: Vec<Finding>,
    /// The corpus as it was learned from.
    pub problem: Problem,
    /// All that was checked.
    pub view: View,
    /// The verdict on each instance of the view. Exactly the findings are flagged.
    pub verdicts: Verdicts,
    /// The score of each item; negative infinity for one without instances.
    pub item_scores: Vec<f64>,
    /// The evidence on each instance, with the scores of each detector that ran.
    pub evidence: Evidence<'static>,
    /// The evidence on each text or token; empty unless the pipeline was
    /// [keeping it](crate::Pipeline::keeping_outputs).
    pub outputs: Outputs,
}

impl Report {
    pub(crate) fn new(config: &Config, corpora: &Corpora, found: Investigation) -> Result<Self> {
        let Investigation { problem, view, evidence, outcomes, fit, encoder, outputs } = found;
        let detectors = Vec::from_iter(outcomes.iter().map(|outcome| outcome.detector.clone()));
        let each = outcomes
            .into_iter()
            .map(|outcome| Verdicts::new(&outcome.detector, outcome.detection, &view, config));
        let verdicts = Verdicts::merge(each.collect());
        let item_scores = verdicts.item_scores(&view, config.sentence_score)?;
        let summary = Summary::new(corpora, &problem, detectors, encoder, fit);
        let mut report = Self {
            summary,
            findings: Vec::new(),
            problem,
            view,
            verdicts,
            item_scores,
            evidence,
            outputs,
        };
        report.findings = findings::collect(&report, corpora);
        report.retain(|finding| finding.passes(&config.filter));
        Ok(report)
    }

    /// Drops the other findings, and keeps the flags and the summary in step.
    pub fn retain(&mut self, keep: impl FnMut(&Finding) -> bool) {
        self.findings.retain(keep);
        self.verdicts.flagged.fill(false);
        self.findings.iter().for_each(|finding| self.verdicts.flagged[finding.instance] = true);
        self.summary.count(&self.findings);
    }

    /// The findings of each flagged row or sentence, in rank order.
    pub fn by_item(&self) -> impl Iterator<Item = &[Finding]> {
        self.findings.chunk_by(|a, b| a.item == b.item)
    }
}
