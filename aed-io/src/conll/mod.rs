//! One token per line with its tags in columns: CoNLL in its dialects, and CoNLL-U.

mod syntax;

use aed_core::Target;
use foldhash::HashSet;

pub(crate) use self::syntax::Sample;
use self::syntax::{Line, Syntax};
use crate::Format;
use crate::columns::{LABEL, TEXT, TOKENS};
use crate::draft::{Draft, Shape};
use crate::error::{Parsed, Problem, quoted};
use crate::file::{Layout, Record};
use crate::patch::{Patches, end_of, range_of, spanning};
use crate::tags::{is_span_tag, span_type};
use crate::wanted::Wanted;

const CONLLU_COLUMNS: &str = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC";

#[derive(Debug)]
pub(crate) struct Columns {
    format: Format,
    syntax: Syntax,
    token: usize,
    label: Option<usize>,
    description: String,
}

pub(crate) fn read(text: &str, format: Format, draft: &mut Draft) -> Parsed<Columns> {
    let (body, header) = skip_heading(text, draft);
    let sample = Sample::of(body);
    let columns =
        Columns::choose(&sample, format, header, draft).map_err(|problem| problem.within(body))?;
    draft.shape = Shape::Tags;
    draft.blank = (columns.format == Format::ConllU).then_some("_");

    // A token's line has at least four bytes, so empty lines cannot ask for much room.
    let lines = memchr::memchr_iter(b'\n', body.as_bytes()).count();
    draft.reserve(body.len(), lines.min(body.len() / 4) + 1);
    let (mut fields, mut words) = (Vec::new(), Vec::new());
    let (mut start, mut end, mut in_document_header) = (0, 0, false);
    let end_sentence = |draft: &mut Draft, words: &mut Vec<&str>, record: &str| {
        if !words.is_empty() {
            draft.texts.push_words(words.drain(..));
            draft.end_item(record, true);
        }
    };
    while end < body.len() {
        let (line_start, (line, kind)) =
            (end, columns.syntax.first_line(&body[end..], &mut fields));
        end += line.len();
        match kind {
            Line::Token => {
                if fields.len() != columns.syntax.width {
                    columns.check_width(line, &fields)?;
                }
                // GermEval's files can lack the empty line before a sentence.
                if columns.syntax.is_indexed && fields[0] == "1" && words.len() > 1 {
                    end_sentence(draft, &mut words, &body[start..line_start]);
                    start = line_start;
                }
                words.push(unquoted(fields[columns.token], columns.syntax.separator));
                draft.tag(
                    columns.label.and_then(|column| fields.get(column)).unwrap_or(&""),
                    line,
                )?;
            }
            Line::Blank => {
                end_sentence(draft, &mut words, &body[start..end]);
                start = end;
            }
            Line::DocumentStart => {
                end_sentence(draft, &mut words, &body[start..line_start]);
                draft.texts.start_document();
                start = end;
            }
            // What is said about a document must outlive its first sentence.
            Line::Comment if words.is_empty() => match line[1..].trim_ascii_start() {
                comment if comment.starts_with("newdoc") => {
                    draft.texts.start_document();
                    (start, in_document_header) = (end, true);
                }
                comment
                    if comment.starts_with("sent_id")
                        && std::mem::take(&mut in_document_header) =>
                {
                    start = line_start
                }
                _ => {}
            },
            Line::Comment | Line::NotAWord => {}
        }
    }
    end_sentence(draft, &mut words, &body[start..]);
    Ok(columns)
}

/// A spreadsheet writes the token `"` as `""""`.
#[inline]
fn unquoted(token: &str, separator: u8) -> &str {
    if token == "\"\"\"\"" || (token == "\"\"" && matches!(separator, b',' | b';')) {
        "\""
    } else {
        token
    }
}

