//! Parquet files, shown to the rest of the crate as JSON Lines with one line for each row.

mod shred;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::record::Field;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::SchemaDescriptor;

use self::shred::Row;
use crate::error::{Parsed, Problem};
use crate::json::value::{Json, string};
use crate::limits;
use crate::patch::Patches;
use crate::source::Source;

#[derive(Debug)]
pub(crate) struct Parquet {
    bytes: Bytes,
    /// The `features` that Hugging Face's datasets library stores in the file.
    features: serde_json::Value,
}

impl From<ParquetError> for Problem {
    fn from(error: ParquetError) -> Self {
        Self::new(format!("the Parquet file cannot be used: {error}"))
    }
}

/// The library panics on some damaged files, and on types that it has no value for.
fn contained<T>(work: impl FnOnce() -> Parsed<T>) -> Parsed<T> {
    let failed = |_| {
        Err(Problem::new("the Parquet file is damaged, or has a column of an unsupported type"))
    };
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(failed)
}

impl Parquet {
    pub fn open(bytes: Vec<u8>) -> Parsed<(Self, String)> {
        let bytes = Bytes::from(bytes);
        contained(|| {
            let reader = SerializedFileReader::new(bytes.clone())?;
            let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
            let size = chunks.fold(0_u64, |size, chunk| {
                size.saturating_add(chunk.uncompressed_size().unsigned_abs())
            });
            limits::check_decompressed(bytes.len(), size)?;
            let mut text = String::new();
            for row in reader.get_row_iter(None)? {
                push_object(
                    row?.get_column_iter().map(|(name, field)| (name.as_str().into(), field)),
                    &mut text,
                );
                text.push('\n');
                limits::check_decompressed(bytes.len(), text.len() as u64)?;
            }
            let pairs =
                reader.metadata().file_metadata().key_value_metadata().into_iter().flatten();
            let stored = pairs
                .filter(|pair| pair.key == "huggingface")
                .find_map(|pair| pair.value.as_deref());
            let stored: serde_json::Value =
                stored.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
            Ok((Self { bytes: bytes.clone(), features: stored["info"]["features"].clone() }, text))
        })
    }

    pub fn label_names(&self, column: &str) -> Option<Vec<String>> {
        let feature = &self.features[column];
        let names = [feature, &feature["feature"], &feature[0]]
            .into_iter()
            .find_map(|inner| inner["names"].as_array())?;
        names.iter().map(|name| name.as_str().map(str::to_owned)).collect()
    }

    /// Keeps the schema, metadata, row groups and compression, and copies untouched columns as they are.
    pub fn save(&self, source: &Source, patches: Patches) -> Parsed<Vec<u8>> {
        let changed = source.changed_lines(patches);
        if changed.is_empty() {
            return Ok(self.bytes.to_vec());
        }
        contained(|| {
            let reader = SerializedFileReader::new(self.bytes.clone())?;
            let (file, groups) =
                (reader.metadata().file_metadata(), reader.metadata().row_groups());
            let mut properties = WriterProperties::builder()
                .set_key_value_metadata(file.key_value_metadata().cloned());
            for chunk in groups.iter().take(1).flat_map(|group| group.columns()) {
                properties = properties
                    .set_column_compression(chunk.column_path().clone(), chunk.compression());
            }
            let schema = file.schema_descr();
            let mut writer = SerializedFileWriter::new(
                Vec::new(),
                schema.root_schema_ptr(),
                Arc::new(properties.build()),
            )?;
            let mut first_row = 0;
            for (index, group) in groups.iter().enumerate() {
                let count = group.num_rows() as usize;
                let mut out = writer.next_row_group()?;
                for (column, chunk) in group.columns().iter().enumerate() {
                    let root = schema.get_column_root(column);
                    let mut rows = BTreeMap::new();
                    for (row, (old, new)) in changed.range(first_row..first_row + count) {
                        if new.is_empty() {
                            rows.insert(row - first_row, Row::Dropped);
                        } else if let (before, Some(after)) =
                            (field(old, root.name())?, field(new, root.name())?)
                            && before.is_none_or(|before| before.0 != after.0)
                        {
                            rows.insert(row - first_row, Row::New(after));
                        }
                    }
                    if rows.is_empty() {
                        out.append_column(
                            &self.bytes,
                            ColumnCloseResult {
                                bytes_written: chunk.compressed_size() as u64,
                                rows_written: count as u64,
                                metadata: chunk.clone(),
                                bloom_filter: None,
                                column_index: None,
                                offset_index: None,
                            },
                        )?;
                    } else if let Some(mut column_writer) = out.next_column()? {
                        let old = reader.get_row_group(index)?.get_column_reader(column)?;
                        shred::write_column(
                            schema,
                            column,
                            Some(old),
                            count,
                            &rows,
                            &mut column_writer,
                        )?;
                        column_writer.close()?;
                    }
                }
                out.close()?;
                first_row += count;
            }
            Ok(writer.into_inner()?)
        })
    }
}

