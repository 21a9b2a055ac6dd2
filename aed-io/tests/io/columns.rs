use aed_core::FaultKind;
use aed_task::Scheme;

use super::*;

const CLEAN: &str = "Ada B-PER\nByron I-PER\nleft O\n\n# O\nOslo B-LOC\nwon O\n";

#[test]
fn a_column_file_reads_the_same_however_it_was_saved() {
    let tabs = CLEAN.replace(' ', "\t");
    for variant in [
        CLEAN.to_owned(),
        tabs.clone(),
        CLEAN.replace(' ', ";"),
        CLEAN.replace(' ', "  NN   "),
        CLEAN.replace(' ', " NN I-NP "),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace("\n\n", "\n \n\n\n"),
        tabs.replace('\n', "\t\n"),
        format!("-DOCSTART- -X- -X- O\n\n{CLEAN}"),
        format!("Entities of the spring export\n\n{CLEAN}"),
        format!("Spring export\n{CLEAN}"),
        format!("Spring export\n{tabs}"),
        format!("WORD\tTag\n{tabs}"),
        format!("# id = 1\n{CLEAN}"),
    ] {
        for name in ["a.conll", "a.txt"] {
            let file = open(name, &variant);
            assert_eq!(
                shown(&file),
                ["Ada Byron left => Ada Byron/PER", "# Oslo won => Oslo/LOC"],
                "{name}: {variant:?}"
            );
            assert_eq!(edited(&file, 1, [span(1, 2, "ORG")]), variant.replace("B-LOC", "B-ORG"));
            assert_eq!(&variant[file.locate(1, Target::Token(1)).bytes], "B-LOC");
        }
    }
}

#[test]
fn a_title_that_could_be_a_token_is_pointed_out() {
    let tokens = "a DET\ncat NOUN\n\n".repeat(60);
    assert_says(notes(&open("a.conll", format!("Spring export\n{tokens}"))), &["if it is a title"]);
    assert_eq!(notes(&open("a.conll", tokens)), "");
}

#[test]
fn documents_are_kept_and_are_not_items() {
    let content = format!("-DOCSTART- O\n\n{CLEAN}\n-DOCSTART- O\n\nBo B-PER\n");
    let file = open("a.txt", &content);
    assert_eq!(Vec::from_iter(file.corpus().texts().documents()), [0..2, 2..3]);
    assert_eq!(file.locate(2, Target::Span { start: 0, end: 1 }).line, 13);
    assert_eq!(
        file.rewrite(&dropping(&[0])).unwrap(),
        content.replace("Ada B-PER\nByron I-PER\nleft O\n\n", "").as_bytes()
    );
}

#[test]
fn an_inside_tag_after_outside_is_a_fault_in_bio_and_legal_in_iob1() {
    let content = format!("{CLEAN}\nin O\nGreek I-MISC\n");
    let file = open("a.conll", &content);
    let [fault] = file.corpus().faults() else { panic!("{:?}", file.corpus().faults()) };
    assert_eq!(
        (fault.kind, fault.target, &*fault.expected),
        (FaultKind::InvalidTag, Target::Token(1), "B-MISC")
    );
    assert_eq!(edited(&file, 2, file.corpus().annotations(2)), content.replace("I-MISC", "B-MISC"));

    let file = open("a.conll", content.replace("B-", "I-"));
    assert_eq!((file.scheme(), file.corpus().faults().len()), (Some(Scheme::Iob1), 0));
    assert_says(
        edited(&file, 0, [span(0, 1, "PER"), span(1, 2, "PER")]),
        &["Ada I-PER\nByron B-PER"],
    );
}

#[test]
fn tags_are_written_in_the_files_own_spelling() {
    let file = open("a.conll", CLEAN.replace("B-", "b_").replace("I-", "i_"));
    assert_eq!(file.corpus().faults(), []);
    assert_says(edited(&file, 1, [span(1, 3, "ORG")]), &["Oslo b_ORG\nwon i_ORG"]);
    let file = open("a.conll", "the O\nbig B\none I\n");
    assert_says(edited(&file, 0, [span(0, 2, "SPAN")]), &["the B\nbig I\none O"]);
    let file = open_with("a.conll", "New place\nYork place\nis O\n", &as_task(Task::Span));
    assert_eq!(
        (shown(&file), file.scheme()),
        (vec!["New York is => New York/place".into()], Some(Scheme::Io))
    );
}

