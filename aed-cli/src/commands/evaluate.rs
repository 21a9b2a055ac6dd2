use std::io::{self, Write};
use std::path::PathBuf;

use aed::evaluate::{Evaluation, Level, Measurement};
use aed::{Corpora, Pipeline};
use clap::Args;

use crate::failure::Result;
use crate::options::Checking;
use crate::progress::Progress;
use crate::render::style::{counted, grouped, item_noun, percent};
use crate::render::{self, table};

#[derive(Args)]
pub struct Evaluate {
    /// The corpus with errors; without --gold, three columns: text or token, gold and noisy label
    #[arg(value_name = "NOISY")]
    noisy: PathBuf,
    /// The same texts with corrected labels
    #[arg(long, value_name = "GOLD")]
    gold: Option<PathBuf>,
    /// Count rows or sentences (item), or single tokens and classes (label)
    #[arg(long, value_name = "item|label", default_value = "item")]
    level: Level,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    checking: Checking,
}

impl Evaluate {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let (config, progress) = (self.checking.config()?, Progress::new());
        let pipeline = Pipeline::new(&config)?.with_monitor(&progress);
        let (noisy, gold) = match &self.gold {
            Some(gold) => {
                let noisy = pipeline.read(&[&self.noisy])?;
                let gold = noisy.read_alike(gold, &config)?;
                (noisy, gold)
            }
            None => Corpora::read_with_gold(&self.noisy, &config)?,
        };
        let evaluation = pipeline.evaluate(&noisy, &gold, self.level)?;
        progress.clear();
        Ok(if self.json { render::json(out, &evaluation) } else { print(out, &evaluation) }?)
    }
}

fn print(out: &mut dyn Write, evaluation: &Evaluation) -> io::Result<()> {
    let Evaluation { task, level, total, wrong, detectors } = evaluation;
    let noun = match level {
        Level::Item => item_noun(*task),
        Level::Label if task.is_sequence() => "token",
        Level::Label => "label",
    };
    let share = percent(*wrong as f64 / *total as f64);
    writeln!(out, "{} of {} are wrong ({share}).\n", grouped(*wrong), counted(*total, noun))?;
    let header = [
        "detector",
        "precision",
        "recall",
        "F1",
        "flagged",
        "AP",
        "AUROC",
        "P@10%",
        "R@10%",
        "fixed",
        "seconds",
    ];
    let rows = detectors.iter().map(|Measurement { detector, flags, ranking, fixed, seconds }| {
        let figure = |value: f64| format!("{value:.3}");
        let mut row = vec![detector.clone()];
        row.extend([flags.precision, flags.recall, flags.f1].map(figure));
        row.push(percent(flags.share_flagged));
        row.extend(
            [
                ranking.average_precision,
                ranking.auroc,
                ranking.precision_at_10,
                ranking.recall_at_10,
            ]
            .map(figure),
        );
        row.extend([fixed.map_or("-".to_owned(), figure), format!("{seconds:.2}")]);
        row
    });
    table::write(out, &header, rows, 1)
}
