//! What a log says about the data as they are now.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use aed_task::{Annotation, Edit};
use serde::Serialize;

use super::Tally;
use super::anchors::{Anchors, Lost};
use super::log::{Action, Decision, Log};
use super::regions::overlap;
use crate::{Corpora, Finding, Result};

/// A decision that no longer fits the data, and is left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Misfit {
    /// The log.
    pub log: PathBuf,
    /// The decision's line in it.
    pub line: usize,
    /// The start of the text that was decided on.
    pub excerpt: String,
    /// Why it does not fit.
    pub cause: &'static str,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { log, line, excerpt, cause } = self;
        write!(f, "{}:{line}: the decision on `{excerpt}` is left out: {cause}", log.display())
    }
}

/// All decisions on one item, taken together.
#[derive(Clone, Debug, Default)]
pub(super) struct Standing {
    /// The annotations before the first decision.
    pub first: Vec<Annotation>,
    pub labels: Vec<Annotation>,
    pub is_corrected: bool,
    /// The last action on the whole item, with its line.
    pub last: Option<(Action, usize)>,
    /// The tokens that were judged on their own.
    pub places: Vec<Range<u32>>,
}

impl Standing {
    pub fn action(&self) -> Option<Action> {
        self.last.map(|(action, _)| action)
    }

    pub fn is_settled(&self) -> bool {
        self.action().is_some_and(|action| action != Action::Skip)
    }

    /// Whether one of these tokens was judged on its own.
    pub fn has_judged(&self, tokens: Option<Range<usize>>) -> bool {
        let tokens = tokens.map_or(0..0, |tokens| tokens.start as u32..tokens.end as u32);
        self.places.iter().any(|place| overlap(place, &tokens))
    }
}

/// The decisions of a log, matched to the items that they are about.
#[derive(Clone, Debug, Default)]
pub struct Decisions {
    items: BTreeMap<u32, Standing>,
    misfits: Vec<Misfit>,
}

impl Decisions {
    /// Matches a log to a corpus. Fails if the log is about another task.
    pub fn new(log: &Log, corpora: &Corpora) -> Result<Self> {
        let corpus = corpora.corpus();
        log.check_subject(corpus.task().name())?;
        let anchors = Anchors::of_texts(corpus.texts(), corpora.checked_len());
        Ok(Self::replay(log, &anchors, |item| Some(corpus.annotations(item as usize))))
    }

    /// `labels` gives an item's annotations in the data, where decisions depend on them.
    pub(super) fn replay(
        log: &Log,
        anchors: &Anchors,
        labels: impl Fn(u32) -> Option<Vec<Annotation>>,
    ) -> Self {
        let (mut all, mut misfits, mut last_fit) = (Self::default(), Vec::new(), BTreeMap::new());
        for (line, step) in log.steps() {
            for decision in &step.decisions {
                let item = anchors.find(&decision.anchor, decision.action == Action::Drop);
                let cause = match item {
                    Err(Lost::Gone) if decision.action == Action::Drop => continue,
                    Err(Lost::Gone) => "the text has changed or is gone",
                    Err(Lost::Ambiguous) => "it cannot be told which copy of the text was meant",
                    Ok(item) => {
                        let decided = all.standing(item).map(|standing| &standing.labels);
                        let now = labels(item).map(|own| decided.cloned().unwrap_or(own));
                        // Labels that equal the answer were written by an earlier `apply`.
                        if now.is_none()
                            || now == decision.answer
                            || now.as_ref() == Some(&decision.given)
                        {
                            all.record(item, *line, decision);
                            last_fit
                                .extend((decision.action != Action::Skip).then_some((item, *line)));
                            continue;
                        }
                        "the labels have changed since"
                    }
                };
                if decision.action != Action::Skip {
                    let (log, excerpt) = (log.path().to_owned(), decision.anchor.excerpt.clone());
                    misfits.push((item, Misfit { log, line: *line, excerpt, cause }));
                }
            }
        }
        // A later decision that fits has replaced one that does not.
        let is_replaced = |item: u32, line: usize| last_fit.get(&item) > Some(&line);
        misfits.retain(|(item, misfit)| !item.is_ok_and(|item| is_replaced(item, misfit.line)));
        Self { misfits: misfits.into_iter().map(|(_, misfit)| misfit).collect(), ..all }
    }

    pub(super) fn record(&mut self, item: u32, line: usize, decision: &Decision) {
        let standing = self
            .items
            .entry(item)
            .or_insert_with(|| Standing { first: decision.given.clone(), ..Standing::default() });
        standing.labels = decision.answer.as_ref().unwrap_or(&decision.given).clone();
        standing.is_corrected |= decision.action == Action::Change;
        standing.places.extend(decision.only.iter().cloned());
        if decision.only.is_empty() {
            standing.last = Some((decision.action, line));
        }
    }

    /// The decisions that do not fit, in the log's order.
    pub fn misfits(&self) -> &[Misfit] {
        &self.misfits
    }

    /// Whether somebody has judged what a finding is about. A skip judges nothing.
    pub fn settles(&self, finding: &Finding) -> bool {
        self.standing(finding.item).is_some_and(|standing| {
            standing.is_settled() || standing.has_judged(finding.tokens.clone())
        })
    }

    /// The corrections and the items to drop, in item order.
    pub fn edits(&self) -> Vec<Edit> {
        let edits = self.items.iter().filter_map(|(&item, standing)| match standing.action() {
            Some(Action::Drop) => Some(Edit { item, annotations: None }),
            _ => standing
                .is_corrected
                .then(|| Edit { item, annotations: Some(standing.labels.clone()) }),
        });
        edits.collect()
    }

    /// The items that were decided on, by outcome.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for standing in self.items.values() {
            match standing.action() {
                Some(Action::Drop) => tally.dropped += 1,
                _ if standing.is_corrected => tally.corrected += 1,
                Some(Action::Skip) => tally.skipped += 1,
                Some(_) => tally.kept += 1,
                None => {}
            }
        }
        tally
    }

    /// Whether the item's last answer was a skip.
    pub fn is_skipped(&self, item: u32) -> bool {
        self.standing(item).is_some_and(|standing| standing.action() == Some(Action::Skip))
    }

    /// Whether an item is still to be asked about. Skips up to this line of the log do not count.
    pub(super) fn is_open(&self, item: u32, forgiven_skips: usize) -> bool {
        let last = self.standing(item).and_then(|standing| standing.last);
        last.is_none_or(|(action, line)| action == Action::Skip && line <= forgiven_skips)
    }

    pub(super) fn standing(&self, item: u32) -> Option<&Standing> {
        self.items.get(&item)
    }

    pub(super) fn standings(&self) -> impl Iterator<Item = (u32, &Standing)> {
        self.items.iter().map(|(&item, standing)| (item, standing))
    }
}
