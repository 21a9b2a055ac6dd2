//! Says in words why a finding was raised.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use aed_core::{LabelId, Target, Task};
use aed_task::Corpus;

use super::Doubt;
use super::concordance::{Concordance, cues};
use crate::{DEFAULT_RANKING, Finding, FindingKind, Report};

/// How many labels a sentence names.
const NAMED: usize = 3;
/// How many telling words of a whole text are named.
const CUES: usize = 2;
const IN_ANOTHER_SPAN: &str = "part of a different span";

type Counts<'a> = BTreeMap<&'a str, usize>;

/// What was counted: the words, or a cue; and for which class.
type Counted = (String, bool, Option<LabelId>);

pub(crate) struct Reasons<'a> {
    report: &'a Report,
    corpus: &'a Corpus,
    concordance: &'a Concordance,
    counted: HashMap<Counted, Counts<'a>>,
}

impl<'a> Reasons<'a> {
    /// `corpus` is the one that the report is about.
    pub fn new(report: &'a Report, corpus: &'a Corpus, concordance: &'a Concordance) -> Self {
        Self { report, corpus, concordance, counted: HashMap::new() }
    }

    pub fn doubt(&mut self, finding: &Finding) -> Doubt {
        let subject = finding
            .class
            .clone()
            .or_else(|| finding.tokens.as_ref().map(|_| quoted(&finding.text)));
        let (kind, subject) =
            (finding.kind, subject.map_or(String::new(), |subject| subject + " "));
        let claim = match (&finding.suggested, kind) {
            (Some(label), FindingKind::WrongBoundary) => {
                format!("{kind}: {subject}should be one {label}")
            }
            (Some(label), _) => format!("{kind}: {subject}{} → {label}", finding.label),
            (None, _) => format!("{kind}: {subject}{} is in doubt", finding.label),
        };
        Doubt { tokens: finding.tokens.clone(), claim, reasons: self.of(finding) }
    }

    pub fn of(&mut self, finding: &Finding) -> Vec<String> {
        match finding.kind {
            FindingKind::InvalidTag => {
                vec!["The file's tag scheme does not allow this tag here.".into()]
            }
            FindingKind::Spelling => vec!["The label is usually spelt another way.".into()],
            _ => self.of_instance(finding.instance, finding.suggested.as_deref()),
        }
    }

    pub fn of_instance(&mut self, instance: usize, suggested: Option<&str>) -> Vec<String> {
        let aed_core::Instance { item, target, .. } = self.report.view.instances()[instance];
        // The corpus numbers its classes in another order, and may lack one that a model knows.
        let target = match target {
            Target::Class(class) => Target::Class(
                self.corpus
                    .classes()
                    .id(&self.report.problem.classes()[class])
                    .unwrap_or(LabelId::MAX),
            ),
            other => other,
        };
        let mut reasons = Vec::from_iter(self.same_words(item, target));
        if let Some(suggested) = suggested.filter(|_| target.tokens().is_none()) {
            reasons.extend(self.telling_words(item, target, suggested));
        }
        reasons.extend(self.model(instance).into_iter().chain(self.detectors(instance)));
        reasons
    }

    fn model(&self, instance: usize) -> Option<String> {
        let probabilities = self.report.evidence.probabilities.as_ref()?.view();
        let names = self.report.view.label_set().names();
        let mut likely = Vec::from_iter(names.iter().zip(probabilities.row(instance)));
        likely.retain(|(_, probability)| **probability >= 0.005);
        likely.sort_by(|a, b| b.1.total_cmp(a.1));
        let named = likely
            .iter()
            .take(NAMED)
            .map(|(name, p)| format!("{name} {:.0}%", (100.0 * **p).min(99.0)));
        (!likely.is_empty())
            .then(|| format!("The model gives {}.", Vec::from_iter(named).join(", ")))
    }

    fn detectors(&self, instance: usize) -> Option<String> {
        let wanted = &self.report.summary.detectors;
        let scores = wanted.iter().filter_map(|name| {
            Some(format!("{name} {:.3}", self.report.evidence.scores.get(name)?.get(instance)?))
        });
        (*wanted != [DEFAULT_RANKING])
            .then(|| format!("Scores: {}.", Vec::from_iter(scores).join(", ")))
    }

