//! Tells a file's format from its content. The name only settles what the content leaves open.

use aed_core::Task;

use crate::conll::Sample;
use crate::error::{Parsed, Problem};
use crate::grid::{Grid, SAMPLE_ROWS};
use crate::source::Source;
use crate::tags::is_span_tag;
use crate::{Format, ReadOptions, json, lines, table};

pub(crate) fn format(source: &Source, options: &ReadOptions) -> Parsed<Format> {
    let text = &*source.text;
    if text.trim_ascii().is_empty() {
        return Err(Problem::new("the file is empty"));
    }
    let named = Format::of_path(&source.path);
    match (source.binary_format(), options.format) {
        (Some(format), _) => return Ok(format),
        (None, Some(format @ (Format::Xlsx | Format::Parquet))) => {
            return Err(Problem::new(format!("the file is text, not {}", format.title())));
        }
        (None, Some(format)) => return Ok(format),
        (None, None) => {}
    }
    if text.bytes().take(200).filter(|&byte| byte == 0).count() > 8 {
        return Err(Problem::new(
            "the file is not text; if it is UTF-16, pass --encoding utf-16le",
        ));
    }
    if json::starts_like_json(text) || matches!(named, Some(Format::Json | Format::JsonLines)) {
        return Ok(Format::JsonLines);
    }
    let first_lines =
        Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()).take(SAMPLE_ROWS));
    if first_lines.iter().filter(|line| lines::label_words(line).next().is_some()).count() * 2
        > first_lines.len()
    {
        return Ok(Format::FastText);
    }
    if let Some(format @ (Format::Conll | Format::ConllU)) = named {
        return Ok(format);
    }

    let grid = Grid::sniff(text, named, &|cell| table::is_column_name(cell, options));
    let has_header = grid.named_row.is_some();
    if has_token_columns(&Sample::of(text), has_header, options) {
        return Ok(Format::Conll);
    }
    let is_table = has_header || named.is_some() || grid.is_regular();
    if options.allow_unlabelled && !has_header && !grid.is_tabbed() && named != Some(Format::Csv) {
        Ok(Format::Lines)
    } else if is_table {
        Ok(named.filter(|&format| format == Format::Csv).unwrap_or(Format::Tsv))
    } else {
        Err(Problem::new(
            "no labels were found: the file is not CoNLL, a table, JSON or fastText. If it is, name \
             the format with --format",
        ))
    }
}

/// Whether the lines are single words with their tags, and not short texts with their labels.
fn has_token_columns(sample: &Sample, has_header: bool, options: &ReadOptions) -> bool {
    let (syntax, lines) = (sample.syntax, sample.tokens.len());
    let is_word = |field: &str| !field.contains(' ');
    let has_words =
        sample.is_conllu() || (0..syntax.width).all(|column| sample.mostly(column, is_word));
    if !has_words
        || sample.misfits > 3 + lines / 10
        || options.task.is_some_and(|task| !task.is_sequence())
    {
        return false;
    }
    let has_span_tags = (1..syntax.width).any(|column| {
        sample.mostly(column, is_span_tag)
            && sample.tokens.iter().any(|fields| fields[column].len() > 2 || fields[column] == "O")
    });
    let has_sentences =
        sample.breaks > 0 && lines < 200 * sample.breaks && lines * 2 > 3 * sample.breaks;
    let is_asked = options.task.is_some_and(Task::is_sequence);
    match (has_header, syntax.separator) {
        _ if sample.has_documents || sample.is_conllu() => true,
        // Without empty lines, a column of the table tells the sentences apart.
        (true, _) => {
            sample.breaks > 0
                && (has_span_tags || is_asked || (has_sentences && names_tokens(sample)))
        }
        (false, b' ') if syntax.width == 1 => {
            options.allow_unlabelled && sample.misfits == 0 && (has_sentences || is_asked)
        }
        (false, b' ') => has_span_tags || has_sentences || (is_asked && !options.allow_unlabelled),
        (false, _) => has_span_tags || has_sentences || is_asked,
    }
}

fn names_tokens(sample: &Sample) -> bool {
    sample
        .tokens
        .first()
        .is_some_and(|header| header.iter().any(|name| crate::columns::TOKENS.matches(name)))
}
