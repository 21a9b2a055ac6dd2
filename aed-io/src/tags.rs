//! One tag for each token, as token labels or as spans.

use aed_core::{Fault, FaultKind, LabelId, Target, Task};
use aed_task::{CorpusBuilder, Scheme, Span};

use crate::ReadOptions;
use crate::error::{Parsed, Problem};
use crate::spelling::{Entry, Vocabulary};

/// The type of a span whose tags are a bare `B` and `I`.
const UNTYPED: &str = "SPAN";

/// Tags of up to this many characters may really differ by letter case.
const SHORT_TAG: usize = 5;

/// How many sentences, spread over the file, are asked for its scheme.
const SCHEME_SAMPLE: usize = 10_000;

/// A tag's prefix letter and separator, in any letter case, and its type.
fn split(tag: &str) -> Option<(&str, &str)> {
    let (prefix, kind) = tag.split_at_checked(tag.len().min(2))?;
    let is_prefixed = match prefix.as_bytes() {
        [letter] => b"BIES".contains(letter),
        [letter, b'-' | b'_'] => {
            b"BIESLUM".contains(&letter.to_ascii_uppercase()) && !kind.is_empty()
        }
        _ => false,
    };
    is_prefixed.then_some((prefix, kind))
}

/// Whether a tag could belong to a span scheme.
pub(crate) fn is_span_tag(tag: &str) -> bool {
    tag.eq_ignore_ascii_case(Scheme::OUTSIDE) || split(tag).is_some()
}

/// The type in a span tag.
pub(crate) fn span_type(tag: &str) -> Option<&str> {
    split(tag).map(|(_, kind)| kind)
}

/// How one file spells its span tags.
#[derive(Debug)]
pub(crate) struct TagStyle {
    pub scheme: Scheme,
    lowercase: bool,
    underscore: bool,
    untyped: bool,
    outside: String,
}

impl TagStyle {
    /// The file's spelling of a tag in the standard form, such as `B-PER`.
    fn spell(&self, tag: &str) -> String {
        match split(tag).filter(|_| self.scheme != Scheme::Io) {
            _ if tag == Scheme::OUTSIDE => self.outside.clone(),
            None => tag.to_owned(),
            Some((prefix, UNTYPED)) if self.untyped => prefix[..1].to_owned(),
            Some((prefix, kind)) => {
                let letter = if self.lowercase {
                    prefix[..1].to_lowercase()
                } else {
                    prefix[..1].to_owned()
                };
                format!("{letter}{}{kind}", if self.underscore { '_' } else { '-' })
            }
        }
    }

    /// The tags of a sentence, in the file's scheme unless another is given.
    pub fn encode(
        &self,
        spans: &[Span<&str>],
        length: usize,
        scheme: Option<Scheme>,
    ) -> Parsed<Vec<String>> {
        Ok(scheme
            .unwrap_or(self.scheme)
            .encode(spans, length)?
            .iter()
            .map(|tag| self.spell(tag))
            .collect())
    }
}

/// What [`build`] learned about a file's tags.
#[derive(Debug, Default)]
pub(crate) struct Tagging {
    pub style: Option<TagStyle>,
    /// The (item, token) pairs that have no tag, in order.
    pub untagged: Vec<(u32, u32)>,
}

/// Whether the tags write spans: nearly all are `O` or have a prefix.
fn are_span_tags(entries: &[Entry]) -> bool {
    let uses = |test: fn(&str) -> bool| -> usize {
        entries.iter().filter(|entry| test(entry.text.trim())).map(|entry| entry.count).sum()
    };
    let (all, fitting) = (uses(|tag| !tag.is_empty()), uses(is_span_tag));
    // Bare letters without any `O`, such as those of word segmentation, are plain token labels.
    let clear = uses(|tag| tag == Scheme::OUTSIDE || span_type(tag).is_some_and(|t| !t.is_empty()));
    let (prefixed, strays) = (uses(|tag| split(tag).is_some()), all - fitting);
    clear > 0 && strays * 10 <= all && strays <= prefixed
}

/// The task of a file with these tags.
pub(crate) fn task(entries: &[Entry], options: &ReadOptions) -> Parsed<Task> {
    match options.task {
        Some(task) if task.is_sequence() => Ok(task),
        Some(task) => {
            Err(Problem::new(format!("the file labels tokens, so the task cannot be {task}")))
        }
        None if options.scheme.is_some() || are_span_tags(entries) => Ok(Task::Span),
        None => Ok(Task::Token),
    }
}

