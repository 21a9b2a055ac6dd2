//! The review of votes: Rehbein and Ruppenhofer's loop, with a log.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use aed_core::{LabelId, Task};
use aed_ensemble::aggregation::active::{self, ActiveLoop};
use aed_io::votes::read_votes;
use aed_task::Annotation;

use super::anchors::{Anchors, digest};
use super::decisions::Decisions;
use super::log::{Action, Decision, Log, Origin, Step, VOTES};
use super::oracle::{Oracle, Truth};
use super::{Answer, Doubt, Question, Session};
use crate::aggregate::Poll;
use crate::{Config, Error, Result};

/// How many items on each side are shown, where each item is a single word.
const NEIGHBOURS: usize = 12;
/// How many of those who gave a label are named.
const NAMED: usize = 6;

/// The review of several annotators' or taggers' votes. A question is one item, and its given
/// label is the one believed so far.
pub struct VoteReview {
    poll: Arc<Poll>,
    log: Log,
    anchors: Anchors,
    decisions: Decisions,
    unanswered: ActiveLoop,
    active: ActiveLoop,
    /// The item whose answer was just undone.
    again: Option<u32>,
    forgiven_skips: usize,
}

/// An item is known by its name and text. If those are only its number, its votes stand in.
fn anchors(poll: &Poll) -> Anchors {
    let table = poll.table();
    let digests = table.items.iter().enumerate().map(|(item, name)| {
        let is_anonymous = poll.text(item).is_none() && name.parse() == Ok(item);
        let votes = table.votes[item].iter().filter(|_| is_anonymous);
        let mut labels = Vec::from_iter(votes.map(|vote| &table.labels[vote.1]));
        labels.sort_unstable();
        digest([name.as_str(), poll.text(item).unwrap_or_default()].into_iter().chain(labels))
    });
    Anchors::new(digests.collect())
}

impl Decisions {
    /// Matches a log to votes. Fails if the log is about a corpus.
    pub fn of_votes(log: &Log, poll: &Poll) -> Result<Self> {
        log.check_subject(VOTES)?;
        Ok(Self::replay(log, &anchors(poll), |_| None))
    }

    /// The answers on votes as (item, label) pairs, for [`Poll::with_controls`].
    pub fn controls(&self, poll: &Poll) -> Vec<(String, String)> {
        let named = self
            .answered()
            .filter_map(|(item, label)| Some((poll.table().items.get(item)?.clone(), label)));
        named.collect()
    }

    fn answered(&self) -> impl Iterator<Item = (usize, String)> {
        let settled = self.standings().filter(|(_, standing)| standing.is_settled());
        settled.filter_map(|(item, standing)| {
            Some((item as usize, standing.labels.first()?.to_string()))
        })
    }
}

impl Oracle {
    /// Reads the right labels: a corpus over the poll's own texts, or a table of items and labels.
    pub fn read_for_votes(poll: &Poll, path: &Path, config: &Config) -> Result<Self> {
        // As the votes of two who agree, a corpus gets the same item names and tags as the poll.
        let as_votes = || read_votes(&[path.to_owned(), path.to_owned()], &config.reading).ok();
        let texts = &poll.table().texts;
        let corpus = (texts.is_some() && path.is_file()).then(as_votes).flatten();
        let Some(table) = corpus.filter(|table| table.texts == *texts) else {
            return Self::of_votes(poll, &poll.read_pairs(path, None, config)?);
        };
        let pairs = table.items.iter().zip(table.votes.rows()).filter_map(|(item, votes)| {
            Some((item.clone(), table.labels[votes.first()?.1].to_owned()))
        });
        Self::of_votes(poll, &Vec::from_iter(pairs))
    }

    /// From (item, label) pairs. An item whose label nobody ever gave is skipped.
    pub fn of_votes(poll: &Poll, gold: &[(String, String)]) -> Result<Self> {
        let truths = poll.match_items(gold)?.into_iter().map(|label| {
            let label = label.filter(|label| poll.table().labels.id(label).is_some())?;
            Some(Truth {
                labels: vec![Annotation::Text { label: label.to_owned() }],
                needs_mending: false,
            })
        });
        Ok(Self { truths: truths.collect() })
    }
}

impl VoteReview {
    /// Fits the votes, and replays the log.
    pub fn new(
        poll: impl Into<Arc<Poll>>,
        mut log: Log,
        options: active::Options,
        revisit_skipped: bool,
    ) -> Result<Self> {
        let poll = poll.into();
        log.begin(VOTES)?;
        let unanswered = ActiveLoop::new(poll.ballots().clone(), options)?;
        let mut review = Self {
            anchors: anchors(&poll),
            decisions: Decisions::default(),
            active: unanswered.clone(),
            again: None,
            forgiven_skips: if revisit_skipped { log.lines() } else { 0 },
            unanswered,
            poll,
            log,
        };
        review.replay()?;
        Ok(review)
    }

    /// Shows these (item, text) pairs with the questions. The log does not depend on them.
    pub fn showing(self, texts: &[(String, String)]) -> Result<Self> {
        Ok(Self { poll: Arc::unwrap_or_clone(self.poll).with_texts(texts)?.into(), ..self })
    }

