//! Random corpora of every task, in every format that can hold them.

use aed_io::{ConvertOptions, Format};
use aed_math::random::{Rng, stream};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::json;

use super::*;

const WORDS: &[&str] =
    &["plain", "\"", "'", ",", ";", "#", "=1+1", "-", "NA", "é", "北", "😀", "a\\b", "<b>", "12"];
const LABELS: &[&str] = &["one", "two", "drei-3", "vier/ü", "=five"];

fn annotations(task: Task, length: u32, rng: &mut Rng) -> Vec<Annotation> {
    let label = |rng: &mut Rng| *LABELS.choose(rng).unwrap();
    let some_classes =
        |rng: &mut Rng| Vec::from_iter(LABELS.iter().filter(|_| rng.random_bool(0.4)));
    let mut annotations: Vec<_> = match task {
        Task::Text => vec![text(label(rng))],
        Task::Token => {
            (0..length).map(|token| Annotation::Token { token, label: label(rng).into() }).collect()
        }
        Task::Span => {
            let cuts = Vec::from_iter((0..=length).filter(|_| rng.random_bool(0.7)));
            let runs = Vec::from_iter(cuts.windows(2).filter(|_| rng.random_bool(0.6)));
            runs.iter().map(|run| span(run[0], run[1], label(rng))).collect()
        }
        Task::MultiLabel => some_classes(rng).into_iter().map(|name| class(name)).collect(),
        Task::Aspect => some_classes(rng).into_iter().map(|name| pair(name, label(rng))).collect(),
    };
    annotations.sort();
    annotations
}

/// A corpus written by `serde_json`, so that no writer of ours makes the starting point.
fn random_file(task: Task, rng: &mut Rng) -> CorpusFile {
    let record = |_| {
        let words =
            Vec::from_iter((0..rng.random_range(2..7)).map(|_| *WORDS.choose(rng).unwrap()));
        let start = |token: u32| {
            words[..token as usize].iter().map(|word| word.chars().count() + 1).sum::<usize>()
        };
        let labels =
            annotations(task, words.len() as u32, rng).into_iter().map(
                |annotation| match annotation {
                    Annotation::Text { label }
                    | Annotation::Token { label, .. }
                    | Annotation::Class { class: label, label: None } => json!(label),
                    Annotation::Span { start: first, end, label } => {
                        json!([start(first), start(end) - 1, label])
                    }
                    Annotation::Class { class, label } => json!([class, label]),
                },
            );
        let labels = Vec::from_iter(labels);
        let record = match task {
            Task::Token => json!({ "tokens": words, "labels": labels }),
            Task::Span => json!({ "text": words.join(" "), "labels": labels }),
            _ => {
                json!({ "text": words.join([" ", "\n", "\t"].choose(rng).unwrap()), "labels": labels })
            }
        };
        format!("{record}\n")
    };
    open_with("a.jsonl", String::from_iter((0..12).map(record)), &as_task(task))
}

fn in_every_format(
    mut check: impl FnMut(&CorpusFile, &[u8], &dyn Fn(Vec<u8>) -> CorpusFile, &mut Rng),
) {
    let mut covered = Vec::new();
    for (seed, &task) in (0..40).zip(Task::ALL.iter().cycle()) {
        let rng = &mut stream(seed, 0);
        let original = random_file(task, rng);
        for &format in Format::ALL {
            let options = ConvertOptions { format: Some(format), ..ConvertOptions::default() };
            let bytes = match aed_io::convert(&original, "b".as_ref(), &options) {
                Ok(converted) => converted.bytes,
                Err(error)
                    if ["has no place", "cargo feature"]
                        .iter()
                        .any(|cause| error.to_string().contains(cause)) =>
                {
                    continue;
                }
                Err(error) => panic!("seed {seed}, {task}, {format}: {error}"),
            };
            let reopen = |bytes: Vec<u8>| open_with("b", bytes, &as_task(task));
            println!("seed {seed}, {task}, {format}");
            check(&reopen(bytes.clone()), &bytes, &reopen, rng);
            covered.push((task.name(), format.name()));
        }
    }
    covered.sort_unstable();
    covered.dedup();
    assert!(covered.len() >= 37, "{covered:?}");
}

#[test]
fn writing_unchanged_labels_is_the_identity() {
    in_every_format(|file, bytes, _, _| {
        let same = (0..file.corpus().len())
            .flat_map(|item| edit(item as u32, file.corpus().annotations(item)));
        assert_eq!(file.rewrite(&Vec::from_iter(same)).unwrap(), bytes);
    });
}

#[test]
fn changing_one_item_changes_only_that() {
    in_every_format(|file, bytes, reopen, rng| {
        let (old, item) = (file.corpus(), rng.random_range(0..12));
        let wanted = annotations(old.task(), old.texts().tokens()[item].len() as u32, rng);
        let changed = file.rewrite(&edit(item as u32, wanted.clone())).unwrap();
        let new = reopen(changed.clone());
        assert_eq!(new.corpus().texts(), old.texts());
        for other in 0..old.len() {
            assert_eq!(
                new.corpus().annotations(other),
                if other == item { wanted.clone() } else { old.annotations(other) }
            );
        }
        if !matches!(file.format(), Format::Xlsx | Format::Parquet) {
            let start = |item: usize| {
                (item < old.len()).then(|| file.locate(item, Target::Text).bytes.start)
            };
            let (before, after) = (
                item.checked_sub(1).and_then(start).unwrap_or(0),
                start(item + 1).unwrap_or(bytes.len()),
            );
            assert!(changed.starts_with(&bytes[..before]) && changed.ends_with(&bytes[after..]));
        }
    });
}

#[test]
fn changing_one_label_changes_only_its_bytes() {
    in_every_format(|file, bytes, _, rng| {
        let (corpus, format) = (file.corpus(), file.format());
        // These have no bytes of their own for a label, or write it on several tokens.
        if matches!(format, Format::Xlsx | Format::Parquet | Format::Spacy)
            || file.scheme().is_some()
            || corpus.task().has_classes()
        {
            return;
        }
        let instance = corpus.instances().flatten().choose(rng).unwrap();
        let mut annotations = corpus.annotations(instance.item as usize);
        let index = corpus.instances()[instance.item as usize]
            .iter()
            .position(|other| other == instance)
            .unwrap();
        if let Annotation::Text { label }
        | Annotation::Token { label, .. }
        | Annotation::Span { label, .. } = &mut annotations[index]
        {
            *label = "fresh".into();
        }
        let place = file.locate(instance.item as usize, instance.target).bytes;
        let expected = [&bytes[..place.start], b"fresh", &bytes[place.end..]].concat();
        assert_eq!(edited(file, instance.item, annotations), String::from_utf8(expected).unwrap());
    });
}

#[test]
fn dropping_items_leaves_the_others() {
    in_every_format(|file, _, reopen, rng| {
        let items = Vec::from_iter((0..12).filter(|_| rng.random_bool(0.2)));
        let left =
            (0..).zip(shown(file)).filter(|(item, _)| !items.contains(item)).map(|(_, line)| line);
        assert_eq!(shown(&reopen(file.rewrite(&dropping(&items)).unwrap())), Vec::from_iter(left));
    });
}
