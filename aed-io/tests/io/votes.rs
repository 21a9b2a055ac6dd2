use aed_io::votes::{VoteTable, read_item_labels, read_votes};

use super::*;

fn votes(files: &[(&str, &str)]) -> aed_io::Result<VoteTable> {
    let (_folders, paths): (Vec<_>, Vec<_>) =
        files.iter().map(|(name, content)| saved(name, content)).unzip();
    read_votes(&paths, &ReadOptions::default())
}

/// Each item as `item annotator=label ...`.
fn ballots(files: &[(&str, &str)]) -> Vec<String> {
    let table = votes(files).unwrap();
    let vote = |&(annotator, label): &(u32, u32)| {
        format!(" {}={}", table.annotators[annotator as usize], &table.labels[label])
    };
    table
        .items
        .iter()
        .zip(table.votes.rows())
        .map(|(item, row)| item.clone() + &String::from_iter(row.iter().map(vote)))
        .collect()
}

#[test]
fn long_and_wide_tables_give_the_same_votes() {
    let record = |item: &str, by: &str, label: &str| {
        format!("{{\"item\":\"{item}\",\"annotator\":\"{by}\",\"label\":\"{label}\"}}\n")
    };
    for content in [
        "item\tannotator\tlabel\nq\tal\tyes\nr\tbo\tno\nq\tbo\tno\n",
        "Votes\nLabel;Worker;Task\nno;al;q\nno;bo;q\n\nno;bo;r\nyes;al;q\n",
        "id,text,al,cy,bo,gold\nq,a b,yes,,no,no\nr,c d,,,no,no\n",
        ",al,bo\nq,yes,no\nr,,no\n",
        &[record("q", "al", "yes"), record("q", "bo", "no"), record("r", "bo", "no")].concat(),
    ] {
        assert_eq!(ballots(&[("v.csv", content)]), ["q al=yes bo=no", "r bo=no"], "{content}");
    }
    let table = votes(&[("v.csv", "text,al,cy,bo\na b,yes,,no\n")]).unwrap();
    assert_says(&table.notes[0].message, &["without any label", "`cy`"]);
    assert_eq!(table.texts.unwrap().text(0), "a b");
}

#[test]
fn votes_that_are_spelt_like_column_names_are_no_header() {
    for votes in ["y,y,", "text,text,x", "question,review,"] {
        let table = format!("item,a,b,c\n1,x,x,\n2,,,\n3,{votes}\n4,x,x,\n");
        assert_eq!(ballots(&[("v.csv", &table)])[..2], ["1 a=x b=x", "2"]);
    }
}

#[test]
fn maces_file_has_no_header_and_keeps_empty_items() {
    assert_eq!(
        ballots(&[("v.csv", ",,\n,1,\n0,1,0\n1,NA,0\n")]),
        ["0", "1 2=1", "2 1=0 2=1 3=0", "3 1=1 3=0"]
    );
}

#[test]
fn column_files_over_the_same_text_vote_on_tokens() {
    let (al, bo) = (
        ("al.conll", "Ada I-PER\nleft O\n\nOslo I-LOC\n"),
        ("bo.conll", "Ada B-PER\nleft I-PER\n\nOslo O\n"),
    );
    assert_eq!(
        ballots(&[al, bo]),
        ["0:0 al=B-PER bo=B-PER", "0:1 al=O bo=I-PER", "1:0 al=B-LOC bo=O"]
    );
    assert_eq!(votes(&[al, bo]).unwrap().targets.unwrap()[2], (1, Target::Token(0)));
    assert_says(
        votes(&[al, ("bo.conll", "Ada O\nleft O\n\nRome B-LOC\n")]).unwrap_err(),
        &["bo.conll:4", "item 1"],
    );
    assert_eq!(
        ballots(&[("v.conll", "a DET DET\ncat NOUN VERB\n")])[1],
        "0:1 column 2=NOUN column 3=VERB"
    );
}

#[test]
fn spans_by_offset_vote_on_tokens_that_suit_everybody() {
    let (al, bo) = (
        r#"{"text":"Bonnreise","label":[[0,4,"LOC"]]}"#,
        r#"{"text":"Bonnreise","label":[[0,9,"LOC"]]}"#,
    );
    assert_eq!(
        ballots(&[("al.jsonl", al), ("bo.jsonl", bo)]),
        ["0:0 al=B-LOC bo=B-LOC", "0:1 al=O bo=I-LOC"]
    );
}

#[test]
fn label_studio_has_a_vote_for_each_submitted_annotation() {
    assert_eq!(
        ballots(&[("v.json", &exports::label_studio_choices())]),
        ["7 1=up", "8 1=down 2=up", "9"]
    );
}

#[test]
fn controls_are_a_table_or_one_label_per_line() {
    for content in ["item\tlabel\n0\tyes\n1\t\n2\tno\n", "0,yes\n2,no\n", "yes\n\nno\n"] {
        let (_folder, path) = saved("controls", content);
        let expected =
            [("0", "yes"), ("2", "no")].map(|(item, label)| (item.to_owned(), label.to_owned()));
        assert_eq!(read_item_labels(&path, &ReadOptions::default()).unwrap(), expected);
    }
}