/// The text below any title and header, and the header's names.
fn skip_heading<'a>(text: &'a str, draft: &mut Draft) -> (&'a str, Option<Vec<String>>) {
    let sample = Sample::of(text);
    let syntax = sample.syntax;
    let span_columns =
        Vec::from_iter((1..syntax.width).filter(|&column| sample.mostly(column, is_span_tag)));
    let (mut body, mut fields) = (text, Vec::new());
    let mut lines = text.split_inclusive('\n').take(30).peekable();
    while let Some(line) = lines.next() {
        match syntax.classify(line, &mut fields) {
            Line::Blank | Line::Comment => continue,
            Line::DocumentStart | Line::NotAWord => break,
            Line::Token => {}
        }
        let rest = &text[range_of(line, text).end..];
        let names_token = fields.iter().any(|field| TOKENS.matches(field) || TEXT.matches(field));
        let tag_recurs = || sample.tokens.iter().skip(1).any(|other| other.last() == fields.last());
        let is_header =
            names_token && fields.iter().any(|field| LABEL.matches(field)) && !tag_recurs();
        if fields.len() == syntax.width && draft.options.header.unwrap_or(is_header) {
            return (rest, Some(fields.iter().map(|&field| field.to_owned()).collect()));
        }
        // A title may happen to have as many words as there are columns, but not their tags.
        let stands_alone = lines.peek().is_some_and(|next| next.trim_ascii().is_empty());
        let lacks_separator =
            syntax.separator != b' ' && !line.as_bytes().contains(&syntax.separator);
        let lacks_tag = |&column: &usize| fields.get(column).is_none_or(|tag| !is_span_tag(tag));
        let is_title = fields.len() != syntax.width
            || (syntax.width > 1
                && (lacks_separator || span_columns.iter().any(lacks_tag))
                && (stands_alone || !tag_recurs()));
        if !is_title {
            if syntax.width > 1
                && span_columns.is_empty()
                && !syntax.is_indexed
                && sample.tokens.len() > 100
                && !tag_recurs()
            {
                draft.notes.say("the first line has a rare label and is read as a token; if it is a title, remove it");
            }
            break;
        }
        draft.notes.count("lines above the first sentence, skipped", line);
        body = rest;
    }
    (body, None)
}

impl Columns {
    fn choose(
        sample: &Sample,
        format: Format,
        header: Option<Vec<String>>,
        draft: &mut Draft,
    ) -> Parsed<Self> {
        let (syntax, options) = (sample.syntax, draft.options);
        let is_conllu = sample.is_conllu() || (format == Format::ConllU && syntax.width == 10);
        let syntax = Syntax { is_indexed: syntax.is_indexed || is_conllu, ..syntax };
        let numbers = || Vec::from_iter((1..=syntax.width).map(|number| number.to_string()));
        let names = match header.filter(|names| names.len() == syntax.width) {
            _ if is_conllu => CONLLU_COLUMNS.split(' ').map(str::to_owned).collect(),
            names => names.unwrap_or_else(numbers),
        };
        let token = TOKENS
            .find(&names, options.text_column.as_deref())?
            .unwrap_or(usize::from(syntax.is_indexed));
        let last = syntax.width - 1;
        let types = |column: usize| {
            HashSet::from_iter(sample.tokens.iter().filter_map(|fields| span_type(fields[column])))
        };
        let has_spans = |column: usize| column > token && sample.mostly(column, is_span_tag);
        let label = match LABEL.find(&names, options.label_column.as_deref())? {
            Some(column) => Some(column),
            None if last <= token && options.allow_unlabelled => None,
            None if last <= token => {
                return Err(Problem::new("the lines have tokens, but no column of labels"));
            }
            // A second column with the same types holds the spans nested in those of the first.
            None if has_spans(last)
                && has_spans(last - 1)
                && types(last)
                    .iter()
                    .all(|kind| syntax.is_indexed || types(last - 1).contains(kind))
                && (syntax.is_indexed || !types(last).is_empty()) =>
            {
                let nested = last + 1;
                draft.notes.say_unread(format!(
                    "column {nested} holds nested spans; check them with --label-column {nested}"
                ));
                Some(last - 1)
            }
            None => (token + 1..=last).rev().find(|&column| has_spans(column)).or(Some(last)),
        };
        if label == Some(token) {
            return Err(Problem::new("the tokens and the labels cannot be the same column"));
        }
        let title = |column: usize| match names[column].parse::<usize>() {
            Ok(_) => format!("column {}", column + 1),
            Err(_) => names[column].clone(),
        };
        let labels =
            label.map_or("no labels".to_owned(), |column| format!("labels in {}", title(column)));
        let format = if is_conllu { Format::ConllU } else { Format::Conll };
        Ok(Self {
            format,
            syntax,
            token,
            label,
            description: format!("tokens in {}, {labels}", title(token)),
        })
    }

