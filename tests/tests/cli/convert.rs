use crate::scratch::Scratch;

#[test]
fn a_corpus_keeps_its_labels_through_every_container() {
    let scratch = Scratch::new();
    scratch.write("a.conll", "Ada\tB-PER\nByron\tI-PER\nleft\tO\n\nOslo\tB-LOC\n\n");
    scratch.run("convert a.conll --to-scheme bilou -o b.parquet");
    scratch.run("convert b.parquet -o c.xlsx");
    scratch.run("convert c.xlsx --to label-studio -o d.json.gz");
    assert_eq!(scratch.run("convert d.json.gz --to conll -o -"), scratch.read("a.conll"));
}

#[test]
fn a_refused_conversion_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", r#"{"text":"Bank of Oslo","label":[[0,12,"ORG"],[8,12,"LOC"]]}"#);
    scratch.refuses("convert a.jsonl -o b.conll", &["a.jsonl:1", "lose a label"]);
    assert!(!scratch.path("b.conll").exists());
    scratch.refuses("convert a.jsonl --to spacy -o a.jsonl", &["also an input"]);
}
