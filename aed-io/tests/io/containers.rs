//! Compressed and binary files. `reference/make_files.py` writes the samples.

use std::io::{Read, Write};

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::*;

const WORKBOOK: &[u8] = include_bytes!("../files/survey.xlsx");
const PARQUET: &[u8] = include_bytes!("../files/entities.parquet");

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_gzipped_file_is_written_back_gzipped() {
    let bytes = gzipped(b"text,label\na,x\n");
    let mut changed = String::new();
    let rewritten = open("a.csv.gz", &bytes).rewrite(&edit(0, [text("y")])).unwrap();
    flate2::read::GzDecoder::new(&rewritten[..]).read_to_string(&mut changed).unwrap();
    assert_eq!(changed, "text,label\na,y\n");
    assert_says(refusal("a.csv.gz", &bytes[..20]), &["cut short"]);
}

#[test]
fn content_that_decompresses_past_the_limit_is_refused() {
    assert_says(refusal("a.gz", gzipped(&[b'\n'; 1 << 20]).repeat(100)), &["over 64 MiB"]);
}

#[test]
fn a_workbook_changes_one_cell_and_keeps_styles_and_formulas() {
    let file = open("a.xlsx", WORKBOOK);
    assert_eq!(shown(&file), ["too\nloud => noise", "cold, again => heating", "no idea => ?"]);
    assert_eq!(file.locate(1, Target::Text).line, 6);
    let bytes =
        file.rewrite(&[edit(1, [text("=a<b")]), edit(2, [text("noise")])].concat()).unwrap();
    assert_eq!(shown(&open("a.xlsx", &bytes))[1..], ["cold, again => =a<b", "no idea => noise"]);
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    let xml =
        std::io::read_to_string(archive.by_name("xl/worksheets/sheet2.xml").unwrap()).unwrap();
    assert_says(&xml, &["<f>LEN(B4)</f>", r#"<c r="C6" s="1" t="inlineStr">"#]);
    assert_eq!(xml.matches("<f>").count(), 1);

    let options = ReadOptions { sheet: Some("Summer".into()), ..ReadOptions::default() };
    assert_says(refusal_with("a.xlsx", WORKBOOK, &options), &["`About`, `Rows & labels`"]);
    assert_says(refusal("a.xlsx", &WORKBOOK[..900]), &["not a readable .xlsx"]);
}

#[test]
fn parquet_names_its_labels_and_keeps_its_other_columns() {
    let file = open("a.parquet", PARQUET);
    assert_eq!(
        shown(&file),
        ["Ada Byron left => Ada Byron/PER", "in Oslo => Oslo/LOC", "Bo came => Bo/PER"]
    );
    let bytes =
        file.rewrite(&[&dropping(&[0])[..], &edit(2, [span(0, 1, "LOC")])].concat()).unwrap();
    assert_eq!(shown(&open("a.parquet", &bytes)), ["in Oslo => Oslo/LOC", "Bo came => Bo/LOC"]);
    let reader = SerializedFileReader::new(bytes::Bytes::from(bytes)).unwrap();
    let rows =
        Vec::from_iter(reader.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()));
    assert_eq!(rows[0], r#"{weight: null, tokens: ["in", "Oslo"], ner_tags: [0, 3]}"#);
    assert_eq!(rows[1], r#"{weight: 2.0, tokens: ["Bo", "came"], ner_tags: [3, 0]}"#);
    assert_says(refusal("a.parquet", &PARQUET[..900]), &["Parquet"]);
}
