use aed_core::FaultKind;

use super::*;

const CLEAN: &str = "id,text,label\n1,\"cold, again\",heating\n2,NA,None\n3,too loud,noise\n";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let expected = ["cold, again => heating", "NA => None", "too loud => noise"];
    let semicolons = "id;text;label\n1;cold, again;heating\n2;NA;None\n3;too loud;noise\n";
    for variant in [
        CLEAN.to_owned(),
        semicolons.to_owned(),
        semicolons.replace(';', "\t"),
        format!("sep=;\n{semicolons}"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', "\n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("id,text,label", "ID, Text ,LABEL"),
        CLEAN.replace("\n3", "\nid,text,label\n3"),
        format!("Spring survey\n\n{CLEAN}"),
        format!("Spring survey,,\nExported by,Kim,\n{CLEAN}"),
    ] {
        for name in ["a.csv", "a.tsv", "a"] {
            let file = open(name, &variant);
            assert_eq!(shown(&file), expected, "{name}: {variant:?}");
            assert_eq!(edited(&file, 2, [text("heating")]), variant.replace("noise", "heating"));
        }
    }
}

#[test]
fn stray_quotes_in_tab_separated_text_swallow_no_rows() {
    let file =
        open("a.tsv", "text\tlabel\n\"so good\tpos\nmeh\tneg\na 12\"\tpos\n\"no\" he said\tneg\n");
    assert_eq!(
        shown(&file),
        ["\"so good => pos", "meh => neg", "a 12\" => pos", "\"no\" he said => neg"]
    );
    let file = open("a.tsv", "label\ttext\npos\t\"so good\nneg\tmeh\"\n");
    assert_eq!(shown(&file), ["\"so good => pos", "meh\" => neg"]);
    let file = open("a.tsv", "text\tlabel\n\"two\nlines\tand a \"\"tab\"\"\"\tpos\nmeh\tneg\n");
    assert_eq!(shown(&file), ["two\nlines\tand a \"tab\" => pos", "meh => neg"]);
    assert_eq!((file.locate(0, Target::Text).line, file.locate(1, Target::Text).line), (2, 4));
}

#[test]
fn stray_quotes_that_make_valid_csv_are_pointed_out() {
    let file = open("a.csv", "text,label\n\"so good,pos\nmeh,neg\na 12\",pos\nbad,neg\n");
    assert_says(notes(&file), &["2: quoted texts whose lines look like rows"]);
    assert_eq!(notes(&open("a.csv", "text,label\n\"Hi, all\nthanks\",pos\nbad,neg\n")), "");
}

#[test]
fn ambiguous_columns_are_listed_with_the_option_to_use() {
    let table = "text,intent,sentiment\nhi there,greet,pos\n";
    assert_says(refusal("a.csv", table), &["a.csv:1", "`intent`, `sentiment`", "--label-column"]);
    assert_eq!(shown(&open_with("a.csv", table, &labelled_in("Sentiment"))), ["hi there => pos"]);
    assert_eq!(shown(&open_with("a.csv", table, &labelled_in("2"))), ["hi there => greet"]);
    assert_says(
        refusal_with("a.csv", table, &labelled_in("mood")),
        &["no column `mood`", "`intent`"],
    );
    assert_says(refusal("a.csv", "text,label\nhi, there,greet\n"), &["a.csv:2", "3 cells"]);
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    let file =
        open("a.tsv", "question\twhy is it so\nreview\tit was fine\nquestion\twho are you\n");
    assert_eq!(shown(&file)[0], "why is it so => question");
    let file = open("a.csv", "Satz,Klasse\nzu laut,Lärm\nzu kalt,Heizung\n");
    assert_eq!(shown(&file), ["zu laut => Lärm", "zu kalt => Heizung"]);
}

#[test]
fn rows_without_a_label_are_counted_and_can_be_given_one() {
    let file = open("a.csv", "text,label\na,x\nb,\nc\n");
    assert_eq!(shown(&file), ["a => x", "b => ?", "c => ?"]);
    assert_eq!(notes(&file), "3: rows without a label, not checked: 2 (lines 3, 4)\n");
    assert_eq!(edited(&file, 2, [text("y, z")]), "text,label\na,x\nb,\nc,\"y, z\"\n");
}

