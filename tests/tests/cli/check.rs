use std::process::Stdio;

use crate::scratch::{EXAMPLES, Scratch};

#[test]
fn the_planted_errors_of_every_example_rank_first() {
    let scratch = Scratch::new();
    for name in EXAMPLES {
        let result = &scratch.json(&format!("evaluate {name} --gold gold/{name}"))["detectors"][0];
        for (figure, least) in [("average_precision", 0.85), ("f1", 0.7), ("fixed", 0.85)] {
            assert!(result[figure].as_f64().unwrap() >= least, "{name}: {result}");
        }
    }
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let scratch = Scratch::new();
    for name in EXAMPLES {
        let run = |threads| {
            (
                scratch.run(&format!("check {name} --threads {threads} --scores s.tsv")),
                scratch.read("s.tsv"),
            )
        };
        assert!(run(1) == run(3), "{name}");
    }
}

#[test]
fn spans_have_four_kinds_of_finding_and_one_count() {
    let scratch = Scratch::new();
    let report = scratch.json("check entities.conll --scores s.tsv");
    for kind in ["wrong-type", "wrong-boundary", "missing", "spurious"] {
        assert!(report["summary"]["kinds"][kind].as_u64() > Some(0), "{kind}");
    }
    let flagged = scratch.table("s.tsv").iter().filter(|row| row["flagged"] == "true").count();
    assert_eq!(report["summary"]["findings"], flagged);
    assert_eq!(report["findings"].as_array().unwrap().len(), flagged);
    assert!(
        scratch.read("s.tsv").starts_with("item\tstart\tend\tlabel\tsuggested\tscore\tflagged\t")
    );
}

#[test]
fn a_finding_leads_back_to_the_bytes_of_its_label() {
    let scratch = Scratch::new();
    for name in ["intents.csv", "tags.conllu"] {
        let file = scratch.read(name);
        for finding in scratch.json(&format!("check {name}"))["findings"].as_array().unwrap() {
            let [start, end] =
                ["start", "end"].map(|key| finding["bytes"][key].as_u64().unwrap() as usize);
            assert_eq!(finding["label"], file[start..end]);
            assert_eq!(finding["line"], file[..start].matches('\n').count() + 1);
        }
    }
}

#[test]
fn a_diagnostic_marks_its_words() {
    let scratch = Scratch::new();
    scratch.write(
        "own.conll",
        "Fog O\nstopped O\ntrains O\nbetween O\nTessaly B-PER\nand O\nEskvale B-LOC\n. O\n",
    );
    let output = scratch.run("check own.conll --trusted gold/entities.conll");
    assert!(output.contains("own.conll:5: wrong type: PER should be LOC (confidence"), "{output}");
    let marked = "  | Fog stopped trains between Tessaly and Eskvale .\n  |                            ^^^^^^^\n";
    assert!(output.contains(marked), "{output}");
}

#[test]
fn items_are_numbered_through_the_checked_files_only() {
    let scratch = Scratch::new();
    scratch.write("dev.csv", "text,label\nthe tent arrived torn,stock\n");
    scratch.write("extra.csv", "text,label\nmy card was refused,damage\n");
    scratch.run("check intents.csv dev.csv --trusted extra.csv --scores s.tsv");
    let rows = scratch.table("s.tsv");
    let last =
        ["item", "file", "line", "suggested", "flagged"].map(|column| rows[600][column].as_str());
    assert_eq!((rows.len(), last), (601, ["600", "dev.csv", "2", "damage", "true"]));
}

#[test]
fn a_weak_model_is_called_weak() {
    let scratch = Scratch::new();
    assert!(!scratch.run("check intents.csv").contains("too weak"));
    scratch.run("corrupt intents.csv --rate 1 --noise uniform -o random.csv");
    assert!(scratch.run("check random.csv").contains("too weak to be trusted"));
}

#[test]
fn a_clean_corpus_has_no_findings() {
    assert!(
        Scratch::new().run("check gold/intents.csv --max-findings 0").contains("no likely errors")
    );
}

#[test]
fn a_limit_on_findings_fails_the_job_even_into_a_closed_pipe() {
    let scratch = Scratch::new();
    for (options, status) in [("", 0), ("--max-findings 3", 1)] {
        let mut command = scratch.command(&format!("check intents.csv --top 100 {options}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr.is_empty()), (Some(status), status == 0));
    }
}

#[test]
fn colour_follows_the_environment() {
    let scratch = Scratch::new();
    let has_colour = |variables: &[&str]| {
        let mut command = scratch.command("check intents.csv");
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stdout.contains(&0x1b)
    };
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]) && !has_colour(&[]));
}

