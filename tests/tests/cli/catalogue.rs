use crate::scratch::{EXAMPLES, Scratch, repository};

/// The published methods, each with its tasks: T for text, K for token, S for span.
const PUBLISHED: [(&str, &str); 18] = [
    ("retag", "TKS"),
    ("confident-learning", "TKS"),
    ("label-aggregation", "TKS"),
    ("diverse-ensemble", "TKS"),
    ("item-response", "TKS"),
    ("projection-ensemble", "TKS"),
    ("variation-ngrams", "KS"),
    ("curriculum-spotter", "T"),
    ("leitner-spotter", "T"),
    ("classification-uncertainty", "TKS"),
    ("prediction-margin", "TKS"),
    ("dropout-uncertainty", "TKS"),
    ("data-map", "TKS"),
    ("mean-distance", "TKS"),
    ("knn-entropy", "TKS"),
    ("label-entropy", "KS"),
    ("weighted-discrepancy", "KS"),
    ("borda-count", "TKS"),
];

#[test]
fn all_47_published_combinations_run_and_do_better_than_chance() {
    let (scratch, mut combinations) = (Scratch::new(), 0);
    for (task, name) in "TKS".chars().zip(EXAMPLES) {
        let evaluation =
            scratch.json(&format!("evaluate {name} --gold gold/{name} --detector all"));
        for (detector, _) in PUBLISHED.iter().filter(|(_, tasks)| tasks.contains(task)) {
            let result = evaluation["detectors"]
                .as_array()
                .unwrap()
                .iter()
                .find(|row| row["detector"] == *detector);
            // Two methods never look at the given label, so a planted error is nothing to them.
            let least = if matches!(*detector, "prediction-margin" | "dropout-uncertainty") {
                0.0
            } else {
                0.5
            };
            assert!(result.unwrap()["auroc"].as_f64().unwrap() > least, "{name}: {result:?}");
            combinations += 1;
        }
    }
    assert_eq!(combinations, 47);
}

#[test]
fn every_detector_scores_each_class_of_a_multi_label_text() {
    let scratch = Scratch::new();
    for name in ["topics.jsonl", "aspects.jsonl"] {
        let report = scratch.json(&format!("check {name} --detector all --scores s.tsv"));
        let rows = scratch.table("s.tsv");
        assert_eq!(rows.len(), 400 * 5);
        for detector in report["summary"]["detectors"].as_array().unwrap() {
            assert!(
                rows.iter()
                    .all(|row| row[detector.as_str().unwrap()].parse::<f64>().unwrap().is_finite())
            );
        }
    }
}

#[test]
fn every_quick_learner_and_calibration_finds_the_planted_errors() {
    let scratch = Scratch::new();
    let learners = scratch.json("learners");
    for (task, name) in ["text", "token", "span", "multilabel", "aspect"].into_iter().zip(EXAMPLES)
    {
        let quick = learners.as_array().unwrap().iter().filter(|learner| {
            learner["tasks"].as_array().unwrap().contains(&task.into())
                && learner["abilities"]["slow"] == false
                && learner["name"] != "baseline"
        });
        let learners =
            quick.map(|learner| format!("--learner {}", learner["name"].as_str().unwrap()));
        for options in learners.chain(
            ["temperature", "platt", "isotonic"].map(|method| format!("--calibration {method}")),
        ) {
            let result = &scratch.json(&format!("evaluate {name} --gold gold/{name} {options}"))["detectors"]
                [0];
            assert!(result["auroc"].as_f64().unwrap() > 0.8, "{name} {options}: {result}");
        }
    }
}

#[test]
fn the_reference_page_is_current() {
    let stored = std::fs::read_to_string(repository().join("docs/reference.md")).unwrap();
    let is_current = stored == Scratch::new().run("detectors --markdown");
    assert!(is_current, "run: aed detectors --markdown > docs/reference.md");
}
