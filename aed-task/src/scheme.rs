//! Tag schemes: how spans are written as one tag for each token.

use std::fmt;
use std::str::FromStr;

use aed_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// A way to write spans as tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    /// `I-` everywhere; `B-` only to part two touching spans of one type.
    Iob1,
    /// `B-` opens each span and `I-` continues it. Also called BIO2 or IOB2.
    Bio,
    /// Like BIO, with `E-` on a span's last token and `S-` on a span of one token.
    Bioes,
    /// BIOES with `M-` in place of `I-`.
    Bmes,
    /// BIOES with `L-` and `U-` in place of `E-` and `S-`.
    Bilou,
    /// The bare type on every token of a span, so two spans of one type cannot touch.
    Io,
}

/// A run of tokens with a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span<L> {
    /// The first token.
    pub start: u32,
    /// One past the last token.
    pub end: u32,
    /// The type.
    pub label: L,
}

/// A tag that its scheme does not allow at that place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidTag {
    /// The token's position in the sentence.
    pub token: u32,
    /// The tag that writes the same spans validly.
    pub expected: String,
}

/// The spans of one sentence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decoded<'a> {
    /// In order, without overlaps. An invalid tag still opens or continues a span.
    pub spans: Vec<Span<&'a str>>,
    /// The tags that break the scheme.
    pub invalid: Vec<InvalidTag>,
}

const NO_PREFIX: u8 = 0;

/// The prefix letter and type of a tag such as `B-PER`. A bare `B` has the empty type.
fn split(tag: &str) -> Option<(u8, &str)> {
    match *tag.as_bytes() {
        [prefix] if b"BIESLUM".contains(&prefix) => Some((prefix, "")),
        [prefix, b'-' | b'_', _, ..] if b"BIESLUM".contains(&prefix) => Some((prefix, &tag[2..])),
        _ => None,
    }
}

fn join(prefix: u8, label: &str) -> String {
    match prefix {
        NO_PREFIX => label.to_owned(),
        _ if label.is_empty() => char::from(prefix).into(),
        _ => format!("{}-{label}", char::from(prefix)),
    }
}

impl Scheme {
    const ALL: [Self; 6] = [Self::Iob1, Self::Bio, Self::Bioes, Self::Bmes, Self::Bilou, Self::Io];

    /// The tag of a token outside any span.
    pub const OUTSIDE: &str = "O";

    /// The usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Iob1 => "IOB1",
            Self::Bio => "BIO2",
            Self::Bioes => "BIOES",
            Self::Bmes => "BMES",
            Self::Bilou => "BILOU",
            Self::Io => "IO",
        }
    }

    /// Whether a tag is `O` or has a scheme's prefix.
    pub fn is_span_tag(tag: &str) -> bool {
        tag == Self::OUTSIDE || split(tag).is_some()
    }

    /// The scheme that the fewest tags break; a tie goes to BIO2.
    pub fn best_fit<'a>(sentences: impl IntoIterator<Item: AsRef<[&'a str]>>) -> Self {
        let mut misfits =
            [Self::Bio, Self::Iob1, Self::Bioes, Self::Bilou, Self::Bmes].map(|s| (s, 0));
        for tags in sentences {
            let spans = read_spans(tags.as_ref());
            for (scheme, count) in &mut misfits {
                *count += scheme.misfits(tags.as_ref(), &spans).count();
            }
        }
        misfits.into_iter().min_by_key(|&(_, count)| count).map_or(Self::Bio, |(scheme, _)| scheme)
    }

    /// Reads a sentence's spans. A tag without a prefix, other than `O`, counts as `I-` of itself.
    pub fn decode<'a>(self, tags: &[&'a str]) -> Decoded<'a> {
        let spans = read_spans(tags);
        let invalid = self.misfits(tags, &spans);
        let invalid = invalid
            .map(|(token, prefix, label)| InvalidTag { token, expected: join(prefix, label) });
        Decoded { invalid: invalid.collect(), spans }
    }

    /// The tags of a sentence of `length` tokens. Fails unless the spans are in order and apart.
    pub fn encode(self, spans: &[Span<&str>], length: usize) -> Result<Vec<String>> {
        let mut previous_end = 0;
        for &Span { start, end, label } in spans {
            if start < previous_end || start >= end || end as usize > length {
                return Err(Error::Input(format!(
                    "the {label} span on tokens {start} to {end} overlaps another or leaves the \
                     sentence, so it cannot be written as tags"
                )));
            }
            previous_end = end;
        }
        let touch =
            |pair: &[Span<&str>]| pair[0].end == pair[1].start && pair[0].label == pair[1].label;
        if let Some(pair) = spans.windows(2).find(|pair| self == Self::Io && touch(pair)) {
            let Span { start, label, .. } = pair[1];
            return Err(Error::Input(format!(
                "IO tags would join the two {label} spans that meet at token {start}"
            )));
        }
        let mut tags = vec![Self::OUTSIDE.to_owned(); length];
        for (token, prefix, label) in self.prefixes(spans) {
            tags[token as usize] = join(prefix, label);
        }
        Ok(tags)
    }

    /// The position, prefix and type of each token inside a span.
    fn prefixes<'a>(self, spans: &[Span<&'a str>]) -> impl Iterator<Item = (u32, u8, &'a str)> {
        spans.iter().enumerate().flat_map(move |(index, &Span { start, end, label })| {
            let touches = spans[..index].last().is_some_and(|s| s.end == start && s.label == label);
            let [first, middle, last, only] = match self {
                Self::Iob1 if !touches => *b"IIII",
                Self::Iob1 | Self::Bio => *b"BIIB",
                Self::Bioes => *b"BIES",
                Self::Bmes => *b"BMES",
                Self::Bilou => *b"BILU",
                Self::Io => [NO_PREFIX; 4],
            };
            (start..end).map(move |token| match (token == start, token + 1 == end) {
                (true, true) => (token, only, label),
                (true, false) => (token, first, label),
                (false, true) => (token, last, label),
                (false, false) => (token, middle, label),
            })
        })
    }

    fn misfits<'a>(
        self,
        tags: &[&'a str],
        spans: &[Span<&'a str>],
    ) -> impl Iterator<Item = (u32, u8, &'a str)> {
        let written =
            |token: u32| split(tags[token as usize]).map_or(NO_PREFIX, |(prefix, _)| prefix);
        self.prefixes(spans).filter(move |&(token, prefix, _)| written(token) != prefix)
    }
}

