use crate::scratch::Scratch;

const METHODS: [&str; 5] = ["mace", "dawid-skene", "majority", "crowdlab", "sequence"];

/// Sixty texts. Two annotators are right, one always says `rain`, and one of each pair errs at times.
fn with_votes() -> Scratch {
    let (mut votes, mut gold) =
        ("item,annotator,label,text\n".to_owned(), "item,label\n".to_owned());
    for item in 0..60 {
        let [truth, other] = if item % 2 == 0 { ["song", "rain"] } else { ["rain", "song"] };
        let careless = if item % 10 == 0 { other } else { truth };
        for (annotator, label) in [("a", truth), ("b", truth), ("c", careless), ("d", "rain")] {
            votes += &format!("i{item},{annotator},{label},some {truth} number {item}\n");
        }
        gold += &format!("i{item},{truth}\n");
    }
    let scratch = Scratch::new();
    scratch.write("votes.csv", votes);
    scratch.write("gold.csv", gold);
    scratch
}

#[test]
fn every_model_beats_the_majority_and_ranks_the_spammer_last() {
    let scratch = with_votes();
    for method in METHODS {
        let run = |threads| {
            let options =
                format!("--method {method} --threads {threads} --gold gold.csv -o out.tsv");
            (scratch.json(&format!("aggregate votes.csv {options}")), scratch.read("out.tsv"))
        };
        let (summary, table) = run(1);
        assert_eq!(
            summary["gold"]["accuracy"],
            if method == "majority" { 0.9 } else { 1.0 },
            "{method}"
        );
        assert_eq!(summary["gold"]["majority_accuracy"], 0.95);
        assert_eq!(summary["annotators"][3]["name"], "d", "{method}");
        assert!(table.starts_with("item\tlabel\tposterior\tentropy\ttied\tvotes\ttext\n"));
        assert!((summary, table) == run(3), "{method}");
    }
}

#[test]
fn ties_gaps_and_idle_annotators_are_reported() {
    let scratch = Scratch::new();
    scratch.write("wide.csv", "item,a,b,idle\n1,yes,no,\n2,,,\n3,yes,yes,\n4,no,no,\n");
    let printed = scratch.run("aggregate wide.csv --method majority -o out.tsv --distribution");
    for part in ["note:", "idle", "Tied", "Left without a label: 1", "alpha: 0.444"] {
        assert!(printed.contains(part), "no `{part}` in: {printed}");
    }
    let rows = scratch.table("out.tsv");
    assert_eq!(["label", "tied", "p_yes"].map(|column| &rows[0][column]), ["no", "true", "0.5"]);
    assert_eq!(["item", "label", "votes"].map(|column| &rows[1][column]), ["2", "", "0"]);
    assert_eq!(
        scratch.run("aggregate wide.csv --method majority -o - --distribution"),
        scratch.read("out.tsv")
    );
}

#[test]
fn controls_coverage_and_probabilities_shape_the_labels() {
    let scratch = with_votes();
    scratch.write("controls.csv", "item,label\ni1,other\n");
    for method in METHODS {
        scratch.run(&format!(
            "aggregate votes.csv --method {method} --controls controls.csv -o out.tsv"
        ));
        assert_eq!(scratch.table("out.tsv")[1]["label"], "other", "{method}");
    }
    assert_eq!(
        scratch.json("aggregate votes.csv --method majority --coverage 0.6")["unlabelled"],
        6
    );

    scratch.write("probs.csv", format!("song,rain\n{}", "0.9,0.1\n0.1,0.9\n".repeat(30)));
    let summary =
        scratch.json("aggregate votes.csv --probs probs.csv --gold gold.csv --annotators who.tsv");
    assert!(summary["method"] == "crowdlab" && summary["gold"]["accuracy"] == 1.0);
    assert_eq!(scratch.table("who.tsv")[3]["agreement"], "0.5");
}

#[test]
fn tagged_files_are_voted_on_token_by_token() {
    let scratch = Scratch::new();
    scratch.write("third.conll", scratch.read("gold/entities.conll"));
    let files = "entities.conll gold/entities.conll third.conll";
    scratch.run(&format!("aggregate {files} --method majority -o expected.tsv"));
    let labels =
        |name| Vec::from_iter(scratch.table(name).into_iter().map(|row| row["label"].clone()));
    for method in METHODS {
        let summary = scratch.json(&format!("aggregate {files} --method {method} -o out.tsv"));
        assert_eq!(summary["annotators"][2]["name"], "entities.conll", "{method}");
        assert!(labels("out.tsv") == labels("expected.tsv"), "{method}");
    }
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let scratch = with_votes();
    scratch.write("controls.csv", "item,label\ni99,rain\n");
    scratch.write("bare.csv", "a,b\nno,no\nyes,yes\nno,yes\n");
    scratch.write("probs.csv", "song,rain\n0.9,0.1\n");
    for (arguments, cause) in [
        ("votes.csv -o votes.csv", "votes.csv"),
        ("votes.csv --gold gold.csv -o gold.csv", "gold.csv"),
        (
            "votes.csv --controls controls.csv",
            "controls.csv: the item `i99` is not among the votes",
        ),
        ("votes.csv --method majority --restarts 3", "has no use for it"),
        ("votes.csv --priors rain=1", "the label `song` has none"),
        ("votes.csv --priors rain=1,song=0", "above 0"),
        ("votes.csv --coverage NaN", "coverage"),
        ("votes.csv --probs probs.csv", "probs.csv: expected 60 rows"),
        ("bare.csv --method crowdlab", "probabilities, or the items' texts"),
    ] {
        scratch.refuses(&format!("aggregate {arguments}"), &[cause]);
    }
}
