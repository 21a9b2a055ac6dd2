use aed_io::{ConvertOptions, convert};
use aed_task::Scheme;

use super::*;

fn converted(file: &CorpusFile, name: &str, scheme: Option<Scheme>) -> Result<String, String> {
    let result =
        convert(file, name.as_ref(), &ConvertOptions { scheme, ..ConvertOptions::default() });
    result
        .map(|converted| String::from_utf8(converted.bytes).unwrap())
        .map_err(|error| error.to_string())
}

#[test]
fn a_change_of_scheme_keeps_the_other_columns() {
    let file = open(
        "a.conll",
        "-DOCSTART- -X- O\n\nAda NNP I-PER\nByron NNP I-PER\nof IN O\nOslo NNP I-LOC\n",
    );
    let expected = "-DOCSTART- -X- O\n\nAda NNP B-PER\nByron NNP L-PER\nof IN O\nOslo NNP U-LOC\n";
    assert_eq!(converted(&file, "b.conll", Some(Scheme::Bilou)).unwrap(), expected);
}

#[test]
fn offsets_become_tags() {
    let file = open("a.jsonl", r#"{"text":"Bo's in 北京.","label":[[0,2,"PER"],[8,10,"LOC"]]}"#);
    assert_eq!(
        converted(&file, "b.conll", None).unwrap(),
        "Bo\tB-PER\n's\tO\nin\tO\n北\tB-LOC\n京\tI-LOC\n.\tO\n\n"
    );
}

#[test]
fn a_conversion_that_would_lose_a_label_is_refused() {
    let nested = open("a.jsonl", r#"{"text":"Bank of Oslo","label":[[0,12,"ORG"],[8,12,"LOC"]]}"#);
    assert_says(converted(&nested, "b.conll", None).unwrap_err(), &["a.jsonl:1", "lose a label"]);
    let touching = open("a.conll", "Al B-PER\nBo B-PER\n");
    assert_says(
        converted(&touching, "b.conll", Some(Scheme::Io)).unwrap_err(),
        &["a.conll:1", "join"],
    );
    let spaced = open("a.csv", "text,label\none,x\ntwo,very good\n");
    let to_fasttext =
        ConvertOptions { format: Some(aed_io::Format::FastText), ..ConvertOptions::default() };
    assert_says(
        convert(&spaced, "b".as_ref(), &to_fasttext).unwrap_err(),
        &["a.csv:3", "lose a label"],
    );
    assert_says(converted(&spaced, "b.conll", None).unwrap_err(), &["no place"]);
    let annotated_twice = open("a.json", exports::label_studio_choices());
    assert_says(
        converted(&annotated_twice, "b.csv", None).unwrap_err(),
        &["several annotations", "--skip-unread"],
    );
}