/// Every scheme's prefixes mean the same when read leniently, so one reader serves them all.
fn read_spans<'a>(tags: &[&'a str]) -> Vec<Span<&'a str>> {
    let mut spans: Vec<Span<&str>> = Vec::new();
    let mut open = false;
    for (token, &tag) in (0..).zip(tags) {
        if tag == Scheme::OUTSIDE {
            open = false;
            continue;
        }
        let (prefix, label) = split(tag).unwrap_or((b'I', tag));
        match spans.last_mut() {
            Some(span) if open && span.label == label && b"IMEL".contains(&prefix) => span.end += 1,
            _ => spans.push(Span { start: token, end: token + 1, label }),
        }
        open = b"BIM".contains(&prefix);
    }
    spans
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Scheme {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let usual = match name.to_uppercase().as_str() {
            "BIO" | "IOB2" => "BIO2".to_owned(),
            "IOBES" => "BIOES".to_owned(),
            "BILUO" => "BILOU".to_owned(),
            other => other.to_owned(),
        };
        Self::ALL.into_iter().find(|scheme| scheme.name() == usual).ok_or_else(|| Error::Unknown {
            what: "tag scheme",
            name: name.to_owned(),
            known: Self::ALL.iter().map(Self::to_string).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRITTEN: [(Scheme, &str); 5] = [
        (Scheme::Iob1, "I-PER I-PER I-PER B-PER O I-LOC"),
        (Scheme::Bio, "B-PER I-PER I-PER B-PER O B-LOC"),
        (Scheme::Bioes, "B-PER I-PER E-PER S-PER O S-LOC"),
        (Scheme::Bmes, "B-PER M-PER E-PER S-PER O S-LOC"),
        (Scheme::Bilou, "B-PER I-PER L-PER U-PER O U-LOC"),
    ];

    #[test]
    fn every_scheme_writes_and_reads_the_same_spans() {
        let spans = [(0, 3, "PER"), (3, 4, "PER"), (5, 6, "LOC")].map(|(start, end, label)| Span {
            start,
            end,
            label,
        });
        for (scheme, written) in WRITTEN {
            let tags: Vec<_> = written.split(' ').collect();
            assert_eq!(scheme.encode(&spans, 6).unwrap(), tags);
            assert_eq!(scheme.decode(&tags), Decoded { spans: spans.into(), invalid: vec![] });
            assert_eq!(Scheme::best_fit([tags]), scheme);
        }
    }

    #[test]
    fn inside_after_outside_is_legal_only_under_iob1() {
        let tags = ["O", "I-MISC"];
        assert_eq!(Scheme::Iob1.decode(&tags).invalid, []);
        let decoded = Scheme::Bio.decode(&tags);
        assert_eq!(decoded.invalid, [InvalidTag { token: 1, expected: "B-MISC".into() }]);
        assert_eq!(decoded.spans, [Span { start: 1, end: 2, label: "MISC" }]);
    }

    #[test]
    fn bare_types_cannot_part_touching_spans() {
        let spans = [(0, 2), (2, 3)].map(|(start, end)| Span { start, end, label: "ORG" });
        assert_eq!(Scheme::Io.encode(&spans[..1], 3).unwrap(), ["ORG", "ORG", "O"]);
        let decoded = Scheme::Io.decode(&["ORG", "ORG", "O"]);
        assert_eq!(decoded, Decoded { spans: spans[..1].into(), invalid: vec![] });
        assert!(Scheme::Io.encode(&spans, 3).is_err());
    }

    #[test]
    fn overlapping_spans_cannot_be_tags() {
        let spans = [(0, 2), (1, 3)].map(|(start, end)| Span { start, end, label: "ORG" });
        assert!(Scheme::Bio.encode(&spans, 3).is_err());
    }
}
