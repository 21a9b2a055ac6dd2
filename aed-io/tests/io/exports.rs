use super::*;

#[test]
fn json_lines_read_the_same_however_they_were_saved() {
    let clean =
        "{\"text\": \"caf\\u00e9\", \"label\": 1, \"n\": 1.50}\n{\"label\": 0, \"text\": \"b\"}\n";
    for variant in [
        clean.to_owned(),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n\r\n"),
        clean.replace("text", "Text").replace("label", "LABEL"),
        format!("[{}]", clean.trim_end().replace('\n', ",\n")),
        format!("{{\"data\": [\n{}\n]}}", clean.trim_end().replace('\n', ",\n")),
        clean.replace('{', "{\n  "),
    ] {
        let file = open("a.json", &variant);
        assert_eq!(shown(&file), ["café => 1", "b => 0"], "{variant:?}");
        assert_eq!(edited(&file, 1, [text("1")]), variant.replace(": 0", ": 1"));
    }
    assert_says(refusal("a.jsonl", clean.replace(": 0", ": NaN")), &["a.jsonl:2", "write null"]);
    assert_says(refusal("a.jsonl", format!("Spring export\n{clean}")), &["a.jsonl:1", "JSON"]);
    assert_says(
        refusal("a.jsonl", format!("{clean}{{\"text\": \"cut")),
        &["a.jsonl:3", "not valid JSON"],
    );
    assert_says(
        refusal("a.jsonl", format!("{clean}{{\"label\": 1}}")),
        &["a.jsonl:3", "no field `text`"],
    );
}

#[test]
fn records_can_be_dropped_from_an_array() {
    let record = |text: &str| format!("{{\"text\":\"{text}\",\"label\":\"x\"}}");
    let array = |texts: &[&str]| {
        format!("[\n {}\n]", Vec::from_iter(texts.iter().map(|text| record(text))).join(",\n "))
    };
    let file = open("a.json", array(&["a", "b", "c"]));
    for (items, left) in
        [(&[0][..], &["b", "c"][..]), (&[1, 2], &["a"]), (&[0, 2], &["b"]), (&[0, 1, 2], &[])]
    {
        assert_eq!(file.rewrite(&dropping(items)).unwrap(), array(left).as_bytes());
    }
}

#[test]
fn integer_tags_take_names_and_an_ignore_marker_is_never_a_class() {
    let content = "{\"tokens\":[\"Ada\",\"##h\",\"Byron\",\"left\"],\"pos_tags\":[5,5,5,5],\"ner_tags\":[1,-100,2,0]}\n{\"tokens\":[],\"ner_tags\":[]}\n{\"tokens\":[\"Bo\"],\"ner_tags\":[1]}\n";
    let file = open("a.jsonl", content);
    assert_eq!(shown(&file), ["Ada ##h Byron left => 1 2 0", " => ?", "Bo => 1"]);
    let names = Some(["O", "B-PER", "I-PER"].map(String::from).into());
    let options = ReadOptions { label_names: names, ..ReadOptions::default() };
    let file = open_with("a.jsonl", content, &options);
    assert_eq!(shown(&file)[0], "Ada ##h Byron left => Ada ##h Byron/PER");
    assert_eq!(edited(&file, 0, [span(0, 4, "PER")]), content.replace("2,0]", "2,2]"));
    assert_says(
        file.rewrite(&edit(2, [span(0, 1, "LOC")])).unwrap_err(),
        &["a.jsonl:3", "`B-LOC`"],
    );
    assert_says(
        refusal_with("a.jsonl", content.replace("[1]", "[7]"), &options),
        &["a.jsonl:3", "label 7", "3 names"],
    );
    assert_says(
        refusal("a.jsonl", content.replace("[1]", "[1,0]")),
        &["a.jsonl:3", "1 tokens but 2 tags"],
    );
}

