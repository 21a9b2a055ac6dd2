use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use aed_core::{LabelSet, Target, Task};
use aed_io::Note;
use aed_task::Problem;
use serde::Serialize;

use crate::{Corpora, Finding, FindingKind, Fit};

/// How many common words and confusions a summary lists.
const LISTED: usize = 10;
/// How many examples a warning names.
const NAMED: usize = 5;

/// What was read, and how much was found.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// What the corpus labels.
    pub task: Task,
    /// The files, the checked ones first.
    pub files: Vec<FileSummary>,
    /// The rows or sentences that were checked.
    pub items: usize,
    /// Their tokens; 0 for whole texts.
    pub tokens: usize,
    /// Their labels, spans or classes.
    pub annotations: usize,
    /// The labels or span types in use; for a multi-label corpus, the classes.
    pub labels: Vec<String>,
    /// The rows or sentences that were only learned from.
    pub trusted_items: usize,
    /// The detectors whose output is the result.
    pub detectors: Vec<String>,
    /// The pretrained encoder that was used.
    pub encoder: Option<String>,
    /// How good the model is, if the detectors used one.
    pub fit: Option<Fit>,
    /// The number of findings.
    pub findings: usize,
    /// The number of rows or sentences with a finding.
    pub flagged_items: usize,
    /// The number of findings of each kind.
    pub kinds: BTreeMap<FindingKind, usize>,
    /// The tokens or spans with the most findings.
    pub common_words: Vec<CommonWord>,
    /// The commonest pairs of given and suggested label.
    pub confusions: Vec<Confusion>,
    /// What the reader should know before trusting the findings.
    pub warnings: Vec<String>,
}

/// What was read from one file.
#[derive(Clone, Debug, Serialize)]
pub struct FileSummary {
    /// The file, as it was named.
    pub path: PathBuf,
    /// Its format, columns and tag scheme, in words.
    pub format: String,
    /// Its rows or sentences, with or without labels.
    pub items: usize,
    /// Whether it was only learned from.
    pub trusted: bool,
    /// What the reader noticed.
    pub notes: Vec<Note>,
}

/// A token or span with several findings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CommonWord {
    /// The words, in their own letter case.
    pub word: String,
    /// The number of findings.
    pub count: usize,
    /// The commonest change among them.
    pub commonest: Option<Confusion>,
}

/// The findings that would turn one label into another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Confusion {
    /// The class of a multi-label or aspect text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The given label.
    pub label: String,
    /// The suggested label.
    pub suggested: String,
    /// The number of findings.
    pub count: usize,
}

impl Summary {
    pub(super) fn new(
        corpora: &Corpora,
        problem: &Problem,
        detectors: Vec<String>,
        encoder: Option<String>,
        fit: Option<Fit>,
    ) -> Self {
        let corpus = corpora.corpus();
        let checked = || problem.checked().iter().map(|&item| item as usize);
        let files = corpora.files().map(|(file, items)| FileSummary {
            path: file.path().to_owned(),
            format: file.description(),
            items: items.len(),
            trusted: items.start >= corpora.checked_len(),
            notes: file.notes().to_vec(),
        });
        let mut labels =
            if corpus.task() == Task::MultiLabel { corpus.classes() } else { corpus.labels() }
                .names()
                .to_vec();
        aed_task::sort_labels(&mut labels);
        let warnings = [
            single_examples(corpora),
            spelt_twice(corpora, &labels),
            hidden(corpora, problem),
            fit.as_ref().and_then(seen_before),
        ];
        Self {
            task: corpus.task(),
            files: files.collect(),
            items: problem.checked().len(),
            tokens: checked().map(|item| corpus.texts().tokens()[item].len()).sum(),
            annotations: checked().map(|item| corpus.instances()[item].len()).sum(),
            labels,
            trusted_items: problem.trusted().len(),
            detectors,
            encoder,
            fit,
            findings: 0,
            flagged_items: 0,
            kinds: BTreeMap::new(),
            common_words: Vec::new(),
            confusions: Vec::new(),
            warnings: warnings.into_iter().flatten().collect(),
        }
    }