#[test]
fn a_label_in_another_case_or_with_spaces_is_a_fault_and_can_be_mended() {
    let table = "text,label\na,Good\nb,good\nc,good \nd,good\ne,1\nf,1.0\n";
    let file = open("a.csv", table);
    assert_eq!(file.corpus().labels().names(), ["good", "1"]);
    let faults = file.corpus().faults().iter().map(|f| (f.item, f.kind, &*f.found, &*f.expected));
    let spelling = FaultKind::Spelling;
    assert_eq!(
        Vec::from_iter(faults),
        [(0, spelling, "Good", "good"), (2, spelling, "good ", "good")]
    );
    assert_eq!(edited(&file, 0, [text("good")]), table.replace("Good", "good"));
    assert_eq!(&table[file.locate(2, Target::Text).bytes], "good ");
}

#[test]
fn a_cell_can_hold_a_set_of_labels_or_pairs() {
    let file = open("a.csv", "text,labels\na,z | y\nb,y\nc,\n");
    assert_eq!(shown(&file), ["a => y z", "b => y", "c => "]);
    assert_says(edited(&file, 0, [class("x"), class("y"), class("z")]), &["a,z | y | x\n"]);
    assert_says(file.rewrite(&edit(1, [class("p|q")])).unwrap_err(), &["a.csv:3", "read back"]);

    let file = open("a.csv", "text,label\na,\"['y', 'x']\"\nb,[]\n");
    assert_eq!(shown(&file), ["a => x y", "b => "]);
    assert_says(edited(&file, 1, [class("x")]), &["b,['x']\n"]);

    let file = open_with("a.csv", "text,label\na,room:POS;food:NEG\n", &as_task(Task::Aspect));
    assert_eq!(
        edited(&file, 0, [pair("food", "POS"), pair("room", "POS")]),
        "text,label\na,room:POS;food:POS\n"
    );
    let file = open("a.tsv", "text\ttopic\na\tFood, drink\nb\tTravel\n");
    assert_eq!(shown(&file), ["a => Food, drink", "b => Travel"]);
}

#[test]
fn each_class_can_have_a_column() {
    let file = open("a.csv", "id,text,rude,spam\n0,a,TRUE,TRUE\n1,b,FALSE,FALSE\n");
    assert_eq!(shown(&file), ["a => rude spam", "b => "]);
    assert_says(edited(&file, 1, [class("spam")]), &["1,b,FALSE,TRUE\n"]);
    assert_says(file.rewrite(&edit(1, [class("odd")])).unwrap_err(), &["no column for `odd`"]);

    let file = open_with("a.csv", "text,room,food\na,POS,\nb,,NEG\n", &labelled_in("room,food"));
    assert_eq!(shown(&file), ["a => room:POS", "b => food:NEG"]);
    assert_says(edited(&file, 0, [pair("food", "NEG")]), &["a,,NEG\nb"]);
}

#[test]
fn a_table_can_have_a_token_in_each_row() {
    let table = "Sentence #,Word,POS,Tag\nS1,Ada,NNP,B-per\n,\",\",PUNCT,O\nS2,Oslo,NNP,B-geo\n";
    let file = open("a.csv", table);
    assert_eq!(shown(&file), ["Ada , => Ada/per", "Oslo => Oslo/geo"]);
    assert_eq!(edited(&file, 1, [span(0, 1, "per")]), table.replace("geo", "per"));
}

#[test]
fn unlabelled_input_is_read_only_on_request() {
    let options = ReadOptions { allow_unlabelled: true, ..as_task(Task::Text) };
    for (name, content) in
        [("a.txt", "well, yes\noh, no\n"), ("a.tsv", "id\ttext\n1\twell, yes\n2\toh, no\n")]
    {
        assert_eq!(shown(&open_with(name, content, &options)), ["well, yes => ?", "oh, no => ?"]);
    }
    assert_says(refusal("a.txt", "one line\nand yet another\nend\n"), &["--format"]);
    let options = ReadOptions { task: Some(Task::Span), ..options };
    for content in ["Ada\nleft\n.\n\nBo\n", "Ada left.\nBo\n"] {
        assert_eq!(
            Vec::from_iter(open_with("a.txt", content, &options).corpus().texts().tokens().sizes()),
            [3, 1]
        );
    }
}
