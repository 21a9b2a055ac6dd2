use serde_json::Value;

use crate::scratch::{Scratch, repository};

fn triage(scratch: &Scratch, arguments: &str) -> Value {
    serde_json::from_str(&scratch.run(&format!("triage {arguments} -o -"))).unwrap()
}

fn items(list: &Value) -> Vec<usize> {
    list.as_array().unwrap().iter().map(|entry| entry["item"].as_u64().unwrap() as usize).collect()
}

#[test]
fn planted_errors_lead_the_labels_to_check_on_each_text_task() {
    let scratch = Scratch::new();
    for (name, header) in [("intents.csv", 1), ("topics.jsonl", 0), ("aspects.jsonl", 0)] {
        let (noisy, gold) = (scratch.read(name), scratch.read(&format!("gold/{name}")));
        let wrong =
            Vec::from_iter(noisy.lines().zip(gold.lines()).skip(header).map(|(a, b)| a != b));
        let splits = triage(&scratch, name);
        assert!(items(&splits["check_label"])[..10].iter().all(|&item| wrong[item]), "{name}");
        let listed =
            ["check_label", "check_data", "ok"].iter().flat_map(|list| items(&splits[list]));
        assert_eq!(std::collections::BTreeSet::from_iter(listed).len(), wrong.len());
    }
    scratch.refuses("triage entities.conll", &["whole texts"]);
}

#[test]
fn bad_texts_rank_above_wrong_labels_in_the_data_to_check() {
    let scratch = Scratch::new();
    let bad = "zxq vbn qqq,refund\nhow do I reset my password my card was declined,account\n";
    scratch.write("mixed.csv", scratch.read("intents.csv") + bad);
    let splits = triage(&scratch, "mixed.csv");
    let mislabelled = &items(&splits["check_label"])[..20];
    let ahead =
        items(&splits["check_data"]).into_iter().take_while(|item| !mislabelled.contains(item));
    assert_eq!(ahead.filter(|&item| item >= 600).count(), 2);
}

#[test]
fn a_killed_run_resumes_to_the_same_result() {
    let scratch = Scratch::new();
    let arguments = "intents.csv --repeats 60 --checkpoint c";
    let mut child =
        scratch.command(&format!("triage {arguments} -o out.json --top 0")).spawn().unwrap();
    while !scratch.path("c").exists() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(
        triage(&scratch, arguments) == triage(&scratch, "intents.csv --repeats 60 --threads 1")
    );
}

#[test]
fn a_checkpoint_from_other_data_or_settings_is_refused_and_kept() {
    let scratch = Scratch::new();
    scratch.run("triage intents.csv --repeats 1 --checkpoint c");
    let saved = std::fs::read(scratch.path("c")).unwrap();
    scratch.refuses("triage gold/intents.csv --checkpoint c", &["other texts or labels"]);
    scratch.refuses("triage intents.csv --checkpoint c --folds 3", &["folds was 2, and is now 3"]);
    scratch
        .refuses("triage intents.csv --checkpoint c --set logistic.epochs=2", &["logistic.epochs"]);
    scratch.refuses("triage intents.csv --checkpoint topics.jsonl", &["not a checkpoint"]);
    assert_eq!(std::fs::read(scratch.path("c")).unwrap(), saved);
}

#[test]
fn a_checkpoint_of_format_version_1_opens() {
    let scratch = Scratch::new();
    for name in ["triage-1.csv", "triage-1.checkpoint"] {
        std::fs::copy(repository().join("tests/stored").join(name), scratch.path(name)).unwrap();
    }
    let output = scratch.run("triage triage-1.csv --checkpoint triage-1.checkpoint --repeats 1");
    assert!(
        output.starts_with("After 3 repeats") && output.contains("triage-1.csv:2: labelled [rain]"),
        "{output}"
    );
}
