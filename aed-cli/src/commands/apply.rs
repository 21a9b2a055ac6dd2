use std::io::{self, Write};
use std::path::{Path, PathBuf};

use aed::Pipeline;
use aed::aggregate::Poll;
use aed::apply::{Counts, Difference, Unreviewed};
use aed::review::{Decisions, Log};
use clap::{ArgGroup, Args};

use super::review::warn_of_misfits;
use crate::failure::{Failure, Result};
use crate::options::{Checking, check_outputs};
use crate::progress::Progress;
use crate::render::style::{BOLD, GIVEN, SUGGESTED, counted, grouped, item_noun, safe};

#[derive(Args)]
#[command(group(ArgGroup::new("source").args(["log", "suggestions", "drop_flagged"]).required(true).multiple(true)))]
#[command(group(ArgGroup::new("result").args(["output", "in_place", "diff"]).required(true).multiple(true)))]
#[command(group(ArgGroup::new("unreviewed").args(["suggestions", "drop_flagged"])))]
pub struct Apply {
    /// The file that was reviewed; for votes, all the files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The log of the review
    #[arg(long, value_name = "LOG")]
    log: Option<PathBuf>,
    /// Write the corrected file here, in the format of FILE; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace FILE with the corrected file
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// Show each change; without -o, nothing is written
    #[arg(long)]
    diff: bool,
    /// Also take the suggestions that nobody has reviewed
    #[arg(long)]
    suggestions: bool,
    /// Also drop the flagged rows or sentences that nobody has reviewed
    #[arg(long)]
    drop_flagged: bool,
    /// Do either only where the model's confidence is at least this, from 0 to 1
    #[arg(long, value_name = "P", requires = "unreviewed")]
    min_confidence: Option<f32>,
    #[command(flatten)]
    checking: Checking,
}

impl Apply {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let Self { files, log, output, in_place, diff, .. } = self;
        let least = self.min_confidence.unwrap_or(0.0);
        let unreviewed = match (self.suggestions, self.drop_flagged) {
            (true, _) => Unreviewed::Accept(least),
            (_, true) => Unreviewed::Drop(least),
            _ => Unreviewed::Leave,
        };
        let (config, progress) = (self.checking.config()?, Progress::new());
        check_outputs(output.as_slice(), &[&files, log.as_slice()].concat(), &config)?;
        let log = log.as_deref().map_or_else(|| Ok(Log::in_memory()), Log::read)?;
        let pipeline = Pipeline::new(&config)?.with_monitor(&progress);
        let refuse = |problem: &str| Err(Failure::Usage(problem.to_owned()));
        if log.is_about_votes() {
            let Some(output) = output.filter(|_| !diff && unreviewed == Unreviewed::Leave) else {
                return refuse(
                    "a log about votes takes only -o OUT.tsv, which gets each item's label",
                );
            };
            return write_votes(&pipeline, &progress, &files, &log, &output);
        }
        let [file] = &files[..] else { return refuse("name one corpus file at a time") };
        if in_place && !file.is_file() {
            return refuse("--in-place needs an ordinary file");
        }

        let corpora = pipeline.read(&files)?;
        let decisions = Decisions::new(&log, &corpora)?;
        let corrections = pipeline.corrections(&corpora, &decisions, unreviewed)?;
        progress.clear();
        warn_of_misfits(&decisions);
        let output = if in_place { Some(file.as_path()) } else { output.as_deref() };
        if let Some(path) = output {
            let bytes = corrections.rewrite()?;
            aed::io::write_atomically(path, |out| out.write_all(&bytes))?;
        }
        // A corpus on standard output stays a corpus.
        let mut aside = anstream::stderr();
        let is_piped =
            output.is_some_and(|path| ["-", "/dev/stdout"].map(Path::new).contains(&path));
        let out: &mut dyn Write = if is_piped { &mut aside } else { out };
        for difference in corrections.differences().take(if diff { usize::MAX } else { 0 }) {
            print_difference(out, &difference)?;
        }
        Ok(print_counts(out, corrections.counts, item_noun(corpora.corpus().task()), output)?)
    }
}

fn write_votes(
    pipeline: &Pipeline,
    progress: &Progress,
    files: &[PathBuf],
    log: &Log,
    output: &Path,
) -> Result<()> {
    let poll = Poll::read(files, pipeline.config())?;
    let decisions = Decisions::of_votes(log, &poll)?;
    let controls = decisions.controls(&poll);
    let poll = poll.with_controls(&controls)?;
    let result = pipeline.aggregate(&poll, &Default::default())?;
    progress.clear();
    warn_of_misfits(&decisions);
    Ok(result.write_labels(output, false)?)
}

fn print_difference(out: &mut dyn Write, difference: &Difference) -> io::Result<()> {
    writeln!(out, "{BOLD}@@ {}{BOLD:#}", safe(&difference.place))?;
    difference.context.iter().try_for_each(|text| writeln!(out, "  {}", safe(text)))?;
    for (sign, style, lines) in
        [('-', GIVEN, &difference.removed), ('+', SUGGESTED, &difference.added)]
    {
        lines.iter().try_for_each(|line| writeln!(out, "{style}{sign} {}{style:#}", safe(line)))?;
    }
    writeln!(out)
}

fn print_counts(
    out: &mut dyn Write,
    counts: Counts,
    noun: &str,
    output: Option<&Path>,
) -> io::Result<()> {
    let mut parts = vec![format!("{} corrected", counted(counts.corrected, noun))];
    let others = [
        (counts.dropped, "dropped"),
        (counts.unreviewed_changed, "changed without review"),
        (counts.unreviewed_dropped, "dropped without review"),
        (counts.already_applied, "already corrected"),
    ];
    let others = others.into_iter().filter(|&(count, _)| count > 0);
    parts.extend(others.map(|(count, what)| format!("{} {what}", grouped(count))));
    match output {
        Some(path) => {
            writeln!(out, "Wrote {}: {}.", safe(&path.to_string_lossy()), parts.join(", "))
        }
        None => writeln!(out, "Nothing was written. With -o OUT: {}.", parts.join(", ")),
    }
}
