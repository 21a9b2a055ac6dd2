//! One text per line, with fastText's `__label__` words or without labels.

use aed_core::Target;

use crate::Format;
use crate::draft::Draft;
use crate::error::{Parsed, Problem, quoted};
use crate::file::{Layout, Record};
use crate::patch::{Patches, end_of, range_of};
use crate::wanted::{Mark, Wanted, pair_marks};

pub(crate) const PREFIX: &str = "__label__";

#[derive(Debug)]
pub(crate) struct Lines(Format);

/// The label words of a line, with their prefix. fastText accepts them anywhere.
pub(crate) fn label_words(line: &str) -> impl Iterator<Item = &str> {
    let starts = line.match_indices(PREFIX).map(|(start, _)| start);
    let words =
        starts.filter(|&start| start == 0 || line.as_bytes()[start - 1].is_ascii_whitespace());
    let words = words.filter_map(|start| line[start..].split_ascii_whitespace().next());
    words.filter(|word| word.len() > PREFIX.len())
}

/// A word with the space that goes when the word does.
fn with_space<'a>(word: &str, line: &'a str) -> &'a str {
    let range = range_of(word, line);
    &line[range.start..range.end + usize::from(line[range.end..].starts_with([' ', '\t']))]
}

pub(crate) fn read(text: &str, format: Format, draft: &mut Draft) -> Parsed<Lines> {
    for line in text.split_inclusive('\n').filter(|line| !line.trim_ascii().is_empty()) {
        let (mut rest, mut annotated) = (Patches::new(line), false);
        for word in label_words(line).filter(|_| format == Format::FastText) {
            draft.mark(Target::Text, &word[PREFIX.len()..], word)?;
            rest.replace(with_space(word, line), "");
            annotated = true;
        }
        draft.push_text(rest.apply().trim_ascii())?;
        draft.end_item(line, annotated);
    }
    Ok(Lines(format))
}

impl Layout for Lines {
    fn format(&self) -> Format {
        self.0
    }

    fn describe(&self) -> String {
        String::new()
    }

    fn locate<'a>(&self, record: &Record<'a>, target: Target) -> Option<&'a str> {
        let class = record.class(target);
        let mut labels = label_words(record.text).map(|word| &word[PREFIX.len()..]);
        labels.find(|label| class.as_ref().is_none_or(|class| class.eq_ignore_ascii_case(label)))
    }

    fn edit(&self, record: &Record, wanted: &Wanted, patches: &mut Patches) -> Parsed<()> {
        let (Wanted::Marks(marks), Format::FastText) = (wanted, self.0) else {
            return Err(Problem::new("the file has no place for these labels"));
        };
        if let Some(mark) =
            marks.iter().find(|m| m.value.is_some() || m.name.contains(char::is_whitespace))
        {
            return Err(Problem::new(format!("{} cannot be a fastText label", quoted(&mark.name))));
        }
        let words = Vec::from_iter(label_words(record.text));
        let old =
            words.iter().map(|word| Mark { name: word[PREFIX.len()..].to_owned(), value: None });
        let (successors, added) = pair_marks(&Vec::from_iter(old), marks);
        for (word, successor) in words.iter().zip(successors) {
            match successor {
                Some(new) => patches.replace(&word[PREFIX.len()..], &marks[new].name),
                None => patches.replace(with_space(word, record.text), ""),
            }
        }
        for new in added {
            match words.last() {
                Some(last) => {
                    patches.replace(end_of(last), format!(" {PREFIX}{}", marks[new].name))
                }
                None => patches.replace(&record.text[..0], format!("{PREFIX}{} ", marks[new].name)),
            }
        }
        Ok(())
    }
}
