//! From labels as a file writes them to the labels of a corpus, and back.

use std::cmp::Reverse;

use aed_core::{Fault, FaultKind, LabelId, LabelSet, Target};
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Parsed, Place, Problem, listed, quoted};
use crate::limits;

/// The distinct strings of a label column, in order of first appearance.
#[derive(Debug, Default)]
pub(crate) struct Written {
    short_ids: HashMap<ShortText, u32>,
    long_ids: HashMap<Box<str>, u32>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub text: String,
    pub count: usize,
    pub first: Option<Place>,
}

/// A text of up to 16 bytes as numbers, which compare much faster: its length, start and end.
type ShortText = (usize, u64, u64);

#[inline]
fn short_text(text: &[u8]) -> Option<ShortText> {
    let (start, end) = match *text {
        [] => (0, 0),
        [first, ..] if text.len() < 4 => {
            (first.into(), u16::from_le_bytes([text[text.len() / 2], text[text.len() - 1]]).into())
        }
        _ if text.len() < 8 => (
            u32::from_le_bytes(*text.first_chunk()?).into(),
            u32::from_le_bytes(*text.last_chunk()?).into(),
        ),
        _ if text.len() <= 16 => {
            (u64::from_le_bytes(*text.first_chunk()?), u64::from_le_bytes(*text.last_chunk()?))
        }
        _ => return None,
    };
    Some((text.len(), start, end))
}

impl Written {
    /// Counts one more use of `text`, which stands at `at`.
    #[inline(always)]
    pub fn count(&mut self, text: &str, at: &str) -> Parsed<u32> {
        let known = match short_text(text.as_bytes()) {
            Some(short) => self.short_ids.get(&short),
            None => self.long_ids.get(text),
        };
        let id = match known {
            Some(&id) => id,
            None => self.add(text, at)?,
        };
        self.entries[id as usize].count += 1;
        Ok(id)
    }

    #[cold]
    fn add(&mut self, text: &str, at: &str) -> Parsed<u32> {
        if self.entries.len() == limits::LABELS {
            return Err(self.too_many(format!("over the limit of {}", limits::LABELS)).within(at));
        }
        let id = self.entries.len() as u32;
        match short_text(text.as_bytes()) {
            Some(short) => self.short_ids.insert(short, id),
            None => self.long_ids.insert(text.into(), id),
        };
        self.entries.push(Entry { text: text.to_owned(), count: 0, first: Some(Place::of(at)) });
        Ok(id)
    }

    /// Fails if nearly every label is used once, as in a column of ids or of texts.
    pub fn check_not_unique(&self) -> Parsed<()> {
        let (distinct, uses) =
            (self.entries.len(), self.entries.iter().map(|e| e.count).sum::<usize>());
        if distinct > limits::UNIQUE_LABELS && distinct * 10 > uses * 9 {
            return Err(self.too_many(format!("{distinct} among {uses}")));
        }
        Ok(())
    }

    fn too_many(&self, how_many: String) -> Problem {
        Problem::new(format!(
            "there are too many distinct labels ({how_many}), such as {}. Is this a column of ids \
             or texts? Choose another with --label-column",
            listed(self.entries.iter().take(3).map(|entry| &entry.text))
        ))
    }
}

/// The integer that a label is, also when a spreadsheet or pandas has added `.0`.
pub(crate) fn integer(label: &str) -> Option<i64> {
    let label = label.trim();
    label.strip_suffix(".0").unwrap_or(label).parse().ok()
}

/// The names of integer labels, as the rows of a file pair them.
#[derive(Default)]
pub(crate) struct Pairing {
    names: Vec<String>,
    is_broken: bool,
}

impl Pairing {
    pub fn add(&mut self, number: &str, name: &str) {
        match integer(number).map(usize::try_from) {
            Some(Ok(number)) if number < limits::LABELS => {
                self.names.resize(self.names.len().max(number + 1), String::new());
                if self.names[number].is_empty() {
                    name.clone_into(&mut self.names[number]);
                }
                self.is_broken |= self.names[number] != name;
            }
            _ => self.is_broken |= !matches!(number.trim(), "" | "-1"),
        }
    }

    /// None unless each number has one name, and each name one number.
    pub fn finish(self) -> Option<Vec<String>> {
        let name = |(number, name): (usize, String)| {
            if name.is_empty() { number.to_string() } else { name }
        };
        let names = Vec::from_iter(self.names.into_iter().enumerate().map(name));
        let is_one_to_one = !self.is_broken && LabelSet::from_iter(&names).len() == names.len();
        (is_one_to_one && !names.is_empty()).then_some(names)
    }
}

