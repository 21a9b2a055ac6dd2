//! The review of a corpus.

mod answer;
mod question;

use std::collections::BTreeMap;
use std::sync::Arc;

use aed_task::{Annotation, Corpus, Edit};

use super::anchors::Anchors;
use super::audit::{self, Estimate};
use super::concordance::Concordance;
use super::decisions::Decisions;
use super::leads::Leads;
use super::like::Like;
use super::log::{Action, Decision, Log, Origin, Step};
use super::ranking::{Ranking, Refit};
use super::{Answer, Options, Order, Question, Session, Tally, draft, regions};
use crate::apply::faults;
use crate::{Corpora, Error, Finding, Pipeline, Result};

/// The review of a corpus of any task.
pub struct Review {
    corpora: Arc<Corpora>,
    options: Options,
    log: Log,
    anchors: Anchors,
    decisions: Decisions,
    concordance: Concordance,
    /// The labelled items; in an audit, in the order of the draw.
    items: Vec<u32>,
    /// None in an audit.
    ranking: Option<Ranking>,
    leads: Leads,
    like: Vec<Like>,
    /// The questions whose answers were undone, the latest last.
    again: Vec<(u32, Origin)>,
    forgiven_skips: usize,
    /// The log's lines and the corrections when the last refit began.
    refitted: (usize, Vec<Edit>),
}

impl Review {
    /// Replays the log and, except in an audit, checks the corpus with the log's corrections.
    pub fn new(
        pipeline: &Pipeline,
        corpora: impl Into<Arc<Corpora>>,
        mut log: Log,
        options: Options,
    ) -> Result<Self> {
        let (corpora, config) = (corpora.into(), pipeline.config);
        let (corpus, mut items) = (corpora.corpus(), corpora.problem(config)?.checked().to_vec());
        log.begin(corpus.task().name())?;
        if options.order == Order::Audit {
            items = audit::draw(items, config.seed);
        }
        let mut review = Self {
            anchors: Anchors::of_texts(corpus.texts(), corpora.checked_len()),
            concordance: Concordance::new(corpus),
            forgiven_skips: if options.revisit_skipped { log.lines() } else { 0 },
            corpora,
            options,
            log,
            items,
            decisions: Decisions::default(),
            ranking: None,
            leads: Leads::default(),
            like: Vec::new(),
            again: Vec::new(),
            refitted: (0, Vec::new()),
        };
        review.replay();
        if options.order != Order::Audit {
            review.ranking = Some(review.begin_refit().run(pipeline)?);
        }
        Ok(review)
    }

    /// The corpus as it was given, without the corrections.
    pub fn corpora(&self) -> &Corpora {
        &self.corpora
    }

    fn corpus(&self) -> &Corpus {
        self.corpora.corpus()
    }

    fn replay(&mut self) {
        let corpus = self.corpora.corpus();
        self.decisions = Decisions::replay(&self.log, &self.anchors, |item| {
            Some(corpus.annotations(item as usize))
        });
        self.leads = Leads::default();
        for (item, standing) in
            self.decisions.standings().filter(|_| self.options.order == Order::Learning)
        {
            self.leads.learn(corpus, &self.concordance, item, standing);
        }
    }

    fn begin_refit(&mut self) -> Refit {
        self.refitted = (self.log.lines(), self.decisions.edits());
        Refit { corpora: self.corpora.clone(), edits: self.refitted.1.clone() }
    }

    fn is_open(&self, item: u32) -> bool {
        (item as usize) < self.corpora.checked_len()
            && self.decisions.is_open(item, self.forgiven_skips)
    }

    fn findings(&self, item: u32) -> impl Iterator<Item = &Finding> + Clone {
        let all = self.ranking.iter().flat_map(move |ranking| ranking.findings(item));
        all.filter(|finding| !self.decisions.settles(finding))
    }

    fn decision(&self, item: u32, action: Action, answer: Vec<Annotation>) -> Decision {
        Decision {
            action,
            anchor: self.anchors.anchor(item, self.corpus().texts().text(item as usize)),
            given: self.labels(item),
            answer: (action == Action::Change).then_some(answer),
            only: Vec::new(),
        }
    }

    fn record(&mut self, step: Step) -> Result<()> {
        self.log.push(step.clone())?;
        for decision in &step.decisions {
            let item = decision.anchor.item;
            self.decisions.record(item, self.log.lines(), decision);
            if let Some(standing) =
                self.decisions.standing(item).filter(|_| self.options.order == Order::Learning)
            {
                self.leads.learn(self.corpora.corpus(), &self.concordance, item, standing);
            }
        }
        self.like.clear();
        Ok(())
    }
}

