//! The review of a corpus.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use aed_core::Task;
use aed_task::{Annotation, Corpus, CorpusBuilder, Edit};

use super::anchors::Anchors;
use super::audit::{self, Estimate};
use super::concordance::Concordance;
use super::decisions::Decisions;
use super::leads::{Lead, Leads};
use super::like::{Like, Verdict};
use super::log::{Action, Decision, Log, Origin, Step};
use super::ranking::{Ranking, Refit, with_suggestions};
use super::reasons::{Reasons, quoted};
use super::{Answer, Doubt, Options, Order, Question, Session, Tally, draft, regions};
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

    fn ask(&self, item: u32, origin: Origin, lead: Option<Lead>) -> Question {
        let (corpus, index) = (self.corpus(), item as usize);
        let (texts, given) = (corpus.texts(), self.labels(item));
        let mut suggested = with_suggestions(given.clone(), self.findings(item));
        let tokens = |region: &Range<u32>| {
            corpus.task().is_sequence().then_some(region.start as usize..region.end as usize)
        };
        let mut doubts = Vec::new();
        if let Some(Lead { region, verdict, .. }) =
            lead.filter(|lead| lead.verdict.fits(&given, &lead.region))
        {
            regions::replace(&mut suggested, &region, &verdict.after);
            let words = &texts.text(index)[Verdict::extent(corpus, item, &region)];
            doubts.push(Doubt {
                tokens: tokens(&region),
                claim: format!("corrected before: {} {}", quoted(words), verdict.describe(corpus)),
                reasons: vec![format!(
                    "The same words had the same label at {}.",
                    self.corpora.name_of(verdict.item as usize)
                )],
            });
        }
        if let Some(ranking) = &self.ranking {
            let mut reasons =
                Reasons::new(&ranking.report, ranking.corpora.corpus(), &self.concordance);
            doubts.extend(self.findings(item).map(|finding| reasons.doubt(finding)));
            // A ranking that has learned an answer has no finding on it once it is undone.
            let learned = ranking.corpora.corpus().annotations(index);
            if doubts.is_empty() && learned != given && self.decisions.standing(item).is_none() {
                let changed = regions::differing(&[&given, &learned]).into_iter().next();
                doubts.push(Doubt {
                    tokens: changed.and_then(|region| tokens(&region)),
                    claim: "you answered this before".to_owned(),
                    reasons: Vec::new(),
                });
                if ranking.corpora.corpus().is_labelled(index) {
                    suggested = learned;
                }
            }
            if let Some(worst) =
                ranking.worst(item, self.decisions.standing(item)).filter(|_| doubts.is_empty())
            {
                doubts.push(Doubt {
                    tokens: ranking.report.view.instances()[worst].target.tokens(),
                    claim: "not flagged, but next in rank".to_owned(),
                    reasons: reasons.of_instance(worst, None),
                });
            }
        }
        let document = texts
            .documents()
            .find(|items| items.contains(&index))
            .filter(|_| corpus.task().is_sequence());
        let neighbour = |other: usize| {
            document.as_ref()?.contains(&other).then(|| texts.text(other).to_owned())
        };
        Question {
            item,
            task: corpus.task(),
            place: self.corpora.name_of(index),
            text: texts.text(index).to_owned(),
            tokens: texts.tokens()[index].to_vec(),
            focus: None,
            before: neighbour(index.wrapping_sub(1)),
            after: neighbour(index + 1),
            given,
            suggested,
            doubts,
            origin,
        }
    }

    /// Fails on annotations that do not fit the item, or that its file could not hold.
    fn check_answer(&self, item: u32, labels: &[Annotation]) -> Result<()> {
        let (corpus, texts) = (self.corpus(), self.corpus().texts());
        let mut alone = CorpusBuilder::new(corpus.task());
        alone.texts.push_tokenised(texts.text(item as usize), &texts.tokens()[item as usize])?;
        alone.push_annotations(labels);
        let overlaps = corpus.task().is_sequence() && regions::has_overlaps(labels);
        let alone = alone
            .finish()
            .ok()
            .filter(|alone| alone.is_labelled(0) && !(overlaps && corpus.task() == Task::Token));
        let misfit = || {
            Error::input(format!(
                "{}: these labels do not fit a {} item",
                self.corpora.name_of(item as usize),
                corpus.task()
            ))
        };
        let alone = alone.ok_or_else(misfit)?;
        let is_new = |own: &aed_core::LabelSet, known: &aed_core::LabelSet| {
            own.names().iter().any(|name| known.id(name).is_none())
        };
        let is_unusual = overlaps
            || corpus.task() == Task::Token
                && labels.len() < corpus.instances()[item as usize].len()
            || is_new(alone.labels(), corpus.labels())
            || is_new(alone.classes(), corpus.classes());
        if let Some((file, index)) = self.corpora.origin(item as usize).filter(|_| is_unusual) {
            file.rewrite(&[Edit { item: index as u32, annotations: Some(labels.to_vec()) }])?;
        }
        Ok(())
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

    /// The open places with the words and labels of a region that was changed, or kept against a
    /// suggestion.
    fn find_like(&self, question: &Question, answer: &[Annotation]) -> Vec<Like> {
        let decided =
            regions::differing(&[&question.given, &question.suggested, answer]).into_iter();
        let (mut like, mut offered) = (Vec::new(), BTreeSet::new());
        for verdict in decided
            .filter_map(|region| Verdict::new(question.item, region, &question.given, answer))
        {
            // A word takes many tags, and most places never needed confirming.
            let needs_finding = question.task == Task::Token || verdict.before == verdict.after;
            for (item, region) in verdict.same_words(&self.concordance, 0) {
                let tokens = region.start as usize..region.end as usize;
                let is_here = |finding: &Finding| {
                    finding
                        .tokens
                        .as_ref()
                        .is_none_or(|own| own.start < tokens.end && tokens.start < own.end)
                };
                if self.is_open(item)
                    && (!needs_finding || self.findings(item).any(is_here))
                    && self
                        .decisions
                        .standing(item)
                        .is_none_or(|own| !own.has_judged(Some(tokens.clone())))
                    && verdict.fits(&self.labels(item), &region)
                    && offered.insert((item, region.start))
                {
                    like.push(Like::new(self.corpus(), item, region, &verdict));
                }
            }
        }
        like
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

    fn adopt(&mut self, ranking: Ranking) {
        let is_ours = ranking.corpora.corpus().texts() == self.corpus().texts();
        if is_ours && self.ranking.is_some() {
            self.ranking = Some(ranking);
        }
    }

    fn estimate(&self) -> Option<Estimate> {
        self.ranking.is_none().then(|| Estimate::of(&self.items, &self.decisions))?
    }
}
