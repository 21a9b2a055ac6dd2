//! What the page holds. `tests/browser/` checks how it behaves.

use serde_json::Value;

use crate::scratch::{EXAMPLES, Scratch};

fn data(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_page_has_every_finding_with_its_reasons() {
    let scratch = Scratch::new();
    for name in EXAMPLES {
        let printed = scratch.json(&format!("check {name} --report out.html"));
        let data = data(&scratch.read("out.html"));
        assert_eq!(data["summary"], printed["summary"]);
        let findings = data["findings"].as_array().unwrap();
        assert_eq!(findings.len(), printed["findings"].as_array().unwrap().len());
        assert!(findings.iter().all(|finding| finding["reasons"][0].is_string()), "{name}");
        let counts = data["histogram"]["bins"].as_array().unwrap().iter();
        let flagged: u64 = counts.map(|bin| bin[1].as_u64().unwrap()).sum();
        assert_eq!(data["summary"]["flagged_items"], flagged);
        assert!(data["map"].is_null());
    }
}

#[test]
fn reasons_count_the_same_words_elsewhere() {
    let scratch = Scratch::new();
    let sentence = |n: usize| {
        format!(
            "Visit O\nNew {0}\nZorblat {1}\n{n} O\n\n",
            ["B-LOC", "O"][n / 7],
            ["I-LOC", "O"][n / 7]
        )
    };
    let clean = scratch.read("gold/entities.conll");
    scratch.write(
        "a.conll",
        format!("{}\n\n{}", clean.trim_end(), String::from_iter((0..8).map(sentence))),
    );
    assert!(
        scratch.run("check a.conll --report -").contains("Elsewhere “New Zorblat” is LOC 7 times.")
    );
}

#[test]
fn training_dynamics_bring_the_data_map() {
    let page = Scratch::new().run("check intents.csv --detector data-map --report -");
    assert_eq!(data(&page)["map"].as_array().unwrap().len(), 600);
}

#[test]
fn no_text_of_the_corpus_becomes_markup() {
    let scratch = Scratch::new();
    let markup = "</script><script>alert(1)</script><!--";
    scratch.write(
        "a.csv",
        scratch
            .read("intents.csv")
            .replace("the ", &format!("{markup} "))
            .replace(",damage", ",<b>"),
    );
    let page = scratch.run("check a.csv --report -");
    assert_eq!(page.matches("<script").count(), 2);
    assert!(!page.contains("<b>") && !page.contains("<!--"));
    assert!(data(&page)["findings"].to_string().contains(markup));
}
