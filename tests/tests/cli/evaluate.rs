use crate::scratch::{EXAMPLES, Scratch};

fn changed_lines(scratch: &Scratch, before: &str, after: &str) -> usize {
    let (before, after) = (scratch.read(before), scratch.read(after));
    assert_eq!(before.lines().count(), after.lines().count());
    before.lines().zip(after.lines()).filter(|(old, new)| old != new).count()
}

#[test]
fn corrupting_changes_exactly_the_share_asked_for() {
    let scratch = Scratch::new();
    for (name, noise, expected) in [
        ("intents.csv", "flip", 60),
        ("intents.csv", "confusion", 60),
        ("topics.jsonl", "flip", 40),
        ("aspects.jsonl", "flip,drop", 40),
    ] {
        scratch.run(&format!("corrupt gold/{name} --rate 0.1 --noise {noise} -o {name}"));
        assert_eq!(
            changed_lines(&scratch, &format!("gold/{name}"), name),
            expected,
            "{name} {noise}"
        );
    }
    scratch.run("corrupt gold/intents.csv --rate 1 --noise uniform -o all.csv");
    assert!((450..550).contains(&changed_lines(&scratch, "gold/intents.csv", "all.csv")));
}

#[test]
fn spans_can_be_dropped_and_shifted() {
    let scratch = Scratch::new();
    let spans = |name: &str| scratch.read(name).matches(" B-").count();
    let (all, tenth) = (spans("gold/entities.conll"), (spans("gold/entities.conll") + 5) / 10);
    scratch.run("corrupt gold/entities.conll --rate 0.1 --noise drop -o dropped.conll");
    assert_eq!(spans("dropped.conll"), all - tenth);
    scratch.run("corrupt gold/entities.conll --rate 0.1 --noise shift -o shifted.conll");
    assert_eq!(spans("shifted.conll"), all);
    assert!((tenth..=2 * tenth).contains(&changed_lines(
        &scratch,
        "gold/entities.conll",
        "shifted.conll"
    )));
    scratch.refuses(
        "corrupt intents.csv --rate 0.1 --noise shift -o out.csv",
        &["shift", "text task"],
    );
    scratch.refuses("corrupt intents.csv --rate 1.5 -o out.csv", &["rate", "1.5"]);
    scratch.refuses("corrupt intents.csv --rate 0.1 -o intents.csv", &["intents.csv"]);
}

#[test]
fn the_wrong_items_are_those_that_were_planted() {
    let scratch = Scratch::new();
    for (name, planted) in EXAMPLES.into_iter().zip([24, 20, 25, 20, 20]) {
        assert_eq!(scratch.json(&format!("evaluate {name} --gold gold/{name}"))["wrong"], planted);
    }
    let by_token = scratch.json("evaluate entities.conll --gold gold/entities.conll --level label");
    assert_eq!(by_token["wrong"], changed_lines(&scratch, "entities.conll", "gold/entities.conll"));
}

#[test]
fn a_three_column_file_holds_its_own_gold_labels() {
    let scratch = Scratch::new();
    let (noisy, gold) = (scratch.read("entities.conll"), scratch.read("gold/entities.conll"));
    let lines = gold.lines().zip(noisy.lines()).map(|(gold, noisy)| match noisy.split_once(' ') {
        Some((_, tag)) => format!("{}\t{tag}\n", gold.replace(' ', "\t")),
        None => "\n".to_owned(),
    });
    scratch.write("both.conll", String::from_iter(lines));
    let precision =
        |arguments| scratch.json(arguments)["detectors"][0]["average_precision"].clone();
    assert_eq!(
        precision("evaluate both.conll"),
        precision("evaluate entities.conll --gold gold/entities.conll")
    );
}

#[test]
fn gold_labels_of_other_texts_are_refused() {
    let scratch = Scratch::new();
    scratch.write("other.csv", scratch.read("gold/intents.csv").replacen("kettle", "teapot", 1));
    scratch.refuses("evaluate intents.csv --gold other.csv", &["other.csv:2", "intents.csv:2"]);
    scratch.refuses("evaluate intents.csv --gold intents.csv", &["no error to find"]);
}

#[test]
fn spans_by_offset_are_compared_although_their_edges_cut_the_tokens() {
    let scratch = Scratch::new();
    let rows = (0..30)
        .map(|n| format!("{{\"text\": \"take 5mg on day {n}\", \"label\": [[5, 6, \"DOSE\"]]}}\n"));
    scratch.write("doses.jsonl", String::from_iter(rows));
    scratch.run("corrupt doses.jsonl --rate 0.1 --noise drop -o noisy.jsonl");
    assert_eq!(scratch.json("evaluate noisy.jsonl --gold doses.jsonl")["wrong"], 3);
}
