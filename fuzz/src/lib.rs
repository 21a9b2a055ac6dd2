//! What the fuzz targets share. `docs/formats.md` says how to run them.

use std::path::Path;

use aed_core::{Target, Task};
use aed_io::{ConvertOptions, CorpusFile, Format, ReadOptions, convert, read_bytes};
use aed_task::{Annotation, Edit};

/// Reads the input under each name, then locates, edits, drops and converts what was read. The
/// input's length picks the options, so that a seed is an ordinary file.
pub fn exercise(names: &[&str], data: &[u8]) {
    let choice = data.len();
    let options = ReadOptions {
        task: Task::ALL.get(choice % 13).copied(),
        allow_unlabelled: choice.is_multiple_of(7),
        label_names: choice.is_multiple_of(3).then(|| ["O", "B-X", "I-X"].map(String::from).into()),
        ..ReadOptions::default()
    };
    for name in names.iter().map(Path::new) {
        let Ok(file) = read_bytes(name, data.to_vec(), &options) else { continue };
        assert_eq!(file.rewrite(&[]).unwrap(), data, "writing without edits changed the file");
        let corpus = file.corpus();
        for instance in corpus.instances().flatten().iter().take(20) {
            file.locate(instance.item as usize, instance.target);
        }
        file.locate(corpus.len() - 1, Target::Text);
        let item = choice % corpus.len();
        for annotations in [None, Some(Vec::new()), Some(other_annotations(&file, item))] {
            if let Ok(bytes) = file.rewrite(&[Edit { item: item as u32, annotations }]) {
                drop(read_bytes(name, bytes, &options));
            }
        }
        let format = Some(Format::ALL[choice % Format::ALL.len()]);
        drop(convert(&file, name, &ConvertOptions { format, scheme: None, skip_unread: true }));
    }
}

/// The next item's annotations, and one more.
fn other_annotations(file: &CorpusFile, item: usize) -> Vec<Annotation> {
    let corpus = file.corpus();
    let mut annotations = corpus.annotations((item + 1) % corpus.len());
    let (class, label) = ("new".to_owned(), "né\"w".to_owned());
    match corpus.task() {
        Task::Text | Task::Token => {}
        Task::Span => annotations.push(Annotation::Span { start: 0, end: 1, label }),
        Task::MultiLabel => annotations.push(Annotation::Class { class, label: None }),
        Task::Aspect => annotations.push(Annotation::Class { class, label: Some(label) }),
    }
    annotations
}
