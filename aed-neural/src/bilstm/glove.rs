//! Word vectors as text: on each line a word and its numbers, with spaces between them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use aed_core::{Error, Result};
use foldhash::{HashMap, HashSet};
use ndarray::{Array2, ArrayView1};

use crate::ModelError;

/// One row for each word: its own vector, or that of its lower case, or zeros.
///
/// Only the lines of these words are parsed. A first line of two counts, as word2vec and fastText
/// write it, is skipped.
pub(super) fn read(file: &Path, words: &[&str]) -> Result<Array2<f32>> {
    let lowered = Vec::from_iter(words.iter().map(|word| word.to_lowercase()));
    let wanted: HashSet<&[u8]> = words
        .iter()
        .map(|word| word.as_bytes())
        .chain(lowered.iter().map(String::as_bytes))
        .collect();
    let (mut found, mut width) = (HashMap::<&[u8], Vec<f32>>::default(), 0);
    let io = |error| ModelError::io(file, error);
    for (at, line) in BufReader::new(File::open(file).map_err(io)?).split(b'\n').enumerate() {
        let line = line.map_err(io)?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
        let Some(word) = fields.next() else { continue };
        let known = wanted.get(word).filter(|word| !found.contains_key(*word));
        if width > 0 && known.is_none() {
            continue;
        }
        let number = |field: &[u8]| {
            str::from_utf8(field).ok()?.parse().ok().filter(|value: &f32| value.is_finite())
        };
        let numbers = Vec::from_iter(fields.map(number));
        let is_header = width == 0 && numbers.len() == 1 && word.iter().all(u8::is_ascii_digit);
        // Some files have entries of several words, such as ". . .", which no token can match.
        let is_phrase = width > 0 && numbers.len() > width && numbers[0].is_none();
        if is_header || is_phrase {
            continue;
        }
        width = if width == 0 { numbers.len() } else { width };
        let vector = numbers.into_iter().collect::<Option<Vec<_>>>();
        let Some(vector) = vector.filter(|vector| vector.len() == width && width > 0) else {
            let count = if at == 0 { "its".into() } else { width.to_string() };
            let (file, line) = (file.display(), at + 1);
            return Err(Error::Input(format!(
                "{file}, line {line}: expected a word and {count} numbers"
            )));
        };
        found.extend(known.map(|&word| (word, vector)));
    }
    if width == 0 {
        return Err(Error::Input(format!("{} holds no word vectors", file.display())));
    }
    let mut vectors = Array2::zeros((words.len(), width));
    for ((mut row, word), lowered) in vectors.rows_mut().into_iter().zip(words).zip(&lowered) {
        if let Some(vector) = found.get(word.as_bytes()).or_else(|| found.get(lowered.as_bytes())) {
            row.assign(&ArrayView1::from(vector));
        }
    }
    Ok(vectors)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn read_text(text: &str) -> Result<Array2<f32>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read(file.path(), &["Cat", "Dog", "eel", "."])
    }

    #[test]
    fn words_fall_back_to_lower_case_and_then_to_zeros() {
        let expected = array![[1.0, 2.0], [5.0, 6.0], [0.0, 0.0], [7.0, 8.0]];
        let lines = "cat 1 2\ndog 3 4\nDog 5 6\n. . . 9 9\n. 7 8\n";
        assert_eq!(read_text(lines).unwrap(), expected);
        assert_eq!(
            read_text(&format!("\u{feff}5 2\n{}", lines.replace('\n', " \r\n"))).unwrap(),
            expected
        );
    }

    #[test]
    fn a_bad_line_is_named() {
        for lines in ["cat 1 2\ndog 3\n", "cat 1 2\ndog 3 NaN\n"] {
            let error = read_text(lines).unwrap_err().to_string();
            assert!(error.ends_with("line 2: expected a word and 2 numbers"), "{error}");
        }
        assert!(read_text("").unwrap_err().to_string().ends_with("holds no word vectors"));
    }
}
