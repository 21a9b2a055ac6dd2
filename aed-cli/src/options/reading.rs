use aed::Task;
use aed::io::{Format, OffsetUnit, ReadOptions};
use aed::task::Scheme;
use clap::Args;

use super::replace_if_given;

#[derive(Args)]
#[command(next_help_heading = "Reading (worked out from the file unless set)")]
pub struct Reading {
    /// What the file labels
    #[arg(long, value_name = "text|token|span|multilabel|aspect")]
    task: Option<Task>,
    /// conll, conllu, csv, tsv, xlsx, jsonl, json, parquet, label-studio, doccano, prodigy, spacy,
    /// fasttext or lines
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// The column or field of the text: a name, or a number from 1
    #[arg(long, value_name = "COLUMN")]
    text_column: Option<String>,
    /// The column or field of the label; or A,B,... with a column for each class
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<String>,
    /// How spans are written as tags: iob1, bio2, bioes, bmes, bilou or io
    #[arg(long, value_name = "NAME")]
    scheme: Option<Scheme>,
    /// The names of the integer labels 0, 1, 2 and so on
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    label_names: Option<Vec<String>>,
    /// The text encoding, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// What the offsets of spans count
    #[arg(long, value_name = "chars|utf16|bytes")]
    offset_unit: Option<OffsetUnit>,
    /// A label that means "not annotated"
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    ignore_label: Option<String>,
    /// What stands between several labels in one cell
    #[arg(long, value_name = "TEXT")]
    label_separator: Option<String>,
    /// Whether a table's first row names its columns
    #[arg(long, value_name = "true|false", hide_possible_values = true)]
    header: Option<bool>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Whose annotations to read from a Label Studio export
    #[arg(long, value_name = "ID")]
    annotator: Option<String>,
}

impl Reading {
    pub fn apply(self, options: &mut ReadOptions) {
        replace_if_given(&mut options.task, self.task);
        replace_if_given(&mut options.format, self.format);
        replace_if_given(&mut options.text_column, self.text_column);
        replace_if_given(&mut options.label_column, self.label_column);
        replace_if_given(&mut options.scheme, self.scheme);
        replace_if_given(&mut options.label_names, self.label_names);
        replace_if_given(&mut options.encoding, self.encoding);
        replace_if_given(&mut options.offset_unit, self.offset_unit);
        replace_if_given(&mut options.ignore_label, self.ignore_label);
        replace_if_given(&mut options.label_separator, self.label_separator);
        replace_if_given(&mut options.header, self.header);
        replace_if_given(&mut options.sheet, self.sheet);
        replace_if_given(&mut options.annotator, self.annotator);
    }
}
