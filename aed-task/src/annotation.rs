use std::fmt;

use serde::{Deserialize, Serialize};

/// One label by name, which means the same in any corpus and in a stored file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "on", rename_all = "lowercase")]
pub enum Annotation {
    /// The label of a whole text.
    Text {
        /// The label.
        label: String,
    },
    /// The label of one token.
    Token {
        /// The token's position in its sentence.
        token: u32,
        /// The label.
        label: String,
    },
    /// A labelled run of tokens.
    Span {
        /// The first token.
        start: u32,
        /// One past the last token.
        end: u32,
        /// The span's type, without a tag prefix.
        label: String,
    },
    /// A class that a multi-label text has, or a (class, label) pair of an aspect text.
    Class {
        /// The class.
        class: String,
        /// The label; none in a multi-label corpus.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        label: Option<String>,
    },
}

/// The label, after its class if it has one.
impl fmt::Display for Annotation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text { label } | Self::Token { label, .. } | Self::Span { label, .. } => {
                f.write_str(label)
            }
            Self::Class { class, label: None } => f.write_str(class),
            Self::Class { class, label: Some(label) } => write!(f, "{class}: {label}"),
        }
    }
}

/// A change to one item of a corpus.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The row or sentence.
    pub item: u32,
    /// All that the item is to be annotated with; none to drop the item.
    pub annotations: Option<Vec<Annotation>>,
}
