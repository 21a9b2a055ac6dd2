//! The user's own model outputs.

use crate::scratch::{EXAMPLES, Scratch};

/// Four rows labelled 0, 0, 1, 1.
fn four_rows() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("four.csv", "text,label\none,0\ntwo,0\nthree,1\nfour,1\n");
    scratch
}

fn scores(scratch: &Scratch, arguments: &str) -> Vec<f64> {
    scratch.run(&format!("check {arguments} --scores s.tsv"));
    scratch.table("s.tsv").iter().map(|row| row["score"].parse().unwrap()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    found
        .iter()
        .zip(expected)
        .for_each(|(a, b)| assert!((a - b).abs() <= tolerance, "{a} is not {b}"));
}

#[test]
fn columns_are_matched_by_name_and_may_outnumber_the_labels() {
    let scratch = four_rows();
    scratch.write("p.csv", "item,p2,p1,p0\n0,0,.1,.9\n1,.7,.1,.2\n2,0,.6,.4\n3,.25,.5,.25\n");
    let found = scores(&scratch, "four.csv --probs p.csv --detector classification-uncertainty");
    assert_close(&found, &[0.1, 0.8, 0.4, 0.5], 1e-6);
    let first = &scratch.json("check four.csv --probs p.csv --detector retag")["findings"][0];
    assert_eq!((&first["item"], &first["suggested"]), (&1.into(), &"2".into()));
}

#[test]
fn several_models_are_pooled_by_their_geometric_mean() {
    let scratch = four_rows();
    scratch.write("a.csv", format!("0,1\n{}", ".9,.1\n".repeat(4)));
    scratch.write("b.csv", format!("1,0\n{}", ".5,.5\n".repeat(4)));
    let found = scores(
        &scratch,
        "four.csv --probs a.csv --probs b.csv --detector classification-uncertainty",
    );
    assert_close(&found, &[0.25, 0.25, 0.75, 0.75], 1e-5);
}

#[test]
fn bad_probabilities_are_refused_with_their_row() {
    let scratch = four_rows();
    for (third, cause) in
        [("nan,1", "p.csv:4"), ("1.5,-.5", "1.5"), (".9,.9", "1.8"), ("0,0", "sum to 0")]
    {
        scratch.write("p.csv", format!("0,1\n1,0\n.5,.5\n{third}\n0,1\n"));
        scratch.refuses("check four.csv --probs p.csv", &["p.csv", cause]);
    }
    scratch.write("p.csv", "0,1\n1,0\n.5,.5\n");
    scratch.refuses("check four.csv --probs p.csv", &["p.csv", "expected 4 rows", "found 2"]);
    scratch.write("far.csv", "text,label\none,0\ntwo,1\nthree,7\n");
    scratch.write("p.csv", ".5,.5\n".repeat(3));
    scratch.refuses("check far.csv --probs p.csv", &["`7`", "row 2", "far.csv:4", "2 labels"]);
}

#[test]
fn rows_that_drift_against_the_sentences_are_refused() {
    let scratch = Scratch::new();
    scratch.write("two.conll", "we PRON\nread VERB\nit PRON\n\ngo VERB\n");
    scratch.write("p.tsv", "PRON\tVERB\n1\t0\n0\t1\n\n1\t0\n0\t1\n");
    scratch.refuses(
        "check two.conll --probs p.tsv",
        &["sentence 0", "two.conll:1", "3 tokens", "2 rows"],
    );
}

#[test]
fn span_columns_may_be_in_another_scheme_or_bare_types() {
    let scratch = Scratch::new();
    scratch.write("one.conll", "Ada B-PER\nByron I-PER\nmet O\nMary O\n");
    scratch.write(
        "bioes.tsv",
        "O\tB-PER\tE-PER\tS-PER\n.1\t.8\t0\t.1\n.3\t0\t.7\t0\n1\t0\t0\t0\n.4\t0\t0\t.6\n",
    );
    scratch.write("types.tsv", "O\tPER\n.1\t.9\n.3\t.7\n1\t0\n.4\t.6\n");
    for table in ["bioes.tsv", "types.tsv"] {
        let found = scores(
            &scratch,
            &format!("one.conll --probs {table} --detector classification-uncertainty"),
        );
        assert_close(&found, &[0.2, 0.6], 1e-6);
    }
}

#[test]
fn exported_evidence_gives_the_same_scores_without_training() {
    let scratch = Scratch::new();
    let detectors = "--detector classification-uncertainty,dropout-uncertainty,data-map,mean-distance,diverse-ensemble";
    for (name, format) in EXAMPLES.into_iter().zip(["npy", "tsv", "npy", "tsv", "npy"]) {
        scratch.run(&format!("check {name} {detectors} --dropout-passes 3 --scores made.tsv --export out --export-format {format}"));
        let files = ["probs", "dropout-samples", "epoch-probs", "embeddings"]
            .map(|kind| format!("--{kind} out/{kind}.{format}"));
        scratch.run(&format!("check {name} {detectors} {} --predictions out/predictions.tsv --seed 9 --scores read.tsv", files.join(" ")));
        for detector in [
            "classification-uncertainty",
            "dropout-uncertainty",
            "data-map",
            "mean-distance",
            "diverse-ensemble",
        ] {
            let column = |file| {
                Vec::from_iter(
                    scratch.table(file).iter().map(|row| row[detector].parse::<f64>().unwrap()),
                )
            };
            assert_close(&column("read.tsv"), &column("made.tsv"), 1e-4);
        }
    }
}
