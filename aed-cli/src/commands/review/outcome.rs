//! The figures that a review ends with.

use std::io::{self, Write};

use aed::review::{Estimate, Progress, Session, Tally};
use serde::Serialize;

use crate::render::style::{counted, grouped, percent};
use crate::render::table;

#[derive(Serialize)]
pub struct Outcome {
    /// Where an oracle ended.
    #[serde(flatten)]
    last: Option<Progress>,
    curve: Vec<Progress>,
    tally: Tally,
    audit: Option<Estimate>,
}

impl Outcome {
    pub fn new(session: &dyn Session, curve: Option<Vec<Progress>>) -> Self {
        let curve = curve.unwrap_or_default();
        Self {
            last: curve.last().copied(),
            curve,
            tally: session.tally(),
            audit: session.estimate(),
        }
    }

    pub fn print(&self, out: &mut dyn Write, noun: &str) -> io::Result<()> {
        if let ([start, later @ ..], Some(last)) = (&self.curve[..], self.last) {
            let share = |found: usize, of: usize| format!("{:.3}", found as f64 / of.max(1) as f64);
            let rows = later.iter().map(|&Progress { asked, found, wrong }| {
                vec![
                    grouped(asked),
                    grouped(found),
                    share(found, asked),
                    share(found, start.wrong),
                    grouped(wrong),
                ]
            });
            table::write(
                out,
                &["questions", "errors found", "precision", "recall", "still wrong"],
                rows,
                0,
            )?;
            let (asked, wrong) =
                (counted(last.asked, "question"), counted(start.wrong, &format!("wrong {noun}")));
            writeln!(out, "\n{asked} found {} of {wrong}.", grouped(last.found))?;
        }
        if let Some(estimate) = &self.audit {
            let Estimate { items, sampled, wrong, .. } = *estimate;
            let (drawn, all) = (grouped(sampled), counted(items, noun));
            writeln!(
                out,
                "Audit: {} wrong in a sample of {drawn} from {all}; {}.",
                grouped(wrong),
                error_rate(estimate)
            )?;
        }
        writeln!(out, "So far: {}.", tally(&self.tally).join(", "))
    }
}

pub fn error_rate(estimate: &Estimate) -> String {
    let [rate, low, high] = [estimate.rate, estimate.low, estimate.high].map(percent);
    format!("error rate {rate} (95% interval {low} to {high})")
}

pub fn tally(tally: &Tally) -> Vec<String> {
    let counts = [
        (Some(tally.corrected), "corrected"),
        (Some(tally.kept), "kept"),
        (Some(tally.dropped).filter(|&count| count > 0), "dropped"),
        (Some(tally.skipped).filter(|&count| count > 0), "skipped"),
        (tally.flagged, "flagged left"),
    ];
    counts
        .into_iter()
        .filter_map(|(count, what)| Some(format!("{} {what}", grouped(count?))))
        .collect()
}
