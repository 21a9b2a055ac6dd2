//! Excel workbooks. One sheet is shown to the rest of the crate as CSV, with a line for each row.

mod sheet;

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use self::sheet::RowChange;
use crate::delimited::{Dialect, Rows, cells_of, push_cell};
use crate::error::{Parsed, Problem, listed, quoted};
use crate::grid::Grid;
use crate::patch::Patches;
use crate::source::Source;
use crate::{Format, ReadOptions, limits, table};

const CSV: Dialect = Dialect { delimiter: b',', width: 0 };

/// The size of a sheet, and the characters in a cell.
const MOST_ROWS: usize = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;
const LONGEST_CELL: usize = 32_767;

#[derive(Debug)]
pub(crate) struct Workbook {
    bytes: Vec<u8>,
    sheet: String,
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("this is not a readable .xlsx workbook: {cause}"))
}

impl Workbook {
    /// The workbook, its sheet as CSV, and where each row starts in that.
    pub fn open(bytes: Vec<u8>, options: &ReadOptions) -> Parsed<(Self, String, Vec<usize>)> {
        check_size(&bytes)?;
        let mut book = Xlsx::new(Cursor::new(&bytes[..])).map_err(damaged)?;
        let all = Vec::from_iter(
            book.sheets_metadata()
                .iter()
                .filter(|sheet| sheet.typ == SheetType::WorkSheet)
                .cloned(),
        );
        let is_candidate = |sheet: &&calamine::Sheet| match &options.sheet {
            Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
            None => sheet.visible == SheetVisible::Visible,
        };
        let (mut sheets, mut size) = (Vec::new(), 0);
        for sheet in all.iter().filter(is_candidate) {
            let (text, starts) = as_csv(&mut book, &sheet.name, bytes.len())?;
            size += text.len() as u64;
            limits::check_decompressed(bytes.len(), size)?;
            sheets.extend((!text.is_empty() || options.sheet.is_some()).then_some((
                &sheet.name,
                text,
                starts,
            )));
        }
        if sheets.len() > 1 {
            let is_name = |cell: &str| table::is_column_name(cell, options);
            sheets.retain(|(_, text, _)| {
                Grid::sniff(text, Some(Format::Xlsx), &is_name).named_row.is_some()
            });
        }
        let Ok([(name, text, starts)]) = <[_; 1]>::try_from(sheets) else {
            let names = listed(all.iter().map(|sheet| &sheet.name));
            return Err(Problem::new(match &options.sheet {
                Some(name) => format!("there is no sheet {}; the sheets are {names}", quoted(name)),
                None => format!(
                    "no one sheet clearly holds the data; choose among {names} with --sheet"
                ),
            }));
        };
        Ok((Self { sheet: name.clone(), bytes }, text, starts))
    }

    /// Changes cells in the sheet's XML, and copies every other part of the workbook as it is.
    pub fn save(&self, source: &Source, patches: Patches) -> Parsed<Vec<u8>> {
        let change = |old: &str, new: &str| {
            let (old, new) = (cells_of(old, CSV), cells_of(new, CSV));
            let cells = new
                .iter()
                .enumerate()
                .filter(|(column, cell)| old.get(*column).is_none_or(|old| old.raw != cell.raw));
            if new.is_empty() {
                RowChange::Dropped
            } else {
                RowChange::Cells(
                    cells.map(|(column, cell)| (column, cell.value().into())).collect(),
                )
            }
        };
        let changes = BTreeMap::from_iter(
            source.changed_lines(patches).iter().map(|(&row, (old, new))| (row, change(old, new))),
        );
        if changes.is_empty() {
            return Ok(self.bytes.clone());
        }
        let mut archive = ZipArchive::new(Cursor::new(&self.bytes[..])).map_err(damaged)?;
        let mut part = |name: &str| {
            io::read_to_string(archive.by_name(name).map_err(damaged)?).map_err(damaged)
        };
        let workbook = part("xl/workbook.xml")?;
        let path = sheet::path(&workbook, &part("xl/_rels/workbook.xml.rels")?, &self.sheet)?;
        let stands_alone =
            workbook.matches("sheetId=").count() == 1 && !workbook.contains("definedName ");
        let xml = sheet::changed(&part(&path)?, &changes, stands_alone)?;

        let mut out = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(damaged)?;
            if entry.name_raw() == path.as_bytes() {
                add_part(&mut out, &path, &xml)?;
            } else {
                out.raw_copy_file(entry).map_err(damaged)?;
            }
        }
        Ok(out.finish().map_err(damaged)?.into_inner())
    }
}

