mod draw;
mod keys;
mod outcome;
mod sentence;
mod terminal;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use aed::aggregate::Poll;
use aed::ensemble::aggregation::active::{self, Strategy};
use aed::review::{Decisions, Log, Options, Oracle, Order, Session, Subject, VoteReview};
use aed::{Config, Corpora, Pipeline};
use clap::{Args, ValueEnum};

use self::outcome::Outcome;
use crate::failure::{Failure, Result};
use crate::options::{Checking, check_outputs};
use crate::progress::Progress;
use crate::render;
use crate::render::style::{WARNING, item_noun, safe};

/// A person never waits for a refit, so theirs can come more often than an oracle's.
const REFIT_IN_TERMINAL: usize = 10;
const VOTES: &str = "Votes of several annotators or taggers";

#[derive(Args)]
pub struct Review {
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    checking: Checking,
}

#[derive(Args)]
struct Asking {
    /// A labelled file, or votes as `aed aggregate` reads them
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Keep the answers in this file; if it exists, go on where it ends
    #[arg(long, value_name = "LOG", required_unless_present = "oracle")]
    log: Option<PathBuf>,
    /// Ask about a random sample, and estimate the error rate
    #[arg(long, conflicts_with_all = ["fixed", "refit_every"])]
    audit: bool,
    /// Stop after this many questions
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// Answer from these corrected labels, without a terminal
    #[arg(long, value_name = "GOLD")]
    oracle: Option<PathBuf>,
    /// Keep the first ranking, and learn nothing from the answers
    #[arg(long, conflicts_with = "refit_every")]
    fixed: bool,
    /// Refit the learners after this many answers; 0 is never [default: 10, or 50 with --oracle]
    #[arg(long, value_name = "N")]
    refit_every: Option<usize>,
    /// Ask again about what earlier sessions skipped
    #[arg(long)]
    revisit_skipped: bool,
    /// Print the closing figures as JSON
    #[arg(long, requires = "oracle")]
    json: bool,
    /// Read FILE as votes, though it could be read as one corpus
    #[arg(long, help_heading = VOTES)]
    votes: bool,
    /// What makes an item uncertain [default: mace]
    #[arg(long, value_name = "mace|vote-entropy", hide_possible_values = true, help_heading = VOTES)]
    strategy: Option<Uncertainty>,
    /// The items' texts to show, in the columns item and text
    #[arg(long, value_name = "FILE", help_heading = VOTES)]
    texts: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Uncertainty {
    Mace,
    VoteEntropy,
}

/// A session, the oracle that is to answer it, and what its items are called.
type Opened = (Box<dyn Session>, Option<Oracle>, &'static str);

impl Review {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        self.asking.run(self.checking.config()?, out)
    }
}

impl Asking {
    fn run(self, config: Config, out: &mut dyn Write) -> Result<()> {
        if self.oracle.is_none() && !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Err(Failure::Usage(
                "a review needs a terminal, or --oracle GOLD to answer it".into(),
            ));
        }
        let inputs = [&self.files, self.oracle.as_slice(), self.texts.as_slice()].concat();
        check_outputs(self.log.as_slice(), &inputs, &config)?;
        let was_votes =
            self.log.as_deref().filter(|path| path.is_file()).map(Log::read).transpose()?;
        let as_votes = self.votes
            || self.strategy.is_some()
            || self.texts.is_some()
            || was_votes.is_some_and(|log| log.is_about_votes());

        let progress = Progress::new();
        let pipeline = Pipeline::new(&config)?.with_monitor(&progress);
        let (mut session, oracle, noun) = match Subject::read(&pipeline, &self.files, as_votes)? {
            Subject::Corpus(corpora) => self.open_corpus(&pipeline, *corpora)?,
            Subject::Votes(poll) => self.open_votes(&config, *poll)?,
        };
        let budget = self.budget.unwrap_or(usize::MAX);
        let curve =
            oracle.map(|oracle| oracle.run(session.as_mut(), &pipeline, budget)).transpose()?;
        progress.clear();
        warn_of_misfits(session.decisions());
        if curve.is_none() {
            terminal::run(session.as_mut(), &config, budget)?;
        }

        let outcome = Outcome::new(session.as_ref(), curve);
        if self.json {
            return Ok(render::json(out, &outcome)?);
        }
        outcome.print(out, noun)?;
        if let Some(log) = &self.log {
            let shown = |path: &Path| safe(&path.to_string_lossy()).into_owned();
            let files = Vec::from_iter(self.files.iter().map(|path| shown(path))).join(" ");
            writeln!(out, "To write the result: aed apply {files} --log {} -o OUT", shown(log))?;
        }
        Ok(())
    }

    fn open_log(&self) -> aed::Result<Log> {
        self.log.as_deref().map_or_else(|| Ok(Log::in_memory()), Log::open)
    }

    fn open_corpus(&self, pipeline: &Pipeline, corpora: Corpora) -> Result<Opened> {
        let task = corpora.corpus().task();
        let oracle = self
            .oracle
            .as_ref()
            .map(|gold| Oracle::new(&corpora, &corpora.read_alike(gold, pipeline.config())?))
            .transpose()?;
        let usual =
            if oracle.is_some() { Options::default().refit_every } else { REFIT_IN_TERMINAL };
        let options = Options {
            order: match (self.audit, self.fixed) {
                (true, _) => Order::Audit,
                (_, true) => Order::Fixed,
                _ => Order::Learning,
            },
            refit_every: self.refit_every.unwrap_or(usual),
            revisit_skipped: self.revisit_skipped,
        };
        let review = aed::review::Review::new(pipeline, corpora, self.open_log()?, options)?;
        Ok((Box::new(review), oracle, item_noun(task)))
    }

    fn open_votes(&self, config: &Config, poll: Poll) -> Result<Opened> {
        if self.audit || self.fixed || self.refit_every.is_some() {
            return Err(Failure::Usage(
                "--audit, --fixed and --refit-every are for a corpus, not for votes".into(),
            ));
        }
        let oracle = self
            .oracle
            .as_ref()
            .map(|gold| Oracle::read_for_votes(&poll, gold, config))
            .transpose()?;
        let texts = self
            .texts
            .as_ref()
            .map(|path| poll.read_pairs(path, Some("text"), config))
            .transpose()?;
        let options = active::Options {
            strategy: if self.strategy == Some(Uncertainty::VoteEntropy) {
                Strategy::VoteEntropy
            } else {
                Strategy::Mace
            },
            mace: aed::aggregate::Options::default().for_mace(&poll, config.seed)?,
            ..active::Options::default()
        };
        let mut review = VoteReview::new(poll, self.open_log()?, options, self.revisit_skipped)?;
        if let Some(texts) = texts {
            review = review.showing(&texts)?;
        }
        Ok((Box::new(review), oracle, "item"))
    }
}

/// Names, on standard error, each decision that no longer fits the file.
pub fn warn_of_misfits(decisions: &Decisions) {
    let mut errors = anstream::stderr();
    for misfit in decisions.misfits() {
        let _ = writeln!(errors, "{WARNING}warning:{WARNING:#} {}", safe(&misfit.to_string()));
    }
}