    /// Lets a line pass if it only stops early, so that no field can be in the wrong column.
    #[cold]
    fn check_width(&self, line: &str, fields: &[&str]) -> Parsed<()> {
        let (found, Syntax { width, separator, .. }) = (fields.len(), self.syntax);
        if found > self.token && found < width && (separator != b' ' || found == self.token + 1) {
            return Ok(());
        }
        let hint = if separator == b' ' && found > width {
            "; tokens with spaces need tabs between the columns"
        } else {
            ""
        };
        let shown = quoted(line.trim_ascii());
        Err(Problem::at(
            line,
            format!("{shown} has {found} columns, but the other lines have {width}{hint}"),
        ))
    }

    /// For each token of a record, its fields.
    fn tokens<'a>(&self, record: &Record<'a>) -> impl Iterator<Item = (&'a str, Vec<&'a str>)> {
        record.text.lines().filter_map(|line| {
            let mut fields = Vec::new();
            (self.syntax.classify(line, &mut fields) == Line::Token).then_some((line, fields))
        })
    }
}

impl Layout for Columns {
    fn format(&self) -> Format {
        self.format
    }

    fn describe(&self) -> String {
        self.description.clone()
    }

    fn locate<'a>(&self, record: &Record<'a>, target: Target) -> Option<&'a str> {
        let run = target.tokens().unwrap_or(0..1);
        let tags = self.tokens(record).skip(run.start).take(run.len());
        let tags = tags.map(|(line, fields)| {
            self.label.and_then(|column| fields.get(column).copied()).unwrap_or(line)
        });
        let tags = Vec::from_iter(tags);
        Some(spanning(tags.first()?, tags.last()?, record.text))
    }

    fn edit(&self, record: &Record, wanted: &Wanted, patches: &mut Patches) -> Parsed<()> {
        let (Wanted::Tags(tags), Some(column)) = (wanted, self.label) else {
            return Err(Problem::new("the file has no column for labels"));
        };
        let separator = char::from(self.syntax.separator);
        for ((line, fields), tag) in self.tokens(record).zip(tags) {
            let Some(tag) = tag.as_ref().filter(|tag| fields.get(column) != Some(&tag.as_str()))
            else {
                continue;
            };
            let breaks_line =
                tag.contains([separator, '\t', '\n', '\r']) || tag.trim_ascii() != tag;
            let leaves_gap = separator == ' '
                && fields.len() < self.syntax.width
                && self.syntax.width > self.token + 2;
            if breaks_line || leaves_gap {
                return Err(Problem::at(
                    line,
                    format!("{} cannot be written in this column", quoted(tag)),
                ));
            }
            match fields.get(column) {
                Some(old) => patches.replace(old, tag),
                None => {
                    let kept = line.trim_end_matches([separator, ' ', '\r']);
                    let gap = separator.to_string().repeat(column + 1 - fields.len());
                    let padding = spanning(end_of(kept), line.trim_end_matches('\r'), line);
                    patches.replace(padding, gap + tag);
                }
            }
        }
        Ok(())
    }
}