/// An archive's own statement of its sizes may be false, so the parts are measured.
fn check_size(bytes: &[u8]) -> Parsed<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let (limit, mut size) = (limits::decompressed_bytes(bytes.len()), 0);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        size += io::copy(&mut part.take(limit + 1 - size), &mut io::sink()).map_err(damaged)?;
        limits::check_decompressed(bytes.len(), size)?;
    }
    Ok(())
}

fn as_csv(
    book: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    file_size: usize,
) -> Parsed<(String, Vec<usize>)> {
    let mut cells = book.worksheet_cells_reader(sheet).map_err(damaged)?;
    // Each row's text, and the commas in it.
    let (mut rows, mut size) = (Vec::<(String, usize)>::new(), 0);
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let value = match cell.get_value() {
            DataRef::Empty => continue,
            DataRef::SharedString(text) => (*text).to_owned(),
            DataRef::Bool(yes) => if *yes { "TRUE" } else { "FALSE" }.to_owned(),
            other => calamine::Data::from(other.clone()).to_string(),
        };
        let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        if row >= MOST_ROWS || column >= MOST_COLUMNS {
            return Err(damaged("a cell lies outside the sheet"));
        }
        rows.resize(rows.len().max(row + 1), Default::default());
        let (text, commas) = &mut rows[row];
        if column < *commas || (column == *commas && !text.is_empty()) {
            return Err(damaged("its cells are out of order"));
        }
        size += (value.len() + column - *commas) as u64;
        limits::check_decompressed(file_size, size)?;
        text.extend(std::iter::repeat_n(',', column - std::mem::replace(commas, column)));
        push_cell(text, &value, CSV.delimiter, true);
    }
    let widest = rows.iter().map(|(_, commas)| *commas).max().unwrap_or(0);
    limits::check_decompressed(file_size, (widest * rows.len()) as u64)?;
    let (mut text, mut starts) = (String::new(), Vec::new());
    for (row, commas) in rows {
        starts.push(text.len());
        text.extend([&*row, &",".repeat(widest - commas), "\n"]);
    }
    Ok((text, starts))
}

fn add_part(out: &mut ZipWriter<Cursor<Vec<u8>>>, name: &str, xml: &str) -> Parsed<()> {
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
    out.start_file(name, options).map_err(Problem::new)?;
    out.write_all(xml.as_bytes()).map_err(Problem::new)
}

/// A new workbook whose one sheet has the cells of a CSV text, all as text.
pub(crate) fn create(csv: &str) -> Parsed<Vec<u8>> {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    const TYPE: &str = "application/vnd.openxmlformats-";
    let (mut rows, mut cells, mut data) = (Rows::new(csv, CSV), Vec::new(), String::new());
    for row in 0.. {
        let Some(_) = rows.next_into(&mut cells) else { break };
        if row == MOST_ROWS
            || cells.iter().any(|cell| cell.value().encode_utf16().count() > LONGEST_CELL)
        {
            return Err(Problem::new(format!(
                "row {} is beyond what a sheet holds: {MOST_ROWS} rows, and {LONGEST_CELL} characters in a cell",
                row + 1
            )));
        }
        data += &format!(r#"<row r="{}">"#, row + 1);
        data.extend(
            cells
                .iter()
                .enumerate()
                .map(|(column, cell)| sheet::cell("", (row, column), None, &cell.value(), false)),
        );
        data += "</row>";
    }
    let relation = |kind: &str, target: &str| {
        format!(
            r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships"><Relationship Id="rId1" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let parts = [
        (
            "[Content_Types].xml",
            format!(
                r#"<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="{TYPE}package.relationships+xml"/><Override PartName="/xl/workbook.xml" ContentType="{TYPE}officedocument.spreadsheetml.sheet.main+xml"/><Override PartName="/xl/worksheets/sheet1.xml" ContentType="{TYPE}officedocument.spreadsheetml.worksheet+xml"/></Types>"#
            ),
        ),
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml")),
        (
            "xl/workbook.xml",
            format!(
                r#"<workbook xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships"><sheets><sheet name="Corpus" sheetId="1" r:id="rId1"/></sheets></workbook>"#
            ),
        ),
        (
            "xl/worksheets/sheet1.xml",
            format!(
                r#"<worksheet xmlns="{SCHEMAS}/spreadsheetml/2006/main"><sheetData>{data}</sheetData></worksheet>"#
            ),
        ),
    ];
    let mut out = ZipWriter::new(Cursor::new(Vec::new()));
    parts.iter().try_for_each(|(name, xml)| add_part(&mut out, name, xml))?;
    Ok(out.finish().map_err(Problem::new)?.into_inner())
}