    fn same_words(&mut self, item: u32, target: Target) -> Option<String> {
        let words = self.corpus.texts().surface(item as usize, target);
        let tokens = target.tokens().unwrap_or(0..1);
        let (start, end, concordance) = (tokens.start as u32, tokens.end as u32, self.concordance);
        let others = self.count_others(item, target, (words.to_owned(), false), || {
            let at = |(item, at): (u32, u32)| match target {
                Target::Token(_) => (item, Target::Token(at)),
                Target::Span { .. } => (item, Target::Span { start: at, end: at + end - start }),
                whole => (item, whole),
            };
            concordance.occurrences(item, start..end).into_iter().map(at).collect()
        });
        match (target.tokens().is_some(), others.is_empty()) {
            (true, true) => Some(format!("{} occurs nowhere else.", quoted(words))),
            (true, false) => Some(format!("Elsewhere {} is {}.", quoted(words), listed(others))),
            (false, true) => None,
            (false, false) => Some(format!("Elsewhere the same text is {}.", listed(others))),
        }
    }

    /// The words that most surely go with the suggested label.
    fn telling_words(&mut self, item: u32, target: Target, suggested: &str) -> Vec<String> {
        // Most texts lack any one class, so no word tells that it is absent.
        if self.unannotated() == Some(suggested) {
            return Vec::new();
        }
        let (concordance, mut telling) = (self.concordance, Vec::new());
        for cue in cues(self.corpus.texts().text(item as usize)) {
            let places = || concordance.with_cue(&cue).iter().map(|&item| (item, target)).collect();
            let others = self.count_others(item, target, (cue.clone(), true), places);
            let (agreeing, all) =
                (others.get(suggested).copied().unwrap_or(0), others.values().sum::<usize>());
            let share = agreeing as f64 / (all + 2) as f64;
            telling.extend((share > 0.5).then_some((share, cue, agreeing, all)));
        }
        telling.sort_by(|a, b| b.0.total_cmp(&a.0));
        let what = match target {
            Target::Class(class) => {
                format!("have {} {suggested}", self.corpus.classes().get(class).unwrap_or_default())
            }
            _ => format!("are {suggested}"),
        };
        let said = telling.into_iter().take(CUES).map(|(_, cue, agreeing, all)| {
            format!("Of {all} other rows with {}, {agreeing} {what}.", quoted(&cue))
        });
        said.collect()
    }

    /// The labels at some places, less the item's own. The places are only looked up once.
    fn count_others(
        &mut self,
        item: u32,
        target: Target,
        (words, is_cue): (String, bool),
        places: impl FnOnce() -> Vec<(u32, Target)>,
    ) -> Counts<'a> {
        let key =
            (words, is_cue, if let Target::Class(class) = target { Some(class) } else { None });
        if !self.counted.contains_key(&key) {
            let mut counts = Counts::new();
            for label in places().into_iter().filter_map(|(item, target)| self.label(item, target))
            {
                *counts.entry(label).or_default() += 1;
            }
            self.counted.insert(key.clone(), counts);
        }
        let mut others = self.counted[&key].clone();
        if let Some(own) = self.label(item, target).and_then(|own| others.get_mut(own)) {
            *own -= 1;
        }
        others.retain(|_, count| *count > 0);
        others
    }

    fn label(&self, item: u32, target: Target) -> Option<&'a str> {
        let (corpus, item) = (self.corpus, item as usize);
        let instances = &corpus.instances()[item];
        match instances.binary_search_by_key(&target, |instance| instance.target) {
            Ok(found) => Some(&corpus.labels()[instances[found].label]),
            Err(_)
                if corpus.task() == Task::Span
                    && instances.iter().any(|span| span.target.overlaps(target)) =>
            {
                Some(IN_ANOTHER_SPAN)
            }
            Err(_) => self.unannotated().filter(|_| corpus.is_labelled(item)),
        }
    }

    fn unannotated(&self) -> Option<&'a str> {
        let problem = &self.report.problem;
        problem.has_unannotated_label().then(|| &problem.labels()[0])
    }
}

pub(super) fn quoted(words: &str) -> String {
    match words.char_indices().nth(60) {
        Some((end, _)) => format!("“{}…”", &words[..end]),
        None => format!("“{words}”"),
    }
}

fn listed(counts: Counts) -> String {
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let rest: usize = counts.drain(NAMED.min(counts.len())..).map(|(_, count)| count).sum();
    counts.extend((rest > 0).then_some(("something else", rest)));
    let times = counts.into_iter().map(|(label, count)| match count {
        1 => format!("{label} once"),
        2 => format!("{label} twice"),
        _ => format!("{label} {count} times"),
    });
    Vec::from_iter(times).join(", ")
}