    fn replay(&mut self) -> Result<()> {
        self.decisions = Decisions::replay(&self.log, &self.anchors, |_| None);
        self.active = self.unanswered.clone();
        let labels = &self.poll.table().labels;
        let answers =
            self.decisions.answered().filter_map(|(item, label)| Some((item, labels.id(&label)?)));
        self.active.answer_all(&Vec::from_iter(answers))?;
        let closed = self
            .decisions
            .standings()
            .filter(|&(item, _)| !self.decisions.is_open(item, self.forgiven_skips));
        Ok(closed.map(|(item, _)| item as usize).try_for_each(|item| self.active.skip(item))?)
    }

    /// The item's text in its context, and its own bytes where it is only a part.
    fn text(&self, item: usize) -> (String, Option<std::ops::Range<usize>>) {
        let table = self.poll.table();
        let (Some(texts), Some(targets)) = (&table.texts, &table.targets) else {
            return (format!("Item {}", table.items[item]), None);
        };
        let (row, target) = (targets[item].0 as usize, targets[item].1);
        if target.tokens().is_some() {
            return (texts.text(row).to_owned(), Some(texts.extent(row, target)));
        }
        let rows = row.saturating_sub(NEIGHBOURS)..texts.len().min(row + NEIGHBOURS + 1);
        if rows.clone().any(|other| texts.text(other).contains(' ')) {
            return (texts.text(row).to_owned(), None);
        }
        let start: usize = (rows.start..row).map(|other| texts.text(other).len() + 1).sum();
        let words = Vec::from_iter(rows.map(|other| texts.text(other)));
        (words.join(" "), Some(start..start + texts.text(row).len()))
    }

    fn doubt(&self, item: usize) -> Doubt {
        let (table, posterior) = (self.poll.table(), self.active.consensus().posterior(item));
        let mut voters = BTreeMap::<LabelId, Vec<&str>>::new();
        for &(annotator, label) in &table.votes[item] {
            voters.entry(label).or_default().push(&table.annotators[annotator as usize]);
        }
        let mut voters = Vec::from_iter(voters);
        voters.sort_by_key(|(_, names)| Reverse(names.len()));
        let reasons = voters.iter().map(|(label, names)| {
            let share = 100.0 * posterior.get(*label as usize).copied().unwrap_or(0.0);
            let more = names
                .len()
                .checked_sub(NAMED + 1)
                .map_or(String::new(), |more| format!(" and {} more", more + 1));
            format!(
                "{} ({share:.0}% likely) from {}{more}",
                &table.labels[*label],
                names[..names.len().min(NAMED)].join(", ")
            )
        });
        let claim = if voters.len() > 1 { "the votes differ" } else { "the votes agree" };
        Doubt { tokens: None, claim: claim.to_owned(), reasons: reasons.collect() }
    }
}

impl Session for VoteReview {
    fn question(&self) -> Option<Question> {
        let item = self.again.or_else(|| Some(self.active.next_question()?.item as u32))?;
        let ((text, focus), given) = (self.text(item as usize), self.labels(item));
        Some(Question {
            item,
            task: Task::Text,
            place: format!("item {}", self.poll.table().items[item as usize]),
            text,
            tokens: Vec::new(),
            focus,
            before: None,
            after: None,
            suggested: given.clone(),
            given,
            doubts: vec![self.doubt(item as usize)],
            origin: Origin::Ranking,
        })
    }

    fn answer(&mut self, question: &Question, answer: Answer) -> Result<Action> {
        let (item, table) = (question.item as usize, self.poll.table());
        self.poll.ballots().check_item(item)?;
        let labels = match answer {
            Answer::Accept | Answer::Keep => Some(question.given.clone()),
            Answer::Label(labels) => Some(labels),
            Answer::Skip => None,
            Answer::Drop => {
                return Err(Error::unsupported("votes cannot be dropped; skip the item"));
            }
        };
        let label = labels.as_deref().map(|labels| match labels {
            [Annotation::Text { label }] => table
                .labels
                .id(label)
                .ok_or_else(|| Error::input(format!("nobody gave the label `{label}`"))),
            _ => Err(Error::input("an answer on votes is one label")),
        });
        let label = label.transpose()?;
        let action = labels.as_ref().map_or(Action::Skip, |labels| {
            if *labels == question.given { Action::Keep } else { Action::Change }
        });
        let decision = Decision {
            action,
            anchor: self
                .anchors
                .anchor(question.item, self.poll.text(item).unwrap_or(&table.items[item])),
            given: question.given.clone(),
            answer: labels.filter(|_| action == Action::Change),
            only: Vec::new(),
        };
        self.log.push(Step { from: question.origin, decisions: vec![decision.clone()] })?;
        self.decisions.record(question.item, self.log.lines(), &decision);
        self.again = None;
        match label {
            Some(label) => self.active.answer(item, label)?,
            None => self.active.skip(item)?,
        }
        Ok(action)
    }

    fn undo(&mut self) -> Result<bool> {
        let Some(step) = self.log.undo()? else { return Ok(false) };
        self.replay()?;
        self.again =
            step.decisions.first().and_then(|last| self.anchors.find(&last.anchor, false).ok());
        Ok(true)
    }

    fn labels(&self, item: u32) -> Vec<Annotation> {
        let label = self
            .active
            .consensus()
            .verdict(item as usize)
            .and_then(|verdict| self.poll.label(verdict.label));
        Vec::from_iter(label.map(|label| Annotation::Text { label: label.to_owned() }))
    }

    fn choices(&self) -> Vec<Annotation> {
        self.poll
            .table()
            .labels
            .names()
            .iter()
            .cloned()
            .map(|label| Annotation::Text { label })
            .collect()
    }

    fn decisions(&self) -> &Decisions {
        &self.decisions
    }
}
