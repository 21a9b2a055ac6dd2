//! Several labels in one cell: `a|b`, `room:POS; food:NEG`, or a list as JSON or Python prints it.

use crate::error::{Parsed, Problem, quoted};
use crate::wanted::Mark;

/// What stands between a class and its label.
const PAIR: char = ':';

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ListStyle {
    /// The separator with any space after it, and whether entries are `class:label`.
    Separated { separator: String, pairs: bool },
    /// In brackets, with this quote around names; none around numbers.
    Bracketed { quote: Option<char> },
}

impl ListStyle {
    /// The style of cells that are all lists in brackets.
    pub fn bracketed(cells: &[&str]) -> Option<Self> {
        let is_list = |cell: &&str| cell.starts_with('[') && cell.ends_with(']');
        let quote = cells.iter().find_map(|cell| cell.chars().find(|c| matches!(c, '"' | '\'')));
        let holds_several =
            quote.is_some() || cells.iter().any(|cell| cell.contains(',') || *cell == "[]");
        (holds_several && cells.iter().all(is_list)).then_some(Self::Bracketed { quote })
    }

    /// The style of cells with one of the usual separators.
    pub fn separated(cells: &[&str], pairs: bool) -> Option<Self> {
        let uses = |separator: &str| cells.iter().filter(|cell| cell.contains(separator)).count();
        let separator = ["|", ";", ","].into_iter().find(|separator| uses(separator) > 0)?;
        let spaced = [format!(" {separator} "), format!("{separator} ")];
        let spaced = spaced.into_iter().find(|spaced| uses(spaced) * 2 > uses(separator));
        let separator = spaced.unwrap_or_else(|| separator.to_owned());
        Some(Self::Separated { separator, pairs })
    }

    pub fn parse(&self, cell: &str) -> Parsed<Vec<Mark>> {
        let Self::Separated { separator, pairs } = self else {
            let problem = || Problem::new(format!("{} is not a list of labels", quoted(cell)));
            return parse_brackets(cell.trim()).ok_or_else(problem);
        };
        let bare = if separator.trim().is_empty() { separator } else { separator.trim() };
        let entries = cell.split(bare).map(str::trim).filter(|entry| !entry.is_empty());
        let mark = |entry: &str| match entry.rsplit_once(PAIR) {
            _ if !pairs => Ok(Mark { name: entry.to_owned(), value: None }),
            Some((class, label)) => {
                Ok(Mark { name: class.trim().into(), value: Some(label.trim().into()) })
            }
            None => {
                Err(Problem::new(format!("{} is not of the form class{PAIR}label", quoted(entry))))
            }
        };
        entries.map(mark).collect()
    }

    /// Fails if a label would not read back, as when it contains the separator.
    pub fn write(&self, marks: &[&Mark]) -> Parsed<String> {
        let cell = match self {
            Self::Separated { separator, .. } => {
                let entry = |mark: &&Mark| match &mark.value {
                    Some(label) => format!("{}{PAIR}{label}", mark.name),
                    None => mark.name.clone(),
                };
                Vec::from_iter(marks.iter().map(entry)).join(separator)
            }
            Self::Bracketed { quote } => {
                let word = |text: &str| match quote {
                    None if text.parse::<f64>().is_ok() => text.to_owned(),
                    Some('\'') if !text.contains(['\'', '\\']) => format!("'{text}'"),
                    _ => serde_json::Value::from(text).to_string(),
                };
                let entry = |mark: &&Mark| match &mark.value {
                    Some(label) => format!("[{}, {}]", word(&mark.name), word(label)),
                    None => word(&mark.name),
                };
                format!("[{}]", Vec::from_iter(marks.iter().map(entry)).join(", "))
            }
        };
        if !self.parse(&cell).is_ok_and(|read| read.iter().eq(marks.iter().copied())) {
            return Err(Problem::new(format!(
                "{} would not read back as the same labels",
                quoted(&cell)
            )));
        }
        Ok(cell)
    }
}

fn parse_brackets(cell: &str) -> Option<Vec<Mark>> {
    if cell.is_empty() {
        return Some(Vec::new());
    }
    let mut rest = cell.strip_prefix('[')?.strip_suffix(']')?;
    let mut marks = Vec::new();
    while !skip_separators(&mut rest).is_empty() {
        if let Some(inside) = rest.strip_prefix(['[', '(']) {
            rest = inside;
            marks.push(Mark { name: word(&mut rest)?, value: Some(word(&mut rest)?) });
            rest = rest.trim_start().strip_prefix([']', ')'])?;
        } else {
            marks.push(Mark { name: word(&mut rest)?, value: None });
        }
    }
    Some(marks)
}

fn skip_separators<'a>(rest: &mut &'a str) -> &'a str {
    *rest = rest.trim_start_matches([',', ' ', '\n']);
    rest
}

/// Takes a quoted or bare word off the front.
fn word(rest: &mut &str) -> Option<String> {
    let text = skip_separators(rest);
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let word = strings.next()?.ok()?;
        *rest = &text[strings.byte_offset()..];
        return Some(word);
    }
    let (word, after) = match text.strip_prefix('\'') {
        Some(inside) => inside.split_once('\'')?,
        None => text.split_at(text.find([',', ']', ')']).unwrap_or(text.len())),
    };
    *rest = after;
    (after.len() < text.len()).then(|| word.trim().to_owned())
}
