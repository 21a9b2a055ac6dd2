use std::fmt;
use std::ops::Range;

use aed_core::{FaultKind, Instance, NO_LABEL, Target, Task};
use aed_task::Annotation;
use serde::Serialize;

use super::verdicts::is_at;
use crate::{Corpora, FindingFilter, Place, Report};

/// What seems to be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// A text, a token or a class should have another label.
    WrongLabel,
    /// A span should have another type.
    WrongType,
    /// A span should start or end elsewhere.
    WrongBoundary,
    /// A span or class was not annotated.
    Missing,
    /// An annotated span or class is none.
    Spurious,
    /// A tag breaks the file's scheme.
    InvalidTag,
    /// A label differs from a commoner one only in letter case or surrounding spaces.
    Spelling,
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::WrongLabel => "wrong label",
            Self::WrongType => "wrong type",
            Self::WrongBoundary => "wrong boundary",
            Self::Missing => "missing",
            Self::Spurious => "spurious",
            Self::InvalidTag => "invalid tag",
            Self::Spelling => "label spelling",
        })
    }
}

/// A label that is likely to be wrong.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The row or sentence, counted from 0 through all files.
    pub item: u32,
    /// Its index in the report's view.
    #[serde(skip)]
    pub instance: usize,
    /// Where it stands; none for a corpus in memory.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// What seems to be wrong.
    pub kind: FindingKind,
    /// The tokens; for a wrong boundary, the suggested ones. None for a whole text.
    #[serde(flatten)]
    pub tokens: Option<Range<usize>>,
    /// The class of a multi-label or aspect text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The text of the tokens, or the whole text.
    pub text: String,
    /// The given label; for a wrong boundary, that of the span to be replaced.
    pub label: String,
    /// The label that it should have, if the detector implies one.
    pub suggested: Option<String>,
    /// Higher is more suspicious.
    pub score: f64,
    /// The model's probability of the suggested label.
    pub confidence: Option<f32>,
    /// The annotations that accepting the suggestion removes from the item.
    pub remove: Vec<Annotation>,
    /// The annotations that accepting the suggestion adds.
    pub add: Vec<Annotation>,
}

impl Finding {
    pub(super) fn passes(&self, filter: &FindingFilter) -> bool {
        let is_pair =
            |pair: &crate::LabelPair| pair.matches(&self.label, self.suggested.as_deref());
        let has_word = |word: &String| {
            let (text, word) = (self.text.to_lowercase(), word.to_lowercase());
            text == word || text.split(|c: char| !c.is_alphanumeric()).any(|part| part == word)
        };
        (filter.words.is_empty() || filter.words.iter().any(has_word))
            && (filter.pairs.is_empty() || filter.pairs.iter().any(is_pair))
            && !filter.exclude_pairs.iter().any(is_pair)
    }
}

/// The findings of all flagged instances, in rank order.
pub(super) fn collect(report: &Report, corpora: &Corpora) -> Vec<Finding> {
    let (verdicts, by_item) = (&report.verdicts, report.view.by_item());
    let mut items = Vec::from_iter(
        (0..by_item.len()).filter(|&item| verdicts.flagged[by_item.range(item)].contains(&true)),
    );
    items.sort_by(|&a, &b| report.item_scores[b].total_cmp(&report.item_scores[a]));
    let mut findings = Vec::new();
    for item in items {
        let mut flagged =
            Vec::from_iter(by_item.range(item).filter(|&instance| verdicts.flagged[instance]));
        flagged.sort_by(|&a, &b| verdicts.scores[b].total_cmp(&verdicts.scores[a]));
        let first = findings.len();
        for instance in flagged {
            let finding = describe(report, corpora, instance);
            if report.view.task() != Task::Span || !absorb(&mut findings[first..], &finding) {
                findings.push(finding);
            }
        }
    }
    findings
}

fn span_tokens(annotation: &Annotation) -> Option<Range<usize>> {
    match *annotation {
        Annotation::Span { start, end, .. } => Some(start as usize..end as usize),
        _ => None,
    }
}