#[test]
fn sets_and_pairs_keep_their_order_and_may_be_empty() {
    let file = open(
        "a.jsonl",
        "{\"text\": \"a\", \"labels\": [\"z\", \"y\"]}\n{\"text\": \"b\", \"labels\": []}\n{\"text\": \"c\"}\n",
    );
    assert_eq!(shown(&file), ["a => y z", "b => ", "c => ?"]);
    assert_says(edited(&file, 0, [class("x"), class("y"), class("z")]), &["[\"z\", \"y\", \"x\"]"]);
    assert_says(edited(&file, 2, [class("y")]), &["{\"text\": \"c\", \"labels\": [\"y\"]}"]);
    for (old, new) in [
        (r#"[["room","POS"],["food","NEG"]]"#, r#"[["room","NEG"],["bar","POS"]]"#),
        (r#"{"room":"POS","food":"NEG"}"#, r#"{"room":"NEG","bar":"POS"}"#),
        (
            r#"[{"aspect":"room","polarity":"POS","at":1},{"aspect":"food","polarity":"NEG","at":2}]"#,
            r#"[{"aspect":"room","polarity":"NEG","at":1},{"aspect":"bar","polarity":"POS"}]"#,
        ),
    ] {
        let record = |labels: &str| format!(r#"{{"text":"a","labels":{labels}}}"#);
        let file = open("a.jsonl", record(old));
        assert_eq!(shown(&file), ["a => food:NEG room:POS"]);
        assert_eq!(edited(&file, 0, [pair("bar", "POS"), pair("room", "NEG")]), record(new));
    }
    let file = open(
        "a.jsonl",
        "{\"text\":\"a\",\"labels\":[0,1,1]}\n{\"text\":\"b\",\"labels\":[1,0,0]}\n",
    );
    assert_eq!(shown(&file), ["a => 1 2", "b => 0"]);
    assert_says(edited(&file, 1, [class("2")]), &["[0,0,1]"]);
}

#[test]
fn spacys_categories_are_one_label_if_every_text_has_one() {
    let content = "{\"text\":\"a\",\"cats\":{\"X\":1.0,\"Y\":0.0}}\n{\"text\":\"b\",\"cats\":{\"X\":0.0,\"Y\":1.0}}\n";
    let file = open("a.jsonl", content);
    assert_eq!((file.corpus().task(), &*shown(&file)[1]), (Task::Text, "b => Y"));
    assert_says(edited(&file, 1, [text("X")]), &["\"b\",\"cats\":{\"X\":1.0,\"Y\":0.0}"]);
    assert_eq!(
        open("a.jsonl", content.replace("\"Y\":1.0", "\"Y\":0.0")).corpus().task(),
        Task::MultiLabel
    );
    assert_eq!(
        shown(&open("a.json", r#"[["Bo left", {"entities": [[0, 2, "PER"]]}]]"#)),
        ["Bo left => Bo/PER"]
    );
}

#[test]
fn prodigys_answers_decide_what_a_label_means() {
    let rows = |rows: [(&str, &str); 3]| {
        String::from_iter(rows.map(|(label, answer)| {
            format!("{{\"text\":\"t\",\"label\":\"{label}\",\"answer\":\"{answer}\"}}\n")
        }))
    };
    let content = rows([("BUG", "accept"), ("BUG", "reject"), ("BUG", "ignore")]);
    let file = open("a.jsonl", &content);
    assert_eq!(shown(&file), ["t => BUG", "t => not BUG", "t => ?"]);
    assert_eq!(edited(&file, 1, [text("BUG")]), content.replace("reject", "accept"));
    let file = open("a.jsonl", rows([("BUG", "accept"), ("BUG", "reject"), ("DOC", "accept")]));
    assert_eq!(shown(&file), ["t => BUG", "t => ?", "t => DOC"]);
    assert_says(notes(&file), &["2: rejected"]);
}

fn task(id: u32, text: &str, annotations: &[String]) -> String {
    format!(r#"{{"id":{id},"data":{{"body":"{text}"}},"annotations":[{}]}}"#, annotations.join(","))
}

fn choice(by: u32, label: &str, flags: &str) -> String {
    let result = format!(
        r#"{{"value":{{"choices":["{label}"]}},"from_name":"mood","to_name":"text","type":"choices"}}"#
    );
    format!(r#"{{"completed_by":{by},{flags}"result":[{result}]}}"#)
}

pub(super) fn label_studio_choices() -> String {
    let tasks = [
        task(7, "a b", &[choice(1, "up", ""), choice(2, "down", r#""was_cancelled":true,"#)]),
        task(8, "c d", &[choice(1, "down", r#""ground_truth":true,"#), choice(2, "up", "")]),
        task(9, "e f", &[]),
    ];
    format!("[{}]", tasks.join(",\n"))
}

#[test]
fn label_studio_counts_submitted_annotations_and_prefers_ground_truth() {
    let file = open("a.json", label_studio_choices());
    assert_eq!(shown(&file), ["a b => up", "c d => down", "e f => ?"]);
    assert_says(notes(&file), &["2: tasks with several annotations"]);
    assert_eq!(shown(&open("a.json", edited(&file, 2, [text("up")])))[2], "e f => up");
    let options = ReadOptions { annotator: Some("2".into()), ..ReadOptions::default() };
    assert_eq!(
        shown(&open_with("a.json", label_studio_choices(), &options)),
        ["a b => ?", "c d => up", "e f => ?"]
    );
}

#[test]
fn a_label_studio_region_keeps_its_relations_until_it_is_removed() {
    let region = |id: &str, start: u32, text: &str, label: &str| {
        let value = format!(
            r#"{{"start":{start},"end":{},"text":"{text}","labels":["{label}"]}}"#,
            start as usize + text.len()
        );
        format!(
            r#"{{"value":{value},"id":"{id}","from_name":"ner","to_name":"text","type":"labels"}}"#
        )
    };
    let export = |results: &[&str]| {
        format!(
            "[{}]",
            task(1, "Ada Byron left Oslo", &[format!(r#"{{"result":[{}]}}"#, results.join(","))])
        )
    };
    let (ada, oslo) = (region("a", 0, "Ada", "PER"), region("b", 15, "Oslo", "LOC"));
    let relation = r#"{"from_id":"a","to_id":"b","type":"relation"}"#;
    let file = open("a.json", export(&[&ada, &oslo, relation]));
    let (wider, retyped) = (region("a", 0, "Ada Byron", "PER"), region("b", 15, "Oslo", "ORG"));
    assert_eq!(
        edited(&file, 0, [span(0, 2, "PER"), span(3, 4, "ORG")]),
        export(&[&wider, &retyped, relation])
    );
    assert_eq!(
        edited(&file, 0, [span(0, 1, "PER"), span(2, 3, "ACT")]),
        export(&[&ada, &region("aed0", 10, "left", "ACT")])
    );
}

#[test]
fn fasttext_labels_may_stand_anywhere() {
    let file = open("a.txt", "__label__b __label__a one text\n\nanother __label__a\n");
    assert_eq!(shown(&file), ["one text => a b", "another => a"]);
    assert_eq!(edited(&file, 0, [class("a")]), "__label__a one text\n\nanother __label__a\n");
    assert_says(edited(&file, 1, [class("a"), class("c")]), &["another __label__a __label__c\n"]);
}

#[test]
fn a_column_of_names_beside_the_numbers_changes_with_them() {
    let json = "{\"text\":\"a\",\"label\":2,\"label_text\":\"up\"}\n{\"text\":\"b\",\"label\":0,\"label_text\":\"down\"}\n";
    for (name, content) in
        [("a.jsonl", json), ("a.csv", "text,label,label_text\na,2,up\nb,0,down\n")]
    {
        let file = open(name, content);
        assert_eq!(shown(&file), ["a => up", "b => down"]);
        assert_eq!(edited(&file, 1, [text("up")]), content.replace('0', "2").replace("down", "up"));
    }
}