fn field<'a>(line: &'a str, name: &str) -> Parsed<Option<Json<'a>>> {
    Ok(Json(line.trim_ascii_end()).object()?.get(name))
}

/// A new file from JSON records, with a schema in Parquet's own notation.
pub(crate) fn create(schema: &str, records: &[String]) -> Parsed<Vec<u8>> {
    let schema = SchemaDescriptor::new(Arc::new(parse_message_type(schema)?));
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema.root_schema_ptr(), Arc::new(properties))?;
    let mut group = writer.next_row_group()?;
    for column in 0..schema.num_columns() {
        let name = schema.get_column_root(column).name();
        let rows = records
            .iter()
            .enumerate()
            .map(|(row, record)| Ok((row, Row::New(field(record, name)?.unwrap_or(Json("null"))))));
        let rows = rows.collect::<Parsed<_>>()?;
        if let Some(mut out) = group.next_column()? {
            shred::write_column(&schema, column, None, records.len(), &rows, &mut out)?;
            out.close()?;
        }
    }
    group.close()?;
    Ok(writer.into_inner()?)
}

fn push_object<'a>(
    fields: impl Iterator<Item = (std::borrow::Cow<'a, str>, &'a Field)>,
    out: &mut String,
) {
    out.push('{');
    for (index, (name, field)) in fields.enumerate() {
        out.extend([if index > 0 { "," } else { "" }, &string(&name), ":"]);
        push_value(field, out);
    }
    out.push('}');
}

fn push_value(field: &Field, out: &mut String) {
    match field {
        Field::Str(text) => out.push_str(&string(text)),
        Field::Bytes(bytes) => out.push_str(&bytes.as_utf8().map_or("null".to_owned(), string)),
        Field::Float(number) => out.push_str(&serde_json::Value::from(*number).to_string()),
        Field::Double(number) => out.push_str(&serde_json::Value::from(*number).to_string()),
        Field::Group(row) => push_object(
            row.get_column_iter().map(|(name, field)| (name.as_str().into(), field)),
            out,
        ),
        Field::MapInternal(map) => {
            let name = |key: &Field| {
                if let Field::Str(name) = key { name.clone() } else { key.to_string() }
            };
            push_object(map.entries().iter().map(|(key, field)| (name(key).into(), field)), out);
        }
        Field::ListInternal(list) => {
            out.push('[');
            for (index, element) in list.elements().iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                push_value(element, out);
            }
            out.push(']');
        }
        Field::Bool(_)
        | Field::Byte(_)
        | Field::Short(_)
        | Field::Int(_)
        | Field::Long(_)
        | Field::UByte(_)
        | Field::UShort(_)
        | Field::UInt(_)
        | Field::ULong(_) => write!(out, "{field}").unwrap_or_default(),
        // Dates and the like are neither text nor labels, and are never written back from here.
        _ => out.push_str("null"),
    }
}
