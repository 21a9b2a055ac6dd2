//! Files with a gold and a noisy label side by side.

use std::path::Path;

use aed_task::Corpus;

use crate::columns::is_among;
use crate::conll::Sample;
use crate::error::{Parsed, Problem};
use crate::notes::Notes;
use crate::source::Source;
use crate::{CorpusFile, Format, ReadOptions, Result, detect, file, table};

/// Reads a file of three columns, as nessie has them: text or token, gold label, noisy label. A
/// header may give them another order.
///
/// Returns the file with its noisy labels, and the gold corpus. The two number their labels apart.
pub fn read_with_gold(path: &Path, options: &ReadOptions) -> Result<(CorpusFile, Corpus)> {
    let source = Source::open(path, options)?;
    let [text, gold, noisy] = columns(&source, options).map_err(|problem| source.error(problem))?;
    let number = |column: usize| Some((column + 1).to_string());
    let options =
        ReadOptions { text_column: number(text), label_column: number(noisy), ..options.clone() };
    let noisy = CorpusFile::parse(source, &options)?;
    let options =
        ReadOptions { label_column: number(gold), task: Some(noisy.corpus().task()), ..options };
    let gold = file::parse(noisy.source(), &options)?.1.corpus;
    Ok((noisy, gold))
}

fn columns(source: &Source, options: &ReadOptions) -> Parsed<[usize; 3]> {
    let names = match detect::format(source, options)? {
        Format::Conll => Sample::of(&source.text)
            .tokens
            .first()
            .into_iter()
            .flatten()
            .map(|&field| field.to_owned())
            .collect(),
        format @ (Format::Csv | Format::Tsv | Format::Xlsx) => {
            table::open(&source.text, format, options, &mut Notes::default())?.names
        }
        _ => Vec::new(),
    };
    if names.len() != 3 {
        return Err(Problem::new(
            "the file does not have the three columns of text, gold label and noisy label; name a \
             file of gold labels with --gold",
        ));
    }
    let find = |usual: &str| names.iter().position(|name| is_among(name, usual));
    let text = find("text sentence token word");
    let gold = find("gold goldlabel true truelabel truth clean cleanlabel");
    Ok(match text.zip(gold) {
        Some((text, gold)) => [text, gold, 3 - text - gold],
        None => [0, 1, 2],
    })
}