/// One place gets one finding, its strongest. Returns whether a stronger one covers this place.
///
/// Where a span should be split, the stronger finding takes over the other part.
fn absorb(stronger: &mut [Finding], new: &Finding) -> bool {
    let overlap = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
    let reach = |finding: &Finding| {
        let changed = finding.remove.iter().chain(&finding.add).filter_map(span_tokens);
        Vec::from_iter(finding.tokens.clone().into_iter().chain(changed))
    };
    let touched = reach(new);
    let collides =
        |old: &&mut Finding| reach(old).iter().any(|a| touched.iter().any(|b| overlap(a, b)));
    let Some(old) = stronger.iter_mut().find(collides) else { return false };
    let mut added = old.add.iter().filter_map(span_tokens);
    let is_other_part =
        !added.any(|part| new.tokens.as_ref().is_some_and(|tokens| overlap(&part, tokens)));
    if (old.kind, new.kind) == (FindingKind::WrongBoundary, FindingKind::WrongBoundary)
        && old.remove == new.remove
        && is_other_part
    {
        old.add.extend(new.add.iter().cloned());
        old.add.sort();
    }
    true
}

fn describe(report: &Report, corpora: &Corpora, index: usize) -> Finding {
    let (view, problem) = (&report.view, &report.problem);
    let instance @ Instance { item, target, label } = view.instances()[index];
    let suggestion = report.verdicts.suggestions[index];
    let is_candidate = view.task() == Task::Span && label == 0;
    let displaced = |other: &&Instance| other.label != 0 && other.target.overlaps(target);
    let replaced = match is_candidate {
        true => view.by_item()[item as usize].iter().filter(displaced).copied().collect(),
        false => vec![instance],
    };
    // With two labels, a detector that doubts one can only mean the other.
    let only_other = (view.task() == Task::MultiLabel && suggestion == NO_LABEL).then(|| 1 - label);
    let suggestion = only_other.unwrap_or(suggestion);
    let kind = match (label, suggestion) {
        _ if !problem.has_unannotated_label() => FindingKind::WrongLabel,
        (0, _) if is_candidate && !replaced.is_empty() => FindingKind::WrongBoundary,
        (0, _) => FindingKind::Missing,
        (_, 0) => FindingKind::Spurious,
        _ if view.task() == Task::Span => FindingKind::WrongType,
        _ => FindingKind::WrongLabel,
    };
    let names = view.label_set();
    let probabilities = report.evidence.probabilities.as_ref();
    let removed = replaced.iter().filter(|_| suggestion != NO_LABEL);
    let finding = Finding {
        item,
        instance: index,
        place: corpora.place(problem, item as usize, target),
        kind,
        tokens: target.tokens(),
        class: if let Target::Class(class) = target {
            Some(problem.classes()[class].to_owned())
        } else {
            None
        },
        text: view.surface(&instance).to_owned(),
        label: names[replaced.first().map_or(label, |old| old.label)].to_owned(),
        suggested: names.get(suggestion).map(str::to_owned),
        score: report.verdicts.scores[index],
        confidence: probabilities
            .and_then(|all| all.view().get([index, suggestion as usize]).copied()),
        remove: removed.filter_map(|old| problem.annotation(old.target, old.label)).collect(),
        add: problem.annotation(target, suggestion).into_iter().collect(),
    };
    let first_fault = view.faults().partition_point(|fault| fault.item < item);
    let mut faults = view.faults()[first_fault..].iter().take_while(|fault| fault.item == item);
    let Some(fault) = faults.find(|fault| is_at(fault, &instance, view.task())) else {
        return finding;
    };
    if finding.confidence.is_some_and(|confidence| confidence > 0.5) && only_other.is_none() {
        return finding;
    }
    Finding {
        place: corpora.place(problem, item as usize, fault.target),
        kind: if fault.kind == FaultKind::InvalidTag {
            FindingKind::InvalidTag
        } else {
            FindingKind::Spelling
        },
        label: fault.found.clone(),
        suggested: Some(fault.expected.clone()),
        confidence: None,
        remove: Vec::new(),
        add: Vec::new(),
        ..finding
    }
}