/// Replaces integers by their names, and blanks what stands for "not annotated".
pub(crate) fn name_integers(
    entries: &mut [Entry],
    names: Option<&[String]>,
    is_ignored: impl Fn(&str) -> bool,
) -> Parsed<()> {
    for entry in entries {
        if let Some((names, number)) = names.zip(integer(&entry.text))
            && !is_ignored(entry.text.trim())
        {
            // Hugging Face marks the hidden labels of a test set with -1.
            let name =
                usize::try_from(number).map_or(Some(String::new()), |n| names.get(n).cloned());
            entry.text = name.ok_or_else(|| Problem {
                place: entry.first,
                message: format!("label {number} has no name: there are {} names", names.len()),
            })?;
        }
        if entry.text.trim().is_empty() || is_ignored(entry.text.trim()) {
            entry.text.clear();
        }
    }
    Ok(())
}

/// What one written string means.
#[derive(Clone, Debug)]
pub(crate) struct Meaning {
    /// None for a blank.
    pub label: Option<LabelId>,
    /// The string, if it is a slip for the label.
    misspelt: Option<String>,
}

/// The labels of a file, with variants in case and spacing folded into the commonest.
#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    pub labels: LabelSet,
    pub meanings: Vec<Meaning>,
    /// For each label, the string that the file mostly has for it.
    usual: Vec<String>,
}

impl Vocabulary {
    /// Labels of up to `short` characters that are regularly used in two letter cases, such as the
    /// tags `Nc` and `NC`, stay apart.
    pub fn new(entries: &[Entry], short: usize) -> Self {
        let cleaned = |text: &str| {
            let text = text.trim();
            text.strip_suffix(".0").filter(|_| integer(text).is_some()).unwrap_or(text).to_owned()
        };
        let names = Vec::from_iter(entries.iter().map(|entry| cleaned(&entry.text)));
        let mut uses = HashMap::<&str, usize>::default();
        for (name, entry) in names.iter().zip(entries) {
            *uses.entry(name).or_default() += entry.count;
        }

        let mut by_frequency = Vec::from_iter(0..entries.len());
        by_frequency.sort_by_key(|&i| (Reverse(uses[&*names[i]]), Reverse(entries[i].count)));
        let mut leaders = vec![0; entries.len()];
        let (mut of_folded, mut of_name) = (HashMap::default(), HashMap::default());
        for index in by_frequency {
            let name = &*names[index];
            let commonest =
                *of_folded.entry(String::from_iter(name.to_lowercase().nfc())).or_insert(index);
            let regular = uses[name] >= 3 && uses[name] * 20 >= uses[&*names[commonest]];
            let stands_alone = regular && name.chars().count() <= short;
            leaders[index] =
                *of_name.entry(name).or_insert(if stands_alone { index } else { commonest });
        }

        let mut vocabulary = Self::default();
        for ((entry, name), leader) in entries.iter().zip(&names).zip(leaders) {
            let label = (!name.is_empty()).then(|| vocabulary.labels.intern(&names[leader]));
            if vocabulary.usual.len() < vocabulary.labels.len() {
                vocabulary.usual.push(entries[leader].text.clone());
            }
            let is_padded = entry.text != entry.text.trim() && entry.text != entries[leader].text;
            let is_slip = label.is_some() && (*name != names[leader] || is_padded);
            vocabulary
                .meanings
                .push(Meaning { label, misspelt: is_slip.then(|| entry.text.clone()) });
        }
        vocabulary
    }

    pub fn label(&self, written: u32) -> Option<LabelId> {
        self.meanings[written as usize].label
    }

    /// The fault of writing this string at a target, if it is a slip.
    pub fn fault(&self, written: u32, item: usize, target: Target) -> Option<Fault> {
        let Meaning { label, misspelt } = &self.meanings[written as usize];
        let (found, expected) = (misspelt.clone()?, self.labels[(*label)?].to_owned());
        Some(Fault { item: item as u32, target, kind: FaultKind::Spelling, found, expected })
    }

    /// How the file writes a label; a new one is written as it is.
    pub fn usual<'a>(&'a self, label: &'a str) -> &'a str {
        self.labels.id(label).map_or(label, |id| &self.usual[id as usize])
    }
}

/// The integer that stands for a label, in a file that numbers its labels.
pub(crate) fn number_of(label: &str, names: &[String]) -> Parsed<String> {
    let number = names.iter().position(|name| name == label).ok_or_else(|| {
        let (label, names) = (quoted(label), listed(names));
        Problem::new(format!("the file's labels are numbers, and {label} is not among {names}"))
    })?;
    Ok(number.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_that_differ_in_any_one_byte_stay_apart() {
        let (mut written, mut distinct) = (Written::default(), 0);
        for length in 0..20 {
            for changed in 0..=length {
                let label =
                    String::from_iter((0..length).map(|at| if at == changed { 'b' } else { 'a' }));
                for _ in 0..2 {
                    assert_eq!(written.count(&label, &label).ok(), Some(distinct));
                }
                distinct += 1;
            }
        }
    }
}
