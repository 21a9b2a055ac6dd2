//! From one format or tag scheme to another.

mod records;
mod rows;

use std::path::Path;

use aed_core::Task;
use aed_task::{Annotation, Corpus, Scheme, Span};

use crate::error::{Parsed, Problem};
use crate::source::gzip;
use crate::{CorpusFile, Error, Format, ReadOptions, Result, read_bytes};

/// What to convert a corpus to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConvertOptions {
    /// The format; by default the one that the output's name suggests, or else the input's.
    pub format: Option<Format>,
    /// The scheme of span tags; by default the input's, or else BIO2.
    pub scheme: Option<Scheme>,
    /// Go ahead although the input has labels that were not read, such as those of other annotators.
    pub skip_unread: bool,
}

/// A converted corpus.
#[derive(Clone, Debug)]
pub struct Converted {
    /// The new file, compressed if its name ends in `.gz`.
    pub bytes: Vec<u8>,
    /// Its format.
    pub format: Format,
}

/// The corpus as the content of a file named `output`.
///
/// A change of scheme alone touches only the tags. A change of format carries over the texts and
/// the labels, and no other column. Its result is read back, and refused if any label differs.
pub fn convert(file: &CorpusFile, output: &Path, options: &ConvertOptions) -> Result<Converted> {
    let (corpus, source) = (file.corpus(), file.source());
    let format = options.format.or(Format::of_path(output)).unwrap_or(file.format());
    if options.scheme.is_some() && corpus.task() != Task::Span {
        return Err(Error::content(
            file.path(),
            format!("a tag scheme needs spans, and the task is {}", corpus.task()),
        ));
    }
    let has_offsets =
        matches!(format, Format::LabelStudio | Format::Doccano | Format::Prodigy | Format::Spacy);
    if options.scheme.is_some() && has_offsets {
        return Err(Error::content(
            output,
            format!("{} has spans by offset, not tags in a scheme", format.title()),
        ));
    }
    let bytes = if format == file.format() && (options.scheme.is_none() || file.scheme().is_some())
    {
        file.in_scheme(options.scheme)?
    } else {
        if let Some(note) = file.unread().filter(|_| !options.skip_unread) {
            let problem = format!(
                "converting would lose labels ({}); to accept that, pass --skip-unread",
                note.message
            );
            return Err(Error::Content { path: file.path().to_owned(), line: note.line, problem });
        }
        let writer = Writer { file, corpus, scheme: options.scheme.or(file.scheme()) };
        let bytes = writer.write(format).map_err(|problem| source.error(problem))?;
        writer.check(output, format, &bytes).map_err(|problem| source.error(problem))?;
        bytes
    };
    let compresses =
        output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let bytes = if compresses {
        gzip(&bytes).map_err(|problem| Error::content(output, problem.message))?
    } else {
        bytes
    };
    Ok(Converted { bytes, format })
}

struct Writer<'a> {
    file: &'a CorpusFile,
    corpus: &'a Corpus,
    /// None if the spans are to stay offsets wherever the format allows.
    scheme: Option<Scheme>,
}

impl Writer<'_> {
    fn write(&self, format: Format) -> Parsed<Vec<u8>> {
        let task = self.corpus.task();
        let fits = match format {
            Format::Conll => task.is_sequence(),
            Format::ConllU => task == Task::Token,
            Format::FastText => matches!(task, Task::Text | Task::MultiLabel),
            Format::LabelStudio | Format::Doccano | Format::Prodigy | Format::Spacy => {
                !matches!(task, Task::Token | Task::Aspect)
            }
            Format::Lines => false,
            _ => true,
        };
        if !fits {
            return Err(Problem::new(format!(
                "{} has no place for the labels of the {task} task",
                format.title()
            )));
        }
        Ok(match format {
            Format::Conll | Format::ConllU => self.columns(format == Format::ConllU)?.into(),
            Format::FastText => self.fasttext().into(),
            Format::Csv => self.table(b',')?.into(),
            Format::Tsv => self.table(b'\t')?.into(),
            #[cfg(feature = "xlsx")]
            Format::Xlsx => crate::xlsx::create(&self.table(b',')?)?,
            #[cfg(not(feature = "xlsx"))]
            Format::Xlsx => return Err(crate::source::missing_feature("xlsx")),
            #[cfg(feature = "parquet")]
            Format::Parquet => {
                crate::parquet::create(&self.parquet_schema(), &self.records(format)?)?
            }
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => return Err(crate::source::missing_feature("parquet")),
            Format::Json | Format::LabelStudio => {
                format!("[\n{}\n]\n", self.records(format)?.join(",\n")).into()
            }
            _ => (self.records(format)?.join("\n") + "\n").into(),
        })
    }

    /// One tag for each token of an item; empty where there is none.
    fn tags(&self, item: usize) -> Parsed<Vec<String>> {
        let corpus = self.corpus;
        let spans = Vec::from_iter(corpus.instances()[item].iter().filter_map(|instance| {
            let run = instance.target.tokens()?;
            Some(Span {
                start: run.start as u32,
                end: run.end as u32,
                label: &corpus.labels()[instance.label],
            })
        }));
        let mut tags = vec![String::new(); corpus.texts().tokens()[item].len()];
        if corpus.task() == Task::Span && corpus.is_labelled(item) {
            let encoded = self.scheme.unwrap_or(Scheme::Bio).encode(&spans, tags.len());
            return encoded.map_err(|cause| {
                self.file.problem(item, format!("converting would lose a label: {cause}"))
            });
        }
        spans.iter().for_each(|span| tags[span.start as usize] = span.label.to_owned());
        Ok(tags)
    }

    /// The labels of a whole text, or its classes.
    fn names(&self, item: usize) -> impl Iterator<Item = String> {
        self.corpus.annotations(item).into_iter().filter_map(|annotation| match annotation {
            Annotation::Text { label: name } | Annotation::Class { class: name, .. } => Some(name),
            _ => None,
        })
    }

    /// Fails unless the new file reads back to the same labels on the same words.
    fn check(&self, output: &Path, format: Format, bytes: &[u8]) -> Parsed<()> {
        let (old, title) = (self.corpus, format.title());
        let options = ReadOptions {
            format: Some(format),
            task: Some(old.task()),
            scheme: self.scheme,
            ..ReadOptions::default()
        };
        let unreadable = |error| {
            Problem::new(format!(
                "{title} cannot hold this corpus, which would not read back: {error}"
            ))
        };
        let new = read_bytes(output, bytes.to_vec(), &options).map_err(unreadable)?;
        let new = new.corpus();
        match (0..old.len())
            .find(|&item| item >= new.len() || meaning(old, item) != meaning(new, item))
        {
            Some(item) => Err(self.file.problem(
                item,
                format!("converting would lose a label: {title} cannot hold this item as it is"),
            )),
            None if new.len() > old.len() => {
                Err(Problem::new(format!("{title} would split an item in two")))
            }
            None => Ok(()),
        }
    }
}

/// An item's annotations in a form that does not depend on how its text is cut into tokens.
fn meaning(corpus: &Corpus, item: usize) -> Vec<Annotation> {
    let mut annotations = corpus.annotations(item);
    let lengths = corpus
        .texts()
        .words(item)
        .map(|word| word.chars().filter(|c| !c.is_whitespace()).count() as u32);
    let before = Vec::from_iter([0].into_iter().chain(lengths).scan(0, |sum, length| {
        *sum += length;
        Some(*sum)
    }));
    for annotation in &mut annotations {
        if let Annotation::Span { start, end, .. } = annotation {
            (*start, *end) = (before[*start as usize], before[*end as usize]);
        }
    }
    annotations
}
