use aed_io::OffsetUnit;

use super::*;

fn doccano(text: &str, spans: &str) -> CorpusFile {
    open("a.jsonl", format!(r#"{{"text":"{text}","label":{spans}}}"#))
}

fn words(file: &CorpusFile) -> Vec<&str> {
    file.corpus().texts().words(0).collect()
}

#[test]
fn the_offset_unit_is_checked_against_the_spans_text() {
    let record = |start: u32| {
        format!(
            r#"{{"text":"😀 Ada left","spans":[{{"start":{start},"end":{},"text":"Ada","label":"PER"}}]}}"#,
            start + 3
        )
    };
    for start in [2, 3, 5] {
        let file = open("a.jsonl", record(start));
        assert_eq!(shown(&file), ["😀 Ada left => Ada/PER"]);
        assert_says(
            edited(&file, 0, [span(2, 3, "PER")]),
            &[&format!(r#""start":{},"end":{},"text":"left""#, start + 4, start + 8)],
        );
    }
    assert_says(open("a.jsonl", record(3)).description(), &["offsets in utf16"]);
    let chars = ReadOptions { offset_unit: Some(OffsetUnit::Chars), ..ReadOptions::default() };
    assert_says(refusal_with("a.jsonl", record(3), &chars), &["--offset-unit utf16"]);
    assert_eq!(shown(&doccano("😀 Ada left", r#"[[3,6,"PER"]]"#)), ["😀 Ada left => Ada/PER"]);
}

#[test]
fn a_span_with_a_space_at_its_end_is_trimmed_and_reported() {
    let file = doccano("to New York now", r#"[[2,12,"LOC"]]"#);
    assert_eq!(shown(&file), ["to New York now => New York/LOC"]);
    assert_says(notes(&file), &["1: spans that start or end with white space"]);
    assert_says(edited(&file, 0, [span(1, 3, "ORG")]), &[r#"[[2,12,"ORG"]]"#]);
}

#[test]
fn given_tokens_are_found_past_the_one_before() {
    let record = r#"{"text":"As a administrator","tokens":["As","a","administrator"],"spans":[{"start":5,"end":18,"token_start":2,"token_end":2,"label":"JOB"}]}"#;
    let file = open("a.jsonl", record);
    assert_eq!(file.corpus().texts().tokens()[0], [0..2, 3..4, 5..18]);
    assert_says(
        edited(&file, 0, [span(1, 3, "JOB")]),
        &[r#""start":3,"end":18,"token_start":1,"token_end":2"#],
    );
}

#[test]
fn a_token_that_ends_where_a_span_starts_stays_outside() {
    let file = doccano("(Oslo)", r#"[[1,5,"LOC"]]"#);
    assert_eq!(
        (words(&file), file.corpus().annotations(0)),
        (vec!["(", "Oslo", ")"], vec![span(1, 2, "LOC")])
    );
}

#[test]
fn tokens_are_cut_at_the_edges_of_spans_in_any_script() {
    assert_eq!(
        shown(&doccano("Oslo-Bergen", r#"[[0,4,"A"],[5,11,"B"]]"#)),
        ["Oslo-Bergen => Oslo/A Bergen/B"]
    );
    assert_eq!(words(&doccano("Bonnreise", r#"[[0,4,"LOC"]]"#)), ["Bonn", "reise"]);
    let file = doccano("他在北京住", r#"[[2,4,"LOC"]]"#);
    assert_eq!((words(&file).len(), file.corpus().annotations(0)), (5, vec![span(2, 4, "LOC")]));
}

#[test]
fn nested_spans_are_kept_and_misplaced_ones_reported() {
    assert_eq!(
        shown(&doccano("Bank of Oslo", r#"[[0,12,"ORG"],[8,12,"LOC"]]"#)),
        ["Bank of Oslo => Bank of Oslo/ORG Oslo/LOC"]
    );
    let file = open(
        "a.jsonl",
        "{\"text\":\"Bo\",\"label\":[[0,2,\"PER\"]]}\n{\"text\":\"Al\",\"label\":[[1,9,\"PER\"]]}\n",
    );
    assert_eq!(shown(&file), ["Bo => Bo/PER", "Al => ?"]);
    assert_says(notes(&file), &["2: spans whose offsets do not fit"]);
}

#[test]
fn doccanos_relations_go_with_their_entities() {
    let entity = |id: u32, start: u32| {
        format!(r#"{{"id":{id},"label":"PER","start_offset":{start},"end_offset":{}}}"#, start + 2)
    };
    let record = |entities: [String; 2], relations: &str| {
        format!(
            r#"{{"text":"Al Bo Cy","entities":[{}],"relations":[{relations}]}}"#,
            entities.join(",")
        )
    };
    let file =
        open("a.jsonl", record([entity(4, 0), entity(5, 3)], r#"{"id":1,"from_id":4,"to_id":5}"#));
    assert_eq!(
        edited(&file, 0, [span(0, 1, "PER"), span(2, 3, "PER")]),
        record([entity(4, 0), entity(6, 6)], "")
    );
}
