//! Reading and writing through the public interface.

mod arrays;
mod columns;
#[cfg(all(feature = "gzip", feature = "parquet", feature = "xlsx"))]
mod containers;
mod convert;
mod exports;
mod offsets;
mod properties;
mod safety;
mod tables;
mod votes;

use std::path::{Path, PathBuf};

use aed_core::{Target, Task};
use aed_io::{CorpusFile, ReadOptions, read_bytes};
use aed_task::{Annotation, Edit};
use tempfile::TempDir;

fn open_with(name: &str, content: impl AsRef<[u8]>, options: &ReadOptions) -> CorpusFile {
    read_bytes(Path::new(name), content.as_ref().into(), options)
        .unwrap_or_else(|error| panic!("{error}"))
}

fn open(name: &str, content: impl AsRef<[u8]>) -> CorpusFile {
    open_with(name, content, &ReadOptions::default())
}

fn refusal_with(name: &str, content: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    match read_bytes(Path::new(name), content.as_ref().into(), options) {
        Ok(file) => panic!("read as {}: {:?}", file.description(), shown(&file)),
        Err(error) => error.to_string(),
    }
}

fn refusal(name: &str, content: impl AsRef<[u8]>) -> String {
    refusal_with(name, content, &ReadOptions::default())
}

#[track_caller]
fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

fn as_task(task: Task) -> ReadOptions {
    ReadOptions { task: Some(task), ..ReadOptions::default() }
}

fn labelled_in(column: &str) -> ReadOptions {
    ReadOptions { label_column: Some(column.into()), ..ReadOptions::default() }
}

/// Each item as `text => labels`, with `?` for an item that nobody annotated.
fn shown(file: &CorpusFile) -> Vec<String> {
    let (corpus, texts) = (file.corpus(), file.corpus().texts());
    let show = |item: usize| {
        let labels = corpus.annotations(item).into_iter().map(|annotation| match annotation {
            Annotation::Text { label } | Annotation::Token { label, .. } => label,
            Annotation::Span { start, end, label } => {
                format!("{}/{label}", texts.surface(item, Target::Span { start, end }))
            }
            Annotation::Class { class, label: None } => class,
            Annotation::Class { class, label: Some(label) } => format!("{class}:{label}"),
        });
        let labels =
            if corpus.is_labelled(item) { Vec::from_iter(labels).join(" ") } else { "?".into() };
        format!("{} => {labels}", texts.text(item))
    };
    (0..corpus.len()).map(show).collect()
}

fn notes(file: &CorpusFile) -> String {
    file.notes()
        .iter()
        .map(|note| format!("{}: {}\n", note.line.unwrap_or(0), note.message))
        .collect()
}

fn edit(item: u32, annotations: impl IntoIterator<Item = Annotation>) -> [Edit; 1] {
    [Edit { item, annotations: Some(annotations.into_iter().collect()) }]
}

fn edited(
    file: &CorpusFile,
    item: u32,
    annotations: impl IntoIterator<Item = Annotation>,
) -> String {
    String::from_utf8(file.rewrite(&edit(item, annotations)).unwrap()).unwrap()
}

fn dropping(items: &[u32]) -> Vec<Edit> {
    items.iter().map(|&item| Edit { item, annotations: None }).collect()
}

fn text(label: &str) -> Annotation {
    Annotation::Text { label: label.into() }
}

fn span(start: u32, end: u32, label: &str) -> Annotation {
    Annotation::Span { start, end, label: label.into() }
}

fn class(class: &str) -> Annotation {
    Annotation::Class { class: class.into(), label: None }
}

fn pair(class: &str, label: &str) -> Annotation {
    Annotation::Class { class: class.into(), label: Some(label.into()) }
}

/// A file in a folder that lasts as long as the first value.
fn saved(name: &str, content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    (folder, path)
}
