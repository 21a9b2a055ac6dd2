use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, LabelId};

/// What a corpus labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// One label for each text.
    Text,
    /// One label for each token.
    Token,
    /// Labelled runs of tokens.
    Span,
    /// A set of classes for each text, possibly empty.
    MultiLabel,
    /// A set of (class, label) pairs for each text.
    Aspect,
}

impl Task {
    /// Every task.
    pub const ALL: &[Self] = &[Self::Text, Self::Token, Self::Span, Self::MultiLabel, Self::Aspect];
    /// The tasks that label whole texts.
    pub const TEXTS: &[Self] = &[Self::Text, Self::MultiLabel, Self::Aspect];
    /// The tasks that label the tokens of a sentence.
    pub const SEQUENCES: &[Self] = &[Self::Token, Self::Span];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Token => "token",
            Self::Span => "span",
            Self::MultiLabel => "multilabel",
            Self::Aspect => "aspect",
        }
    }

    /// Whether labels attach to tokens, not to whole texts.
    pub fn is_sequence(self) -> bool {
        Self::SEQUENCES.contains(&self)
    }

    /// Whether a text has one instance for each class.
    pub fn has_classes(self) -> bool {
        matches!(self, Self::MultiLabel | Self::Aspect)
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Task {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut tasks = Self::ALL.iter().copied();
        tasks.find(|task| task.name() == name).ok_or_else(|| Error::Unknown {
            what: "task",
            name: name.to_owned(),
            known: Self::ALL.iter().map(Self::to_string).collect(),
        })
    }
}

/// The part of an item that a label is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// The whole text.
    Text,
    /// One token, by its position in the sentence.
    Token(u32),
    /// A run of tokens.
    Span {
        /// The first token.
        start: u32,
        /// One past the last token.
        end: u32,
    },
    /// One class of a multi-label or aspect text.
    Class(LabelId),
}

impl Target {
    /// The tokens covered; none where the target is about the whole text.
    pub fn tokens(self) -> Option<Range<usize>> {
        match self {
            Self::Token(token) => Some(token as usize..token as usize + 1),
            Self::Span { start, end } => Some(start as usize..end as usize),
            Self::Text | Self::Class(_) => None,
        }
    }

    /// Whether two targets of one item share a token, or are the same.
    pub fn overlaps(self, other: Self) -> bool {
        match (self.tokens(), other.tokens()) {
            (Some(a), Some(b)) => a.start < b.end && b.start < a.end,
            _ => self == other,
        }
    }
}

/// One label that may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instance {
    /// The row or sentence, from 0.
    pub item: u32,
    /// What the label is about.
    pub target: Target,
    /// The given label.
    pub label: LabelId,
}
