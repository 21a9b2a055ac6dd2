use serde_json::{Value, json};

use crate::scratch::{EXAMPLES, Scratch, repository};

const ROWS: &str =
    "text,label\nplay jazz,rain\nis it wet,rain\nstop,music\nsing a song,rain\nstop,music\n";

/// A scratch folder in which all of `ROWS` was reviewed: rows 0, 3 and 4 were wrong.
fn reviewed() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.csv", ROWS);
    scratch.write(
        "gold.csv",
        "text,label\nplay jazz,music\nis it wet,rain\nstop,music\nsing a song,music\nstop,rain\n",
    );
    scratch.run("review a.csv --log log --audit --oracle gold.csv");
    scratch
}

/// The corrected file, and the warnings.
fn apply(scratch: &Scratch, contents: &str) -> (String, String) {
    scratch.write("b.csv", contents);
    let output = scratch.command("apply b.csv --log log -o out.csv").output().unwrap();
    assert!(output.status.success());
    (scratch.read("out.csv"), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn an_oracle_finds_the_errors_of_every_task_and_apply_writes_them() {
    let scratch = Scratch::new();
    for name in EXAMPLES {
        let review = format!("review {name} --log {name}.log --oracle gold/{name}");
        let first = scratch.json(&format!("{review} --budget 20 --refit-every 10"));
        assert!(first["found"].as_u64().unwrap() >= 14, "{name}: {first}");
        let rest = scratch.json(&format!("{review} --fixed"));
        assert_eq!((&rest["found"], &rest["wrong"]), (&first["wrong"], &json!(0)), "{name}");

        scratch.run(&format!("apply {name} --log {name}.log -o fixed-{name}"));
        scratch
            .refuses(&format!("evaluate fixed-{name} --gold gold/{name}"), &["no error to find"]);
        let (given, fixed, gold) = (
            scratch.read(name),
            scratch.read(&format!("fixed-{name}")),
            scratch.read(&format!("gold/{name}")),
        );
        for ((given, fixed), gold) in given.lines().zip(fixed.lines()).zip(gold.lines()) {
            assert!(given != gold || fixed == given, "{name}: {fixed}");
        }
        assert_eq!(scratch.json(&format!("check {name} --log {name}.log"))["findings"], json!([]));
    }
}

#[test]
fn a_correction_leads_to_errors_that_the_model_has_learned() {
    let scratch = Scratch::new();
    // Every Zorblat is mislabelled, so only the invalid tag on the first gives them away.
    let clean = scratch.read("gold/entities.conll");
    let corpus = |first: &str, others: &str| {
        let sentence = |n| {
            format!("Visit O\nZorblat {}\non O\n{n} O\n\n", if n == 0 { first } else { others })
        };
        format!("{}\n\n{}", clean.trim_end(), String::from_iter((0..30).map(sentence)))
    };
    scratch.write("a.conll", corpus("I-LOC", "B-LOC"));
    scratch.write("gold.conll", corpus("B-ORG", "B-ORG"));
    let found = |options: &str| {
        scratch.json(&format!("review a.conll --oracle gold.conll --budget 30 {options}"))["found"]
            .as_u64()
            .unwrap()
    };
    assert!(
        found("") >= 28 && found("--fixed") <= 15,
        "{} against {}",
        found(""),
        found("--fixed")
    );
}

#[test]
fn an_audit_brackets_the_error_rate_and_resumes_its_sample() {
    let scratch = Scratch::new();
    let audit = |log: &str, budget: usize| -> Value {
        scratch.json(&format!(
            "review intents.csv --log {log} --audit --oracle gold/intents.csv --budget {budget}"
        ))["audit"]
            .take()
    };
    let whole = audit("whole", 200);
    assert!(whole["low"].as_f64() < Some(0.04) && Some(0.04) < whole["high"].as_f64(), "{whole}");
    assert_eq!(audit("parts", 120)["sampled"], 120);
    assert_eq!(audit("parts", 80), whole);
    let all = audit("parts", 1000);
    assert_eq!(
        (&all["sampled"], &all["wrong"], &all["rate"]),
        (&json!(600), &json!(24), &json!(0.04))
    );
}

#[test]
fn decisions_follow_their_rows_and_are_never_misapplied() {
    let scratch = reviewed();
    let gold = scratch.read("gold.csv");
    assert_eq!(apply(&scratch, ROWS), (gold.clone(), String::new()));
    assert_eq!(apply(&scratch, &gold), (gold.clone(), String::new()));

    let with_new_row = |rows: &str| rows.replace("label\n", "label\na new row,rain\n");
    assert_eq!(apply(&scratch, &with_new_row(ROWS)), (with_new_row(&gold), String::new()));

    let changed =
        "text,label\nplay some jazz,rain\nis it wet,rain\nsing a song,other\nstop,music\n";
    let (written, warnings) = apply(&scratch, changed);
    assert_eq!(written, changed);
    for part in [
        "`play jazz` is left out: the text",
        "`sing a song` is left out: the labels",
        "`stop` is left out: it cannot",
    ] {
        assert!(warnings.contains(part), "{warnings}");
    }
}

#[test]
fn a_write_that_was_cut_short_costs_only_its_own_answer() {
    let scratch = reviewed();
    let whole = scratch.read("log");
    for (cut, asked) in [(1, 0), (20, 1)] {
        scratch.write("log", &whole[..whole.len() - cut]);
        assert_eq!(
            scratch.json("review a.csv --log log --audit --oracle gold.csv")["asked"],
            asked
        );
        assert_eq!(scratch.read("log").trim_end(), whole.trim_end());
    }
}

#[test]
fn what_is_not_this_corpus_s_log_is_refused_and_left_alone() {
    let scratch = reviewed();
    let (log, review) = (scratch.read("log"), "review a.csv --oracle gold.csv --audit --log");
    scratch.refuses(&format!("{review} intents.csv"), &["intents.csv:1", "not a review log"]);
    assert_eq!(scratch.read("intents.csv"), Scratch::new().read("intents.csv"));
    scratch.refuses(&format!("{review} a.csv"), &["also an input"]);
    scratch.refuses("review a.csv --log new", &["needs a terminal"]);
    scratch.refuses("apply entities.conll --log log --diff", &["task text", "task span"]);
    scratch.refuses("apply a.csv --log missing --diff", &["missing"]);
    scratch.refuses("check a.csv --log log --report log", &["also an input"]);
    scratch.write("log", log.replacen(":1,", ":2,", 1));
    scratch.refuses(&format!("{review} log"), &["version 2"]);
    scratch.write("log", log.replacen("\"action\"", "\"", 1));
    scratch.refuses(&format!("{review} log"), &["log:2", "damaged"]);
}

#[test]
fn apply_shows_a_diff_and_overwrites_only_when_told() {
    let scratch = reviewed();
    let diff = scratch.run("apply a.csv --log log --diff");
    assert!(diff.starts_with("@@ a.csv:2\n  play jazz\n- rain\n+ music\n"), "{diff}");
    assert!(diff.ends_with("Nothing was written. With -o OUT: 3 rows corrected.\n"), "{diff}");
    scratch.refuses("apply a.csv --log log -o a.csv", &["also an input"]);
    scratch.refuses("apply a.csv --log log -o log", &["also an input"]);
    scratch.refuses("apply a.csv -o out.csv", &["--log"]);
    assert_eq!(scratch.read("a.csv"), ROWS);
    scratch.run("apply a.csv --log log --in-place");
    assert_eq!(scratch.read("a.csv"), scratch.read("gold.csv"));
}

#[test]
fn unreviewed_findings_change_a_file_only_on_request() {
    let scratch = Scratch::new();
    let findings = scratch.json("check intents.csv")["findings"].as_array().unwrap().clone();
    let (given, flagged) = (scratch.read("intents.csv"), findings.len());
    let changed = |options: &str| {
        let written = scratch.run(&format!("apply intents.csv {options} -o -"));
        given.lines().zip(written.lines()).filter(|(old, new)| old != new).count()
    };
    assert_eq!(changed("--suggestions"), flagged);
    let sure = findings.iter().filter(|finding| finding["confidence"].as_f64() >= Some(0.99));
    assert_eq!(changed("--suggestions --min-confidence 0.99"), sure.count());
    assert_eq!(scratch.run("apply intents.csv --drop-flagged -o -").lines().count(), 601 - flagged);

    // An oracle that agrees with the file keeps the first five findings, and that stands.
    scratch.run("review intents.csv --log log --oracle intents.csv --budget 5");
    assert_eq!(changed("--log log"), 0);
    assert_eq!(changed("--log log --suggestions"), flagged - 5);
}

#[test]
fn both_strategies_mend_votes() {
    let scratch = Scratch::new();
    // Two careless annotators err together on every tenth item, and the third on the next one.
    let (mut votes, mut gold) = ("item,annotator,label\n".to_owned(), "item,label\n".to_owned());
    for item in 0..100 {
        let label = |is_wrong: bool| ["yes", "no"][usize::from((item % 3 == 0) != is_wrong)];
        gold += &format!("i{item},{}\n", label(false));
        for (name, slip) in [("a", 0), ("b", 0), ("c", 1)] {
            votes += &format!("i{item},{name},{}\n", label(item % 10 == slip));
        }
    }
    scratch.write("votes.csv", votes);
    scratch.write("gold.csv", &gold);
    for (log, strategy) in [("mace", ""), ("baseline", "--strategy vote-entropy")] {
        let result = scratch.json(&format!(
            "review votes.csv --log {log} --oracle gold.csv --budget 20 {strategy}"
        ));
        assert_eq!(
            (&result["curve"][0]["wrong"], &result["wrong"]),
            (&json!(10), &json!(0)),
            "{result}"
        );
        scratch.run(&format!("apply votes.csv --log {log} -o out.tsv"));
        let written = scratch
            .table("out.tsv")
            .into_iter()
            .map(|row| format!("{},{}", row["item"], row["label"]));
        assert!(written.eq(gold.lines().skip(1)));
    }
}

#[test]
fn the_files_of_several_taggers_are_votes() {
    let scratch = Scratch::new();
    scratch.run("corrupt gold/entities.conll --rate 0.1 -o other.conll");
    std::fs::copy(scratch.path("entities.conll"), scratch.path("copy.conll")).unwrap();
    let review = "review entities.conll copy.conll other.conll --oracle gold/entities.conll";
    let result = scratch.json(&format!("{review} --strategy vote-entropy --budget 400"));
    let (at_first, at_last) = (&result["curve"][0]["wrong"], &result["wrong"]);
    assert!(at_first.as_u64() >= Some(25) && at_last.as_u64() <= Some(3), "{result}");
}

#[test]
fn a_log_of_version_1_still_applies() {
    let scratch = Scratch::new();
    for name in ["review-1.conll", "review-1.jsonl", "review-1.diff"] {
        std::fs::copy(repository().join("tests/stored").join(name), scratch.path(name)).unwrap();
    }
    assert_eq!(
        scratch.run("apply review-1.conll --log review-1.jsonl --diff"),
        scratch.read("review-1.diff")
    );
}
