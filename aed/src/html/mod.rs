//! A report as one web page that needs no other file and no network.
//!
//! The corpus reaches the page only as JSON, and its script only ever sets text.

mod plots;

use std::ops::Range;
use std::path::Path;

use aed_core::{Target, Texts};
use aed_task::Annotation;
use serde::Serialize;

use crate::review::{Concordance, Reasons, around, tokens_of};
use crate::{Corpora, Finding, FindingKind, Report, Result, Summary};

/// How many characters of a sentence stand on each side of a finding.
const CONTEXT: usize = 240;
/// How many characters of a whole text are shown.
const LONGEST_TEXT: usize = 2000;

#[derive(Serialize)]
struct Page<'a> {
    version: &'static str,
    summary: &'a Summary,
    findings: Vec<Entry<'a>>,
    histogram: plots::Histogram,
    map: Option<Vec<plots::Point>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    place: String,
    kind: String,
    class: Option<&'a str>,
    label: &'a str,
    suggested: Option<&'a str>,
    confidence: Option<f32>,
    score: f32,
    /// The sentence or text; for a wrong boundary, as given and as suggested.
    lines: Vec<Vec<Piece>>,
    reasons: Vec<String>,
}

/// Some text, and its label if it is marked.
type Piece = (String, Option<String>);

impl Report {
    /// The report as a web page. `corpora` are those that were checked.
    pub fn html(&self, corpora: &Corpora) -> Result<String> {
        let concordance = Concordance::new(corpora.corpus());
        let mut reasons = Reasons::new(self, corpora.corpus(), &concordance);
        let findings = self.findings.iter().map(|finding| Entry {
            place: finding
                .place
                .as_ref()
                .map_or_else(|| format!("item {}", finding.item), ToString::to_string),
            kind: finding.kind.to_string(),
            class: finding.class.as_deref(),
            label: &finding.label,
            suggested: finding.suggested.as_deref(),
            confidence: finding.confidence,
            score: finding.score as f32,
            lines: lines(finding, self.view.texts()),
            reasons: reasons.of(finding),
        });
        let page = Page {
            version: env!("CARGO_PKG_VERSION"),
            summary: &self.summary,
            findings: findings.collect(),
            histogram: plots::histogram(self),
            map: plots::data_map(self)?,
        };
        // Without a `<`, no text can end the element that holds it.
        let data =
            serde_json::to_string(&page).map_err(aed_core::Error::other)?.replace('<', "\\u003c");
        let script =
            concat!(include_str!("dom.js"), include_str!("plots.js"), include_str!("report.js"));
        Ok(format!(
            include_str!("report.html"),
            style = include_str!("report.css"),
            data = data,
            script = script
        ))
    }

    /// Writes [`html`](Self::html) to a file.
    pub fn write_html(&self, corpora: &Corpora, path: &Path) -> Result<()> {
        let page = self.html(corpora)?;
        Ok(aed_io::write_atomically(path, |out| out.write_all(page.as_bytes()))?)
    }
}

fn lines(finding: &Finding, texts: &Texts) -> Vec<Vec<Piece>> {
    let (item, text) = (finding.item as usize, texts.text(finding.item as usize));
    let Some(tokens) = &finding.tokens else {
        return vec![vec![(around(text, 0..0, LONGEST_TEXT).1, None)]];
    };
    let bytes = |Range { start, end }| texts.extent(item, Target::Span { start, end });
    let marks = |annotations: &[Annotation]| {
        Vec::from_iter(annotations.iter().map(|span| (bytes(tokens_of(span)), span.to_string())))
    };
    let versions = match finding.kind {
        FindingKind::WrongBoundary if !finding.remove.is_empty() && !finding.add.is_empty() => {
            vec![marks(&finding.remove), marks(&finding.add)]
        }
        _ => vec![vec![(bytes(tokens.start as u32..tokens.end as u32), String::new())]],
    };
    let marked = versions.iter().flatten().map(|(bytes, _)| bytes.clone());
    let whole = marked.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
    let (left, right) = around(text, whole.clone(), CONTEXT);
    let pieces = |marks: Vec<(Range<usize>, String)>| {
        let (mut pieces, mut done) = (vec![(left.clone(), None)], whole.start);
        for (bytes, label) in marks {
            let (start, end) = (bytes.start.max(done), bytes.end.max(done));
            pieces.extend([
                (text[done..start].to_owned(), None),
                (text[start..end].to_owned(), Some(label)),
            ]);
            done = end;
        }
        pieces.push((text[done..whole.end].to_owned() + &right, None));
        pieces.retain(|(text, _)| !text.is_empty());
        pieces
    };
    versions.into_iter().map(pieces).collect()
}