#[test]
fn corpus_text_stays_text() {
    let scratch = Scratch::new();
    let text = "=HYPERLINK(1) \u{1b}[2J\u{9b}the tent arrived broken";
    scratch.write("odd.csv", format!("{}{text},stock\n", scratch.read("gold/intents.csv")));
    let mut coloured = scratch.command("check odd.csv --scores s.csv");
    let shown =
        String::from_utf8(coloured.env("CLICOLOR_FORCE", "1").output().unwrap().stdout).unwrap();
    assert!(
        shown.contains("HYPERLINK") && !shown.contains("\u{1b}[2J") && !shown.contains('\u{9b}')
    );
    assert!(
        !scratch.read("s.csv").contains(",=HYPER") && !scratch.read("s.csv").contains(",\"=HYPER")
    );
    assert!(!scratch.run("check odd.csv --json").contains('\u{9b}'));
    assert_eq!(scratch.json("check odd.csv")["findings"][0]["text"], text);
}

#[test]
fn findings_can_be_filtered_by_word_and_label_pair() {
    let scratch = Scratch::new();
    let findings = |options: &str| {
        scratch.json(&format!("check tags.conllu {options}"))["findings"]
            .as_array()
            .unwrap()
            .clone()
    };
    let all = findings("");
    let (word, label) = (all[0]["text"].as_str().unwrap(), all[0]["label"].as_str().unwrap());
    let having = |key: &str, value: &str| {
        Vec::from_iter(all.iter().filter(|finding| finding[key] == value).cloned())
    };
    assert_eq!(findings(&format!("--word {}", word.to_uppercase())), having("text", word));
    assert_eq!(findings(&format!("--pair {label}->*")), having("label", label));
    assert_eq!(
        findings(&format!("--exclude-pair {label}->*")).len(),
        all.len() - having("label", label).len()
    );
}

#[test]
fn an_invalid_tag_and_a_misspelt_label_are_findings() {
    let scratch = Scratch::new();
    scratch.write(
        "bad.conll",
        scratch.read("gold/entities.conll").replacen("Tessaly B-LOC", "Tessaly I-LOC", 1),
    );
    let first = &scratch.json("check bad.conll")["findings"][0];
    assert_eq!(
        [&first["kind"], &first["label"], &first["suggested"]],
        ["invalid-tag", "I-LOC", "B-LOC"]
    );
    scratch
        .write("bad.csv", scratch.read("gold/intents.csv").replacen(",refund\n", ",Refund\n", 1));
    let first = &scratch.json("check bad.csv")["findings"][0];
    assert_eq!(
        [&first["kind"], &first["label"], &first["suggested"]],
        ["spelling", "Refund", "refund"]
    );
}

#[test]
fn a_label_with_one_example_ranks_first_with_one_warning() {
    let scratch = Scratch::new();
    scratch
        .write("rare.csv", scratch.read("gold/intents.csv") + "the tent arrived broken,praise\n");
    let report = scratch.json("check rare.csv");
    assert_eq!(report["findings"][0]["label"], "praise");
    assert_eq!(report["summary"]["warnings"].as_array().unwrap().len(), 1);
}

#[test]
fn bad_requests_name_their_cause() {
    let scratch = Scratch::new();
    scratch.write("one.csv", "text,label\nhello,same\nthere,same\n");
    scratch.refuses("check one.csv", &["one.csv", "everything is labelled `same`"]);
    scratch.refuses("check absent.csv", &["absent.csv"]);
    scratch.refuses("check intents.csv entities.conll", &["text corpus", "span corpus"]);
    scratch.refuses("check intents.csv --scores intents.csv", &["intents.csv"]);
    scratch.refuses("check intents.csv --detector retagg", &["retagg", "retag,"]);
    scratch.refuses("check intents.csv --detector variation-ngrams", &["text task"]);
    scratch.refuses(
        "check intents.csv --learner baseline --detector dropout-uncertainty",
        &["no dropout"],
    );
    scratch.refuses("check intents.csv --set logistic.epochs=0", &["logistic.epochs"]);
    scratch.refuses("check intents.csv --folds 1", &["folds"]);
}

#[test]
fn arguments_win_over_a_settings_file() {
    let scratch = Scratch::new();
    scratch.write(
        "aed.toml",
        "seed = 4\nlearners = [\"logistic\"]\n[settings.logistic]\nepochs = 2\n",
    );
    let scores = |options: &str| scratch.run(&format!("check intents.csv --scores - {options}"));
    let by_hand = "--learner logistic --set logistic.epochs=2";
    assert!(scores("--config aed.toml") == scores(&format!("{by_hand} --seed 4")));
    assert!(scores("--config aed.toml --seed 5") == scores(&format!("{by_hand} --seed 5")));
    assert!(scores("--config aed.toml") != scores("--learner logistic --seed 4"));
    scratch.write("aed.toml", "seed = 4\nfold = 3\n");
    scratch.refuses("check intents.csv --config aed.toml", &["aed.toml", "line 2", "fold"]);
}
