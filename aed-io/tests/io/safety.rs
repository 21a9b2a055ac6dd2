use std::fs;

use aed_io::{TableWriter, check_not_input, inert, limits, write_atomically};

use super::*;

#[test]
fn other_encodings_are_named_and_kept() {
    let latin = b"text,label\nfine,x\ncaf\xe9,x\n";
    assert_says(refusal("a.csv", latin), &["a.csv:3", "not UTF-8", "--encoding"]);
    let options = ReadOptions { encoding: Some("latin-1".into()), ..ReadOptions::default() };
    let file = open_with("a.csv", latin, &options);
    assert_eq!(file.rewrite(&edit(0, [text("ü")])).unwrap(), b"text,label\nfine,\xfc\ncaf\xe9,x\n");
    assert_says(file.rewrite(&edit(0, [text("北")])).unwrap_err(), &["windows-1252"]);

    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let file = open("a.txt", utf16("\u{feff}text\tlabel\r\né\tx\r\n"));
    assert_eq!(
        file.rewrite(&edit(0, [text("y")])).unwrap(),
        utf16("\u{feff}text\tlabel\r\né\ty\r\n")
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let ids = |count: usize| {
        "text,label\n".to_owned() + &String::from_iter((0..count).map(|id| format!("a,{id}\n")))
    };
    assert_says(refusal("a.csv", ids(2_000)), &["too many distinct labels", "--label-column"]);
    assert_says(refusal("a.csv", ids(limits::LABELS + 9)), &["a.csv:50002", "limit of 50000"]);
    assert_says(
        refusal("a.csv", ids(1) + &"x".repeat(limits::LINE_BYTES + 1)),
        &["a.csv:3", "16 MiB"],
    );
    let nested =
        format!(r#"{{"text":"a","label":"x","more":{}{}}}"#, "[".repeat(9_999), "]".repeat(9_999));
    assert_says(refusal("a.jsonl", nested), &["a.jsonl:1", "128 levels"]);
    assert_says(refusal("a.csv", " \n"), &["empty"]);
    assert_says(refusal("a.csv", "text,label\n"), &["no rows"]);
}

#[test]
fn an_edit_that_does_not_fit_is_an_error() {
    let file = open("a.conll", "Ada B-PER\nleft O\n");
    assert_says(file.rewrite(&edit(1, [])).unwrap_err(), &["no item 1"]);
    assert_says(file.rewrite(&edit(0, [span(1, 3, "PER")])).unwrap_err(), &["does not fit"]);
    assert_says(
        file.rewrite(&edit(0, [span(0, 2, "A"), span(1, 2, "B")])).unwrap_err(),
        &["overlaps"],
    );
    assert_says(
        file.rewrite(&edit(0, [span(0, 1, "two words")])).unwrap_err(),
        &["cannot be written"],
    );
}

#[test]
fn written_cells_are_never_formulas_and_read_back() {
    let cells = ["=1+1", "@sum", "-LRB-", "+x", " =y", "'=z", "-1", "-", "it's", "a\t\"b\"\n"];
    for name in ["a.csv", "a.tsv"] {
        let mut bytes = Vec::new();
        let mut table = TableWriter::new(&mut bytes, name.as_ref());
        table.row(["label", "text"]).unwrap();
        cells.iter().for_each(|cell| table.row(["x", cell]).unwrap());
        table.finish().unwrap();
        let written = String::from_utf8(bytes).unwrap();
        assert_says(&written, &["'=1+1", "'@sum", "'-LRB-", "'+x", "' =y", "''=z"]);
        assert_eq!(shown(&open(name, written)), cells.map(|cell| format!("{cell} => x")));
    }
}

#[test]
fn no_control_sequence_reaches_the_terminal() {
    assert_eq!(inert::terminal("a\u{1b}]0;x\u{7}\u{9b}\u{202e}é\r"), "a␛]0;x␇��é ");
    assert!(!refusal("a\u{1b}.csv", "a\u{1b}[2J,b,c\n1,2,3\n").contains('\u{1b}'));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let (folder, path) = saved("a.csv", "old");
    let failing = |out: &mut dyn std::io::Write| {
        out.write_all(&[b'x'; 100_000]).and(Err(std::io::Error::other("disk full")))
    };
    assert_says(write_atomically(&path, failing).unwrap_err(), &["a.csv: disk full"]);
    assert_eq!(
        (fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()),
        (b"old".into(), 1)
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_permissions_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, path) = saved("a.csv", "old");
    let (soft, hard) = (folder.path().join("soft"), folder.path().join("hard"));
    symlink("a.csv", &soft).unwrap();
    fs::hard_link(&path, &hard).unwrap();
    let inputs = [path.clone()];
    assert!(check_not_input(&soft, &inputs).is_err() && check_not_input(&hard, &inputs).is_err());
    assert!(check_not_input(&folder.path().join("b.csv"), &inputs).is_ok());

    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    write_atomically(&soft, |out| out.write_all(b"new")).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(soft.is_symlink());
}