impl Session for Review {
    fn question(&self) -> Option<Question> {
        if let Some(&(item, origin)) = self.again.iter().rfind(|(item, _)| self.is_open(*item)) {
            return Some(self.ask(
                item,
                origin,
                self.leads.on(item).filter(|_| origin == Origin::Lead),
            ));
        }
        let Some(ranking) = &self.ranking else {
            let item = self.items.iter().find(|&&item| self.is_open(item))?;
            return Some(self.ask(*item, Origin::Audit, None));
        };
        let score = |item: u32| {
            self.is_open(item).then(|| ranking.score(item, self.decisions.standing(item)))
        };
        if let Some(lead) = self.leads.best(&self.log, &self.decisions, score) {
            return Some(self.ask(lead.item, Origin::Lead, Some(lead)));
        }
        let open = self.items.iter().filter_map(|&item| Some((score(item)?, item)));
        let (_, item) = open.reduce(|worst, next| if next.0 > worst.0 { next } else { worst })?;
        Some(self.ask(item, Origin::Ranking, None))
    }

    fn answer(&mut self, question: &Question, answer: Answer) -> Result<Action> {
        let item = question.item;
        if item as usize >= self.corpora.checked_len()
            || self.corpus().texts().text(item as usize) != question.text
        {
            return Err(Error::input("this question is about another corpus"));
        }
        let (action, mut labels) = match answer {
            Answer::Accept => (Action::Change, question.suggested.clone()),
            Answer::Label(labels) => (Action::Change, labels),
            Answer::Keep => (Action::Keep, self.labels(item)),
            Answer::Drop => (Action::Drop, Vec::new()),
            Answer::Skip => (Action::Skip, Vec::new()),
        };
        labels.sort();
        labels.dedup();
        let is_same = labels == self.labels(item) && faults(self.corpus(), item).is_empty();
        let action = if action == Action::Change && is_same { Action::Keep } else { action };
        if action == Action::Change {
            self.check_answer(item, &labels)?;
        }
        self.record(Step {
            from: question.origin,
            decisions: vec![self.decision(item, action, labels.clone())],
        })?;
        if matches!(action, Action::Keep | Action::Change) && self.options.order != Order::Audit {
            self.like = self.find_like(question, &labels);
        }
        Ok(action)
    }

    fn undo(&mut self) -> Result<bool> {
        let Some(Step { from, decisions }) = self.log.undo()? else { return Ok(false) };
        self.replay();
        let asked = decisions.first().filter(|_| from != Origin::Like && self.ranking.is_some());
        let item = asked.and_then(|decision| self.anchors.find(&decision.anchor, false).ok());
        self.again.extend(item.map(|item| (item, from)));
        self.like.clear();
        Ok(true)
    }

    fn labels(&self, item: u32) -> Vec<Annotation> {
        let decided = self.decisions.standing(item).map(|standing| standing.labels.clone());
        decided.unwrap_or_else(|| self.corpus().annotations(item as usize))
    }

    fn choices(&self) -> Vec<Annotation> {
        let corrected = self.decisions.standings().filter(|(_, standing)| standing.is_corrected);
        draft::choices(self.corpus(), corrected.flat_map(|(_, standing)| &standing.labels))
    }

    fn decisions(&self) -> &Decisions {
        &self.decisions
    }

    fn tally(&self) -> Tally {
        let is_left = |findings: &&[Finding]| {
            self.is_open(findings[0].item) && self.findings(findings[0].item).next().is_some()
        };
        let flagged =
            self.ranking.as_ref().map(|ranking| ranking.report.by_item().filter(is_left).count());
        Tally { flagged, ..self.decisions.tally() }
    }

    fn like(&self) -> &[Like] {
        &self.like
    }

    fn answer_like(&mut self, chosen: &[usize]) -> Result<()> {
        let mut decided = BTreeMap::<u32, (Vec<Annotation>, Vec<_>)>::new();
        for Like { item, region, verdict, .. } in
            chosen.iter().filter_map(|&index| self.like.get(index))
        {
            let (labels, only) =
                decided.entry(*item).or_insert_with(|| (self.labels(*item), Vec::new()));
            // Two occurrences can overlap, and the first has then changed the second's labels.
            if verdict.fits(labels, region) {
                regions::replace(labels, region, &verdict.after);
                only.extend(self.corpus().task().is_sequence().then(|| region.clone()));
            }
        }
        let decisions = Vec::from_iter(decided.into_iter().map(|(item, (labels, only))| {
            let action = if labels == self.labels(item) { Action::Keep } else { Action::Change };
            Decision { only, ..self.decision(item, action, labels) }
        }));
        if decisions.is_empty() {
            Ok(())
        } else {
            self.record(Step { from: Origin::Like, decisions })
        }
    }

    fn refit(&mut self) -> Option<Refit> {
        let Options { order, refit_every, .. } = self.options;
        let learns =
            self.ranking.as_ref()?.report.summary.fit.as_ref().is_none_or(|fit| !fit.supplied);
        let is_due = refit_every > 0 && self.log.lines() - self.refitted.0 >= refit_every;
        (order == Order::Learning && learns && is_due && self.decisions.edits() != self.refitted.1)
            .then(|| self.begin_refit())
    }

    fn adopt(&mut self, mut ranking: Ranking) {
        let is_ours = ranking.corpora.corpus().texts() == self.corpus().texts();
        if let Some(current) = self.ranking.as_mut().filter(|_| is_ours) {
            ranking.follow(current);
            *current = ranking;
        }
    }

    fn estimate(&self) -> Option<Estimate> {
        self.ranking.is_none().then(|| Estimate::of(&self.items, &self.decisions))?
    }
}