    pub(super) fn count(&mut self, findings: &[Finding]) {
        self.findings = findings.len();
        self.flagged_items = findings.chunk_by(|a, b| a.item == b.item).count();
        self.kinds = group(findings, |finding| Some(finding.kind))
            .map(|(kind, all)| (kind, all.len()))
            .collect();
        self.confusions = confusions(findings).take(LISTED).collect();
        let words = group(findings, |finding| finding.tokens.is_some().then_some(&finding.text));
        let common = words.take(LISTED).filter(|(_, all)| all.len() > 1).map(|(word, all)| {
            CommonWord { word: word.clone(), count: all.len(), commonest: confusions(all).next() }
        });
        self.common_words = common.collect();
    }
}

/// The findings by key, the largest group first.
fn group<'a, K: Ord>(
    findings: impl IntoIterator<Item = &'a Finding>,
    key: impl Fn(&'a Finding) -> Option<K>,
) -> impl Iterator<Item = (K, Vec<&'a Finding>)> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for finding in findings {
        key(finding).into_iter().for_each(|key| groups.entry(key).or_default().push(finding));
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    groups.into_iter()
}

fn confusions<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
) -> impl Iterator<Item = Confusion> {
    let pairs = group(findings, |finding| {
        let suggested =
            finding.suggested.as_ref().filter(|&suggested| *suggested != finding.label)?;
        Some((&finding.class, &finding.label, suggested))
    });
    pairs.map(|((class, label, suggested), all)| Confusion {
        class: class.clone(),
        label: label.clone(),
        suggested: suggested.clone(),
        count: all.len(),
    })
}

fn listed(names: Vec<String>) -> Option<String> {
    let more = if names.len() > NAMED {
        format!(" and {} more", names.len() - NAMED)
    } else {
        String::new()
    };
    (!names.is_empty()).then(|| names[..names.len().min(NAMED)].join(", ") + &more)
}

fn single_examples(corpora: &Corpora) -> Option<String> {
    let corpus = corpora.corpus();
    let names = if corpus.task().has_classes() { corpus.classes() } else { corpus.labels() };
    let mut counts = vec![0_usize; names.len()];
    for instance in corpus.instances().flatten() {
        counts[if let Target::Class(class) = instance.target { class } else { instance.label }
            as usize] += 1;
    }
    let single = names.names().iter().zip(counts).filter(|&(_, count)| count == 1);
    let single = listed(single.map(|(name, _)| format!("`{name}`")).collect())?;
    Some(format!(
        "no model can confirm a label with a single example, so it may rank high though it is right: {single}"
    ))
}

/// Each file's reader finds the spellings within it, but not those between files.
fn spelt_twice(corpora: &Corpora, labels: &[String]) -> Option<String> {
    let mut folded = LabelSet::default();
    let repeated = labels.iter().filter(|label| {
        let known = folded.len();
        folded.intern(&label.trim().to_lowercase());
        folded.len() == known
    });
    let repeated = listed(repeated.map(|label| format!("`{label}`")).collect())?;
    (corpora.files().count() > 1).then(|| format!("labels that differ from another only in letter case count as labels of their own: {repeated}"))
}

fn hidden(corpora: &Corpora, problem: &Problem) -> Option<String> {
    let hidden = Vec::from_iter(
        problem.hidden().iter().filter(|instance| (instance.item as usize) < corpora.checked_len()),
    );
    let mut places =
        Vec::from_iter(hidden.iter().map(|instance| corpora.name_of(instance.item as usize)));
    places.dedup();
    let what = if problem.task() == Task::Span {
        "spans that overlap a longer one"
    } else {
        "further labels of one class"
    };
    Some(format!("{what} are kept but not checked ({}): {}", hidden.len(), listed(places)?))
}

/// A model that learned these very labels repeats their errors, and hardly ever disagrees.
fn seen_before(fit: &Fit) -> Option<String> {
    let share_of_baseline_errors = (1.0 - fit.model_accuracy?) / (1.0 - fit.baseline);
    (share_of_baseline_errors < 0.04).then(|| {
        "the model agrees with the labels so well that it was probably trained on this corpus; \
         it then hides the errors that it learned"
            .to_owned()
    })
}