#[test]
fn a_slip_in_case_is_a_fault_but_a_regular_difference_is_not() {
    let file = open("a.conll", format!("{CLEAN}\nBo B-Per\nwent o\n"));
    assert_eq!(shown(&file)[2], "Bo went => Bo/PER");
    assert_eq!(
        Vec::from_iter(file.corpus().faults().iter().map(|fault| &*fault.expected)),
        ["B-PER", "O"]
    );
    let file = open("a.conll", "a Nc\nb NC\nc VERB\n\n".repeat(4) + "d Verb\n");
    assert_eq!(file.corpus().labels().names(), ["Nc", "NC", "VERB"]);
    assert_eq!(file.corpus().faults().len(), 1);
}

#[test]
fn span_tags_can_be_token_labels() {
    let file = open_with("a.conll", CLEAN, &as_task(Task::Token));
    assert_eq!(shown(&file)[0], "Ada Byron left => B-PER I-PER O");
    assert_says(refusal_with("a.conll", CLEAN, &as_task(Task::Text)), &["labels tokens"]);
}

#[test]
fn an_index_column_and_nested_spans_are_recognised() {
    let content = "#\tsource\t[2020]\t\n1\tUni\tB-ORG\tO\n2\tBonn\tI-ORG\tB-LOC\n\n#\tsource\t[2021]\t\n1\t#\tO\tO\n2\tja\tO\tO\n";
    let file = open("a.tsv", content);
    assert_eq!(shown(&file), ["Uni Bonn => Uni Bonn/ORG", "# ja => "]);
    assert_says(notes(&file), &["--label-column 4"]);
    assert_eq!(shown(&open_with("a.tsv", content, &labelled_in("4")))[0], "Uni Bonn => Bonn/LOC");
}

#[test]
fn conllu_has_only_syntactic_words_as_tokens() {
    let rows =
        ["1-2 del _ _ _", "1 de de ADP s", "2 el el DET d", "2.1 va ir VERB v", "3 mar mar _ n"];
    let rows = String::from_iter(rows.map(|row| format!("{row} _ _ _ _ _\n").replace(' ', "\t")));
    let content = format!("# newdoc id = a\n# sent_id = 1\n{rows}\n# sent_id = 2\n{rows}\n");
    let file = open("a.txt", &content);
    assert_eq!(shown(&file), ["de el mar => ADP DET"; 2]);
    assert_eq!(file.locate(0, Target::Token(2)).line, 7);
    assert_eq!(
        shown(&open_with("a.conllu", &content, &labelled_in("xpos")))[0],
        "de el mar => s d n"
    );
    assert_eq!(
        file.rewrite(&dropping(&[0])).unwrap(),
        format!("# newdoc id = a\n# sent_id = 2\n{rows}\n").as_bytes()
    );
}

#[test]
fn a_line_with_other_columns_is_refused_and_a_missing_tag_is_noted() {
    assert_says(
        refusal("a.conll", format!("{CLEAN}New York B-LOC\n")),
        &["a.conll:8", "3 columns"],
    );
    let file = open("a.conll", "a\tDET\ncat\nsat\tVERB\non\tADP\n");
    assert_says(notes(&file), &["tokens without a label"]);
    let noun = Annotation::Token { token: 1, label: "NOUN".into() };
    assert_says(
        edited(&file, 0, file.corpus().annotations(0).into_iter().chain([noun])),
        &["cat\tNOUN\nsat"],
    );
}

#[test]
fn nessies_three_columns_give_gold_and_noisy_labels() {
    for (content, noisy, gold) in [
        ("a fine day\tpos\tneg\nan awful day\tneg\tneg\n", "a fine day => neg", text("pos")),
        ("noisy\ttext\tgold\nneg\ta fine day\tpos\n", "a fine day => neg", text("pos")),
        (
            "Ada\tB-PER\tB-LOC\nleft\tO\tO\n\nBo\tB-PER\tB-PER\n",
            "Ada left => Ada/LOC",
            span(0, 1, "PER"),
        ),
    ] {
        let (_folder, path) = saved("a.tsv", content);
        let (file, gold_corpus) = aed_io::read_with_gold(&path, &ReadOptions::default()).unwrap();
        assert_eq!((&*shown(&file)[0], gold_corpus.annotations(0)), (noisy, vec![gold]));
    }
}
