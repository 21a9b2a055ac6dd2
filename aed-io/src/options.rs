use std::fmt;
use std::path::Path;
use std::str::FromStr;

use aed_core::Task;
use aed_task::Scheme;
use serde::{Deserialize, Serialize};

/// How to read a file. Whatever is not set is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct ReadOptions {
    /// The file's format.
    pub format: Option<Format>,
    /// What the file labels.
    pub task: Option<Task>,
    /// The column or field of the text or tokens: a name, or a number from 1.
    pub text_column: Option<String>,
    /// The column or field of the labels: a name, or a number from 1. Several with commas between
    /// them are one column for each class.
    pub label_column: Option<String>,
    /// How spans are written as tags.
    pub scheme: Option<Scheme>,
    /// The names of the integer labels 0, 1, 2 and so on.
    pub label_names: Option<Vec<String>>,
    /// The text encoding, such as `windows-1252`. UTF-8 if not set.
    pub encoding: Option<String>,
    /// Accept a file without labels, such as plain lines of text or one token per line.
    pub allow_unlabelled: bool,
    /// What the offsets of spans count.
    pub offset_unit: Option<OffsetUnit>,
    /// A label that means "not annotated". `-100` on a token always does.
    pub ignore_label: Option<String>,
    /// What stands between several labels in one cell.
    pub label_separator: Option<String>,
    /// Whether a table's first row names its columns.
    pub header: Option<bool>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Whose annotations to read from a Label Studio export: an id or an e-mail address.
    pub annotator: Option<String>,
}

/// Declares an enum whose variants have a name on the command line and in settings files.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident, $what:literal, $($(#[$about:meta])* $variant:ident = $text:literal,)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $name {
            type Err = aed_core::Error;

            fn from_str(name: &str) -> aed_core::Result<Self> {
                let plain = |text: &str| text.to_lowercase().replace(['-', '_', ' '], "");
                let found = Self::ALL.iter().find(|choice| plain(choice.name()) == plain(name));
                found.copied().ok_or_else(|| aed_core::Error::Unknown {
                    what: $what,
                    name: name.to_owned(),
                    known: Self::ALL.iter().map(Self::to_string).collect(),
                })
            }
        }
    };
}

named_enum! {
    /// A way to store a corpus.
    Format, "format",
    /// One token per line, with its tags in columns.
    Conll = "conll",
    /// The ten columns of Universal Dependencies.
    ConllU = "conllu",
    /// A table with commas, semicolons or bars between its cells.
    Csv = "csv",
    /// A table with tabs between its cells.
    Tsv = "tsv",
    /// An Excel workbook.
    Xlsx = "xlsx",
    /// One JSON object per line, as Hugging Face datasets are exported.
    JsonLines = "jsonl",
    /// An array of JSON objects.
    Json = "json",
    /// Apache Parquet.
    Parquet = "parquet",
    /// Label Studio's JSON export.
    LabelStudio = "label-studio",
    /// doccano's JSON Lines export.
    Doccano = "doccano",
    /// Prodigy's JSON Lines export.
    Prodigy = "prodigy",
    /// JSON Lines with spaCy's `cats` or `entities`.
    Spacy = "spacy",
    /// One text per line, with `__label__` words.
    FastText = "fasttext",
    /// One text per line, without labels.
    Lines = "lines",
}

named_enum! {
    /// What the offsets of a span count.
    OffsetUnit, "offset unit",
    /// Unicode code points, as Python does.
    Chars = "chars",
    /// UTF-16 code units, as JavaScript and Java do.
    Utf16 = "utf16",
    /// Bytes of UTF-8.
    Bytes = "bytes",
}

impl Format {
    /// The format that a file's name suggests, looking past `.gz`.
    pub fn of_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_lowercase();
        Some(match name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1 {
            "conll" | "bio" | "iob" | "iob2" | "bioes" | "bmes" => Self::Conll,
            "conllu" => Self::ConllU,
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "xlsx" | "xlsm" => Self::Xlsx,
            "jsonl" | "ndjson" => Self::JsonLines,
            "json" => Self::Json,
            "parquet" => Self::Parquet,
            _ => return None,
        })
    }

    /// The name in running text.
    pub fn title(self) -> &'static str {
        match self {
            Self::Conll => "CoNLL",
            Self::ConllU => "CoNLL-U",
            Self::Csv => "CSV",
            Self::Tsv => "TSV",
            Self::Xlsx => "Excel",
            Self::JsonLines => "JSON Lines",
            Self::Json => "JSON",
            Self::Parquet => "Parquet",
            Self::LabelStudio => "Label Studio",
            Self::Doccano => "doccano",
            Self::Prodigy => "Prodigy",
            Self::Spacy => "spaCy",
            Self::FastText => "fastText",
            Self::Lines => "plain text",
        }
    }
}