/// Each written tag in the standard form, with the commonest spelling of its type.
fn standardise(entries: &[Entry]) -> (Vec<String>, TagStyle) {
    let parts = Vec::from_iter(entries.iter().map(|entry| match entry.text.trim() {
        "O" | "o" => (Scheme::OUTSIDE, ""),
        tag => split(tag).unwrap_or(("", tag)),
    }));
    let types = entries.iter().zip(&parts);
    let types = types.map(|(entry, part)| Entry { text: part.1.to_owned(), ..entry.clone() });
    let types = Vocabulary::new(&Vec::from_iter(types), 2);
    let standard = (0..).zip(&parts).map(|(written, &(prefix, _))| {
        let kind = types.label(written).map(|label| &types.labels[label]);
        match prefix {
            "" => kind.unwrap_or_default().to_owned(),
            Scheme::OUTSIDE => prefix.to_owned(),
            _ => format!("{}-{}", prefix[..1].to_uppercase(), kind.unwrap_or(UNTYPED)),
        }
    });

    let mostly = |test: fn(&str) -> bool| {
        let prefixed =
            entries.iter().filter_map(|e| Some((split(e.text.trim())?.0, e.count as i64)));
        prefixed.map(|(prefix, count)| if test(prefix) { count } else { -count }).sum::<i64>() > 0
    };
    let uses = |tag: &str| entries.iter().find(|entry| entry.text == tag).map(|entry| entry.count);
    let style = TagStyle {
        scheme: Scheme::Bio,
        lowercase: mostly(|prefix| prefix.starts_with(char::is_lowercase)),
        underscore: mostly(|prefix| prefix.ends_with('_')),
        untyped: mostly(|prefix| prefix.len() == 1),
        outside: if uses("o") > uses("O") { "o" } else { "O" }.to_owned(),
    };
    (standard.collect(), style)
}

/// Labels the sentences of `builder` from one written tag for each token.
pub(crate) fn build(
    builder: &mut CorpusBuilder,
    task: Task,
    tags: &[u32],
    entries: &[Entry],
    scheme: Option<Scheme>,
) -> Tagging {
    let sentences =
        Vec::from_iter((0..builder.texts.len()).map(|i| &tags[builder.texts.tokens().range(i)]));
    if task == Task::Token && scheme.is_none() && !are_span_tags(entries) {
        return build_plain(builder, &sentences, entries);
    }

    let (standard, mut style) = standardise(entries);
    let tag_of = |written: &u32| Some(&*standard[*written as usize]).filter(|tag| !tag.is_empty());
    style.scheme =
        scheme.unwrap_or_else(|| match standard.iter().all(|tag| split(tag).is_none()) {
            true if !are_span_tags(entries) => Scheme::Io,
            _ => Scheme::best_fit(
                sentences.iter().step_by(sentences.len() / SCHEME_SAMPLE + 1).map(|tags| {
                    let mut known = Vec::with_capacity(tags.len());
                    known.extend(tags.iter().filter_map(tag_of));
                    known
                }),
            ),
        });
    let spelt = Vec::from_iter(standard.iter().map(|tag| style.spell(tag)));
    let is_slip = Vec::from_iter(spelt.iter().zip(entries).map(|(tag, entry)| *tag != entry.text));
    let token_labels = spelt
        .iter()
        .map(|tag| (task == Task::Token && !tag.is_empty()).then(|| builder.labels.intern(tag)));
    let token_labels = Vec::from_iter(token_labels);

    let mut untagged = Vec::new();
    let (mut known, mut positions, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for (item, written) in (0..).zip(sentences) {
        let faults = &mut builder.faults;
        let mut fault = |token: u32, kind, expected| {
            let found = entries[written[token as usize] as usize].text.clone();
            faults.push(Fault { item, target: Target::Token(token), kind, found, expected });
        };
        known.clear();
        positions.clear();
        for (token, id) in (0..).zip(written) {
            let Some(tag) = tag_of(id) else {
                untagged.push((item, token));
                continue;
            };
            known.push(tag);
            positions.push(token);
            if is_slip[*id as usize] {
                fault(token, FaultKind::Spelling, spelt[*id as usize].clone());
            }
            labels.extend(token_labels[*id as usize].map(|label| (Target::Token(token), label)));
        }
        let decoded = style.scheme.decode(&known);
        for invalid in decoded.invalid {
            fault(
                positions[invalid.token as usize],
                FaultKind::InvalidTag,
                style.spell(&invalid.expected),
            );
        }
        if task == Task::Span {
            labels.extend(decoded.spans.iter().map(|span| {
                let (start, last) =
                    (positions[span.start as usize], positions[span.end as usize - 1]);
                (Target::Span { start, end: last + 1 }, builder.labels.intern(span.label))
            }));
        }
        push(builder, &mut labels, !known.is_empty());
    }
    Tagging { style: Some(style), untagged }
}

fn build_plain(builder: &mut CorpusBuilder, sentences: &[&[u32]], entries: &[Entry]) -> Tagging {
    let vocabulary = Vocabulary::new(entries, SHORT_TAG);
    let (mut untagged, mut labels) = (Vec::new(), Vec::new());
    for (item, written) in sentences.iter().enumerate() {
        for (token, &id) in (0..).zip(*written) {
            match vocabulary.label(id) {
                Some(label) => labels.push((Target::Token(token), label)),
                None => untagged.push((item as u32, token)),
            }
            if let Some(fault) = vocabulary.fault(id, item, Target::Token(token)) {
                builder.faults.push(fault);
            }
        }
        let is_labelled = !labels.is_empty();
        push(builder, &mut labels, is_labelled);
    }
    builder.labels = vocabulary.labels;
    Tagging { style: None, untagged }
}

fn push(builder: &mut CorpusBuilder, labels: &mut Vec<(Target, LabelId)>, is_labelled: bool) {
    if is_labelled { builder.push_labels(labels.drain(..)) } else { builder.push_unlabelled() }
}
